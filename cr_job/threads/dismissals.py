"""What people made of the bot's threads. cr_core/comments/dismissal.py says whose word counts."""

from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from difflib import SequenceMatcher
from functools import partial

from cr_core.comments.dismissal import authors_objection, find_dismissal
from cr_core.comments.thread import Thread, User
from cr_core.runtime.slow_property import slow_property
from cr_job.domain.finding_identity import says_the_same
from cr_job.domain.review import Finding, Review
from cr_job.text.path_kinds import is_test
from cr_job.threads.existing import ExistingThreads
from cr_job.threads.forge import Forge, Push
from cr_job.threads.ledger import Ledger
from cr_job.threads.pairing import own_threads
from cr_job.threads.withdrawals import withdrawal_in

RENAMED_FILE_SIMILARITY = 0.8  # the share of its lines that a file keeps
MOST_RENAME_CANDIDATES = 5
_MODEL_STEPS = ("find", "trace", "verify", "deadline")


def with_dismissals(forge: Forge, review: Review, existing: ExistingThreads) -> ExistingThreads:
    history = _FaultHistory(forge, review, existing)
    about = history.findings[0]
    gating = [t for t, _ in existing.own if any(one.gates(review.fail_on) for one in about[t.id])]
    thumbs_down = forge.thumbs_down(gating) if any(about.values()) else {}
    read = ExistingThreads(
        [], existing.summaries, existing.ledger, existing.answers, stood_at=history.known
    )

    def is_member(user: User) -> bool:
        return user != forge.bot and forge.is_member(user)

    for listed in existing.threads:
        thread = replace(listed, thumbs_down=thumbs_down.get(listed.first.id, ()))
        resolved_at = None if history.was_closed_by_job(thread) else thread.resolved_at
        has_response = thread.replies or thread.answers or thread.thumbs_down or resolved_at
        if not (thread.marker and has_response):
            read.threads.append(thread)
            continue
        renamed = thread.marker.model_copy(update={"file": history.path_in(thread, 0)})
        read.threads.append(replace(thread, marker=renamed))
        author, stood_at = forge.version.author, partial(history.stood_at, thread)
        if dismissal := find_dismissal(thread, author, is_member, stood_at):
            read.dismissed_by[thread.id] = dismissal.by.name
        elif withdrawal := withdrawal_in(forge, thread, about[thread.id], review, read):
            read.withdrawn[thread.id] = withdrawal.reason
        elif (
            about[thread.id]
            and listed not in gating
            and authors_objection(thread, author, stood_at)
        ):
            read.disputed.add(thread.id)
        elif resolved_at:
            read.resolved_by_people.add(thread.id)
            if not stood_at(resolved_at) and history.stands_now(thread):
                read.resolved_as_fixed.add(thread.id)
    return read


class _FaultHistory:
    """People also resolve a thread, or say "works as intended", because the fault was fixed."""

    def __init__(self, forge: Forge, review: Review, existing: ExistingThreads) -> None:
        self._forge, self._existing = forge, existing
        self._ledger = ledger = existing.ledger or Ledger()
        self._reviews = [review, *filter(None, [ledger.review])]
        self._paths: dict[tuple[str, int], str] = {}
        self.known = {thread: list(times) for thread, times in ledger.stood_at.items()}

    def stood_at(self, thread: Thread, time: datetime) -> bool:
        """Whether a review found its fault, in its own file, in the commit that was head then."""
        if time in self.known.get(thread.id, ()):
            return True
        faulty = {self._head_at(thread.first.created_at), *self._faulty_heads(thread)}
        if self._head_at(time) not in faulty:
            return False
        self.known.setdefault(thread.id, []).append(time)
        return True

    def stands_now(self, thread: Thread) -> bool:
        return self._reviews[0].head_sha in self._faulty_heads(thread)

    def path_in(self, thread: Thread, age: int) -> str:
        """The name of the thread's file in this review (0) or in the one before (1)."""
        if (thread.id, age) not in self._paths:
            head, findings = self._reviews[age].head_sha or "", self.findings[age][thread.id]
            self._paths[thread.id, age] = _path_at(self._forge, head, thread, findings)
        return self._paths[thread.id, age]

    def was_closed_by_job(self, thread: Thread) -> bool:
        return thread.resolver == self._forge.bot and thread.id in self._ledger.closed

    def _head_at(self, time: datetime) -> str | None:
        return next((push.head_sha for push in self._pushes if push.time <= time), None)

    @slow_property
    def _pushes(self) -> list[Push]:
        return self._forge.pushes()

    @slow_property
    def findings(self) -> list[dict[str, list[Finding]]]:
        """Of this review, and of the one before: by thread id."""
        return [findings_by_thread(review, self._existing) for review in self._reviews]

    def _faulty_heads(self, thread: Thread) -> set[str | None]:
        return {
            review.head_sha
            for age, review in enumerate(self._reviews)
            for finding in self.findings[age][thread.id]
            if _was_found(finding, review)
            and (finding.advisory or finding.file == self.path_in(thread, age))
        }


def _was_found(finding: Finding, review: Review) -> bool:
    """Else it was only carried over from an earlier push, and may have been fixed."""
    if any(file.path == finding.file and file.status == "failed" for file in review.files):
        return False
    has_verified = review.model and not any(map(review.has_failed, _MODEL_STEPS))
    return finding.is_established and (finding.detector != "model" or bool(has_verified))


def findings_by_thread(review: Review, existing: ExistingThreads) -> dict[str, list[Finding]]:
    """Those that a thread has, and those that it would have if the other threads were dismissed."""
    findings = [*review.findings, *(one for one in review.suppressed if one.is_duplicate)]
    paired, by_thread = own_threads(findings, existing), defaultdict(list)
    for thread, marker in existing.own:
        alone = own_threads(findings, ExistingThreads([thread]))
        for finding, has, would_have in zip(findings, paired, alone, strict=True):
            if has is thread or (would_have and says_the_same(finding, marker)):
                by_thread[thread.id].append(finding)
    return by_thread


def _path_at(forge: Forge, head: str, thread: Thread, findings: list[Finding]) -> str:
    """What people said follows its file through a rename, but not its code into another file."""
    assert thread.marker
    first, paths, last_seen = thread.marker.file, {one.file for one in findings}, thread.position
    if not (paths and last_seen) or first in paths or forge.file_at(head, first) is not None:
        return first
    before = forge.file_at(last_seen.head_sha, last_seen.new_path or first) or b""
    for path in sorted(paths)[:MOST_RENAME_CANDIDATES] if before else ():
        has_left_the_tests = is_test(first) and not is_test(path)
        after = b"" if has_left_the_tests else forge.file_at(head, path) or b""
        matcher = SequenceMatcher(None, before.splitlines(), after.splitlines())
        if matcher.quick_ratio() >= RENAMED_FILE_SIMILARITY:
            return path
    return first
