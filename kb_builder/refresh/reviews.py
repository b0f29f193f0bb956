"""The entries that record how a merge request was reviewed, from its ledger and its threads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from cr_core.comments.markers import marker_name, reveal
from cr_core.comments.thread import Thread
from cr_core.hashing import digest
from cr_core.knowledge.entry import Entry
from cr_core.knowledge.review_record import ReviewRecord, Status
from kb_builder.refresh import fates, outcomes
from kb_builder.refresh.gitlab import FileAt, PastMergeRequest
from kb_builder.refresh.ledger import Finding, Ledger
from kb_builder.refresh.threads import ORIGIN, Team, entry_id


@dataclass(frozen=True)
class PastReview:
    mr: PastMergeRequest
    summary: Thread | None
    ledger: Ledger
    waved_through: frozenset[str]  # the ids of threads that a reviewer resolved before the merge

    @staticmethod
    def of(mr: PastMergeRequest, team: Team, stored: Mapping[str, Entry]) -> "PastReview":
        """A summary that was trusted stays so while it is unchanged, as after a new token."""
        old = stored.get(f"review:{mr.iid}")
        known = old.review.summary_hash if old and old.review else None
        resolved = frozenset(entry_id(t) for t in mr.threads if _was_waved_through(t, mr, team))
        for thread in sorted(mr.threads, key=lambda thread: thread.first.id):
            author, body = thread.first.author, thread.first.body
            if marker_name(body) == "ledger" and (
                digest(body) == known or (author != mr.author and team.posts_findings(author))
            ):
                return PastReview(mr, thread, reveal(body, Ledger) or Ledger(), resolved)
        return PastReview(mr, None, Ledger(), resolved)

    @property
    def _is_of_merged_commit(self) -> bool:
        review = self.ledger.review
        return not (review and self.mr.head_sha) or review.head_sha == self.mr.head_sha

    @property
    def wanted_files(self) -> list[FileAt]:
        """Where the findings may have been fixed after the last review."""
        if self._is_of_merged_commit or not self.ledger.review:
            return []
        return [(self.mr.head_sha, finding.file) for finding in self.ledger.review.findings]

    @property
    def _status(self) -> Status:
        if not (review := self.ledger.review):
            has_passed = self.ledger.verdict.startswith(("exit 0", "exit 1"))
            return "complete" if has_passed else "incomplete"
        if review.status != "complete":
            return "incomplete"
        return "complete" if self._is_of_merged_commit else "outdated"

    def entries(
        self, findings: Sequence[Entry], files: Mapping[FileAt, list[str]]
    ) -> Iterator[Entry]:
        """`findings` are the entries of threads, among which are this merge request's."""
        mr, review = self.mr, self.ledger.review
        threads = [finding for finding in findings if finding.mr == mr.iid]
        status = self._status if self.summary or threads else "not_reviewed"

        def is_gone(finding: Finding) -> bool:
            merged = files.get((mr.head_sha, finding.file), [])
            return not self._is_of_merged_commit and outcomes.quote_is_gone(finding, merged)

        fated = [
            one._replace(fate="dismissed")
            if one.fate == "unfixed" and one.finding.id in self.waved_through
            else one
            for one in fates.fates(threads, self.ledger, status == "complete", is_gone)
        ]
        failed = (step.name for step in (review.steps if review else ()) if step.status == "failed")
        record = ReviewRecord(
            status=status,
            failed_step=next(failed, "review") if review and review.status != "complete" else "",
            language=review.language if review else "",
            spent=self.ledger.spent.or_at_least(review.usage if review else None),
            counts=fates.count(fated),
            summary_hash=digest(self.summary.first.body) if self.summary else "",
        )
        url = self.summary.url if self.summary else mr.url
        entry = Entry(
            id=f"review:{mr.iid}",
            kind="review",
            text="",
            origin=ORIGIN,
            url=url,
            mr=mr.iid,
            created_at=mr.merged_at,
        )
        yield entry.model_copy(update={"review": record})
        unfixed = (one.finding for one in fated if one.is_serious_and_unfixed)
        for number, finding in enumerate(unfixed, 1):
            shown = {"text", "path", "category", "severity", "rule_id", "is_objected_to"}
            own = {
                "id": f"unfixed:{mr.iid}:{number}",
                "kind": "unfixed",
                "url": finding.url or url,
                "keys": () if finding.id == fates.NO_THREAD else (finding.id,),
            }
            yield entry.model_copy(update=finding.model_dump(include=shown) | own)


def _was_waved_through(thread: Thread, mr: PastMergeRequest, team: Team) -> bool:
    """To resolve a thread whose fault stands is to dismiss it, as at the gate.

    Membership is not asked: GitLab lets no outsider do that, and the member may have left since.
    """
    resolver, time = thread.resolver, thread.resolved_at
    if not (resolver and time) or thread.resolved_by_push or time > mr.merged_at:
        return False
    return resolver not in (mr.author, thread.first.author) and not team.is_bot(resolver)
