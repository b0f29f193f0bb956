"""The lines of a function that bear on some of its lines. Read from layout, in any language."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set

from cr_job.context.definitions import WORD, Definition
from cr_job.context.source_file import SourceFile

Span = Sequence[int]  # line numbers that make sense only together

_LONGEST_STATEMENT = 8
_LONGEST_GUARD = 6
_FARTHEST = 400  # lines searched on each side, in a function that is longer
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""")
_CONDITION = re.compile(r"\s*(?:\} *)?(?:else +)?(?:if|elif|unless|guard)\b")
_ASSERTION = re.compile(r"(?i)\s*(?:[\w.]+\.)?_?(?:d?check|assert|require|ensure|validate|verify)")
_NULL_TEST = re.compile(r"(?i)null|\bn(?:one|il|ot)\b|undefined|!\w|^\s*if \(?[\w.]+[):]")
EXIT = re.compile(r"\b(?:return|raise|throw|continue|break|goto|panic|exit|abort|yield)\b")
_ASSIGNMENT = re.compile(r"(?<![=!<>])=(?![=>])| in | range | of ")
KEYWORDS = set(
    WORD.findall(
        "if else elif for while in of range not and or is return raise throw new try catch with as "
        "def func function const let var final static public private protected int void self this "
        "await async None null nil NULL true false True False string String str bool"
    )
)


def values_in(text: str) -> set[str]:
    """The names that are read or written, not called."""
    code = _STRING.sub(lambda string: " ".join(["", *re.findall(r"\{(\w+)", string[0])]), text)
    return set(re.findall(rf"\b{WORD.pattern}\b(?!\()", code)) - KEYWORDS


def assigned_in(text: str) -> set[str]:
    left, *right = _ASSIGNMENT.split(_STRING.sub("", text), maxsplit=1)
    is_loop = left.lstrip().startswith("for")
    if not right or not (is_loop or ("=" in text and "(" not in left)):
        return set()
    return values_in(left)


def statement(source: SourceFile, line: int) -> range:
    """The line, with those that its round brackets tie it to."""
    first = last = line
    while _balance(source, first, last) < 0 and first > max(1, line - _LONGEST_STATEMENT):
        first -= 1
    while _balance(source, first, last) > 0 and last - first < _LONGEST_STATEMENT - 1:
        if last > first and source.line(last).endswith("{"):
            break  # a callback's body is not part of the call
        last += 1
    return range(first, min(last, len(source.lines)) + 1)


def heading(source: SourceFile, definition: Definition) -> range:
    """Its header, with the decorators above it."""
    first = definition.first
    while source.line(first - 1).lstrip().startswith("@"):
        first -= 1
    return range(first, definition.header_lines.stop)


def code_of(source: SourceFile, definition: Definition) -> list[int]:
    """All its lines, less a long docstring."""
    prose = definition.docstring
    lines = range(heading(source, definition).start, definition.last + 1)
    return [line for line in lines if len(prose) < 3 or line not in prose]


def conditions(source: SourceFile, function: Definition, line: int) -> Iterator[Span]:
    """What decides whether the line runs, nearest first: open blocks, early exits, assertions."""
    depth = indent(source.line(line))
    is_branch = False  # an `else` means nothing without its `if`
    for above in _above(function, line):
        text = source.line(above)
        margin = indent(text)
        if not source.is_code(above) or margin > depth or re.fullmatch(r"\s*\{|#.*|\w+:", text):
            continue
        if margin < depth or (is_branch and text.strip() != "}"):
            depth, is_branch = margin, bool(re.match(r"[\s}]*(?:else|elif)\b", text))
            yield statement(source, above)
        elif _ASSERTION.match(text):
            yield statement(source, above)
        elif _CONDITION.match(text):
            span = block(source, above, line)
            if EXIT.search(source.join(span)):
                yield _abridged(source, span)


def guards(source: SourceFile, function: Definition, line: int, names: set[str]) -> list[Span]:
    """The conditions that concern these values. Tests for null lead, however far above."""
    found = {span[0]: span for span in conditions(source, function, line)}
    tests = {first: source.join(statement(source, first)) for first in found}
    relevant = [first for first, test in tests.items() if names & values_in(test)]
    return [found[n] for n in sorted(relevant, key=lambda n: not _NULL_TEST.search(tests[n]))]


def origins(source: SourceFile, function: Definition, line: int, names: set[str]) -> Iterator[Span]:
    """Where these values were set or tested, nearest first, and so on for what they came from."""
    names = set(names)
    for above in filter(source.is_code, _above(function, line)):
        text = source.line(above)
        if _CONDITION.match(text) and names & values_in(text):
            yield _abridged(source, block(source, above, line))
        elif found := names & assigned_in(text):
            names = names - found | values_in(text) - found
            yield statement(source, above)


def uses(source: SourceFile, function: Definition, line: int, names: Set[str]) -> Iterator[Span]:
    """Where these values go after the line."""
    return _mentions(source, range(line + 1, min(function.last, line + _FARTHEST) + 1), names)


def earlier_uses(
    source: SourceFile, function: Definition, line: int, names: Set[str]
) -> Iterator[Span]:
    """Any call that was handed these values may have checked them."""
    return _mentions(source, _above(function, line), names)


def _mentions(source: SourceFile, lines: range, names: Set[str]) -> Iterator[Span]:
    for line in filter(source.is_code, lines if names else ()):
        if not names.isdisjoint(values_in(source.line(line))):
            yield statement(source, line)


def flatten(spans: Iterable[Span]) -> list[int]:
    return [line for span in spans for line in span]


def _above(function: Definition, line: int) -> range:
    return range(line - 1, max(function.header_lines[-1], line - _FARTHEST), -1)


def block(source: SourceFile, first: int, limit: int) -> range:
    """A statement, the lines indented under it and its closing brace, all before `limit`."""
    last = min(statement(source, first)[-1], limit - 1)
    for below in range(last + 1, limit):
        text = source.line(below).strip()
        if text not in ("", "{") and indent(source.line(below)) <= indent(source.line(first)):
            return range(first, (below if text.startswith(("}", "]")) else last) + 1)
        last = below if text else last
    return range(first, last + 1)


def _abridged(source: SourceFile, span: range) -> Span:
    return span if len(span) <= _LONGEST_GUARD else [*statement(source, span[0]), *span[-2:]]


def indent(text: str) -> int:
    return len(text[: len(text) - len(text.lstrip())].expandtabs())


def _balance(source: SourceFile, first: int, last: int) -> int:
    code = _STRING.sub("", source.join(range(first, last + 1)))
    return code.count("(") - code.count(")")
