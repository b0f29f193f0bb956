"""Users, notes and threads of the GitLab test server.

thread = mr.comment(reviewer, "Close the file", path="a.py", line=3)
thread.reply(mr.author, "Done")
thread.first.react(reviewer, "thumbsdown")
thread.resolve(reviewer)
thread.apply_suggestion()
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tests.servers.gitlab_markdown import Effects, read_note
from tests.servers.loopback import Refusal

if TYPE_CHECKING:
    from tests.servers.gitlab_mr import MergeRequest

GUEST, REPORTER, DEVELOPER, MAINTAINER = 10, 20, 30, 40


@dataclass(frozen=True)
class User:
    id: int
    username: str
    bot: bool = False

    def payload(self) -> dict:
        """As a note's author, which does not say whether it is a bot."""
        return {"id": self.id, "username": self.username, "name": self.username, "state": "active"}


@dataclass(eq=False)
class Note:
    id: int
    thread: "Thread" = field(repr=False)
    author: User
    created_at: str
    updated_at: str = ""
    system: bool = False
    internal: bool = False
    applied: bool = False
    resolved_by: User | None = None
    resolved_at: str | None = None
    effects: Effects = field(default_factory=Effects, repr=False)
    awards: list[tuple[int, User, str]] = field(default_factory=list)  # id, who, name

    @property
    def body(self) -> str:
        return self.effects.body

    @property
    def is_resolvable(self) -> bool:
        return not (self.thread.individual or self.system)

    def set_resolver(self, user: User | None, now: str | None) -> None:
        """None reopens it. A note that is already resolved keeps its resolver."""
        if self.is_resolvable and not (user and self.resolved_by):
            self.resolved_by, self.resolved_at = user, user and now

    def resolve(self, user: User, resolved=True) -> None:
        """This note alone, which its author may do whatever their role."""
        if user != self.author and not self.thread.may_resolve(user):
            raise Refusal(403)
        if not self.is_resolvable:
            raise Refusal(400, "400 Bad request - Note is not resolvable")
        self.set_resolver(user if resolved else None, self.thread.mr.touch_throttled())

    def edit(self, body: str) -> None:
        """Commands run and are removed. A note with nothing else is deleted."""
        mr = self.thread.mr
        if mr.project.server.is_too_long(body):
            raise Refusal(400, '400 Bad request - Note {:note=>["is too long"]}')
        if not body.strip():
            raise Refusal(400, '400 Bad request - Note {:note=>["can\'t be blank"]}')
        self.effects, self.updated_at = read_note(body), mr.touch_throttled()
        mr.project.server.effects.append((self.author, self.effects))
        if not self.system:
            mr.mention(self.effects.references, self.author)
        if not self.body:
            self.delete()
        elif self in self.thread.notes:
            mr.project.server.hooks.note(self, "update")

    def delete(self) -> None:
        if self in self.thread.notes:
            self.thread.notes.remove(self)

    def react(self, user: User, name: str) -> None:
        """This, like `unreact`, sets the note's `updated_at` but not the merge request's."""
        server = self.thread.mr.project.server
        self.awards.append((server.next_id(), user, name))
        self.updated_at = server.now()
        server.hooks.emoji(self, self.awards[-1], "award")

    def unreact(self, user: User) -> None:
        server = self.thread.mr.project.server
        self.updated_at = server.now()
        for award in [award for award in self.awards if award[1] == user]:
            self.awards.remove(award)
            server.hooks.emoji(self, award, "revoke")

    def payload(self) -> dict:
        thread = self.thread
        kind = "DiffNote" if thread.position else "DiscussionNote"
        payload = {
            "id": self.id,
            "type": None if thread.individual else kind,
            "body": self.body,
            "author": self.author.payload(),
            "created_at": self.created_at,
            "updated_at": self.updated_at,
            "system": self.system,
            "noteable_id": thread.mr.id,
            "noteable_iid": thread.mr.iid,
            "noteable_type": "MergeRequest",
            "project_id": thread.mr.project.id,
            "resolvable": self.is_resolvable,
            "internal": self.internal,
            "confidential": self.internal,
        }
        if thread.position:
            payload["position"] = dict(thread.position)
        if payload["resolvable"]:
            payload |= {
                "resolved": self.resolved_by is not None,
                "resolved_by": self.resolved_by and self.resolved_by.payload(),
                "resolved_at": self.resolved_at,
            }
        if self.effects.suggestions and thread.position and thread.position["new_line"]:
            payload["suggestions"] = [
                {"applied": self.applied, "to_content": suggestion.content}
                for suggestion in self.effects.suggestions
            ]
        return payload


@dataclass(eq=False)
class Thread:
    id: str
    mr: "MergeRequest" = field(repr=False)
    individual: bool = False  # a plain comment, which cannot be resolved
    position: dict | None = None
    outdated: bool = False
    notes: list[Note] = field(default_factory=list)

    @property
    def first(self) -> Note:
        return self.notes[0]

    @property
    def body(self) -> str:
        return self.first.body

    @property
    def resolved(self) -> bool:
        notes = [note for note in self.notes if note.is_resolvable]
        return bool(notes) and all(note.resolved_by for note in notes)

    @property
    def resolved_by(self) -> User | None:
        """As the page shows it. Assigning to it skips the check of the user's rights."""
        last = max(self.notes, key=lambda note: note.resolved_at or "")
        return last.resolved_by if self.resolved else None

    @resolved_by.setter
    def resolved_by(self, user: User | None) -> None:
        now = self.mr.touch_throttled()
        for note in self.notes:
            note.set_resolver(user, now)

    def may_resolve(self, user: User) -> bool:
        """Having started the thread is not enough."""
        return self.mr.project.role(user) >= DEVELOPER or user == self.mr.author

    def reply(self, user: User, body: str, system=False, internal=False) -> Note:
        server = self.mr.project.server
        internal = internal or any(note.internal for note in self.notes)
        note = Note(server.next_id(), self, user, server.now(), system=system, internal=internal)
        note.edit(body)
        if self.resolved:
            note.set_resolver(user, note.created_at)
        if note.body:
            self.individual &= not self.notes
            self.notes.append(note)
            server.hooks.note(note, "create")
        return note

    def resolve(self, user: User, resolved=True) -> None:
        if self.individual or not self.may_resolve(user):
            raise Refusal(403)
        self.resolved_by = user if resolved else None

    def apply_suggestion(self, user: User | None = None) -> str:
        """Commit the first note's suggestion and resolve the thread. Gives the file's new text."""
        mr, (suggestion,) = self.mr, self.first.effects.suggestions
        path, line = self.position["new_path"], self.position["new_line"]
        assert line and not self.outdated, "GitLab offers no suggestion on this line"
        text = mr.project.repo.read(mr.head, path).decode()
        ending = "\r\n" if "\r\n" in text else "\n"
        rows = text.removesuffix(ending).split(ending)
        span = slice(max(line - 1 - suggestion.above, 0), line + suggestion.below)
        rows[span] = suggestion.content.split("\n")[:-1]
        text = ending.join(rows) + ending * text.endswith(ending)
        self.first.applied = True
        self.resolve(user or mr.author)
        mr.push({path: text}, "Apply 1 suggestion(s) to 1 file(s)", by=user)
        return text

    def payload(self) -> dict:
        notes = [note.payload() for note in self.notes]
        return {"id": self.id, "individual_note": self.individual, "notes": notes}
