"""What the knowledge base answers."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple


class Link(NamedTuple):
    title: str
    url: str | None = None


@dataclass(frozen=True)
class Hit:
    kind: str  # seed, thread, lesson, change, or a kind of document
    text: str
    code: str = ""
    note: str = ""
    sources: list[Link] = field(default_factory=list, hash=False)
    score: float = 0.0
    id: str = ""  # the entry's; for a lesson, that of the thread whose text it shows
    fix: str = ""


class Precedent(NamedTuple):
    dismissed: Hit | None  # in the same file; its text is the team's reason
    accepted: list[Hit]
    dismissed_elsewhere: Hit | None = None  # it says nothing certain about this file


@dataclass(frozen=True)
class Facts:
    format: int
    embedding_model: str | None  # None while nothing is stored
    counts: dict[str, int]  # the project's own entries, by kind
    shared_counts: dict[str, int]
    group_totals: dict[str, int]  # how many of the shared entries are each group's
    objections: int  # the project's findings that only their MR's author objected to
    written_at: datetime | None
