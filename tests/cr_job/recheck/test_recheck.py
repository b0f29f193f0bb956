import pytest

from cr_core.errors import UsageError
from cr_core.git.repository import Repository
from cr_job.recheck.notes import ReviewerNote, read_notes
from cr_job.recheck.states import recheck
from cr_job.render import json as json_report
from tests.cr_job.render.reviews import SOURCE, finding, review, typical

PATH = "shop/refunds.py"
LINE = "    order.balance -= amount\n"
ELSEWHERE = f"\n\ndef fee(order, amount):\n    log(order)\n    log(amount)\n{LINE}"
RULE = "- {id: no-minus, severity: low, message: Use debit., regex: 'balance -='}\n"
ID = "84109a90e8a38bb8"


def state_after(repo, files, one, base=None):
    sha = repo.commit({"README": "shop\n"} | (base or {}))
    repo.write(files)
    (checked,) = recheck(review(one, base_sha=sha), Repository(repo.path), {})
    return checked.state, checked.place


@pytest.mark.parametrize(
    ("new", "state"),
    [
        (LINE, "open"),
        ("    order.balance  -= amount  # reviewed\n", "open"),
        ("    order.balance -=\n        amount\n", "open"),
        ("    order.debit(amount)\n", "fixed"),
        ("    order.balance -= amount_due\n", "fixed"),
        ("    # order.balance -= amount\n", "fixed"),
        ("    lock(order)\n" + LINE, "fixed"),  # the suggestion
        ("    log(order)\n" + LINE, "open"),
    ],
)
def test_a_model_finding_is_fixed_when_its_code_is_gone(repo, new, state):
    one = finding(6, suggestion="    lock(order)\n" + LINE.rstrip())
    content = ("import os\n" + SOURCE.replace(LINE, new)).replace("\n", "\r\n")
    assert state_after(repo, {PATH: content}, one)[0] == state


def test_an_old_copy_is_not_the_finding_but_moved_code_is(repo):
    now = {PATH: SOURCE.replace(LINE, "") + ELSEWHERE}
    assert state_after(repo, now, finding(6)) == ("open", f"{PATH}:13")
    assert state_after(repo, now, finding(6), base={PATH: ELSEWHERE})[0] == "fixed"


def test_renaming_a_file_fixes_nothing_and_deleting_it_does(repo):
    assert state_after(repo, {}, finding(6))[0] == "fixed"
    assert state_after(repo, {"pay.py": SOURCE}, finding(6)) == ("open", "pay.py:6")


@pytest.mark.parametrize(
    ("new", "state"),
    [
        ("    order.balance -= abs(amount)\n", "open"),
        ("    order.balance -= amount  # cr-job: ignore no-minus\n", "open"),
        ("    order.debit(amount)\n", "fixed"),
    ],
)
def test_a_rule_finding_is_fixed_when_the_rule_no_longer_fires_there(repo, new, state):
    one = finding(6, detector="rule", rule_id="no-minus")
    base = {".review/rules/a.yml": RULE, PATH: ELSEWHERE}
    assert state_after(repo, {PATH: SOURCE.replace(LINE, new) + ELSEWHERE}, one, base)[0] == state


def test_a_secret_is_open_until_it_is_gone(repo):
    one = finding(2, source='import os\nKEY = "[REDACTED]"\n', detector="secret")
    one = one.model_copy(update={"rule_id": "added-secret"})
    token = "glpat-" + "aB3dE5gH7jK9mN1pQ2sT"
    assert state_after(repo, {PATH: f'import os\nAPI = "{token}"\n'}, one)[0] == "open"
    assert state_after(repo, {PATH: 'import os\nKEY = os.environ["K"]\n'}, one)[0] == "fixed"


def test_removed_code_is_fixed_when_it_is_back(repo):
    one = finding(6).model_copy(update={"side": "old"})
    assert state_after(repo, {PATH: SOURCE.replace(LINE, "") + ELSEWHERE}, one)[0] == "open"
    assert state_after(repo, {PATH: SOURCE}, one)[0] == "fixed"


def test_another_repository_is_refused(repo):
    repo.commit({"other.py": ""})
    with pytest.raises(UsageError, match="run it in its repository"):
        recheck(typical(), Repository(repo.path), {})


@pytest.mark.parametrize(
    "content",
    [
        f"- {ID}: rejected: `lock` is held",
        f"Finding 2 ({ID}): rejected, `lock` is held",
        f"# Notes\r\n\r\n1. **{ID.upper()}** — Rejected — `lock` is held\r\n",
        f"| id | result | why |\n|-|-|-|\n| `{ID}` | rejected | `lock` is held |\n",
        f"* {ID[:8]}：误报：`lock`\n  is held\n\nThat is all.\n  Really.",
    ],
)
def test_notes_as_people_and_assistants_write_them(tmp_path, content):
    (tmp_path / "notes.md").write_bytes(content.encode("utf-8-sig"))
    assert read_notes(tmp_path / "notes.md", [ID]) == {
        ID: ReviewerNote("rejected", "`lock` is held")
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("All done.", "holds no note"),
        ("- 0123456789abcdef: fixed", "line 1: 0123456789abcdef is not the id"),
        (f"\n- {ID}: not fixed", "line 2: cannot tell"),
        (f"- {ID}: rejected", "without a reason"),
        (f"- {ID}: fixed\n- {ID}: rejected: no", "a second note"),
    ],
)
def test_unclear_notes_are_refused(tmp_path, content, cause):
    (tmp_path / "notes.md").write_text(content)
    with pytest.raises(UsageError, match=cause):
        read_notes(tmp_path / "notes.md", [ID])


def test_recheck_believes_the_code_and_records_rejections_once(cli, repo):
    value = typical()
    first, second, _ = value.findings
    notes = f"- {first.fingerprint}: fixed: bound\n- {second.fingerprint}: rejected: 调用方已加锁\n"
    saved = {"r.json": json_report.render(value), "notes.md": notes}
    repo.commit({PATH: SOURCE, ".review/accepted.md": "# Accepted\r\n- Old"} | saved)
    command = ("cr-job", "recheck", "../r.json", "--notes", "../notes.md", "--accept")

    result = cli(*command, cwd=repo.path / "shop")
    assert result.returncode == 1
    assert "still there; the notes say fixed: bound" in result.stdout
    assert "0 fixed, 1 explained, 2 open." in result.stdout

    repo.write({PATH: SOURCE.replace(first.quote, first.suggestion)})
    result = cli(*command, cwd=repo.path / "shop")
    assert result.returncode == 0  # what is left is a follow-up
    assert "1 fixed, 1 explained, 1 open.\nNo model read the new code" in result.stdout
    assert (repo.path / ".review/accepted.md").read_bytes().decode() == (
        f"# Accepted\r\n- Old\r\n- `{PATH}`: `order.balance -= amount` — 调用方已加锁\r\n"
    )
