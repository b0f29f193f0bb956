"""What stands on a merge request: threads, people's replies, and the bot's summary."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cr_core.comments.markers import FindingMarker, marker_name, reveal
from cr_job.threads.ledger import Ledger, read_ledger


class Person(NamedTuple):
    id: int
    name: str


class Reply(NamedTuple):
    author: Person
    body: str


@dataclass(frozen=True)
class Thread:
    id: str
    note_id: int
    url: str
    author: Person
    body: str
    marker: FindingMarker | None  # only on the bot's own threads
    path: str | None
    line: int | None  # GitLab moves it along with each push
    resolved: bool
    resolver: Person | None
    resolved_by_push: bool
    replies: tuple[Reply, ...]


@dataclass
class Board:
    threads: list[Thread] = field(default_factory=list)
    summaries: list[Thread] = field(default_factory=list)  # oldest first; more than one is a fault
    ledger: Ledger | None = None
    dismissers: dict[str, str] = field(default_factory=dict)  # a name, by thread id

    @property
    def own(self) -> list[tuple[Thread, FindingMarker]]:
        return [(thread, thread.marker) for thread in self.threads if thread.marker]


def person(user: dict[str, Any]) -> Person:
    return Person(user["id"], user.get("username") or "")


def read_board(discussions: Iterable[dict[str, Any]], bot: Person, url: str) -> Board:
    board = Board()
    for discussion in discussions:
        thread = read_thread(discussion, bot, url)
        if thread and thread.author.id == bot.id and marker_name(thread.body) == "ledger":
            board.summaries.append(thread)
        elif thread:
            board.threads.append(thread)
    board.summaries.sort(key=lambda thread: thread.note_id)
    board.threads.sort(key=lambda thread: thread.note_id)
    board.ledger = read_ledger(board.summaries[0].body) if board.summaries else None
    return board


def read_thread(discussion: dict[str, Any], bot: Person, url: str) -> Thread | None:
    notes = [note for note in discussion.get("notes") or () if not note.get("system")]
    if not notes:
        return None
    first, *replies = notes
    author, body, position = person(first["author"]), first["body"], first.get("position") or {}
    is_own = author.id == bot.id and marker_name(body) == "finding"
    return Thread(
        id=discussion["id"],
        note_id=first["id"],
        url=f"{url}#note_{first['id']}",
        author=author,
        body=body,
        marker=reveal(body, FindingMarker) if is_own else None,
        path=position.get("new_path"),
        line=position.get("new_line") or position.get("old_line"),
        resolved=bool(first.get("resolved")),
        resolver=person(first["resolved_by"]) if first.get("resolved_by") else None,
        resolved_by_push=bool(first.get("resolved_by_push")),
        replies=tuple(Reply(person(note["author"]), note["body"]) for note in replies),
    )
