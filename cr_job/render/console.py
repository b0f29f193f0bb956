"""Rows of text on standard output: plain in a log, coloured and wrapped in a terminal."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from cr_core.files.io import write_text
from cr_core.text.control_characters import visible


class ConsoleRow(NamedTuple):
    """`lead` is trusted. `text` is not, so its lines are indented and cannot pass for a lead."""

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
        from cr_job.render.colour import paint  # rich and pygments are slow to import

        paint(rows)
    else:
        write_text(Path("-"), plain(rows))
