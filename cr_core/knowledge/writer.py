"""Changing the knowledge base.

    with open_writer(settings, project) as writer:       # or SHARED in place of a project
        writer.upsert(entries)                           # durable on return
        writer.set_state("cursor", "...")
    # Leaving the block without an error rebuilds the index, if that is due.

Reviews see nothing until the rebuild. If the process is killed first, the next writer finds it due.
"""

import json
import logging
import secrets
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from cr_core.errors import KnowledgeError
from cr_core.knowledge.build.forgetting import what_is_left
from cr_core.knowledge.build.forgotten import STATE as FORGOTTEN
from cr_core.knowledge.build.forgotten import Forgotten
from cr_core.knowledge.build.indexing import build_index, embed_entries
from cr_core.knowledge.build.seeds import is_seeded, mark_seeded, shipped_seeds
from cr_core.knowledge.embedding.embedder import Embedder, ModelCard, load_embedder
from cr_core.knowledge.entry import HISTORY, RECORDS, REMEMBERED, SHARED, SHIPPED, Entry, Kind
from cr_core.knowledge.store.backends import (
    Folder,
    ProjectHandle,
    check_format,
    names_of,
    open_store,
)
from cr_core.knowledge.store.layout import Array, check_model, check_project_id
from cr_core.knowledge.store.milvus import MAX_VALUE_BYTES, Row, batches
from cr_core.knowledge.store.place import can_write, is_server, store_folder
from cr_core.knowledge.store.source_rows import (
    ENTRIES,
    STATE,
    STATUS,
    STATUS_KEY,
    Record,
    Status,
    source_key,
)
from cr_core.settings import Settings

log = logging.getLogger(__name__)

SLOW_REBUILD_ENTRIES = 1000


@dataclass
class Changes:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0

    def __str__(self) -> str:
        return ", ".join(f"{count} {name}" for name, count in vars(self).items())


