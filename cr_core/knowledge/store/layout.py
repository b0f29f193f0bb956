"""What an index holds: the part that its builder and its readers must agree on.

Entries are numbered in the order they became known, so an earlier state is the first N of them.
"""

import re
import zlib
from datetime import datetime
from enum import IntEnum
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, TypeAdapter

from cr_core.errors import KnowledgeError
from cr_core.knowledge.embedding.embedder import ModelCard
from cr_core.knowledge.entry import DocumentKind
from cr_core.knowledge.store.backends import scope_option
from cr_core.playbook.rule import PlaybookRule
from cr_core.text.languages import LANGUAGE_NAMED, LANGUAGES

Array = NDArray[Any]
HEAD_KEY = "head"
PLAYBOOK = TypeAdapter(list[PlaybookRule], config=ConfigDict(defer_build=True))
WINDOW_TOKENS = 48  # of code, on both sides of a dense search
# The least strength, in percent, of a link between threads with related, similar or equal concerns.
RELATED, SIMILAR, SAME = 32, 41, 47


class Pool(IntEnum):
    """Entries that are ranked against each other."""

    THREAD = 0
    SEED = 1
    DOCUMENT = 2
    FINDING = 3
    CHANGE = 4

    @staticmethod
    def of(kind: str) -> "Pool":
        return Pool.DOCUMENT if kind in get_args(DocumentKind) else Pool[kind.upper()]


# What ranking needs to know of every entry, without fetching it.
COLUMNS = np.dtype(
    [
        ("pool", "u1"),
        ("time", "<i8"),  # when it became known
        ("raised", "<i8"),  # when it was written; 0 if it has no date
        ("mr", "<u4"),  # numbered in order of appearance
        ("outcome", "i1"),
        ("file_type", "<u4"),
        ("words", "u1"),
        ("id", "<u4"),  # as `term_id` gives it; a lesson has the id of its thread
    ]
)
OUTCOMES = {"dismissed": -1, "none": 0, "acted": 1}


class Curation(BaseModel):
    """A person's decision on the lesson around one thread."""

    position: int
    time: int
    action: str  # pin, mute or edit
    text: str


class Head(BaseModel):
    """Written last: it names the generation that readers use."""

    format: int
    generation: int
    model: ModelCard
    written_at: datetime
    counts: dict[str, int]
    objections: int = 0  # findings that only their MR's author objected to
    array_parts: int
    playbook_parts: int = 0
    curation: list[Curation]
    project_id: int | None = None


def row_key(generation: int, table: str, number: int) -> str:
    return f"{generation}:{table}:{number}"


def term_id(term: str) -> int:
    return zlib.crc32(term.encode(errors="replace"))


_FAMILY_OF = {word: LANGUAGES[name].family for word, name in LANGUAGE_NAMED.items()}
ANY_TYPE = 0


@lru_cache(maxsize=10_000)
def file_type(path: str, language: str = "") -> int:
    """An id for the family of languages. SQL and unknown language names give ANY_TYPE."""
    if path:
        suffix = PurePosixPath(path).suffix[1:].lower()
        return term_id("." + (_FAMILY_OF.get(suffix) or suffix))
    families = {_FAMILY_OF.get(name) for name in re.findall(r"[\w+#]+", language.lower())}
    family = families.pop() if len(families) == 1 else None
    return term_id(f".{family}") if family else ANY_TYPE


def check_model(stored: ModelCard, wanted: ModelCard, project: str) -> None:
    if not stored.is_same_model(wanted):
        scope = scope_option(project)
        raise KnowledgeError(
            f"the knowledge of {project} was embedded with {stored.name}, and CR_EMBEDDING_MODEL "
            f"is another model ({wanted.name}); set it back, or run `kb-builder reindex {scope}`"
        )


def check_project_id(stored: int | None, wanted: int | None, project: str) -> None:
    """Entries are kept by path, and a new project may take the path that another has left."""
    if stored and wanted and stored != wanted:
        raise KnowledgeError(
            f"the knowledge stored for {project} is that of project {stored}, which had this path "
            f"before project {wanted}; `kb-builder export` it, `forget --all`, and `import` it "
            "where it belongs"
        )
