"""Whether a job token is that of a running job in a merge request's own pipeline."""

import re
import time
from typing import Any, NamedTuple

from cr_core.errors import Error, GitLabError, TokenError
from cr_core.gitlab.client import GitLab, project_route
from cr_core.settings import Settings

WAIT_SECONDS = 5  # for a busy GitLab; the job asks again
_TOKEN = re.compile(r"[!-~]{1,8192}")  # it can be a JWT


class TokenRefused(Error):
    """GitLab knows no running job with this token."""


class WrongMergeRequest(Error):
    """The job is real, but not in a pipeline of this merge request."""


class Job(NamedTuple):
    id: int
    head_sha: str | None  # the merge request's head that its pipeline is for, if that is known


def job_of(settings: Settings, token: str, project_id: int, mr_id: int) -> Job:
    """Any other Error than the two above means that GitLab could not tell.

    The service's own token is used only once GitLab has accepted the job's.
    """
    deadline = time.monotonic() + WAIT_SECONDS
    job = _running_job(settings, token, deadline)
    pipeline = job["pipeline"]
    if pipeline.get("source") != "merge_request_event":
        raise WrongMergeRequest(f"job {job['id']} is not in a merge request pipeline")
    if not _is_pipeline_of(GitLab(settings, deadline=deadline), pipeline["id"], project_id, mr_id):
        raise WrongMergeRequest(
            f"job {job['id']} is not in a pipeline of merge request {mr_id} of project "
            f"{project_id}, or the service's token cannot read that project"
        )
    return Job(job["id"], _head(job, project_id, mr_id))


def _running_job(settings: Settings, token: str, deadline: float) -> dict[str, Any]:
    refusal = TokenRefused("GitLab knows no running job with this JOB-TOKEN")
    if not _TOKEN.fullmatch(token):
        raise refusal
    # A copy is not validated, so the token does not join the secrets that are kept for blanking.
    ci = settings.ci.model_copy(update={"job_token": token})
    gitlab = GitLab(settings.model_copy(update={"ci": ci}), as_job=True, deadline=deadline)
    try:
        job: dict[str, Any] = gitlab.get("/job")
    except TokenError:
        raise refusal from None
    except GitLabError as error:
        if error.status in (403, 404):
            raise refusal from None
        raise
    if job["status"] != "running":
        raise refusal
    return job


def _is_pipeline_of(gitlab: GitLab, pipeline_id: int, project_id: int, mr_id: int) -> bool:
    """By GitLab's own records. A ref proves nothing: a branch can have any name.

    The list leaves out a private fork's pipelines, but `head_pipeline` does not.
    """
    route = f"{project_route(project_id)}/merge_requests/{mr_id}"
    try:
        if (gitlab.get(route).get("head_pipeline") or {}).get("id") == pipeline_id:
            return True
        return any(one["id"] == pipeline_id for one in gitlab.pages(f"{route}/pipelines"))
    except GitLabError as error:
        if error.status in (403, 404):
            return False
        raise


def _head(job: dict[str, Any], project_id: int, mr_id: int) -> str | None:
    pipeline, refs = job["pipeline"], f"refs/merge-requests/{mr_id}"
    ref = pipeline["ref"] if pipeline["project_id"] == project_id else None
    if ref == f"{refs}/train":  # its commit may be a squashed or rebased copy
        return None
    if ref == f"{refs}/merge":
        parents = (job.get("commit") or {}).get("parent_ids") or []
        return next(iter(parents[1:]), None)
    return str(pipeline["sha"])
