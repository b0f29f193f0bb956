"""The knowledge base as a review uses it. If it fails, the review goes on, and is incomplete."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from cr_core.comments.markers import FindingMarker
from cr_core.errors import GitLabError, KnowledgeError
from cr_core.git.diff import FileDiff
from cr_core.knowledge.hits import Facts, Hit, Precedent
from cr_core.playbook.rule import PlaybookRule
from cr_job.domain.options import Options
from cr_job.domain.steps import Steps
from cr_job.engine.background import BackgroundThread
from cr_job.engine.knowledge.source import KnowledgeSource

_Answer = TypeVar("_Answer")


class KnowledgeClient:
    def __init__(self, source: KnowledgeSource, options: Options, steps: Steps) -> None:
        self._source, self._options, self._steps = source, options, steps
        self._thread = BackgroundThread()
        self._playbook: list[PlaybookRule] | None = None

    def start(self) -> None:
        self._source.open(self._options)

    def close(self) -> None:
        self._thread.stop()

    async def search(self, diffs: Sequence[Sequence[FileDiff]], limit: int) -> list[list[Hit]]:
        return await self._ask([list[Hit]() for _ in diffs], "search", diffs, limit)

    async def playbook(self) -> list[PlaybookRule]:
        if self._playbook is None:
            self._playbook = await self._ask(list[PlaybookRule](), "playbook")
        return self._playbook

    async def precedents(self, findings: Sequence[FindingMarker]) -> list[Precedent]:
        none = [Precedent(None, []) for _ in findings]
        return await self._ask(none, "precedents", findings) if findings else none

    async def facts(self) -> Facts | None:
        unknown: Facts | None = None
        return await self._ask(unknown, "facts")

    async def _ask(self, otherwise: _Answer, method: str, *arguments: object) -> _Answer:
        if not self._options.use_knowledge or self._steps.has_failed("knowledge"):
            return otherwise
        self.start()
        with self._steps.timed("knowledge"):
            try:
                call: Callable[[], _Answer] = partial(self._source.call, method, *arguments)
                return await self._thread.run(call)
            except (KnowledgeError, GitLabError) as error:
                self._steps.note("knowledge", "failed", str(error))
                return otherwise
