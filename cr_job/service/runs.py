"""From an event to a finished run on its merge request.

An event only says which merge request to read again, so it may come twice, late or out of order.
Each of these tasks returns what a waiting CI job needs: {"next": a task's id} or {"review": …}.
"""

import logging
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from cr_core.errors import Error, ExitCode, GitLabError
from cr_core.gitlab.client import GitLab, project_route
from cr_job.app.ending import unfinished
from cr_job.domain.options import Options
from cr_job.domain.review import Review
from cr_job.domain.steps import FETCH_STEP
from cr_job.service import metrics
from cr_job.service.commit_gate import CommitGate
from cr_job.service.hooks import MrId
from cr_job.service.queues import Queues, Task, has_ended
from cr_job.service.records import Record, Records, Sighting
from cr_job.service.reviewer_process import ReviewerProcess
from cr_job.service.settings import ServiceSettings
from cr_job.service.upkeep import Upkeep
from cr_job.threads.sync import SyncResult

log = logging.getLogger(__name__)

# A run's place in the queue is when it came, plus these, so that nothing waits for ever.
SECONDS_FOR_NEW_CODE = 60
SECONDS_FOR_EACH_FILE = 10
MOST_FILES_COUNTED = 60
SECONDS_FOR_EACH_OF_ITS_PROJECT = 30
_FIRST_PRIORITY_AT = 1_700_000_000  # priorities are 32-bit numbers
POLL_SECONDS = 0.2
BLOCKED_RECHECK_SECONDS = 300  # no event tells of a new pipeline or a reaction without hooks
NOT_ALLOWED = "the project is not in the service's CR_PROJECTS"

Result = dict[str, Any]


