"""The part of cr-job's ledger that tells how a review went. See cr_job/threads/ledger.py."""

from pydantic import BaseModel

from cr_core.comments.markers import FindingMarker
from cr_core.comments.spent import Spent
from cr_core.llm.usage import Usage


class Finding(FindingMarker):
    verdict: str = "confirmed"
    scope: str = "blocker"

    @property
    def is_counted(self) -> bool:
        """It was put to the author as true, and as this change's own."""
        return self.verdict in ("confirmed", "unchecked") and self.scope != "follow-up"


class Step(BaseModel):
    name: str
    status: str


class Review(BaseModel):
    status: str
    head_sha: str | None = None
    language: str = ""
    steps: list[Step] = []
    usage: Usage = Usage()
    findings: list[Finding] = []  # before dismissals
    suppressed: list[Finding] = []
    fixed: list[Finding] = []


class Ledger(BaseModel):
    review: Review | None = None  # None before the first verdict, or if it did not fit the note
    verdict: str = ""
    spent: Spent = Spent()
    thread_notes: list[int] | None = None
    withdrawn_notes: list[int] = []
