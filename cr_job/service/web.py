"""The service's HTTP interface."""

import asyncio
import logging
import time
from collections.abc import Callable
from itertools import product
from typing import Any

import sqlalchemy as sa
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from cr_core.errors import explain
from cr_job.service import metrics
from cr_job.service.hooks import HookSecret, Id, MrId, merge_request_of
from cr_job.service.intake import Intake
from cr_job.service.jobs import Jobs
from cr_job.service.queues import Queues, Task
from cr_job.service.settings import ServiceSettings

log = logging.getLogger(__name__)

DATABASE_DOWN = "the queue's database does not answer"
MAX_HOOK_BYTES = 25 * 2**20  # the most that GitLab sends
MAX_ASK_BYTES = 4096
BODY_SECONDS = 10  # GitLab's own timeout
WAIT_SECONDS = 25  # below a proxy's usual timeouts
FIRST_POLL_SECONDS, LONGEST_POLL_SECONDS = 0.05, 1.0


class _Ask(BaseModel):
    project_id: Id
    mr_id: Id


class Web:
    """`trouble` says why the service cannot work now, or is empty."""

    def __init__(
        self,
        settings: ServiceSettings,
        queues: Queues,
        intake: Intake,
        bot_id: int,
        trouble: Callable[[], str],
    ) -> None:
        self._settings, self._queues = settings, queues
        self._bot_id, self._trouble = bot_id, trouble
        self._secret = HookSecret(settings.hook_secret) if settings.hook_secret else None
        self._intake, self._jobs = intake, Jobs(settings, queues)
        self.app = Starlette(
            routes=[
                Route("/hook", self._counted_hook, methods=["POST"]),
                Route("/api/review", self._review, methods=["POST"]),
                Route("/api/branch-pipeline", self._branch_pipeline, methods=["POST"]),
                Route("/healthz", self._health),
                Route("/metrics", self._metrics),
            ],
            exception_handlers={HTTPException: _refusal},
        )
        self.app.router.redirect_slashes = False  # GitLab takes a redirect for a delivery

    async def _counted_hook(self, request: Request) -> Response:
        result = "refused"
        try:
            result = await self._hook(request)
            return JSONResponse({"status": result})
        finally:
            metrics.hooks.labels(result).inc()

    async def _hook(self, request: Request) -> str:
        secret, headers = self._secret, request.headers
        if not secret:
            raise HTTPException(403, "the service takes no hooks: CR_HOOK_SECRET is not set")
        _refuse_declared_size(request, MAX_HOOK_BYTES)
        has_token = secret.is_in(headers)
        wrong = HTTPException(401, "the hook's secret token is not the service's CR_HOOK_SECRET")
        if not (has_token or secret.may_have_signed(headers)):
            raise wrong
        body = await _body(request, MAX_HOOK_BYTES)
        if not (has_token or secret.has_signed(headers, body)):
            raise wrong
        try:
            mr = merge_request_of(body, self._bot_id, self._settings.commit_status)
        except ValueError as error:
            cause = explain(error) if isinstance(error, ValidationError) else str(error)
            raise HTTPException(400, f"this is not one of GitLab's events: {cause}") from None
        if not mr:
            return "ignored"
        if self._trouble() == DATABASE_DOWN:  # each try would hold a thread until it is back
            raise HTTPException(503, DATABASE_DOWN)
        try:
            await self._intake.store(mr)
        except (TimeoutError, sa.exc.SQLAlchemyError) as error:
            log.warning("an event could not be stored: %r", error)
            raise HTTPException(503, "the event could not be stored") from None
        return "queued"

    async def _review(self, request: Request) -> Response:
        token, mr = await _token_and_mr(request)
        job = await run_in_threadpool(self._jobs.admit, token, mr)
        give_up_at, pause = time.monotonic() + WAIT_SECONDS, FIRST_POLL_SECONDS
        while not (answer := await run_in_threadpool(self._jobs.answer, job, mr)):
            if time.monotonic() > give_up_at or await request.is_disconnected():
                return JSONResponse({"status": "not finished; ask again"}, 202)
            await asyncio.sleep(pause)
            pause = min(pause * 1.2, LONGEST_POLL_SECONDS)
        return JSONResponse(answer)

    async def _branch_pipeline(self, request: Request) -> Response:
        token, mr = await _token_and_mr(request)
        return JSONResponse(await run_in_threadpool(self._jobs.branch_pipeline, token, mr))

    async def _health(self, _: Request) -> Response:
        if trouble := self._trouble():
            raise HTTPException(503, trouble)
        return JSONResponse({"status": "ok"})

    def _metrics(self, _: Request) -> Response:
        counts = self._queues.count_unfinished()
        for task, state in product(Task, ("waiting", "running")):
            metrics.unfinished_tasks.labels(task, state).set(counts[task, state])
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


async def _token_and_mr(request: Request) -> tuple[str, MrId]:
    _refuse_declared_size(request, MAX_ASK_BYTES)
    if not (token := request.headers.get("job-token")):
        raise HTTPException(401, "send the job's CI_JOB_TOKEN in the header JOB-TOKEN")
    try:
        ask = _Ask.model_validate_json(await _body(request, MAX_ASK_BYTES))
    except ValidationError as error:
        raise HTTPException(400, explain(error)) from None
    return token, MrId(ask.project_id, ask.mr_id)


def _refusal(_: Request, error: Any) -> Response:
    # Without closing, the server would go on to read a body that was refused.
    headers = {**(error.headers or {}), "Connection": "close"}
    return JSONResponse({"error": error.detail}, error.status_code, headers)


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"the body is larger than {limit} bytes")


def _refuse_declared_size(request: Request, limit: int) -> None:
    if int(request.headers.get("content-length", 0)) > limit:
        raise _too_large(limit)


async def _body(request: Request, limit: int) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise _too_large(limit)
    except (TimeoutError, ClientDisconnect):
        raise HTTPException(408, "the body did not arrive") from None
    return bytes(body)
