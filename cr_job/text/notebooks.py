"""A Jupyter notebook as a script of its cells, with the line of the JSON that holds each row."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from cr_core.text.languages import LANGUAGE_NAMED

# The row above each cell. It names the kernel's language, or what else the cell is.
CELL_MARK = re.compile(r"^# %% \[([^\]\n]*)\]$", re.MULTILINE)
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_BINARY_TYPE = re.compile(r"(?:image/(?!svg)|audio/|video/|application/pdf).*|png|jpeg")
_INLINE_DATA = re.compile(r"(?<=;base64,)[\w+/=]{200,}")
_TERMINAL_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# After any other cell magic, such as %%sql or %%bash, the cell is not in the kernel's language.
_FOREIGN_CELL = re.compile(
    r"\s*%%(?!(?:time|timeit|capture|prun|debug|python3?|pyspark|(?:write)?file .*\.py)\b)\w"
)
_LANGUAGE_KEYS = [("kernelspec", "language"), ("language_info", "name")]

_Keys = tuple[str | int, ...]


class InvalidNotebook(ValueError):
    pass


class Row(NamedTuple):
    text: str
    line: int  # in the JSON


@dataclass(frozen=True)
class Notebook:
    cells: list[Row] = field(default_factory=list)
    rest: list[Row] = field(default_factory=list)  # the text of outputs and metadata

    @property
    def script(self) -> str:
        return "".join(f"{row.text}\n" for row in self.cells)

    @cached_property
    def _lines(self) -> list[int]:
        return [row.line for row in (*self.cells, *self.rest)] or [1]

    def line_of(self, number: int) -> int:
        """The JSON's line for a row. The rest is numbered on from the last row of the cells."""
        return self._lines[min(number, len(self._lines)) - 1]

    def shares_line(self, number: int) -> bool:
        """As in a minified notebook, or a cell whose source is one string."""
        return self._lines[max(0, number - 2) : number + 1].count(self.line_of(number)) > 1


class _Object(list[tuple[str, Any]]):
    """Keeps a key that occurs twice, so that its strings stay in step with the file's."""


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def read_notebook(text: str) -> Notebook:
    """Raises InvalidNotebook."""
    if not (text := text.removeprefix("\ufeff")).strip():
        return Notebook()
    try:
        document = json.loads(text, object_pairs_hook=_Object)
        strings = list(_strings(document, (), _string_lines(text), count()))
    except (ValueError, RecursionError) as error:
        raise InvalidNotebook(str(error)) from None
    top = dict(document) if isinstance(document, _Object) else {}
    if type(top.get("cells", top.get("worksheets"))) is not list:
        raise InvalidNotebook("it has no list of cells")
    sources: dict[_Keys, list[Row]] = defaultdict(list)
    values, rest = {}, []
    for keys, row in strings:
        depth = 4 if keys[0] == "worksheets" else 2  # format 3 has cells in worksheets
        cell, inside = keys[:depth], keys[depth:]
        is_in_cell = cell[-2:-1] == ("cells",)
        if is_in_cell and inside[:1] in (("source",), ("input",)):
            sources[cell].append(row)
        elif is_in_cell and not inside:
            raise InvalidNotebook(f"the cell at line {row.line} is not an object")
        elif not any(isinstance(key, str) and _BINARY_TYPE.fullmatch(key) for key in keys[-2:]):
            values[keys] = row
            rest += _other_rows(keys[-1], row)
    named = (values.get(("metadata", *keys)) for keys in _LANGUAGE_KEYS)
    name = re.sub(r"[^\w+#]", "", next(filter(None, named), Row("", 0)).text.lower())[:20]
    language = (
        "python"
        if not name or re.search("python|pyspark", name)
        else LANGUAGE_NAMED.get(name, name)
    )
    cells = (_cell(rows, values.get((*c, "cell_type")), language) for c, rows in sources.items())
    return Notebook([row for cell in cells for row in cell], rest)


def _string_lines(text: str) -> Iterator[int]:
    line, position = 1, 0
    for string in _JSON_STRING.finditer(text):
        line += text.count("\n", position, string.start())
        position = string.end()
        yield line


def _strings(
    value: Any, keys: _Keys, lines: Iterator[int], serials: Iterator[int]
) -> Iterator[tuple[_Keys, Row]]:
    """In the file's order, each with the keys that lead to it. A list's item has a serial."""
    if isinstance(value, str):
        yield keys, Row(value.encode(errors="replace").decode(), next(lines))
    elif isinstance(value, _Object):
        for key, item in value:
            next(lines)
            yield from _strings(item, (*keys, key), lines, serials)
    elif isinstance(value, list):
        for item in value:
            if isinstance(item, str | list):
                yield from _strings(item, (*keys, next(serials)), lines, serials)


def _cell(pieces: list[Row], cell_type: Row | None, language: str) -> list[Row]:
    """A piece of the source may be one line, several, or a part of one."""
    parts: list[list[Row]] = [[]]
    for piece in pieces:
        first, *others = piece.text.split("\n")
        parts[-1] += [Row(first, piece.line)] if first or others else []
        parts += ([Row(text, piece.line)] for text in others[:-1])
        parts += ([Row(text, piece.line)] if text else [] for text in others[-1:])
    rows = [Row("".join(p.text for p in one).rstrip("\r"), one[0].line) for one in parts if one]
    if not any(row.text.strip() for row in rows):
        return []
    if cell_type and cell_type.text in ("markdown", "raw", "heading"):
        kind = cell_type.text
        rows = [Row(f"# {_INLINE_DATA.sub('…', text)}".rstrip(), line) for text, line in rows]
    else:
        kind = "magic" if _FOREIGN_CELL.match("\n".join(row.text for row in rows)) else language
    return [Row(f"# %% [{kind}]", (cell_type or rows[0]).line), *map(_unlike_a_mark, rows)]


def _unlike_a_mark(row: Row) -> Row:
    """Or a comment could pass the code below it off as prose."""
    return Row(f"#{row.text}", row.line) if CELL_MARK.match(row.text) else row


def _other_rows(key: str | int, row: Row) -> list[Row]:
    text = _TERMINAL_COLOUR.sub("", _INLINE_DATA.sub("…", row.text)).removesuffix("\n")
    if isinstance(key, str) and "\n" not in text:  # the key may say that the value is a secret
        text = f'{json.dumps(key)}: "{text}"'
    return [Row(one, row.line) for one in text.split("\n")]
