"""Past changes, with what people said about them."""

import gzip
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from cr_core.errors import UsageError, explain
from cr_core.files.io import decode, read_bytes
from cr_core.git.repository import Repository
from cr_core.git.trees import GitTree, WorkTree
from cr_job.domain.change import Change
from cr_job.sources.git import net_files

_OLD_SIDES = ("old", "left")


class Comment(BaseModel):
    path: str
    line_start: int | None = None  # None: about the whole file
    line_end: int | None = None
    side: Annotated[
        str, BeforeValidator(lambda s: "old" if str(s).lower() in _OLD_SIDES else "new")
    ] = "new"
    body: str


@dataclass(frozen=True)
class PastReview:
    id: str
    change: Change
    known_at: str | None
    expected: list[Comment]
    rejected: list[Comment]  # comments known to be wrong
    failure: str = ""  # why it cannot be replayed


class _Row(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    diff: str
    title: str | None = None
    description: str | None = None
    url: str | None = None
    base_sha: str | None = None
    head_sha: str | None = None
    history_before: str | None = None
    expected: list[Comment] | None = None
    rejected: list[Comment] | None = None


def read_cases(path: Path, last: int | None) -> list[PastReview]:
    """JSON Lines, plain or gzipped. A checkout that has a case's commits supplies its context."""
    content = read_bytes(path)
    try:
        text = decode(gzip.decompress(content) if path.suffix == ".gz" else content, str(path))
    except (OSError, EOFError) as error:
        raise UsageError(f"{path} is not a whole gzip file: {error}") from error
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    repository, policy, cases = Repository.containing(Path.cwd()), WorkTree.here(), []
    for number, line in lines[-last:] if last else lines:
        try:
            cases.append(_case(_Row.model_validate_json(line), repository, policy))
        except ValidationError as error:
            raise UsageError(f"{path}, line {number}: {explain(error)}") from None
        except UsageError as error:
            raise UsageError(f"{path}, line {number}: {error}") from None
    return cases


def _case(row: _Row, repository: Repository | None, policy: WorkTree) -> PastReview:
    change = Change(
        net_files(row.diff),
        policy=policy,
        title=row.title or "",
        description=row.description or "",
        url=row.url,
    )
    if repository and row.base_sha and row.head_sha:
        base, head = map(repository.find_commit, (row.base_sha, row.head_sha))
        if base and head:
            change = replace(change, base=GitTree(repository, base), head=GitTree(repository, head))
    return PastReview(row.id, change, row.history_before, row.expected or [], row.rejected or [])
