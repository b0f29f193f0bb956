"""Blocks grouped by heading, and cut to fit a prompt."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest

from cr_core.documents.blocks import Block, Code, Heading, Prose, Table
from cr_core.documents.identifiers import endpoints, field_names
from cr_core.knowledge.entry import DocumentKind
from cr_core.secrets import redact
from cr_core.secrets.tables import cell_label

MAX_BYTES = 1_500  # 500 tokens, as cr_core.llm.prompt estimates them
_MAX_CAPTION_BYTES = 160
_MAX_HEADING_CHARS = 100
_PARTS_NOTE = "(Table in parts: rows {first}-{last} of {total}. The other rows are not shown here.)"
# From the best place to cut to the worst. Each is empty, so the pieces add up to the text.
_BREAKS = (
    r"(?<=\n)(?=\d{1,3}[.、)](?!\d))",  # a numbered rule stays with its examples
    r"(?<=\n\n)(?=\S)",
    r"(?<=\n)",
    r"(?<=[。；！？])|(?<=[.;!?] )",
    r"(?<=[ ，,])",
    r"",
)
_PREFACE = re.compile(r"preface|foreword|前 ?言", re.IGNORECASE)  # often set larger than chapters
_CONTENTS = re.compile(r"(?:table of )?contents|目 ?录", re.IGNORECASE)
# Such a subheading is a part of the operation above it, and means nothing without it.
_OPERATION_PART = re.compile(
    r"[\d.、 ]*(?:(?:https?|request|response|query|path|body|header|param(?:eter)?|field|example"
    r"|sample|url|method|return|endpoint|description|success|简要|接口|请求|响应|应答|返回|输入|输出"
    r"|入参|出参|参数|字段|示例|样例|地址|方式|方法|说明|描述|结果|数据|报文|体|头|值)s?[ :：]*)+",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Section:
    title: str  # its headings, outermost first
    text: str
    keys: tuple[str, ...]  # endpoint paths, then field names
    kind: DocumentKind


@dataclass
class Chapter:
    """Everything between one heading and the next."""

    headings: list[Heading]
    blocks: list[Prose | Code | Table] = field(default_factory=list)

    def parts(self) -> list[str]:
        return _packed(_pieces(self.blocks), MAX_BYTES, "\n\n")


def chapters(blocks: Iterable[Block]) -> list[Chapter]:
    found, path = [Chapter([])], list[Heading]()
    for block in blocks:
        if not isinstance(block, Heading):
            if not isinstance(block, Prose) or block.text.strip():
                found[-1].blocks.append(block)
            continue
        text = redact(" ".join(block.text.split()))
        outer = [h for h in path if h.level < block.level and not _PREFACE.fullmatch(h.text)]
        if _CONTENTS.fullmatch(text):
            continue
        if path and outer == path and _OPERATION_PART.fullmatch(text[:41]):
            found[-1].blocks.append(Prose(text))
            continue
        path = [*outer, Heading(block.level, text[:_MAX_HEADING_CHARS])]
        found.append(Chapter(path, [Prose(text)] if len(text) > _MAX_HEADING_CHARS else []))
    for chapter, following in zip(found, [*found[1:], Chapter([])], strict=True):
        # A heading with nothing under it may itself be a rule, so it becomes the text.
        if len(following.headings) <= len(chapter.headings) and not chapter.blocks:
            chapter.blocks += [Prose(heading.text) for heading in chapter.headings[-1:]]
    return found


def sections(
    chapter: Chapter, parts: Sequence[str], name: str, kind: DocumentKind
) -> list[Section]:
    headings = dict.fromkeys(heading.text for heading in chapter.headings if heading.text)
    title = " > ".join(list(headings)[-4:]) or name
    paths = endpoints("\n".join([title, *parts]))
    # Every part of a chapter about one endpoint is about that endpoint.
    common = paths if len(paths) == 1 else endpoints(title)
    return [
        Section(
            f"{title} (part {number} of {len(parts)})" if len(parts) > 1 else title,
            text,
            tuple(dict.fromkeys([*common, *endpoints(text), *field_names(f"{title}\n{text}")])),
            kind,
        )
        for number, text in enumerate(parts, 1)
    ]


def _pieces(blocks: Sequence[Prose | Code | Table]) -> Iterator[str]:
    """Secrets are redacted before text is cut, since half of one is not recognised."""
    runs = [list(run) for _, run in groupby(blocks, key=lambda block: isinstance(block, Prose))]
    caption = ""
    for run, following in zip_longest(runs, runs[1:]):
        if isinstance(run[0], Prose):
            texts = (block.text.strip("\n") for block in run if isinstance(block, Prose))
            text = redact(re.sub(r"\n\s*\n", "\n\n", "\n\n".join(texts))).strip()
            rest, _, last = text.rpartition("\n\n")
            if following and _size(last) <= _MAX_CAPTION_BYTES:
                text, caption = rest, f"{last}\n" if last else ""
            yield from _cut(text, MAX_BYTES)
        for block in run:
            if not isinstance(block, Prose):
                room = MAX_BYTES - _size(caption)
                pieces = _table(block, room) if isinstance(block, Table) else _code(block, room)
                yield from (caption + piece for piece in pieces or [""])
                caption = ""


def _code(code: Code, room: int) -> list[str]:
    fence = code.fence[:10]
    frame = f"{fence}{code.language}\n", f"\n{fence}"
    return [text.join(frame) for text in _cut(redact(code.text), room - _size("".join(frame)))]


def _without_secrets(table: Table) -> Table:
    """Each cell is redacted as the value of its column's head, and of the cell on its left."""

    def blanked(row: Sequence[str], above: Sequence[str]) -> list[str]:
        cells = list(row)
        for names in (above, ["", *row]):
            for index, (name, cell) in enumerate(zip(names, cells, strict=False)):
                if label := cell_label(name):
                    cells[index] = redact(label + cell).partition("：")[2]
        return [redact(cell) for cell in cells]

    return Table(blanked(table.header, ()), [blanked(row, table.header) for row in table.rows])


