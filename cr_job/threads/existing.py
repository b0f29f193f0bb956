"""The threads that are already on a merge request, with the bot's own picked out."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from cr_core.comments.markers import AnswerMarker, FindingMarker, answer_in, marker_name, reveal
from cr_core.comments.thread import Note, Thread
from cr_job.domain.review import Finding
from cr_job.threads.forge import Forge
from cr_job.threads.ledger import Ledger, read_ledger


class PostedAnswer(NamedTuple):
    thread_id: str
    note: Note
    marker: AnswerMarker


@dataclass
class ExistingThreads:
    threads: list[Thread] = field(default_factory=list)  # oldest first, without the summaries
    summaries: list[Thread] = field(default_factory=list)  # several only if two jobs raced
    ledger: Ledger | None = None
    answers: list[PostedAnswer] = field(default_factory=list)  # oldest first
    # What people made of the bot's threads, by thread id; dismissals.py fills these in.
    dismissed_by: dict[str, str] = field(default_factory=dict)  # a user's name
    withdrawn: dict[str, str] = field(default_factory=dict)  # by the bot itself, and why
    disputed: set[str] = field(default_factory=set)  # by the author, where nothing gates
    resolved_by_people: set[str] = field(default_factory=set)  # and neither of the above
    resolved_as_fixed: set[str] = field(default_factory=set)  # the fault was not there then
    stood_at: dict[str, list[datetime]] = field(default_factory=dict)  # as in the ledger
    has_evidence: dict[int, bool] = field(default_factory=dict)  # likewise

    def is_lifted(self, thread: Thread) -> bool:
        """Its finding is off the gate."""
        return thread.id in self.dismissed_by or thread.id in self.withdrawn

    def is_settled(self, thread: Thread) -> bool:
        return self.is_lifted(thread) or thread.id in self.disputed

    def may_share_between(self, finding: Finding, other_file: str) -> bool:
        """Once a fault is dismissed in one file, each other file gets a thread of its own."""
        settled = (marker.message for thread, marker in self.own if self.is_settled(thread))
        return finding.advisory or finding.file == other_file or finding.message not in settled

    @property
    def own(self) -> list[tuple[Thread, FindingMarker]]:
        return [(thread, thread.marker) for thread in self.threads if thread.marker]

    @property
    def everything(self) -> list[Thread]:
        return [*self.summaries, *self.threads]

    @property
    def double_answers(self) -> list[PostedAnswer]:
        """Those to a note that a racing run had answered first."""
        answered, doubles = set[int](), []
        for posted in self.answers:
            if answered.isdisjoint(posted.marker.notes):
                answered.update(posted.marker.notes)
            else:
                doubles.append(posted)
        return doubles

    @property
    def heard(self) -> set[int]:
        """The ids of the notes that were dealt with. The ledger outlasts a deleted answer."""
        doubles = self.double_answers
        answered = (id_ for one in self.answers if one not in doubles for id_ in one.marker.notes)
        return {*answered, *(self.ledger.heard if self.ledger else ())}


def read_existing(forge: Forge) -> ExistingThreads:
    """Anyone can paste a marker, so one counts only in a note of the bot's own account."""
    existing = ExistingThreads()
    for listed in sorted(forge.threads(), key=lambda thread: thread.first.id):
        own = (note for note in listed.notes if note.author == forge.bot)
        answers = {note: found for note in own if (found := answer_in(note.body))}
        existing.answers += (PostedAnswer(listed.id, *pair) for pair in answers.items())
        thread = replace(
            listed,
            replies=tuple(note for note in listed.replies if note not in answers),
            answers=tuple(note for note in listed.replies if note in answers),
        )
        body = thread.first.body
        kind = marker_name(body) if thread.first.author == forge.bot else None
        if kind == "ledger":
            existing.summaries.append(thread)
        else:
            marker = reveal(body, FindingMarker) if kind == "finding" else None
            existing.threads.append(replace(thread, marker=marker))
    existing.answers.sort(key=lambda posted: posted.note.id)
    if existing.summaries:
        existing.ledger = read_ledger(existing.summaries[0].first.body)
    return existing
