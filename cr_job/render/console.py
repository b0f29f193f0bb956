"""Rows of text on standard output: plain in a log, coloured and wrapped in a terminal."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cr_core.files.io import write_text
from cr_job.render.listing import visible

if TYPE_CHECKING:
    from rich.console import Console

MAX_PROSE_WIDTH = 110


class ConsoleRow(NamedTuple):
    """The lead is ours. The text is not, so all its lines are indented past the lead."""

    lead: str = ""
    text: str = ""
    lead_style: str = ""
    style: str = ""
    code_of: str | None = None  # the file that the text is a line of
    wraps: bool = True


def plain(rows: Iterable[ConsoleRow]) -> str:
    lines = []
    for row in rows:
        text = visible(row.text).replace("\n", "\n" + " " * len(row.lead))
        lines.append((row.lead + text).rstrip() + "\n")
    return "".join(lines)


def show(rows: Sequence[ConsoleRow]) -> None:
    if sys.stdout.isatty():
        from rich.console import Console

        paint(rows, Console())
    else:
        write_text(Path("-"), plain(rows))


def paint(rows: Iterable[ConsoleRow], console: "Console") -> None:
    from rich.cells import cell_len
    from rich.syntax import Syntax
    from rich.text import Text

    from cr_job.render.lexers import lexer_for

    page = Text()
    for row in rows:
        text = Text(visible(row.text), row.style)
        if row.code_of and (lexer := lexer_for(row.code_of)):
            text = Syntax("", lexer, theme="ansi_dark").highlight(text.plain)
            text.rstrip()
            text.stylize(row.style)
        indent = cell_len(row.lead)
        width = max(20, min(console.width, MAX_PROSE_WIDTH) - indent)
        lines = text.wrap(
            console, width, no_wrap=not row.wraps, overflow=None if row.wraps else "ignore"
        )
        page.append(row.lead, row.lead_style)
        page.append(Text("\n" + " " * indent).join(lines)).append("\n")
    console.print(page, soft_wrap=True, end="")
