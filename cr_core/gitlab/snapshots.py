"""Snapshots of a project's knowledge base in its package registry: which to trust, and fetching.

Any Developer, and any pipeline, can upload a package or add a file to one. So a snapshot's checksum
is part of its version, which cannot change, and trust follows whoever created that version.
One whose creator cannot be proved is not trusted.
"""

import hashlib
import logging
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

from cr_core.errors import GitLabError, KnowledgeError
from cr_core.gitlab.client import GitLab, project_route
from cr_core.gitlab.discussions import id_number, nodes
from cr_core.gitlab.missing import no_such_project
from cr_core.gitlab.snapshot_origin import MAINTAINER, Origin, Origins
from cr_core.settings import Settings

log = logging.getLogger(__name__)

PACKAGE = "cr-job-knowledge"
FORMAT = 1
MAX_BYTES = 5 * 10**9  # packed or unpacked
MAX_FILES = 100_000

_VERSION = re.compile(r"(?P<format>[0-9]{1,4})\.[0-9]{8}T[0-9]{6}Z\.(?P<sha256>[0-9a-f]{64})")
# Whoever adds a file to a package can hide it too. It can still be downloaded.
_LISTING = """
query($project: ID!, $name: String, $shown: String, $hidden: String) {
  currentUser { id }
  project(fullPath: $project) {
    id
    repository { rootRef }
    shown: packages(packageName: $name, packageType: GENERIC, sort: CREATED_DESC, first: 20,
                    after: $shown) { ...Packages }
    hidden: packages(packageName: $name, packageType: GENERIC, sort: CREATED_DESC, first: 20,
                     after: $hidden, status: HIDDEN) { ...Packages }
  }
}
fragment Packages on PackageConnection {
  pageInfo { hasNextPage endCursor }
  nodes { id name version pipelines(first: 20) { nodes { ref refPath project { id } } } }
}"""


@dataclass(frozen=True)
class Snapshot:
    package_id: int
    version: str
    format: int
    sha256: str
    from_default_branch: bool


def archive_route(project: str, version: str) -> str:
    return f"{project_route(project)}/packages/generic/{PACKAGE}/{version}/knowledge.zip"


