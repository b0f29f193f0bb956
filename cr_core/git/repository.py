"""The one module that runs git. Nothing that a repository configures is executed."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from cr_core.errors import GitError, UsageError

_SETTINGS = (
    "safe.directory=*",  # a CI runner checks out as another user than the job's
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "gc.auto=0",
    "maintenance.auto=false",
    "log.showSignature=false",
    "submodule.recurse=false",
    "diff.autoRefreshIndex=false",
    # These change the output that is parsed.
    "core.quotePath=false",
    "color.ui=false",
    "diff.suppressBlankEmpty=false",
    "grep.column=false",
    "grep.lineNumber=false",
    "grep.patternType=basic",
    "i18n.logOutputEncoding=UTF-8",
)
_ENVIRONMENT = {
    "GIT_ALLOW_PROTOCOL": "file:http:https:ssh",
    "GIT_DIFF_OPTS": "",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
# Settings that name a program, each with a value that does no harm.
_PROGRAMS = {
    r"filter\..*\.(clean|smudge|process)|credential\.(.*\.)?helper|core\.askpass": "",
    r"filter\..*\.required": "false",
    r"diff\..*\.textconv": "cat",
    r"core\.alternaterefscommand|hook\..*\.command": "true",
    r"core\.sshcommand": "ssh",
}
# With FF_GIT_URLS_WITHOUT_TOKENS, GitLab Runner gives the checkout a credential helper for its
# server. That one is disabled like any other program, and this one does its work.
_JOB_TOKEN_HELPER = '!f() { test "$1" != get || echo "password=$CI_JOB_TOKEN"; }; f'
_WATCH_SECONDS = 0.25
_DIFF = (
    "diff", "--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--find-renames",
    "--unified=3", "--inter-hunk-context=0", "--diff-algorithm=myers", "--indent-heuristic",
    "--submodule=short", "--ignore-submodules=dirty", "-O/dev/null",
    "--src-prefix=a/", "--dst-prefix=b/",
)  # fmt: skip


@dataclass(frozen=True)
class Repository:
    root: Path

    @classmethod
    def containing(cls, folder: Path) -> "Repository | None":
        try:
            top = _spawn(folder, ("rev-parse", "--show-toplevel"))
        except GitError:
            return None
        return cls(Path(os.fsdecode(top.removesuffix(b"\n"))))

    def run(
        self, *arguments: str, stdin: bytes = b"", timeout: float = 120, ok: Collection[int] = (0,)
    ) -> bytes:
        return _spawn(self.root, arguments, self._variables, stdin, timeout, ok)

    @cached_property
    def _variables(self) -> Mapping[str, str | None]:
        """Environment variables that disable each program named in the checkout's git config."""
        listing = _spawn(self.root, ("config", "--list", "--name-only", "--show-scope", "-z"))
        fields = os.fsdecode(listing).split("\0")
        keys = [
            key
            for scope, key in zip(fields[::2], fields[1::2], strict=False)
            if scope in ("local", "worktree") or key.startswith("filter.")
        ]
        safe = [(k, v) for k in keys for name, v in _PROGRAMS.items() if re.fullmatch(name, k)]
        if os.environ.get("CI_JOB_TOKEN"):
            servers = (key for key in keys if re.fullmatch(r"credential\..+\.helper", key))
            safe += [(key, _JOB_TOKEN_HELPER) for key in servers]
        variables = config_variables(safe, int(os.environ.get("GIT_CONFIG_COUNT") or 0))
        # `uploadpack` cannot be overridden here, so stop the automatic fetches that would run it.
        if any(key.endswith(".uploadpack") for key in keys):
            variables["GIT_NO_LAZY_FETCH"] = "1"
        return variables

    def text(self, *arguments: str, ok: Collection[int] = (0,)) -> str:
        return self.run(*arguments, ok=ok).decode(errors="replace")

    def find_commit(self, ref: str) -> str | None:
        query = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        return self.text(*query, ok=(0, 1, 128)).strip() or None

    def commit(self, ref: str) -> str:
        if (sha := self.find_commit(ref)) is None:
            raise UsageError(f"{ref} is not a commit in this repository")
        return sha

    def merge_base(self, first: str, second: str) -> str:
        if not (sha := self.text("merge-base", first, second, ok=(0, 1)).strip()):
            raise UsageError(
                f"{first[:10]} and {second[:10]} share no history here; "
                "in a shallow clone, run `git fetch --unshallow`"
            )
        return sha

    def empty_tree(self) -> str:
        return self.text("hash-object", "-t", "tree", "--stdin").strip()

    def fetch(self, shas: Sequence[str]) -> None:
        """Bring in commits that a shallow clone lacks, without cutting a full clone's history."""
        is_shallow = self.text("rev-parse", "--is-shallow-repository").strip() == "true"
        depth = ["--depth=1"] if is_shallow else []
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
        remote = ("--upload-pack=git-upload-pack", "--end-of-options", "origin")
        self.run("fetch", *options, *depth, *remote, *shas, timeout=60)

    def diff(self, base: str, *rest: str) -> str:
        """`git diff BASE [HEAD | --cached] [options]`; with no head, against the working tree."""
        separator = () if "--" in rest else ("--",)  # a file may be named like a revision
        return self.text(*_DIFF, base, *rest, *separator)

    def diff_files(self, old: str, new: str) -> str:
        """The diff of two files or folders on disk, as text whatever they hold."""
        command = (*_DIFF, "--no-index", "--text", "--", old, new)
        return self.text(*command, ok=(0, 1))

    def blobs(self, revision: str, paths: Sequence[str]) -> dict[str, bytes]:
        """Those of `paths` that are files at `revision` ("" is the index), in one call."""
        # Git would stop at a relative path, and misread one with a line break.
        paths = [path for path in paths if not re.match(r"\.\.?/", path) and "\0" not in path]
        found = {
            path: self.run("cat-file", "blob", f"{revision}:{path}")
            for path in paths
            if not _fits_a_line(path)
            and self.text("cat-file", "-t", f"{revision}:{path}", ok=(0, 128)) == "blob\n"
        }
        paths = list(filter(_fits_a_line, paths))
        request = "".join(f"{revision}:{path}\n" for path in paths).encode(errors="replace")
        output, position = self.run("cat-file", "--batch", stdin=request), 0
        for path in paths:
            end = output.index(b"\n", position)
            header = re.fullmatch(rb"[0-9a-f]+ (\w+) (\d+)", output[position:end])
            position = end + 1
            if header:
                size = int(header[2])
                if header[1] == b"blob":
                    found[path] = output[position : position + size]
                position += size + 1
        return found

    def paths(self, *arguments: str) -> list[str]:
        """The output of a listing command that was given -z."""
        return self.text(*arguments).split("\0")[:-1]

    def default_branch(self) -> str | None:
        remote = self.text("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD", ok=(0, 1, 128))
        usual = ("origin/main", "origin/master", "main", "master", "trunk", "develop")
        names = (remote.strip().removeprefix("refs/remotes/"), *usual)
        return next((name for name in names if name and self.find_commit(name)), None)

    def remote_path(self) -> str | None:
        """`group/project`, from the URL of origin."""
        url = self.text("config", "--get", "remote.origin.url", ok=(0, 1)).strip()
        match = re.fullmatch(
            r"(?:(?:https?|ssh|git)://[^/]+/|[^/:]+:(?!//)/?)(.+?)(?:\.git)?/?", url
        )
        return match[1] if match else None


