"""Code as the model reads it: numbered rows, with the diff's marks in place.

12  an unchanged line
  - a removed line
13+ a new line
…
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from posixpath import basename, dirname
from typing import NamedTuple

from cr_core.git.diff import FileDiff
from cr_job.domain.review import Snippet
from cr_job.engine.model.pack import MAX_PLACES, Piece
from cr_job.text.markdown import one_line

GAP = "…"
_IMPORT_WORDS = ("import ", "from ", "use ", "using ", "#include")
_MARGIN = re.compile(r"\d+\+(?: |$)|\d+(?:  | ?$)| *-(?: |$)")


class CodeRow(NamedTuple):
    file: str
    number: int  # of a removed line: that of the next line of the new file
    sign: str
    text: str

    def __str__(self) -> str:
        number = " " * len(str(self.number)) if self.sign == "-" else self.number
        return f"{number}{self.sign} {self.text}".rstrip()


def piece_rows(piece: Piece) -> list[CodeRow]:
    path = piece.file.path
    return [CodeRow(path, line.new, line.sign, line.text.rstrip()) for line in piece.shown]


def snippet_rows(snippets: Iterable[Snippet]) -> list[CodeRow]:
    return [
        CodeRow(snippet.file, number, " ", text.rstrip())
        for snippet in snippets
        for number, text in enumerate(snippet.code.split("\n"), snippet.line)
    ]


def changed_file(file: FileDiff, pieces: Sequence[Piece], around: Sequence[Snippet]) -> str:
    """One continuous listing of the file's changes and of the unchanged lines `around` them."""
    remarks = {
        "added": ["new file"],
        "deleted": ["deleted"],
        "renamed": [f"was {file.old_path}"],
        "modified": [],
    }[file.status] + (["declarations only"] if pieces[0].outline_only else [])
    heading = one_line(f"### {file.path}" + (f" ({'; '.join(remarks)})" if remarks else ""))
    changes = [row for piece in pieces for row in piece_rows(piece)]
    taken = {row.number for row in changes if row.sign != "-"}
    unchanged = {row.number: row for row in snippet_rows(around) if row.number not in taken}
    rows = sorted([*changes, *unchanged.values()], key=lambda row: row.number)
    text = [heading, *_with_gaps(rows, _enclosing_definitions(pieces, rows))]
    for piece in (piece for piece in pieces if piece.repeats):
        first = next(line.new for line in piece.lines + piece.source.hunk.lines if line.sign != " ")
        paths = list(dict.fromkeys(repeat.file.path for repeat in piece.repeats))
        text.append(f"(the edit at line {first} is also in: {path_list(paths, MAX_PLACES)})")
    return "\n".join(text)


def references(snippets: Iterable[Snippet]) -> str:
    """Unchanged code, with the parts of one file that are shown for one reason kept together."""
    groups: dict[tuple[str, str], list[Snippet]] = defaultdict(list)
    for snippet in snippets:
        groups[snippet.file, snippet.label].append(snippet)
    text = []
    for (path, label), group in groups.items():
        text.append(one_line(f"{path} ({label}):" if label else f"{path}:"))
        text += _with_gaps(sorted(set(snippet_rows(group))), {})
    return "\n".join(text)


def without_margin(code: str) -> str:
    """Models often copy the numbers and marks, and the removed lines among the new ones."""
    rows = [row for row in code.strip("\n").split("\n") if row.strip() != GAP]
    margins = [_MARGIN.match(row) for row in rows]
    if not all(margin or not row for margin, row in zip(margins, rows, strict=True)):
        return code
    pairs = [(m[0], row[m.end() :]) for m, row in zip(margins, rows, strict=True) if m]
    live = [text for margin, text in pairs if "-" not in margin]
    return "\n".join(live or (text for _, text in pairs))


def path_list(paths: Sequence[str], most: int) -> str:
    """`src/{a.py, b.py}`: a folder is named once."""
    parts = []
    for folder, group in groupby(sorted(paths[:most], key=dirname), dirname):
        names = [basename(path) for path in group]
        listed = names[0] if len(names) == 1 else "{" + ", ".join(names) + "}"
        parts.append(f"{folder}/{listed}" if folder else ", ".join(names))
    rest = f" and {len(paths) - most} more" if len(paths) > most else ""
    return one_line(", ".join(parts)) + rest


def _enclosing_definitions(pieces: Sequence[Piece], rows: Sequence[CodeRow]) -> dict[int, str]:
    """git's guess at what each hunk is in, by its first line, unless a row shows that anyway."""
    unseen: dict[int, str] = {}
    seen = {row.text.strip()[:40] for row in rows}
    for piece in pieces:
        heading = piece.source.hunk.heading.strip()
        is_inside = piece.lines[0].text[:1].isspace()
        if is_inside and heading[:40] not in seen and not heading.startswith(_IMPORT_WORDS):
            unseen[piece.lines[0].new] = heading
            seen.add(heading[:40])
    return unseen


def _with_gaps(rows: Sequence[CodeRow], definitions: dict[int, str]) -> Iterator[str]:
    expected = None
    for row in rows:
        if row.number != expected and (expected is not None or definitions.get(row.number)):
            yield f"{GAP} {definitions.get(row.number, '')}".rstrip()
        yield str(row)
        expected = row.number + (row.sign != "-")
