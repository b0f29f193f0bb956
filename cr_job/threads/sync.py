"""One run on a merge request: read it, answer people, review what is new, and post."""

import asyncio
import logging
import time
import uuid
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Protocol

from cr_core.errors import ForgeError
from cr_core.git.diff import FileDiff
from cr_core.hashing import digest
from cr_core.llm.usage import Usage
from cr_core.runtime.slow_property import slow_property
from cr_job.domain.change import Change
from cr_job.domain.review import Finding, Review, Step
from cr_job.domain.review_state import CarriedFinding, ReviewState, StateSoFar
from cr_job.domain.steps import FETCH_STEP, SUPERSEDED
from cr_job.engine.background import BackgroundThread
from cr_job.engine.new_review import new_review, now
from cr_job.team.config import Config
from cr_job.team.layers import Team
from cr_job.threads import comments
from cr_job.threads.conversation import Answerer, Conversation
from cr_job.threads.dismissals import with_dismissals
from cr_job.threads.existing import ExistingThreads, read_existing
from cr_job.threads.forge import Forge
from cr_job.threads.ledger import Ledger
from cr_job.threads.pairing import threads_of
from cr_job.threads.progress import ProgressKeeper
from cr_job.threads.publish import publish_summary, publish_threads
from cr_job.threads.reading_time import reading_time
from cr_job.threads.reconcile import (
    Plan,
    reconcile,
    with_duplicates_restored,
    with_history,
    with_threads,
)
from cr_job.threads.skipping import Skipping, skipping

log = logging.getLogger(__name__)


class Reviewer(Answerer, Protocol):
    """The engine, with its model client and its knowledge."""

    def setup_hash(self) -> str:
        """Of all that decides a review, apart from the merge request's commits."""

    async def still_uses(self, model: str | None) -> bool: ...

    async def has_playbook(self, playbook_hash: str) -> bool:
        """Whether the rules that people wrote into the knowledge base are still those."""

    def warm_up(self) -> None:
        """Starts to load what a review will need, and returns at once."""

    async def review(
        self, change: Change, state: ReviewState, so_far: StateSoFar
    ) -> tuple[Review, ReviewState]: ...


class SyncResult(NamedTuple):
    review: Review
    has_news: bool = False  # the verdict is not the one that was last posted
    unanswered: bool = False  # a note still waits for its answer, so run again later
    remembered: str = ""  # a hash of the MR's "remember" rules; a new one calls for a refresh


async def sync_review(
    forge: Forge, reviewer: Reviewer, *, post: bool, may_skip: bool
) -> SyncResult:
    """`may_skip` lets a draft or the skip label stop the review, as suits an automatic run."""
    worker = BackgroundThread()  # the forge's calls block
    conversation = Conversation(forge, reviewer, worker, post)
    try:
        async with reading_time(reviewer.options):
            existing = await worker.run(lambda: read_existing(forge))
        existing = await conversation.catch_up(existing)
        run = _SyncRun(forge, reviewer, post, worker, conversation)
        result = await run.review(existing, may_skip)
        await conversation.save_passed_over()
        return result._replace(
            unanswered=conversation.is_behind, remembered=conversation.remembered
        )
    finally:
        worker.stop()


async def _is_current(stored: Review | None, existing: ExistingThreads, reviewer: Reviewer) -> bool:
    """Whether the model and the playbook that made the stored review are still in use."""
    if not (stored and await reviewer.still_uses(stored.model)):
        return False
    return not stored.model or await reviewer.has_playbook(_earlier_state(existing).playbook)


async def _unless_superseded(
    reviewer: Reviewer, change: Change, state: ReviewState, keeper: ProgressKeeper
) -> tuple[Review, ReviewState] | None:
    reviewing = asyncio.create_task(reviewer.review(change, state, keeper.so_far))
    watching = asyncio.create_task(keeper.wait_for_newer_push())
    try:
        await asyncio.wait((reviewing, watching), return_when=asyncio.FIRST_COMPLETED)
        return reviewing.result() if reviewing.done() else watching.result()
    finally:
        reviewing.cancel()
        watching.cancel()
        await asyncio.wait((reviewing, watching))


