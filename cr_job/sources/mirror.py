"""The service's bare mirror of each project: the commits that its reviews have asked for.

A mirror is a folder named `<project id>.<random>`. Nothing is ever deleted from one. When it is
damaged, or has too many packs, a new one takes its place, and the old one goes once it is not read.
All locks are the kernel's, so they hold between processes and end with a process that is killed.
"""

import base64
import fcntl
import logging
import os
import re
import shutil
import ssl
import time
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from threading import Lock
from typing import Any

from cr_core.errors import GitError, UsageError
from cr_core.git.bare import FETCH_SECONDS, BareRepository, Source, TooLarge
from cr_core.git.repository import Repository
from cr_core.secrets import redact
from cr_core.settings import Settings

log = logging.getLogger(__name__)

MAX_PACKS = 40  # each fetch adds one
KEPT_COMMITS = 12  # so many go on to the next mirror
TOO_LARGE_SECONDS = 3600  # how long a repository that did not fit is not tried again
_LOCK_POLL_SECONDS = 0.005
_PROJECT_PATH = re.compile(r"\w[\w.+-]*(/(?!\.\.?(/|$))[\w.+-]+)+", re.ASCII)
_MIRROR_NAME = re.compile(r"\d+\.[0-9a-f]{32}")


class Mirrors:
    """Safe to share between threads, and `folder` between processes."""

    def __init__(self, settings: Settings, folder: Path, max_bytes: int) -> None:
        if not (settings.server_url and settings.gitlab_token):
            raise UsageError("set CR_GITLAB_URL and CR_GITLAB_TOKEN")
        self._settings, self.folder, self._max_bytes = settings, folder.absolute(), max_bytes
        self._too_large: dict[int, tuple[float, str]] = {}  # until when, and the error

    @contextmanager
    def using(self, project_id: int, project_path: str) -> Iterator[Repository]:
        """A repository with no commits until its `fetch` is called; that raises GitError.

        Give it to `MergeRequest` as the checkout, with `may_fetch`. Leaving tidies the disk and
        can take a while, so do not leave on an event loop.
        """
        lease = _Lease(self, int(project_id), project_path)
        try:
            yield lease
        finally:
            if mirror := lease.mirror:
                try:
                    with lease.held:
                        self._maintain(lease.project_id, mirror, lease.has_failed)
                    self._make_room()
                except (OSError, GitError) as error:
                    log.warning("could not tidy the mirrors in %s: %s", self.folder, error)

    def size(self) -> int:
        return sum(mirror.size() for mirror in self._all())

    def fill(self, lease: "_Lease", shas: Collection[str]) -> None:
        """Gives the lease a mirror that holds these commits."""
        until, cause = self._too_large.get(lease.project_id, (0.0, ""))
        if time.monotonic() < until:
            raise TooLarge(cause)
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._writing(lease.project_id, FETCH_SECONDS), self._source(lease.path) as source:
            while True:
                intact = (one for one in self._all(lease.project_id) if one.is_intact())
                earlier = next(intact, None)
                mirror = earlier or self._create(lease.project_id, next(iter(shas)))
                lease.take(mirror)
                try:
                    mirror.keep(shas, source, self._max_bytes)
                    return
                except TooLarge as error:
                    mirror.unseal()
                    if not earlier:  # otherwise it may fit without the older commits
                        until = time.monotonic() + TOO_LARGE_SECONDS
                        self._too_large[lease.project_id] = until, str(error)
                        raise

    def _all(self, project_id: int | str = "*") -> list[BareRepository]:
        folders = self.folder.glob(f"{project_id}.*")
        return [BareRepository(one) for one in folders if _MIRROR_NAME.fullmatch(one.name)]

    def _create(self, project_id: int, for_sha: str) -> BareRepository:
        for damaged in self._all(project_id):
            damaged.unseal()
        mirror = BareRepository(self.folder / f"{project_id}.{uuid.uuid4().hex}")
        mirror.root.mkdir()
        mirror.create(for_sha)
        return mirror

    @contextmanager
    def _writing(self, project_id: int | str, wait: float) -> Iterator[None]:
        """Held while a project's mirrors are chosen, written or deleted."""
        (path := self.folder / f"{project_id}.lock").touch()
        with _locked(path, fcntl.LOCK_EX, wait):
            yield

    @contextmanager
    def _source(self, project_path: str) -> Iterator[Source]:
        settings = self._settings
        if not _PROJECT_PATH.fullmatch(project_path):
            raise GitError(f"{project_path!r} is not a project's path")
        url = f"{settings.server_url}/{project_path}.git"
        login = base64.b64encode(f"cr-job:{settings.gitlab_token}".encode()).decode()
        config = {
            "http.extraHeader": f"Authorization: Basic {login}",
            "http.followRedirects": "false",
            "http.proxy": settings.proxy_for(url) or "",
        }
        with ExitStack() as stack:
            if url.startswith("https:"):  # git takes one file, and ignores SSL_CERT_FILE
                system = ssl.get_default_verify_paths()
                bundle = stack.enter_context(NamedTemporaryFile(suffix=".pem"))
                files = (system.cafile, settings.ci.server_tls_ca_file)
                bundle.writelines(Path(str(one)).read_bytes() + b"\n" for one in files if one)
                bundle.flush()
                config["http.sslCAInfo"] = bundle.name
                config |= {"http.sslCAPath": system.capath} if system.capath else {}
            yield Source(url, config, settings.gitlab_timeout)

    def _maintain(self, project_id: int, mirror: BareRepository, has_failed: bool) -> None:
        if has_failed and mirror.last_sealed():
            mirror.unseal_if_corrupt()
        if mirror.pack_count() <= MAX_PACKS:
            return
        with self._writing(project_id, FETCH_SECONDS):
            if mirror.is_intact():
                newest = mirror.commits()[:KEPT_COMMITS]
                source = Source(mirror.root.as_uri(), {}, FETCH_SECONDS)
                successor = self._create(project_id, newest[0])
                successor.keep(newest, source, self._max_bytes)

    def _make_room(self) -> None:
        """Deletes replaced mirrors, then the least recently used until the rest fit."""
        seals = {mirror: mirror.last_sealed() for mirror in self._all()}
        ages = {mirror: seal or (0, mirror.size()) for mirror, seal in seals.items()}
        total = sum(size for _, size in ages.values())
        for mirror, (sealed_at, size) in sorted(ages.items(), key=lambda pair: pair[1]):
            if sealed_at and total <= self._max_bytes:
                return
            with (
                suppress(TimeoutError, FileNotFoundError),  # it is in use, or has just gone
                self._writing(mirror.root.stem, 0),
                _locked(mirror.root, fcntl.LOCK_EX, 0),
            ):
                if mirror.last_sealed() == seals[mirror]:
                    mirror.unseal()
                    shutil.rmtree(mirror.root, ignore_errors=True)  # the next call tries again
                    total -= size


