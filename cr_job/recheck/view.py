"""The result of a recheck, as rows for the screen."""

from collections import Counter
from functools import partial

from cr_core.text.translation import translated
from cr_job.domain.review import Review
from cr_job.recheck.states import Checked
from cr_job.render.console import ConsoleRow
from cr_job.render.listing import one_line
from cr_job.text.wording import Wording

_STYLES = {"fixed": "green", "explained": "yellow", "open": "bold red"}  # in the order shown


def rows(review: Review, checked: list[Checked]) -> list[ConsoleRow]:
    say, result = Wording(review.language), []
    told = partial(translated, say=say, kind="recheck")
    for state, style in _STYLES.items():
        lead = f"{told(state):<10} "
        for finding, _, place, why, _ in (one for one in checked if one.state == state):
            heading = one_line(f"{finding.fingerprint} {say(finding.severity)} {place}")
            result += [
                ConsoleRow(lead, heading, style, "bold", wraps=False),
                ConsoleRow(" " * len(lead), one_line(finding.message, 200), style="dim"),
                ConsoleRow(" " * len(lead), one_line(told(why))),
                ConsoleRow(),
            ]
    counts = Counter[str](one.state for one in checked)
    tally = ", ".join(f"{counts[state]} {state}" for state in _STYLES) + "."
    result.append(ConsoleRow(told(tally), "", "bold"))
    if counts["fixed"]:
        caveat = "No model read the new code: to know that it is right, run `cr-job review` again."
        result.append(ConsoleRow(text=told(caveat)))
    if review.status != "complete":
        caveat = "that review did not finish, so this is not a pass."
        result.append(ConsoleRow(say("headline.incomplete") + say(": "), told(caveat), "red"))
    return result
