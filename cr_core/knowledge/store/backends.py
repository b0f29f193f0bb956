"""Where a project's source rows and its index are kept: in a folder or on a Milvus server.

Each project, and the shared entries, has collections of its own, because those are what Milvus
grants and what a snapshot copies. An index is built as a numbered generation beside the live one.
"""

import hashlib
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from filelock import FileLock, Timeout

from cr_core.errors import KnowledgeError, UsageError
from cr_core.knowledge.entry import SHARED
from cr_core.knowledge.store.milvus import Database, Row, connect, open_lite
from cr_core.settings import Settings

log = logging.getLogger(__name__)

FORMAT = 1
_FORMAT_FILE = "FORMAT"


class Names(NamedTuple):
    source: str  # entries and state; reviews never read it
    tables: str  # derived: the head, what hits show, and BM25 postings
    vectors: str  # derived: dense vectors


def scope_name(project: str) -> str:
    if project == SHARED:
        return "shared"
    path = project.lower()  # GitLab ignores case in paths
    digest = hashlib.sha256(path.encode(errors="replace")).hexdigest()[:16]
    return f"{re.sub(r'[^a-z0-9]+', '_', path)[-60:]}_{digest}"


def names_of(project: str) -> Names:
    return Names(*(f"cr_{scope_name(project)}_{part}" for part in Names._fields))


def check_format(found: int | str, place: object) -> None:
    if str(found) != str(FORMAT):
        raise KnowledgeError(
            f"the knowledge base at {place} has format {found}, and this release reads format "
            f"{FORMAT}; upgrade to the release that wrote it"
        )


class ProjectHandle(Protocol):
    """A project that is open for writing."""

    @property
    def database(self) -> Database: ...

    def building(self, generation: int, width: int) -> AbstractContextManager[Database]:
        """Where to write a new index. Once the block ends, it is the only one."""

    def compact(self, generation: int, rows: Iterable[Row]) -> None:
        """Keep only these source rows, and erase deleted ones from the disk."""


class Store(Protocol):
    def writing(self, project: str) -> AbstractContextManager[ProjectHandle]: ...

    def reading(self, project: str) -> AbstractContextManager[Database | None]:
        """The database that holds the project's index, if it has one."""


@contextmanager
def open_store(settings: Settings) -> Iterator[Store]:
    if not is_server(settings):
        yield Folder(store_folder(settings))
    elif settings.kb and settings.kb.startswith(("http://", "https://")):
        with connect(settings.kb, settings.kb_token or "") as database:
            yield Server(database)
    else:
        raise UsageError("CR_KB must be a path, or a URL that starts with http:// or https://")


def is_server(settings: Settings) -> bool:
    return "://" in (settings.kb or "")


def store_folder(settings: Settings) -> Path:
    return Path(settings.kb).expanduser() if settings.kb else settings.data_dir / "kb"


class Server:
    def __init__(self, database: Database) -> None:
        self.database = database

    @contextmanager
    def writing(self, project: str) -> Iterator[ProjectHandle]:
        self.database.ensure(names_of(project).source)
        yield _ServerSource(self.database, names_of(project))

    @contextmanager
    def reading(self, project: str) -> Iterator[Database | None]:
        yield self.database if self.database.has(names_of(project).tables) else None


class _ServerSource(NamedTuple):
    database: Database
    names: Names

    @contextmanager
    def building(self, generation: int, width: int) -> Iterator[Database]:
        database, (_, tables, vectors) = self
        if database.has(vectors) and database.width(vectors) != width:
            log.warning("the vectors change size, so run `kb-builder grant` again afterwards")
            database.drop(vectors)
        database.ensure(vectors, width)
        database.ensure(tables)
        yield database
        database.delete_before(tables, generation)
        database.delete_before(vectors, generation)

    def compact(self, generation: int, rows: Iterable[Row]) -> None:
        """A server compacts by itself."""


