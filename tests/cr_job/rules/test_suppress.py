import pytest

from cr_core.git.trees import EmptyTree
from cr_job.rules import apply_suppressions, run_rules
from tests.cr_job.rules.changes import commit, one_rule


def judge(repo, before, after, has_head=True):
    files, head = commit(repo, {"a.py": before}, {"a.py": after})
    head = head if has_head else EmptyTree()
    findings = run_rules(one_rule("regex: risky, category: security"), files, head).findings
    return apply_suppressions(findings, files, head)


@pytest.mark.parametrize("has_head", [True, False])
@pytest.mark.parametrize(
    "code",
    [
        "# cr-ignore[r]: input is ours\nrisky(1)\n",
        "risky(1)  # cr-ignore[r]: input is ours\r\n",
        "/* CR-IGNORE[other, Security]: input is ours */\nrisky(1)\n",
        "risky(1, '#') // cr-ignore【r】：input is ours\n",
    ],
)
def test_a_comment_that_was_there_is_honoured(repo, code, has_head):
    kept, [suppressed], notices = judge(repo, code, code.replace("1", "2"), has_head)
    assert (kept, notices) == ([], [])
    assert suppressed.reason.endswith("]: input is ours")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "risky(1)  # cr-ignore[r]: trust me\n"),
        ("", "# cr-ignore[r]: trust me\nrisky(1)\n"),
        ("risky(1)  # cr-ignore[other]: trust me\n", "risky(1)  # cr-ignore[r]: trust me\n"),
        (
            "a()  # cr-ignore[r]: trust me\nb\nc\n",
            "a()\nb\nc\nrisky(1)  # cr-ignore[r]: trust me\n",
        ),
    ],
)
def test_a_comment_that_the_change_adds_is_listed_and_not_honoured(repo, before, after):
    [_], suppressed, [notice] = judge(repo, before, after)
    assert suppressed == []
    assert "this change adds cr-ignore[r] (trust me), so it is not honoured" in notice


def test_a_reason_is_needed(repo):
    [_], [], [notice] = judge(repo, "# cr-ignore[r]:\n", "# cr-ignore[r]:\nrisky(1)\n")
    assert notice.startswith("a.py:1: cr-ignore[r] gives no reason")


@pytest.mark.parametrize(
    "above",
    [
        "# cr-ignore[other]: why\n",
        "# cr-ignore[r]: why\n\n",
        "a()  # cr-ignore[r]: why\n",
        "text = '# cr-ignore[r]: why'\n",
    ],
)
def test_a_comment_about_something_else_does_nothing(repo, above):
    kept, suppressed, notices = judge(repo, above, above + "risky(1)\n")
    assert (len(kept), suppressed, notices) == (1, [], [])


def test_a_string_is_no_comment(repo):
    code = "risky(1, '# cr-ignore[r]: why')\n"
    assert len(judge(repo, code, code.replace("1", "2"))[0]) == 1