class Writer:
    """One project's entries. Nothing is written, and no model loaded, until something differs."""

    def __init__(self, settings: Settings, project: str, source: ProjectHandle) -> None:
        self.project = project
        self._settings, self._source, self._name = settings, source, names_of(project).source
        self._status = self._stored_status()
        self._token = secrets.token_hex(8)
        check_format(self._status.format, settings.kb)

    def entries(
        self, kind: Kind | None = None, mr: int | None = None, origin: str | None = None
    ) -> list[Entry]:
        """The entries that match all that is given, by id."""
        found = (record.entry for record in self._records.values())
        matching = (
            entry
            for entry in found
            if kind in (None, entry.kind) and mr in (None, entry.mr)
            if origin in (None, entry.origin)
        )
        return sorted(matching, key=lambda entry: entry.id)

    def vectors(self, entries: Sequence[Entry]) -> Array:
        """Two unit vectors for each stored entry: of its text, and of its code."""
        stored = (self._records[source_key("entry", entry.id)].vector for entry in entries)
        halves = np.frombuffer(b"".join(stored), np.float16)
        return halves.reshape(len(entries), 2, len(self.card.probe))

    @property
    def card(self) -> ModelCard:
        return self._status.model or self._embedder.card

    def upsert(
        self,
        entries: Iterable[Entry],
        advance: Callable[[int], None] | None = None,
        revive: bool = False,
    ) -> Changes:
        """Add or update by id; of two with one id, the last counts. `advance` reports progress.

        What was forgotten on request stays out, unless it is to be revived or is in a user's file.
        """
        changes = Changes()
        forgotten = Forgotten() if revive else self._forgotten()
        allowed = (
            forgotten.apply(e) if e.kind in HISTORY or e.origin in (SHIPPED, REMEMBERED) else e
            for e in entries
        )
        for batch in batches({source_key("entry", e.id): e for e in allowed if e}.items(), 500):
            fresh: dict[str, Record] = {}
            for key, entry in batch:
                digest, old = entry.digest(), self._records.get(key)
                stored = old.entry if old and old.digest == digest else entry.storable()
                if old and old.entry == stored:
                    changes.unchanged += 1
                    continue
                changes.updated += bool(old)
                changes.added += not old
                fresh[key] = Record(stored, digest, b"")
            if fresh:
                self._check_model()
                self._embed_and_put(fresh)
            if advance:
                advance(len(batch))
        return changes

    def delete(self, ids: Iterable[str]) -> int:
        keys = {source_key("entry", id_) for id_ in ids}
        if keys := {key for key in keys if key in self._records}:
            self._claim(is_due=True, can_wait=False, has_old_rows=True)
            self._source.database.delete(self._name, keys)
            for key in keys:
                del self._records[key]
        return len(keys)

    def replace(
        self,
        entries: Iterable[Entry],
        kind: Kind | None = None,
        mr: int | None = None,
        origin: str | None = None,
    ) -> Changes:
        """Make `entries` the only ones that match all that is given."""
        entries = list(entries)
        changes = self.upsert(entries)
        stale = {entry.id for entry in self.entries(kind, mr, origin)}
        changes.removed = self.delete(stale - {entry.id for entry in entries})
        return changes

    def state(self, name: str) -> str | None:
        key = source_key("state", name)
        stored = self._source.database.get(self._name, [key]).get(key)
        return None if stored is None else str(json.loads(stored)[1])

    def states(self) -> dict[str, str]:
        rows = self._source.database.scan(self._name, STATE)
        return dict(sorted(json.loads(stored) for _, stored in rows))

    def set_state(self, name: str, value: str) -> None:
        """Keep a small value, such as a cursor, with the entries."""
        stored = json.dumps([name, value]).encode()
        if len(stored) > MAX_VALUE_BYTES:
            raise KnowledgeError(f"the state `{name}` is over {MAX_VALUE_BYTES:,} bytes")
        if self.state(name) != value:
            self._claim()
            self._source.database.put(
                self._name, [Row(source_key("state", name), stored, pool=STATE)]
            )

    def tie_to(self, project_id: int) -> None:
        """From now on, any other project at this path is refused these entries."""
        check_project_id(self._status.project_id, project_id, self.project)
        if self._status.project_id is None:
            self._claim(project_id=project_id, is_due=self._status.is_due or self.was_indexed)

    def forget(self, marks: Iterable[str]) -> Changes:
        """Remove what these marks name, and keep it out of later refreshes."""
        wanted = Forgotten(marks=sorted(marks))
        self.keep_out(wanted.marks)
        left = what_is_left(self.entries(), wanted)
        changes = self.upsert(left, revive=True)
        changes.removed = self.delete({e.id for e in self.entries()} - {e.id for e in left})
        return changes

    def keep_out(self, marks: Iterable[str]) -> None:
        known = sorted({*self._forgotten().marks, *marks})
        self.set_state(FORGOTTEN, Forgotten(marks=known).model_dump_json())

    def _forgotten(self) -> Forgotten:
        return Forgotten.model_validate_json(self.state(FORGOTTEN) or "{}")

    def clear(self) -> int:
        """Remove every entry and all state."""
        self._claim(is_due=True, can_wait=False, has_old_rows=True)
        database = self._source.database
        database.delete(self._name, list(dict(database.scan(self._name, STATE))))
        removed = self.delete([entry.id for entry in self.entries()])
        self._claim(project_id=None)
        return removed

    def add_shipped_seeds(self) -> Changes:
        return self.replace(shipped_seeds(), "seed", origin=SHIPPED)

    def reindex(self, advance: Callable[[int], None]) -> None:
        """Embed every entry again, with CR_EMBEDDING_MODEL."""
        card = self._embedder.card
        self._claim(is_due=True, model=None)
        for batch in batches(list(self._records.items()), 500):
            self._embed_and_put(dict(batch))
            advance(len(batch))
        self._claim(model=card)

    @property
    def has_this_model(self) -> bool:
        return bool(self._status.model and self._status.model.is_same_model(self._embedder.card))

    @property
    def was_indexed(self) -> bool:
        return self._status.generation > 0

    @property
    def is_rebuild_due(self) -> bool:
        return self._status.is_due or (self.was_indexed and not self._status.has_playbook)

    @property
    def can_rebuild_wait(self) -> bool:
        """It would take seconds, and reviews would gain only what the latest merges touched."""
        return self._status.can_wait and len(self._records) > SLOW_REBUILD_ENTRIES

    def rebuild(self) -> None:
        """Derive lessons and BM25 weights beside the live ones, then swap them in."""
        if self._status.model is None:
            self._check_model()
        self._claim(is_due=True, generation=self._status.generation + 1)
        generation, card = self._status.generation, self.card
        records = sorted(self._records.values(), key=lambda r: (r.entry.known_since, r.entry.id))
        entries = [record.entry for record in records]
        names = names_of(self.project)
        with self._source.building(generation, len(card.probe)) as database:
            vectors, project_id = self.vectors(entries), self._status.project_id
            head = build_index(database, names, generation, entries, vectors, card, project_id)
            self._claim()
            database.put(names.tables, [head])
        if self._status.has_old_rows:
            state = self._source.database.scan(self._name, STATE)
            rows = [self._status_row(), *(Row(key, value, pool=STATE) for key, value in state)]
            self._source.compact(generation, chain(rows, (record.row() for record in records)))
        self._claim(is_due=False, can_wait=True, has_playbook=True, has_old_rows=False)

    @cached_property
    def _records(self) -> dict[str, Record]:
        rows = self._source.database.scan(self._name, ENTRIES)
        return {key: Record.read(value) for key, value in rows}

    @property
    def _embedder(self) -> Embedder:
        return load_embedder(self._settings)

    def _check_model(self) -> None:
        if not self._records:
            self._claim(model=self._embedder.card)
        if self._status.model is None:
            raise KnowledgeError("a reindex was interrupted; run `kb-builder reindex` again")
        check_model(self._status.model, self._embedder.card, self.project)

    def _embed_and_put(self, records: dict[str, Record]) -> None:
        vectors = embed_entries(self._embedder, [record.entry for record in records.values()])
        embedded = {
            key: record._replace(vector=vector.astype(np.float16).tobytes())
            for (key, record), vector in zip(records.items(), vectors, strict=True)
        }
        replaces = any(key in self._records for key in embedded)
        teach_nothing = all(one.entry.kind in ("change", *RECORDS) for one in embedded.values())
        self._claim(
            is_due=True,
            can_wait=self._status.can_wait and teach_nothing and not replaces,
            has_old_rows=self._status.has_old_rows or replaces,
        )
        self._source.database.put(self._name, (record.row() for record in embedded.values()))
        self._records.update(embedded)

    def _stored_status(self) -> Status:
        value = self._source.database.get(self._name, [STATUS_KEY]).get(STATUS_KEY)
        return Status.model_validate_json(value or "{}")

    def _status_row(self) -> Row:
        return Row(STATUS_KEY, self._status.model_dump_json().encode(), pool=STATUS)

    def _claim(self, **changes: object) -> None:
        """Call before each write. A server has no locks, so fail if another writer has begun."""
        if self._stored_status().writer != self._status.writer:
            raise KnowledgeError(
                f"another kb-builder is writing to {self.project}; run again when it has finished"
            )
        status = self._status.model_copy(update={"writer": self._token} | changes)
        if status != self._status:
            self._status = status
            self._source.database.put(self._name, [self._status_row()])