class Runs:
    def __init__(
        self,
        settings: ServiceSettings,
        queues: Queues,
        records: Records,
        reviewer: ReviewerProcess,
        upkeep: Upkeep,
    ) -> None:
        self._settings, self._queues, self._records = settings, queues, records
        self._reviewer, self._upkeep, self._gate = reviewer, upkeep, CommitGate(settings)
        # Writers that compete for SQLite sleep in turn, which would hold up the storing of hooks.
        self._queueing = threading.Lock()

    def read(self, mrs: Sequence[Sequence[int]]) -> None:
        for mr in mrs:
            self.ask(*mr)

    def ask(self, project_id: int, iid: int) -> Result:
        mr = MrId(project_id, iid)
        try:
            return self._read_and_queue(mr)
        except Error as error:
            if not (isinstance(error, GitLabError) and error.status in (403, 404)):
                metrics.failures.labels(Task.READ).inc()
                self._records.save_failure(mr, self._records.get(mr).failures)
            log.warning("project %d, merge request %d: %s", *mr, error)
            return _not_reviewed(str(error))

    def follow_up(self, run_id: str, project_id: int, iid: int) -> Result:
        while not has_ended(self._queues.status(run_id)):
            time.sleep(POLL_SECONDS)
        return self.ask(project_id, iid)

    def run(self, project_id: int, iid: int, project_path: str, head_sha: str) -> Result:
        """`head_sha` is only what it was when the run was queued."""
        if not self._settings.projects.allows(project_path):  # it was queued before a restart
            return _not_reviewed(NOT_ALLOWED)
        mr, started = MrId(project_id, iid), time.monotonic()
        try:
            result = self._reviewer.review(mr, project_path)
        except Error as error:
            language = self._settings.language
            result = SyncResult(unfinished(Options(project_path), str(error), language))
        review, seconds = result.review, time.monotonic() - started
        head_sha = review.head_sha or head_sha
        if result.remembered:
            self._upkeep.queue_feed(mr, project_path, review.review_id)
        has_status = self._gate.conclude(mr, head_sha, review)
        is_whole = review.status == "complete" and not _lacked_its_commits(review)
        is_done = has_status and is_whole and not result.unanswered
        retry = self._remember(mr, head_sha, review, is_done)
        _count(review, seconds)
        log.info("%s!%d, %.1f s: %s%s", project_path, iid, seconds, _told(review), retry)
        return _reported(review)

    def _read_and_queue(self, mr: MrId) -> Result:
        # With the deadline past, an outage is not waited out here: the record brings a retry.
        gitlab = GitLab(self._settings, deadline=time.monotonic())
        project = gitlab.get(project_route(mr.project_id))
        path = project["path_with_namespace"]
        if not self._settings.projects.allows(path):
            return _not_reviewed(NOT_ALLOWED)
        current = gitlab.get(f"{project_route(mr.project_id)}/merge_requests/{mr.iid}")
        sighting = Sighting.of(current)
        if current["state"] == "merged":
            self._upkeep.queue_feed(mr, path, " ".join(sighting))
        is_open = current["state"] == "opened" and not project.get("archived")
        record, head_sha = self._records.get(mr), current["sha"] or ""
        if is_open and record.head_sha != head_sha:
            self._gate.hold(mr, head_sha)
        with self._queueing:
            if is_open:
                result: Result = {"next": self._queue_run(mr, path, current, record)}
            elif project.get("archived"):
                result = _not_reviewed("the project is archived")
            else:
                result = _not_reviewed(f"the merge request is {current['state']}")
            self._records.save(mr, **sighting._asdict())
        return result

    def _queue_run(self, mr: MrId, path: str, current: Mapping[str, Any], record: Record) -> str:
        """The id of a task that will read the merge request later than now."""
        head_sha = current["sha"] or ""
        project_prefix, delay = f"run/{mr.project_id}/", 0
        if record.head_sha != head_sha or not record.was_reviewed:  # else, a question or dismissal
            files = int(str(current.get("changes_count") or 0).rstrip("+"))
            others = self._queues.count_unfinished(project_prefix).total()
            delay = SECONDS_FOR_NEW_CODE + SECONDS_FOR_EACH_FILE * min(files, MOST_FILES_COUNTED)
            delay += SECONDS_FOR_EACH_OF_ITS_PROJECT * others
        new_id = project_prefix + uuid.uuid4().hex
        run_id = self._queues.add(
            Task.RUN,
            *mr,
            path,
            head_sha,
            workflow_id=new_id,
            deduplication_id=f"{mr.project_id}/{mr.iid}",
            priority=int(time.time()) - _FIRST_PRIORITY_AT + delay,
        )
        if run_id == new_id or self._queues.is_waiting(run_id):
            return run_id
        # That run has read the merge request already. All events during it share one follow-up.
        return self._queues.add(Task.FOLLOW_UP, run_id, *mr, workflow_id=f"after/{run_id}")

    def _remember(self, mr: MrId, head_sha: str, review: Review, is_done: bool) -> str:
        """Sets when to come back, and says so for the log."""
        record = self._records.get(mr)
        values = {"head_sha": head_sha, "was_reviewed": is_done and not _was_skipped(review)}
        if is_done:
            is_blocked = self._settings.commit_status and review.exit_code != ExitCode.OK
            due_at = time.time() + BLOCKED_RECHECK_SECONDS if is_blocked else None
            self._records.save(mr, failures=0, due_at=due_at, **values)
            return ""
        failures = record.failures if record.head_sha == head_sha else 0
        pause = self._records.save_failure(mr, failures, **values)
        return f"; trying again in {pause} s" if pause else "; giving up until its next event"


def _reported(review: Review) -> Result:
    return {"review": review.model_dump(mode="json")}


def _not_reviewed(cause: str) -> Result:
    return _reported(unfinished(Options(""), cause))


def _was_skipped(review: Review) -> bool:
    return any(step.name == "select" and step.status == "skipped" for step in review.steps)


def _lacked_its_commits(review: Review) -> bool:
    return any(step.name == FETCH_STEP for step in review.steps)


def _verdict(review: Review) -> str:
    names = {ExitCode.OK: "passed", ExitCode.GATE_TRIPPED: "blocked"}
    return "skipped" if _was_skipped(review) else names.get(review.exit_code, "incomplete")


def _told(review: Review) -> str:
    causes = (step.cause for step in review.steps if step.status in ("failed", "degraded"))
    return "; ".join([f"{_verdict(review)}, {len(review.findings)} findings", *causes])


def _count(review: Review, seconds: float) -> None:
    metrics.runs.labels(_verdict(review)).inc()
    metrics.run_seconds.observe(seconds)
    for kind in ("prompt", "completion", "cached"):
        metrics.model_tokens.labels(kind).inc(getattr(review.usage, f"{kind}_tokens"))
