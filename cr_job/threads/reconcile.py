"""From a Review and the existing threads, what to post, resolve and reopen. Nothing is written."""

from dataclasses import dataclass, field

from cr_core.comments.markers import FindingMarker
from cr_core.comments.thread import Thread, User
from cr_core.playbook.rule import RULE_PREFIX
from cr_job.domain.finding_identity import (
    code_and_kind,
    is_convention,
    is_covered_by,
    is_duplicate,
    is_graver,
    is_other_fault,
)
from cr_job.domain.review import Finding, Review, Suppressed
from cr_job.text.wording import Wording
from cr_job.threads.existing import ExistingThreads
from cr_job.threads.ledger import Ledger
from cr_job.threads.pairing import own_threads, threads_of

MAX_FIXED_LISTED = 200


@dataclass
class Plan:
    create: list[Finding] = field(default_factory=list)
    resolve: list[Thread] = field(default_factory=list)
    reopen: list[Thread] = field(default_factory=list)
    delete: list[Thread] = field(default_factory=list)  # doubles left by two jobs that raced


def reconcile(review: Review, existing: ExistingThreads, ledger: Ledger, bot: User) -> Plan:
    plan = Plan(delete=[*existing.summaries[1:], *_doubles(existing)])
    pairs = list(zip(review.findings, threads_of(review, existing), strict=True))
    with_finding = {thread.id for _, thread in pairs if thread}
    established = {thread.id for finding, thread in pairs if thread and finding.is_established}
    failed_files = {file.path for file in review.files if file.status == "failed"}
    open_threads = []
    for thread, marker in existing.own:
        if thread in plan.delete:
            continue
        if existing.is_settled(thread):
            # Only once: if it is open again, a person wants it so.
            if not thread.resolved and thread.id not in ledger.closed:
                plan.resolve.append(thread)
        elif thread.resolved:
            has_returned = thread.id in existing.resolved_as_fixed
            if thread.id in established and (
                has_returned or _was_resolved_automatically(thread, ledger, bot)
            ):
                plan.reopen.append(thread)
                open_threads.append(marker)
        elif (
            thread.id in with_finding
            or marker.file in failed_files
            or _is_unchecked(marker, review)
        ):
            open_threads.append(marker)
        elif not thread.replies:
            plan.resolve.append(thread)

    deleted_or_refused = set(ledger.offered) - {marker.fingerprint for _, marker in existing.own}

    def can_share(finding: Finding, new: Finding) -> bool:
        return (
            is_covered_by(finding, new.marker(), new.end_line)
            and existing.may_share_between(finding, new.file)
            and not is_other_fault(finding, new)
        )

    for finding, its_thread in pairs:
        is_wanted = finding.needs_thread(review.fail_on)
        if its_thread or not is_wanted or finding.fingerprint in deleted_or_refused:
            continue
        if _is_within_caps(finding, open_threads, review, ledger) and not any(
            can_share(finding, new) for new in plan.create
        ):
            plan.create.append(finding)
            open_threads.append(finding.marker())
    return plan


def with_duplicates_restored(review: Review, existing: ExistingThreads) -> Review:
    """A duplicate may be another fault, so it comes back once what stood for it is dismissed."""
    duplicates = [one for one in review.suppressed if one.is_duplicate]
    if not (duplicates and existing.own):
        return review
    threads = own_threads([*review.findings, *duplicates], existing)
    shown = list(zip(review.findings, threads, strict=False))
    standing = [one for one, thread in shown if not (thread and existing.is_lifted(thread))]
    taken, restored = {thread.id for _, thread in shown if thread}, []
    for duplicate, thread in zip(duplicates, threads[len(shown) :], strict=True):
        if thread and existing.is_lifted(thread):
            continue
        has_own_thread = thread and thread.id not in taken
        if has_own_thread or not any(is_duplicate(duplicate, one) for one in standing):
            restored.append(duplicate)
            standing.append(duplicate)
    # Its suggestion was never checked.
    findings = [Finding(**dict(one) | {"suggestion": None}) for one in restored]
    suppressed = [one for one in review.suppressed if one not in restored]
    return review.model_copy(
        update={"findings": [*findings, *review.findings], "suppressed": suppressed}
    )


