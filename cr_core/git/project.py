"""Which project a command works for."""

from pathlib import Path
from urllib.parse import urlsplit

from cr_core.git.repository import Repository
from cr_core.settings import Settings


def current_project(settings: Settings, folder: Path | None = None) -> str:
    """The CI project, else the git remote's path, else `local`."""
    if project := settings.ci.merge_request_project_path or settings.ci.project_path:
        return project
    repository = Repository.containing(folder or Path.cwd())
    remote = repository.remote_path() if repository else None
    sub_path = urlsplit(settings.server_url or "").path.lstrip("/")
    return remote.removeprefix(f"{sub_path}/") if remote else "local"
