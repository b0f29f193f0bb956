"""The fleet's figures as tables of text, which the page and the terminal both show."""

from collections.abc import Sequence
from typing import NamedTuple

from kb_builder.report.fleet import Fates, Figures, Fleet
from kb_builder.report.fleet_wording import FleetWording, share
from kb_builder.report.table import ROWS, WEEKS, new_console, plain, text_table

_FATES = ("fixed", "dismissed", "unfixed", "withdrawn")
_FIGURES = (
    "merged", "reviewed", "incomplete", "serious.fixed", "serious.unfixed",
    "findings", "fixed", "dismissed", "median", "tokens",
)  # fmt: skip
_LEAST_WIDTH = 128  # in less, the last figures of a row would be cut off


class Row(NamedTuple):
    cells: list[str]
    fates: Fates


class Table(NamedTuple):
    heads: list[str]
    rows: list[Row]


def tables(fleet: Fleet, say: FleetWording) -> dict[str, Table]:
    """By what their rows are."""

    def of_figures(figures: Sequence[Figures]) -> tuple[Sequence[str], list[Row]]:
        return _FIGURES, [Row(_cells(one, say), one.findings) for one in figures]

    def of_fates(named: dict[str, Fates]) -> tuple[Sequence[str], list[Row]]:
        rows = [Row([name, *_shares(fates)], fates) for name, fates in named.items()]
        return ("findings", *_FATES), rows

    parts = {
        "group": of_figures(fleet.by_group),
        "project": of_figures(fleet.by_project),
        "severity": of_fates({say(row.name): row for row in fleet.by_severity}),
        "rule": of_fates({say.name_of(row): row for row in fleet.by_rule}),
        "model": of_fates({say.name_of(row): row for row in fleet.by_model}),
        "week": of_figures(fleet.by_week[::-1]),
    }
    return {
        what: Table([say(what).capitalize(), *map(say, heads)], rows)
        for what, (heads, rows) in parts.items()
        if rows
    }


def _cells(one: Figures, say: FleetWording) -> list[str]:
    every = one.findings
    counts = one.incomplete, one.serious.fixed, one.serious.unfixed, every.findings
    return [
        one.name,
        f"{one.merged:,}",
        share(one.reviewed, one.merged - one.unknown),
        *(f"{count:,}" for count in counts),
        share(every.fixed, every.findings),
        share(every.dismissed, every.findings),
        say.duration(one.median_seconds),
        say.amount(one.tokens),
    ]


def _shares(fates: Fates) -> list[str]:
    counts = (getattr(fates, name) for name in _FATES)
    return [f"{fates.findings:,}", *(f"{n:,} ({share(n, fates.findings)})" for n in counts)]


def print_fleet(fleet: Fleet, say: FleetWording) -> None:
    console = new_console()
    console.width = max(console.width, _LEAST_WIDTH)
    console.print(plain(say.period(fleet)), style="bold")
    for project, cause in fleet.left_out.items():
        console.print(plain(f"{say('left_out')}{say(': ')}{project} {say.why_left_out(cause)}"))
    if not fleet.total.merged:
        return
    console.print()
    for one in say.headlines(fleet):
        console.print(plain(f"{one.label}{say(': ')}{one.figure}"), style="bold")
        console.print("   ", plain(one.detail))
    for note in say.notes(fleet):
        console.print(plain(note))
    if fleet.merged_unfixed:
        console.print(f"\n{say('missed')}", style="bold")
    for finding in fleet.merged_unfixed[:ROWS]:
        place = f"{finding.project}!{finding.mr} {finding.file}"
        console.print(plain(f"{say(finding.severity)} {place}: {finding.message}"))
        console.print("   ", plain(finding.url, None), soft_wrap=True)
    if (hidden := len(fleet.merged_unfixed) - ROWS) > 0:
        console.print(say("more.elsewhere", n=hidden))
    for what, (heads, rows) in tables(fleet, say).items():
        shown = rows[: WEEKS if what == "week" else ROWS]
        more = say("more.elsewhere", n=len(rows) - len(shown)) if rows != shown else None
        console.print()
        stacked = [head.replace(" ", "\n") for head in heads]
        console.print(text_table(stacked, [row.cells for row in shown], more))
