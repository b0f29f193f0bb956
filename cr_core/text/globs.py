"""Patterns of paths, written as in .gitignore."""

from collections.abc import Iterable
from functools import cache

from pathspec import GitIgnoreSpec


def matches(globs: Iterable[str], path: str) -> bool:
    return _spec(tuple(globs)).match_file(path)


def valid_globs(globs: Iterable[str]) -> list[str]:
    """Tidied as people mean them. Raises ValueError for one that is malformed."""
    tidy = [glob.strip().removeprefix("./") for glob in globs]
    _spec(tuple(tidy))
    return tidy


@cache
def _spec(globs: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(globs)
