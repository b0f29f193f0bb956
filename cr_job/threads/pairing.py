"""Which thread, if any, is already about a finding."""

from collections.abc import Sequence

from cr_core.comments.markers import FindingMarker, marker_name
from cr_core.comments.thread import Thread
from cr_job.domain import finding_identity as identity
from cr_job.domain.review import Finding, Review
from cr_job.threads.existing import ExistingThreads


def threads_of(review: Review, existing: ExistingThreads) -> list[Thread | None]:
    """The thread of each finding: the bot's own, else one in which a person raised it."""
    by_people = [t for t in existing.threads if not (t.marker or marker_name(t.first.body))]
    unresolved = [thread for thread in by_people if not thread.resolved]

    def raised_by_person(finding: Finding) -> Thread | None:
        # A finding can be dismissed only in the bot's thread. So one that gates needs such a
        # thread once the person's is resolved.
        threads = unresolved if finding.gates(review.fail_on) else by_people
        return next((t for t in threads if identity.is_raised_by_person(finding, t)), None)

    pairs = zip(review.findings, own_threads(review.findings, existing), strict=True)
    return [thread or raised_by_person(finding) for finding, thread in pairs]


def own_threads(findings: Sequence[Finding], existing: ExistingThreads) -> list[Thread | None]:
    """For each finding, the bot's thread on it. Several findings may share one."""
    own = existing.own
    opened_for = {
        thread.id: finding
        for thread, marker in own
        for finding in findings
        if identity.is_posted_as(finding, marker)
    }

    def may_pair(finding: Finding, thread: Thread, marker: FindingMarker) -> bool:
        owner = opened_for.get(thread.id)
        if owner and identity.is_other_fault(finding, owner):
            return False
        if thread.id in existing.resolved_by_people:  # it no longer speaks for other files
            return finding.advisory or finding.file == marker.file
        return not existing.is_settled(thread) or identity.shares_dismissal(finding, marker)

    def on_same_code(finding: Finding) -> Thread | None:
        fitting = [
            (thread, marker)
            for thread, marker in own
            if identity.is_posted_as(finding, marker)
            or identity.is_covered_by(finding, marker, thread.line)
            if may_pair(finding, thread, marker)
            and existing.may_share_between(finding, marker.file)
        ]
        return min(fitting, key=lambda pair: _misfit(finding, pair[1]))[0] if fitting else None

    threads = [on_same_code(finding) for finding in findings]
    taken = {
        thread.id
        for finding, thread in zip(findings, threads, strict=True)
        if thread and thread.marker and thread.marker.file == finding.file
    }
    # A thread whose own code is gone may be about code that was since edited, moved or renamed.
    for thread, marker in own:
        if thread.id in taken:
            continue
        has_stayed = (
            not thread.line_changed and thread.position and thread.position.new_path == marker.file
        )
        for index, finding in enumerate(findings):
            if has_stayed and not existing.may_share_between(finding, marker.file):
                continue
            is_successor = threads[index] is None and identity.is_edited_form_of(finding, marker)
            if is_successor and may_pair(finding, thread, marker):
                threads[index] = thread
    return threads


def _misfit(finding: Finding, marker: FindingMarker) -> tuple[bool, bool, bool]:
    return (
        not identity.is_posted_as(finding, marker),
        finding.file != marker.file,
        not identity.says_the_same(finding, marker),
    )