class _SyncRun:
    def __init__(
        self,
        forge: Forge,
        reviewer: Reviewer,
        post: bool,
        worker: BackgroundThread,
        conversation: Conversation,
    ) -> None:
        self._forge, self._reviewer, self._options = forge, reviewer, reviewer.options
        self._post, self._worker, self._conversation = post, worker, conversation
        self._started = time.monotonic()
        self._skipping = Skipping()

    @slow_property
    def _inputs(self) -> str:
        # The three commits fix the diff, the code around it, and the team's rules and settings.
        version, policy = self._forge.version, self._forge.policy_revision()
        commits = version.base_sha, version.target_sha, version.head_sha
        groups = version.url if policy else ""  # a project that is moved gets other layers
        setup = self._reviewer.setup_hash(), policy, groups
        return digest(*commits, version.target_branch, version.issue_numbers, *setup)

    async def review(self, existing: ExistingThreads, may_skip: bool) -> SyncResult:
        forge, reviewer, worker = self._forge, self._reviewer, self._worker
        is_requested = bool(self._conversation.review_requests)
        async with reading_time(self._options):
            stored = await worker.run(lambda: self.stored_review(existing.ledger))
            is_current = await _is_current(stored, existing, reviewer)
        may_replay = is_current and not is_requested
        if may_replay and (replayed := await worker.run(lambda: self.replay(existing))):
            return replayed

        async with reading_time(self._options):
            outline = await worker.run(forge.change_outline)
            team = await worker.run(lambda: Team.of(outline, reviewer.options))
            config = team.config
            if may_skip and not is_requested:
                self._skipping = await worker.run(lambda: skipping(forge, team))
            if reason := self._skipping.reason:
                steps = [Step(name="select", status="skipped", cause=reason)]
                return SyncResult(
                    new_review(outline, config, reviewer.options, steps, notices=[reason])
                )
            if self._post and not existing.summaries:
                await worker.run(forge.check_can_post)
            if not existing.ledger:  # with a ledger, it may turn out that no hunk is new
                reviewer.warm_up()
            change = await worker.run(lambda: self._conversation.change)
        return await self._review_anew(existing, change, config, is_current and is_requested)

    async def _review_anew(
        self, existing: ExistingThreads, change: Change, config: Config, is_repeat: bool
    ) -> SyncResult:
        """`is_repeat`: a complete review of this commit stands unless this one is complete too."""
        forge, worker, conversation = self._forge, self._worker, self._conversation
        state = _earlier_state(existing)
        if conversation.review_requests:  # its findings stay: only a refutation takes one away
            state = state.model_copy(update={"hunks": []})
        saves = self._post and not is_repeat
        keeper = ProgressKeeper(forge, worker, existing, config.language, saves)
        try:
            async with conversation.listening():
                made = await _unless_superseded(self._reviewer, change, state, keeper)
            if not made:
                unfinished = new_review(change, config, self._options, [])
                result = SyncResult(unfinished.failed("publish", SUPERSEDED))
            elif (
                is_repeat
                and made[0].status != "complete"
                and (replayed := await worker.run(lambda: self.replay(read_existing(forge))))
            ):
                return replayed
            else:
                result = await worker.run(
                    lambda: self.conclude(existing, *made, config, change.files)
                )
        except BaseException:
            await keeper.save_before_exit()
            raise
        if result.review.has_failed("publish"):
            await keeper.save()
        else:
            await conversation.report_review(result.review)
        return result

    def stored_review(self, ledger: Ledger | None) -> Review | None:
        """The ledger's review, if it is complete and was made from the same inputs."""
        if self._options.full or not (ledger and ledger.review and ledger.inputs == self._inputs):
            return None
        if any(step.name == FETCH_STEP for step in ledger.review.steps):  # it may work now
            return None
        is_labelled = self._forge.version.has_label(ledger.skip_label)
        return ledger.review if ledger.review.status == "complete" and not is_labelled else None

    def replay(self, existing: ExistingThreads) -> SyncResult | None:
        """The stored review with today's dismissals, or None if a new thread must be posted."""
        assert existing.ledger and existing.ledger.review
        ledger, review = existing.ledger, existing.ledger.review
        existing = with_dismissals(self._forge, review, existing)
        review = with_duplicates_restored(review, existing)
        plan = reconcile(review, existing, ledger, self._forge.bot)
        if self._post and plan.create:  # that needs the diff
            return None
        log.info("nothing has changed since the last review")
        renewed = {"review_id": uuid.uuid4().hex, "timestamp": now(), "usage": Usage()}
        result = self._publish(existing, review, ledger, plan, [])
        return result._replace(review=result.review.model_copy(update=renewed))

    def conclude(
        self,
        existing: ExistingThreads,
        review: Review,
        state: ReviewState,
        config: Config,
        files: Sequence[FileDiff],
    ) -> SyncResult:
        """Posts a new review. People and other jobs may have written while it was made."""
        forge = self._forge
        if refusal := self._skipping.refusal:
            review = review.model_copy(update={"notices": [refusal, *review.notices]})
        try:
            if forge.has_moved():
                return SyncResult(review.failed("publish", SUPERSEDED))
            existing = read_existing(forge) if self._post else existing
            existing = with_dismissals(forge, review, existing)
        except ForgeError as error:
            return SyncResult(review.failed("publish", str(error)))
        earlier = existing.ledger or Ledger()
        review = with_history(with_duplicates_restored(review, existing), earlier.review, existing)
        spent = earlier.spent.or_at_least(earlier.review.usage if earlier.review else None)
        ledger = Ledger(
            inputs="" if refusal else self._inputs,  # that notice must go when the label does
            skip_label=config.skip_label,
            max_comments=config.max_comments,
            max_convention_comments=config.max_convention_comments,
            memory=state,
            offered=sorted(set(earlier.offered) - _newly_gating(review, earlier.review)),
            closed=earlier.closed,
            verdict=earlier.verdict,
            spent=spent.with_run(time.monotonic() - self._started, review.usage),
        )
        plan = reconcile(review, existing, ledger, forge.bot)
        return self._publish(existing, review, ledger, plan, files)

    def _publish(
        self,
        existing: ExistingThreads,
        review: Review,
        ledger: Ledger,
        plan: Plan,
        files: Sequence[FileDiff],
    ) -> SyncResult:
        """The summary goes last, since its ledger records what was posted."""
        forge = self._forge
        if not self._post:
            return SyncResult(with_threads(review, existing))
        published = publish_threads(forge, existing, plan, review, files)
        if published.failure:
            review = review.failed("publish", published.failure)
        current = {finding.fingerprint for finding in review.findings}
        shown = with_threads(review, existing)
        verdict = f"exit {shown.exit_code:d}, {'some' if shown.findings else 'no'} findings"
        has_news = verdict != ledger.verdict
        withdrawn = (thread for thread in existing.threads if thread.id in existing.withdrawn)
        ledger = ledger.model_copy(
            update={
                "review": review,
                "offered": sorted({*ledger.offered, *published.offered} & current),
                "closed": sorted({*ledger.closed, *published.closed} - published.reopened),
                "stood_at": existing.stood_at,
                "verdict": verdict,
                "heard": sorted(existing.heard),
                "has_evidence": existing.has_evidence,
                "thread_notes": [t.first.id if t else 0 for t in threads_of(review, existing)],
                "withdrawn_notes": [thread.first.id for thread in withdrawn],
            }
        )
        try:
            publish_summary(forge, existing, partial(comments.summary, shown, ledger))
        except ForgeError as error:
            return SyncResult(shown.failed("publish", str(error)), has_news=True)
        return SyncResult(shown, has_news)


def _newly_gating(review: Review, earlier: Review | None) -> set[str]:
    """They need a thread to be dismissed in, even if none could be had for them before."""
    before = earlier.gating if earlier else review.gating
    return {one.fingerprint for one in review.gating} - {one.fingerprint for one in before}


def _earlier_state(existing: ExistingThreads) -> ReviewState:
    """The ledger's, plus posted findings that it lacks, as when a job was killed after posting."""
    ledger = existing.ledger or Ledger()
    known = {*ledger.offered, *ledger.closed} if ledger.review else set(ledger.closed)
    unrecorded = [
        CarriedFinding(finding=Finding(**marker.model_dump(), end_line=marker.line))
        for thread, marker in existing.own
        if marker.detector == "model" and not known & {marker.fingerprint, thread.id}
    ]
    return ledger.memory.model_copy(update={"findings": [*ledger.memory.findings, *unrecorded]})
