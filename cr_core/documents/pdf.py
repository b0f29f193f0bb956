"""PDFs with a text layer. Headings show in their size, and tables in their ruled lines."""

import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pdfplumber
from pdfplumber.utils.exceptions import MalformedPDFException, PdfminerException

from cr_core.documents.blocks import Block, Heading, Prose, grid_blocks, numbered_heading
from cr_core.errors import UsageError
from cr_core.files.io import read_bytes

MAX_PAGES = 3_000
_MARGIN = 0.1  # of the page's height: where running heads and page numbers are
_CONTENTS_LINE = re.compile(r"[.·…]{5} *\d+$")

logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it warns of each odd font and colour


class _Line(NamedTuple):
    top: float
    text: str
    size: float
    in_margin: bool

    @property
    def pattern(self) -> str:
        return re.sub(r"\d+", "0", self.text)


class _Grid(NamedTuple):
    top: float
    rows: list[list[str]]


def pdf_blocks(path: Path) -> Iterator[Block]:
    try:
        with pdfplumber.open(io.BytesIO(read_bytes(path))) as pdf:
            if len(pdf.pages) > MAX_PAGES:
                raise UsageError(f"{path} is over the limit of {MAX_PAGES:,} pages; split it")
            pages = [_read(page) for page in pdf.pages]
    except (PdfminerException, MalformedPDFException) as error:
        raise UsageError(f"{path} is damaged, protected by a password, or not a PDF") from error
    items = _joined(pages)
    sizes: Counter[float] = Counter()
    for line in (item for item in items if isinstance(item, _Line)):
        sizes[line.size] += len(line.text)
    usual = max(sizes, key=sizes.__getitem__, default=0)
    # Headings are larger than the usual text, and make up little of it.
    large = sorted(s for s in sizes if s > usual * 1.12 and sizes[s] < max(sizes.total() / 20, 300))
    paragraph: list[str] = []
    for item, previous in zip(items, [None, *items], strict=False):
        if isinstance(item, _Grid):
            blocks = grid_blocks(item.rows)
        elif item.size in large and not re.search("[。，；]", item.text):
            blocks = [Heading(len(large) - large.index(item.size), item.text)]
        elif heading := numbered_heading(item.text, stands_alone=False):
            blocks = [heading._replace(level=heading.level + len(large))]
        else:
            has_gap = previous and item.top - previous.top > item.size * 2.2
            paragraph.append(f"\n{item.text}" if has_gap else item.text)
            continue
        yield from (Prose("\n".join(paragraph)), *blocks)
        paragraph = []
    yield Prose("\n".join(paragraph))


def _read(page: Any) -> list[_Line | _Grid]:
    rest, items = page, list[_Line | _Grid]()
    for table in page.find_tables():
        rows = [[_unwrapped(cell or "") for cell in row] for row in table.extract()]
        if sum(sum(map(bool, row)) > 1 for row in rows) > len(rows) / 2:  # else a mere frame
            items.append(_Grid(table.bbox[1], rows))
            rest = rest.filter(lambda thing, box=table.bbox: not _is_within(thing, box))
    for line in rest.extract_text_lines():
        size = Counter(round(char["size"] * 2) / 2 for char in line["chars"]).most_common(1)[0][0]
        in_margin = not _MARGIN < line["top"] / page.height < 1 - _MARGIN
        items.append(_Line(line["top"], line["text"], size, in_margin))
    page.close()
    return sorted(items, key=lambda item: item.top)


def _is_within(thing: dict[str, Any], box: tuple[float, float, float, float]) -> bool:
    x, y = (thing["x0"] + thing["x1"]) / 2, (thing["top"] + thing["bottom"]) / 2
    return bool(box[0] <= x < box[2] and box[1] <= y < box[3])


def _unwrapped(cell: str) -> str:
    """Chinese wraps without a space."""
    return re.sub(r"(?<=[^\x00-\x7f])\n(?=[^\x00-\x7f])", "", cell)


def _joined(pages: list[list[_Line | _Grid]]) -> list[_Line | _Grid]:
    """Without running heads and the contents, and with tables joined across pages."""
    margins = Counter(
        item.pattern
        for page in pages
        for item in page
        if isinstance(item, _Line) and item.in_margin
    )
    running = {text for text, count in margins.items() if count >= max(2, len(pages) / 3)}
    items: list[_Line | _Grid] = []
    for page in pages:
        kept = [
            item
            for item in page
            if isinstance(item, _Grid)
            or not (
                (item.in_margin and item.pattern in running) or _CONTENTS_LINE.search(item.text)
            )
        ]
        last, first = items[-1] if items else None, kept[0] if kept else None
        if isinstance(last, _Grid) and isinstance(first, _Grid):
            header = last.rows[0]
            if len(header) == len(first.rows[0]):
                last.rows.extend(row for row in first.rows if row != header)
                del kept[0]
        items += kept
    return items
