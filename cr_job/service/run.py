"""The service, put together: its start, its clocks and its end."""

import logging
import socket
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import sqlalchemy as sa
import uvicorn

from cr_core.errors import UsageError
from cr_core.files.scratch import scratch_folder
from cr_core.gitlab.client import GitLab
from cr_core.runtime.process import keep_pauses_short
from cr_job.render.chat import check_webhook
from cr_job.service.database import open_database
from cr_job.service.intake import Intake
from cr_job.service.learning import check_can_learn
from cr_job.service.queues import Queues, Task
from cr_job.service.records import Records
from cr_job.service.replicas import BEAT_SECONDS, Replica
from cr_job.service.reviewer_process import ReviewerProcess
from cr_job.service.runs import Runs
from cr_job.service.settings import ServiceSettings
from cr_job.service.sweep import Sweep
from cr_job.service.upkeep import Upkeep
from cr_job.service.web import DATABASE_DOWN, Web

log = logging.getLogger(__name__)

RETRY_POLL_SECONDS = 1.0
TIDY_SECONDS = 600.0
ONLY_REPLICA = "only"


def run_service(settings: ServiceSettings, host: str, port: int) -> None:
    """Returns once it is told to stop. Threads are left behind, so the process must then end."""
    if not settings.model_url:
        raise UsageError("set CR_MODEL_URL to the model server's URL, ending in /v1")
    check_webhook(settings)
    check_can_learn(settings)
    _check_cache(settings)
    bot = GitLab(settings).get("/user")
    with open_database(settings) as engine:
        service = _Service(settings, engine)
        web = Web(settings, service.queues, service.intake, bot["id"], service.trouble)
        listener = _listen(host, port)
        config = uvicorn.Config(
            web.app, log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=1
        )
        try:
            service.start()
            keep_pauses_short()
            log.info(
                "listening on %s:%d, as @%s, for %s",
                *listener.getsockname()[:2],
                bot["username"],
                ", ".join(settings.projects.globs),
            )
            if not settings.hook_secret:
                log.info("CR_HOOK_SECRET is not set: only the sweep will find changes")
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])
        finally:
            service.stop()


def _check_cache(settings: ServiceSettings) -> None:
    try:
        with scratch_folder(settings.scratch_dir):
            pass
    except OSError as error:
        raise UsageError(f"{error}; set XDG_CACHE_HOME to a folder that can be written") from None


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise UsageError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it
    return listener


class _Service:
    def __init__(self, settings: ServiceSettings, engine: sa.Engine) -> None:
        self._settings, self._engine = settings, engine
        # SQLite serves one process, which so takes up its own tasks at once after a restart.
        name = f"{socket.gethostname()}-{uuid.uuid4().hex[:8]}"
        name = name if settings.queue_url else ONLY_REPLICA
        self.queues = Queues(engine, name, settings.workers)
        self.intake = Intake(self.queues)
        self._records, self._reviewer = Records(engine), ReviewerProcess()
        self._replica = Replica(
            name, engine, self.queues, self._reviewer, settings.model_concurrency
        )
        self._stopping = threading.Event()

    def start(self) -> None:
        settings, queues, records = self._settings, self.queues, self._records
        threading.Thread(target=self._reviewer.start, daemon=True).start()
        upkeep = Upkeep(settings, queues, records, self._reviewer)
        runs = Runs(settings, queues, records, self._reviewer, upkeep)
        self._replica.join()
        queues.launch(
            {
                Task.READ: partial(runs.read, self.intake.give_way),
                Task.ASK: runs.ask,
                Task.RUN: runs.run,
                Task.LARGE: runs.run_large,
                Task.FOLLOW_UP: runs.follow_up,
                Task.SWEEP: Sweep(settings, self._engine, queues, records).run,
                Task.FEED: upkeep.feed,
                Task.NIGHTLY: upkeep.nightly,
                Task.LEARN: upkeep.learn,
            }
        )
        queues.add_daily(Task.NIGHTLY, settings.learn_at)
        self._every(BEAT_SECONDS, self._replica.beat)
        if settings.queue_url:
            self._every(BEAT_SECONDS, self._stop_reviews_if_cut_off)
        self._every(settings.sweep_seconds, self._queue_sweep)
        self._every(RETRY_POLL_SECONDS, self._queue_retries)
        self._every(TIDY_SECONDS, self._forget_old)

    def stop(self) -> None:
        self._stopping.set()
        self.queues.stop()
        self._reviewer.stop()
        self._replica.leave()

    def trouble(self) -> str:
        if not self._replica.is_in_touch:
            return DATABASE_DOWN
        return "" if self._reviewer.has_loaded.is_set() else "starting"

    def _stop_reviews_if_cut_off(self) -> None:
        if not self._replica.is_in_touch:
            self._reviewer.kill()

    def _queue_sweep(self) -> None:
        self.queues.add(Task.SWEEP, deduplication_id="sweep")

    def _queue_retries(self) -> None:
        due = self._records.due()
        for mr, due_at in due:  # the id keeps two replicas from both queueing it
            self.queues.add(Task.READ, [mr], workflow_id=f"retry/{mr.project_id}/{mr.iid}/{due_at}")
        self._records.clear_due(due)

    def _forget_old(self) -> None:
        self.queues.forget_finished()
        self._records.forget_old()

    def _every(self, seconds: float, action: Callable[[], None]) -> None:
        def repeat() -> None:
            while not self._stopping.is_set():
                try:
                    action()
                except sa.exc.SQLAlchemyError as error:
                    log.warning("the queue's database failed: %s", getattr(error, "orig", error))
                except Exception:
                    if not self._stopping.is_set():
                        log.exception("error: this is a bug; please report it")
                self._stopping.wait(seconds)

        threading.Thread(target=repeat, daemon=True).start()
