"""The flags of `cr-job review` that say what to review."""

from dataclasses import dataclass
from pathlib import Path

from cr_core.errors import UsageError


@dataclass(frozen=True)
class Target:
    """With nothing named: the pipeline's merge request, else the working tree."""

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
    paths: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        for flag, value in vars(self).items():
            if value == "":  # such as an unset shell variable
                raise UsageError(f"--{flag} is empty")
        named = self._named()
        if self.paths and named:
            raise UsageError(f"a path ({self.paths[0]}) and --{named[0]} cannot be given together")
        if len(named) > 1:
            raise UsageError(f"--{named[0]} and --{named[1]} cannot be given together")
        needs = {"head": "base", "author": "since", "since": "author", "until": "author"}
        for flag, needed in needs.items():
            if getattr(self, flag) and not getattr(self, needed):
                raise UsageError(f"--{flag} needs --{needed}")

    @property
    def is_named(self) -> bool:
        return bool(self.paths or self._named())

    def _named(self) -> list[str]:
        flags = ("mr", "base", "commit", "diff", "staged", "author")
        return [flag for flag in flags if getattr(self, flag)]
