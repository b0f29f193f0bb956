"""The visible sheets of an xlsx workbook, as text."""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.cell_range import CellRange

from cr_core.documents.archives import office_file
from cr_core.documents.blocks import Block, Heading, grid_blocks

Rows = dict[int, list[str]]  # by row number, without the empty ones
_LAST_ROW = 1_048_576
_MERGED_RANGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")


def read_sheets(path: Path, content: bytes | None = None) -> dict[str, Rows]:
    """Only openpyxl's read-only mode is quick on a sheet that is formatted down to its last row.

    That mode does not report merged cells, so they are read from the sheet's XML.
    """
    with office_file(path, content) as stream, warnings.catch_warnings(action="ignore"):
        reader = ExcelReader(stream, read_only=True, data_only=True, keep_links=False)
        reader.read()
        files = {sheet.name: link.target for sheet, link in reader.parser.find_sheets()}
        return {
            sheet.title: rows
            for sheet in reader.wb.worksheets
            if sheet.sheet_state == "visible"
            and (rows := _rows(sheet, reader.archive.read(files[sheet.title])))
        }


def _rows(sheet: Any, xml: bytes) -> Rows:
    sheet.reset_dimensions()  # else every row is padded to the size that the file states
    rows = {
        number: [_text(value) for value in values]
        for number, values in enumerate(sheet.iter_rows(max_row=_LAST_ROW, values_only=True), 1)
        if values
    }
    for merged in (CellRange(match.decode()) for match in _MERGED_RANGE.findall(xml)):
        columns = slice(merged.min_col - 1, merged.max_col)
        text = "".join(rows.get(merged.min_row, [])[columns][:1])
        for number in range(merged.min_row, merged.max_row + 1):
            if any(row := rows.get(number, [])):
                row += [""] * (merged.max_col - len(row))
                row[columns] = [text] + [""] * (merged.max_col - merged.min_col)
    return {number: row for number, row in rows.items() if any(row)}


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    text = "" if value is None else unescape(str(value))
    return text if text.strip() else ""


def sheet_blocks(path: Path) -> Iterator[Block]:
    """A row of one cell after an empty row starts another table, and is its title."""
    for name, rows in read_sheets(path).items():
        yield from (Heading(1, path.stem), Heading(2, name))
        grid: list[list[str]] = []
        for number, row in rows.items():
            if number - 1 not in rows and sum(map(bool, row)) == 1:
                yield from grid_blocks(grid)
                grid = []
            grid.append(row)
        yield from grid_blocks(grid)
