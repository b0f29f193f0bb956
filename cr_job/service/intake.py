"""Storing events before they are acknowledged."""

import asyncio
import time

from cr_job.service.hooks import Commit, MrId
from cr_job.service.queues import Queues, Task

MOST_IN_ONE_TASK = 50
STORE_SECONDS = 8  # GitLab waits ten
BURST_GAP_SECONDS = 0.1  # a burst has ended once no events have shared a write for so long
MOST_GIVING_WAY_SECONDS = 1.0


class Intake:
    """Events that arrive during one write share the next, so a burst costs few writes."""

    def __init__(self, queues: Queues) -> None:
        self._queues = queues
        self._waiting: list[tuple[MrId | Commit, asyncio.Future[None]]] = []
        self._writer: asyncio.Task[None] | None = None
        self._burst_ends_at = 0.0

    def give_way(self) -> None:
        """For a thread that can wait. Its use of the database would slow a burst's answers."""
        latest = time.monotonic() + MOST_GIVING_WAY_SECONDS
        while (left := min(self._burst_ends_at, latest) - time.monotonic()) > 0:
            time.sleep(left)

    async def store(self, mr: MrId | Commit) -> None:
        """Raises TimeoutError, or the database's error."""
        stored: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting.append((mr, stored))
        if not self._writer or self._writer.done():
            self._writer = asyncio.create_task(self._write_all())
        await asyncio.wait_for(stored, STORE_SECONDS)

    async def _write_all(self) -> None:
        while batch := self._waiting[:MOST_IN_ONE_TASK]:
            del self._waiting[:MOST_IN_ONE_TASK]
            if len(batch) > 1:
                self._burst_ends_at = time.monotonic() + BURST_GAP_SECONDS
            mrs = list(dict.fromkeys(mr for mr, _ in batch))
            # DBOS retries for ever, with pauses of up to a minute. Later events must not wait.
            adding = asyncio.to_thread(self._queues.add, Task.READ, mrs)
            write = asyncio.wait_for(adding, STORE_SECONDS)
            [outcome] = await asyncio.gather(write, return_exceptions=True)
            for _, stored in batch:
                if stored.cancelled():
                    continue
                if isinstance(outcome, BaseException):
                    stored.set_exception(outcome)
                else:
                    stored.set_result(None)
