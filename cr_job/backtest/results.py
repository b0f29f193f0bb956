"""What a backtest yields, and its JSON form."""

from cr_job.backtest.cases import Comment
from cr_job.domain.review import Finding, Value


class Estimate(Value):
    value: float
    low: float  # of the 95% interval
    high: float


class Pair(Value):
    """A person's comment, the bot's finding at that place, or both."""

    comment: Comment | None = None
    is_known_wrong: bool = False
    finding: Finding | None = None
    similarity: float | None = None
    is_match: bool = False


class Replay(Value):
    """One past change under one variant."""

    id: str
    title: str
    url: str | None
    failure: str  # empty if the review was complete
    pairs: list[Pair]
    findings: int
    tokens: int  # what it costs without the answer cache
    seconds: float | None  # None if it was never run without the answer cache

    def count(self, known_wrong: bool, matched: bool = False, placed: bool = False) -> int:
        return sum(
            pair.is_known_wrong == known_wrong
            and (pair.is_match or not matched)
            and (pair.finding is not None or not placed)
            for pair in self.pairs
            if pair.comment
        )


class Score(Value):
    variant: str
    changes: int
    comments: int
    matched: int
    missed: int
    matched_share: Estimate | None
    same_place_share: Estimate | None
    gain: Estimate | None  # in matched share, over the first variant
    findings_per_change: Estimate | None
    known_wrong: int
    known_wrong_repeated: int
    known_wrong_share: Estimate | None
    tokens_per_change: Estimate | None
    seconds_per_change: Estimate | None
    replays: list[Replay]


class Backtest(Value):
    schema_version: int = 1
    project: str
    method: str
    incomplete: list[str]  # left out of every variant's figures
    tokens_spent: int  # by this run; the rest came from the answer cache
    variants: list[Score]