class _Lease(Repository):
    """One review's hold on a project's mirror."""

    def __init__(self, mirrors: Mirrors, project_id: int, path: str) -> None:
        super().__init__(mirrors.folder)
        self.project_id, self.path = project_id, path
        self.mirror: BareRepository | None = None
        self.held = ExitStack()
        self.has_failed = False
        self._mirrors, self._lock = mirrors, Lock()
        self._readable: BareRepository | None = None
        self._shas: set[str] = set()

    def take(self, mirror: BareRepository) -> None:
        self.held.enter_context(_locked(mirror.root, fcntl.LOCK_SH, 0))
        self.mirror = mirror

    def find_commit(self, ref: str) -> str | None:
        return ref if ref in self._shas else None

    def fetch(self, shas: Sequence[str]) -> None:
        with self._lock:
            wanted = self._shas.union(shas)  # all of them, in case the mirror has been replaced
            try:
                self._mirrors.fill(self, wanted)
            except (GitError, OSError) as error:
                self.has_failed = True
                raise GitError(_explain(error)) from None
            self._shas, self._readable = wanted, self.mirror

    def run(self, *arguments: str, **options: Any) -> bytes:
        if not self._readable:
            raise GitError(f"nothing of {self.path} has been fetched")
        try:
            return self._readable.run(*arguments, **options)
        except GitError:
            self.has_failed = True
            raise


def _explain(error: Exception) -> str:
    if "could not read Username" in str(error):
        return "GitLab refused the token for git: it needs the `api` or `read_repository` scope"
    return redact(" ".join(str(error).split()))


@contextmanager
def _locked(path: Path, kind: int, wait: float) -> Iterator[None]:
    descriptor, deadline = os.open(path, os.O_RDONLY), time.monotonic() + wait
    try:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
                break
            if time.monotonic() >= deadline:
                raise TimeoutError(f"{path} is locked")
            time.sleep(_LOCK_POLL_SECONDS)
        yield
    finally:
        os.close(descriptor)
