"""How one run was asked to review, beyond the operator's and the team's settings."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Depth = Literal["fast", "standard", "deep"]
FailOn = Literal["critical", "high", "medium", "low", "never"]
RunBy = Literal["command", "job", "service"]


@dataclass(frozen=True)
class Options:
    project: str
    use_model: bool = True
    use_knowledge: bool = True
    models: tuple[str, ...] = ()  # several make a panel; none means CR_MODEL or the one served
    depth: Depth | None = None  # for this and the next two, None defers to .review/config.yml
    fail_on: FailOn | None = None
    min_confidence: float | None = None
    thinking: bool | None = None  # None defers to CR_MODEL_THINKING
    specs: tuple[Path, ...] = ()
    deadline: float | None = None  # on the clock of time.monotonic()
    full: bool = False
    as_cache: bool = False  # earlier findings are kept only on unchanged hunks, as in a local run
    answer_cache: Path | None = None
    finds_team_knowledge: bool = False  # in the project's snapshot, if no store is set
    known_at: str | None = None  # use only the knowledge that existed at this ISO time
    overview: bool = True  # whether anyone will read what the change does
    # Where it runs. These do not decide a review, so they stay out of the repr that is hashed.
    project_id: int | None = field(default=None, repr=False)  # of `project`, if GitLab was asked
    run_by: RunBy = field(default="command", repr=False)
    job_url: str | None = field(default=None, repr=False)
    report_url: str | None = field(default=None, repr=False)

    def seconds_left(self) -> float | None:
        return None if self.deadline is None else self.deadline - time.monotonic()