class AttributeChecker:
    """A running `git check-attr`. It reads the .gitattributes files in `work_tree`, and no others.

    A folder's file must be there before a path in that folder is checked.
    """

    def __init__(self, empty_folder: Path, names: Sequence[str]) -> None:
        self.work_tree, self._names = empty_folder / "tree", names
        self.work_tree.mkdir()
        # In a hook, git's variables point at the user's repository.
        own = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        own |= {"GIT_DIR": str(empty_folder / "git"), "GIT_WORK_TREE": str(self.work_tree)}
        own |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
        own |= {"HOME": str(empty_folder), "XDG_CONFIG_HOME": str(empty_folder)}
        options: dict[str, Any] = {"cwd": self.work_tree, "env": own, "stderr": subprocess.DEVNULL}
        try:
            subprocess.run(["git", "init", "--quiet", "--template="], check=True, **options)
            self._process = subprocess.Popen(
                ["git", "-c", "core.ignoreCase=false", "check-attr", "--stdin", "-z", *names],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                **options,
            )
        except (OSError, subprocess.CalledProcessError) as error:
            raise GitError(f"cannot run git check-attr: {error}") from error

    def check(self, path: str) -> dict[str, str]:
        requests, answers, answer = self._process.stdin, self._process.stdout, b""
        assert requests and answers
        with suppress(BrokenPipeError):
            requests.write(path.encode(errors="replace") + b"\0")
            requests.flush()
        while answer.count(0) < 3 * len(self._names):  # for each: the path, the name, the state
            if not (more := os.read(answers.fileno(), 65536)):
                raise GitError(f"git check-attr stopped at {path}")
            answer += more
        fields = answer.decode(errors="replace").split("\0")
        return dict(zip(fields[1::3], fields[2::3], strict=True))

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


