"""The regex detector. Every search has a time limit."""

import time
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate

import regex

from cr_job.rules.passages import Match, Passage, TextPosition, runs
from cr_job.rules.rule import Rule

GROUP = regex.compile(r"[$\\]\d|\$\{\w+\}|\\g<\w+>")
# Syntax that can match a line alone and fail once other lines stand around it.
_SEES_NEIGHBOURS = regex.compile(r"\\[AGZz]|[*+?}]\+|\(\*|\(\?(?!:|i\)|P?<\w)")
_SECONDS_PER_GLANCE = 0.02
_MAX_REPEATS = 100_000
_MAX_GROUP_DEPTH = 50
_SECONDS_PER_SEARCH = 0.5
_SECONDS_PER_MILLION_CHARS = 2


@cache
def compiled(expression: str) -> regex.Pattern[str]:
    return regex.compile(expression, regex.MULTILINE)


def validate(expression: str) -> None:
    """Raises ValueError, with the cause."""
    if "\b" in expression:
        raise ValueError("in double quotes, YAML reads \\b as a backspace; use single quotes")
    # The package writes out counted repeats as it compiles, and nested ones multiply.
    sizes, last = [0], 0
    for token, count in regex.findall(
        r"(?s)(\{(\d{1,9})[\d,]*\}|\\.|\[(?:\\.|[^]])+\]|.)", expression
    ):
        if token == "(":
            sizes.append(0)
        elif count:
            sizes[-1] += last * max(int(count) - 1, 0)
        else:
            last = sizes.pop() if token == ")" and sizes[1:] else 1
            sizes[-1] += last
        if sizes[-1] > _MAX_REPEATS or len(sizes) > _MAX_GROUP_DEPTH:
            raise ValueError("it repeats or nests too much; simplify it")
    try:
        compiled(expression)
    except regex.error as error:
        raise ValueError(str(error)) from None


def group_of(reference: str) -> str | int:
    """The group that `$1`, `\\1`, `${name}` or `\\g<name>` means."""
    name = reference.removeprefix("\\g").strip("$\\{}<>")
    return int(name) if name.isdecimal() else name


class Searcher:
    """One rule's searches in one file. Raises TimeoutError once they have taken too long."""

    def __init__(self, chars: int) -> None:
        self._timeout = _SECONDS_PER_SEARCH + _SECONDS_PER_MILLION_CHARS * chars / 1e6
        # One search is limited in CPU time. Their sum is in wall time, so allow for a busy machine.
        self._left = 5 * self._timeout

    def occurs(self, expression: str, text: str) -> bool:
        return next(self._matches(expression, text), None) is not None

    def _matches(self, expression: str, text: str) -> Iterator[regex.Match[str]]:
        pattern, position = compiled(expression), 0
        while position <= len(text):
            started = time.monotonic()
            match = pattern.search(text, position, concurrent=False, timeout=self._timeout)
            self._left -= time.monotonic() - started
            if self._left < 0:
                raise TimeoutError
            if not match:
                return
            yield match
            position = max(match.end(), position + 1, match.start() + 1)

    def search(self, rule: Rule, passage: Passage, added: list[int]) -> Iterator[Match]:
        """Line by line, or over each run of added lines if the expression names a line break."""
        expression, rewrite = rule.regex or "", next(iter(rule.rewrite), None)
        if _cannot_match(expression, "\n".join(map(passage.line, added))):
            return
        spans_lines = regex.search(r"\\n|\(\?[a-z]*s[a-z]*[:)]", expression.replace(r"\\", ""))
        references = GROUP.findall(f"{rule.message} {rule.fix} {rewrite}")
        lines = (Passage(number, [passage.line(number)]) for number in added)
        for part in runs(passage, added) if spans_lines else lines:
            if found := list(self._matches(expression, "\n".join(part.lines))):
                starts = list(accumulate((len(line) + 1 for line in part.lines), initial=0))
                for match in found:
                    start, end = (_position(at, starts, part.first) for at in match.span())
                    yield Match(start, end, _captures(match, references), rewrite)


def _cannot_match(expression: str, text: str) -> bool:
    """One search of all the lines is far quicker than one of each, and most find nothing."""
    if _SEES_NEIGHBOURS.search(expression):
        return False
    try:
        return not compiled(expression).search(text, timeout=_SECONDS_PER_GLANCE)
    except TimeoutError:
        return False


def has_group(pattern: regex.Pattern[str], reference: str) -> bool:
    group = group_of(reference)
    return group <= pattern.groups if isinstance(group, int) else group in pattern.groupindex


def _captures(match: regex.Match[str], references: list[str]) -> dict[str, str]:
    return {name: match[group_of(name)] or "" for name in references if has_group(match.re, name)}


def _position(offset: int, starts: list[int], first: int) -> TextPosition:
    index = bisect_right(starts, offset) - 1
    return TextPosition(first + index, offset - starts[index])
