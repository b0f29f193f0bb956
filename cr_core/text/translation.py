"""Chinese for the text that code makes: reasons, causes, labels.

That text is made, logged and stored in English, and some of it is in prompts. It is translated only
as it is shown, clause by clause, from the files in zh/. In an entry there,

    {0}, {1}, …   stand for a name or a number, which is kept,
    {cause}       for more such text, which is translated too,
    {quote}       for someone else's words, which are kept,

and a final colon says that the clause leads into another. What no entry matches stays as it is.
"""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, Protocol

import yaml

Kind = Literal["message", "step", "label", "source", "secret", "recheck"]

PLACEHOLDER = re.compile(r"\{(\d|cause|quote)\}")
_SEPARATORS = {"; ": "；", ": ": "：", ". ": "。", "\n": "\n", "": ""}
_CLAUSE = re.compile(r"(.*?)(; |: |\. |\n|\Z)")
_NAME = r"(?:(?!; |: ).){1,1000}?"
_MATCHED_BY = {"cause": ".{1,1000}?", "quote": "(?s:.*)"}


class Speaker(Protocol):
    """Either command's wording, which has its fixed phrases."""

    @property
    def is_chinese(self) -> bool: ...


def translated(text: str, say: Speaker, kind: Kind = "message") -> str:
    return in_chinese(text, kind) if say.is_chinese else text


@lru_cache(maxsize=1024)  # thousands of files may share one reason
def in_chinese(text: str, kind: Kind = "message") -> str:
    parts: list[str] = []
    at, separator = 0, ""
    # This spares compiling, and trying, most of the patterns.
    likely = [(_pattern(en), zh) for part, en, zh in _most_specific_first(kind) if part in text]
    while at < len(text):
        matches = ((match, zh) for pattern, zh in likely if (match := pattern.match(text, at)))
        if found := next(matches, None):
            match, chinese = found
            parts += _SEPARATORS[separator], _filled(chinese, match, kind)
            parts.append(_SEPARATORS[match["end"]])
            at, separator = match.end(), ""
        else:
            clause = _CLAUSE.match(text, at)
            assert clause
            parts += separator, clause[1]
            at, separator = clause.end(), clause[2]
    return "".join(parts) + separator


@cache
def entries() -> dict[Kind, dict[str, str]]:
    merged: dict[Kind, dict[str, str]] = {}
    for path in sorted(Path(__file__).with_name("zh").glob("*.yml")):
        for kind, pairs in yaml.load(path.read_bytes(), yaml.CSafeLoader).items():
            merged.setdefault(kind, {}).update(pairs)
    return merged


@cache
def _most_specific_first(kind: Kind) -> list[tuple[str, str, str]]:
    """Each with its longest fixed part."""
    pairs = sorted(entries()[kind].items(), key=lambda pair: -len(PLACEHOLDER.sub("", pair[0])))
    return [(max(PLACEHOLDER.split(en)[::2], key=len), en, zh) for en, zh in pairs]


@cache
def _pattern(english: str) -> re.Pattern[str]:
    """Each placeholder is matched once, with no going back, since paths are untrusted."""
    # Only an entry that says so matches before a colon, where a path may be: `binary: …`.
    end = "(?P<end>: )" if english.endswith(":") else r"(?P<end>; |\. |\n|\Z)"
    parts = PLACEHOLDER.split(english.removesuffix(":"))
    fixed, names = [re.escape(part) for part in parts[::2]], parts[1::2]
    fixed[-1] += end
    groups = (
        f"(?>(?P<_{name}>{_MATCHED_BY.get(name, _NAME)}){after})"
        for name, after in zip(names, fixed[1:], strict=True)
    )
    return re.compile(fixed[0] + "".join(groups))


def _filled(chinese: str, match: re.Match[str], kind: Kind) -> str:
    def value(placeholder: re.Match[str]) -> str:
        text = match[f"_{placeholder[1]}"]
        return in_chinese(text, kind) if placeholder[1] == "cause" else text

    return PLACEHOLDER.sub(value, chinese)
