"""What a review needs of the code host. cr_job/forges/ has the implementations."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

from cr_core.comments.thread import Note, Thread, User
from cr_core.git.diff import FileDiff, Line
from cr_core.runtime.patience import Patience
from cr_job.domain.change import Change


@dataclass(frozen=True)
class Version:
    """The merge request as it stood when it was read."""

    title: str
    description: str
    author: User
    url: str
    target_branch: str
    labels: list[str]
    is_draft: bool
    base_sha: str  # the merge base
    target_sha: str  # the tip of the target branch, where the team's settings are read
    head_sha: str

    def has_label(self, label: str) -> bool:
        return label.lower() in map(str.lower, self.labels)

    @property
    def issue_numbers(self) -> list[str]:
        """Those that its text mentions. When they change, so may the issues that it closes."""
        text = f"{self.title}\n{self.description}"
        return sorted(set(re.findall(r"(?:#|/issues/|/work_items/)(\d+)", text)))


class Push(NamedTuple):
    time: datetime
    head_sha: str


class Forge(Protocol):
    """One merge request. Calls may block, and raise cr_core.errors.ForgeError when they fail."""

    project_id: int
    project_path: str
    version: Version
    bot: User  # the account that posts the review; it may be a person's own
    max_note_bytes: int  # by default; the server's own limit may be lower
    patience: Patience  # for `create_thread`, `create_note` and `reply`, which are sent only once

    def policy_revision(self) -> str:
        """Of CR_POLICY, or "" without one. It is read once, so one run sees one revision."""

    def change_outline(self) -> Change:
        """The change without its files, which a skipped merge request does not need."""

    def change(self) -> Change: ...

    def has_moved(self) -> bool:
        """Whether the diff is no longer that of `version`."""

    def pushes(self) -> list[Push]:
        """Newest first."""

    def file_at(self, sha: str, path: str) -> bytes | None: ...

    def threads(self) -> list[Thread]:
        """Without their reactions."""

    def thumbs_down(self, needed: Sequence[Thread]) -> dict[int, tuple[User, ...]]:
        """By the id of a thread's first note: of all threads, or if that is slow, of these."""

    def is_member(self, user: User) -> bool: ...

    def is_maintainer(self, user: User) -> bool: ...

    def is_bot(self, user: User) -> bool:
        """Asks the forge, since a note does not say so of its author."""

    def who_labelled(self, label: str) -> User | None: ...

    def check_can_post(self) -> None:
        """Raises UsageError if the credentials are known to be read-only."""

    def suggestion_fence(self, code: str, above: int, below: int) -> str:
        """Markdown that offers `code` for the commented line and so many around it, or ""."""

    def create_thread(self, body: str, file: FileDiff, line: Line | None) -> Thread | None:
        """Without a line it goes on the file, or else on the merge request as a whole."""

    def set_resolved(self, thread: Thread, resolved: bool) -> bool:
        """False, with nothing changed, if others have replied and the account may not close it."""

    def create_note(self, body: str) -> None: ...

    def reply(self, thread: Thread, body: str, is_internal: bool) -> None:
        """In the thread, or as a comment of its own where the thread cannot take it."""

    def edit_note(self, thread: Thread, body: str) -> None: ...

    def delete_note(self, note: Note) -> None: ...
