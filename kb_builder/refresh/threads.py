"""Which discussions are knowledge, and the entries that they become."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from cr_core.comments.dismissal import THUMBS_DOWN, is_dismissing
from cr_core.comments.markers import FindingMarker, marker_name, reveal
from cr_core.comments.substance import has_content
from cr_core.knowledge.entry import Entry, Outcome, Reply
from cr_core.secrets.files import holds_secrets
from kb_builder.refresh import outcomes
from kb_builder.refresh.gitlab import FileAt, MergeRequest, Note, User
from kb_builder.refresh.outcomes import Place

ORIGIN = "gitlab"
THUMBS_UP = "thumbsup"


@dataclass(frozen=True)
class Team:
    has_member: Callable[[int], bool]
    reviewer_accounts: frozenset[str]  # in lower case: ordinary accounts that cr-job posts as
    token_user: str  # may be a person too

    def is_bot(self, user: User) -> bool:
        return user.bot or user.username.lower() in self.reviewer_accounts

    def is_person(self, user: User) -> bool:
        return not self.is_bot(user) and self.has_member(int(user.id))

    def posts_findings(self, user: User) -> bool:
        is_known = self.is_bot(user) or user.username == self.token_user
        return is_known and self.has_member(int(user.id))


class Said(NamedTuple):
    by: User
    text: str


@dataclass(frozen=True)
class Thread:
    mr: MergeRequest
    note: Note
    author: User
    finding: FindingMarker | None
    place: Place | None
    line_changed: bool
    replies: list[Said]  # of people on the team, as are the reactions
    reactions: list[Said]

    @property
    def is_in_secret_file(self) -> bool:
        at = self.note.position
        paths = (at and at.old_path, at and at.new_path, self.finding and self.finding.file)
        return any(holds_secrets(path) for path in paths if path)

    @property
    def wanted_file(self) -> FileAt | None:
        if self.place is None or self.is_in_secret_file:
            return None
        is_needed = not self.line_changed if self.finding else self.place.line
        return self.place.file if is_needed else None


def threads_of(mr: MergeRequest, team: Team, untrusted: set[str]) -> Iterator[Thread]:
    """Adds to `untrusted` whoever else wrote what looks like a finding."""
    for discussion in mr.discussions:
        notes = [note for note in discussion.notes if not (note.system or note.internal)]
        if not notes or (author := notes[0].author) is None or author == mr.author:
            continue
        first, finding = notes[0], None
        if marker := marker_name(first.body):
            if not team.posts_findings(author):
                untrusted.add(author.username)
                continue
            if marker != "finding" or not (finding := reveal(first.body, FindingMarker)):
                continue
        elif not (has_content(first.body) and team.is_person(author)):
            continue
        replies = [
            Said(note.author, note.body)
            for note in notes[1:]
            if note.author and not marker_name(note.body) and team.is_person(note.author)
        ]
        reactions = [
            Said(reaction.user, reaction.name)
            for reaction in first.reactions
            if reaction.name in (THUMBS_UP, THUMBS_DOWN) and team.is_person(reaction.user)
        ]
        place, changed = outcomes.place_of(first), outcomes.line_changed(discussion.notes)
        yield Thread(mr, first, author, finding, place, changed, replies, reactions)


def change_entry(mr: MergeRequest) -> Entry:
    return Entry(
        id=f"change:{mr.iid}",
        kind="change",
        origin=ORIGIN,
        text=mr.title,
        keys=tuple(file.path for file in mr.diff_stats or []),
        url=mr.web_url,
        mr=mr.iid,
        author=mr.author.username if mr.author else "",
        created_at=mr.merged_at or mr.updated_at,
    )


def thread_entry(thread: Thread, files: Mapping[FileAt, list[str]]) -> Entry:
    mr, note = thread.mr, thread.note
    merged = files.get(thread.place.file, []) if thread.place else []
    fields = (
        _finding(thread, thread.finding, merged) if thread.finding else _comment(thread, merged)
    )
    entry = Entry(
        id=f"note:{note.id}",
        origin=ORIGIN,
        url=f"{mr.web_url}#note_{note.id}",
        mr=mr.iid,
        author=thread.author.username,
        mr_author=mr.author.username if mr.author else "",
        created_at=note.created_at,
        settled_at=mr.merged_at or mr.updated_at,
        replies=tuple(Reply(author=by.username, body=text) for by, text in thread.replies),
        **fields,
    )
    return entry.without_code() if thread.is_in_secret_file else entry


def _comment(thread: Thread, merged: list[str]) -> dict[str, Any]:
    """A person's comment. The MR's author may object and still comply, so a change settles it."""
    suggestion = outcomes.suggestion_in(thread.note.body)
    is_agreed = any(name == THUMBS_UP and by == thread.mr.author for by, name in thread.reactions)
    outcome: Outcome = "acted" if is_agreed else "none"
    reason = ""
    if _led_to_change(thread, merged):
        outcome = "acted"
    elif reason := _objection(thread, ignored=None):
        outcome = "dismissed"
    return {
        "kind": "thread",
        "text": thread.note.body,
        "path": thread.place.path if thread.place else "",
        "code": outcomes.code_at(thread.place, merged) if thread.place else "",
        "fix": "\n".join(suggestion.lines) if suggestion else "",
        "outcome": outcome,
        "reason": reason,
    }


def _finding(thread: Thread, finding: FindingMarker, merged: list[str]) -> dict[str, Any]:
    """The bot's comment. A dismissal is deliberate, while a line may change for other reasons."""
    outcome: Outcome = "none"
    if reason := _objection(thread, ignored=thread.mr.author):
        outcome = "dismissed"
    elif _led_to_change(thread, merged) or outcomes.quote_is_gone(finding, merged):
        outcome = "acted"
    return {
        "kind": "finding",
        "text": finding.message,
        "path": finding.file,
        "code": finding.quote,
        "outcome": outcome,
        "reason": reason,
        "category": finding.category,
        "severity": finding.severity,
        "rule_id": finding.rule_id or "",
        "models": tuple(finding.models),
    }


def _led_to_change(thread: Thread, merged: list[str]) -> bool:
    if thread.line_changed:
        return True
    suggestion = outcomes.suggestion_in(thread.note.body)
    return bool(
        suggestion and thread.place and outcomes.was_applied(suggestion, thread.place, merged)
    )


def _objection(thread: Thread, ignored: User | None) -> str:
    replies = (text for by, text in thread.replies if by != ignored and is_dismissing(text))
    votes = ("👎" for by, name in thread.reactions if by != ignored and name == THUMBS_DOWN)
    return next(replies, "") or next(votes, "")
