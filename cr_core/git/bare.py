"""A bare repository of our own, which holds single commits without their history."""

import os
import re
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cr_core.errors import GitError
from cr_core.git.repository import Repository, config_variables, run_watched
from cr_core.hashing import digest

FETCH_SECONDS = 600
_KEPT = "refs/kept"  # git writes a ref only once all of its commit has arrived
_SEAL = "seal"
_SHA256_LENGTH = 64


class TooLarge(GitError):
    pass


@dataclass(frozen=True)
class Source:
    url: str
    config: Mapping[str, str]  # it may hold a token, so it goes to git in the environment
    stall_seconds: float


@dataclass(frozen=True)
class BareRepository(Repository):
    """Every write ends with a seal: a record of the names, sizes and times of its files.

    If they differ from it, a write was cut short or something else has changed them. The caller
    then makes a new repository, which is surer than mending this one. One writer at a time.
    """

    @cached_property
    def _variables(self) -> Mapping[str, str | None]:
        """Nothing that the machine's own git settings say, such as `insteadOf`, applies."""
        inherited = dict.fromkeys(name for name in os.environ if name.startswith("GIT_"))
        own = {"GIT_DIR": ".", "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        return {**inherited, **own, "GIT_ASKPASS": "", "no_proxy": None, "NO_PROXY": None}

    def create(self, for_sha: str) -> None:
        hash_name = "sha256" if len(for_sha) == _SHA256_LENGTH else "sha1"
        self.run("init", "--quiet", "--bare", "--template=", f"--object-format={hash_name}")
        self._seal()

    def keep(self, shas: Collection[str], source: Source, max_bytes: int) -> None:
        """Fetches those that it lacks."""
        if strange := [sha for sha in shas if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", sha)]:
            raise GitError(f"{strange[0]!r} is not a commit's id")
        if missing := sorted(set(shas) - set(self.commits())):
            before = self._files()
            self.unseal()  # if this process is killed, its git may go on writing here
            try:
                self._fetch(missing, source, max_bytes)
            except GitError:
                if self._files() == before:
                    self._seal()
                raise
        for sha in shas:
            (self.root / _KEPT / sha).touch()
        self._seal()

    def commits(self) -> list[str]:
        """Those that it holds, the last asked for first."""
        refs = sorted((self.root / _KEPT).glob("*"), key=lambda ref: -ref.stat().st_mtime_ns)
        return [ref.name for ref in refs]

    def pack_count(self) -> int:
        return len(list(self.root.glob("objects/pack/*.pack")))

    def size(self) -> int:
        return sum(size for _, size, _ in self._files())

    def is_intact(self) -> bool:
        return self._read_seal()[:1] == [digest(*self._files())]

    def last_sealed(self) -> tuple[int, int] | None:
        """When, in nanoseconds, and its size then. Much quicker than measuring it."""
        with suppress(OSError, ValueError, IndexError):
            return (self.root / _SEAL).stat().st_mtime_ns, int(self._read_seal()[1])
        return None

    def unseal(self) -> None:
        (self.root / _SEAL).unlink(missing_ok=True)

    def unseal_if_corrupt(self) -> None:
        """Reads every object, for damage that left a file's size and time as they were."""
        try:
            self.run("fsck", "--no-dangling", timeout=FETCH_SECONDS)
        except GitError:
            self.unseal()

    def _fetch(self, shas: Sequence[str], source: Source, max_bytes: int) -> None:
        size, grew_at = self.size(), time.monotonic()

        def watch() -> None:
            nonlocal size, grew_at
            if (now := self._size_within(max_bytes)) != size:
                size, grew_at = now, time.monotonic()
            elif time.monotonic() - grew_at > source.stall_seconds:
                raise GitError(f"git fetch got nothing for {source.stall_seconds:g} s")

        config = {
            "fetch.unpackLimit": "1",  # one pack, not a file for each object
            # For a git that outlives this process, and so is no longer watched.
            "http.lowSpeedLimit": "1",
            "http.lowSpeedTime": str(FETCH_SECONDS),
            **source.config,
        }
        options = ("--quiet", "--depth=1", "--no-tags", "--no-write-fetch-head", "--no-auto-gc")
        refs = (f"{sha}:{_KEPT}/{sha}" for sha in shas)
        arguments = ("fetch", *options, "--end-of-options", source.url, *refs)
        variables = {**self._variables, **config_variables(list(config.items()))}
        run_watched(self.root, arguments, variables, FETCH_SECONDS, watch)
        self._size_within(max_bytes)

    def _size_within(self, max_bytes: int) -> int:
        if (size := self.size()) > max_bytes:
            raise TooLarge(f"the repository is over the limit of {max_bytes / 10**9:g} GB")
        return size

    def _files(self) -> list[tuple[str, int, int]]:
        files = []
        for folder, _, names in os.walk(self.root):
            for path in (Path(folder, name) for name in names if name != _SEAL):
                with suppress(FileNotFoundError):  # git has just renamed it
                    status = path.stat()
                    files.append((path.name, status.st_size, status.st_mtime_ns))
        return sorted(files)

    def _seal(self) -> None:
        files = self._files()
        (self.root / _SEAL).write_text(f"{digest(*files)} {sum(size for _, size, _ in files)}")

    def _read_seal(self) -> list[str]:
        with suppress(OSError, ValueError):
            return (self.root / _SEAL).read_text().split()
        return []
