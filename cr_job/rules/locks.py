"""A lock on a rule: no layer below the one that wrote it can lift the rule."""

from typing import NamedTuple

from cr_core.text.globs import matches
from cr_job.team.config import Config
from cr_job.text.path_kinds import machine_made


class Lock(NamedTuple):
    file: str  # of the policy, where the lock is written
    level: int  # of that layer; the company's is 0
    config: Config  # the settings at that layer: for this rule, those below do not count

    def reaches(self, path: str) -> bool:
        """Only its own layer's `exclude` counts, and the names of generated or vendored files."""
        if matches(self.config.exclude, path):
            return False
        return matches(self.config.include, path) or not machine_made(path)
