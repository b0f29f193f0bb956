"""Where a project's source rows and its index are kept: in a folder or on a Milvus server.

Each project, and the shared entries, has collections of its own, because those are what Milvus
grants and what a snapshot copies. An index is built as a numbered generation beside the live one.
"""

import logging
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from filelock import FileLock, Timeout

from cr_core.errors import Error, KnowledgeError, UsageError
from cr_core.knowledge.entry import SHARED
from cr_core.knowledge.sharing import EVERY_GROUP
from cr_core.knowledge.store.generations import copy_newest, newest_of, next_generation, numbered
from cr_core.knowledge.store.integrity import find_damage, seal, unseal
from cr_core.knowledge.store.milvus import Database, Row, connect, open_lite
from cr_core.knowledge.store.place import is_server, store_folder
from cr_core.knowledge.store.scope_names import project_of, scope_name
from cr_core.settings import Settings

log = logging.getLogger(__name__)

FORMAT = 1
_FORMAT_FILE = "FORMAT"
_PATH_KEY = "project"  # the row of an index on a server that says whose it is


class Names(NamedTuple):
    source: str  # entries and state; reviews never read it
    tables: str  # derived: the head, what hits show, and BM25 postings
    vectors: str  # derived: dense vectors


def names_of(project: str) -> Names:
    return Names(*(f"cr_{scope_name(project)}_{part}" for part in Names._fields))


def scope_option(project: str) -> str:
    """How a command line names it."""
    if project in (SHARED, EVERY_GROUP):
        return "--shared"
    return f"--group {project[:-2]}" if project.endswith("/*") else f"--project {project}"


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

    def version(self, project: str) -> object:
        """What `reading` gave is up to date while this stays equal. None if it has no index."""

    def has(self, project: str) -> bool:
        """Whether anything was ever written for it."""

    def projects(self) -> list[str]:
        """Those that were indexed, and that the credential may read; SHARED and groups too."""


@contextmanager
def open_store(settings: Settings, scratch: Path | None = None) -> Iterator[Store]:
    """`scratch` is where a folder's readers put their copies."""
    if not is_server(settings):
        yield Folder(store_folder(settings), scratch)
    elif settings.kb and settings.kb.startswith(("http://", "https://")):
        with connect(settings.kb, settings.kb_token or "") as database:
            yield Server(database)
    else:
        raise UsageError("CR_KB must be a path, or a URL that starts with http:// or https://")


class Server:
    def __init__(self, database: Database) -> None:
        self.database = database

    @contextmanager
    def writing(self, project: str) -> Iterator[ProjectHandle]:
        names = names_of(project)
        if not self.database.has(names.source) and self.database.has(names.tables):
            raise KnowledgeError(
                f"the entries of {project} are lost: Milvus has its index, but no {names.source}. "
                f"Restore that collection, or drop {names.tables} to start anew"
            )
        self.database.ensure(names.source)
        try:
            yield _ServerSource(self.database, project)
        finally:
            # No review reads it, and loaded it would hold as much memory as the index does.
            with suppress(Error):
                self.database.release(names.source)

    @contextmanager
    def reading(self, project: str) -> Iterator[Database | None]:
        yield self.database if self.version(project) else None

    def version(self, project: str) -> object:
        return self.database if self.database.has(names_of(project).tables) else None

    def has(self, project: str) -> bool:
        return any(map(self.database.has, names_of(project)))

    def projects(self) -> list[str]:
        found = []
        for name in self.database.collections():
            if tables := re.fullmatch(r"cr_(\w+)_tables", name):
                with suppress(UsageError):  # it was not granted
                    recorded = self.database.get(name, [_PATH_KEY]).get(_PATH_KEY, b"")
                    found.append(project_of(tables[1], recorded.decode()))
        return list(filter(None, found))


class _ServerSource(NamedTuple):
    database: Database
    project: str

    @contextmanager
    def building(self, generation: int, width: int) -> Iterator[Database]:
        database, (_, tables, vectors) = self.database, names_of(self.project)
        if database.has(vectors) and database.width(vectors) != width:
            log.warning("the vectors change size, so run `kb-builder grant` again afterwards")
            database.drop(vectors)
        database.ensure(vectors, width)
        database.ensure(tables)
        path = self.project.encode(errors="replace")
        database.put(tables, [Row(_PATH_KEY, path, generation=generation)])
        yield database
        database.delete_before(tables, generation)
        database.delete_before(vectors, generation)

    def compact(self, generation: int, rows: Iterable[Row]) -> None:
        """A server compacts by itself."""


