"""How a merged merge request was reviewed, as statistics need it. No review reads this."""

from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from cr_core.comments.spent import Spent

Fate = Literal["fixed", "dismissed", "unfixed", "withdrawn"]
# `outdated`: it was complete, and another commit was pushed before the merge.
Status = Literal["complete", "outdated", "incomplete", "not_reviewed"]


class Counted(NamedTuple):
    """Findings that are alike in all that statistics group by."""

    severity: str
    rule_id: str
    category: str
    models: tuple[str, ...]
    fate: Fate
    findings: int


class ReviewRecord(BaseModel):
    model_config = ConfigDict(frozen=True)

    status: Status
    failed_step: str = ""
    language: str = ""
    spent: Spent = Spent()
    counts: tuple[Counted, ...] = ()
    summary_hash: str = ""  # of the note that this was read from
