"""Deriving an index from a project's entries."""

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import compress

import numpy as np

from cr_core.comments.substance import has_content
from cr_core.knowledge.build.playbook import assemble
from cr_core.knowledge.embedding.embedder import Embedder, ModelCard
from cr_core.knowledge.entry import DERIVED, RECORDS, Entry
from cr_core.knowledge.store import layout
from cr_core.knowledge.store.backends import FORMAT, Names
from cr_core.knowledge.store.identifier_terms import key_terms
from cr_core.knowledge.store.layout import Array, Curation, Head, Pool, file_type, row_key, term_id
from cr_core.knowledge.store.milvus import MAX_VALUE_BYTES, Database, Row
from cr_core.knowledge.store.postings import bm25_weights, invert, paginate
from cr_core.text.words import code_terms, own_words, prose_terms

_COMMENT_CHARS = 300  # a comment states its concern first
_THREAD_LINES = 4
_POINTER = re.compile(
    r"(?i)\b(?:same|see|ditto|likewise|as above|as before)\b|同上|如上|同样|同理|见"
)
_POINTED_AT = re.compile(
    r"(?i)\b(?:comment|question|remark|note|issue|problem|thing|suggestion|previous|earlier|last"
    r"|first|line|file|test|method|function|place|case|patch|apply|applie|goe)s?\b"
    r"|参?见|[上前下]面|上一[条个处]|之前|其[他它]|评论|意见|地方"
)
_SHOWN_FIELDS = {
    "id", "kind", "text", "title", "code", "fix", "path", "origin", "url", "mr",
    "outcome", "reason", "rule_id", "severity", "created_at", "is_withdrawn",
}  # fmt: skip


def embed_entries(embedder: Embedder, entries: Sequence[Entry]) -> Array:
    """Two vectors for each entry: of its text, and of its code (or else its text again)."""
    said = embedder.embed([_said(entry) for entry in entries])
    sought = said.copy()
    if rows := [i for i, e in enumerate(entries) if _lines(e)]:
        code = [" ".join(_lines(entries[row])) for row in rows]
        sought[rows] = embedder.embed(code, layout.WINDOW_TOKENS)
    return np.stack([said, sought], axis=1)


def _said(entry: Entry) -> str:
    if entry.kind == "thread":
        return own_words(entry.text)[:_COMMENT_CHARS]
    return f"{entry.title}\n{entry.text}".strip()


def _stands_alone(comment: str) -> bool:
    """Whether it says more than praise, or "same comment as in the other test"."""
    if _POINTER.search(comment):
        comment = _POINTED_AT.sub(" ", comment)
    return has_content(comment)


def _lines(entry: Entry) -> list[str]:
    lines = [line.strip() for line in entry.code.split("\n") if line.strip()]
    return lines[-_THREAD_LINES:] if entry.kind == "thread" else lines


def _code_terms(entry: Entry) -> Iterator[str]:
    lines = _lines(entry)
    stressed = lines[-1:] * 2 if entry.kind == "thread" else []
    return (term for line in lines + stressed for term in code_terms(line))