class Folder:
    """A store on disk. Only one process may open a Lite database, so readers open copies."""

    def __init__(self, root: Path, scratch: Path | None = None) -> None:
        self.root, self._scratch = root, scratch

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

    def _has_databases(self) -> bool:
        return any(self.root.glob("*/source-*.db"))

    def check(self) -> None:
        if not (self.exists() or self._has_databases()):
            raise KnowledgeError(
                f"there is no readable knowledge base at {self.root}; check CR_KB, or start one "
                "with `kb-builder seed`"
            )
        found = (self.root / _FORMAT_FILE).read_bytes().strip() if self.exists() else b""
        if not found.isdigit():
            raise KnowledgeError(
                f"the knowledge base at {self.root} is damaged: its file {_FORMAT_FILE} is missing "
                f"or cannot be read. In a store of this release it holds `{FORMAT}`"
            )
        check_format(found.decode(), self.root)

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
                if not (self._has_databases() or self.exists()):
                    (folder / _FORMAT_FILE).write_text(f"{FORMAT}\n")
                    (folder / _FORMAT_FILE).replace(self.root / _FORMAT_FILE)
                self.check()
            yield folder
        finally:
            lock.release()

    @contextmanager
    def writing(self, project: str) -> Iterator[ProjectHandle]:
        with self._locked(project) as folder, ExitStack() as stack:
            with self._failures():
                source = _FolderSource(folder, project, stack)
            yield source

    @contextmanager
    def reading(self, project: str) -> Iterator[Database | None]:
        with ExitStack() as stack:
            with self._failures():
                self.check()
                copies = stack.enter_context(tempfile.TemporaryDirectory(dir=self._scratch))
                private = Path(copies, "index.db")
                folder, names = self.root / scope_name(project), names_of(project)
                was_indexed = _was_indexed(folder)  # first: a writer may be adding the first index
                if found := copy_newest(folder, "index", private):
                    damage = find_damage(private, [names.tables], [names.vectors])
                else:
                    damage = "it is missing" if was_indexed else None
            cure = f"`kb-builder reindex {scope_option(project)}` mends"
            if damage:
                raise KnowledgeError(
                    f"the index of {project} at {self.root} is damaged: {damage}; {cure} it"
                )
            place = f"{self.root} ({cure} a damaged index)"
            yield stack.enter_context(open_lite(private, place)) if found else None

    def version(self, project: str) -> object:
        """An index is never changed, only replaced. A restored store may repeat its number."""
        with self._failures():
            while newest := newest_of(self.root / scope_name(project), "index"):
                with suppress(FileNotFoundError):  # it was replaced just now
                    return newest.name, newest.lstat().st_ctime_ns
        return None

    def has(self, project: str) -> bool:
        with self._failures():
            self.check()
            folder = self.root / scope_name(project)
            return folder.exists() or _indexed_mark(folder).exists()

    def projects(self) -> list[str]:
        with self._failures():
            self.check()
            scopes = {path.parent.name: "" for path in self.root.glob("*/index-*.db")}
            scopes |= {
                mark.stem: mark.read_bytes().decode(errors="replace")
                for mark in self.root.glob("*.indexed")
            }
        return list(filter(None, (project_of(*scope) for scope in scopes.items())))


class _FolderSource:
    def __init__(self, folder: Path, project: str, stack: ExitStack) -> None:
        self._folder, self._project, self._stack = folder, project, stack
        self._names = names = names_of(project)
        if newest := newest_of(folder, "source"):
            is_first = newest == numbered(folder, "source", 0)  # which may have no rows yet
            damage = find_damage(newest, [] if is_first else [names.source], [names.source])
        else:
            is_lost = _was_indexed(folder) or newest_of(folder, "index")
            damage = "its source database is missing" if is_lost else None
        if damage:
            raise KnowledgeError(
                f"the knowledge base at {folder} is damaged: {damage}. Nothing was changed; "
                f"restore it from a backup, or move {folder}* away to start anew"
            )
        if newest:
            self._open(newest)
        else:
            self.compact(0, [])

    def _open(self, source: Path) -> None:
        unseal(source)
        self._stack.callback(seal, source)
        self.database = self._stack.enter_context(open_lite(source))

    @contextmanager
    def building(self, generation: int, width: int) -> Iterator[Database]:
        with next_generation(self._folder, "index", generation) as database:
            database.ensure(self._names.vectors, width)
            database.ensure(self._names.tables)
            yield database
        _indexed_mark(self._folder).write_bytes(self._project.encode(errors="replace"))

    def compact(self, generation: int, rows: Iterable[Row]) -> None:
        # Lite keeps deleted rows in its files, and snapshots would carry them.
        self._stack.close()
        with next_generation(self._folder, "source", generation) as database:
            database.ensure(self._names.source)
            database.put(self._names.source, rows)
        self._open(numbered(self._folder, "source", generation))


def _indexed_mark(folder: Path) -> Path:
    """Beside a project's folder, so that even the loss of all of it shows. It holds the path."""
    return folder.with_name(f"{folder.name}.indexed")


def _was_indexed(folder: Path) -> bool:
    """A compacted source takes the number of the index, once that is in place."""
    is_renumbered = newest_of(folder, "source") not in (None, numbered(folder, "source", 0))
    return is_renumbered or _indexed_mark(folder).exists()
