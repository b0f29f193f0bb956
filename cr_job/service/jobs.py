"""CI jobs that ask for their merge request's review, and wait for it."""

import time
from typing import Any

from starlette.exceptions import HTTPException

from cr_core.errors import Error
from cr_core.gitlab.client import GitLab, project_route
from cr_job.app.ending import unfinished
from cr_job.domain.options import Options
from cr_job.domain.review import Review
from cr_job.forges.gitlab.job_token import Job, TokenRefused, WrongMergeRequest, job_of
from cr_job.service.hooks import MrId
from cr_job.service.queues import Queues, Task, has_ended
from cr_job.service.runs import NOT_ALLOWED
from cr_job.service.settings import ServiceSettings
from cr_job.threads.sync import SUPERSEDED


class Jobs:
    def __init__(self, settings: ServiceSettings, queues: Queues) -> None:
        self._settings, self._queues = settings, queues

    def admit(self, token: str, mr: MrId) -> Job:
        """Queues a run that starts after the job first asked, however often it asks."""
        try:
            job = job_of(self._settings, token, *mr)
            gitlab = GitLab(self._settings, deadline=time.monotonic())
            project = gitlab.get(project_route(mr.project_id))
        except TokenRefused as error:
            raise HTTPException(401, str(error)) from None
        except WrongMergeRequest as error:
            raise HTTPException(403, str(error)) from None
        except Error as error:
            raise HTTPException(503, str(error)) from None
        if not self._settings.projects.allows(project["path_with_namespace"]):
            raise HTTPException(403, NOT_ALLOWED)
        self._queues.add(Task.ASK, *mr, workflow_id=_task_id(job, mr))
        return job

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


def _task_id(job: Job, mr: MrId) -> str:
    return f"job/{job.id}/{mr.project_id}/{mr.iid}"
