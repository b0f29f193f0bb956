"""The job's memory of a merge request, hidden in its summary note."""

from collections.abc import Iterator
from datetime import datetime

from cr_core.comments.markers import hide, reveal
from cr_core.comments.spent import Spent
from cr_job.domain.review import Review, Value
from cr_job.domain.review_state import ReviewState

LEDGER_VERSION = 1


class Ledger(Value):
    version: int = LEDGER_VERSION
    inputs: str = ""  # a hash; a run with the same inputs reuses `review`
    skip_label: str = ""  # this and the two caps save such a run from reading the team's settings
    max_comments: int = 0
    max_convention_comments: int = 0
    review: Review | None = None  # before people's dismissals, which are read anew each time
    memory: ReviewState = ReviewState()
    offered: list[str] = []  # fingerprints whose thread was posted, or was refused by the forge
    closed: list[str] = []  # threads that the bot resolved
    # By thread: times at which people answered or resolved it, and its fault was still there.
    stood_at: dict[str, list[datetime]] = {}
    verdict: str = ""  # the last one after dismissals; the team's chat is told when it changes
    heard: list[int] = []  # notes that were answered, or that the model found to need no answer
    # By the id of an answer that withdrew a finding: whether its evidence is in `review`'s commit.
    has_evidence: dict[int, bool] = {}
    # For statistics; kb_builder/refresh/ledger.py reads them. A thread is named by its first note.
    spent: Spent = Spent()
    thread_notes: list[int] | None = None  # one for each of `review`'s findings; 0 if it has none
    withdrawn_notes: list[int] = []


def read_ledger(body: str) -> Ledger | None:
    """A ledger of another version is ignored. Each thread's marker still has its finding."""
    ledger = reveal(body, Ledger)
    return ledger if ledger and ledger.version == LEDGER_VERSION else None


def ledger_marker(ledger: Ledger, max_bytes: int) -> str:
    """The fullest form that fits, or else an empty ledger."""
    markers = (hide("ledger", form) for form in _smaller_forms(ledger))
    return next((one for one in markers if len(one) <= max_bytes), hide("ledger", Ledger()))


def _smaller_forms(ledger: Ledger) -> Iterator[Ledger]:
    """A dropped finding's hunk is dropped too, so the next run reviews it and finds it again."""
    yield ledger
    ledger = ledger.model_copy(update={"inputs": "", "review": None})
    yield ledger
    memory = ledger.memory.model_copy(update={"described": None})
    yield (ledger := ledger.model_copy(update={"memory": memory}))
    findings = sorted(ledger.memory.findings, key=lambda one: not one.finding.is_established)
    hunks = ledger.memory.hunks
    while findings or hunks:
        findings, dropped = findings[: len(findings) // 2], findings[len(findings) // 2 :]
        forgotten = {one.hunk for one in dropped} if dropped else set(hunks[len(hunks) // 2 :])
        hunks = [key for key in hunks if key not in forgotten]
        memory = ledger.memory.model_copy(update={"findings": findings, "hunks": hunks})
        yield ledger.model_copy(update={"memory": memory})
