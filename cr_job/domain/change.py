"""The Change: a net diff, and a way to read the files around it."""

from dataclasses import dataclass, field

from cr_core.git.diff import FileDiff
from cr_core.git.trees import EmptyTree, Tree


@dataclass(frozen=True)
class Change:
    files: list[FileDiff]
    base: Tree = field(default_factory=EmptyTree)
    head: Tree = field(default_factory=EmptyTree)
    policy: Tree = field(default_factory=EmptyTree)  # where .review/ and guidelines are read
    title: str = ""
    description: str = ""
    target_branch: str = ""
    base_sha: str | None = None
    head_sha: str | None = None
    url: str | None = None
    missing: str = ""  # why `files` is not all of the change, if it is not
    repository_url: str | None = None  # the policy's files are at <repository_url>/<path>
