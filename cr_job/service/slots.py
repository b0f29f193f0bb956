"""The limit on model requests, shared by reviews that each have a thread and an event loop."""

import asyncio
import itertools
import threading
from collections import Counter
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field


class FairSlots:
    """A free slot goes to the project that holds fewest, and there to the run that holds fewest.

    So neither a project with many merge requests nor one large review can starve the others.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._lock = threading.Lock()
        self._waiting: list[tuple[Share, Future[None]]] = []  # oldest first
        self._held: Counter[str] = Counter()  # by project
        self._last_turn: dict[str, int] = {}
        self._next_turn: Callable[[], int] = itertools.count(1).__next__

    @property
    def in_use(self) -> int:
        with self._lock:
            return self._held.total()

    def set_limit(self, limit: int) -> None:
        """Requests that are already open finish, even if they are over it."""
        with self._lock:
            self.limit = limit
            self._hand_out()

    def share(self, project: str) -> "Share":
        return Share(self, project)

    def request(self, share: "Share") -> Future[None]:
        """The caller holds a slot once the future is done, unless it could cancel it."""
        turn: Future[None] = Future()
        with self._lock:
            self._waiting.append((share, turn))
            self._hand_out()
        return turn

    def release(self, share: "Share") -> None:
        with self._lock:
            share.held -= 1
            self._held[share.project] -= 1
            self._hand_out()

    def _hand_out(self) -> None:
        while self._waiting and self._held.total() < self.limit:
            share, turn = first = min(self._waiting, key=lambda waiter: self._rank(waiter[0]))
            self._waiting.remove(first)
            if turn.set_running_or_notify_cancel():
                share.held += 1
                self._held[share.project] += 1
                share.last_turn = self._last_turn[share.project] = self._next_turn()
                turn.set_result(None)

    def _rank(self, share: "Share") -> tuple[int, ...]:
        project = share.project
        return self._held[project], self._last_turn.get(project, 0), share.held, share.last_turn


@dataclass(eq=False)
class Share(AbstractAsyncContextManager[None]):
    """One run's use of the slots. Like a semaphore, it is entered once for each request."""

    slots: FairSlots = field(repr=False)
    project: str
    held: int = 0
    last_turn: int = 0

    async def __aenter__(self) -> None:
        turn = self.slots.request(self)
        try:
            await asyncio.wrap_future(turn)
        except asyncio.CancelledError:
            if not turn.cancel():
                self.slots.release(self)
            raise

    async def __aexit__(self, *_: object) -> None:
        self.slots.release(self)

    @asynccontextmanager
    async def up_to(self, count: int) -> AsyncIterator[int]:
        """Holds that many for a long time, or fewer if the limit falls meanwhile."""
        async with AsyncExitStack() as held:
            while self.held < max(1, min(count, self.slots.limit)):
                await held.enter_async_context(self)
            yield self.held
