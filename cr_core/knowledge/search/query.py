"""A diff, as the terms and windows of code that it is searched by."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import PurePosixPath

import numpy as np

from cr_core.git.diff import FileDiff, Hunk
from cr_core.knowledge.store.identifier_terms import mentioned_keys
from cr_core.knowledge.store.layout import ANY_TYPE, Array, file_type, term_id
from cr_core.text.words import code_terms, prose_terms

_LINE_CHARS = 300
_WINDOW_LINES = 4
_HEADER = re.compile(
    r"(?:import|package|using|#include) |from \S+ import |/?\*|.*(?:Copyright|SPDX-)"
)


@lru_cache(maxsize=50_000)
def _line_terms(line: str) -> tuple[int, ...]:
    return tuple(set(map(term_id, code_terms(line))))


def _ids(terms: Iterable[str]) -> Array:
    return np.fromiter(map(term_id, terms), "<u4")


def _lines(hunk: Hunk) -> list[tuple[str, bool]]:
    """The new side, or the old one if the hunk only removes; and whether each line changed."""
    sign = "+" if hunk.signed("+") else "-"
    lines = ((line.text.strip(), line.sign) for line in hunk.lines if line.sign in (sign, " "))
    return [(text[:_LINE_CHARS], own == sign) for text, own in lines if text]


class Query:
    def __init__(self, files: Sequence[FileDiff]) -> None:
        hunks = [hunk for file in files for hunk in file.hunks]
        lines = [line for hunk in hunks for line in _lines(hunk)]
        self.changed = [text for text, changed in lines if changed]
        # An index that was built before a suffix had a family files its entries under the suffix.
        by_suffix = (term_id(PurePosixPath(file.path).suffix.lower()) for file in files)
        self.file_types = np.array([ANY_TYPE, *(file_type(f.path) for f in files), *by_suffix])
        self.line_is_header = np.array([bool(_HEADER.match(text)) for text, _ in lines], bool)
        self.line_changed = np.array([changed for _, changed in lines], bool)

        # Each occurrence of a term in a line: its index in `code`, and the line's number.
        by_line = [_line_terms(text) for text, _ in lines]
        occurrences = np.fromiter((term for terms in by_line for term in terms), "<u4")
        self.code, self.occurring_term = np.unique(occurrences, return_inverse=True)
        self.occurring_line = np.repeat(np.arange(len(lines)), [len(terms) for terms in by_line])
        in_changed = self.line_changed[self.occurring_line]
        self.code_counts = np.bincount(self.occurring_term[in_changed], minlength=len(self.code))

        words = _ids(prose_terms(" ".join(self.changed)))
        self.words, self.word_counts = np.unique(words, return_counts=True)
        self.paths = _ids({f"file {path}" for file in files for path in (file.path, file.old_path)})
        self._hunks = hunks

    def keys(self) -> tuple[Array, Array]:
        """The endpoints and fields that it may mention, and how surely."""
        lines = [line for hunk in self._hunks for line in hunk.lines]
        changed = [line.text[:_LINE_CHARS] for line in lines if line.sign != " "]
        around = [line.text[:_LINE_CHARS] for line in lines if line.sign == " "]
        keys = mentioned_keys(changed, around + [hunk.heading for hunk in self._hunks])
        return _ids(keys), np.array(list(keys.values()))

    def windows(self, limit: int) -> list[str]:
        """Runs of changed lines to embed: all of them, or those with the most distinct words."""
        starts = range(0, len(self.changed), _WINDOW_LINES)
        windows = dict.fromkeys(" ".join(self.changed[at : at + _WINDOW_LINES]) for at in starts)
        return sorted(windows, key=lambda window: -len(set(window.split())))[:limit]
