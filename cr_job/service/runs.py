"""From an event to a finished run on its merge request.

An event only says which merge request to read again, so it may come twice, late or out of order.
Each of these tasks returns what a waiting CI job needs: {"next": a task's id} or {"review": …}.
"""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from cr_core.errors import Error, ExitCode, GitLabError
from cr_core.gitlab.client import GitLab, project_route
from cr_job.app.ending import unfinished
from cr_job.domain.options import Options
from cr_job.domain.review import Review
from cr_job.domain.steps import FETCH_STEP
from cr_job.forges.gitlab.commit_status import head_pipeline_id, is_about, subject_of
from cr_job.forges.gitlab.urls import project_path_of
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
MOST_FILES_OF_A_SMALL_ONE = 20
_FIRST_PRIORITY_AT = 1_700_000_000  # priorities are 32-bit numbers
POLL_SECONDS = 0.2
BLOCKED_RECHECK_SECONDS = 300  # no event tells of a reaction without hooks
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

    def read(self, give_way: Callable[[], None], named: Sequence[tuple[int, int | str]]) -> None:
        """Each is an MrId or a Commit."""
        for project_id, name in named:
            iids = self._records.with_head(project_id, name) if isinstance(name, str) else [name]
            for iid in iids:
                give_way()
                self.ask(project_id, iid)

    def ask(self, project_id: int, iid: int, has_its_turn: bool = False) -> Result:
        mr = MrId(project_id, iid)
        try:
            return self._read_and_queue(mr, has_its_turn)
        except Error as error:
            return self._unread(mr, error)

    def follow_up(self, run_id: str, project_id: int, iid: int) -> Result:
        self._wait_for(run_id)
        return self.ask(project_id, iid)

    def run_large(self, project_id: int, iid: int) -> Result:
        """Fewer of these tasks run at once than there are workers, and each lasts for its run."""
        result = self.ask(project_id, iid, has_its_turn=True)
        if "next" in result:
            self._wait_for(result["next"])
        return result

    def run(self, project_id: int, iid: int) -> Result:
        mr, started = MrId(project_id, iid), time.monotonic()
        try:  # while it waited, it may have changed, and its project may have moved
            current = GitLab(self._settings).get(mr.route)
        except Error as error:
            return self._unread(mr, error)
        if not self._settings.projects.allows(path := project_path_of(current)):
            return _not_reviewed(NOT_ALLOWED)
        try:
            result = self._reviewer.review(mr, path)
        except Error as error:
            result = SyncResult(unfinished(Options(path), str(error), self._settings.language))
        review, seconds = result.review, time.monotonic() - started
        reviewed = current | {"sha": review.head_sha or current["sha"]}
        subject = subject_of(reviewed, _was_skipped(review))
        if result.remembered:
            self._upkeep.queue_feed(mr, path, result.remembered)
        has_status = self._gate.conclude(mr, subject, review)
        is_whole = review.status == "complete" and not _lacked_its_commits(review)
        is_done = has_status and is_whole and not result.unanswered
        is_blocked = self._settings.commit_status and review.exit_code != ExitCode.OK
        blocked_pipeline = head_pipeline_id(current) if is_blocked else None
        retry = self._remember(mr, subject, review, is_done, blocked_pipeline)
        _count(review, seconds)
        log.info("%s!%d, %.1f s: %s%s", path, iid, seconds, _told(review), retry)
        return _reported(review)

    def _wait_for(self, task_id: str) -> None:
        while not has_ended(self._queues.status(task_id)):
            time.sleep(POLL_SECONDS)

    def _impatient_gitlab(self) -> GitLab:
        """With the deadline past, an outage is not waited out: the record brings a retry."""
        return GitLab(self._settings, deadline=time.monotonic())

    def _unread(self, mr: MrId, error: Error) -> Result:
        if not (isinstance(error, GitLabError) and error.status in (403, 404)):
            metrics.failures.labels(Task.READ).inc()
            self._records.save_failure(mr, self._records.get(mr))
        log.warning("project %d, merge request %d: %s", *mr, error)
        return _not_reviewed(str(error))

    def _read_and_queue(self, mr: MrId, has_its_turn: bool) -> Result:
        gitlab = self._impatient_gitlab()
        project = gitlab.get(project_route(mr.project_id))
        path = project["path_with_namespace"]
        if not self._settings.projects.allows(path):
            return _not_reviewed(NOT_ALLOWED)
        current = gitlab.get(mr.route)
        sighting = Sighting.of(current)
        if current["state"] == "merged":
            self._upkeep.queue_feed(mr, path, " ".join(sighting))
        is_open = current["state"] == "opened" and not project.get("archived")
        record = self._records.get(mr)
        if is_open and not is_about(record.subject, current):
            self._gate.hold(mr, subject_of(current))
        with self._queueing:
            if is_open:
                result: Result = {"next": self._queue_run(mr, current, record, has_its_turn)}
            elif project.get("archived"):
                result = _not_reviewed("the project is archived")
            else:
                result = _not_reviewed(f"the merge request is {current['state']}")
            self._records.save(mr, head_sha=current["sha"] or "", **sighting._asdict())
        return result

    def _queue_run(
        self, mr: MrId, current: Mapping[str, Any], record: Record, has_its_turn: bool
    ) -> str:
        """The id of a task that will read the merge request later than now."""
        files = int(str(current.get("changes_count") or 0).rstrip("+"))
        # If not, this is for a question or a dismissal.
        has_new_code = not (record.was_reviewed and is_about(record.subject, current))
        is_large = has_new_code and files > MOST_FILES_OF_A_SMALL_ONE
        task = Task.LARGE if is_large and not has_its_turn else Task.RUN
        project_prefix, delay = f"{task}/{mr.project_id}/", 0
        if has_new_code:
            others = self._queues.count_unfinished(project_prefix).total()
            delay = SECONDS_FOR_NEW_CODE + SECONDS_FOR_EACH_FILE * min(files, MOST_FILES_COUNTED)
            delay += SECONDS_FOR_EACH_OF_ITS_PROJECT * others
        new_id = project_prefix + uuid.uuid4().hex
        run_id = self._queues.add(
            task,
            *mr,
            workflow_id=new_id,
            deduplication_id=f"{mr.project_id}/{mr.iid}",
            priority=int(time.time()) - _FIRST_PRIORITY_AT + delay,
        )
        if run_id == new_id or self._queues.is_waiting(run_id):
            return run_id
        # That run has read the merge request already. All events during it share one follow-up.
        return self._queues.add(Task.FOLLOW_UP, run_id, *mr, workflow_id=f"after/{run_id}")

    def _remember(
        self, mr: MrId, subject: str, review: Review, is_done: bool, blocked_pipeline: int | None
    ) -> str:
        """Sets when to come back, and says so for the log."""
        record = self._records.get(mr)
        is_repeat = record.subject == subject
        values = {
            "subject": subject,
            "was_reviewed": is_done and not _was_skipped(review),
            "blocked_pipeline": blocked_pipeline,
        }
        if not is_done:
            pause = self._records.save_failure(mr, record if is_repeat else Record(), **values)
            return f"; trying again in {pause} s" if pause else "; giving up until its next event"
        if is_repeat and record.was_reviewed:
            # Or the sweep would take this run's edit of the summary for news, and so on for ever.
            with suppress(Error):
                values["updated_at"] = self._impatient_gitlab().get(mr.route)["updated_at"]
        due_at = None if blocked_pipeline is None else time.time() + BLOCKED_RECHECK_SECONDS
        self._records.save(mr, failures=0, due_at=due_at, **values)
        return ""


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
