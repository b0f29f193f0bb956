"""The Change: a net diff, and a way to read the files around it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from cr_core.git.diff import FileDiff
from cr_core.git.trees import EmptyTree, Tree
from cr_core.hashing import digest
from cr_core.policy.layer import Layer


class Issue(NamedTuple):
    url: str
    title: str
    description: str

    @property
    def key(self) -> str:
        return digest(*self)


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
    repository_url: str | None = None  # the files of `policy` are at <repository_url>/<path>
    is_whole_files: bool = False  # files to review as they are: nothing in them is really new
    layers: tuple[Layer, ...] = ()  # those of CR_POLICY that stand above .review/
    # Those that it closes, and that all of its readers may see. It may block, and raise an Error.
    read_issues: Callable[[], list[Issue]] = list
