"""One rule of a team's playbook, with its record, and what follows from that record."""

from bisect import bisect_right
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from cr_core.text.globs import matches
from cr_core.text.languages import LANGUAGE_NAMED, LANGUAGES

RULE_PREFIX = "lesson/"  # of a finding's rule_id
MIN_MRS = 3
_YEAR = 365.25 * 86400
_HALF_LIFE_YEARS = 1
_RATE_MRS = 300  # a rule's former rate is taken over this many MRs
_MISSED_OCCASIONS, _LEAST_SILENT_YEARS, _MOST_SILENT_YEARS = 3, 0.5, 4
_INLINE_WEIGHT = 2  # about three MRs in the last year
_ACTIVE_SHARE, _INLINE_SHARE = 0.25, 0.5  # of the places where it fires, those where people asked

# `lesson` is a reviewer's own comment, which stands in where no model has learned a rule.
Kind = Literal["learned", "lesson", "added", "proposed", "seed", "standard", "guideline"]
State = Literal["active", "proposal", "faded", "retired", "muted"]


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Occasion(_Value):
    """A thread or a file that a rule comes from, or one of the rule's own comments."""

    title: str
    url: str | None = None
    time: int = 0  # seconds since 1970; 0 if it has no date
    outcome: str = "none"


class Decision(_Value):
    action: str  # pin, mute or edit
    text: str = ""
    time: int = 0
    entry_id: str = ""


class PlaybookRule(_Value):
    id: str
    kind: Kind
    text: str
    entry_id: str = ""
    exception: str = ""
    paths: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()  # with none, and no paths, it applies to every file
    regex: str = ""  # if it has one, no model is asked
    severity: str = ""  # only where people wrote one down; without it the rule never gates
    code: str = ""  # an example of what it objects to
    comment: str = ""  # what a reviewer said of that code
    fix: str = ""
    sources: tuple[Occasion, ...] = ()  # of threads, one for each MR, latest first
    replayed: int | None = None  # like places in other MRs on which it was tried
    unasked: int = 0  # those on which it fired
    is_ignored: bool = False  # it fired on most of the newest code, so nobody follows it
    comments: tuple[Occasion, ...] = ()  # one for each MR in which a review applied it
    decisions: tuple[Decision, ...] = ()
    replaces: tuple[str, ...] = ()  # the threads of the lessons that it stands for
    state: State = "active"
    weight: float = 0  # how much the team asks for it nowadays

    @property
    def rule_id(self) -> str:
        return RULE_PREFIX + self.id

    @property
    def is_written(self) -> bool:
        """People wrote it down or pinned it, so it is never left unchecked in silence."""
        return self.kind not in ("learned", "lesson", "proposed") or self.has("pin")

    @property
    def enforced_share(self) -> float:
        asked = len(self.sources) + self.count("acted")
        return asked / max(1, asked + self.unasked + self.count("dismissed"))

    @property
    def may_go_inline(self) -> bool:
        """A comment costs attention, so reviewers must ask for it often, and nowadays."""
        is_enforced = self.enforced_share >= _INLINE_SHARE
        return self.is_written or (
            is_enforced and self.weight >= _INLINE_WEIGHT * self.enforced_share
        )

    def has(self, action: str) -> bool:
        return any(decision.action == action for decision in self.decisions)

    def count(self, outcome: str) -> int:
        return sum(comment.outcome == outcome for comment in self.comments)

    def applies_to(self, path: str) -> bool:
        if self.paths and not matches(self.paths, path):
            return False
        family = family_of(PurePosixPath(path).suffix[1:])
        return not self.languages or family in map(family_of, self.languages)

    def as_of(self, moment: int | None, mr_times: Sequence[int]) -> Self | None:
        """With its state and weight at that time. `mr_times` are those of all MRs, in order."""
        known = {
            name: tuple(one for one in getattr(self, name) if moment is None or one.time < moment)
            for name in ("sources", "comments", "decisions")
        }
        rule = self.model_copy(update=known)
        if len(rule.sources) < (MIN_MRS if rule.kind == "learned" else 1):
            return None
        now = mr_times[-1] if mr_times else 0
        # Once the review says it, people no longer need to, so its heeded comments count too.
        heeded = (comment for comment in rule.comments if comment.outcome == "acted")
        times = [one.time or now for one in (*rule.sources, *heeded)]
        weight = sum(0.5 ** (max(now - time, 0) / _YEAR / _HALF_LIFE_YEARS) for time in times)
        edits = [decision.text for decision in rule.decisions if decision.action == "edit"]
        fields = {
            "state": rule._state(_was_given_up(times, mr_times)),
            "weight": weight * rule.enforced_share,
        }
        # A pattern was fitted to the old wording.
        return rule.model_copy(update=fields | ({"text": edits[-1], "regex": ""} if edits else {}))

    def _state(self, was_given_up: bool) -> State:
        if self.has("mute"):
            return "muted"
        if self.is_written:
            return "active"
        if self.kind == "proposed":
            return "proposal"
        if self.count("dismissed") >= MIN_MRS and 2 * self.count("dismissed") > len(self.comments):
            return "retired"
        if was_given_up:
            return "faded"
        is_untried = self.kind == "learned" and self.replayed is None
        is_unenforced = self.is_ignored or self.enforced_share < _ACTIVE_SHARE
        return "proposal" if is_untried or is_unenforced else "active"


def _was_given_up(times: Sequence[int], mr_times: Sequence[int]) -> bool:
    """At its former rate, it would have been asked for several times more by now."""
    silent_years = (max(mr_times, default=0) - max(times)) / _YEAR
    numbers = [bisect_right(mr_times, time) for time in times]
    last = max(numbers)
    rate = (sum(number > last - _RATE_MRS for number in numbers) - 1) / max(1, min(last, _RATE_MRS))
    is_overdue = rate * (len(mr_times) - last) >= _MISSED_OCCASIONS
    return silent_years > (_LEAST_SILENT_YEARS if is_overdue else _MOST_SILENT_YEARS)


def family_of(word: str) -> str:
    """What a language's name or suffix stands for. A rule for C holds for C++ too."""
    name = LANGUAGE_NAMED.get(word.lower(), word.lower())
    return (LANGUAGES[name].family if name in LANGUAGES else None) or name
