"""The two answers that the model gives. Field order is the order in which it thinks."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints, field_validator

from cr_core.comments.markers import Severity
from cr_job.domain.review import Category, Scope
from cr_job.team.config import Lowered

Text = Annotated[str, StringConstraints(strip_whitespace=True)]


class Claim(BaseModel):
    """A finding as the model words it, before it is found in the diff."""

    file: Text
    line: int
    quote: str
    message: Text
    category: Annotated[Category, Lowered] = "bug"
    severity: Annotated[Severity, Lowered]
    scope: Annotated[Scope, Lowered] = "blocker"
    rule_id: str | None = None
    based_on: list[int] = []
    suggestion: str | None = None
    confidence: float = Field(1.0, ge=0, le=1)


class Findings(BaseModel):
    checked: Annotated[
        list[Text],
        Field(min_length=1, max_length=6),
        BeforeValidator(lambda value: [value] if isinstance(value, str) else value and value[:6]),
    ]
    findings: list[Claim]

    @field_validator("checked")
    @classmethod
    def _says_something(cls, checked: list[str]) -> list[str]:
        if not any(
            "".join(filter(str.isalnum, item.lower())) not in _EMPTY_PRAISE for item in checked
        ):
            raise ValueError("it does not say what was checked")
        return checked


class Verification(BaseModel):
    counterargument: Text
    verdict: Annotated[Literal["confirmed", "refuted", "unsure"], Lowered]
    severity: Annotated[Severity | None, Lowered] = None
    scope: Annotated[Scope | None, Lowered] = None


_EMPTY_PRAISE = ("", "approved", "approve", "lgtm", "ok", "looksgood", "通过", "没问题")
