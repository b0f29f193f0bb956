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


@pytest.mark.parametrize(
    ("said", "threads"),
    [("This is the server's local time, so the window is off.", 1), ("It is called too late.", 2)],
)
def test_a_teams_rule_gives_way_only_to_its_own_point(project, model, job, said, threads):
    rule = (
        "- {id: use-utc, severity: medium, language: python, pattern: datetime.now(),\n"
        "   url: 'https://wiki.example.com/utc', message: That is the server's local time.}\n"
    )
    project.repo.commit({".review/rules/team.yml": rule})
    model.plant("now()", "critical", said)
    mr = project.open_mr({"window.py": "age = datetime.now() - paid_at\n"})
    job(mr)
    job(mr)
    assert len(mr.threads) == threads and said in mr.threads[0].body
    assert ["wiki.example.com/utc" in thread.body for thread in mr.threads].count(True) == 1
