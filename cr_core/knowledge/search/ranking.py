"""Scoring the entries of one index against a diff. docs/knowledge-base.md describes each list."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from cr_core.knowledge.embedding.embedder import Vectors
from cr_core.knowledge.entry import SHARED
from cr_core.knowledge.search.lessons import SILENCE_PENALTY, Lessons
from cr_core.knowledge.search.query import Query
from cr_core.knowledge.store.layout import SAME, Array, Pool
from cr_core.knowledge.store.postings import Matches, rarity
from cr_core.playbook.rule import MIN_MRS

_CANDIDATES = 24  # each of new threads, old ones and seeds, to compare window by window
_WINDOW_LINES = 12
_RARE_COUNT, _RARE_SHARE = 30, 0.01  # a term is rare if at most this many entries have it
_NEW_YEARS = 0.1  # a younger thread is "new"
_DENSE_LIMIT = 5
_RECENT_SECONDS = 90 * 86400
_MAX_SEEDS, _MAX_CLOSE_THREADS, _TOP_LESSONS = 3, 2, 15

# The least score that puts an entry on its list.
_CLOSE_THREAD, _CLOSE_NEW_THREAD, _RELEVANT_THREAD = 0.8, 0.55, 0.1
_CLOSE_SEED, _CLOSE_OWN_SEED = 0.45, 0.35
_KEY_EVIDENCE, _DOCUMENT_LIKENESS = 0.6, 0.4

# Weights in those scores. "Dense" is the likeness of embeddings; shared code has the weight 1.
_DENSE_WEIGHT, _OWN_SEED_DENSE_WEIGHT, _DOCUMENT_WORDS_WEIGHT = 0.25, 0.5, 2
_FRESH_WEIGHT, _NEW_WEIGHT = 0.25, 0.5
_KEY_COUNT_EXPONENT = 0.25

# Two logistic regressions, fitted on real reviews, predict whether a thread's concern is raised
# again. _USUAL favours frequent concerns, and _PARTICULAR recent ones that fit this diff.
_USUAL = {
    "recurrence": 0.6, "length": -0.6, "terse": -0.7, "age": -0.2, "outcome": 0.1,
    "support": 0.5, "share": 0.3, "words": 0.2, "like_code": 0.55,
}  # fmt: skip
_PARTICULAR = {
    "recurrence": 0.75, "length": -0.95, "terse": -0.85, "age": -0.65, "outcome": 0.2,
    "words": 0.3, "like_code": 0.45, "same_file": 0.6,
}  # fmt: skip
_ODDS_WEIGHT, _STANDING_WEIGHT, _SAME_LANGUAGE_BONUS, _TOP_LESSON_BONUS = 0.75, 0.25, 0.45, 2.5
_OTHER_LANGUAGE_WEIGHT, _MIN_SHARE = 0.1, 3e-4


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
            proof = (sureness / np.maximum(in_keys.counts, 1) ** _KEY_COUNT_EXPONENT)[in_keys.term]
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
        # Braces and keywords are in every diff, so a match needs two rare terms.
        is_rare = matches.counts <= max(_RARE_COUNT, size * _RARE_SHARE)
        is_specific = matches.total(is_rare[matches.term], size) >= 2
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
            """The share of each candidate's code in each window. Windows overlap by half."""
            has, counts = np.zeros((len(terms), len(lines) // step + 2), np.float32), lines[line]
            for window in (line // step, line // step + 1):
                has[term[counts], window[counts]] = 1
            return np.asarray(weights @ has)

        # Changed lines must supply half of a match. Imports and licences are alike everywhere, so
        # they count as changed only for a new thread.
        body = query.line_changed & ~query.line_is_header
        changed = np.where(is_new[candidates, None], share(query.line_changed), share(body))
        closeness[candidates] = np.minimum(share(np.ones_like(body)), 2 * changed).max(axis=1)
        return closeness

    @cached_property
    def _novelty(self) -> Array:
        """A bonus for recent threads, which have had no time to recur."""
        newness = 0.5 ** (self._lessons.age / _NEW_YEARS)
        return np.asarray(_FRESH_WEIGHT * self._lessons.freshness + _NEW_WEIGHT * newness)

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
        likeness = dense + _DOCUMENT_WORDS_WEIGHT * lexical.words
        is_relevant = (lexical.keys >= _KEY_EVIDENCE) | (likeness >= _DOCUMENT_LIKENESS)
        scores = np.where(is_relevant & self._members[Pool.DOCUMENT], lexical.keys + likeness, 0)
        return _above(scores, 0, limit)

    def _seeds(self, query: Query, lexical: _Lexical, dense: Array) -> list[tuple[float, int]]:
        scores, bar = lexical.closeness + _DENSE_WEIGHT * dense, _CLOSE_SEED
        if self._index.project != SHARED:
            # What a team wrote for this very project is worth showing on less evidence.
            scores = lexical.closeness + _OWN_SEED_DENSE_WEIGHT * dense + lexical.words
            bar = _CLOSE_OWN_SEED
        return _above(scores * self._members[Pool.SEED] * self._fits(query), bar, _MAX_SEEDS)

    def _close(self, lexical: _Lexical, dense: Array) -> list[tuple[float, int]]:
        lessons = self._lessons
        if not self._counts[Pool.THREAD]:
            return []
        scores = lexical.closeness + _DENSE_WEIGHT * dense
        is_new = lessons.age < _NEW_YEARS
        is_close = scores >= np.where(is_new, _CLOSE_NEW_THREAD, _CLOSE_THREAD)
        eligible = is_close & lessons.teaches & ~lessons.faded
        ranking = np.where(eligible, scores + self._novelty, -np.inf)
        best = list(islice(lessons.distinct([ranking]), _MAX_CLOSE_THREADS))
        # A second thread must be new: an old one is worth less than the lesson it would displace.
        return [(float(scores[at]), at) for at in best if at == best[0] or is_new[at]]

    @cached_property
    def _support(self) -> Array:
        return self._lessons.around(self._lessons.teaches) + 1

    @cached_property
    def _thread_features(self) -> dict[str, Array]:
        """The regressions' inputs that do not depend on the diff."""
        lessons, columns = self._lessons, self._index.columns
        return {
            "recurrence": np.log1p(lessons.recurrence),
            "length": np.log1p(columns["words"], dtype=float),
            "terse": columns["words"] < 3,
            "age": np.log1p(lessons.age),
            "outcome": columns["outcome"],
            "support": np.log(self._support),
        }

    @cached_property
    def _top_bonus(self) -> Array:
        bonus = np.zeros(self._index.size)
        for rank, position in enumerate(islice(self._lessons.top(), _TOP_LESSONS)):
            bonus[position] = _TOP_LESSON_BONUS * (1 - rank / _TOP_LESSONS)
        return bonus

    def _usual(
        self, query: Query, lexical: _Lexical, dense: Array, shown: list[int], limit: int
    ) -> list[tuple[float, int]]:
        lessons = self._lessons
        if not lessons.teaches.any():
            return []
        fits = self._fits(query)
        fresh = lessons.freshness * np.where(fits, 1, _OTHER_LANGUAGE_WEIGHT)
        code, words = (_standardised(x, lessons.teaches) for x in (lexical.code, lexical.words))
        features = self._thread_features | {
            "share": np.log(lessons.around(fresh / fresh.sum()) + _MIN_SHARE),
            "words": words,
            "like_code": lessons.around(code) / self._support,
            "same_file": lexical.touches > 0,
        }
        odds, particular = _weighted(_USUAL, features), _weighted(_PARTICULAR, features)
        standing = lessons.standing - SILENCE_PENALTY * lessons.silence
        bonus = fits * (_SAME_LANGUAGE_BONUS + self._top_bonus)
        usual = _ODDS_WEIGHT * odds + _STANDING_WEIGHT * standing + bonus
        is_relevant = lexical.code + lexical.words + _DENSE_WEIGHT * dense > _RELEVANT_THREAD
        is_relevant |= fits & (lessons.recurrence >= MIN_MRS)
        eligible = lessons.teaches & is_relevant & ~lessons.faded
        usual, particular = (np.where(eligible, x, -np.inf) for x in (usual, particular))
        turns = usual, usual, particular, usual, particular
        picks = list(islice(lessons.distinct(turns, shown, SAME), limit))
        # The caller merges lists by score, so hand out the scores in falling order.
        return list(zip(sorted(usual[picks].tolist(), reverse=True), picks, strict=True))

    def _changes(self, lexical: _Lexical) -> list[tuple[float, int]]:
        changes = self._members[Pool.CHANGE]
        times = self._index.columns["time"] * changes
        is_recent = changes & (times >= times.max(initial=0) - _RECENT_SECONDS)
        return _above((lexical.touches > 0) * is_recent * (times + 1.0), 0, 1)


def _weighted(weights: dict[str, float], features: dict[str, Array]) -> Array:
    return np.asarray(sum(weight * features[name] for name, weight in weights.items()))


def _standardised(values: Array, among: Array) -> Array:
    return np.asarray((values - values[among].mean()) / (values[among].std() + 1e-6))


def _best(scores: Array, limit: int) -> Array:
    """The positions of the highest positive scores; of equal ones, the latest."""
    floor = np.partition(scores, -limit)[-limit] if len(scores) > limit else 0
    positions = np.flatnonzero((scores >= floor) & (scores > 0))[::-1]
    return positions[np.argsort(-scores[positions], kind="stable")[:limit]]


def _above(scores: Array, floor: float, limit: int) -> list[tuple[float, int]]:
    return [(float(scores[at]), at) for at in _best(scores, limit).tolist() if scores[at] >= floor]
