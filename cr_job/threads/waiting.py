"""The notes that wait for the reviewer, worked out from the merge request's notes alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from cr_core.comments.addressing import Command, addressee_of, commands_in, mentioned_in
from cr_core.comments.intent import asks_something, may_be_thanks, only_judges, wants_no_answer
from cr_core.comments.markers import answer_in, marker_name
from cr_core.comments.replies import is_dismissing
from cr_core.comments.thread import Note, Thread, User
from cr_core.hashing import digest
from cr_job.threads.existing import ExistingThreads
from cr_job.threads.forge import Forge

MAX_AGE = timedelta(days=7)  # or a new install would answer all that was ever said
LIMIT_WINDOW = timedelta(hours=1)
MOST_FOR_A_PERSON, MOST_FOR_AN_MR = 10, 30  # answers in that window


@dataclass(frozen=True)
class Request:
    """Notes of one thread that get one answer."""

    thread: Thread
    notes: tuple[Note, ...]
    commands: dict[int, Command]  # by the note's id
    is_over_limit: bool = False

    @property
    def is_internal(self) -> bool:
        return self.notes[0].is_internal

    @property
    def wants_review(self) -> bool:
        return not self.is_over_limit and Command("review") in self.commands.values()

    @property
    def to_remember(self) -> list[tuple[Note, str]]:
        commands = ((note, self.commands.get(note.id)) for note in self.notes)
        return [(note, one.text) for note, one in commands if one and one.name == "remember"]

    def mentions(self, user: User) -> bool:
        return any(user.name.lower() in mentioned_in(note.body) for note in self.notes)

    @property
    def may_be_thanks(self) -> bool:
        return all(may_be_thanks(note.body) for note in self.notes)

    @property
    def for_model(self) -> list[Note]:
        return [note for note in self.notes if note.id not in self.commands]


class _Asked(NamedTuple):
    by: int
    at: datetime


def waiting_requests(forge: Forge, existing: ExistingThreads, heard: set[int]) -> list[Request]:
    """Oldest first. `heard` has the ids of the notes that were dealt with."""
    threads, oldest = existing.everything, datetime.now(UTC) - MAX_AGE
    people = {note.author.name.lower() for thread in threads for note in thread.notes}
    people.add(forge.version.author.name.lower())
    requests = []
    for thread in threads:
        is_own = bool(thread.marker) or thread in existing.summaries
        notes = [
            note
            for note in _for_reviewer(forge, thread, is_own, people)
            if note.id not in heard and note.created_at > oldest
        ]
        requests += _grouped(thread, [n for n in notes if may_ask(forge, n.author)], forge.bot)
    requests.sort(key=lambda request: request.notes[-1].id)
    return list(_limited(requests, existing, heard)) if requests else []


def remembered_version(existing: ExistingThreads, bot: User) -> str:
    """A hash of the rules that the reviewer has said it will keep. Empty if there are none."""
    name, heard = bot.name.lower(), existing.heard
    notes = (note for thread in existing.everything for note in thread.notes if note.id in heard)
    said = ((note, commands_in(note.body).get(name)) for note in notes if not note.is_internal)
    rules = [(note.id, command.text) for note, command in said if command and command.text]
    return digest(rules) if rules else ""


def _for_reviewer(forge: Forge, thread: Thread, is_own: bool, people: set[str]) -> list[Note]:
    """Those that mention it, reply in its thread, or follow up on its answer."""
    name, notes = forge.bot.name.lower(), list[Note]()
    partner = None  # the id of whoever it answered last, until someone else speaks
    for note in thread.notes:
        if note.author == forge.bot and marker_name(note.body):
            partner = answer.asker if (answer := answer_in(note.body)) else None
            continue
        mentions, follows_up = mentioned_in(note.body), note.author.id == partner
        partner = partner if follows_up else None
        if name in commands_in(note.body):
            notes.append(note)
        elif thread.marker and _dismisses(forge, note):
            notes = [one for one in notes if name in mentioned_in(one.body)]
        elif name in mentions:
            # A bare mention calls the reviewer to the thread.
            is_bare = note.body.strip().lower() == f"@{name}"
            notes += [note] if is_bare or not _needs_no_answer(note, thread) else []
        elif (is_own or follows_up) and not (mentions & people or _names_a_user(note)):
            notes += [] if _needs_no_answer(note, thread) else [note]
    return notes


def _needs_no_answer(note: Note, thread: Thread) -> bool:
    return wants_no_answer(note.body) or (bool(thread.marker) and only_judges(note.body))


def _dismisses(forge: Forge, note: Note) -> bool:
    """The author's "false positive" is no dismissal but an objection."""
    if note.author == forge.version.author or asks_something(note.body):
        return False
    return is_dismissing(note.body) and not note.author.is_bot and forge.is_member(note.author)


def _names_a_user(note: Note) -> bool:
    """At its start, where "@Transactional is on the caller" names an annotation."""
    return (addressee_of(note.body) or "")[:1].islower()


def may_ask(forge: Forge, user: User) -> bool:
    return not user.is_bot and forge.is_member(user) and not forge.is_bot(user)


def _grouped(thread: Thread, notes: Sequence[Note], bot: User) -> list[Request]:
    """A review is answered once it is done, and nothing public may rest on an internal note."""
    name = bot.name.lower()
    commands = {note.id: one for note in notes if (one := commands_in(note.body).get(name))}
    groups: dict[tuple[bool, bool], list[Note]] = {}
    for note in notes:
        wants_review = commands.get(note.id) == Command("review")
        groups.setdefault((wants_review, note.is_internal), []).append(note)
    return [
        Request(thread, tuple(own), {n.id: commands[n.id] for n in own if n.id in commands})
        for own in groups.values()
    ]


def _limited(
    requests: Sequence[Request], existing: ExistingThreads, heard: set[int]
) -> Iterator[Request]:
    """Counted by when people asked, so a run that comes late decides as a prompt one would."""
    markers = [posted.marker for posted in existing.answers]
    served = [_Asked(one.asker, one.asked_at) for one in markers if not one.is_limit]
    refused = [_Asked(one.asker, one.asked_at) for one in markers if one.is_limit]
    unnamed = heard.difference(*(one.notes for one in markers))  # the model read these too
    notes = (note for thread in existing.everything for note in thread.notes)
    served += [_Asked(note.author.id, note.created_at) for note in notes if note.id in unnamed]
    for request in requests:
        asked = _Asked(request.notes[-1].author.id, request.notes[-1].created_at)
        recent, told = _in_window(served, asked), _in_window(refused, asked)
        is_mr_full = len(recent) >= MOST_FOR_AN_MR
        if not is_mr_full and recent.count(asked.by) < MOST_FOR_A_PERSON:
            served.append(asked)
            yield request
        elif not (asked.by in told or (is_mr_full and told)):
            refused.append(asked)
            yield replace(request, is_over_limit=True)


def _in_window(earlier: Sequence[_Asked], asked: _Asked) -> list[int]:
    return [one.by for one in earlier if timedelta(0) <= asked.at - one.at < LIMIT_WINDOW]