def _table(table: Table, room: int) -> list[str]:
    table = _without_secrets(table)
    head = f"{_row(table.header)}\n{'|---' * len(table.header)}|"
    rows = [_row(row) for row in table.rows]
    if _size(whole := "\n".join([head, *rows])) <= room:
        return [whole]
    if not rows:
        return _cut(head, room)
    room -= len(_PARTS_NOTE) + 10

    def note(first: int, count: int) -> str:
        return _PARTS_NOTE.format(first=first, last=first + count - 1, total=len(rows))

    pieces, number = [], 1
    for fits, run in groupby(rows, key=lambda row: _size(row) < room - _size(head)):
        for group in _packed(run, room - _size(head) - 1, "\n"):
            count = group.count("\n") + 1
            texts = [f"{head}\n{group}"] if fits else _long_row(table, number - 1, room)
            pieces += [f"{note(number, count)}\n{text}" for text in texts]
            number += count
    return pieces


def _long_row(table: Table, index: int, room: int) -> list[str]:
    """One cell a line. Each piece repeats the first cell, which says what the row is about."""
    cells = zip_longest(table.header, table.rows[index], fillvalue="")
    lines = redact("\n".join(f"{name}: {cell}" for name, cell in cells if cell))
    subject = lines.split("\n")[0][:50]
    first, *rest = _cut(lines, room - _size(subject) - 1) or [""]
    return [first, *(f"{subject}\n{piece}" for piece in rest)]


def _row(cells: Sequence[str]) -> str:
    texts = (" ".join(cell.split()).replace("|", "\\|") for cell in cells)
    return f"| {' | '.join(texts)} |"


def _cut(text: str, room: int) -> list[str]:
    pieces = (piece.strip("\n").rstrip() for piece in _packed(_atoms(text, room, 0), room, ""))
    return [piece for piece in pieces if piece]


def _atoms(text: str, room: int, depth: int) -> Iterator[str]:
    if _size(text) <= room:
        yield text
    else:
        for piece in re.split(_BREAKS[depth], text):
            yield from _atoms(piece, room, depth + 1)


def _packed(pieces: Iterable[str], room: int, glue: str) -> list[str]:
    groups: list[list[str]] = []
    used = 0
    for piece in filter(None, pieces):
        used += len(glue) + _size(piece)
        if not groups or used > room:
            groups.append([])
            used = _size(piece)
        groups[-1].append(piece)
    return [glue.join(group) for group in groups]


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))
