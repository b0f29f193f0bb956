"""Working on a project's newest snapshot, and publishing the next one."""

import hashlib
import logging
import math
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from io import BytesIO
from itertools import islice
from pathlib import Path

from cr_core.errors import Error, GitLabError, KnowledgeError, UsageError
from cr_core.gitlab.client import GitLab, project_route
from cr_core.gitlab.snapshot_origin import Origin
from cr_core.gitlab.snapshots import FORMAT, Registry, Snapshot, archive_route
from cr_core.knowledge.store.place import store_folder
from cr_core.knowledge.store.snapshot_scopes import follow_rename, foreign_scopes
from cr_core.settings import Settings
from kb_builder.store.audience import check_audience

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
    if publisher:
        _check_nothing_is_passed_over(registry, base)
        check_audience(registry.gitlab, project)
    with tempfile.TemporaryDirectory(prefix="cr-snapshot-") as scratch:
        # As a default store of its own, it gets the shipped seeds and follows their changes.
        private = settings.model_copy(
            update={"xdg_data_home": Path(scratch), "kb_snapshots": False}
        )
        folder = store_folder(private)
        if base:
            registry.unpack(base, folder)
            follow_rename(folder, project)
        before = _contents(folder)
        yield private
        if publisher is None:
            return
        if is_changed := _contents(folder) != before:
            registry, base = _publish(settings, publisher, project, base, _pack(folder, project))
        if not keeps_older:  # changed or not: an earlier run may have failed to delete them
            _delete_all_but(settings, publisher, registry, base)
        elif is_changed:
            _prune(publisher, registry)


def _check_nothing_is_passed_over(registry: Registry, base: Snapshot | None) -> None:
    """What is published next hides every snapshot before it, so it must not lack their entries."""
    if base:
        for snapshot in registry.snapshots[: registry.snapshots.index(base)]:
            if registry.origin(snapshot) is Origin.UNKNOWN:
                raise KnowledgeError(
                    f"the origin of snapshot {snapshot.version} of {registry.project} is unknown, "
                    f"and building on an older one could lose entries; {registry.how_to_decide}"
                )
        return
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
            "CR_GITLAB_TOKEN with the `api` scope, of a member with the Maintainer role"
        )
    return registry.gitlab


def _files(folder: Path) -> list[Path]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in paths if not path.name.lower().endswith("lock"))


def _contents(folder: Path) -> dict[Path, bytes]:
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in _files(folder)}


def _pack(folder: Path, project: str) -> bytes:
    if foreign_scopes(folder, project):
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
) -> tuple[Registry, Snapshot]:
    """Returns the registry as it is afterwards, and the new snapshot."""
    gitlab = GitLab(settings)
    _check_not_overtaken(Registry(settings, gitlab, project), base, None)
    version = f"{FORMAT}.{datetime.now(UTC):%Y%m%dT%H%M%SZ}.{hashlib.sha256(archive).hexdigest()}"
    failure: Error = KnowledgeError(f"GitLab does not list snapshot {version} after its upload")
    try:
        publisher.request("PUT", archive_route(project, version), body=archive)
    except GitLabError as error:
        failure = error  # it can be saved although its answer was lost, and its repeat be refused
    registry = Registry(settings, gitlab, project)
    if not (new := next((one for one in registry.snapshots if one.version == version), None)):
        raise failure
    try:
        _check_not_overtaken(registry, base, new)
        _prove_origin(registry, new)
    except Error:
        with suppress(Error):
            _delete(publisher, registry, new)
        raise
    registry.remember(version, archive)
    log.info("%s: published snapshot %s (%.1f MB)", project, version, len(archive) / 10**6)
    return registry, new


def _check_not_overtaken(registry: Registry, base: Snapshot | None, new: Snapshot | None) -> None:
    """One of unknown origin counts: its writer may be about to vouch for it."""
    after, before = base.package_id if base else 0, new.package_id if new else math.inf
    between = (one for one in registry.snapshots if after < one.package_id < before)
    if any(registry.origin(one) is not Origin.REFUSED for one in between):
        raise KnowledgeError(
            f"another kb-builder published a snapshot of {registry.project} meanwhile; run this "
            "again"
        )


def _prove_origin(registry: Registry, new: Snapshot) -> None:
    if registry.origin(new) is Origin.TRUSTED:
        return
    if not registry.token_is_maintainer:
        raise UsageError(
            f"CR_GITLAB_TOKEN cannot see that this pipeline published the snapshot of "
            f"{registry.project}, so reviews would not trust it; let it read the pipelines"
        )
    registry.vouch_for(new)


def _prune(publisher: GitLab, registry: Registry) -> None:
    trusted = (one for one in registry.snapshots if registry.origin(one) is Origin.TRUSTED)
    try:
        *_, oldest_kept = islice(trusted, 1 + KEPT_OLDER)
        for snapshot in registry.snapshots[registry.snapshots.index(oldest_kept) + 1 :]:
            _delete(publisher, registry, snapshot)
    except Error as error:
        log.warning("older snapshots were kept; deleting takes the Maintainer role (%s)", error)


def _delete_all_but(
    settings: Settings, publisher: GitLab, registry: Registry, kept: Snapshot | None
) -> None:
    cause = "another kb-builder is publishing"
    for snapshot in registry.snapshots:
        is_older = kept and snapshot.package_id < kept.package_id
        if is_older or registry.origin(snapshot) is Origin.REFUSED:
            try:
                _delete(publisher, registry, snapshot)
            except Error as error:
                cause = str(error)
    listed = Registry(settings, registry.gitlab, registry.project).snapshots
    if left := [one.version for one in listed if not kept or one.package_id != kept.package_id]:
        raise KnowledgeError(
            f"reviews no longer use what was forgotten, but it can still be downloaded from "
            f"{len(left)} other snapshots of {registry.project}, such as {left[0]} ({cause}). "
            "Run this again with a Maintainer's CR_GITLAB_TOKEN that has the `api` scope"
        )


def _delete(publisher: GitLab, registry: Registry, snapshot: Snapshot) -> None:
    """A job's token has the role of whoever started it, and the access token may have more."""
    route = f"{project_route(registry.project)}/packages/{snapshot.package_id}"
    try:
        publisher.delete(route)
    except Error:
        if publisher is registry.gitlab or not registry.token_is_maintainer:
            raise
        registry.gitlab.delete(route)