def _fits_a_line(path: str) -> bool:
    return "\n" not in path and not path.endswith("\r")


def config_variables(settings: Sequence[tuple[str, str]], first: int = 0) -> dict[str, str]:
    """Unlike -c, these can name a key with = in it, and are not shown in a list of processes."""
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for index, (key, value) in enumerate(settings, first):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return variables


def run_watched(
    folder: Path,
    arguments: Sequence[str],
    variables: Mapping[str, str | None],
    timeout: float,
    watch: Callable[[], None],
) -> None:
    """Calls `watch` a few times a second. If that raises, git and its children are killed."""
    deadline, environment = time.monotonic() + timeout, _environment(variables)
    streams: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    command = _command(arguments)
    with subprocess.Popen(command, cwd=folder, env=environment, process_group=0, **streams) as git:
        try:
            while time.monotonic() < deadline:
                with suppress(subprocess.TimeoutExpired):
                    errors = git.communicate(timeout=_WATCH_SECONDS)[1]
                    break
                watch()
            else:
                raise GitError(f"git {arguments[0]} took more than {timeout:g} s")
        except BaseException:
            with suppress(ProcessLookupError):
                os.killpg(git.pid, signal.SIGKILL)
            raise
    if git.returncode:
        raise _failure(arguments, errors)


def _command(arguments: Sequence[str]) -> list[str]:
    return ["git", *(part for setting in _SETTINGS for part in ("-c", setting)), *arguments]


def _environment(variables: Mapping[str, str | None]) -> dict[str, str]:
    """None takes an inherited variable away."""
    merged = {**os.environ, **variables, **_ENVIRONMENT}
    return {name: value for name, value in merged.items() if value is not None}


def _failure(arguments: Sequence[str], errors: bytes) -> GitError:
    return GitError(f"git {arguments[0]} failed: {errors.decode(errors='replace').strip()}")


def _spawn(
    folder: Path,
    arguments: Sequence[str],
    variables: Mapping[str, str | None] | None = None,
    stdin: bytes = b"",
    timeout: float = 120,
    ok: Collection[int] = (0,),
) -> bytes:
    try:
        result = subprocess.run(
            _command(arguments),
            cwd=folder,
            input=stdin,
            capture_output=True,
            timeout=timeout,
            env=_environment(variables or {}),
        )
    except subprocess.TimeoutExpired as error:
        raise GitError(f"git {arguments[0]} took more than {timeout:g} s") from error
    except (OSError, ValueError) as error:
        raise GitError(f"cannot run git: {error}") from error
    if result.returncode not in ok:
        raise _failure(arguments, result.stderr)
    return result.stdout