def open_writer(
    settings: Settings, project: str, rebuild: bool = True
) -> AbstractContextManager[Writer]:
    """In a folder, this waits for any other writer of the project. Do not nest two for one."""
    if not settings.kb:
        seed_default_store(settings)
    return _open(settings, project, rebuild)


def open_existing(
    settings: Settings, project: str, rebuild: bool = True
) -> AbstractContextManager[Writer]:
    """Like `open_writer`, but never creates a store at CR_KB or updates the shipped seeds."""
    folder = Folder(store_folder(settings))
    if not (settings.kb or folder.exists()):
        seed_default_store(settings)
    if not is_server(settings):
        folder.check()
    return _open(settings, project, rebuild)


@contextmanager
def _open(settings: Settings, project: str, rebuild: bool) -> Iterator[Writer]:
    with open_store(settings) as store, store.writing(project) as source:
        writer = Writer(settings, project, source)
        yield writer
        if rebuild and writer.is_rebuild_due:
            writer.rebuild()


def readable_default_store(settings: Settings, stack: ExitStack) -> Settings:
    """Settings that open the default store, or a temporary one if that cannot be created."""
    if not can_write(folder := store_folder(settings)):
        if Folder(folder).exists():
            return settings
        log.info("%s cannot be written, so the shipped seeds are indexed for this run", folder)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings = settings.model_copy(update={"xdg_data_home": scratch})
    seed_default_store(settings)
    return settings


def start_store(settings: Settings) -> None:
    """If CR_KB is a folder that is empty or missing, give it the shipped seeds."""
    folder = store_folder(settings)
    if not settings.kb or is_server(settings) or not can_write(folder):
        return
    if not {path.name for path in folder.glob("*")} - {"lost+found"}:
        log.info("starting a knowledge base at %s", folder)
        with _open(settings, SHARED, rebuild=True) as writer:
            writer.add_shipped_seeds()


def seed_default_store(settings: Settings) -> None:
    """Give the default store the shipped seeds: on first use, and again when they change."""
    if not is_seeded(store_folder(settings)):
        with _open(settings, SHARED, rebuild=True) as writer:
            writer.add_shipped_seeds()
        mark_seeded(store_folder(settings))
