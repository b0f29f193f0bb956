"""Requests to the review service, from a CI job that holds nothing but its job token."""

import math
import time
from functools import partial
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from cr_core.errors import Error, ExitCode, Setback, UsageError, explain, refuse_untrusted
from cr_core.runtime.patience import Patience, seconds_asked, setback_of
from cr_core.settings import Settings
from cr_job.domain.review import Review
from cr_job.forges.gitlab.branch_pipeline import BranchPipeline

ANSWER_SECONDS = 60.0  # the service holds a request for 25
LEAST_SECONDS_APART = 1.0
_Answer = TypeVar("_Answer", bound=BaseModel)


class ServiceError(Error):
    pass


class ReviewAnswer(BaseModel):
    exit_code: ExitCode
    review: Review


class _PipelineAnswer(BaseModel):
    pipeline: BranchPipeline | None


class ServiceClient:
    """`deadline` is on the clock of time.monotonic()."""

    def __init__(self, settings: Settings, deadline: float | None) -> None:
        assert settings.service_url
        self._settings, self.url = settings, settings.service_url
        self._deadline = math.inf if deadline is None else deadline
        self._patience = Patience("the review service", self.url, deadline)
        # A job may start during a restart. A wrong address looks the same, so until the service
        # has answered, silence counts as DROPPED, which is waited for a limited time.
        self._patience.answered()
        self._silence = Setback.DROPPED

    def review(self) -> ReviewAnswer:
        return self._ask("/api/review", ReviewAnswer)

    def branch_pipeline(self) -> BranchPipeline | None:
        return self._ask("/api/branch-pipeline", _PipelineAnswer).pipeline

    def check_health(self) -> None:
        if _field(self._send("GET", "/healthz"), "status") != "ok":
            raise UsageError(f"{self.url} does not answer as the review service does")

    def _ask(self, path: str, kind: type[_Answer]) -> _Answer:
        """Asking again is always safe: the service knows the job by its token."""
        ci = self._settings.ci
        if not (ci.merge_request_project_id and ci.merge_request_iid and ci.job_token):
            raise UsageError("the service can be asked only by a job in a merge request's pipeline")
        body = {"project_id": ci.merge_request_project_id, "mr_id": ci.merge_request_iid}
        send = partial(self._send, "POST", path, json=body, headers={"JOB-TOKEN": ci.job_token})
        asked_at = time.monotonic()
        while (response := self._patience.call(send)).status_code == 202:
            time.sleep(max(0, asked_at + LEAST_SECONDS_APART - time.monotonic()))
            asked_at = time.monotonic()
        try:
            return kind.model_validate_json(response.content)
        except ValidationError as error:
            raise UsageError(
                f"{self.url} does not answer as the review service does ({explain(error)[:300]}); "
                "is it that service, and of the same release as this job's image?"
            ) from None

    def _send(self, method: str, path: str, **request: Any) -> httpx.Response:
        if (seconds := min(ANSWER_SECONDS, self._deadline - time.monotonic())) <= 0:
            raise _too_late()
        try:
            response = httpx.request(
                method,
                self.url + path,
                timeout=seconds,
                verify=self.url.startswith("https:") and self._settings.tls_context(),
                proxy=self._settings.proxy_for(self.url),
                trust_env=False,
                **request,
            )
        except httpx.HTTPError as error:
            refuse_untrusted(error, self.url)
            failure = ServiceError(f"{self.url} gave no answer ({type(error).__name__}: {error})")
            raise failure.after(self._silence) from error
        status, cause = response.status_code, _field(response, "error") or response.reason_phrase
        if response.is_success:
            self._silence = Setback.AWAY
            self._patience.answered()
            return response
        if setback := setback_of(status):
            pause = seconds_asked(response.headers.get("Retry-After"))
            raise ServiceError(f"{self.url} answered {status}: {cause}").after(setback, pause)
        advice = "" if _field(response, "error") else "; is CR_SERVICE_URL the service's address?"
        raise UsageError(f"{self.url} answered {status}: {cause}{advice}")


def _too_late() -> ServiceError:
    return ServiceError("time ran out before the service had finished; retry the job")


def _field(response: httpx.Response, name: str) -> str:
    try:
        return str(response.json()[name])[:500]
    except (ValueError, KeyError, TypeError):
        return ""
