"""What one review hands to the next, so that nothing is asked twice and no finding is lost."""

from cr_job.domain.review import Finding, Source, Value


class CarriedFinding(Value):
    """A model finding, refuted and held-back ones too."""

    finding: Finding
    hunk: str = ""  # the key of its hunk
    offset: int = 0  # of its first line in that hunk
    on_changed_line: bool = False
    evidence: str = ""  # a hash of the code on which its verdict rests
    dismissal: Source | None = None  # the thread in which the team dismissed its like


class ReviewState(Value):
    reviewer: str = ""  # a hash of the models, prompts, rules and settings
    models: list[str] = []
    hunks: list[str] = []  # the keys of the hunks that this reviewer has finished
    findings: list[CarriedFinding] = []
