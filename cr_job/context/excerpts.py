"""Snippets gathered inside a token budget, with no line twice."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

from cr_core.llm.prompt import estimate_tokens
from cr_job.context.source_file import SourceFile
from cr_job.domain.review import Snippet

_FRAME_TOKENS = 5  # the line number and punctuation around a snippet
LONGEST_LINE = 400


class Excerpts:
    def __init__(self, tokens: int, shown: Iterable[tuple[str, int]] = ()) -> None:
        """`shown` are lines of the head, by path and number, that the reader already has."""
        self.left = tokens
        self._seen: dict[str, set[int]] = defaultdict(set)
        self._taken: dict[tuple[str, SourceFile], set[int]] = {}
        self._ranks: dict[tuple[str, SourceFile], int] = {}
        for path, line in shown:
            self._seen[path].add(line)

    def shows(self, path: str, line: int) -> bool:
        return line in self._seen[path]

    def take_start(
        self, rank: int, label: str, source: SourceFile, lines: Sequence[int], most: int
    ) -> None:
        """As many of the first of `lines` as fit."""
        while lines and not self.take(rank, label, source, lines, most):
            lines = lines[: len(lines) * 4 // 5]

    def take(
        self,
        rank: int,
        label: str,
        source: SourceFile,
        lines: Iterable[int],
        most: int | None = None,
    ) -> bool:
        """Add those of `lines` that are new, if they all fit in what is left and in `most`."""
        seen = self._seen[source.path if source.side == "new" else f"old:{source.path}"]
        new = {n for n in lines if n not in seen and len(source.line(n)) <= LONGEST_LINE}
        if not any(map(source.line, new)):
            return True
        key = (label, source)
        before = self._taken.get(key, set())
        after = _bridged(source, before | new, seen, _frame(*key))
        cost = _cost(*key, after) - _cost(*key, before)
        if cost > self.left or (most is not None and cost > most):
            return False
        self.left -= cost
        self._taken[key] = after
        self._ranks.setdefault(key, rank)
        seen.update(after)
        return True

    def snippets(self) -> list[Snippet]:
        """By rank, then in the order taken."""
        return [
            Snippet(
                label=label,
                file=source.path,
                line=run[0],
                code=source.without_secrets(run),
            )
            for label, source in sorted(self._taken, key=self._ranks.__getitem__)
            for run in _runs(source, self._taken[label, source])
        ]


def _frame(label: str, source: SourceFile) -> int:
    return estimate_tokens(label + source.path) + _FRAME_TOKENS


def _cost(label: str, source: SourceFile, lines: set[int]) -> int:
    runs = _runs(source, lines)
    return sum(_frame(label, source) + estimate_tokens(source.join(run)) for run in runs)


def _bridged(source: SourceFile, lines: set[int], seen: set[int], frame: int) -> set[int]:
    """With each gap filled that costs less than starting another snippet."""
    ordered = sorted(lines)
    for above, below in pairwise(ordered):
        gap = range(above + 1, below)
        is_short = 0 < len(gap) <= 3 and estimate_tokens(source.join(gap)) <= frame
        if is_short and seen.isdisjoint(gap):
            lines.update(gap)
    return lines


def _runs(source: SourceFile, lines: set[int]) -> list[list[int]]:
    """Consecutive lines, less blank ones at the ends and runs of mere brackets."""
    runs = []
    for run in consecutive(lines):
        filled = [line for line in run if source.line(line)]
        if source.join(filled).strip("{}()[];, \t\n"):
            runs.append(list(range(filled[0], filled[-1] + 1)))
    return runs


def consecutive(lines: Iterable[int]) -> list[list[int]]:
    groups = groupby(enumerate(sorted(set(lines))), key=lambda pair: pair[1] - pair[0])
    return [[line for _, line in pairs] for _, pairs in groups]
