"""A seed file of any format, as rows of named cells, each with its place for errors."""

import csv
import io
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from cr_core.curated.columns import find_columns
from cr_core.errors import UsageError
from cr_core.files.io import decode, read_bytes
from cr_core.files.literal import Record, literal_json, literal_yaml

log = logging.getLogger(__name__)

MAX_FILE_BYTES = 100_000_000
_HEADER_WITHIN = 30  # rows that are not empty
_NO_HEADER = "has no header row with a column named `comment` (or 评审意见)"

_Numbered = tuple[int, list[str]]


class FileRow(NamedTuple):
    place: str
    fields: dict[str, str]
    fault: str = ""
    scope: str = ""  # of its id: each sheet may number its rows from 1


def read_rows(path: Path, content: bytes | None = None) -> list[FileRow]:
    """With `content`, the path only names the file."""
    suffix = path.suffix.lower()
    if content is None and path.is_dir():
        raise UsageError(f"{path} is a folder; name its files, as in {path}/*.yml")
    if content is None and path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB; split it")
    if suffix in (".xlsx", ".xlsm"):
        return _workbook(path, content)
    if suffix not in (".yml", ".yaml", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".txt"):
        raise UsageError(f"{path}: cannot read this format; use .yml, .json, .jsonl, .csv or .xlsx")
    text = decode(read_bytes(path) if content is None else content, str(path))
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    if not text.strip():
        raise UsageError(f"{path} is empty")
    if suffix in (".csv", ".tsv", ".txt"):
        return _separated(path, text)
    if suffix in (".jsonl", ".ndjson") and not text.lstrip().startswith("["):
        lines = ((f"{path}, line {n}", line) for n, line in enumerate(text.split("\n"), 1))
        return _records(path, ((at, literal_json(line, at)) for at, line in lines if line.strip()))
    return _listed(path, (literal_json if "json" in suffix else literal_yaml)(text, str(path)))


def _listed(path: Path, content: Any) -> list[FileRow]:
    if isinstance(content, Record):
        lists = [value for value in content.values() if isinstance(value, list)]
        is_wrapper = len(lists) == 1 and all(isinstance(item, Record) for item in lists[0])
        content = lists[0] if is_wrapper and not content.repeated else [content]
    if not isinstance(content, list):
        raise UsageError(f"{path} must be a list of seeds, each with `comment` and `code`")

    def place(number: int, item: Any) -> str:
        line = f" (line {item.line})" if isinstance(item, Record) and item.line else ""
        return f"{path}, row {number}{line}"

    return _records(path, ((place(number, item), item) for number, item in enumerate(content, 1)))


def _records(path: Path, items: Iterable[tuple[str, Any]]) -> list[FileRow]:
    rows, unused = [], dict[str, None]()
    for place, item in items:
        if isinstance(item, Record):
            labels, values = list(item), list(item.values())
            columns = find_columns(labels)
            unused |= dict.fromkeys(_unused(labels, columns))
            fields = {name: values[at[0]] for name, at in columns.items()}
            nested = [name for name, value in fields.items() if not isinstance(value, str | None)]
            if twice := [*item.repeated, *_ambiguous(columns)]:
                rows.append(FileRow(place, {}, f"`{twice[0]}` is given twice"))
            elif nested:
                rows.append(FileRow(place, {}, f"`{nested[0]}` must be text; put it in quotes"))
            elif any(values):
                rows.append(FileRow(place, {name: value or "" for name, value in fields.items()}))
        elif item is not None:
            rows.append(FileRow(place, {}, "expected `comment` and `code` as named fields"))
    _report_unused(str(path), list(unused))
    return rows


def _workbook(path: Path, content: bytes | None) -> list[FileRow]:
    from cr_core.documents.sheets import read_sheets

    sheets = {name: list(rows.items()) for name, rows in read_sheets(path, content).items()}
    tables = {name: rows for name, rows in sheets.items() if _header(rows)[0]}
    if not tables:
        raise UsageError(f"{path} {_NO_HEADER}")
    # Beside real seeds, a sheet that merely has a "Description" column is a legend or a cover.
    if any(_header(rows)[0] > 1 for rows in tables.values()):
        tables = {name: rows for name, rows in tables.items() if _header(rows)[0] > 1}
    for name in sheets:
        if name not in tables:
            log.info("%s: sheet %s is skipped: it has no comment and code columns", path, name)
    return [
        row._replace(scope=name if len(tables) > 1 else "")
        for name, rows in tables.items()
        for row in _table(f"{path}, sheet {name}", rows)
    ]


def _separated(path: Path, text: str) -> list[FileRow]:
    """The separator is the one that reveals the most known columns."""
    csv.field_size_limit(MAX_FILE_BYTES)
    separators = "\t,;|，" if path.suffix.lower() == ".tsv" else ",\t;|，"
    separator = max(separators, key=lambda one: _header(_split(path, text, one, strict=False))[0])
    rows = list(_split(path, text, separator, strict=True))
    known, start = _header(rows)
    if not known:
        raise UsageError(f"{path} {_NO_HEADER}")
    return list(_table(str(path), rows, width=len(rows[start][1])))


def _split(path: Path, text: str, separator: str, strict: bool) -> Iterator[_Numbered]:
    # In `a, "b, c"` the quotes are meant as such, but elsewhere a leading space is indentation.
    is_spaced = (
        bool(re.search(rf'{re.escape(separator)} "', text[:10_000])) and f'{separator}"' not in text
    )
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, strict=strict, skipinitialspace=is_spaced
    )
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            if any(cell.strip() for cell in cells):
                yield number, cells
    except csv.Error as error:
        raise UsageError(
            f"{path}, row {number + 1}: its quotes do not pair up ({error}); "
            'write a " inside a cell as ""'
        ) from error


def _header(rows: Iterable[_Numbered]) -> tuple[int, int]:
    """How many columns of the header row are known, and its index. A title may precede it."""
    candidates = [find_columns(cells) for _, cells in islice(rows, _HEADER_WITHIN)]
    scores = [len(columns) if "comment" in columns else 0 for columns in candidates] or [0]
    return max(scores), scores.index(max(scores))


def _table(place: str, rows: Sequence[_Numbered], width: int | None = None) -> Iterator[FileRow]:
    start = _header(rows)[1]
    number, labels = rows[start]
    columns = find_columns(labels)
    if twice := _ambiguous(columns):
        raise UsageError(f"{place}, row {number}: there are two `{twice[0]}` columns")
    _report_unused(place, _unused(labels, columns))
    for number, cells in rows[start + 1 :]:
        at = f"{place}, row {number}"
        fields = {name: "".join(cells[own[0] : own[0] + 1]) for name, own in columns.items()}
        if width and "".join(cells[width:]).strip():
            yield FileRow(
                at, {}, "it has more cells than the header; quote text that holds a separator"
            )
        elif all(text.strip() == labels[columns[name][0]].strip() for name, text in fields.items()):
            continue  # the header again
        elif any(re.search(r"\w", text) for name, text in fields.items() if name != "id"):
            yield FileRow(at, fields)


def _ambiguous(columns: dict[str, list[int]]) -> list[str]:
    return [name for name, positions in columns.items() if len(positions) > 1]


def _unused(labels: Sequence[str], columns: dict[str, list[int]]) -> list[str]:
    used = {positions[0] for positions in columns.values()}
    return [label.strip() for at, label in enumerate(labels) if at not in used and label.strip()]


def _report_unused(place: str, labels: Sequence[str]) -> None:
    if labels:
        log.info("%s: not used: %s", place, ", ".join(label[:40] for label in labels[:20]))
