"""Whole files and folders, as a change that adds all their lines."""

import os
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from cr_core.errors import UsageError
from cr_core.git.diff import FileDiff
from cr_core.git.repository import Repository
from cr_core.git.trees import WorkTree
from cr_job.domain.change import Change
from cr_job.engine.select.limits import MAX_CHANGED_LINES, MAX_FILES
from cr_job.engine.select.skipping import SkipReasons
from cr_job.sources.git import untracked_file
from cr_job.team.config import Config
from cr_job.text.notebooks import is_notebook

_CURE = "name fewer, or list some in .gitignore, or under `exclude` in .review/config.yml"


def root_of(paths: Sequence[Path]) -> Path:
    """Their repository. Outside one: the nearest folder with a `.review`, else one that has all."""
    for path in paths:
        if not path.exists():
            raise UsageError(f"there is no file or folder {path}")
        if not (path.is_file() or path.is_dir()):
            raise UsageError(f"{path} is neither a file nor a folder")
    folders = {one if one.is_dir() else one.parent for one in map(Path.resolve, paths)}
    repositories = {Repository.containing(folder) for folder in folders}
    if len(repositories) > 1:
        raise UsageError("the paths are not all in one git repository; review each by itself")
    if repository := repositories.pop():
        return repository.root.resolve()
    common, here = Path(os.path.commonpath(folders)), Path.cwd().resolve()
    marked = (folder for folder in (common, *common.parents) if (folder / ".review").is_dir())
    return next(marked, here if common.is_relative_to(here) else common)


def paths_change(paths: Sequence[Path]) -> Change:
    """Its files are only named: `with_files_sized` looks at them."""
    root, names = root_of(paths), set[str]()
    for path in paths:
        name = path.resolve().relative_to(root).as_posix()
        found = _files_under(root, name) if path.is_dir() else [name]
        if not found:
            raise UsageError(f"{path} has no file to review: it is empty, or git ignores all of it")
        names.update(found)
    tree = WorkTree(root)
    files = [FileDiff(name, name, "added") for name in sorted(names)]
    return Change(files, head=tree, policy=tree, is_whole_files=True)


def with_files_sized(change: Change, config: Config) -> Change:
    """Refuses too many files or lines as soon as that is known, before any diff is made."""
    assert isinstance(change.head, WorkTree)
    reasons = SkipReasons(change, config, None)
    counted = {file.path: 1 for file in change.files if not reasons.is_excluded(file.path)}
    if len(counted) > MAX_FILES:
        raise UsageError(
            f"these are {len(counted):,} files, over the limit of {MAX_FILES:,}"
            f"{_where_most_are(counted)}; {_CURE}"
        )
    files = [untracked_file(change.head.root, file.path) for file in change.files]
    lines = Counter[str]()
    for file in files:
        is_counted = not (file.binary or is_notebook(file.path))  # its outputs are not reviewed
        if is_counted and not (reasons.by_name(file) or reasons.has_mark(file)):
            lines[file.path] = (change.head.read_bytes(file.path) or b"").count(b"\n")
            if lines.total() > MAX_CHANGED_LINES:
                raise UsageError(
                    f"these files are over the limit of {MAX_CHANGED_LINES:,} lines"
                    f"{_where_most_are(lines)}; {_CURE}"
                )
    return replace(change, files=files)


def _where_most_are(counts: Mapping[str, int]) -> str:
    """Names the deepest file or folder that has over half of the total, such as node_modules."""
    within, half = Counter[str](), sum(counts.values()) / 2
    for name, count in counts.items():
        for place in (name, *map(str, PurePosixPath(name).parents[:-1])):
            within[place] += count
    most = max((place for place in within if within[place] > half), key=len, default=None)
    return f", with {within[most]:,} in {most}" if most else ""


def _files_under(root: Path, folder: str) -> list[str]:
    """Git reads the .gitignore files. Outside a repository it is lent an empty one."""
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    command = (*listing, "--", f":(literal){folder}")
    if Repository.containing(root):
        names = Repository(root).paths(*command)
    else:
        with tempfile.TemporaryDirectory() as scratch:
            Repository(Path(scratch)).run("init", "--quiet", "--bare", "--template=")
            names = Repository(root).paths(f"--git-dir={scratch}", "--work-tree=.", *command)
    return [name.rstrip("/") for name in names if os.path.lexists(root / name)]
