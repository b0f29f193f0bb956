"""A backtest in the terminal and as a page."""

from collections.abc import Callable

from rich.console import Console
from rich.table import Table
from rich.text import Text

from cr_core.text.control_characters import printable
from cr_job.backtest.results import Backtest, Estimate, Score
from cr_job.render.html import page


def _range(estimate: Estimate | None, form: str) -> str:
    if estimate is None:
        return "n/a"
    return f"{estimate.value:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"


_ROWS: dict[str, Callable[[Score], str]] = {
    "Changes": lambda s: str(s.changes),
    "People's comments": lambda s: f"{s.matched} matched, {s.missed} missed",
    "Matched": lambda s: _range(s.matched_share, ".0%"),
    "Gain over the first": lambda s: _range(s.gain, "+.0%"),
    "Matched by place alone": lambda s: _range(s.same_place_share, ".0%"),
    "Findings a change": lambda s: _range(s.findings_per_change, ".1f"),
    "Known-wrong comments": lambda s: f"{s.known_wrong_repeated} of {s.known_wrong} repeated",
    "Known-wrong repeated": lambda s: _range(s.known_wrong_share, ".0%"),
    "Tokens a change": lambda s: _range(s.tokens_per_change, ",.0f"),
    "Seconds a change": lambda s: _range(s.seconds_per_change, ".1f"),
}


def figures(result: Backtest) -> dict[str, list[str]]:
    rows = {label: [cell(score) for score in result.variants] for label, cell in _ROWS.items()}
    return {label: cells for label, cells in rows.items() if set(cells) != {"n/a"}}


def print_backtest(result: Backtest) -> None:
    table = Table("", box=None, pad_edge=False)
    for score in result.variants:
        table.add_column(Text(score.variant))
    for label, cells in figures(result).items():
        table.add_row(label, *cells)
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(table)
    failures = {r.id: r.failure for score in result.variants for r in score.replays if r.failure}
    for name, cause in failures.items():
        console.print(printable(f"Incomplete, so left out: {name}: {cause}"))
    console.print(f"\n{result.method}\nTokens spent by this run: {result.tokens_spent:,}.")


def backtest_page(result: Backtest) -> str:
    return page("backtest.html", "en", result=result, figures=figures(result))
