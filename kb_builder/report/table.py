"""The statistics in a terminal."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from cr_core.text.control_characters import printable
from kb_builder.report.statistics import Named, Statistics, Tally, percent

ROWS, WEEKS, LESSONS = 15, 12, 10
_LOG_WIDTH = 110
_MAX_CELL_CHARS = 200
_TALLY = ("Findings", "Acted on", "Dismissed", "Author objected")


def new_console() -> Console:
    return Console(width=None if sys.stdout.isatty() else _LOG_WIDTH, highlight=False)


def print_tables(statistics: Statistics) -> None:
    console = new_console()
    total = statistics.total
    period = f" since {statistics.since}" if statistics.since else ""
    console.print(plain(statistics.project + period), style="bold")
    if not statistics.merge_requests and not statistics.comments:
        console.print("Nothing was collected yet. Run `kb-builder refresh`, or check --project.")
        return
    line = f"{statistics.merge_requests:,} merge requests, {statistics.comments:,} review comments"
    line += f", {total.findings:,} findings"
    if total.findings:
        acted, dismissed = percent(total.acted_share), percent(total.dismissed_share)
        line += f": {acted} acted on, {dismissed} dismissed"
    if total.objected:
        line += f", {percent(total.objected_share)} objected to by their MR's author"
    console.print(line)
    for table in _tables(statistics):
        if table.row_count:
            console.print()
            console.print(table)


def _tables(statistics: Statistics) -> Iterable[Table]:
    yield text_table(
        ["Worth muting", *_TALLY],
        [_named(rule) for rule in statistics.worth_muting],
        "List them under disable_rules in .review/config.yml.",
    )
    hidden = len(statistics.rules) - ROWS
    more = f"{hidden:,} more with --html or --json" if hidden > 0 else None
    yield text_table(["Rule", *_TALLY], [_named(rule) for rule in statistics.rules[:ROWS]], more)
    yield text_table(["Model", *_TALLY], [_named(model) for model in statistics.models])
    lessons = [[lesson.text, lesson.note] for lesson in statistics.lessons[:LESSONS]]
    yield text_table(["Lesson", ""], lessons)
    weeks = [[str(w.monday), *_tally(w), f"{w.comments:,}"] for w in statistics.weeks[-WEEKS:]]
    yield text_table(["Week of", *_TALLY, "Review comments"], weeks)


def text_table(
    heads: list[str], rows: Sequence[Sequence[str]], caption: str | None = None
) -> Table:
    table = Table(
        Column(heads[0], overflow="fold", min_width=24),
        *(Column(head, justify="right", no_wrap=True) for head in heads[1:]),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        caption=caption,
        caption_justify="left",
    )
    for row in rows:
        table.add_row(*map(plain, row))
    return table


def _named(row: Named) -> list[str]:
    return [row.name, *_tally(row)]


def _tally(row: Tally) -> list[str]:
    shares = row.acted_share, row.dismissed_share, row.objected_share
    return [f"{row.findings:,}", *map(percent, shares)]


def plain(value: str, most: int | None = _MAX_CELL_CHARS) -> Text:
    """As Text, brackets are not read as markup."""
    line = printable(" ".join(value.split()))
    return Text(line if line[:most] == line else line[:most] + "…")
