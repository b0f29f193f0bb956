import random

import pytest

from cr_core.git.diff import parse_hunks
from cr_job.domain.diff_position import lines_at, place
from cr_job.render import patch
from tests.cr_job.render.reviews import finding, review

PATHS = [
    "a.py",
    "a b/c d.py",
    "订单.py",
    'q"\\t.py',
    "tab\t.py",
    "new\nline",
    "-x",
    "end ",
    "a/b/a",
]


def applied(repo, files, *findings):
    repo.write(files)
    repo.run("apply", "-", stdin=patch.render(review(*findings)).encode())
    return {path: (repo.path / path).read_bytes().decode() for path in files}


def random_case(chance, path):
    """A file, fixes that do not overlap, and the file as they should leave it."""
    ending, has_final = chance.choice(["\n", "\r\n"]), chance.random() < 0.6
    words = ["x", "y", "", "-- a", "++ b", "\\ z", "中文", "f\x0cg\u2028h"]
    rows = [*chance.choices(words, k=chance.randint(1, 20)), "last"]
    old = [row + ending for row in rows[:-1]] + ["last" + ending * has_final]
    source, findings, new, index = "".join(old), [], [], 0
    while index < len(rows):
        stop = min(len(rows), index + chance.randint(1, 3))
        lines = old[index:stop]
        if chance.random() < 0.5:
            kept = rows[index:stop] * chance.randint(0, 1)
            options = [[], ["new"], [*kept, "after"], ["before", *kept, "x"], ["y", "", "y"]]
            fixed = chance.choice(options)
            text = chance.choice(["\n", ending]).join(fixed)
            findings.append(finding(index + 1, stop, source=source, file=path, suggestion=text))
            lines = [row + ending for row in fixed]
            if lines and stop == len(rows) and not has_final:
                lines[-1] = fixed[-1]
        new, index = new + lines, stop
    return source, findings, "".join(new)


@pytest.mark.parametrize("seed", range(40))
def test_git_applies_any_mix_of_fixes_exactly(repo, seed):
    chance = random.Random(seed)
    cases = {path: random_case(chance, path) for path in PATHS}
    findings = [one for _, some, _ in cases.values() for one in some]
    chance.shuffle(findings)
    result = applied(repo, {path: case[0] for path, case in cases.items()}, *findings)
    assert result == {path: case[2] for path, case in cases.items()}


def test_overlapping_and_doubtful_fixes_are_left_out_and_named(repo):
    where = {"source": "a\nb\nc\nd\n", "file": "f"}
    findings = [
        finding(1, 2, **where, suggestion="first"),
        finding(2, 3, **where, suggestion="second"),
        finding(4, **where, suggestion="maybe", verdict="unsure"),
    ]
    assert applied(repo, {"f": where["source"]}, *findings) == {"f": "first\nc\nd\n"}
    assert patch.render(review(*findings)).splitlines()[:2] == [
        "# Left out: f:2: it overlaps the fix of a more important finding",
        "# Left out: f:4: the finding is unsure",
    ]


@pytest.mark.parametrize("shown", ["key = [REDACTED]", "# \ufffd\ufffd"])
def test_context_stops_before_a_line_that_the_report_lacks(repo, shown):
    real, seen = "real\na\nb\nreal\nc\nreal\n", f"{shown}\na\nb\n{shown}\nc\n{shown}\n"
    findings = [finding(line, source=seen, file="f", suggestion="new") for line in (2, 5)]
    assert applied(repo, {"f": real}, *findings) == {"f": real.replace("\na\n", "\nnew\n")}
    assert "f:5: the line after it is not known" in patch.render(review(*findings))


def test_a_byte_order_mark_stays(repo):
    one = finding(1, source="\ufeffa\nb\n", file="f", suggestion="z\n")
    assert applied(repo, {"f": "\ufeffa\nb\n"}, one) == {"f": "\ufeffz\nb\n"}


def test_a_diff_without_context_gives_no_hunk_that_git_would_refuse():
    diff = parse_hunks("@@ -4,0 +5 @@\n+bad\n")
    placed = place(diff, lines_at(diff, "new", 5, 5))
    one = finding(suggestion="good").model_copy(update=placed | {"file": "f"})
    assert patch.render(review(one)) == "# Left out: f:5: the line after it is not known exactly\n"
