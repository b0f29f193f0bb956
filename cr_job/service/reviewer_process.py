"""The reviewer in a child process.

There its work cannot delay a hook's answer, a crash does not end the service, and memory that a
large merge request took is given back by starting it afresh.
"""

import logging
import multiprocessing
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.managers import BaseManager
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakSet

from cr_core.errors import Error
from cr_core.runtime.process import prepare_process
from cr_job.service import metrics
from cr_job.service.hooks import MrId
from cr_job.service.settings import load_service_settings
from cr_job.threads.sync import SyncResult

if TYPE_CHECKING:
    from cr_job.service.reviewer import WarmReviewer

log = logging.getLogger(__name__)

MOST_GROWTH_BYTES = 600 * 2**20
DRAIN_SECONDS = 60.0  # for running reviews to end before a fresh start; new ones wait meanwhile
NICENESS = 5  # when the cores are busy, hooks are still answered first
_GONE = (EOFError, OSError)
_Result = TypeVar("_Result")


class _Child(BaseManager):
    """Serves each calling thread on a thread of its own."""

    reviewer: Callable[[], "WarmReviewer"]


def _new_reviewer() -> "WarmReviewer":
    from cr_job.service.reviewer import WarmReviewer  # only the child loads the engine

    return WarmReviewer(load_service_settings())


def _prepare_child() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os.killpg(0, 9)

    # With a group of its own, Ctrl-C does not reach it, and its git commands can end with it.
    os.setpgid(0, 0)
    os.nice(NICENESS)
    prepare_process()
    logging.disable(logging.INFO)  # among many reviews, such a line does not say which it is of
    threading.Thread(target=end_with_parent, daemon=True).start()


_Child.register("reviewer", _new_reviewer)


class ReviewerProcess:
    def __init__(self) -> None:
        self.has_loaded = threading.Event()
        self._starting = threading.Lock()
        self._reviewer: WarmReviewer | None = None  # a proxy
        self._outgrown: WeakSet[WarmReviewer] = WeakSet()
        self._group = 0
        self._model_slots = 0
        self._is_stopped = False

    def start(self) -> None:
        self._call(lambda _: None)

    def review(self, mr: MrId, project_path: str) -> SyncResult:
        def review_once(reviewer: "WarmReviewer") -> SyncResult | None:
            result = reviewer.review(mr, project_path)
            with suppress(*_GONE):
                if reviewer.grown_bytes() > MOST_GROWTH_BYTES:
                    self._outgrown.add(reviewer)
                    threading.Thread(target=self._end, args=(reviewer, DRAIN_SECONDS)).start()
            return result

        while not (result := self._call(review_once)):
            pass  # it was interrupted for a fresh start, and goes on from its saved work
        return result

    def learn(self, project_path: str) -> None:
        self._call(lambda reviewer: reviewer.learn(project_path))

    def set_model_slots(self, limit: int) -> int:
        """Returns how many are in use."""
        self._model_slots = limit
        with suppress(*_GONE):
            if reviewer := self._reviewer:
                return reviewer.set_model_slots(limit)
        return 0

    def kill(self) -> None:
        """The next review starts another."""
        if self._group:
            with suppress(ProcessLookupError):
                os.killpg(self._group, 9)

    def stop(self) -> None:
        self._is_stopped = True
        if reviewer := self._reviewer:
            self._end(reviewer, 0)
        self.kill()

    def _call(self, use: Callable[["WarmReviewer"], _Result]) -> _Result:
        reviewer = None
        try:
            reviewer = self._running()
            return use(reviewer)
        except _GONE as error:
            if reviewer:
                self._end(reviewer, 0)
            self._halt_if_stopped()
            if reviewer in self._outgrown:  # its end was planned, and is no failure
                return self._call(use)
            raise Error("the service's review process ended; was it out of memory?") from error

    def _halt_if_stopped(self) -> None:
        """The caller's task must stay unfinished, for the next start to take up."""
        if self._is_stopped:
            threading.Event().wait()

    def _running(self) -> "WarmReviewer":
        self._halt_if_stopped()
        with self._starting:
            if not self._reviewer:
                self.kill()
                child = _Child(ctx=multiprocessing.get_context("spawn"))
                child.start(_prepare_child)
                self._group = child._process.pid  # type: ignore[attr-defined]
                metrics.reviewer_starts.inc()
                reviewer = child.reviewer()
                reviewer.load()
                self._reviewer = reviewer
                reviewer.set_model_slots(self._model_slots)
                self.has_loaded.set()
            return self._reviewer

    def _end(self, reviewer: "WarmReviewer", after_seconds: float) -> None:
        with self._starting:
            if reviewer is self._reviewer:
                with suppress(*_GONE):
                    reviewer.stop(after_seconds)
                self._reviewer = None
                self.kill()
                self._group = 0
