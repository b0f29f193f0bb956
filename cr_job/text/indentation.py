"""Giving proposed code the indentation of the file that it goes into."""

from collections import Counter
from itertools import pairwise

_USUAL_STEP = "    "
_STEP_WIDTHS = (2, 3, 4, 8)


def indent_of(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" \t"))]


def in_style_of(proposed: str, nearby: str) -> str:
    """With tabs for spaces, or two spaces for four, if the `nearby` code indents that way."""
    theirs, ours = _step(nearby), _step(proposed)
    if _uses_tabs(nearby) != _uses_tabs(proposed):
        kept, theirs, ours = "", theirs or _USUAL_STEP, ours or _USUAL_STEP
    else:
        kept = indent_of(proposed)  # only the levels under the first line can be told apart
    if not (theirs and ours and any(map(indent_of, nearby.split("\n")))):
        return proposed
    rows = []
    for row in proposed.split("\n"):
        indent = indent_of(row)
        if indent.startswith(kept):
            indent = kept + indent.removeprefix(kept).replace(ours, theirs)
        rows.append(indent + row.lstrip(" \t"))
    return "\n".join(rows)


def _uses_tabs(code: str) -> bool:
    starts = Counter(row[:1] for row in code.split("\n"))
    return starts["\t"] > starts[" "]


def _step(code: str) -> str | None:
    """One level of indentation: a tab, or the spaces that blocks most often open and close by."""
    if _uses_tabs(code):
        return "\t"
    widths: Counter[int] = Counter()
    for above, below in pairwise(row for row in code.split("\n") if row.strip()):
        width = len(indent_of(below)) - len(indent_of(above))
        if abs(width) in _STEP_WIDTHS and (width < 0 or above.rstrip().endswith((":", "{"))):
            widths[abs(width)] += 1
    return " " * min(widths, key=lambda width: (-widths[width], width)) if widths else None
