"""The knowledge base, kept loaded for all the reviews of one process."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from cr_core.errors import KnowledgeError
from cr_core.files.scratch import scratch_folder
from cr_core.git.diff import parse_patch
from cr_core.knowledge.embedding.embedder import load_embedder
from cr_core.knowledge.entry import SHARED
from cr_core.knowledge.opener import Opener
from cr_core.knowledge.reader import Knowledge, open_knowledge, start_store
from cr_core.knowledge.store.place import uses_snapshots
from cr_core.settings import Settings
from cr_job.domain.options import Options
from cr_job.engine.knowledge.source import KnowledgeSource

log = logging.getLogger(__name__)

BUDGET_BYTES = 300 * 10**6  # for the indexes that no review is using
_FIRST_DIFF = "--- a/a.py\n+++ b/a.py\n@@ -0,0 +1 @@\n+total = price * count  # 总价\n"


class WarmKnowledge:
    """Thread-safe. Each review sees the store as it is when that review first asks."""

    def __init__(self, settings: Settings, budget_bytes: int = BUDGET_BYTES) -> None:
        self._settings, self._resources = settings, ExitStack()
        scratch = self._resources.enter_context(scratch_folder(settings.scratch_dir))
        self._opener = Opener(budget_bytes, scratch)
        self._resources.callback(self._opener.close)

    def load(self) -> None:
        """Raises for wrong settings. A store that is down is tried again by each review."""
        try:
            load_embedder(self._settings).embed([_FIRST_DIFF])
            if not uses_snapshots(self._settings):
                start_store(self._settings)
                with open_knowledge(self._settings, SHARED, opener=self._opener) as knowledge:
                    knowledge.search([parse_patch(_FIRST_DIFF)], 1)
        except KnowledgeError as error:
            log.warning("reviews are incomplete until this is mended: %s", error)

    @contextmanager
    def source(self) -> Iterator[KnowledgeSource]:
        source = _ReviewSource(self._settings, self._opener)
        try:
            yield source
        finally:
            source.close()

    def close(self) -> None:
        self._resources.close()


class _Scope(NamedTuple):
    project: str
    known_at: str | None
    project_id: int | None


class _ReviewSource:
    def __init__(self, settings: Settings, opener: Opener) -> None:
        self._settings, self._opener = settings, opener
        self._wanted: _Scope | None = None
        self._opened: tuple[_Scope, Knowledge] | None = None
        self._resources = ExitStack()
        self._calling = threading.Lock()
        self._is_closed = False

    def open(self, options: Options) -> None:
        """This runs on the review's event loop, so the work is left to the first call."""
        self._wanted = _Scope(options.project, options.known_at, options.project_id)

    def call(self, method: str, *arguments: object) -> Any:
        try:
            with self._calling:
                return self._call(method, arguments)
        finally:
            if self._is_closed:
                self.close()

    def _call(self, method: str, arguments: tuple[object, ...]) -> Any:
        wanted = self._wanted
        assert wanted
        with ExitStack() as on_failure:
            on_failure.push(self._resources)  # so that the opener drops what may be broken
            opened, self._opened = self._opened, None
            if not opened or opened[0] != wanted:
                self._resources.close()
                knowledge = open_knowledge(self._settings, **wanted._asdict(), opener=self._opener)
                opened = wanted, self._resources.enter_context(knowledge)
            answer = getattr(opened[1], method)(*arguments)
            self._opened = opened
            on_failure.pop_all()
        return answer

    def close(self) -> None:
        """A cancelled review does not wait for its last call, which closes this when it ends."""
        self._is_closed = True
        if self._calling.acquire(blocking=False):
            try:
                self._opened = None
                self._resources.close()
            finally:
                self._calling.release()
