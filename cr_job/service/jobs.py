"""CI jobs that ask for their merge request's review, and wait for it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from starlette.exceptions import HTTPException

from cr_core.errors import Error
from cr_core.gitlab.client import GitLab, project_route
from cr_job.app.ending import unfinished
from cr_job.domain.options import Options
from cr_job.domain.review import Review
from cr_job.domain.steps import SUPERSEDED
from cr_job.forges.gitlab.branch_pipeline import read_branch_pipeline
from cr_job.forges.gitlab.job_token import Job, TokenRefused, WrongMergeRequest, job_of
from cr_job.service.hooks import MrId
from cr_job.service.queues import Queues, Task, has_ended
from cr_job.service.runs import NOT_ALLOWED
from cr_job.service.settings import ServiceSettings


class Jobs:
    def __init__(self, settings: ServiceSettings, queues: Queues) -> None:
        self._settings, self._queues = settings, queues

    def admit(self, token: str, mr: MrId) -> Job:
        """Queues a run that starts after the job first asked, however often it asks."""
        with _as_http_errors():
            job = self._prove(token, mr)
        self._queues.add(Task.ASK, *mr, workflow_id=_task_id(job, mr))
        return job

    def branch_pipeline(self, token: str, mr: MrId) -> dict[str, Any]:
        """For `await-branch`, whose job token may not list pipelines."""
        with _as_http_errors():
            job, gitlab = self._prove(token, mr), self._gitlab()
            current = gitlab.get(mr.route)
            # GitLab would list none of its pipelines, which reads as nothing to wait for.
            if not gitlab.find(project_route(current["source_project_id"])):
                raise HTTPException(403, "the service's token cannot read the fork's pipelines")
            pipeline = read_branch_pipeline(gitlab, *mr, job.head_sha or current["sha"])
        return {"pipeline": pipeline and pipeline.model_dump()}

    def _prove(self, token: str, mr: MrId) -> Job:
        job = job_of(self._settings, token, *mr)
        project = self._gitlab().get(project_route(mr.project_id))
        if not self._settings.projects.allows(project["path_with_namespace"]):
            raise HTTPException(403, NOT_ALLOWED)
        return job

    def _gitlab(self) -> GitLab:
        return GitLab(self._settings, deadline=time.monotonic())

    def answer(self, job: Job, mr: MrId) -> dict[str, Any] | None:
        """None until the run has ended."""
        result: dict[str, Any] | None = {"next": _task_id(job, mr)}
        while result and "next" in result:
            status = self._queues.status(result["next"])
            if not has_ended(status):
                return None
            result = status.output if status else None
        if result:
            review = Review.model_validate(result["review"])
        else:
            review = unfinished(Options(""), "the service lost this run; see its log")
        if job.head_sha and review.head_sha not in (job.head_sha, None):
            review = unfinished(Options(review.project), SUPERSEDED)
        return {"exit_code": review.exit_code, "review": review.model_dump(mode="json")}


@contextmanager
def _as_http_errors() -> Iterator[None]:
    try:
        yield
    except TokenRefused as error:
        raise HTTPException(401, str(error)) from None
    except WrongMergeRequest as error:
        raise HTTPException(403, str(error)) from None
    except Error as error:
        raise HTTPException(503, str(error)) from None


def _task_id(job: Job, mr: MrId) -> str:
    return f"job/{job.id}/{mr.project_id}/{mr.iid}"
