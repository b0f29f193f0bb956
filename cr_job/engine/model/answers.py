"""The answers that the model gives. Field order is the order in which it thinks."""

from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from cr_core.comments.markers import Severity
from cr_job.context.lookups import MOST_NEEDS
from cr_job.domain.review import Category, Scope
from cr_job.domain.review_state import Need
from cr_job.team.config import Lowered

MOST_FINDINGS = 12  # in one answer, or a small model may never stop; a full list is continued
MOST_BREACHES = 20
MOST_CITATIONS = 3

Text = Annotated[str, StringConstraints(strip_whitespace=True)]
# These limits bind the server's decoder only: a longer list is still read.
Needs = Annotated[list[Need], Field(json_schema_extra={"maxItems": MOST_NEEDS})]


class Claim(BaseModel):
    """A finding as the model words it, before it is found in the diff."""

    file: Text
    line: int
    quote: str
    message: Text
    category: Annotated[Category, Lowered] = "bug"
    severity: Annotated[Severity, Lowered]
    must_fix: bool = True
    scope: Annotated[Scope, Lowered] = "blocker"
    rule_id: str | None = None
    based_on: list[int] = Field([], json_schema_extra={"maxItems": MOST_CITATIONS})
    suggestion: str | None = None
    confidence: float = Field(1.0, ge=0, le=1)

    @model_validator(mode="after")
    def _explains_what_is_serious(self) -> Self:
        """Any other claim without a message is ignored."""
        if not self.message and self.severity in ("critical", "high"):
            raise ValueError(f"a {self.severity} finding has no message")
        return self


class Findings(BaseModel):
    checked: Annotated[
        list[Text],
        Field(min_length=1, max_length=6),
        BeforeValidator(lambda value: [value] if isinstance(value, str) else value and value[:6]),
    ]
    findings: list[Claim] = Field(json_schema_extra={"maxItems": MOST_FINDINGS})
    need: Needs = []

    @field_validator("checked")
    @classmethod
    def _says_something(cls, checked: list[str]) -> list[str]:
        if not any(
            "".join(filter(str.isalnum, item.lower())) not in _EMPTY_PRAISE for item in checked
        ):
            raise ValueError("it does not say what was checked")
        return checked


class Breach(BaseModel):
    rule: int
    file: Text
    line: int
    quote: str
    message: Text
    is_broken: bool = True  # a second thought, once the message is written
    stands_out: bool = True
    suggestion: str | None = None


class Breaches(BaseModel):
    breaches: list[Breach] = Field(json_schema_extra={"maxItems": MOST_BREACHES})


class Verification(BaseModel):
    argument: Text = ""
    counterargument: Text = ""
    verdict: Annotated[Literal["confirmed", "refuted", "unsure"], Lowered]
    evidence: list[str] = Field([], json_schema_extra={"maxItems": MOST_CITATIONS})
    confidence: float = Field(1.0, ge=0, le=1)
    severity: Annotated[Severity | None, Lowered] = None
    must_fix: bool | None = None
    scope: Annotated[Scope | None, Lowered] = None
    test: Text | None = None
    need: Needs = []


class Reply(BaseModel):
    kind: Annotated[Literal["question", "objection", "other"], Lowered] = "question"
    need: Needs = []
    reply: Text


_EMPTY_PRAISE = ("", "approved", "approve", "lgtm", "ok", "looksgood", "通过", "没问题")
