"""The job's memory of a merge request, hidden in its summary note."""

from collections.abc import Iterator

from cr_core.comments.markers import hide, reveal
from cr_job.domain.review import Review, Value
from cr_job.domain.review_state import ReviewState

LEDGER_VERSION = 1
MAX_LEDGER_CHARS = 750_000  # GitLab allows a note a million


class Ledger(Value):
    version: int = LEDGER_VERSION
    inputs: str = ""  # if the next run's hash is the same, `review` is its result too
    skip_label: str = ""  # with the two caps, all that such a run needs of the team's settings
    max_comments: int = 0
    max_convention_comments: int = 0
    review: Review | None = None  # before people's dismissals, which are read anew each time
    memory: ReviewState = ReviewState()
    offered: list[str] = []  # fingerprints that were given a thread, or refused one by GitLab
    closed: list[str] = []  # threads that the bot resolved


def read_ledger(body: str) -> Ledger | None:
    """A ledger of a later release is not guessed at: the threads' own markers still hold."""
    ledger = reveal(body, Ledger)
    return ledger if ledger and ledger.version == LEDGER_VERSION else None


def ledger_marker(ledger: Ledger) -> str:
    markers = (hide("ledger", form) for form in _ever_smaller(ledger))
    return next(marker for marker in markers if len(marker) <= MAX_LEDGER_CHARS)


def _ever_smaller(ledger: Ledger) -> Iterator[Ledger]:
    """What is left out costs the next run work, and never a finding."""
    yield ledger
    ledger = ledger.model_copy(update={"inputs": "", "review": None})
    yield ledger
    findings = sorted(ledger.memory.findings, key=lambda one: not one.finding.is_established)
    hunks = ledger.memory.hunks
    while findings or hunks:
        findings, dropped = findings[: len(findings) // 2], findings[len(findings) // 2 :]
        forgotten = {one.hunk for one in dropped} if dropped else set(hunks[len(hunks) // 2 :])
        hunks = [key for key in hunks if key not in forgotten]
        memory = ledger.memory.model_copy(update={"findings": findings, "hunks": hunks})
        yield ledger.model_copy(update={"memory": memory})
    yield Ledger()