class Registry:
    """A project's snapshots, newest first, as they were when this was made."""

    def __init__(self, settings: Settings, gitlab: GitLab, project: str) -> None:
        self.gitlab, self.project = gitlab, project
        self._cache = settings.cache_dir / "snapshots" / _sha256(f"{gitlab.url}/{project}".encode())
        self._origins = Origins(gitlab, project)
        snapshots: set[Snapshot] = set()
        cursors: dict[str, Any] = {"shown": None, "hidden": None}
        has_more = True
        while has_more:
            answer = gitlab.graphql(_LISTING, project=project, name=PACKAGE, **cursors)
            if (found := answer["project"]) is None:
                raise no_such_project(gitlab, project, "that the token may read")
            pages = {name: found[name] for name in cursors if found[name]}  # null if turned off
            for name, page in pages.items():
                snapshots.update(_snapshots(found, page))
                cursors[name] = page["pageInfo"]["endCursor"] or cursors[name]
            has_more = any(page["pageInfo"]["hasNextPage"] for page in pages.values())
        self.snapshots = sorted(snapshots, key=lambda snapshot: -snapshot.package_id)
        self._token_user = id_number(answer["currentUser"]["id"])

    @property
    def token_is_maintainer(self) -> bool:
        """An administrator who is no member is not: reviews could not tell that they are one."""
        return self._origins.role(self._token_user) >= MAINTAINER

    def origin(self, snapshot: Snapshot) -> Origin:
        if snapshot.from_default_branch:
            return Origin.TRUSTED
        return self._origins.of(snapshot.package_id, snapshot.version)

    def vouch_for(self, snapshot: Snapshot) -> None:
        existing = {one.package_id for one in self.snapshots}
        self._origins.vouch_for(snapshot.package_id, snapshot.version, existing)

    def newest(self) -> Snapshot | None:
        """The newest that is trusted. None only if there is no snapshot at all."""
        for snapshot in self.snapshots:
            if self.origin(snapshot) is Origin.TRUSTED:
                return snapshot
            log.warning(
                "ignoring snapshot %s: nothing proves that a default-branch pipeline or a "
                "Maintainer published it",
                snapshot.version,
            )
        if self.snapshots:
            raise KnowledgeError(
                f"{self.project} has snapshots, but none that can be trusted; {self.how_to_decide}"
            )
        return None

    @property
    def how_to_decide(self) -> str:
        return (
            f"a Maintainer can accept one with `kb-builder trust --project {self.project}`, or "
            "delete it in the package registry"
        )

    def unpack(self, snapshot: Snapshot, folder: Path) -> None:
        name = f"snapshot {snapshot.version} of {self.project}"
        if snapshot.format != FORMAT:
            raise KnowledgeError(f"{name} was made by a later release; upgrade cr-job")
        try:
            archive = (self._cache / snapshot.version).read_bytes()
        except OSError:
            archive = b""
        if _sha256(archive) != snapshot.sha256:
            archive = self._download(snapshot, name)
            self.remember(snapshot.version, archive)
        try:
            _extract(archive, folder)
        except (zipfile.BadZipFile, zlib.error, OSError) as error:
            raise KnowledgeError(f"cannot unpack {name}: {error}") from error

    def remember(self, version: str, archive: bytes) -> None:
        """Keep the one archive in use. It is checked when read, so a torn write does no harm."""
        with suppress(OSError):  # a job's cache may be read-only
            self._cache.mkdir(mode=0o700, parents=True, exist_ok=True)
            for older in self._cache.iterdir():
                older.unlink()
            (self._cache / version).write_bytes(archive)

    def _download(self, snapshot: Snapshot, name: str) -> bytes:
        route = archive_route(self.project, snapshot.version)
        try:
            archive = self.gitlab.download(route, MAX_BYTES)
        except GitLabError as error:
            raise KnowledgeError(f"cannot download {name}: {error}") from error
        if _sha256(archive) != snapshot.sha256:
            raise KnowledgeError(
                f"{name} does not match its checksum; if a second knowledge.zip was added to "
                "that package, delete it in the package registry"
            )
        return archive


def newest_snapshot(settings: Settings, project: str) -> tuple[Registry, Snapshot] | None:
    """The newest that is trusted, or None if the project has none."""
    try:
        registry = Registry(settings, GitLab(settings), project)
        snapshot = registry.newest()
    except GitLabError as error:
        raise KnowledgeError(f"cannot list the snapshots of {project}: {error}") from error
    return (registry, snapshot) if snapshot else None


def _snapshots(project: dict[str, Any], page: dict[str, Any]) -> Iterator[Snapshot]:
    branch = (project["repository"] or {}).get("rootRef")
    # A tag can share the branch's `ref`, and a fork's merge request its `refPath`.
    trusted = {"ref": branch, "refPath": f"refs/heads/{branch}", "project": {"id": project["id"]}}
    for package in nodes(page):
        version = _VERSION.fullmatch(package["version"] or "")
        if version and package["name"] == PACKAGE:  # the name filter also matches parts
            yield Snapshot(
                package_id=id_number(package["id"]),
                version=version[0],
                format=int(version["format"]),
                sha256=version["sha256"],
                from_default_branch=trusted in nodes(package["pipelines"]),
            )


def _extract(archive: bytes, folder: Path) -> None:
    """zipfile makes no links, keeps each path inside `folder`, and stops at a member's size."""
    with zipfile.ZipFile(BytesIO(archive)) as packed:
        members = packed.infolist()
        if len(members) > MAX_FILES or sum(member.file_size for member in members) > MAX_BYTES:
            raise zipfile.BadZipFile(f"over {MAX_FILES} files or {MAX_BYTES // 10**9} GB")
        packed.extractall(folder)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
