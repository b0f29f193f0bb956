"""A policy in a GitLab project: one request for its commit, and one for all its files."""

import re
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from gzip import GzipFile
from io import BytesIO
from threading import Lock
from urllib.parse import quote

from cr_core.errors import GitLabError, UsageError
from cr_core.gitlab.client import GitLab, project_route
from cr_core.policy.folder import MAX_BYTES, Listed, is_passed_over, read_within_limits
from cr_core.policy.layout import Layout
from cr_core.policy.location import PolicyProject

KEPT_COMMITS = 2  # reviews that began before a merge to the policy still use the older one

_LEAVES_FILES_OUT = {".gitmodules": rb"\[submodule", ".gitattributes": rb"\sexport-ignore"}
_layouts: dict[str, Layout] = {}  # by the address of the commit's files, oldest first
_lock = Lock()  # held while fetching, so that a burst of reviews fetches once


def current_commit(gitlab: GitLab, project: PolicyProject) -> str:
    route = f"{project_route(project.path)}/repository/commits/{quote(project.ref, safe='')}"
    try:
        return str(gitlab.get(route, stats="false")["id"])
    except GitLabError as error:
        if error.status not in (403, 404):
            raise GitLabError(f"cannot read the policy {project.path}: {error}") from error
        if "Commit Not Found" in str(error):
            lacks = "commit" if project.ref == "HEAD" else f"branch, tag or commit {project.ref}"
            raise UsageError(f"the policy {project.path} has no {lacks}") from error
        raise UsageError(
            f"cannot read the policy {project.path}: there is no such project, or the user of "
            "CR_GITLAB_TOKEN may not read its code; give it the Reporter role there. "
            "If it is a project or group token, make the project internal. "
            f"For a folder, set CR_POLICY to ./{project.path}"
        ) from error


def layout_at(gitlab: GitLab, project: str, commit: str) -> Layout:
    url = f"{gitlab.url}/{project}/-/blob/{commit}"
    with _lock:
        if url not in _layouts:
            _layouts[url] = Layout(project, _download(gitlab, project, commit), url)
            if len(_layouts) > KEPT_COMMITS:
                del _layouts[next(iter(_layouts))]
        return _layouts[url]


def _download(gitlab: GitLab, project: str, commit: str) -> dict[str, bytes]:
    route = f"{project_route(project)}/repository/archive.tar.gz"
    try:
        packed = gitlab.download(route, MAX_BYTES, sha=commit)
        with GzipFile(fileobj=BytesIO(packed)) as stream, tarfile.TarFile(fileobj=stream) as tar:
            files = read_within_limits(project, _listed(tar))
            stream.read(MAX_BYTES)  # to its checksum: an archive that was cut short lacks files
            return files
    except (GitLabError, tarfile.TarError, zlib.error, EOFError, OSError) as error:
        raise GitLabError(f"cannot read the policy {project}: {error}") from error


def _listed(archive: tarfile.TarFile) -> Iterator[Listed]:
    for member in archive:
        path = member.name.partition("/")[2]  # all is in one folder, named after the commit
        read = partial(_content, archive, member, path)
        sign = _LEAVES_FILES_OUT.get(path.rpartition("/")[2])
        if sign and re.search(sign, read()):
            raise UsageError(f"policy:{path}: a policy may use no submodule or export-ignore")
        if not (member.isdir() or is_passed_over(path)):
            yield path, member.size, read


def _content(archive: tarfile.TarFile, member: tarfile.TarInfo, path: str) -> bytes:
    with suppress(KeyError, RecursionError):
        if stream := archive.extractfile(member):
            return stream.read()
    raise UsageError(f"policy:{path} is a link, but not to a file of the policy")
