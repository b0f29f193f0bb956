"""Finding the model's quote in the diff. No quote, no finding."""

from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from cr_core.comments.markers import Side
from cr_core.git.diff import FileDiff, Line
from cr_job.domain.diff_position import number, side_lines
from cr_job.domain.finding_identity import COMMENT_MARKS, squeeze
from cr_job.domain.hunks import KeyedHunk
from cr_job.domain.review import Scope
from cr_job.engine.model.pack import changed

MIN_FRAGMENT_CHARS = 6
EDITED_LINE_SIMILARITY = 0.6


class Spot(NamedTuple):
    hunk: KeyedHunk
    side: Side
    lines: list[Line]

    @property
    def is_changed(self) -> bool:
        return any(line.sign != " " for line in self.lines)


def unsigned(quote: str) -> str:
    """Models often copy the diff's sign column, and the removed lines with it."""
    rows = quote.split("\n")
    if any(row.startswith("+") for row in rows):
        rows = [row for row in rows if not row.startswith("-")]
    return "\n".join(row[1:] if row[:1] in "+- " else row for row in rows)


def locate(quote: str, line: int, hunks: Sequence[KeyedHunk]) -> Spot | None:
    """The best place that has the quote: live code first, then changed code, then the nearest."""
    sides: tuple[Side, ...] = ("new", "old")
    for side in sides:
        for text in dict.fromkeys((quote, unsigned(quote))):
            if spots := list(_spots(text, hunks, side)):
                return min(spots, key=lambda spot: _badness(spot, text, line))
    return None


def whole_line_spots(quote: str, hunks: Sequence[KeyedHunk], side: Side) -> list[Spot]:
    """Where these lines stand as they were, or with a comment after them."""
    code = squeeze(quote)
    commented = tuple(code + mark for mark in COMMENT_MARKS)
    spots = ((spot, _squeezed(spot)) for spot in _spots(quote, hunks, side))
    return [spot for spot, text in spots if text == code or text.startswith(commented)]


def copies(spot: Spot, repeats: Iterable[KeyedHunk]) -> list[Spot]:
    """The same changed lines in each other place that has the same edit."""
    edit = changed(spot.hunk.hunk)
    indexes = [index for index, line in enumerate(edit) if line in spot.lines]
    spots = []
    for repeat in repeats if indexes else ():
        theirs = changed(repeat.hunk)
        first, last = (number(theirs[index], spot.side) for index in (indexes[0], indexes[-1]))
        lines = side_lines(repeat.hunk, spot.side)
        lines = [line for line in lines if first <= number(line, spot.side) <= last]
        spots.append(Spot(repeat, spot.side, lines))
    return spots


def fair_scope(claimed: Scope, file: FileDiff, lines: Sequence[Line]) -> Scope:
    """`follow-up` lifts the gate, so it is not believed of lines that have no earlier form."""
    if claimed != "follow-up":
        return claimed
    earlier = [squeeze(line.text)[:300] for line in file.signed("-")[:500]]
    for line in lines:
        text = squeeze(line.text)[:300]
        if line.sign == "-" or (
            line.sign == "+"
            and text
            and all(
                SequenceMatcher(None, text, old).ratio() < EDITED_LINE_SIMILARITY for old in earlier
            )
        ):
            return "blocker"
    return claimed


def _spots(quote: str, hunks: Sequence[KeyedHunk], side: Side) -> Iterator[Spot]:
    """White space is ignored throughout, since models rewrap and reindent what they quote."""
    needle = squeeze(quote)
    for keyed in hunks if needle else ():
        lines = side_lines(keyed.hunk, side)
        texts = [squeeze(line.text) for line in lines]
        haystack = "".join(texts)
        start = haystack.find(needle)
        row = row_start = 0
        while start >= 0:
            while row_start + len(texts[row]) <= start:
                row_start += len(texts[row])
                row += 1
            last, end = row, row_start + len(texts[row])
            while end < start + len(needle):
                last += 1
                end += len(texts[last])
            spot = Spot(keyed, side, lines[row : last + 1])
            is_telling = end - row_start == len(needle) or len(needle) >= MIN_FRAGMENT_CHARS
            if is_telling and (side == "new" or spot.is_changed):
                yield spot
            start = haystack.find(needle, max(start + 1, row_start + len(texts[row])))


def _badness(spot: Spot, quote: str, line: int) -> tuple[bool, bool, bool, int]:
    distance = abs(number(spot.lines[0], spot.side) - line)
    return distance > 0, not spot.is_changed, _squeezed(spot) != squeeze(quote), distance


def _squeezed(spot: Spot) -> str:
    return squeeze("".join(line.text for line in spot.lines))
