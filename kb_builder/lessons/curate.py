"""Lessons as a person reads and curates them. A decision is an entry, so rebuilds keep it."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from itertools import islice
from typing import Literal, NamedTuple

from cr_core.errors import UsageError
from cr_core.knowledge.entry import Entry
from cr_core.knowledge.hits import Hit
from cr_core.knowledge.reader import open_knowledge
from cr_core.knowledge.search.citations import cite
from cr_core.knowledge.search.lessons import Lessons, lesson_id
from cr_core.knowledge.writer import Writer
from cr_core.settings import Settings

Action = Literal["pin", "mute", "edit"]
_MAX_THREADS = 20


class Lesson(NamedTuple):
    hit: Hit
    states: list[str]  # pinned, muted, edited, faded
    threads: list[Entry]  # the one whose text it shows, then the latest

    @property
    def id(self) -> str:
        return lesson_id(self.hit.id)


def list_lessons(settings: Settings, project: str, limit: int, inactive: bool) -> list[Lesson]:
    def choose(scope: Lessons) -> list[int]:
        top = list(islice(scope.top(), limit))
        return [*top, *scope.muted, *islice(scope.top(faded=True), limit)] if inactive else top

    return _read(settings, project, choose)


def find_lesson(settings: Settings, project: str, id_: str) -> Lesson:
    if not (found := _read(settings, project, lambda scope: scope.with_id(id_))):
        raise UsageError(f"{project} has no lesson `{id_}`; `kb-builder lessons --all` lists them")
    return found[0]


def _read(settings: Settings, project: str, choose: Callable[[Lessons], list[int]]) -> list[Lesson]:
    def read(scopes: list[Lessons]) -> list[Lesson]:
        own = [scope for scope in scopes if scope.index.project == project]
        return [lesson for scope in own for lesson in _described(scope, choose(scope))]

    with open_knowledge(settings, project) as knowledge:
        return knowledge.consistently(read)


def _described(scope: Lessons, positions: Iterable[int]) -> list[Lesson]:
    threads = {at: [at, *scope.occasions(at)[:_MAX_THREADS]] for at in positions}
    entries = scope.index.entries(at for own in threads.values() for at in own)
    groups = {"pinned": scope.pinned, "muted": scope.muted, "edited": list(scope.wording)}
    return [
        Lesson(
            hit,
            [state for state, members in groups.items() if at in members]
            + (["faded"] if scope.faded[at] else []),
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
