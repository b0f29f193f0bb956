"""Lessons as a person reads and curates them. A decision is an entry, so rebuilds keep it."""

from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import islice
from typing import Literal, NamedTuple

from cr_core.errors import UsageError
from cr_core.knowledge.entry import Entry
from cr_core.knowledge.hits import Hit
from cr_core.knowledge.reader import Knowledge
from cr_core.knowledge.search.citations import cite
from cr_core.knowledge.search.lessons import Lessons, lesson_id
from cr_core.knowledge.writer import Writer

Action = Literal["pin", "mute", "edit"]
_MAX_THREADS = 20


class Lesson(NamedTuple):
    hit: Hit
    states: list[str]  # pinned, muted, edited, faded
    threads: list[Entry]  # the one that words it, then the latest

    @property
    def id(self) -> str:
        return lesson_id(self.hit.id)


def list_lessons(knowledge: Knowledge, project: str, limit: int, inactive: bool) -> list[Lesson]:
    def read(scope: Lessons) -> list[Lesson]:
        positions = list(islice(scope.top(), limit))
        if inactive:
            positions += [*scope.muted, *islice(scope.top(faded=True), limit)]
        return _described(scope, positions)

    return knowledge.consistently(
        lambda scopes: [one for s in scopes if s.index.project == project for one in read(s)]
    )


def find_lesson(knowledge: Knowledge, project: str, id_: str) -> Lesson:
    def read(scopes: list[Lessons]) -> list[Lesson]:
        own = [scope for scope in scopes if scope.index.project == project]
        return [one for scope in own for one in _described(scope, scope.with_id(id_))]

    if not (found := knowledge.consistently(read)):
        raise UsageError(f"{project} has no lesson `{id_}`; `kb-builder lessons --all` lists them")
    return found[0]


def _described(scope: Lessons, positions: Iterable[int]) -> list[Lesson]:
    threads = {at: [at, *scope.occasions(at)[:_MAX_THREADS]] for at in positions}
    entries = scope.index.entries(at for own in threads.values() for at in own)
    groups = {"pinned": scope.pinned, "muted": scope.muted, "edited": list(scope.wording)}
    return [
        Lesson(
            hit,
            [state for state, members in groups.items() if at in members]
            + ["faded"] * bool(scope.faded[at]),
            [entries[thread] for thread in dict.fromkeys(threads[at])],
        )
        for at, hit in cite(scope, threads).items()
    ]


def decide(writer: Writer, lesson: Lesson, action: Action, text: str = "") -> None:
    decision = Entry(
        id=f"{action}:{lesson.id}",
        kind="curation",
        category=action,
        text=text,
        keys=tuple(thread.id for thread in lesson.threads),
        created_at=datetime.now(UTC),
    )
    writer.upsert([decision])
    replaced = ("edit",) if action == "edit" else ("pin", "mute")
    earlier = (one for one in _decisions(writer, lesson) if one.category in replaced)
    writer.delete(one.id for one in earlier if one.id != decision.id)


def reset(writer: Writer, lesson: Lesson) -> int:
    return writer.delete(one.id for one in _decisions(writer, lesson))


def _decisions(writer: Writer, lesson: Lesson) -> list[Entry]:
    return [one for one in writer.entries("curation") if lesson.hit.id in one.keys]
