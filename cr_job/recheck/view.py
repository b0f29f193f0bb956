"""The result of a recheck, as rows for the screen."""

from collections import Counter

from cr_job.domain.review import Review
from cr_job.recheck.states import Checked
from cr_job.render.console import ConsoleRow
from cr_job.render.listing import one_line

_STYLES = {"fixed": "green", "explained": "yellow", "open": "bold red"}  # in the order shown


def rows(review: Review, checked: list[Checked]) -> list[ConsoleRow]:
    result = []
    for state, style in _STYLES.items():
        lead = f"{state:<10} "
        for finding, _, place, why, _ in (one for one in checked if one.state == state):
            heading = one_line(f"{finding.fingerprint} {finding.severity} {place}")
            result += [
                ConsoleRow(lead, heading, style, "bold", wraps=False),
                ConsoleRow(" " * len(lead), one_line(finding.message, 200), style="dim"),
                ConsoleRow(" " * len(lead), one_line(why)),
                ConsoleRow(),
            ]
    counts = Counter[str](one.state for one in checked)
    result.append(
        ConsoleRow(", ".join(f"{counts[state]} {state}" for state in _STYLES) + ".", "", "bold")
    )
    if counts["fixed"]:
        caveat = "No model read the new code: to know that it is right, run `cr-job review` again."
        result.append(ConsoleRow(text=caveat))
    if review.status != "complete":
        result.append(
            ConsoleRow("Incomplete: ", "that review did not finish, so this is not a pass.", "red")
        )
    return result
