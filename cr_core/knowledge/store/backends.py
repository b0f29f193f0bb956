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
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from filelock import FileLock, Timeout

from cr_core.errors import Error, KnowledgeError, UsageError
from cr_core.knowledge.entry import SHARED
from cr_core.knowledge.sharing import EVERY_GROUP
from cr_core.knowledge.store.integrity import find_damage, seal, unseal
from cr_core.knowledge.store.milvus import Database, Row, connect, open_lite
from cr_core.knowledge.store.place import is_server, store_folder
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
            yield _ServerSource(self.database, names)
        finally:
            # No review reads it, and loaded it would hold as much memory as the index does.
            with suppress(Error):
                self.database.release(names.source)

    @contextmanager
    def reading(self, project: str) -> Iterator[Database | None]:
        yield self.database if self.version(project) else None

    def version(self, project: str) -> object:
        return self.database if self.database.has(names_of(project).tables) else None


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
                source = _FolderSource(folder, names_of(project), stack)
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
                if found := _copy_newest(folder, "index", private):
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
            while newest := _newest(self.root / scope_name(project), "index"):
                with suppress(FileNotFoundError):  # it was replaced just now
                    return newest.name, newest.lstat().st_ctime_ns
        return None


class _FolderSource:
    def __init__(self, folder: Path, names: Names, stack: ExitStack) -> None:
        self._folder, self._names, self._stack = folder, names, stack
        if newest := _newest(folder, "source"):
            is_first = newest == _numbered(folder, "source", 0)  # which may have no rows yet
            damage = find_damage(newest, [] if is_first else [names.source], [names.source])
        else:
            is_lost = _was_indexed(folder) or _newest(folder, "index")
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
        with _next(self._folder, "index", generation) as database:
            database.ensure(self._names.vectors, width)
            database.ensure(self._names.tables)
            yield database
        _indexed_mark(self._folder).touch()

    def compact(self, generation: int, rows: Iterable[Row]) -> None:
        # Lite keeps deleted rows in its files, and snapshots would carry them.
        self._stack.close()
        with _next(self._folder, "source", generation) as database:
            database.ensure(self._names.source)
            database.put(self._names.source, rows)
        self._open(_numbered(self._folder, "source", generation))


def _indexed_mark(folder: Path) -> Path:
    """Beside a project's folder, so that even the loss of all of it shows."""
    return folder.with_name(f"{folder.name}.indexed")


def _was_indexed(folder: Path) -> bool:
    """A compacted source takes the number of the index, once that is in place."""
    is_renumbered = _newest(folder, "source") not in (None, _numbered(folder, "source", 0))
    return is_renumbered or _indexed_mark(folder).exists()


def _numbered(folder: Path, part: str, generation: int) -> Path:
    return folder / f"{part}-{generation:010}.db"


def _newest(folder: Path, part: str) -> Path | None:
    names = (name for name in _listing(folder) if re.fullmatch(rf"{part}-\d{{10}}\.db", name))
    return max((folder / name for name in names), default=None)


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
    seal(draft)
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
