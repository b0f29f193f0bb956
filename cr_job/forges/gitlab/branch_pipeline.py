"""The result of the pipeline that a push to a merge request's branch started.

Once a commit has a merge request pipeline, GitLab shows only that one's status and merges by it.
Without this, adding the review would let a merge request through whose tests have failed.
"""

import logging
import time
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from cr_core.errors import GitLabError
from cr_core.gitlab.client import GitLab, project_route

log = logging.getLogger(__name__)

POLL_SECONDS = 10
MAX_STARVED_POLLS = 18
_ENDED = ("success", "failed", "canceled", "skipped", "manual")  # manual: blocked on a person


class BranchPipeline(BaseModel):
    url: str
    status: str
    has_passed: bool
    lacks_a_runner: bool


def branch_pipeline_passes(read: Callable[[], BranchPipeline | None]) -> bool:
    """Waits for it to end. True if the commit has none."""
    starved_polls = 0
    while (pipeline := read()) and pipeline.status not in _ENDED:
        starved_polls = starved_polls + 1 if pipeline.lacks_a_runner else 0
        if starved_polls == MAX_STARVED_POLLS:
            raise GitLabError(
                f"{pipeline.url} is waiting for a runner, perhaps for this one; "
                "retry this job once it has ended"
            )
        time.sleep(POLL_SECONDS)
    if not pipeline:
        log.info("this commit has no branch pipeline")
        return True
    log.info("%s: %s", pipeline.url, pipeline.status)
    if not pipeline.has_passed:
        log.error("the branch's pipeline has not passed; if a retry of it does, retry this job too")
    return pipeline.has_passed


def read_branch_pipeline(
    gitlab: GitLab, project: int, iid: int, head: str
) -> BranchPipeline | None:
    if not (pipeline := _newest(gitlab, project, iid, head)):
        return None
    status = pipeline["status"]
    has_passed = status == "success" or (
        status == "skipped"
        and bool(gitlab.get(project_route(project))["allow_merge_on_skipped_pipeline"])
    )
    return BranchPipeline(
        url=pipeline["web_url"],
        status=status,
        has_passed=has_passed,
        lacks_a_runner=status not in _ENDED and _lacks_a_runner(gitlab, pipeline),
    )


def _newest(gitlab: GitLab, project: int, iid: int, head: str) -> dict[str, Any] | None:
    """The one that GitLab would go by if there were no merge request pipeline."""
    every = gitlab.pages(f"{project_route(project)}/merge_requests/{iid}/pipelines")
    own = (one for one in every if one["sha"] == head and one["source"] != "merge_request_event")
    return max(own, key=lambda pipeline: pipeline["id"], default=None)


def _lacks_a_runner(gitlab: GitLab, pipeline: dict[str, Any]) -> bool:
    route = f"{project_route(pipeline['project_id'])}/pipelines/{pipeline['id']}/jobs"
    statuses = {job["status"] for job in gitlab.pages(route)}
    return "pending" in statuses and "running" not in statuses
