"""The rows of a project's source collection: its entries, its state, and one of its status."""

import hashlib
from typing import NamedTuple

from pydantic import BaseModel

from cr_core.knowledge.embedding.embedder import ModelCard
from cr_core.knowledge.entry import Entry
from cr_core.knowledge.store.backends import FORMAT
from cr_core.knowledge.store.milvus import Row

ENTRIES, STATE, STATUS = 0, 1, 2  # pools of the source collection
STATUS_KEY = "status"


class Status(BaseModel):
    format: int = FORMAT
    writer: str = ""  # the last one to write
    generation: int = 0
    is_due: bool = False
    can_wait: bool = False  # the index lacks nothing but the titles and paths of merged changes
    has_playbook: bool = False  # an index without one is rebuilt by its next writer
    has_old_rows: bool = True  # entries were changed or deleted, and may still be on the disk
    model: ModelCard | None = None  # of the vectors; None while a reindex is unfinished
    project_id: int | None = None  # in GitLab, of the project whose history this is


class Record(NamedTuple):
    entry: Entry
    digest: str  # of the entry before redaction, so that an unchanged one skips that work
    vector: bytes

    def row(self) -> Row:
        entry = self.entry.model_dump_json(exclude_defaults=True).encode()
        value = b"\n".join((self.digest.encode(), entry, self.vector))
        return Row(source_key("entry", self.entry.id), value, pool=ENTRIES)

    @staticmethod
    def read(value: bytes) -> "Record":
        digest, entry, vector = value.split(b"\n", 2)
        return Record(Entry.model_validate_json(entry), digest.decode(), vector)


def source_key(prefix: str, name: str) -> str:
    return f"{prefix}:{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:32]}"
