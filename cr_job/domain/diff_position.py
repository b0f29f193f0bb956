"""Where in a diff a finding lies."""

from collections.abc import Sequence
from typing import Any

from cr_core.comments.markers import Side
from cr_core.git.diff import FileDiff, Hunk, Line
from cr_job.domain.review import Snippet

EXCERPT_MARGIN = 3


def side_lines(hunk: Hunk, side: Side) -> list[Line]:
    """The hunk as the new file has it, or as the old one had."""
    absent = "-" if side == "new" else "+"
    return [line for line in hunk.lines if line.sign != absent]


def number(line: Line, side: Side) -> int:
    return line.new if side == "new" else line.old


def hunk_at(file: FileDiff, side: Side, line: int) -> Hunk | None:
    for hunk in file.hunks:
        last = hunk.lines[-1] if hunk.lines else None
        if last and number(hunk.lines[0], side) <= line <= number(last, side):
            return hunk
    return None


def lines_at(file: FileDiff, side: Side, first: int, last: int) -> list[Line]:
    """The lines of this span that its first line's hunk shows."""
    hunk = hunk_at(file, side, first)
    shown = side_lines(hunk, side) if hunk else []
    return [line for line in shown if first <= number(line, side) <= last]


def place(file: FileDiff, lines: Sequence[Line], side: Side = "new") -> dict[str, Any]:
    """A Finding's fields of place, for consecutive lines of one side of one hunk."""
    first, last = number(lines[0], side), number(lines[-1], side)
    hunk = hunk_at(file, side, first)
    assert hunk
    shown = side_lines(hunk, side)
    offset = number(shown[0], side)
    around = shown[max(0, first - offset - EXCERPT_MARGIN) : last - offset + 1 + EXCERPT_MARGIN]
    ends_file = side == "new" and hunk is file.hunks[-1] and around[-1] is shown[-1]
    return {
        "file": file.path,
        "line": first,
        "end_line": last,
        "side": side,
        "quote": _text(lines),
        "excerpt": Snippet(file=file.path, line=number(around[0], side), code=_text(around)),
        "excerpt_lacks_newline": ends_file and file.no_final_newline,
    }


def _text(lines: Sequence[Line]) -> str:
    return "\n".join(line.text for line in lines)
