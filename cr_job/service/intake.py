"""Storing events before they are acknowledged."""

import asyncio

from cr_job.service.hooks import Commit, MrId
from cr_job.service.queues import Queues, Task

MOST_IN_ONE_TASK = 50


class Intake:
    """Events that arrive during one write share the next, so a burst costs few writes."""

    def __init__(self, queues: Queues) -> None:
        self._queues = queues
        self._waiting: list[tuple[MrId | Commit, asyncio.Future[None]]] = []
        self._writer: asyncio.Task[None] | None = None

    async def store(self, mr: MrId | Commit) -> None:
        stored: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.append((mr, stored))
        if not self._writer or self._writer.done():
            self._writer = asyncio.create_task(self._write_all())
        await stored

    async def _write_all(self) -> None:
        while batch := self._waiting[:MOST_IN_ONE_TASK]:
            del self._waiting[:MOST_IN_ONE_TASK]
            mrs = list(dict.fromkeys(mr for mr, _ in batch))
            write = asyncio.to_thread(self._queues.add, Task.READ, mrs)
            [outcome] = await asyncio.gather(write, return_exceptions=True)
            for _, stored in batch:
                if stored.cancelled():
                    continue
                if isinstance(outcome, BaseException):
                    stored.set_exception(outcome)
                else:
                    stored.set_result(None)
