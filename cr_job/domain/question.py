"""What people ask the reviewer in one thread, and what it answers."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cr_job.domain.review import Finding


class Turn(NamedTuple):
    speaker: str | None  # None for the reviewer itself
    text: str
    is_waiting: bool = False


@dataclass(frozen=True, eq=False)
class Question:
    turns: Sequence[Turn]
    own_name: str  # the reviewer's user name
    author: str  # of the merge request
    verdict: str  # of the last review, in words
    path: str | None = None  # where the thread is, if it is on the diff
    line: int | None = None
    is_about_finding: bool = False
    standing: Sequence[Finding] = ()  # the findings that the thread stands for, if any still do
    gates: bool = False  # one of those fails the review
    open_findings: Sequence[Finding] = ()  # of the whole review
    may_verify: bool = False
    must_answer: bool = False  # the model is not offered silence


class Refutation(NamedTuple):
    findings: list[Finding]  # as they stand at the head, each with its trace
    reason: str  # written by a verifier that did not see what people said
    lines: list[tuple[str, int]]


class Answer(NamedTuple):
    text: str  # empty if the notes turned out to need none
    is_objection: bool = False
    was_verified: bool = False
    refutation: Refutation | None = None


Deliver = Callable[[Question, Answer | Exception], Awaitable[None]]
