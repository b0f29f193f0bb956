"""Keeping the knowledge base current: after each merge, and each night. One task at a time."""

import logging
from datetime import UTC, datetime, timedelta

from cr_core.errors import Error
from cr_core.gitlab.client import GitLab
from cr_job.service import metrics
from cr_job.service.hooks import MrId
from cr_job.service.learning import feed_merge_requests
from cr_job.service.projects import allowed_projects
from cr_job.service.queues import Queues, Task
from cr_job.service.records import Records
from cr_job.service.reviewer_process import ReviewerProcess
from cr_job.service.settings import ServiceSettings

log = logging.getLogger(__name__)

FEED_PRIORITY, LEARN_PRIORITY = 1, 2
FEED_RETRY_SECONDS = (10, 120, 1800)
ACTIVE_WITHIN = timedelta(days=30)


class Upkeep:
    def __init__(
        self,
        settings: ServiceSettings,
        queues: Queues,
        records: Records,
        reviewer: ReviewerProcess,
    ) -> None:
        self._settings, self._queues, self._records = settings, queues, records
        self._reviewer = reviewer

    def queue_feed(self, mr: MrId, project_path: str, version: str) -> None:
        """The same `version` is fed only once."""
        self._records.save(mr, project_path=project_path, to_feed=version)
        self._queues.add(Task.FEED, 0, priority=FEED_PRIORITY)

    def feed(self, failures: int) -> None:
        """Takes all that are waiting, so that a burst of merges starts the builder once."""
        if not (unfed := self._records.unfed()):
            return
        named = [(one.project_path, one.mr.iid) for one in unfed]
        try:
            feed_merge_requests(self._settings, named)
            log.info("learned from %s", ", ".join(f"{path}!{iid}" for path, iid in named))
        except Error as error:
            metrics.failures.labels(Task.FEED).inc()
            log.warning("the knowledge base could not be fed: %s", error)
            if failures < len(FEED_RETRY_SECONDS):  # after that, the nightly refresh has them
                pause = FEED_RETRY_SECONDS[failures]
                self._queues.add(
                    Task.FEED, failures + 1, priority=FEED_PRIORITY, delay_seconds=pause
                )
                return
        for one in unfed:
            self._records.save(one.mr, fed=one.to_feed)

    def nightly(self, *_: object) -> None:
        """One task for each project, so that merges are fed in between."""
        gitlab, since = GitLab(self._settings), datetime.now(UTC) - ACTIVE_WITHIN
        try:
            projects = allowed_projects(gitlab, self._settings.projects)
        except Error as error:
            metrics.failures.labels(Task.NIGHTLY).inc()
            log.warning("the nightly learning could not list the projects: %s", error)
            return
        active = (p for p in projects if datetime.fromisoformat(p["last_activity_at"]) >= since)
        for path in (project["path_with_namespace"] for project in active):
            self._queues.add(Task.LEARN, path, priority=LEARN_PRIORITY, deduplication_id=path)

    def learn(self, project_path: str) -> None:
        try:
            self._reviewer.learn(project_path)
            log.info("%s: the nightly learning is done", project_path)
        except Error as error:
            metrics.failures.labels(Task.LEARN).inc()
            log.warning("%s: the nightly learning failed: %s", project_path, error)
