"""Lessons: a thread, together with the threads of other MRs that raise the same concern.

Weights are worked out when an index is opened, so they are right for any `known_at`.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import cycle

import numpy as np

from cr_core.knowledge.store.index import Index
from cr_core.knowledge.store.layout import RELATED, SAME, SIMILAR, Array, Pool, term_id
from cr_core.playbook.rule import MIN_MRS

MIN_WORDS = 2  # "Same here" and "typo" teach nothing
_YEAR = 365.25 * 86400
_HALF_LIFE_YEARS = 1.5
_OUTCOME_WEIGHTS = np.array([0.3, 1.0, 1.2])  # dismissed, none, acted on
_RATE_MRS = 200  # a concern's rate is taken over this many MRs, up to its last
_FADED_SILENCE = 2.0  # occasions missed; raising the concern once more revives it
_SETTLED_YEARS = 2
_REPEATED = 70  # the strength of a link between almost equal comments
_SHARED_LINKS = 0.33  # with this share of its links already shown, a thread is a repeat
_FULL_LINK = 25  # a link this much stronger than RELATED has the weight 1
SILENCE_PENALTY, _AGE_PENALTY, _RELATED_PENALTY = 0.2, 0.2, 0.7
_OWN_DISCOUNT, _MIN_STANDING = 0.7, 0.05


def lesson_id(thread_id: str) -> str:
    return f"{term_id(thread_id):08x}"


class Lessons:
    def __init__(self, index: Index) -> None:
        self.index, columns, arrays = index, index.columns, index.arrays
        self.threads = index.members(Pool.THREAD)
        self.teaches = self.threads & (columns["words"] >= MIN_WORDS)
        # Age is counted back from the latest thread, so lessons do not fade in an idle project.
        times = np.where(self.threads, columns["raised"], 0)
        now = min(times.max(initial=0), index.head.written_at.timestamp())
        self.age = np.where(times > 0, np.maximum(now - times, 0), 0) / _YEAR
        trust = _OUTCOME_WEIGHTS[columns["outcome"] + 1]
        self.freshness = self.teaches * trust * 0.5 ** (self.age / _HALF_LIFE_YEARS)

        self._starts = arrays["link_starts"][: index.size + 1].astype(np.intp)
        links = slice(self._starts[-1])
        targets, strengths = arrays["link_targets"][links], arrays["link_strengths"][links]
        is_known = targets < index.size
        self._targets, self._strengths = np.where(is_known, targets, 0), strengths * is_known
        self._counts = arrays["link_counts"][links] & is_known
        self.recurrence = self._by_thread(np.add, self._counts.astype(np.int32))  # in MRs
        link_weights = np.clip((np.arange(256, dtype=np.float32) - RELATED) / _FULL_LINK, 0, 1)
        self._nearness = link_weights[self._strengths] ** 2
        decisions = [
            one
            for one in index.head.curation
            if one.position < index.size and (index.known_at is None or one.time < index.known_at)
        ]
        self.pinned = [one.position for one in decisions if one.action == "pin"]
        self.muted = [one.position for one in decisions if one.action == "mute"]
        self.wording = {one.position: one.text for one in decisions if one.action == "edit"}

    def with_id(self, id_: str) -> list[int]:
        ids = self.index.columns["id"].tolist()
        return [at for at in np.flatnonzero(self.threads).tolist() if f"{ids[at]:08x}" == id_]

    def _by_thread(self, operation: np.ufunc, values: Array) -> Array:
        return np.asarray(operation.reduceat(values, self._starts[:-1]))

    def around(self, values: Array) -> Array:
        """For each thread, the sum of `values` over the threads like it, weighed by likeness."""
        return self._by_thread(np.add, values.astype(np.float32)[self._targets] * self._nearness)

    @cached_property
    def silence(self) -> Array:
        """How often each concern would have come up since it last did, at its former rate."""
        columns = self.index.columns
        _, firsts = np.unique(columns["mr"][self.threads], return_index=True)
        # The clock is the number of MRs reviewed so far.
        starts = np.sort(columns["raised"][self.threads][firsts])
        clock = np.searchsorted(starts, columns["raised"], side="right")
        clock = np.where(columns["raised"] > 0, clock, len(starts)).astype(np.int32)
        same = self._counts & (self._strengths >= SAME)
        ticks = clock[self._targets]
        last = np.maximum(self._by_thread(np.maximum, ticks * same), clock)
        lately = same & (ticks >= np.repeat(last - _RATE_MRS, np.diff(self._starts)))
        rate = (self._by_thread(np.add, lately.astype(np.int32)) - 1) / np.clip(last, 20, _RATE_MRS)
        return np.asarray(rate * (len(starts) - last))

    @cached_property
    def faded(self) -> Array:
        faded = np.asarray((self.recurrence >= MIN_MRS) & (self.silence >= _FADED_SILENCE))
        # An old thread also fades when most of the threads like it have.
        faded |= (2 * self.around(faded) > np.maximum(self.around(self.threads) - 1, 1)) & (
            self.age > _SETTLED_YEARS
        )
        for position in self.pinned:
            faded[self.linked(position, SAME)] = False
        return faded

    def linked(self, position: int, strength: int = RELATED) -> Array:
        row = slice(*self._starts[position : position + 2])
        return np.asarray(self._targets[row][self._strengths[row] >= strength], np.intp)

    def occasions(self, position: int) -> list[int]:
        """One thread for each MR that raised this concern, latest first."""
        same, columns = self.linked(position, SAME), self.index.columns
        latest = same[np.argsort(columns["raised"][same], kind="stable")[::-1]]
        _, firsts = np.unique(columns["mr"][latest], return_index=True)
        return list(latest[np.sort(firsts)].tolist())

    @cached_property
    def _curated(self) -> dict[int, int]:
        """For the threads of each pinned or edited lesson, the one that stands for it."""
        anchors = [*self.wording, *self.pinned]
        members = {at: anchor for anchor in anchors for at in self.linked(anchor, SAME).tolist()}
        return members | {anchor: anchor for anchor in anchors}

    @cached_property
    def _silenced(self) -> list[int]:
        """Threads link to recent ones, so a muted concern is followed to its latest wording."""
        found: set[int] = set()
        for position in self.muted:
            previous = -1
            while position > previous:
                found.update(self.linked(position, SAME if previous >= 0 else SIMILAR).tolist())
                previous, position = position, int(self.linked(position, _REPEATED).max())
        return sorted(found)

    @cached_property
    def _origins(self) -> Array:
        """For each thread, the earliest one with almost the same comment.

        Links reach only so far back, so a much-repeated comment is followed link by link.
        """
        repeats = np.flatnonzero(self._strengths >= _REPEATED)
        origins = self._targets[repeats[np.searchsorted(repeats, self._starts[:-1])]]
        while ((earlier := origins[origins]) != origins).any():
            origins = earlier
        return np.asarray(origins)

    def distinct(
        self, turns: Sequence[Array], after: Iterable[int] = (), apart: int = SIMILAR
    ) -> Iterator[int]:
        """The best thread of each concern, leaving out the concerns of the threads in `after`.

        The arrays in `turns` take turns to pick, and must have -inf in the same places. Threads
        linked at least as strongly as `apart` are one concern.
        """
        is_said = np.zeros(self.index.size, bool)
        penalties = np.zeros(self.index.size, np.float32)
        penalties[self._silenced] = np.inf

        def say(position: int) -> None:
            same = np.flatnonzero(self._origins == self._origins[position])
            same = np.append(same, self.linked(position, apart))
            is_said[same], penalties[same] = True, np.inf
            penalties[self.linked(position)] += _RELATED_PENALTY

        for position in after:
            say(position)
        for turn in cycle(turns):
            scores = turn - penalties
            while True:
                if scores[best := int(scores.argmax())] == -np.inf:
                    return
                scores[best], penalties[best] = -np.inf, np.inf
                # Two wordings of a much-raised concern need not be linked, but share their links.
                if is_said[self.linked(best, apart)].mean() < _SHARED_LINKS:
                    break
            chosen = self._curated.get(best, best)
            for position in {best, chosen}:
                say(position)
            penalties[[at for at, anchor in self._curated.items() if anchor == chosen]] = np.inf
            yield chosen

    @cached_property
    def standing(self) -> Array:
        """How much the team asks for each concern nowadays, on a log scale."""
        alike = self.freshness[self._targets] * self._counts * self._nearness
        # A thread's own full weight would favour whatever was said last.
        others = np.maximum(self._by_thread(np.add, alike) - _OWN_DISCOUNT * self.freshness, 0)
        weights = others * np.sqrt(self.recurrence)
        # Prefer a recent wording: it is the likeliest to be still valid.
        return np.asarray(np.log(weights + _MIN_STANDING) - _AGE_PENALTY * np.log1p(self.age))

    def top(self, faded: bool = False) -> Iterator[int]:
        """The pinned lessons, then the live ones, or else the faded ones, by standing."""
        if not self.threads.any():
            return
        if not faded:
            yield from self.pinned
        eligible = self.teaches & (self.recurrence >= MIN_MRS) & (self.faded == faded)
        scores = self.standing if faded else self.standing - SILENCE_PENALTY * self.silence
        for position in self.distinct([np.where(eligible, scores, -np.inf)], self.pinned):
            if len(self.occasions(position)) >= MIN_MRS:
                yield position
