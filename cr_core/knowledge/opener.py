"""Opening what a review reads, and keeping it open for the next review until it changes."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from cr_core.gitlab.snapshots import Registry, Snapshot, newest_snapshot
from cr_core.knowledge.search.lessons import Lessons
from cr_core.knowledge.store.backends import Store, open_store
from cr_core.knowledge.store.index import Index, read_head
from cr_core.knowledge.store.layout import Head
from cr_core.knowledge.store.milvus import Database
from cr_core.knowledge.store.snapshot_scopes import follow_rename
from cr_core.runtime.kept_open import KeptOpen
from cr_core.settings import Settings

# Estimates of memory, checked by benchmarks/warm_knowledge.py.
_BYTES_PER_ENTRY = 4_000  # its links and weights, and its text once that was fetched
_BYTES_PER_LITE_ENTRY = 12_000  # besides, where Milvus runs in this process
_STORE_BYTES = 10**5
_LEAST_BYTES = 3 * 10**6  # more than it takes: this also bounds the threads and open files


class OpenIndex:
    """One project's index, or the shared one. Threads may share it."""

    def __init__(self, database: Database, project: str) -> None:
        self._database, self._project = database, project
        self._head = read_head(database, project) if database.is_lite else None
        self._lessons: Lessons | None = None

    def head(self) -> Head | None:
        """A server's may change at any time. A folder's index is read from a private copy."""
        if not self._database.is_lite:
            self._head = read_head(self._database, self._project)
        return self._head

    def lessons(self, head: Head, known_at: int | None) -> Lessons:
        lessons = self._lessons
        if not lessons or (lessons.index.head, lessons.index.known_at) != (head, known_at):
            lessons = self._lessons = Lessons(Index(self._database, self._project, head, known_at))
        elif self._database.is_lite:
            lessons.index.load_all_rows()
        return lessons

    def memory(self) -> int:
        each = _BYTES_PER_ENTRY + (_BYTES_PER_LITE_ENTRY if self._database.is_lite else 0)
        return _LEAST_BYTES + each * (sum(self._head.counts.values()) if self._head else 0)


class Opener:
    """Thread-safe. It holds no lock on a store, and by default keeps nothing after its use."""

    def __init__(self, budget_bytes: int = 0, scratch: Path | None = None) -> None:
        self._kept, self._scratch = KeptOpen(budget_bytes), scratch

    def close(self) -> None:
        self._kept.close()

    @contextmanager
    def indexes(self, settings: Settings, scopes: list[str]) -> Iterator[dict[str, OpenIndex]]:
        """Of those scopes that have one, as the store is now."""
        place = settings.kb, settings.data_dir
        with ExitStack() as stack:
            connected = self._kept.use(
                place, None, lambda: open_store(settings, self._scratch), lambda _: _STORE_BYTES
            )
            store = stack.enter_context(connected)
            opened = {name: stack.enter_context(self._index(store, place, name)) for name in scopes}
            yield {name: index for name, index in opened.items() if index}

    @contextmanager
    def _index(self, store: Store, place: object, project: str) -> Iterator[OpenIndex | None]:
        @contextmanager
        def open_() -> Iterator[OpenIndex | None]:
            with store.reading(project) as database:
                yield OpenIndex(database, project) if database else None

        if (version := store.version(project)) is None:
            with open_() as nothing:  # which reports an index that was lost
                yield nothing
            return
        with self._kept.use(
            (place, project), version, open_, lambda own: own.memory() if own else _LEAST_BYTES
        ) as index:
            yield index

    @contextmanager
    def snapshot(self, settings: Settings, project: str) -> Iterator[Path | None]:
        """A private copy of the newest trusted snapshot, or None if the project has none."""
        if not (newest := newest_snapshot(settings, project)):
            yield None
            return
        registry, snapshot = newest
        with self._kept.use(
            ("snapshot", project), snapshot, lambda: self._unpack(registry, snapshot), _disk_bytes
        ) as folder:
            yield folder

    @contextmanager
    def _unpack(self, registry: Registry, snapshot: Snapshot) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="cr-snapshot-", dir=self._scratch) as scratch:
            folder = Path(scratch, "knowledge")
            registry.unpack(snapshot, folder)
            follow_rename(folder, registry.project)
            yield folder


def _disk_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*"))
