"""A stable name for a file, however its path was typed and wherever it is checked out."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote, urlsplit

from cr_core.git.repository import Repository
from cr_core.settings import Settings


@dataclass(frozen=True)
class Origin:
    identity: str  # `group/project:/path`, or an absolute path
    label: str  # for comments, which should not show an operator's folders
    url: str = ""


@dataclass(frozen=True)
class _Checkout:
    project: str | None
    web_url: str | None
    tracked: frozenset[str]


def origin_of(path: Path, settings: Settings) -> Origin:
    path = path.resolve()
    if (root := checkout_root(path)) is None:
        return Origin(path.as_posix().rstrip("/"), path.name)
    checkout = _checkout(root, settings.server_url, settings.ci.project_path)
    inner = "/".join(path.relative_to(root).parts)
    place = f"{checkout.project.lower()}:" if checkout.project else root.as_posix()
    is_linked = checkout.web_url and inner in checkout.tracked
    url = f"{checkout.web_url}/-/blob/HEAD/{quote(inner, errors='replace')}" if is_linked else ""
    return Origin(f"{place}/{inner}".rstrip("/"), inner, url)


def checkout_root(path: Path) -> Path | None:
    return next((one for one in (path, *path.parents) if (one / ".git").exists()), None)


@cache
def _checkout(root: Path, server_url: str | None, ci_project: str | None) -> _Checkout:
    repository = Repository(root)
    if (remote := repository.remote_path()) is None:
        return _Checkout(None, None, frozenset())
    server = urlsplit(server_url or "")
    project = remote.removeprefix(f"{server.path.lstrip('/')}/")
    address = repository.text("config", "--get", "remote.origin.url").strip()
    host = urlsplit(address if "://" in address else f"ssh://{address.partition(':')[0]}").hostname
    # A runner may clone by another name than the one that people browse.
    is_on_server = server_url and (host == server.hostname or project == ci_project)
    web_url = f"{server_url}/{project}" if is_on_server else None
    return _Checkout(project, web_url, frozenset(repository.paths("ls-files", "-z")))
