"""Console rows in a terminal: coloured, highlighted and wrapped."""

from collections.abc import Iterable

from rich.cells import cell_len
from rich.console import Console
from rich.syntax import Syntax
from rich.text import Text

from cr_core.text.control_characters import visible
from cr_job.render.console import ConsoleRow
from cr_job.render.lexers import lexer_for

MAX_PROSE_WIDTH = 110


def paint(rows: Iterable[ConsoleRow], console: Console | None = None) -> None:
    console = console or Console()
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
