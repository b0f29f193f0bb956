"""Durable queues of tasks. This is the one module that talks to DBOS."""

import logging
import threading
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import Context
from datetime import UTC, date, datetime, time, timedelta
from enum import StrEnum
from typing import Any, TypedDict, Unpack, cast

import sqlalchemy as sa
from dbos import DBOS, DBOSConfig, DBOSPortableJSONSerializer, EnqueueOptions, WorkflowStatus, error

# DBOS runs a task only in the version that queued it. Raise this if tasks' arguments change.
TASKS_VERSION = "1"
READERS = 4
LARGE_SHARE = 2 / 3  # of the workers; the rest stay free for questions and small merge requests
KEPT = timedelta(hours=1)  # of a finished task, whose result a job may still be waiting for
MOST_RESTARTS = 50
FREED_SECONDS = 0.03  # DBOS frees a task's place once it has stored the result
_UNFINISHED = ["ENQUEUED", "DELAYED", "PENDING"]


class Task(StrEnum):
    READ = "read"  # merge requests that events named
    ASK = "ask"  # the same, for one whose result a CI job is waiting for
    RUN = "run"
    LARGE = "large"  # a large merge request's turn to have a run
    FOLLOW_UP = "follow-up"
    SWEEP = "sweep"
    FEED = "feed"
    NIGHTLY = "nightly"
    LEARN = "learn"


_QUEUES = {
    Task.READ: "events",
    Task.ASK: "events",
    Task.RUN: "runs",
    Task.LARGE: "large",
    Task.FOLLOW_UP: "unlimited",
    Task.SWEEP: "unlimited",
    Task.NIGHTLY: "unlimited",
    Task.FEED: "knowledge",
    Task.LEARN: "knowledge",
}


class Placing(TypedDict, total=False):
    workflow_id: str  # a task that has it already, finished or not, stands for this one
    deduplication_id: str  # likewise, but only while that task waits or runs
    priority: int  # lowest first, from 1
    delay_seconds: float


class Queues:
    """A task is a function of JSON values. One that was interrupted starts again from the top."""

    def __init__(self, engine: sa.Engine, replica: str, workers: int) -> None:
        self._engine, self._replica, self._workers = engine, replica, workers
        self._tasks: dict[Task, Callable[..., Any]] = {}

    def launch(self, tasks: Mapping[Task, Callable[..., Any]]) -> None:
        """Takes up what this replica had left unfinished."""
        # With a handler in place DBOS adds none, and its records reach our own log.
        logging.getLogger("dbos").addHandler(logging.NullHandler())
        config: DBOSConfig = {
            "name": "cr-job",
            "system_database_url": self._engine.url.render_as_string(hide_password=False),
            "system_database_engine": self._engine,
            "application_version": TASKS_VERSION,
            "executor_id": self._replica,
            "serializer": DBOSPortableJSONSerializer(),
            "use_listen_notify": False,
            "enable_otlp": False,
            "log_level": "ERROR",
        }
        DBOS(config=config)
        self._tasks = {name: _as_workflow(name, task) for name, task in tasks.items()}
        DBOS.launch()
        limits: dict[str, dict[str, Any]] = {
            "events": {"worker_concurrency": READERS},
            "runs": {"worker_concurrency": self._workers},
            "large": {"worker_concurrency": max(1, int(self._workers * LARGE_SHARE))},
            "unlimited": {},
            "knowledge": {"global_concurrency": 1},
        }
        for queue, limit in limits.items():
            DBOS.register_queue(queue, on_conflict="always_update", **limit)

    def stop(self) -> None:
        """Tasks that are running stay unfinished in the database."""
        DBOS.destroy()

    def add(self, task: Task, *arguments: object, **placing: Unpack[Placing]) -> str:
        """Stores the task, and returns its id or that of the one that stands for it."""
        queue = _QUEUES[task]
        options = {"workflow_name": task.value, "queue_name": queue, "app_version": TASKS_VERSION}
        if "deduplication_id" in placing:
            options["duplication_policy"] = "return-existing"
        handle = DBOS.enqueue_workflow_with_options(
            cast(EnqueueOptions, options | placing), *arguments
        )
        DBOS.wake_queue(queue)
        return handle.get_workflow_id()

    def add_daily(self, task: Task, local_time: time | None) -> None:
        """With no time, the schedule that an earlier start stored is removed."""
        if local_time is None:
            DBOS.delete_schedule(task.value)
            return
        moment = datetime.combine(date.today(), local_time).astimezone(UTC)
        DBOS.apply_schedules(
            [
                {
                    "schedule_name": task.value,
                    "workflow_fn": self._tasks[task],
                    "schedule": f"{moment.minute} {moment.hour} * * *",
                    "queue_name": _QUEUES[task],
                }
            ]
        )

    def status(self, task_id: str) -> WorkflowStatus | None:
        return DBOS.get_workflow_status(task_id)

    def is_waiting(self, task_id: str) -> bool:
        status = self.status(task_id)
        return status is not None and status.status == "ENQUEUED"

    def count_unfinished(self, id_prefix: str | None = None) -> Counter[tuple[str, str]]:
        """By task, and by "waiting" or "running"."""
        statuses = DBOS.list_workflows(
            status=_UNFINISHED, workflow_id_prefix=id_prefix, load_input=False, load_output=False
        )
        return Counter(
            (one.name, "running" if one.status == "PENDING" else "waiting") for one in statuses
        )

    def take_over(self, replica: str) -> int:
        """Queues again what a replica that is gone was running."""
        return len(DBOS.recover_workflows([replica]))

    def forget_finished(self) -> None:
        before = (datetime.now(UTC) - KEPT).isoformat()
        finished = DBOS.list_workflows(completed_before=before, load_input=False, load_output=False)
        DBOS.delete_workflows([status.workflow_id for status in finished])


def has_ended(status: WorkflowStatus | None) -> bool:
    return status is None or status.status not in _UNFINISHED


def _as_workflow(task: Task, function: Callable[..., Any]) -> Callable[..., Any]:
    def workflow(*arguments: object) -> Any:
        try:
            # In its own context, DBOS would record each call to it and replay it after a restart.
            return Context().run(function, *arguments)
        finally:
            # DBOS would notice the free place only at its next poll, up to a second later.
            threading.Timer(FREED_SECONDS, _wake, [_QUEUES[task]]).start()

    return DBOS.workflow(name=task.value, max_recovery_attempts=MOST_RESTARTS)(workflow)


def _wake(queue: str) -> None:
    with suppress(error.DBOSException):  # it has been stopped
        DBOS.wake_queue(queue)
