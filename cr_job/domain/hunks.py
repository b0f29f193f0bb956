"""Hunks under names that survive a rebase."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from cr_core.git.diff import FileDiff, Hunk
from cr_core.hashing import digest


class KeyedHunk(NamedTuple):
    key: str
    file: FileDiff
    hunk: Hunk


def keyed_hunks(files: Iterable[FileDiff]) -> list[KeyedHunk]:
    """A key covers the path and the hunk's text, and no line number."""
    seen: Counter[str] = Counter()
    keyed = []
    for file in files:
        for hunk in file.hunks:
            content = digest(file.path, hunk.text)
            keyed.append(KeyedHunk(digest(content, seen[content]), file, hunk))
            seen[content] += 1
    return keyed
