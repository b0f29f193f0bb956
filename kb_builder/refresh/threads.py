"""Which discussions are knowledge, and the entries that they become."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from cr_core.comments.dismissal import Dismissal, authors_objection, find_dismissal
from cr_core.comments.intent import opens_with_request
from cr_core.comments.markers import FindingMarker, marker_name, reveal
from cr_core.comments.substance import has_content
from cr_core.comments.thread import Note, Thread, User
from cr_core.hashing import digest
from cr_core.knowledge.entry import Entry, Outcome, Reply
from cr_core.secrets.files import holds_secrets
from kb_builder.refresh import outcomes
from kb_builder.refresh.conversations import Explanation, explanation_in
from kb_builder.refresh.former_members import SAID, remembered_dismissal, remembered_replies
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

    def is_outsider(self, user: User) -> bool:
        return not (self.is_bot(user) or self.has_member(user.id))

    def posts_findings(self, user: User) -> bool:
        is_known = self.is_bot(user) or user.name == self.token_user
        return is_known and self.has_member(user.id)


@dataclass(frozen=True)
class KeptThread:
    """A thread that becomes an entry. Only what members said is left in its replies."""

    mr: PastMergeRequest
    thread: Thread
    place: Place | None
    dismissal: Dismissal | None
    author_agreed: bool
    author_objected: bool
    explanation: Explanation
    stored: Entry | None  # by an earlier refresh
    is_by_former_member: bool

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


def entry_id(thread: Thread) -> str:
    return f"note:{thread.first.id}"


def reactions_of(thread: Thread) -> str:
    givers = [sorted(user.id for user in users) for users in (thread.thumbs_up, thread.thumbs_down)]
    return digest(*givers)[:8] if any(givers) else ""


def threads_of(
    mr: PastMergeRequest, team: Team, stored: Mapping[str, Entry], untrusted: set[str]
) -> Iterator[KeptThread]:
    """Adds to `untrusted` those who posted a marker but are not known to run cr-job."""
    for thread in mr.threads:
        author, body, old = thread.first.author, thread.first.body, stored.get(entry_id(thread))
        if author == mr.author and not old:  # if stored, both accounts were deleted since
            continue
        if old and old.kind == "thread" and team.is_outsider(author):
            yield _kept(mr, thread, team, old, is_by_former_member=True)
        elif not (marker := marker_name(body)):
            if has_content(body) and not opens_with_request(thread) and team.is_person(author):
                yield _kept(mr, thread, team, old, is_by_former_member=False)
        # A new token of the review is a new user, and the earlier one is then no member.
        elif not (team.posts_findings(author) or (old and old.kind == "finding")):
            untrusted.add(author.name)
        elif marker == "finding" and (finding := reveal(body, FindingMarker)):
            is_former = not team.posts_findings(author)
            yield _kept(mr, replace(thread, marker=finding), team, old, is_former)


def _kept(
    mr: PastMergeRequest, thread: Thread, team: Team, old: Entry | None, is_by_former_member: bool
) -> KeptThread:
    notes = [note for note in thread.replies if not marker_name(note.body)]
    members = [note for note in notes if team.is_person(note.author)]
    dismissal = find_dismissal(replace(thread, replies=tuple(members)), mr.author, team.is_person)
    replies: dict[int, Note] = {note.id: note for note in members}
    if old:
        outsiders = [note for note in notes if team.is_outsider(note.author)]
        replies |= remembered_replies(outsiders, old.replies, members)
        dismissal = dismissal or remembered_dismissal(thread, old, mr.author, team.has_member)
    kept_replies = tuple(replies[note.id] for note in notes if note.id in replies)
    had_acted = bool(old and old.outcome == "acted")
    return KeptThread(
        mr=mr,
        thread=replace(thread, replies=kept_replies),
        place=outcomes.place_of(thread.position),
        dismissal=dismissal,
        author_agreed=any(
            user == mr.author and (had_acted or team.is_person(user)) for user in thread.thumbs_up
        ),
        author_objected=bool(thread.marker and authors_objection(thread, mr.author)),
        explanation=explanation_in(thread, kept_replies, mr.author),
        stored=old,
        is_by_former_member=is_by_former_member,
    )


def change_entry(mr: PastMergeRequest, stored: Mapping[str, Entry]) -> Entry:
    old = stored.get(f"change:{mr.iid}")
    return Entry(
        id=f"change:{mr.iid}",
        kind="change",
        origin=ORIGIN,
        text=mr.title,
        keys=mr.paths or (old.keys if old else ()),  # GitLab may no longer have the diff
        url=mr.url,
        mr=mr.iid,
        author=mr.author.name if mr.author else "",
        created_at=mr.merged_at,
    )


def thread_entry(kept: KeptThread, files: Mapping[FileAt, list[str]]) -> Entry:
    mr, thread = kept.mr, kept.thread
    merged = files.get(kept.place.file, []) if kept.place else []
    fields = _finding(kept, thread.marker, merged) if thread.marker else _comment(kept, merged)
    fields = {"author": thread.first.author.name} | fields | _irreplaceable(kept, fields, merged)
    dismissal = kept.dismissal if fields["outcome"] == "dismissed" else None
    is_withdrawn = kept.explanation.led_to_withdrawal and not dismissal
    entry = Entry(
        id=entry_id(thread),
        origin=ORIGIN,
        url=thread.url,
        mr=mr.iid,
        mr_author=mr.author.name if mr.author else "",
        created_at=thread.first.created_at,
        settled_at=mr.merged_at,
        replies=tuple(Reply(author=note.author.name, body=note.body) for note in thread.replies),
        reason=dismissal.reason if dismissal else kept.explanation.text,
        dismissed_by=dismissal.by.id if dismissal else 0,
        is_objected_to=kept.author_objected and not (dismissal or is_withdrawn),
        is_withdrawn=is_withdrawn,
        reactions=reactions_of(thread),
        **fields,
    )
    return entry.without_code() if kept.is_in_secret_file else entry


def _irreplaceable(kept: KeptThread, fields: dict[str, Any], merged: list[str]) -> dict[str, Any]:
    """The fields of the stored entry that this reading cannot give again."""
    if kept.stored is None:
        return {}
    names = set(SAID) if kept.is_by_former_member else set()
    if kept.place is None:  # a damaged record comes without its position
        names |= {"path"} if not fields["path"] else set()
    if kept.place is None or (kept.wanted_file and not merged):  # or its commit is gone
        names |= {"code"} if not fields["code"] else set()
        is_unsettled = fields["outcome"] == "none" and not kept.author_objected
        names |= {"outcome"} if is_unsettled and kept.stored.outcome == "acted" else set()
    return kept.stored.model_dump(include=names)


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
    if kept.dismissal or kept.explanation.led_to_withdrawal:
        outcome = "dismissed"
    elif not kept.author_objected and (
        _led_to_change(kept, merged) or outcomes.quote_is_gone(finding, merged)
    ):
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
