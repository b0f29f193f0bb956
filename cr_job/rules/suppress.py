"""Inline suppressions: `cr-ignore[rule-id or category]: reason` in a comment."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from cr_core.git.diff import FileDiff
from cr_core.git.trees import Tree
from cr_core.secrets import REDACTED, redact
from cr_job.domain.review import Finding, Suppressed
from cr_job.rules.passages import passages

_MARK = re.compile(r"\bcr-ignore ?[\[【]([^\[\]【】]{1,300})[\]】]\s*[:：]?(.*)", re.IGNORECASE)
_STRING = re.compile(r""""(?:[^"\\]|\\.)*+"?|(?<!\w)'(?:[^'\\]|\\.)*+'?""")
_COMMENT_START = re.compile(r"#|//|/\*|--|^\s*[*;%]")
_COMMENT_END = re.compile(r"\*/|-->|#\}|--%>")
_COMMENT_LINE = re.compile(r"\s*(?:\{?#|//|\{?/\*|(?:<!|<%)?--|\*\s|[;%])")


class _Mark(NamedTuple):
    names: frozenset[str]
    reason: str


def apply_suppressions(
    findings: Sequence[Finding], files: Sequence[FileDiff], head: Tree, is_whole_files: bool = False
) -> tuple[list[Finding], list[Suppressed], list[str]]:
    """The findings that stand, those that a comment suppresses, and notices for the reader."""
    changed = () if is_whole_files else files
    new_marks = {(file.path, n): mark for file in changed for n, mark in _added_marks(file)}
    notices = [
        f"{path}:{number}: this change adds {_written(mark)} ({mark.reason or 'no reason given'}), "
        "so it is not honoured"
        for (path, number), mark in new_marks.items()
    ]
    paths = {finding.file for finding in findings}
    head.preload(paths)
    marks = {
        (file.path, number): (mark, covers_next)
        for file in files
        if file.path in paths
        for number, mark, covers_next in _all_marks(file, head)
        if (file.path, number) not in new_marks
    }
    kept, suppressed = [], []
    for finding in findings:
        names = {finding.category, (finding.rule_id or "").lower()}
        lines = range(finding.line - 1, finding.end_line + 1) if finding.side == "new" else ()
        for number in lines:
            mark, covers_next = marks.get((finding.file, number), (None, False))
            # A comment after the code on the line above is about that code.
            if not mark or not names & mark.names or (number < finding.line and not covers_next):
                continue
            if mark.reason:
                suppressed.append(Suppressed.of(finding, f"{_written(mark)}: {mark.reason}"))
                break
            notices.append(
                f"{finding.file}:{number}: {_written(mark)} gives no reason, so it is not honoured"
            )
        else:
            kept.append(finding)
    return kept, suppressed, list(dict.fromkeys(notices))


def _written(mark: _Mark) -> str:
    return f"cr-ignore[{', '.join(sorted(mark.names))}]"


def _mark(text: str) -> _Mark | None:
    if not (match := _MARK.search(text)):
        return None
    before = text[: match.start()]
    if not _COMMENT_LINE.match(before) and not _COMMENT_START.search(_STRING.sub("", before)):
        return None
    reason = _COMMENT_END.split(match[2])[0].strip()
    names = frozenset(re.findall(r"[\w./-]+", match[1].lower()))
    return _Mark(names, redact(reason) if re.search(r"\w", reason) else "")


def _all_marks(file: FileDiff, head: Tree) -> Iterator[tuple[int, _Mark, bool]]:
    # Blanking may hide a mark from `_added_marks`, which would let it pass for an old one.
    hidden = {x.new for x in file.signed("+") if REDACTED in x.text and not _mark(x.text)}
    parted = set(_parted_from_next(file))
    for passage in passages(file, head):
        for number, text in enumerate(passage.lines, passage.first):
            if number not in hidden and (mark := _mark(text)):
                yield number, mark, bool(_COMMENT_LINE.match(text)) and number not in parted


def _parted_from_next(file: FileDiff) -> Iterator[int]:
    """Lines with new code put in below them. A mark there was written for the line that moved."""
    for hunk in file.hunks:
        for above, below in pairwise(line for line in hunk.lines if line.sign != "+"):
            if above.sign == below.sign == " " and below.new > above.new + 1 and below.text.strip():
                yield above.new


def _added_marks(file: FileDiff) -> Iterator[tuple[int, _Mark]]:
    """Marks on added lines, except those that an edited line had before."""
    for is_changed, group in groupby(file.lines(), lambda line: line.sign != " "):
        marked = [(line, mark) for line in group if is_changed and (mark := _mark(line.text))]
        removed = Counter(mark for line, mark in marked if line.sign == "-")
        for line, mark in marked:
            if line.sign == "+":
                removed[mark] -= 1
                if removed[mark] < 0:
                    yield line.new, mark
