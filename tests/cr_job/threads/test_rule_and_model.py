"""A pattern rule and the model that find the same fault open one thread."""

import pytest

CODE = {"pay.py": 'def is_paid(state):\n    if state == "paid" or "sent":\n        return True\n'}
SAID = "Every order counts as paid."


@pytest.mark.parametrize(("severity", "by_model"), [("critical", True), ("high", False)])
def test_the_graver_finding_has_the_thread(project, model, job, severity, by_model):
    model.plant('or "sent"', severity, SAID)
    mr = project.open_mr(CODE)
    assert job(mr).exit_code == job(mr).exit_code == 1
    [thread] = mr.threads
    assert (SAID in thread.body) == by_model


def test_the_rule_still_gates_once_the_models_finding_is_dismissed(project, model, job):
    model.plant('or "sent"', "critical", SAID)
    mr = project.open_mr(CODE)
    job(mr)
    mr.threads[0].reply(project.member("reviewer"), "False positive")
    assert job(mr).exit_code == 1
    assert "py-or-constant" in mr.threads[1].body


def test_a_rule_does_not_wait_behind_an_unsure_finding(project, model, job):
    model.plant('or "sent"', "critical", SAID)
    model.judge(SAID, "unsure")
    mr = project.open_mr(CODE)
    assert job(mr).exit_code == 1
    [thread] = mr.threads
    assert "py-or-constant" in thread.body


def test_another_fault_on_the_line_does_not_wait_behind_the_outranked_rule(project, model, job):
    model.plant('or "sent"', "critical", SAID)
    model.plant("state ==", "medium", "A missing order crashes the caller.")
    mr = project.open_mr(CODE)
    job(mr)
    assert len(mr.threads) == 2 and "A missing order" in mr.threads[1].body
    job(mr)
    assert len(mr.threads) == 2
