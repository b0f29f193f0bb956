"""Resources that are slow to open, shared between threads and kept for their next user."""

import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

_Resource = TypeVar("_Resource")


@dataclass
class _Kept:
    version: object
    opened: Future[Any] = field(default_factory=Future)
    closing: ExitStack = field(default_factory=ExitStack)
    users: int = 0
    cost: int = 0


class KeptOpen:
    """Past the budget, the resources that were used longest ago are closed, but none in use."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._lock = threading.Lock()
        self._kept: dict[Hashable, _Kept] = {}  # the most recently used is last

    @contextmanager
    def use(
        self,
        key: Hashable,
        version: object,
        open_: Callable[[], AbstractContextManager[_Resource]],
        cost: Callable[[_Resource], int],
    ) -> Iterator[_Resource]:
        """Opens it unless this version is open. Its cost is taken after each use.

        If opening it or the block fails, it may be broken, so the next user opens it anew.
        """
        with self._lock:
            earlier = self._kept.pop(key, None)
            kept = earlier if earlier and earlier.version == version else _Kept(version)
            self._kept[key] = kept
            kept.users += 1
            outdated = earlier if earlier and not earlier.users else None
        try:
            if kept is not earlier:
                _open(kept, open_, outdated)
            resource = kept.opened.result()
            yield resource
            kept.cost = cost(resource)
        except BaseException:
            with self._lock:
                if self._kept.get(key) is kept:
                    del self._kept[key]
            raise
        finally:
            self._release(key, kept)

    def close(self) -> None:
        """What is in use is closed by its last user."""
        with self._lock:
            unused = [kept for kept in self._kept.values() if not kept.users]
            self._kept.clear()
        _close(unused)

    def _release(self, key: Hashable, released: _Kept) -> None:
        with self._lock:
            released.users -= 1
            is_dropped = self._kept.get(key) is not released
            unwanted = [released] if is_dropped and not released.users else []
            excess = sum(kept.cost for kept in self._kept.values()) - self._budget
            for oldest, kept in list(self._kept.items()):
                if excess > 0 and not kept.users:
                    unwanted.append(self._kept.pop(oldest))
                    excess -= kept.cost
        _close(unwanted)


def _open(
    kept: _Kept, open_: Callable[[], AbstractContextManager[Any]], outdated: _Kept | None
) -> None:
    """Whoever waits for it gets the same resource, or the same error."""
    try:
        _close([outdated] if outdated else [])
        kept.opened.set_result(kept.closing.enter_context(open_()))
    except BaseException as error:  # noqa: BLE001 (`opened.result()` raises it)
        kept.opened.set_exception(error)


def _close(unwanted: list[_Kept]) -> None:
    with ExitStack() as closing:
        for kept in unwanted:
            closing.push(kept.closing)
