import random

import pytest

from cr_core.errors import UsageError
from cr_core.git.repository import Repository
from cr_job.sources.author.commits import author_change

START = [f"line {n}" for n in range(1, 21)]


def text(rows):
    return "".join(f"{row}\n" for row in rows)


@pytest.fixture
def edit(repo):
    """edit("ann", {"line 3": "new"}) replaces lines of a.py, one day after the last edit."""
    repo.commit({"a.py": text(START)}, author="bob", date="2025-01-01T12:00")
    days = iter(range(2, 28))

    def commit(author, changes, path="a.py", day=None):
        content = (repo.path / path).read_text()
        for old, new in changes.items():
            assert f"{old}\n" in content
            content = content.replace(f"{old}\n", f"{new}\n" * (new is not None), 1)
        return repo.commit(
            {path: content}, author=author, date=day or f"2026-03-{next(days):02}T12:00"
        )

    return commit


def change_of(repo, name="ann", since="2026-03-01", until=None):
    change = author_change(Repository(repo.path), name, since, until)
    for file in change.files:
        new = (change.head.read(file.path) or "").split("\n")
        old = (change.base.read(file.old_path) or "").split("\n")
        assert all(new[x.new - 1] == x.text for x in file.lines() if x.sign != "-")
        assert all(old[x.old - 1] == x.text for x in file.lines() if x.sign != "+")
    return change


def net(repo, **options):
    files = change_of(repo, **options).files
    return [x.sign + x.text for file in files for x in file.lines() if x.sign != " "]


def test_what_was_broken_and_then_fixed_is_gone(repo, edit):
    edit("ann", {"line 3": "bug", "line 9": "oops", "line 15": None})
    edit("bob", {"line 1": "bob 1\nbob 2", "line 4": "bob 3"})
    edit("ann", {"bug": "right", "oops": "line 9", "line 14": "line 14\nline 15"})
    assert net(repo) == ["-line 3", "+right"]
    assert change_of(repo).files[0].signed("+")[0].new == 4


def test_what_others_did_is_never_theirs(repo, edit):
    edit("bob", {"line 2": "bob's", "line 18": None})
    edit("ann", {"line 5": "ann's", "line 10": "soon replaced", "line 12": None})
    edit("bob", {"soon replaced": "bob's too", "ann's": "    ann's", "line 13": "line 12\nline 13"})
    assert net(repo) == ["-line 5", "+    ann's"]


def test_indenting_a_line_does_not_take_it_over(repo, edit):
    edit("ann", {"line 5": "if x:\n    line 5", "line 15": "draft\nline 15"})
    edit("ann", {"draft": "    draft"})
    edit("ann", {"    draft": None})
    assert net(repo) == ["+if x:"]


def test_a_colleagues_equal_line_is_not_theirs(repo, edit):
    edit("ann", {"line 5": "line 5\nclose()"})
    edit("bob", {"close()": None})
    edit("bob", {"line 5": "line 5\nclose()", "line 19": "bob's"})
    assert net(repo) == []


def test_undoing_a_colleagues_recent_work_counts(repo, edit):
    edit("bob", {"line 5": "guard\nline 5", "line 15": "mended"})
    edit("ann", {"guard": None, "mended": "line 15"})
    assert net(repo) == ["-guard", "-mended", "+line 15"]


def test_merges_and_renames_are_followed(repo, edit):
    repo.branch("side")
    edit("ann", {"line 18": "ann's"})
    repo.switch("main")
    edit("bob", {"line 2": "bob's\nmore"})
    repo.git("merge", "--no-edit", "side", env={"GIT_AUTHOR_NAME": "ann"})
    repo.rename("a.py", "b.py")
    repo.rename("b.py", "订单 c.py")
    (file,) = change_of(repo).files
    assert (file.path, [(x.new, x.text) for x in file.signed("+")]) == (
        "订单 c.py",
        [(19, "ann's")],
    )


def test_files_added_deleted_renamed_and_binary(repo):
    before = {"old.py": "x\n", ".env": "A=1\nB=2\n", ".gitattributes": "*.sql -diff\n"}
    repo.commit(before, author="bob", date="2025-01-01T12:00")
    files = {"new.py": "a\r\nb", "tmp.py": "t\n", "old.py": None, "i.png": b"\0\1", "q.sql": "s\n"}
    repo.commit(files | {".env": None, "notes.txt": before[".env"]}, author="ann")
    repo.commit({"tmp.py": None}, author="ann")
    found = {f.path: f for f in change_of(repo).files}
    assert {path: file.status for path, file in found.items()} == {
        **dict.fromkeys(("new.py", "i.png", "q.sql"), "added"),
        "old.py": "deleted",
        "notes.txt": "renamed",
    }
    assert found["notes.txt"].old_path == ".env"
    assert found["new.py"].no_final_newline and found["i.png"].binary
    assert found["q.sql"].hunks[0].text == "+s"


@pytest.mark.parametrize("seed", range(8))
def test_the_added_lines_are_exactly_those_that_survive(repo, seed):
    chance, rows = random.Random(seed), list(START)
    repo.commit({"a.py": text(rows)}, author="bob")
    removed = set()
    for step in range(12):
        author, at = ("ann", "bob")[step % 3 == 1], chance.randrange(len(rows) + 1)
        span = slice(at, at + chance.randint(0, 3))
        removed |= {row for row in rows[span] if author == "ann" and not row.startswith("ann")}
        rows[span] = [f"{author} {step} {n}" for n in range(chance.randint(0, 3))]
        repo.commit({"a.py": text(rows)}, author=author)
    lines = net(repo, since="yesterday")
    assert [x[1:] for x in lines if x[0] == "+"] == [row for row in rows if row.startswith("ann")]
    assert {x[1:] for x in lines if x[0] == "-"} <= removed


def test_both_days_are_included_whatever_the_order_of_the_commits(repo, edit):
    for line, day in enumerate(["05T00:00", "04T23:59", "06T23:59", "07T00:00"], 1):
        edit("ann", {f"line {line * 4}": day}, day=f"2026-03-{day}")
    edit("bob", {"line 1": "wrong clock"}, day="2001-01-01T00:00")
    lines = net(repo, since="2026-03-05", until="2026-03-06")
    assert [x for x in lines if x[0] == "+"] == ["+05T00:00", "+06T23:59"]
    assert net(repo, since="2026-03-10") == []


def test_a_name_must_mean_one_person(repo, edit):
    edit("ann", {"line 2": "by ann"})
    edit("joanna", {"line 12": "by joanna"})
    for name in ("ANN", "ann@example.com", "ann <ann@example.com>"):
        assert net(repo, name=name) == ["-line 2", "+by ann"]
    assert net(repo, name="joan") == ["-line 12", "+by joanna"]
    with pytest.raises(UsageError, match=r"ambiguous: ann <ann@example\.com>, joanna"):
        net(repo, name="an")
    with pytest.raises(UsageError, match="did you mean joanna"):
        net(repo, name="johanna")
    repo.commit({".mailmap": "ann <ann@example.com> <joanna@example.com>\n"})
    assert len(net(repo)) == 4


def test_a_shallow_clone_is_not_taken_for_the_whole_history(repo, edit, tmp_path):
    edit("ann", {"line 2": "x"})
    with pytest.raises(UsageError, match="--unshallow"):
        net(repo.clone(tmp_path / "shallow", depth=1))
