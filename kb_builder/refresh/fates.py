"""What had become of each finding of a merge request when it was merged.

The last review says what was still wrong, since a changed line need not be a fix, and a fix need
not touch the line. The threads say what was dismissed.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from cr_core.knowledge.entry import Entry
from cr_core.knowledge.review_record import Counted, Fate
from kb_builder.refresh.ledger import Finding, Ledger, Review

SERIOUS = ("critical", "high")
NO_THREAD = "no thread"  # in place of the id of a finding that was only listed in the summary


class Fated(NamedTuple):
    finding: Entry
    fate: Fate

    @property
    def is_serious_and_unfixed(self) -> bool:
        return self.fate == "unfixed" and self.finding.severity in SERIOUS


def fates_of_threads(threads: Iterable[Entry]) -> list[Fated]:
    """With no review to go by."""
    return [Fated(thread, _fate_of_thread(thread) or "unfixed") for thread in threads]


def fates(
    threads: Sequence[Entry], ledger: Ledger, is_final: bool, is_gone: Callable[[Finding], bool]
) -> list[Fated]:
    """`is_final`: the review is complete, and of the merged commit. `is_gone`: from that commit."""
    if not (review := ledger.review):
        return fates_of_threads(threads)
    standing = list(zip(review.findings, _standing_threads(review, ledger, threads), strict=True))
    taken = {thread.id for _, thread in standing if thread}
    rest = [thread for thread in threads if thread.id not in taken]
    withdrawn = {f"note:{note}" for note in ledger.withdrawn_notes}

    def of_standing(finding: Finding, thread: Entry | None) -> Fate:
        if thread and _fate_of_thread(thread) == "dismissed":
            return "dismissed"
        is_doubted = not finding.is_counted and finding.verdict != "unverified"
        # A withdrawal lapses with its evidence, which only the ledger knows.
        if is_doubted or (thread and thread.id in withdrawn):
            return "withdrawn"
        return "fixed" if is_gone(finding) else "unfixed"

    found = [
        Fated(_as_entry(finding, thread), of_standing(finding, thread))
        for finding, thread in standing
        if finding.is_counted or thread
    ]
    return [*found, *_no_longer_reported(review, rest, is_final)]


def count(fated: Iterable[Fated]) -> tuple[Counted, ...]:
    alike = Counter((f.severity, f.rule_id, f.category, f.models, fate) for f, fate in fated)
    return tuple(Counted(*key, findings) for key, findings in sorted(alike.items()))


def _no_longer_reported(
    review: Review, threads: Sequence[Entry], is_final: bool
) -> Iterator[Fated]:
    held_back = {one.fingerprint for one in review.suppressed}
    fixed = [one for one in review.fixed if one.is_counted and one.fingerprint not in held_back]
    of_fixed = _pair(fixed, threads, _ANY_LIKENESS)
    fixed_ids = {thread.id for thread in of_fixed if thread}
    others = [thread for thread in threads if thread.id not in fixed_ids]
    of_held = _pair(review.suppressed, others, _CLOSE_LIKENESS)
    withdrawn = {thread.id for thread in of_held if thread}
    for thread in threads:
        fate = _fate_of_thread(thread)
        if fate != "dismissed" and thread.id in withdrawn:
            fate = "withdrawn"
        elif not fate and thread.id in fixed_ids:
            fate = "fixed"
        yield Fated(thread, fate or ("withdrawn" if is_final else "unfixed"))
    for finding, its_thread in zip(fixed, of_fixed, strict=True):
        if not its_thread:
            yield Fated(_as_entry(finding, None), "fixed")


def _fate_of_thread(thread: Entry) -> Fate | None:
    named: dict[str, Fate] = {"acted": "fixed", "dismissed": "dismissed"}
    return "withdrawn" if thread.is_withdrawn else named.get(thread.outcome)


def _standing_threads(
    review: Review, ledger: Ledger, threads: Sequence[Entry]
) -> list[Entry | None]:
    """A ledger of an earlier release does not name them."""
    if ledger.thread_notes is None or len(ledger.thread_notes) != len(review.findings):
        return _pair(review.findings, threads, _ANY_LIKENESS)
    by_id = {thread.id: thread for thread in threads}
    return [by_id.get(f"note:{note}") for note in ledger.thread_notes]


_Likeness = Callable[[Entry], object]
_CLOSE_LIKENESS: tuple[_Likeness, ...] = (
    lambda one: (one.path, one.code, one.text),
    lambda one: (one.path, one.code, one.rule_id, one.category),
    lambda one: (one.path, one.text),
)
# Edited and worded anew. A dismissal is never stretched so far.
_ANY_LIKENESS: tuple[_Likeness, ...] = (
    *_CLOSE_LIKENESS,
    lambda one: (one.path, one.rule_id, one.category, one.severity, one.outcome == "dismissed"),
)


def _pair(
    findings: Sequence[Finding], threads: Sequence[Entry], likenesses: Sequence[_Likeness]
) -> list[Entry | None]:
    """Each finding's thread, the closest likenesses first. No thread is given twice."""
    paired: list[Entry | None] = [None] * len(findings)
    entries, free = [_as_entry(finding, None) for finding in findings], list(threads)
    for likeness in likenesses:
        for index, entry in enumerate(entries):
            alike = (thread for thread in free if likeness(thread) == likeness(entry))
            if not paired[index] and (thread := next(alike, None)):
                paired[index] = thread
                free.remove(thread)
    return paired


def _as_entry(finding: Finding, thread: Entry | None) -> Entry:
    """As the last review has it, with what only its thread knows."""
    fields = {
        "text": finding.message,
        "path": finding.file,
        "code": finding.quote,
        "category": finding.category,
        "severity": finding.severity,
        "rule_id": finding.rule_id or "",
        "models": tuple(finding.models),
    }
    return (thread or Entry(id=NO_THREAD, kind="finding", text="")).model_copy(update=fields)
