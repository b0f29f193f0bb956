"""Which discussions are knowledge, and the entries that they become."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from cr_core.comments.dismissal import find_dismissal
from cr_core.comments.markers import FindingMarker, marker_name, reveal
from cr_core.comments.substance import has_content
from cr_core.comments.thread import Thread, User
from cr_core.knowledge.entry import Entry, Outcome, Reply
from cr_core.secrets.files import holds_secrets
from kb_builder.refresh import outcomes
from kb_builder.refresh.gitlab import FileAt, PastMergeRequest
from kb_builder.refresh.outcomes import Place

ORIGIN = "gitlab"


@dataclass(frozen=True)
class Team:
    has_member: Callable[[int], bool]
    reviewer_accounts: frozenset[str]  # in lower case: ordinary accounts that cr-job posts as
    token_user: str  # may be a person too

    def is_bot(self, user: User) -> bool:
        return user.is_bot or user.name.lower() in self.reviewer_accounts

    def is_person(self, user: User) -> bool:
        return not self.is_bot(user) and self.has_member(user.id)

    def posts_findings(self, user: User) -> bool:
        is_known = self.is_bot(user) or user.name == self.token_user
        return is_known and self.has_member(user.id)


@dataclass(frozen=True)
class KeptThread:
    """A thread that becomes an entry. Only people on the team are left in its replies."""

    mr: PastMergeRequest
    thread: Thread
    place: Place | None
    dismissal: str  # the reason given, or ""
    author_agreed: bool

    @property
    def is_in_secret_file(self) -> bool:
        at, finding = self.thread.position, self.thread.marker
        paths = (at and at.old_path, at and at.new_path, finding and finding.file)
        return any(holds_secrets(path) for path in paths if path)

    @property
    def wanted_file(self) -> FileAt | None:
        if self.place is None or self.is_in_secret_file:
            return None
        is_needed = not self.thread.line_changed if self.thread.marker else self.place.line
        return self.place.file if is_needed else None


def threads_of(mr: PastMergeRequest, team: Team, untrusted: set[str]) -> Iterator[KeptThread]:
    """Adds to `untrusted` those who posted a marker but are not known to run cr-job."""
    for thread in mr.threads:
        author, body, finding = thread.first.author, thread.first.body, None
        if author == mr.author:
            continue
        if marker := marker_name(body):
            if not team.posts_findings(author):
                untrusted.add(author.name)
                continue
            if marker != "finding" or not (finding := reveal(body, FindingMarker)):
                continue
        elif not (has_content(body) and team.is_person(author)):
            continue
        replies = (
            r for r in thread.replies if not marker_name(r.body) and team.is_person(r.author)
        )
        thread = replace(thread, marker=finding, replies=tuple(replies))
        dismissal = find_dismissal(thread, mr.author, team.is_person)
        agreed = any(user == mr.author and team.is_person(user) for user in thread.thumbs_up)
        place = outcomes.place_of(thread.position)
        yield KeptThread(mr, thread, place, dismissal.reason if dismissal else "", agreed)


def change_entry(mr: PastMergeRequest) -> Entry:
    return Entry(
        id=f"change:{mr.iid}",
        kind="change",
        origin=ORIGIN,
        text=mr.title,
        keys=mr.paths,
        url=mr.url,
        mr=mr.iid,
        author=mr.author.name if mr.author else "",
        created_at=mr.merged_at,
    )


def thread_entry(kept: KeptThread, files: Mapping[FileAt, list[str]]) -> Entry:
    mr, thread = kept.mr, kept.thread
    merged = files.get(kept.place.file, []) if kept.place else []
    fields = _finding(kept, thread.marker, merged) if thread.marker else _comment(kept, merged)
    entry = Entry(
        id=f"note:{thread.first.id}",
        origin=ORIGIN,
        url=thread.url,
        mr=mr.iid,
        author=thread.first.author.name,
        mr_author=mr.author.name if mr.author else "",
        created_at=thread.first.created_at,
        settled_at=mr.merged_at,
        replies=tuple(Reply(author=note.author.name, body=note.body) for note in thread.replies),
        reason=kept.dismissal if fields["outcome"] == "dismissed" else "",
        **fields,
    )
    return entry.without_code() if kept.is_in_secret_file else entry


def _comment(kept: KeptThread, merged: list[str]) -> dict[str, Any]:
    """A person's comment. The MR's author may object and still comply, so a change settles it."""
    suggestion = outcomes.suggestion_in(kept.thread.first.body)
    outcome: Outcome = "acted" if kept.author_agreed else "none"
    if _led_to_change(kept, merged):
        outcome = "acted"
    elif kept.dismissal:
        outcome = "dismissed"
    return {
        "kind": "thread",
        "text": kept.thread.first.body,
        "path": kept.place.path if kept.place else "",
        "code": outcomes.code_at(kept.place, merged) if kept.place else "",
        "fix": "\n".join(suggestion.lines) if suggestion else "",
        "outcome": outcome,
    }


def _finding(kept: KeptThread, finding: FindingMarker, merged: list[str]) -> dict[str, Any]:
    """The bot's comment. A dismissal is deliberate, while a line may change for other reasons."""
    outcome: Outcome = "none"
    if kept.dismissal:
        outcome = "dismissed"
    elif _led_to_change(kept, merged) or outcomes.quote_is_gone(finding, merged):
        outcome = "acted"
    return {
        "kind": "finding",
        "text": finding.message,
        "path": finding.file,
        "code": finding.quote,
        "outcome": outcome,
        "category": finding.category,
        "severity": finding.severity,
        "rule_id": finding.rule_id or "",
        "models": tuple(finding.models),
    }


def _led_to_change(kept: KeptThread, merged: list[str]) -> bool:
    if kept.thread.line_changed:
        return True
    suggestion = outcomes.suggestion_in(kept.thread.first.body)
    return bool(suggestion and kept.place and outcomes.was_applied(suggestion, kept.place, merged))
