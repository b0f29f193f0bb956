"""Splitting a list into parts that each fit one prompt."""

from collections.abc import Callable, Iterable
from typing import TypeVar

_Item = TypeVar("_Item")


def in_batches(
    items: Iterable[_Item], cost: Callable[[_Item], int], tokens: int, most: int
) -> list[list[_Item]]:
    """In order, at most `most` in each. An item that is too large gets a batch of its own."""
    batches: list[list[_Item]] = []
    left = 0
    for item in items:
        if not batches or cost(item) > left or len(batches[-1]) == most:
            batches.append([])
            left = tokens
        batches[-1].append(item)
        left -= cost(item)
    return batches
