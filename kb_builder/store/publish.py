"""Working on a project's newest snapshot, and publishing the next one."""

import hashlib
import logging
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

from cr_core.errors import Error, GitLabError, KnowledgeError, UsageError
from cr_core.gitlab.client import GitLab, project_route
from cr_core.gitlab.snapshots import FORMAT, Registry, Snapshot, archive_route
from cr_core.knowledge.entry import SHARED
from cr_core.knowledge.store.backends import scope_name, store_folder
from cr_core.settings import Settings

log = logging.getLogger(__name__)

KEPT_OLDER = 2  # a review may be downloading one, and the operator may want to go back


@contextmanager
def snapshot_store(
    settings: Settings, project: str, *, publishes: bool, keeps_older: bool
) -> Iterator[Settings]:
    """Settings that open a private copy. If the block changes it and ends well, it is published."""
    registry = Registry(settings, GitLab(settings), project)
    publisher = _publisher(settings, registry) if publishes else None
    base = registry.newest()
    if base is None and publisher:
        _check_empty(registry)
    with tempfile.TemporaryDirectory(prefix="cr-snapshot-") as scratch:
        # As a default store of its own, it gets the shipped seeds and follows their changes.
        private = settings.model_copy(
            update={"xdg_data_home": Path(scratch), "kb_snapshots": False}
        )
        folder = store_folder(private)
        if base:
            registry.unpack(base, folder)
        before = _contents(folder)
        yield private
        if publisher and _contents(folder) != before:
            _publish(settings, publisher, project, base, _pack(folder, project))
            _prune(publisher, registry, KEPT_OLDER if keeps_older else 0)
        elif publisher and not keeps_older:  # an earlier run may have failed to delete them
            _prune(publisher, registry, 1)


def _check_empty(registry: Registry) -> None:
    if registry.snapshots:
        raise KnowledgeError(
            f"{registry.project} has snapshots, but none that can be trusted; to start anew, "
            "delete them in the package registry"
        )
    # To GraphQL, a registry that the token may not read looks empty.
    try:
        registry.gitlab.get(f"{project_route(registry.project)}/packages", per_page=1)
    except GitLabError as error:
        if error.status not in (403, 404):
            raise
        raise UsageError(
            f"the package registry of {registry.project} is turned off, or closed to the token"
        ) from error


def _publisher(settings: Settings, registry: Registry) -> GitLab:
    """A client whose upload reviews will trust. Call it first, to fail before any long work."""
    ci = settings.ci
    if ci.job_token and (ci.commit_branch is None or ci.commit_branch != ci.default_branch):
        raise UsageError("only a pipeline of the default branch may publish a snapshot")
    if ci.job_token and (ci.project_path or "").lower() == registry.project.lower():
        return GitLab(settings, as_job=True)
    if not registry.token_is_maintainer:
        raise UsageError(
            f"outside the pipelines of {registry.project}, publishing its snapshot takes a "
            "CR_GITLAB_TOKEN with the `api` scope and the Maintainer role"
        )
    return registry.gitlab


def _files(folder: Path) -> list[Path]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in paths if not path.name.lower().endswith("lock"))


def _contents(folder: Path) -> dict[Path, bytes]:
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in _files(folder)}


def _pack(folder: Path, project: str) -> bytes:
    scopes = {path.name for path in folder.iterdir() if path.is_dir()}
    if scopes - {scope_name(project), scope_name(SHARED)}:
        raise UsageError(
            f"the snapshot of {project} cannot hold another project's entries; nothing was "
            "published. Run the command once for each project, with --project"
        )
    archive = BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for path in _files(folder):
            packed.write(path, path.relative_to(folder))
    return archive.getvalue()


def _publish(
    settings: Settings, publisher: GitLab, project: str, base: Snapshot | None, archive: bytes
) -> None:
    registry = Registry(settings, GitLab(settings), project)
    newest = registry.newest()
    if (newest and newest.version) != (base and base.version):
        raise KnowledgeError(
            f"another kb-builder published a snapshot of {project} meanwhile; run this again"
        )
    version = f"{FORMAT}.{datetime.now(UTC):%Y%m%dT%H%M%SZ}.{hashlib.sha256(archive).hexdigest()}"
    try:
        publisher.request("PUT", archive_route(project, version), body=archive)
    except GitLabError:
        # An upload can be saved although its answer was lost, and its repeat then be refused.
        listed = Registry(settings, registry.gitlab, project).snapshots
        if all(snapshot.version != version for snapshot in listed):
            raise
    registry.remember(version, archive)
    log.info("%s: published snapshot %s (%.1f MB)", project, version, len(archive) / 10**6)


def _prune(publisher: GitLab, registry: Registry, kept: int) -> None:
    try:
        for snapshot in registry.snapshots:
            if kept and registry.is_trusted(snapshot):
                kept -= 1
            else:
                route = f"{project_route(registry.project)}/packages/{snapshot.package_id}"
                publisher.request("DELETE", route)
    except Error as error:
        log.warning("older snapshots were kept; deleting takes the Maintainer role (%s)", error)
