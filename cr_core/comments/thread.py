"""A thread of comments on a merge request, whichever forge or API it was read from."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from cr_core.comments.markers import FindingMarker


@dataclass(frozen=True)
class User:
    """Users are equal if their ids are: not every answer of a forge says who is a bot."""

    id: int
    name: str = field(compare=False)
    is_bot: bool = field(compare=False)


class Note(NamedTuple):
    id: int
    author: User
    body: str
    created_at: datetime
    is_internal: bool = False


class Position(NamedTuple):
    """Where on the diff a thread is. It moves along with each push, until its line is changed."""

    old_path: str | None
    new_path: str | None
    old_line: int | None
    new_line: int | None
    base_sha: str | None
    head_sha: str


@dataclass(frozen=True)
class Thread:
    id: str  # empty if it was read through GraphQL, which is never used to write
    url: str
    first: Note
    replies: tuple[Note, ...]
    position: Position | None
    line_changed: bool  # a later push changed the commented line
    resolved: bool = False
    resolver: User | None = None
    resolved_at: datetime | None = None
    resolved_by_push: bool = False  # the resolver only pushed a change to the commented line
    thumbs_up: tuple[User, ...] = ()  # on the first note
    thumbs_down: tuple[User, ...] = ()
    marker: FindingMarker | None = None  # set only once the author is known to be cr-job
    answers: tuple[Note, ...] = ()  # cr-job's own, likewise; they are then not among `replies`

    @property
    def notes(self) -> list[Note]:
        """Oldest first."""
        return [self.first, *sorted((*self.replies, *self.answers), key=lambda note: note.id)]

    @property
    def line(self) -> int | None:
        return (self.position.new_line or self.position.old_line) if self.position else None