def build_index(
    database: Database,
    names: Names,
    generation: int,
    entries: Sequence[Entry],
    vectors: Array,
    card: ModelCard,
    project_id: int | None,
) -> Row:
    """Write a generation from entries in time order, and return the head that makes it live."""
    from cr_core.knowledge.build.links import link  # loads scipy, which reading never needs

    playbook = layout.PLAYBOOK.dump_json(assemble(entries), exclude_defaults=True)
    decisions = [entry for entry in entries if entry.kind == "curation"]
    is_searched = [entry.kind not in (*DERIVED, *RECORDS) for entry in entries]
    vectors, entries = vectors[np.array(is_searched, bool)], list(compress(entries, is_searched))
    columns = _columns(entries)
    tables = _postings(entries, columns["pool"])
    speaks = np.array([e.kind == "thread" and _stands_alone(e.text) for e in entries], bool)
    words = tables["words"][speaks[tables["words"]["position"]]]
    columns["words"] = np.minimum(np.bincount(words["position"], minlength=len(entries)), 255)
    arrays = link(words, vectors, columns["mr"], card)

    def put(table: str, values: Iterator[bytes]) -> None:
        rows = (
            Row(row_key(generation, table, number), value, generation=generation)
            for number, value in enumerate(values)
        )
        database.put(names.tables, rows)

    def put_in_parts(table: str, content: bytes | memoryview) -> int:
        starts = range(0, len(content), MAX_VALUE_BYTES)
        put(table, (bytes(content[at : at + MAX_VALUE_BYTES]) for at in starts))
        return len(starts)

    for table, postings in tables.items():
        pages = paginate(postings)
        arrays[table] = np.array([page["term"][0] for page in pages], "<u4")
        put(table, (page.tobytes() for page in pages))
    shown = (e.model_dump_json(include=_SHOWN_FIELDS, exclude_defaults=True) for e in entries)
    put("entry", (text.encode() for text in shown))
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, columns=columns, **arrays)
    vector_rows = (
        Row(row_key(generation, "vector", at), b"", vectors[at, 1].tolist(), generation, pool, at)
        for at, pool in enumerate(columns["pool"].tolist())
        if pool != Pool.CHANGE and (pool != Pool.FINDING or columns["outcome"][at])
    )
    database.put(names.vectors, vector_rows)
    head = Head(
        format=FORMAT,
        generation=generation,
        model=card,
        written_at=datetime.now(UTC),
        counts=Counter(entry.kind for entry in entries),
        objections=sum(entry.is_objected_to for entry in entries),
        array_parts=put_in_parts("arrays", packed.getbuffer()),
        playbook_parts=put_in_parts("playbook", playbook),
        curation=_anchored(decisions, entries),
        project_id=project_id,
    )
    return Row(layout.HEAD_KEY, head.model_dump_json().encode(), generation=generation)


def _columns(entries: Sequence[Entry]) -> Array:
    mrs: dict[object, int] = {}
    rows = [
        (
            Pool.of(entry.kind),
            entry.known_since,
            int(entry.created_at.timestamp()) if entry.created_at else 0,
            mrs.setdefault(entry.occasion, len(mrs)) if entry.kind == "thread" else 0,
            layout.OUTCOMES[entry.outcome],
            file_type(entry.path, entry.language),
            0,
            term_id(entry.id),
        )
        for entry in entries
    ]
    return np.array(rows, layout.COLUMNS)


def _postings(entries: Sequence[Entry], pools: Array) -> dict[str, Array]:
    def among(*wanted: Pool) -> list[int]:
        return list(np.flatnonzero(np.isin(pools, wanted)).tolist())

    coded, worded = among(Pool.THREAD, Pool.SEED), among(Pool.THREAD, Pool.SEED, Pool.DOCUMENT)
    keyed = among(Pool.THREAD, Pool.DOCUMENT, Pool.CHANGE)
    return {
        "code": invert(coded, bm25_weights([_code_terms(entries[at]) for at in coded])),
        "words": invert(worded, bm25_weights([prose_terms(_said(entries[at])) for at in worded])),
        "keys": invert(keyed, (_keys(entries[at]) for at in keyed)),
    }


def _keys(entry: Entry) -> dict[int, float]:
    if entry.kind in ("thread", "change"):
        return {term_id(f"file {path}"): 1.0 for path in (entry.path, *entry.keys) if path}
    return {term_id(term): weight for term, weight in key_terms(entry.keys).items()}


def _anchored(decisions: Sequence[Entry], entries: Sequence[Entry]) -> list[Curation]:
    """Each pin, mute or edit, attached to the first of its threads that is still stored."""
    positions = {entry.id: at for at, entry in enumerate(entries) if entry.kind == "thread"}
    return [
        Curation(position=left[0], time=one.known_since, action=one.category, text=one.text)
        for one in decisions
        if (left := [positions[id_] for id_ in one.keys if id_ in positions])
    ]
