"""Changes that do not come from GitLab: a branch, a commit, uncommitted work or a patch."""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from cr_core.errors import UsageError
from cr_core.git.diff import FileDiff, one_for_each_path, parse_patch
from cr_core.git.repository import Repository
from cr_core.git.trees import GitTree, WorkTree
from cr_job.domain.change import Change

_SNIFFED_BYTES = 8000  # as git does


def repository_at(folder: Path) -> Repository:
    if (repository := Repository.containing(folder)) is None:
        raise UsageError("this is not a git repository; run it in one, or give --diff or --mr")
    return repository


def branch_change(repository: Repository, base: str, head: str) -> Change:
    head_sha = repository.commit(head)
    base_sha = repository.merge_base(repository.commit(base), head_sha)
    return replace(_between(repository, base_sha, head_sha), target_branch=_branch_name(base))


def commit_change(repository: Repository, commit: str) -> Change:
    sha = repository.commit(commit)
    header = repository.text("cat-file", "commit", sha).partition("\n\n")[0]
    parent = repository.find_commit(f"{sha}^")
    if parent is None and "\nparent " in header:
        raise UsageError(f"this shallow clone lacks the parent of {commit}; `git fetch --deepen=1`")
    return _between(repository, parent, sha)


def working_change(repository: Repository, default_branch: str | None) -> Change:
    """This branch, with uncommitted and untracked files, against the default branch."""
    base, branch, head = repository.empty_tree(), "", repository.find_commit("HEAD")
    if head:
        named = (f"origin/{default_branch}", default_branch) if default_branch else ()
        branch = next(filter(repository.find_commit, named), repository.default_branch() or "")
        if not branch:
            raise UsageError("cannot tell which branch is the default; give --base")
        base = repository.merge_base(repository.commit(branch), head)
    files = net_files(repository.diff(base))
    untracked = repository.paths("ls-files", "-z", "--others", "--exclude-standard")
    new = set(untracked)
    files = [file for file in files if file.path not in new] + [
        untracked_file(repository.root, path) for path in untracked
    ]
    title, description = _intent(repository, base, head) if head else ("", "")
    tree = WorkTree(repository.root)
    return Change(
        files,
        base=GitTree(repository, base),
        head=tree,
        policy=tree,
        title=title,
        description=description,
        target_branch=_branch_name(branch),
        base_sha=base if head else None,
    )


def staged_change(repository: Repository) -> Change:
    base = repository.find_commit("HEAD") or repository.empty_tree()
    staged = repository.text("write-tree").strip()
    return Change(
        net_files(repository.diff(base, staged)),
        base=GitTree(repository, base),
        head=GitTree(repository, staged),
        policy=WorkTree(repository.root),
    )


def _between(repository: Repository, base_sha: str | None, head_sha: str) -> Change:
    base = base_sha or repository.empty_tree()
    title, description = _intent(repository, base, head_sha)
    return Change(
        net_files(repository.diff(base, head_sha)),
        base=GitTree(repository, base),
        head=GitTree(repository, head_sha),
        policy=WorkTree(repository.root),
        title=title,
        description=description,
        base_sha=base_sha,
        head_sha=head_sha,
    )


def net_files(patch: str) -> list[FileDiff]:
    files = one_for_each_path(parse_patch(patch))
    for path, count in Counter(file.path for file in files).most_common(1):
        if count > 1:
            raise UsageError(
                f"the diff changes {path} {count} times, as a series of commits does; "
                "give the net change, such as `git diff BASE...HEAD`"
            )
    return files


def _intent(repository: Repository, base: str, head: str) -> tuple[str, str]:
    """A title and a description, from the commit messages."""
    log = repository.text("log", "--reverse", "-20", "--format=%B", f"{base}..{head}")
    title, _, description = log.strip().partition("\n")
    return title, description.strip()


def _branch_name(ref: str) -> str:
    return ref.removeprefix("origin/")


def untracked_file(root: Path, path: str) -> FileDiff:
    """Its lines are read later, but for a binary file, which may be too large to read."""
    file = root / path
    mode = "120000" if file.is_symlink() else "160000" if file.is_dir() else "100644"
    is_binary = False
    if mode == "100644":
        with suppress(OSError), file.open("rb") as stream:
            is_binary = 0 in stream.read(_SNIFFED_BYTES)
    return FileDiff(path, path, "added", binary=is_binary, withheld=not is_binary, mode=mode)
