"""Links between threads that raise the same concern, found without comparing all pairs."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from cr_core.knowledge.embedding.embedder import ModelCard, Vectors
from cr_core.knowledge.store.layout import RELATED, SIMILAR, Array
from cr_core.knowledge.store.postings import spans

# A link's strength is the mean of the comments' word overlap and their likeness in meaning, with a
# bonus if they were made on like code.
_MIN_OVERLAP = 0.1  # meaning alone pairs "add the check" with "remove the check"
_LIKE_CODE, _CODE_BONUS = 0.5, 0.2
_BLOCK = 256
_RECENT_PER_WORD = 500
_MAX_EARLIER = 48


def link(words: Array, vectors: Array, mrs: Array, card: ModelCard) -> dict[str, Array]:
    """Each entry's links, itself included, as rows of a sparse matrix.

    `words` are the postings of the comments to link. A thread picks its links among earlier ones,
    so hiding later threads leaves the links that there were before them.
    """
    size = len(vectors)
    links = eye_array(size, dtype="u1", format="csr") * 100
    if size:
        earlier = vstack(list(_earlier(words, vectors, card)), format="csr")
        links = earlier + earlier.T + links
        links.sort_indices()
    # Recurrence counts MRs, so of several similar threads in one MR only the first counts.
    counts = np.zeros(links.nnz, bool)
    for start in range(0, size, _BLOCK):
        bounds = links.indptr[start : start + _BLOCK + 1]
        similar = bounds[0] + np.flatnonzero(links.data[bounds[0] : bounds[-1]] >= SIMILAR)
        rows = np.searchsorted(bounds, similar, side="right")
        _, firsts = np.unique(rows << 32 | mrs[links.indices[similar]], return_index=True)
        counts[similar[firsts]] = True
    return {
        "link_starts": links.indptr.astype("<u4"),
        "link_targets": links.indices.astype("<u4"),
        "link_strengths": links.data.astype("u1"),
        "link_counts": counts,
    }


def _earlier(words: Array, vectors: Array, card: ModelCard) -> Iterator[Any]:
    """Block by block, sparse rows: the strengths of each thread's links to earlier ones."""
    size = len(vectors)
    said, code = (vectors[:, part].astype(np.float32) for part in (0, 1))
    _, terms = np.unique(words["term"], return_inverse=True)
    positions, weights = words["position"].astype(np.intp), words["weight"].astype(np.float32)
    places = terms << 32 | positions
    comments = csr_array((weights, (positions, terms)), shape=(size, terms.max(initial=0) + 1))
    for start in range(0, size, _BLOCK):
        block = comments[start : start + _BLOCK]
        used = np.unique(block.indices).astype(np.int64)
        ends = np.searchsorted(places, used << 32 | start + _BLOCK)
        starts = np.maximum(np.searchsorted(places, used << 32), ends - _RECENT_PER_WORD)
        rows, bounds = spans(starts, ends), np.append(0, np.cumsum(ends - starts))
        recent = csr_array((weights[rows], positions[rows], bounds), shape=(len(used), size))
        overlap = (block[:, used] @ recent).tocoo()
        kept = (overlap.data >= _MIN_OVERLAP) & (overlap.col < overlap.row + start)
        later, earlier = overlap.row[kept] + start, overlap.col[kept].astype(np.intp)
        strengths = (overlap.data[kept] + card.likeness(_cosines(said, later, earlier))) / 2
        kept = 100 * (strengths + _CODE_BONUS * (1 - _LIKE_CODE)) >= RELATED
        later, earlier = later[kept], earlier[kept]
        like_code = card.likeness(_cosines(code, later, earlier)) - _LIKE_CODE
        percent = (100 * (strengths[kept] + _CODE_BONUS * np.maximum(like_code, 0))).astype("u1")
        # Similar links before merely related ones; of either, the latest.
        order = np.flatnonzero(percent >= RELATED)
        order = order[np.lexsort((-earlier[order], percent[order] < SIMILAR, later[order]))]
        order = order[
            np.arange(len(order)) - np.searchsorted(later[order], later[order]) < _MAX_EARLIER
        ]
        cells = (later[order] - start).astype(np.int32), earlier[order].astype(np.int32)
        yield csr_array((percent[order], cells), shape=overlap.shape)


def _cosines(vectors: Vectors, left: Array, right: Array) -> Array:
    """The cosine of each pair; `left` is sorted. A matrix product would compute far more pairs."""
    cosines = np.empty(len(left), np.float32)
    for start, end in pairwise(np.flatnonzero(np.diff(left, prepend=-1, append=-1)).tolist()):
        cosines[start:end] = vectors.take(right[start:end], axis=0) @ vectors[left[start]]
    return cosines