def with_history(review: Review, previous: Review | None, existing: ExistingThreads) -> Review:
    """Says of each finding when it was first seen, and lists the earlier ones that are gone."""
    earlier = previous.findings if previous else []
    first_seen = {code_and_kind(finding): finding.first_seen for finding in earlier}
    threads = own_threads(review.findings, existing)
    previous_head = (previous and previous.head_sha) or review.head_sha
    findings = []
    for finding, thread in zip(review.findings, threads, strict=True):
        sha = first_seen.get(code_and_kind(finding), previous_head if thread else review.head_sha)
        findings.append(finding.model_copy(update={"first_seen": sha}))
    not_refuted = (finding for finding in review.suppressed if finding.verdict != "refuted")
    still_there = {code_and_kind(finding) for finding in (*findings, *not_refuted)}
    still_posted = {thread.marker.fingerprint for thread in threads if thread and thread.marker}
    failed_files = {file.path for file in review.files if file.status == "failed"}
    fixed = {
        finding.fingerprint: finding.model_copy(update={"trace": []})
        for finding in (*earlier, *(previous.fixed if previous else ()))
        if finding.is_established
        and code_and_kind(finding) not in still_there
        and finding.fingerprint not in still_posted
        and not (finding in earlier and _is_unchecked(finding, review))
        and (finding.file not in failed_files or finding not in earlier)
    }
    return review.model_copy(
        update={"findings": findings, "fixed": list(fixed.values())[:MAX_FIXED_LISTED]}
    )


def with_threads(review: Review, existing: ExistingThreads) -> Review:
    """Links findings to their threads, and suppresses those that were dismissed or withdrawn."""
    findings, dismissed, names = [], [], existing.dismissed_by
    for finding, thread in zip(review.findings, threads_of(review, existing), strict=True):
        if thread:
            is_disputed = thread.id in existing.disputed
            finding = finding.model_copy(
                update={"thread_url": thread.url, "is_disputed": is_disputed}
            )
        if thread and thread.id in names:
            dismissed.append(Suppressed.of(finding, f"dismissed by {names[thread.id]}"))
        elif thread and thread.id in existing.withdrawn:
            say, why = Wording(review.language), existing.withdrawn[thread.id]
            refuted = finding.model_copy(update={"verdict": "refuted", "verification": why})
            dismissed.append(Suppressed.of(refuted, say("withdrawn", why=why)))
        else:
            findings.append(finding)
    return review.model_copy(
        update={"findings": findings, "suppressed": [*dismissed, *review.suppressed]}
    )


def _is_unchecked(finding: Finding | FindingMarker, review: Review) -> bool:
    """An unfinished review may not have had the playbook, or the time to run its patterns."""
    return review.status != "complete" and (finding.rule_id or "").startswith(RULE_PREFIX)


def _was_resolved_automatically(thread: Thread, ledger: Ledger, bot: User) -> bool:
    """The token may be a person's own. Then only the ledger tells the job's doing from theirs."""
    by_bot_account = bot.is_bot and thread.resolver == bot
    by_job = thread.id in ledger.closed and thread.resolver in (bot, None)
    return thread.resolved_by_push or by_bot_account or by_job


def _is_within_caps(
    finding: Finding, open_threads: list[FindingMarker], review: Review, ledger: Ledger
) -> bool:
    """For an urgent finding, open threads on less severe ones do not count against the caps."""
    is_urgent = finding.severity == "critical" or finding.gates(review.fail_on)
    counted = [one for one in open_threads if not (is_urgent and is_graver(finding, one))]
    conventions = sum(map(is_convention, counted))
    if is_convention(finding) and conventions >= ledger.max_convention_comments:
        return False
    return len(counted) < ledger.max_comments


def _doubles(existing: ExistingThreads) -> list[Thread]:
    seen, doubles = set(), []
    for thread, marker in existing.own:
        key = marker.fingerprint, marker.severity, marker.message
        if key in seen and not thread.replies:
            doubles.append(thread)
        seen.add(key)
    return doubles
