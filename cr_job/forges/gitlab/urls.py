"""The addresses of GitLab's pages."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from cr_core.errors import UsageError


def parse_url(url: str, server: str) -> tuple[str, int]:
    """The project and the number of a merge request on `server`."""
    if not url.lower().startswith(f"{server.lower()}/"):
        raise UsageError(f"{url} is not on {server}, the only GitLab that the token is sent to")
    match = re.fullmatch(r"/(.+?)(?:/-)?/merge_requests/(\d+)(?:[/?#].*)?", url[len(server) :])
    if not match:
        raise UsageError(f"{url} is not like {server}/group/project/-/merge_requests/1")
    return unquote(match[1]), int(match[2])


def project_of(page: str, server: str) -> str:
    """The project of a page that GitLab named. It may call itself by another host name."""
    path = urlsplit(page).path.removeprefix(urlsplit(server).path)
    return unquote(path.partition("/-/")[0]).strip("/")


def artifact_url(job_url: str | None, path: Path | None) -> str | None:
    """Where GitLab shows a file that the job wrote below its working folder, and keeps."""
    if not (job_url and path) or path.is_absolute() or {"-", ".."} & set(path.parts):
        return None
    return f"{job_url}/artifacts/file/{quote(path.as_posix())}"


def project_path_of(mr: Mapping[str, Any]) -> str:
    return str(mr["references"]["full"]).rpartition("!")[0]
