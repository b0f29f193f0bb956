"""Endpoints and field names, in a form that is the same in a document and in code."""

import re
from collections.abc import Iterable
from itertools import pairwise

_ROUTE = re.compile(r"(?:/[\w{}:<>$%*.-]+)+")
_LITERAL = re.compile(r"""["'`]([^"'`\s]{1,200})["'`]""")
_NAME = re.compile(r"[^\W\d][\w-]*\w")
_COMPOUND = re.compile(r"[^\W_][_-]+[^\W_]|[a-z0-9][A-Z]|[\u3400-\u9fff]{2}")
_PLAIN_SEGMENT = re.compile(r"(?!api$|v\d+$)[^\W\d][\w.-]*")
_DECLARED = re.compile(
    r"^[ \t]*(?:def|func|function|fun|fn|public|async|export)\b[^=\n]*?\b(\w+)\(", re.MULTILINE
)
_WEAK = 0.5  # it takes two such matches to select a document


def key_terms(keys: Iterable[str]) -> dict[str, float]:
    """A document's keys, each with how much a match on it proves."""
    terms: dict[str, float] = {}
    for key in keys:
        if "/" in key:
            segments = _segments(key.split()[-1])
            found = dict.fromkeys(segments, _WEAK) | dict.fromkeys(_ends(segments), 1.0)
        else:
            found = {_field(name): 1.0 for name in _NAME.findall(key)}
        terms |= {term: max(weight, terms.get(term, 0)) for term, weight in found.items()}
    return terms


def mentioned_keys(changed: Iterable[str], around: Iterable[str]) -> dict[str, float]:
    """What lines of code may refer to. A nearby route or function counts: its body changed."""
    terms: dict[str, float] = {}
    for lines, weight in ((around, _WEAK), (changed, 1.0)):
        text = "\n".join(lines)
        literals = set(_LITERAL.findall(text))
        for name in set(_NAME.findall(text)):
            is_telling = name in literals or _COMPOUND.search(name)
            term = _field(name)
            terms[term] = max(terms.get(term, 0), weight * (1 if is_telling else _WEAK))
        terms |= {_field(name): 1.0 for name in _DECLARED.findall(text) if _COMPOUND.search(name)}
        for route in {*_ROUTE.findall(text), *(one for one in literals if "/" in one)}:
            segments = _segments(route)
            terms |= dict.fromkeys([*segments, *map("".join, pairwise(segments))], 1.0)
    return terms


def _segments(route: str) -> list[str]:
    parts = route.lower().partition("?")[0].split("/")
    return [f"/{part}" for part in parts if _PLAIN_SEGMENT.fullmatch(part)]


def _ends(segments: list[str]) -> list[str]:
    """Code often declares a route's prefix elsewhere, so its end identifies it."""
    return [*segments[-1:], "".join(segments[-2:])] if segments else []


def _field(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
