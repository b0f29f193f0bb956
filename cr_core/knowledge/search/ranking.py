"""Which of one index's entries bear on a diff."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from cr_core.knowledge.embedding.embedder import Vectors
from cr_core.knowledge.entry import SHARED
from cr_core.knowledge.search.lessons import MIN_MRS, Lessons
from cr_core.knowledge.search.query import Query
from cr_core.knowledge.store.layout import SAME, Array, Pool
from cr_core.knowledge.store.postings import Matches, rarity

_CANDIDATES = 24  # each of new threads, old ones and seeds, to compare window by window
_WINDOW_LINES = 12
_ALWAYS_TELLING, _TELLING_SHARE = 30, 0.01
_NEW_YEARS = 0.1
_DENSE_LIMIT = 5
_CLOSE_THREAD, _CLOSE_NEW_THREAD = 0.8, 0.55
_CLOSE_SEED, _CLOSE_OWN_SEED = 0.45, 0.35
_TOP_LESSONS = 15
_KEY_EVIDENCE, _DOCUMENT_LIKENESS = 0.6, 0.4
_RECENT_SECONDS = 90 * 86400


class Found(NamedTuple):
    """Positions with their strengths, best first."""

    documents: list[tuple[float, int]]
    close: list[tuple[float, int]]  # threads on code like this
    seeds: list[tuple[float, int]]
    usual: list[tuple[float, int]]  # what the team is likely to raise
    changes: list[tuple[float, int]]


class _Lexical(NamedTuple):
    code: Array  # cosines with the changed lines
    words: Array
    closeness: Array  # the share of an entry's code that one window of the diff has
    keys: Array
    touches: Array  # whether it is about one of the diff's files


class Ranker:
    """Lexical scores are worked out on construction, while the caller's windows are embedded."""

    def __init__(self, lessons: Lessons, queries: Sequence[Query]) -> None:
        self._lessons, self._index, self._queries = lessons, lessons.index, queries
        index = self._index
        self._members = {pool: index.members(pool) for pool in Pool}
        self._counts = {pool: int(members.sum()) for pool, members in self._members.items()}
        no_keys = np.zeros(0, "<u4"), np.zeros(0)
        keys = [query.keys() if self._counts[Pool.DOCUMENT] else no_keys for query in queries]
        code = index.postings("code", [query.code for query in queries])
        words = index.postings("words", [query.words for query in queries])
        keyed = index.postings("keys", [*(ids for ids, _ in keys), *(q.paths for q in queries)])
        self._lexical = []
        for query, (key_ids, sureness) in zip(queries, keys, strict=True):
            in_code, in_keys = code.match(query.code), keyed.match(key_ids)
            in_paths = keyed.match(query.paths)
            # A field that most sections list says little about which one is meant.
            proof = (sureness / np.maximum(in_keys.counts, 1) ** 0.25)[in_keys.term]
            self._lexical.append(
                _Lexical(
                    self._cosines(in_code, query.code_counts),
                    self._cosines(words.match(query.words), query.word_counts),
                    self._closeness(in_code, query),
                    in_keys.total(in_keys.weight * proof, index.size),
                    in_paths.total(in_paths.weight, index.size),
                )
            )

    def _cosines(self, matches: Matches, counts: Array) -> Array:
        weights = np.log1p(counts) * rarity(matches.counts, self._index.size)
        weights /= np.linalg.norm(weights) or 1
        return matches.total(matches.weight * weights[matches.term], self._index.size)

    def _closeness(self, matches: Matches, query: Query) -> Array:
        size, shares = self._index.size, matches.weight**2
        # Any diff has the braces and keywords that some comment was left on.
        is_telling = matches.counts <= max(_ALWAYS_TELLING, size * _TELLING_SHARE)
        is_specific = matches.total(is_telling[matches.term], size) >= 2
        overall = matches.total(shares, size) * (1 + self._novelty) * is_specific
        is_new, threads = self._lessons.age < _NEW_YEARS, self._members[Pool.THREAD]
        groups = threads & is_new, threads & ~is_new, self._members[Pool.SEED]
        overall = overall * self._fits(query)
        candidates = np.concatenate([_best(overall * group, _CANDIDATES) for group in groups])
        closeness = np.zeros(size)
        if not len(candidates):
            return closeness
        rows = np.full(size, -1)
        rows[candidates] = np.arange(len(candidates))
        kept = rows[matches.position] >= 0
        terms, columns = np.unique(matches.term[kept], return_inverse=True)
        weights = np.zeros((len(candidates), len(terms)), np.float32)
        weights[rows[matches.position[kept]], columns] = shares[kept]
        wanted = np.isin(query.occurring_term, terms)
        term = np.searchsorted(terms, query.occurring_term[wanted])
        line, step = query.occurring_line[wanted], _WINDOW_LINES // 2

        def share(lines: Array) -> Array:
            """Of each candidate in each window. Windows overlap by half."""
            has, counts = np.zeros((len(terms), len(lines) // step + 2), np.float32), lines[line]
            for window in (line // step, line // step + 1):
                has[term[counts], window[counts]] = 1
            return np.asarray(weights @ has)

        # Unchanged lines may complete a match, but cannot make one. Nor can imports and licences,
        # which are alike everywhere, unless the comment is new.
        body = query.line_changed & ~query.line_is_header
        changed = np.where(is_new[candidates, None], share(query.line_changed), share(body))
        closeness[candidates] = np.minimum(share(np.ones_like(body)), 2 * changed).max(axis=1)
        return closeness

    @cached_property
    def _novelty(self) -> Array:
        """What the team said in the last weeks has had no time to recur."""
        return np.asarray(self._lessons.freshness / 4 + 0.5 ** (self._lessons.age / _NEW_YEARS) / 2)

    def _fits(self, query: Query) -> Array:
        return np.isin(self._index.columns["file_type"], query.file_types)

    def rank(self, windows: Sequence[Vectors], limit: int) -> list[Found]:
        """`windows` holds each query's vectors."""
        stacked = np.concatenate(windows)
        nearest = {
            pool: iter(self._index.nearest(pool, stacked, _DENSE_LIMIT))
            for pool in (Pool.THREAD, Pool.SEED, Pool.DOCUMENT)
        }
        found = []
        for query, lexical, vectors in zip(self._queries, self._lexical, windows, strict=True):
            dense = np.zeros(self._index.size)
            for results in nearest.values():
                for near in islice(results, len(vectors)):
                    dense[list(near)] = np.maximum(dense[list(near)], list(near.values()))
            close = self._close(lexical, dense)
            found.append(
                Found(
                    self._documents(query, lexical, dense, limit),
                    close,
                    self._seeds(query, lexical, dense),
                    self._usual(query, lexical, dense, [at for _, at in close], limit),
                    self._changes(lexical),
                )
            )
        return found

    def _documents(
        self, query: Query, lexical: _Lexical, dense: Array, limit: int
    ) -> list[tuple[float, int]]:
        likeness = dense + 2 * lexical.words
        bears = (lexical.keys >= _KEY_EVIDENCE) | (likeness >= _DOCUMENT_LIKENESS)
        return _above(bears * self._members[Pool.DOCUMENT] * (lexical.keys + likeness), 0, limit)

    def _seeds(self, query: Query, lexical: _Lexical, dense: Array) -> list[tuple[float, int]]:
        scores, bar = lexical.closeness + dense / 4, _CLOSE_SEED
        if self._index.project != SHARED:
            # What a team wrote for this very project is worth showing on less evidence.
            scores, bar = lexical.closeness + dense / 2 + lexical.words, _CLOSE_OWN_SEED
        return _above(scores * self._members[Pool.SEED] * self._fits(query), bar, 3)

    def _close(self, lexical: _Lexical, dense: Array) -> list[tuple[float, int]]:
        lessons = self._lessons
        if not self._counts[Pool.THREAD]:
            return []
        scores = lexical.closeness + dense / 4
        is_new = lessons.age < _NEW_YEARS
        is_close = scores >= np.where(is_new, _CLOSE_NEW_THREAD, _CLOSE_THREAD)
        eligible = is_close & lessons.teaches & ~lessons.faded
        best = list(
            islice(lessons.distinct([np.where(eligible, scores + self._novelty, -np.inf)]), 2)
        )
        # Old remarks on like code recur less often than the lessons that they would displace.
        return [(float(scores[at]), at) for at in best if at == best[0] or is_new[at]]

    @cached_property
    def _support(self) -> Array:
        return self._lessons.around(self._lessons.teaches) + 1

    @cached_property
    def _priors(self) -> tuple[Array, Array]:
        """The log odds, up to a constant, that a thread's concern is raised again.

        These weights and those in `_usual` come from two logistic regressions on real reviews. In
        the second, a concern that was raised once before counts as much as a standing one.
        """
        lessons, columns = self._lessons, self._index.columns
        words, outcome = columns["words"], columns["outcome"]
        length, recurrence = np.log1p(words, dtype=float), np.log1p(lessons.recurrence)
        traits = np.stack([recurrence, length, words < 3, np.log1p(lessons.age), outcome])
        usual, particular = [
            [0.6, -0.6, -0.7, -0.2, 0.1],
            [0.75, -0.95, -0.85, -0.65, 0.2],
        ] @ traits
        return usual + 0.5 * np.log(self._support), particular

    @cached_property
    def _top_bonus(self) -> Array:
        bonus = np.zeros(self._index.size)
        for rank, position in enumerate(islice(self._lessons.top(), _TOP_LESSONS)):
            bonus[position] = 2.5 * (1 - rank / _TOP_LESSONS)
        return bonus

    def _usual(
        self, query: Query, lexical: _Lexical, dense: Array, shown: list[int], limit: int
    ) -> list[tuple[float, int]]:
        lessons = self._lessons
        if not lessons.teaches.any():
            return []
        fits = self._fits(query)
        fresh = lessons.freshness * np.where(fits, 1, 0.1)
        code, words = (_standardised(x, lessons.teaches) for x in (lexical.code, lexical.words))
        like_code = lessons.around(code) / self._support
        usual, particular = self._priors
        share = np.log(lessons.around(fresh / fresh.sum()) + 3e-4)
        odds = usual + 0.3 * share + 0.2 * words + 0.55 * like_code
        standing = lessons.standing - 0.2 * lessons.silence
        usual = 0.75 * odds + 0.25 * standing + fits * (0.45 + self._top_bonus)
        particular = particular + 0.3 * words + 0.45 * like_code + 0.6 * (lexical.touches > 0)
        bears = (lexical.code + lexical.words + dense / 4 > 0.1) | (
            fits & (lessons.recurrence >= MIN_MRS)
        )
        eligible = lessons.teaches & bears & ~lessons.faded
        usual, particular = (np.where(eligible, x, -np.inf) for x in (usual, particular))
        turns = usual, usual, particular, usual, particular
        picks = list(islice(lessons.distinct(turns, shown, SAME), limit))
        # Scopes are merged by strength, so strengths must fall in the order of the turns.
        return list(zip(sorted(usual[picks].tolist(), reverse=True), picks, strict=True))

    def _changes(self, lexical: _Lexical) -> list[tuple[float, int]]:
        changes = self._members[Pool.CHANGE]
        times = self._index.columns["time"] * changes
        is_recent = changes & (times >= times.max(initial=0) - _RECENT_SECONDS)
        return _above((lexical.touches > 0) * is_recent * (times + 1.0), 0, 1)


def _standardised(values: Array, among: Array) -> Array:
    return np.asarray((values - values[among].mean()) / (values[among].std() + 1e-6))


def _best(scores: Array, limit: int) -> Array:
    """The positions of the highest positive scores; of equal ones, the latest."""
    floor = np.partition(scores, -limit)[-limit] if len(scores) > limit else 0
    positions = np.flatnonzero((scores >= floor) & (scores > 0))[::-1]
    return positions[np.argsort(-scores[positions], kind="stable")[:limit]]


def _above(scores: Array, floor: float, limit: int) -> list[tuple[float, int]]:
    return [(float(scores[at]), at) for at in _best(scores, limit).tolist() if scores[at] >= floor]
