"""Finding the merge requests that changed without an event reaching us."""

import logging
import time
from datetime import UTC, datetime, timedelta
from functools import partial

import sqlalchemy as sa

from cr_core.errors import Error, GitLabError
from cr_core.gitlab.client import GitLab
from cr_job.forges.gitlab.commit_status import head_pipeline_id
from cr_job.forges.gitlab.urls import project_path_of
from cr_job.service import metrics
from cr_job.service.database import sweeps, upsert
from cr_job.service.hooks import MrId
from cr_job.service.projects import merge_requests_under
from cr_job.service.queues import Queues, Task
from cr_job.service.records import Records, Sighting
from cr_job.service.settings import ServiceSettings

log = logging.getLogger(__name__)

FIRST_LOOK_BACK = timedelta(days=7)  # a new service does not comment on abandoned merge requests
OVERLAP = timedelta(minutes=5)  # for a late commit, and a note that did not move `updated_at`
BATCH = 10


class Sweep:
    def __init__(
        self, settings: ServiceSettings, engine: sa.Engine, queues: Queues, records: Records
    ) -> None:
        self._settings, self._engine = settings, engine
        self._queues, self._records = queues, records

    def run(self) -> None:
        gitlab, is_whole = GitLab(self._settings, deadline=time.monotonic()), True
        roots = self._settings.projects.roots()
        parts = {root or "GitLab": partial(self._sweep, gitlab, root) for root in roots}
        parts["blocked merge requests"] = partial(self._sweep_blocked, gitlab)
        for name, part in parts.items():
            try:
                part()
            except Error as error:
                is_whole = False
                metrics.failures.labels(Task.SWEEP).inc()
                log.warning("the sweep of %s failed: %s", name, error)
        if is_whole:
            metrics.last_sweep.set_to_current_time()

    def _sweep_blocked(self, gitlab: GitLab) -> None:
        """A new pipeline lacks the failed status, and no list of merge requests shows that."""
        for mr, pipeline in self._records.blocked():
            if not _is_open_at(gitlab, mr, pipeline):
                self._queues.add(Task.READ, [mr])
                self._records.clear_blocked(mr, pipeline)

    def _sweep(self, gitlab: GitLab, root: str) -> None:
        # By the globs too: what a change of CR_PROJECTS lets in has never been looked at.
        key = f"{root} in {','.join(self._settings.projects.globs)}"
        with self._engine.connect() as connection:
            last = connection.scalar(sa.select(sweeps.c.newest_update).where(sweeps.c.root == key))
        if last:
            since, states = datetime.fromisoformat(last) - OVERLAP, ["opened", "merged"]
        else:  # earlier merges are for the nightly refresh
            since, states = datetime.now(UTC) - FIRST_LOOK_BACK, ["opened"]
        # Newest first and in all states, so that a change between two pages hides no other one.
        order = {"scope": "all", "state": "all", "order_by": "updated_at", "sort": "desc"}
        listed = merge_requests_under(gitlab, root, updated_after=since.isoformat(), **order)
        wanted = {
            MrId(one["project_id"], one["iid"]): Sighting.of(one)
            for one in listed
            if one["state"] in states and self._settings.projects.allows(project_path_of(one))
        }
        behind = [mr for mr, now in wanted.items() if self._records.get(mr).is_behind(now)]
        for start in range(0, len(behind), BATCH):
            self._queues.add(Task.READ, behind[start : start + BATCH])
        if listed:  # an imported one may be dated in the future
            newest = min(datetime.fromisoformat(listed[0]["updated_at"]), datetime.now(UTC))
            with self._engine.begin() as connection:
                upsert(connection, sweeps, root=key, newest_update=newest.isoformat())


def _is_open_at(gitlab: GitLab, mr: MrId, pipeline: int) -> bool:
    try:
        current = gitlab.get(mr.route)
    except GitLabError as error:
        if error.status in (403, 404):
            return False
        raise
    return current["state"] == "opened" and head_pipeline_id(current) == pipeline
