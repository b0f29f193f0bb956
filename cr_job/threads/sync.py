"""One run on a merge request: read, review what is new, re-read, write, and the ledger last."""

import asyncio
import logging
import uuid
from collections.abc import Sequence

from cr_core.errors import GitLabError
from cr_core.git.diff import FileDiff
from cr_core.llm.usage import Usage
from cr_core.settings import Settings
from cr_job.domain.change import Change
from cr_job.domain.options import Options
from cr_job.domain.review import Finding, Review, Step
from cr_job.domain.review_state import CarriedFinding, ReviewState
from cr_job.engine.knowledge.child_process import KnowledgeProcess
from cr_job.engine.new_review import new_review, now
from cr_job.forges.gitlab.change import change_outline, with_files
from cr_job.forges.gitlab.merge_request import MergeRequest
from cr_job.team.config import Config, effective_config
from cr_job.threads import comments
from cr_job.threads.discussion import Board
from cr_job.threads.dismissals import dismissers
from cr_job.threads.ledger import Ledger
from cr_job.threads.publish import publish_summary, publish_threads
from cr_job.threads.reconcile import Plan, reconcile, with_history, with_threads
from cr_job.threads.unchanged import inputs_hash, is_unchanged

log = logging.getLogger(__name__)

SUPERSEDED = "a newer push superseded this one, so nothing was posted"


class Job:
    def __init__(
        self, mr: MergeRequest, settings: Settings, options: Options, post: bool, in_pipeline: bool
    ) -> None:
        self._mr, self._settings, self._options = mr, settings, options
        self._post, self._in_pipeline = post, in_pipeline
        self.has_news = False  # true once a review has run and was not superseded

    def change(self) -> Change:
        return self._with_files(change_outline(self._mr, self._in_pipeline))

    def run(self) -> Review:
        mr, options = self._mr, self._options
        if self._in_pipeline and _pipeline_head(self._settings) not in (None, mr.version.head):
            change = Change([], title=mr.version.title, url=mr.version.url)
            return new_review(change, Config(), options, []).failed("publish", SUPERSEDED)
        board = mr.board()
        if review := self._replay(board):
            return review

        change = change_outline(mr, self._in_pipeline)
        config = effective_config(change.policy, options)
        if self._in_pipeline and (reason := self._reason_to_skip(config)):
            step = Step(name="select", status="skipped", cause=reason)
            return new_review(change, config, options, [step], notices=[reason])
        if self._post and not board.summaries:
            mr.check_token_can_post()
        with KnowledgeProcess(self._settings) as knowledge:
            if not board.ledger:  # else it waits until some hunk is known to be new
                knowledge.open(options)
            from cr_job.engine.connect import connect_and_review

            change, earlier_memory = self._with_files(change), _memory(board)
            review, memory = asyncio.run(
                connect_and_review(change, self._settings, options, knowledge, earlier_memory)
            )
        try:
            if mr.has_moved():
                return review.failed("publish", SUPERSEDED)
            board = mr.board() if self._post else board
            board.dismissers = dismissers(mr, review, board)
        except GitLabError as error:
            return review.failed("publish", str(error))
        self.has_news = self._post
        earlier = board.ledger or Ledger()
        review = with_history(review, earlier.review, board)
        ledger = Ledger(
            inputs=inputs_hash(mr.version, self._settings, options),
            skip_label=config.skip_label,
            max_comments=config.max_comments,
            max_convention_comments=config.max_convention_comments,
            memory=memory,
            offered=earlier.offered,
            closed=earlier.closed,
        )
        return self._conclude(
            board, review, ledger, self._plan(board, review, ledger), change.files
        )

    def _with_files(self, change: Change) -> Change:
        return with_files(change, self._mr.diffs(), self._mr.version.is_cut)

    def _plan(self, board: Board, review: Review, ledger: Ledger) -> Plan:
        """A token may be a person's own, and what that person resolves is to stay resolved."""
        bot, is_bot_account = self._mr.bot, self._mr.is_bot_account
        closed_by_bot = {
            thread.id
            for thread in board.threads
            if (is_bot_account and thread.resolver == bot)
            or (thread.id in ledger.closed and thread.resolver in (bot, None))
        }
        return reconcile(review, board, ledger, closed_by_bot)

    def _replay(self, board: Board) -> Review | None:
        """The stored review, if this run would only arrive at it again."""
        ledger = board.ledger
        if not (ledger and (review := ledger.review)):
            return None
        if not is_unchanged(ledger, self._mr.version, self._settings, self._options):
            return None
        board.dismissers = dismissers(self._mr, review, board)
        plan = self._plan(board, review, ledger)
        # What gates needs a thread in which to be dismissed, once there is room for one.
        if self._post and any(finding.gates(review.fail_on) for finding in plan.create):
            return None
        log.info("nothing has changed since the last review")
        plan.create.clear()
        renewed = {"review_id": uuid.uuid4().hex, "timestamp": now(), "usage": Usage()}
        return self._conclude(board, review, ledger, plan, []).model_copy(update=renewed)

    def _conclude(
        self, board: Board, review: Review, ledger: Ledger, plan: Plan, files: Sequence[FileDiff]
    ) -> Review:
        mr = self._mr
        if not self._post:
            return with_threads(review, board)
        published = publish_threads(mr, board, plan, review, files)
        if published.failure:
            review = review.failed("publish", published.failure)
        current = {finding.fingerprint for finding in review.findings}
        ledger = ledger.model_copy(
            update={
                "review": review,
                "offered": sorted({*ledger.offered, *published.offered} & current),
                "closed": sorted({*ledger.closed, *published.closed} - published.reopened),
            }
        )
        review = with_threads(review, board)
        try:
            publish_summary(mr, board, comments.summary(review, ledger))
        except GitLabError as error:
            return review.failed("publish", str(error))
        return review

    def _reason_to_skip(self, config: Config) -> str | None:
        """Neither a draft nor the author's own label is a way around a gate."""
        version, has_gate = self._mr.version, config.fail_on != "never"
        if config.skip_label.lower() in map(str.lower, version.labels):
            who = self._mr.who_labelled(config.skip_label) if has_gate else None
            if not has_gate or (who and self._mr.may_overrule(who)):
                return f"not reviewed: the merge request has the label {config.skip_label}"
            log.info("the skip label counts only if a member other than the author adds it")
        if version.is_draft and not (config.review_drafts or has_gate):
            return "not reviewed: this is a draft; once it is ready, push or run the job again"
        return None


def _pipeline_head(settings: Settings) -> str | None:
    """In a merged-results pipeline or a merge train, CI_COMMIT_SHA is a temporary merge."""
    ci = settings.ci
    is_detached = ci.merge_request_event_type == "detached"
    return ci.merge_request_source_branch_sha or (ci.commit_sha if is_detached else None)


def _memory(board: Board) -> ReviewState:
    """The ledger's, plus threads that it lacks, as when a job was killed after posting."""
    ledger = board.ledger or Ledger()
    known = {*ledger.offered, *ledger.closed} if ledger.review else set(ledger.closed)
    strays = [
        CarriedFinding(finding=Finding(**marker.model_dump(), end_line=marker.line))
        for thread, marker in board.own
        if marker.detector == "model" and not known & {marker.fingerprint, thread.id}
    ]
    return ledger.memory.model_copy(update={"findings": [*ledger.memory.findings, *strays]})
