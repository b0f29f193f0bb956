"""The reviews themselves, with all that stays loaded. reviewer_process.py gives it a process."""

import asyncio
import logging
import resource
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module

from cr_core.errors import Error
from cr_core.gitlab.client import GitLab
from cr_core.llm.client import shared_slots
from cr_core.runtime.patience import USUAL_SECONDS
from cr_job.app.ending import unfinished, with_chat_told
from cr_job.app.failure_language import failure_language
from cr_job.app.reviewer import CommandReviewer
from cr_job.domain.options import Options
from cr_job.forges.gitlab.merge_request import MergeRequest
from cr_job.service.hooks import MrId
from cr_job.service.knowledge import WarmKnowledge
from cr_job.service.learning import learn_nightly
from cr_job.service.settings import ServiceSettings
from cr_job.service.slots import FairSlots
from cr_job.sources.mirror import Mirrors
from cr_job.threads.failure import publish_failure
from cr_job.threads.progress import LAST_SAVE_SECONDS
from cr_job.threads.reading_time import read_in_time
from cr_job.threads.sync import SyncResult, sync_review

log = logging.getLogger(__name__)

LEARNING_SHARE = 0.25  # of the model's slots


class WarmReviewer:
    """Each call comes on a thread of its own."""

    def __init__(self, settings: ServiceSettings) -> None:
        self._settings = settings
        self._slots = FairSlots(0)
        self._knowledge = WarmKnowledge(settings)
        self._mirrors = Mirrors(settings, settings.mirrors_dir, settings.mirror_bytes)
        self._cancellers: set[Callable[[], object]] = set()
        self._changed = threading.Condition()
        self._is_stopping = False
        self._loaded_bytes = 0

    def load(self) -> None:
        for module in ("cr_job.engine.connect", "cr_job.engine.model.run"):
            import_module(module)
        self._knowledge.load()
        self._loaded_bytes = _peak_bytes()

    def set_model_slots(self, limit: int) -> int:
        """Returns how many are in use, which for a while may be more."""
        self._slots.set_limit(limit)
        return self._slots.in_use

    def grown_bytes(self) -> int:
        return _peak_bytes() - self._loaded_bytes

    def review(self, mr: MrId, project_path: str) -> SyncResult | None:
        """None if `stop` interrupted it."""
        with suppress(asyncio.CancelledError):
            return asyncio.run(self._until_stopped(mr, project_path))
        return None

    def learn(self, project_path: str) -> None:
        async def with_slots() -> None:
            wanted = int(self._slots.limit * LEARNING_SHARE)
            async with self._slots.share(project_path).up_to(wanted) as count:
                learn_nightly(self._settings, [project_path], model_slots=count)

        asyncio.run(with_slots())

    def stop(self, after_seconds: float) -> None:
        """Reviews that have not ended by then save their work on their merge requests."""
        with self._changed:
            self._is_stopping = True
            self._changed.wait_for(lambda: not self._cancellers, after_seconds)
            for cancel in self._cancellers:
                cancel()
            self._changed.wait_for(lambda: not self._cancellers, LAST_SAVE_SECONDS)

    async def _until_stopped(self, mr: MrId, project_path: str) -> SyncResult | None:
        task = asyncio.create_task(self._review(mr, project_path))
        cancel = partial(asyncio.get_running_loop().call_soon_threadsafe, task.cancel)
        with self._changed:
            if self._is_stopping:
                task.cancel()
            self._cancellers.add(cancel)
        try:
            return await task
        finally:
            with self._changed:
                self._cancellers.remove(cancel)
                self._changed.notify_all()

    async def _review(self, mr: MrId, project_path: str) -> SyncResult:
        settings = self._settings
        deadline = time.monotonic() + settings.review_seconds
        options = Options(
            project_path, project_id=mr.project_id, deadline=deadline, run_by="service"
        )
        shared_slots.set(self._slots.share(project_path))
        # Posting comes after the model's deadline, so GitLab is waited for beyond it.
        gitlab, forge = GitLab(settings, deadline=deadline + USUAL_SECONDS), None
        try:
            with (
                self._mirrors.using(mr.project_id, project_path) as mirror,
                self._knowledge.source() as knowledge,
            ):
                read = partial(MergeRequest, gitlab, *mr, mirror, may_fetch=True)
                forge = await read_in_time(options, read)
                if not forge.is_open:
                    return SyncResult(unfinished(options, "the merge request is no longer open"))
                reviewer = CommandReviewer(settings, options, knowledge)
                result = await sync_review(forge, reviewer, post=True, may_skip=True)
        except Exception as error:
            if not isinstance(error, Error):
                log.exception("error: this is a bug; please report it")
            cause = str(error) if isinstance(error, Error) else "a bug; see the service's log"
            # No job's log tells the author, and an earlier push's verdict must not stand.
            read_own = partial(forge.file_at, forge.version.target_sha) if forge else None
            review = unfinished(options, cause, failure_language(settings, project_path, read_own))
            result = publish_failure(forge, review) if forge else SyncResult(review)
        finally:
            gitlab.close()
        if result.has_news:
            result = result._replace(review=with_chat_told(result.review, settings))
        return result


def _peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024
