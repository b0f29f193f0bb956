"""What is left of one person's edits to a file, as a diff that ends at the file as it is now."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import count
from typing import NamedTuple

from cr_core.git.diff import FileDiff, FileStatus, Hunk, Line, Sign
from cr_job.domain.finding_identity import squeeze

CONTEXT = 3


class Edit(NamedTuple):
    """Both diffs are without context, and blind to white space."""

    file: FileDiff  # what one commit did
    later: Sequence[Hunk]  # what everyone has done since


class _Removal(NamedTuple):
    texts: list[str]
    gap: range  # the lines that now stand where these stood
    was_replaced: bool


def net_change(
    path: str, text: str | None, edits: Sequence[Edit], foreign: set[int]
) -> tuple[FileDiff, str] | None:
    """The diff and the text that it starts from, or None if nothing of the edits is left."""
    first, last = edits[0].file, edits[-1].file
    if text is None and (last.status != "deleted" or first.status == "added"):
        return None
    rows = text.removesuffix("\n").split("\n") if text and not last.binary else []
    own, removals = _trace(rows, edits)
    lines = list(_lines(rows, *_settle(rows, own - foreign, removals)))
    hunks = tuple(_hunks(lines))
    if not hunks and not last.binary and not any(e.file.status == "renamed" for e in edits):
        return None
    status: FileStatus = "modified" if first.old_path == path else "renamed"
    if text is None:
        status = "deleted"
    elif first.status == "added" and status == "modified" and all(x.sign == "+" for x in lines):
        status = "added"
    reaches_end = bool(hunks) and hunks[-1].lines[-1] is lines[-1]
    file = FileDiff(
        old_path=first.old_path if status == "renamed" else path,
        path=path,
        status=status,
        hunks=() if last.binary else hunks,
        binary=last.binary,
        mode=last.mode,
        no_final_newline=reaches_end and bool(rows) and not (text or "").endswith("\n"),
    )
    return file, "".join(line.text + "\n" for line in lines if line.sign != "+")


def _trace(rows: list[str], edits: Sequence[Edit]) -> tuple[set[int], list[_Removal]]:
    """The numbers of the person's surviving lines, and what they removed of others' lines."""
    own: set[int] = set()
    removals = []
    lost: Counter[str] = Counter()  # own lines that are gone now: removing those is no net change
    for edit in edits:
        now = _numbers_now(len(rows), edit)
        survivors = list(now)
        lost_here = []
        for hunk in edit.file.hunks:
            added, removed = hunk.signed("+"), []
            for line in added:
                if line.new in now:
                    own.add(now[line.new])
                else:
                    lost_here.append(squeeze(line.text))
            for line in hunk.signed("-"):
                if lost[squeeze(line.text)]:
                    lost[squeeze(line.text)] -= 1
                else:
                    removed.append(line.text)
            if removed:
                start = hunk.lines[0].new
                above, below = (bisect_left(survivors, n) for n in (start, start + len(added)))
                gap = range(
                    now[survivors[above - 1]] + 1 if above else 1,
                    now[survivors[below]] if below < len(survivors) else len(rows) + 1,
                )
                removals.append(_Removal(removed, gap, bool(added)))
        lost.update(lost_here)
    return own, removals


def _numbers_now(length: int, edit: Edit) -> dict[int, int]:
    """For each line of the edit's version that is still there, its number now."""
    if edit.file.status == "deleted":
        return {}
    gone = {line.old for hunk in edit.later for line in hunk.signed("-")}
    fresh = {line.new for hunk in edit.later for line in hunk.signed("+")}
    kept = (number for number in range(1, length + 1) if number not in fresh)
    return dict(zip((number for number in count(1) if number not in gone), kept, strict=False))


def _settle(
    rows: list[str], own: set[int], removals: list[_Removal]
) -> tuple[set[int], dict[int, list[str]]]:
    """Cancel removals that were put back or overwritten; file the rest by the line after them."""
    restored: set[int] = set()
    runs: dict[int, list[list[str]]] = defaultdict(list)
    for texts, gap, was_replaced in removals:
        if was_replaced and gap and own.isdisjoint(gap):
            continue
        standing = [squeeze(rows[number - 1]) for number in gap]
        matcher = SequenceMatcher(None, [squeeze(text) for text in texts], standing)
        for tag, start, stop, gap_start, gap_stop in matcher.get_opcodes():
            place = gap[gap_start:gap_stop]
            if tag == "equal":
                restored.update(place)
            elif start < stop:
                anchor = next((n for n in place if n in own), gap.start + gap_start)
                if texts[start:stop] not in runs[anchor]:  # a cherry-pick repeats its commit
                    runs[anchor].append(texts[start:stop])
    return own - restored, {n: [text for run in runs[n] for text in run] for n in runs}


def _lines(rows: list[str], own: set[int], removed: dict[int, list[str]]) -> Iterator[Line]:
    old = 1
    for new in range(1, len(rows) + 2):
        for text in removed.get(new, ()):
            yield Line("-", text, old, new)
            old += 1
        if new <= len(rows):
            sign: Sign = "+" if new in own else " "
            yield Line(sign, rows[new - 1], old, new)
            old += sign == " "


def _hunks(lines: list[Line]) -> Iterator[Hunk]:
    spans: list[list[int]] = []
    for index, line in enumerate(lines):
        if line.sign != " ":
            if not spans or index - CONTEXT > spans[-1][1]:
                spans.append([max(0, index - CONTEXT), 0])
            spans[-1][1] = index + CONTEXT + 1
    return (Hunk(tuple(lines[start:stop])) for start, stop in spans)
