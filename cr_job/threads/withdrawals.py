"""Findings that the reviewer took back. Each stays so while the code that refuted it does."""

from collections.abc import Sequence

from cr_core.comments.markers import Withdrawal
from cr_core.comments.thread import Thread
from cr_core.hashing import digest
from cr_job.domain.finding_identity import squeeze
from cr_job.domain.question import Refutation
from cr_job.domain.review import Finding, Review
from cr_job.threads.existing import ExistingThreads
from cr_job.threads.forge import Forge

PASSAGE_MARGIN = 2  # lines on each side of one that refutes a finding


def withdrawal_of(forge: Forge, refutation: Refutation, reviewed_sha: str | None) -> Withdrawal:
    head, passages = forge.version.head_sha, dict[str, list[str]]()
    for path, line in refutation.lines:
        passages.setdefault(path, []).append(_passage(_rows(forge.file_at(head, path)), line - 1))
    withdrawal = Withdrawal(
        reason=refutation.reason,
        head_sha=head,
        places=[key for finding in refutation.findings for key in _keys(finding, head)],
        passages=passages,
    )
    if reviewed_sha and reviewed_sha != head:
        withdrawal.is_fix = not _has_evidence(withdrawal, forge, reviewed_sha)
    return withdrawal


def withdrawal_in(
    forge: Forge, thread: Thread, findings: Sequence[Finding], review: Review, read: ExistingThreads
) -> Withdrawal | None:
    """The one that holds for the thread's findings. It notes in `read` what it had to look up."""
    head, ledger = review.head_sha or "", read.ledger
    is_same_head = ledger and ledger.review and ledger.review.head_sha == head
    known = ledger.has_evidence if ledger and is_same_head else {}
    for thread_id, note, marker in reversed(read.answers):
        withdrawal = marker.withdrawal
        if not (thread_id == thread.id and withdrawal and _covers(withdrawal, findings, head)):
            continue
        holds = withdrawal.head_sha == head or known.get(note.id)
        if holds is None:
            holds = _has_evidence(withdrawal, forge, head)
        read.has_evidence[note.id] = holds
        if holds:
            return withdrawal
    return None


def _covers(withdrawal: Withdrawal, findings: Sequence[Finding], head_sha: str) -> bool:
    """Not so once the fault has another copy, or its function or a caller has changed."""
    return all(not _keys(one, head_sha).isdisjoint(withdrawal.places) for one in findings)


def _has_evidence(withdrawal: Withdrawal, forge: Forge, sha: str) -> bool:
    for path, passages in withdrawal.passages.items():
        rows = _rows(forge.file_at(sha, path))
        if not {_passage(rows, index) for index in range(len(rows))}.issuperset(passages):
            return False
    return True


def _keys(finding: Finding, head_sha: str) -> set[str]:
    """Its place in one commit, and the code around it in any."""
    traced = sorted((snippet.file, snippet.code) for snippet in finding.trace)
    return {
        digest(head_sha, finding.file, finding.side, finding.line),
        digest(finding.file, squeeze(finding.quote), traced),
    }


def _rows(content: bytes | None) -> list[bytes]:
    return [row.rstrip() for row in (content or b"").split(b"\n")]


def _passage(rows: Sequence[bytes], index: int) -> str:
    return digest(rows[max(0, index - PASSAGE_MARGIN) : index + PASSAGE_MARGIN + 1])
