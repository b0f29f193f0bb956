"""Seed files as entries. Loading a file makes its rows the only seeds that came from it."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from pydantic import ValidationError

from cr_core.curated.columns import NO_VALUE
from cr_core.curated.comment import comment_fields
from cr_core.curated.rows import FileRow, read_rows
from cr_core.errors import UsageError, explain
from cr_core.knowledge.build.seeds import SeedRow
from cr_core.knowledge.entry import SHIPPED, Entry
from cr_core.knowledge.writer import Changes, Writer
from cr_core.settings import Settings
from kb_builder.seeding.faults import refuse_if_any
from kb_builder.seeding.origins import Origin, origin_of


def file_mark(origin: Origin) -> str:
    """A suffix for the ids of a file's seeds, since two files may both number theirs from 1."""
    return "@" + hashlib.sha256(origin.identity.encode(errors="replace")).hexdigest()[:10]


def read_seeds(
    paths: Sequence[Path], settings: Settings, project: str, overrides: bool
) -> dict[str, list[Entry]]:
    """The seeds by project. A row's own project replaces `project`, unless `overrides`."""
    found: dict[str, list[Entry]] = {project: []}
    faults: list[str] = []
    for origin, path in {origin_of(path, settings): path for path in paths}.items():
        seen: dict[tuple[str, str], tuple[Entry, str]] = {}
        try:
            rows = read_rows(path)
        except UsageError as error:
            faults.append(str(error))
            continue
        for row in rows:
            try:
                entry, owner = _entry(row, origin), project if overrides else _project(row, project)
            except ValueError as error:
                cause = explain(error) if isinstance(error, ValidationError) else error
                faults.append(f"{row.place}: {cause}")
                continue
            first, place = seen.setdefault((owner, entry.id), (entry, row.place))
            if first is entry:
                found.setdefault(owner, []).append(entry)
            elif first != entry:
                faults.append(
                    f"{row.place}: repeats {place} with other values; give each its own id"
                )
    refuse_if_any(faults)
    return found


def _entry(row: FileRow, origin: Origin) -> Entry:
    entry = SeedRow.model_validate(comment_fields(row)).entry(origin.label)
    return entry.model_copy(update={"id": entry.id + file_mark(origin), "url": origin.url})


def _project(row: FileRow, default: str) -> str:
    own = row.fields.get("project", "").strip().strip("/")
    if own.lower() in (*NO_VALUE, default.lower()):
        return default
    if not re.fullmatch(r"[\w.-]+(/[\w.-]+)+", own):
        raise ValueError(
            f"project `{own[:80]}` is not a path such as group/project; give --project"
        )
    return own.lower()


def load_seeds(
    writer: Writer, entries: Sequence[Entry], marks: Collection[str], advance: Callable[[int], None]
) -> Changes:
    """`marks` name the files that were read. A seed that moved into one leaves its old file."""
    by_name: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        if all((entry.text, entry.code) != (e.text, e.code) for e in by_name[_name(entry)]):
            by_name[_name(entry)].append(entry)
    kept = {entry.id: entry for same_name in by_name.values() for entry in same_name}
    changes = writer.upsert(kept.values(), advance)
    changes.removed = writer.delete(
        old.id
        for old in writer.entries("seed")
        if old.id not in kept
        and old.origin != SHIPPED
        and (
            old.id.removeprefix(_name(old)) in marks
            or any(_is_same(old, new.storable()) for new in by_name.get(_name(old), ()))
        )
    )
    return changes


def _name(entry: Entry) -> str:
    return entry.id.rpartition("@")[0]


def _is_same(one: Entry, other: Entry) -> bool:
    """Whether two seeds with one id, in different files, are the same seed."""
    return one.text == other.text or bool(one.code and one.code == other.code)
