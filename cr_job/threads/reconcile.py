"""From a Review and what stands on the merge request, what should be done. Nothing is done here."""

from collections.abc import Collection
from dataclasses import dataclass, field

from cr_job.domain.finding_identity import is_convention, is_graver, squeeze
from cr_job.domain.review import Finding, Review, Suppressed
from cr_job.threads.discussion import Board, Thread
from cr_job.threads.ledger import Ledger
from cr_job.threads.pairing import covers, pair_up, raised_by_person

MAX_FIXED_LISTED = 200


@dataclass
class Plan:
    create: list[Finding] = field(default_factory=list)
    resolve: list[Thread] = field(default_factory=list)
    reopen: list[Thread] = field(default_factory=list)
    delete: list[Thread] = field(default_factory=list)  # doubles left by two jobs that raced


def threads_of(review: Review, board: Board) -> list[Thread | None]:
    """The thread of each finding: the bot's own, else one in which a person raised it."""
    own = pair_up(review.findings, board)
    # A finding is dismissed only in its own thread, so one that gates outlives a person's.
    unresolved = [thread for thread in board.threads if not thread.resolved]
    return [
        thread
        or raised_by_person(finding, unresolved if finding.gates(review.fail_on) else board.threads)
        for finding, thread in zip(review.findings, own, strict=True)
    ]


def reconcile(review: Review, board: Board, ledger: Ledger, closed_by_bot: Collection[str]) -> Plan:
    plan = Plan(delete=[*board.summaries[1:], *_doubles(board)])
    pairs = list(zip(review.findings, threads_of(review, board), strict=True))
    live = {thread.id for _, thread in pairs if thread}
    firm = {thread.id for finding, thread in pairs if thread and finding.is_established}
    unjudged = {file.path for file in review.files if file.status == "failed"}
    staying = []
    for thread, marker in board.own:
        if thread in plan.delete:
            continue
        if thread.resolved:
            if thread.id in firm and (thread.id in closed_by_bot or thread.resolved_by_push):
                plan.reopen.append(thread)
                staying.append(marker)
        elif thread.id in live or marker.file in unjudged:
            staying.append(marker)
        elif not thread.replies:
            plan.resolve.append(thread)

    for finding, existing in pairs:
        is_wanted = finding.is_established and finding.scope != "follow-up"
        if existing or not is_wanted or finding.fingerprint in ledger.offered:
            continue
        # Lesser threads from earlier pushes do not keep an urgent finding out.
        is_urgent = finding.severity == "critical" or finding.gates(review.fail_on)
        rivals = [one for one in staying if not (is_urgent and is_graver(finding, one))]
        if len(rivals) >= ledger.max_comments or (
            is_convention(finding)
            and sum(map(is_convention, rivals)) >= ledger.max_convention_comments
        ):
            continue
        if not any(covers(new.marker(), finding, new.end_line) for new in plan.create):
            plan.create.append(finding)
            staying.append(finding.marker())
    return plan


def with_history(review: Review, previous: Review | None, board: Board) -> Review:
    """Says of each finding when it was first seen, and lists the earlier ones that are gone."""
    earlier = previous.findings if previous else []
    seen = {_essence(finding): finding.first_seen for finding in earlier}
    threads = pair_up(review.findings, board)
    before = (previous and previous.head_sha) or review.head_sha
    findings = [
        finding.model_copy(
            update={
                "first_seen": seen.get(_essence(finding), before if thread else review.head_sha)
            }
        )
        for finding, thread in zip(review.findings, threads, strict=True)
    ]
    still_there = {_essence(finding) for finding in findings}
    still_there |= {_essence(held) for held in review.suppressed if held.verdict != "refuted"}
    live = {thread.marker.fingerprint for thread in threads if thread and thread.marker}
    unjudged = {file.path for file in review.files if file.status == "failed"}
    fixed = {
        finding.fingerprint: finding.model_copy(update={"trace": []})
        for finding in (*earlier, *(previous.fixed if previous else ()))
        if finding.is_established
        and _essence(finding) not in still_there
        and finding.fingerprint not in live
        and (finding.file not in unjudged or finding not in earlier)
    }
    return review.model_copy(
        update={"findings": findings, "fixed": list(fixed.values())[:MAX_FIXED_LISTED]}
    )


def with_threads(review: Review, board: Board) -> Review:
    """Links findings to their threads, and holds back those whose thread was dismissed."""
    findings, dismissed, dismissers = [], [], board.dismissers
    for finding, thread in zip(review.findings, threads_of(review, board), strict=True):
        finding = finding.model_copy(update={"thread_url": thread.url if thread else None})
        if thread and thread.id in dismissers:
            dismissed.append(Suppressed.of(finding, f"dismissed by {dismissers[thread.id]}"))
        else:
            findings.append(finding)
    return review.model_copy(
        update={"findings": findings, "suppressed": [*dismissed, *review.suppressed]}
    )


def _essence(finding: Finding) -> tuple[str, str]:
    """A fingerprint less the path, since a renamed file has the same faults."""
    return squeeze(finding.quote), finding.rule_id or finding.category


def _doubles(board: Board) -> list[Thread]:
    seen, doubles = set(), []
    for thread, marker in board.own:
        key = marker.fingerprint, marker.severity
        if key in seen and not thread.replies:
            doubles.append(thread)
        seen.add(key)
    return doubles
