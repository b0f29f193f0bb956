"""Keeping text inside an allowance of tokens."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from cr_core.llm.prompt import estimate_tokens

_Item = TypeVar("_Item")


def within(tokens: int, items: Iterable[_Item], text: Callable[[_Item], str] = str) -> list[_Item]:
    """The items that fit, in order. One that is too large leaves its room to later ones."""
    kept = []
    for item in items:
        if (cost := estimate_tokens(text(item))) <= tokens:
            kept.append(item)
            tokens -= cost
    return kept


def shorten(text: str, tokens: int) -> str:
    if estimate_tokens(text) <= tokens:
        return text
    return text.encode(errors="replace")[: tokens * 3].decode(errors="ignore") + "…"