class Folder:
    """A store on disk. Only one process may open a Lite database, so readers open copies."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise KnowledgeError(
                f"cannot use the knowledge base at {self.root}: {error}"
            ) from error

    def exists(self) -> bool:
        return os.access(self.root / _FORMAT_FILE, os.R_OK)

    def check(self) -> None:
        if not self.exists():
            raise KnowledgeError(
                f"there is no readable knowledge base at {self.root}; check CR_KB, or start one "
                "with `kb-builder seed`"
            )
        check_format((self.root / _FORMAT_FILE).read_text().strip(), self.root)

    @contextmanager
    def _locked(self, project: str) -> Iterator[Path]:
        folder = self.root / scope_name(project)
        with self._failures():
            folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(folder / "writer.lock")
            try:
                lock.acquire(blocking=False)
            except Timeout:
                log.info("waiting for another process that is writing to %s", folder)
                lock.acquire()
        try:
            with self._failures():
                if not self.exists():
                    (folder / _FORMAT_FILE).write_text(f"{FORMAT}\n")
                    (folder / _FORMAT_FILE).replace(self.root / _FORMAT_FILE)
                self.check()
            yield folder
        finally:
            lock.release()

    @contextmanager
    def writing(self, project: str) -> Iterator[ProjectHandle]:
        with self._locked(project) as folder, ExitStack() as stack:
            yield _FolderSource(folder, names_of(project), stack)

    @contextmanager
    def reading(self, project: str) -> Iterator[Database | None]:
        with ExitStack() as stack:
            with self._failures():
                self.check()
                private = Path(stack.enter_context(tempfile.TemporaryDirectory()), "index.db")
                found = _copy_newest(self.root / scope_name(project), "index", private)
            place = f"{self.root} (`kb-builder reindex` mends a damaged index)"
            yield stack.enter_context(open_lite(private, place)) if found else None


class _FolderSource:
    def __init__(self, folder: Path, names: Names, stack: ExitStack) -> None:
        self._folder, self._names, self._stack = folder, names, stack
        if newest := _newest(folder, "source"):
            self.database = stack.enter_context(open_lite(newest))
        else:
            self.compact(0, [])

    @contextmanager
    def building(self, generation: int, width: int) -> Iterator[Database]:
        with _next(self._folder, "index", generation) as database:
            database.ensure(self._names.vectors, width)
            database.ensure(self._names.tables)
            yield database

    def compact(self, generation: int, rows: Iterable[Row]) -> None:
        # Lite keeps deleted rows in its files, and snapshots would carry them.
        self._stack.close()
        with _next(self._folder, "source", generation) as database:
            database.ensure(self._names.source)
            database.put(self._names.source, rows)
        compacted = _numbered(self._folder, "source", generation)
        self.database = self._stack.enter_context(open_lite(compacted))


def _numbered(folder: Path, part: str, generation: int) -> Path:
    return folder / f"{part}-{generation:010}.db"


def _newest(folder: Path, part: str) -> Path | None:
    return max((folder / name for name in _listing(folder) if name.startswith(part)), default=None)


def _listing(folder: Path) -> list[str]:
    """Unlike a glob, this fails on a folder that may not be read."""
    return [path.name for path in folder.iterdir()] if folder.exists() else []


@contextmanager
def _next(folder: Path, part: str, generation: int) -> Iterator[Database]:
    """A database that takes its predecessors' place, in one rename, when the block ends."""
    draft, target = folder / "draft.db", _numbered(folder, part, generation)
    shutil.rmtree(draft, ignore_errors=True)
    with open_lite(draft) as database:
        yield database
    for file in filter(Path.is_file, draft.rglob("*")):  # on disk before the old one goes
        with file.open("rb") as opened:
            os.fsync(opened.fileno())
    draft.rename(target)
    for old in set(folder.glob(f"{part}-*.db")) - {target}:
        shutil.rmtree(old.rename(draft))  # renamed first, so that a reader can tell


def _copy_newest(folder: Path, part: str, target: Path) -> bool:
    while newest := _newest(folder, part):
        try:
            _copy(newest, target)
        except OSError:
            if newest.exists():
                raise
        if newest.exists():
            return True
        shutil.rmtree(target, ignore_errors=True)  # it was replaced while it was copied
    return False


def _copy(source: Path, target: Path) -> None:
    """Without permissions: the copy of a read-only folder has to be writable."""
    target.mkdir(parents=True)
    for path in source.iterdir():
        (_copy if path.is_dir() else shutil.copyfile)(path, target / path.name)
