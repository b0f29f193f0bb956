"""What one review hands to the next, so that nothing is asked twice and no finding is lost."""

from collections.abc import Callable
from dataclasses import dataclass

from cr_job.domain.review import Finding, Overview, Source, Value


class Need(Value):
    """Code that the model asks to see."""

    text: str = ""  # a name or an exact text
    path: str | None = None  # part of a path


class CarriedFinding(Value):
    """A model finding, refuted and held-back ones too."""

    finding: Finding
    hunk: str = ""  # the key of its hunk
    offset: int = 0  # of its first line in that hunk
    on_changed_line: bool = False
    neighbours: list[str] = []  # short hashes of the lines around it, when it was first found
    evidence: str = ""  # a hash of the code on which its verdict rests
    needs: list[Need] = []  # the searches that are part of that code
    evidence_files: list[str] = []  # and the files that they, or a refutation, showed
    dismissal: Source | None = None  # the thread in which the team dismissed its like


class FileNote(Value):
    """What some hunks of one file do. It is forgotten when any of them leaves the diff."""

    hunks: list[str]
    text: str
    is_routine: bool
    compared_with: str  # a hash of the list of all that the issues request
    requests: list[int]  # the places in that list, from 1, of those that these hunks carry out


class AreaNote(Value):
    hunks: list[str]
    title: str
    text: str


class OverviewState(Value):
    writer: str = ""  # a hash of the language and the prompts
    subject: str = ""  # a hash of the hunks and the unread files
    requests: dict[str, list[str]] = {}  # what each issue asks for, by its key
    notes: list[FileNote] = []
    areas: list[AreaNote] = []
    overview: Overview | None = None  # of `subject` and `requests`, once it is written

    def without_issues(self) -> "OverviewState":
        """Until they are read again, since one may have become confidential."""
        overview = None if self.requests else self.overview
        return self.model_copy(update={"requests": {}, "overview": overview})


class ReviewState(Value):
    reviewer: str = ""  # a hash of the models, prompts, rules and settings
    playbook: str = ""  # a hash of what people have written in the knowledge base
    models: list[str] = []
    hunks: list[str] = []  # the keys of the hunks that this reviewer has finished
    findings: list[CarriedFinding] = []
    unchecked: dict[str, str] = {}  # the source of each written rule that did not fit, by its id
    unplaced: list[CarriedFinding] = []  # those whose quote is not in the diff
    # To tell what a later push withdraws: the files with several hunks, and the new names.
    hunk_counts: dict[str, int] = {}
    declared: list[str] = []
    described: OverviewState | None = None


@dataclass
class StateSoFar:
    """Lets whoever started a review save its finished work, while it runs or once it is cancelled.

    The review sets `get`. Call it from the review's event loop.
    """

    get: Callable[[], ReviewState | None] = lambda: None
