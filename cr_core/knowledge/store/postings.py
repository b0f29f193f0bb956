"""Sparse weights by term, in pages, so that a search fetches only the terms that it has.

Milvus's own sparse index is not used: Lite rebuilds it, slowly, in each process that searches.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from rank_bm25 import BM25

from cr_core.knowledge.store.layout import Array, term_id

POSTING = np.dtype([("term", "<u4"), ("position", "<u4"), ("weight", "<f2")])
_UNSEEN = 100
_PAGE = 400
_MAX_PER_TERM = 4000  # with a page's worth before them, they still fit one row
_SATURATION, _LENGTH_EFFECT = 2.0, 0.75  # BM25's k1 and b


def rarity(count: Array | int, total: int) -> Array:
    """Lucene's IDF, as if there were _UNSEEN more entries, so that it works in a tiny store."""
    return np.asarray(np.log1p((total + _UNSEEN - count + 0.5) / (count + 0.5)))


class _Statistics(BM25):  # type: ignore[misc]
    def _calc_idf(self, nd: dict[int, int]) -> None:
        rarities = rarity(np.array(list(nd.values())), self.corpus_size)
        self.idf = dict(zip(nd, rarities.tolist(), strict=True))


def bm25_weights(documents: Sequence[Iterable[str]]) -> Iterator[dict[int, float]]:
    """Each document's weights, scaled to unit length."""
    if not documents:
        return
    ids: dict[int, int] = {}  # one object for each id, however often it occurs
    corpus = _Statistics([ids.setdefault(i, i) for i in map(term_id, terms)] for terms in documents)
    for counts, size in zip(corpus.doc_freqs, corpus.doc_len, strict=True):
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * size / (corpus.avgdl or 1))
        weights = {term: corpus.idf[term] * n / (n + damping) for term, n in counts.items()}
        length = math.hypot(*weights.values())
        yield {term: weight / length for term, weight in weights.items()}


def invert(positions: Iterable[int], weights: Iterable[Mapping[int, float]]) -> Array:
    """Postings, by term and then by position."""
    postings = np.fromiter(
        (
            (term, position, weight)
            for position, vector in zip(positions, weights, strict=True)
            for term, weight in vector.items()
        ),
        POSTING,
    )
    return postings[np.argsort(postings["term"], kind="stable")]


def paginate(postings: Array) -> list[Array]:
    """Pages of whole terms. A very common term keeps its latest postings."""
    terms = postings["term"]
    later = np.searchsorted(terms, terms, side="right") - np.arange(len(terms))
    postings = postings[later <= _MAX_PER_TERM]
    terms = postings["term"]
    ends = np.unique(np.searchsorted(terms, terms[_PAGE::_PAGE], side="right"))
    return [page for page in np.split(postings, ends) if len(page)]


def spans(starts: Array, ends: Array) -> Array:
    """The indices from each start to its end, in one array."""
    sizes = ends - starts
    return np.asarray(np.repeat(ends - np.cumsum(sizes), sizes) + np.arange(sizes.sum()))


class Matches(NamedTuple):
    """The postings of a query's terms."""

    term: Array  # indices into the query
    position: Array
    weight: Array
    counts: Array  # for each of the query's terms, the entries that have it

    def total(self, values: Array, size: int) -> Array:
        return np.bincount(self.position, values, size)[:size]


class Postings:
    """The fetched pages of one table."""

    def __init__(self, pages: Iterable[bytes], before: int) -> None:
        postings = np.frombuffer(b"".join(pages), POSTING)
        known = postings["position"] < before
        self._terms = postings["term"][known]
        self._positions = postings["position"][known].astype(np.intp)
        self._weights = postings["weight"][known].astype(np.float32)

    def match(self, terms: Array) -> Matches:
        starts = np.searchsorted(self._terms, terms)
        ends = np.searchsorted(self._terms, terms, side="right")
        rows, counts = spans(starts, ends), ends - starts
        term = np.repeat(np.arange(len(terms)), counts)
        return Matches(term, self._positions[rows], self._weights[rows], counts)
