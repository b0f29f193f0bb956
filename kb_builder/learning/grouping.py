"""The second step: which concerns are the same one, by their meaning and by their words."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from cr_core.knowledge.entry import Entry
from cr_core.knowledge.store.layout import Array
from cr_core.knowledge.store.postings import bm25_weights
from cr_core.knowledge.writer import Writer
from cr_core.text.words import prose_terms

# The least mean likeness. These may be loose, since the model has the last word.
IN_ONE_GROUP, MAY_JOIN_A_RULE, MAYBE_TWINS = 0.42, 0.5, 0.4
SAME_WORDS = 0.98
_DENSE_WEIGHT = 0.6  # the rest is BM25's
_NEAREST_MEMBERS = 3


class Likeness:
    """Of stored entries' texts, from 0 for unrelated ones to 1."""

    def __init__(self, writer: Writer, entries: Sequence[Entry]) -> None:
        self._rows = {entry.id: row for row, entry in enumerate(entries)}
        self._dense, self._card = writer.vectors(entries)[:, 0].astype(np.float32), writer.card
        columns: dict[int, int] = {}
        cells = [
            (weight, row, columns.setdefault(term, len(columns)))
            for row, weights in enumerate(bm25_weights([prose_terms(e.text) for e in entries]))
            for term, weight in weights.items()
        ]
        weights, rows, terms = np.array(cells).reshape(-1, 3).T
        places = rows.astype(np.intp), terms.astype(np.intp)
        self._words = csr_array((weights, places), (len(entries), len(columns) + 1), np.float32)

    def between(self, left: Sequence[Entry], right: Sequence[Entry]) -> Array:
        ours, theirs = ([self._rows[entry.id] for entry in side] for side in (left, right))
        dense = self._card.likeness(self._dense[ours] @ self._dense[theirs].T)
        words = (self._words[ours] @ self._words[theirs].T).toarray()
        return np.asarray(np.clip(_DENSE_WEIGHT * dense + (1 - _DENSE_WEIGHT) * words, 0, 1))

    def to_group(self, concerns: Sequence[Entry], members: Sequence[Entry]) -> Array:
        """Each concern's mean likeness to the few members that are nearest to it."""
        nearest = np.sort(self.between(concerns, members), axis=1)[:, -_NEAREST_MEMBERS:]
        return np.asarray(nearest.mean(axis=1))

    def groups(self, concerns: Sequence[Entry]) -> list[list[Entry]]:
        """Largest first, and in each the most typical concerns first."""
        if len(concerns) < 2:
            return []
        likeness = self.between(concerns, concerns)
        tree = linkage(squareform(1 - likeness, checks=False), "average")
        rows = defaultdict(list)
        for row, label in enumerate(fcluster(tree, 1 - IN_ONE_GROUP, "distance")):
            rows[label].append(row)
        groups = []
        for own in sorted(rows.values(), key=len, reverse=True):
            typical = likeness[np.ix_(own, own)].mean(axis=1)
            groups.append([concerns[own[at]] for at in np.argsort(-typical, kind="stable")])
        return groups
