"""A refutation counts only if it points at something that the verifier was shown."""

import pytest

from tests.inprocess import review_branch


@pytest.mark.parametrize(
    "evidence",
    [
        ["count = len(items)"],
        ["2+     count = len(items)"],
        ["sum(items)", "`len(items)`"],
        ["def mean(items):\n    ...\n    return sum(items) / count"],
    ],
)
def test_a_shown_line_refutes_and_is_named(review, model, evidence):
    model.plant("/ count")
    model.judge("count", "refuted", counterargument="It cannot be 0.", evidence=evidence)
    result = review()
    assert (result.exit_code, result.findings) == (0, [])
    assert result.suppressed[0].reason.startswith("refuted: It cannot be 0. (mean.py:")


@pytest.mark.parametrize(
    "evidence",
    [
        [],
        [""],
        ["if not count: return 0"],
        ["return sum(items) / count"],
        ["sum(items)"],
        ["count = len(items)", "assert count > 0"],
        ["items"],
        ["# count is never zero here"],
        ["The author promises that this is safe."],
    ],
)
@pytest.mark.parametrize(
    ("severity", "code", "verdict"), [("high", 3, "unverified"), ("medium", 0, "unsure")]
)
def test_without_evidence_it_is_asked_again_and_the_finding_stays(
    review, shop, model, evidence, severity, code, verdict
):
    shop.commit(
        {"note.py": "# count is never zero here\n"}, "The author promises that this is safe."
    )
    model.plant("/ count", severity)
    model.judge("count", "refuted", evidence=evidence)
    result = review()
    assert (result.exit_code, [finding.verdict for finding in result.findings]) == (code, [verdict])
    assert ["was not accepted" in chat.prompt for chat in model.asked("Verification")] == [
        False,
        True,
    ]


def test_evidence_given_on_the_second_try_counts(review, model):
    model.plant("/ count")
    model.judge("was not accepted", "refuted", evidence=["count = len(items)"])
    model.judge("count", "refuted", evidence=[])
    assert review().exit_code == 0


def test_what_the_team_wrote_down_is_evidence(review, shop, model):
    shop.commit_to("main", {".review/config.yml": "description: Lists here are never empty.\n"})
    shop.git("merge", "--no-edit", "main")
    model.plant("/ count")
    model.judge("count", "refuted", evidence=["Lists here are never empty."])
    assert review().exit_code == 0


@pytest.mark.parametrize(("guarded", "verifications"), [(3, 5), (2, 3)])
def test_copies_share_a_confirmation_but_never_a_refutation(shop, model, guarded, verifications):
    def files(new):
        return {
            f"m{n}.py": f"def mean_{n}(amount, count):\n    check_{n}(count)\n{new}    return {n}\n"
            for n in range(5)
        }

    shop.commit_to("main", files(""))
    shop.git("merge", "--no-edit", "main")
    shop.commit(files("    share = amount / count\n"))
    model.plant("amount / count")
    for n in range(guarded):
        model.judge(f"m{n}.py", "refuted", evidence=[f"check_{n}(count)"])
    gating = review_branch(shop, model, fail_on="high").gating
    assert [finding.file for finding in gating] == [f"m{n}.py" for n in range(guarded, 5)]
    assert len(model.asked("Verification")) == verifications


@pytest.mark.parametrize(("fail_on", "verdict"), [("high", "confirmed"), ("never", "unsure")])
def test_a_verifier_that_wavers_is_believed_only_for_the_gate(review, model, fail_on, verdict):
    model.plant("/ count")
    model.judge("was not accepted", "confirmed")
    model.judge("count", "refuted", evidence=[])
    assert [finding.verdict for finding in review(fail_on=fail_on).findings] == [verdict]


@pytest.mark.parametrize(("slips", "verdict"), [(2, "confirmed"), (3, "unsure")])
def test_a_model_that_keeps_inventing_code_gets_nothing_inline(review, shop, model, slips, verdict):
    shop.commit({"junk.py": "".join(f"junk_{n} = {n}\n" for n in range(slips))})
    model.plant("/ count", "medium")
    model.plant("junk_", "medium")
    model.judge("junk.py", "refuted", evidence=["if invented:"])
    result = review()
    assert {one.file: one.verdict for one in result.findings} == {
        "mean.py": verdict,
        "junk.py": "unsure",
    }
    assert ({step.name: step.status for step in result.steps}["verify"] == "degraded") == (
        slips == 3
    )


def test_a_hopeless_model_verifies_only_what_could_gate(review, shop, model):
    shop.commit({"junk.py": "".join(f"junk_{n} = {n}\n" for n in range(9)) + "os.system(x)\n"})
    model.plant("junk_", "medium")
    model.plant("os.system")
    model.judge("junk_", "unsure")
    result = review(settings={"model_concurrency": 1})
    assert (len(result.findings), len(result.gating), len(model.asked("Verification"))) == (
        10,
        1,
        6,
    )


def test_a_doubt_after_an_unproven_refutation_does_not_open_the_gate(review, model):
    model.plant("/ count")
    model.judge("was not accepted", "unsure")
    model.judge("count", "refuted", evidence=[])
    assert review().exit_code == 3


@pytest.mark.parametrize(
    ("evidence", "code"),
    [
        ("check_count(count)", 3),  # it was removed
        ("never zero here", 3),
        ("prepare(items)\nassert count", 3),
        ("if count == 0: return 0", 3),  # it was searched for
        ("Search for `if count == 0: return 0`: Not found", 0),
        ("prepare(items)  # never zero here", 0),
    ],
)
def test_only_live_code_and_the_outcome_of_a_search_are_evidence(shop, model, evidence, code):
    shop.commit_to("main", {"a.py": "check_count(count)\n"})
    shop.git("merge", "--no-edit", "main")
    shop.commit({"a.py": "prepare(items)  # never zero here\nshare = 1 / count\n"})
    model.plant("1 / count")
    model.judge("count", "refuted", evidence=[evidence], need=[{"text": "if count == 0: return 0"}])
    assert review_branch(shop, model, fail_on="high").exit_code == code
