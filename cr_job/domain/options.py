"""How one run was asked to review, beyond the operator's and the team's settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from cr_core.errors import UsageError

Depth = Literal["fast", "standard", "deep"]
FailOn = Literal["critical", "high", "medium", "low", "never"]


@dataclass(frozen=True)
class Target:
    """What to review. With nothing named: the pipeline's merge request, else the working tree."""

    mr: str | None = None
    base: str | None = None
    head: str | None = None
    commit: str | None = None
    diff: Path | None = None
    staged: bool = False
    author: str | None = None
    since: str | None = None
    until: str | None = None
    post: bool = False
    dry_run: bool = False

    def __post_init__(self) -> None:
        for flag, value in vars(self).items():
            if value == "":  # such as an unset shell variable
                raise UsageError(f"--{flag} is empty")
        if len(named := self._named()) > 1:
            raise UsageError(f"--{named[0]} and --{named[1]} cannot be given together")
        needs = {"head": "base", "author": "since", "since": "author", "until": "author"}
        for flag, needed in needs.items():
            if getattr(self, flag) and not getattr(self, needed):
                raise UsageError(f"--{flag} needs --{needed}")

    @property
    def is_named(self) -> bool:
        return bool(self._named())

    def _named(self) -> list[str]:
        flags = ("mr", "base", "commit", "diff", "staged", "author")
        return [flag for flag in flags if getattr(self, flag)]


@dataclass(frozen=True)
class Options:
    project: str
    use_model: bool = True
    use_knowledge: bool = True
    models: tuple[str, ...] = ()  # several make a panel; none means CR_MODEL or the one served
    depth: Depth | None = None  # None, here and below: as .review/config.yml says
    fail_on: FailOn | None = None
    min_confidence: float | None = None
    specs: tuple[Path, ...] = ()
    deadline: float | None = None  # on the clock of time.monotonic()
    full: bool = False
    as_cache: bool = False  # memory only saves work, as in a local re-run; it keeps nothing open
    answer_cache: Path | None = None
    known_at: str | None = None  # use only the knowledge that existed at this ISO time
