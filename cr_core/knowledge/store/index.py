"""One project's live index, as of one moment."""

import io
import json
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from cr_core.errors import KnowledgeError
from cr_core.knowledge.embedding.embedder import Vectors
from cr_core.knowledge.entry import Entry
from cr_core.knowledge.store.backends import check_format, names_of
from cr_core.knowledge.store.layout import HEAD_KEY, PLAYBOOK, Array, Head, Pool, row_key
from cr_core.knowledge.store.milvus import Database
from cr_core.knowledge.store.postings import Postings
from cr_core.playbook.rule import PlaybookRule


class IncompleteIndex(KnowledgeError):
    """Rows that the head names are gone: a rebuild replaced them, or they were lost."""


def read_head(database: Database, project: str) -> Head | None:
    value = database.get(names_of(project).tables, [HEAD_KEY]).get(HEAD_KEY)
    if value is None:
        return None
    check_format(json.loads(value)["format"], project)
    return Head.model_validate_json(value)


class Index:
    def __init__(self, database: Database, project: str, head: Head, known_at: int | None) -> None:
        self.project, self.head, self.known_at = project, head, known_at
        self._database, self._names = database, names_of(project)
        self._entries: dict[int, Entry] = {}
        self._all_rows: dict[str, bytes] | None = None

    def load_all_rows(self) -> None:
        """For an index that is read again and again: Lite goes through every row for each query."""
        if self._all_rows is None:
            self._all_rows = dict(self._database.scan(self._names.tables, pool=0))

    def _rows(self, table: str, numbers: Iterable[int]) -> list[bytes]:
        keys = [row_key(self.head.generation, table, number) for number in numbers]
        found = self._all_rows or self._database.get(self._names.tables, keys)
        if not all(key in found for key in keys):
            raise IncompleteIndex(
                f"the index of {self.project} is incomplete; run `kb-builder reindex`"
            )
        return [found[key] for key in keys]

    @cached_property
    def arrays(self) -> dict[str, Array]:
        packed = b"".join(self._rows("arrays", range(self.head.array_parts)))
        return dict(np.load(io.BytesIO(packed), allow_pickle=False))

    @cached_property
    def columns(self) -> Array:
        """A row for each entry that was known at the time."""
        columns = self.arrays["columns"]
        if self.known_at is None:
            return columns
        return columns[: np.searchsorted(columns["time"], max(self.known_at, 1))]

    @property
    def size(self) -> int:
        return len(self.columns)

    def members(self, pool: Pool) -> Array:
        return np.asarray(self.columns["pool"] == pool)

    def entries(self, positions: Iterable[int]) -> dict[int, Entry]:
        """These entries, among all that were fetched so far."""
        missing = sorted(set(positions) - self._entries.keys())
        values = map(Entry.model_validate_json, self._rows("entry", missing))
        self._entries.update(zip(missing, values, strict=True))
        return self._entries

    def playbook(self) -> list[PlaybookRule]:
        """Whatever `known_at`."""
        parts = self._rows("playbook", range(self.head.playbook_parts))
        return PLAYBOOK.validate_json(b"".join(parts)) if parts else []

    def postings(self, table: str, queries: Sequence[Array]) -> Postings:
        terms = np.concatenate(queries)
        pages = np.unique(np.searchsorted(self.arrays[table], terms, side="right")) - 1
        return Postings(self._rows(table, pages[pages >= 0].tolist()), self.size)

    def nearest(self, pool: Pool, vectors: Vectors, limit: int) -> list[dict[int, float]]:
        """For each vector, the likeness of the nearest entries by their position."""
        if not self.members(pool).any():
            return [{} for _ in vectors]
        found = self._database.nearest(
            self._names.vectors,
            vectors,
            limit,
            generation=self.head.generation,
            pool=pool.value,
            before=self.size,
        )
        likeness = self.head.model.likeness
        return [{at: likeness(cosine) for at, cosine in near.items()} for near in found]
