"""The settings that only the service has."""

import re
from datetime import time
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt
from pydantic_settings import NoDecode

from cr_core import secrets
from cr_core.errors import UsageError
from cr_core.settings import Credential, Settings, read_environment
from cr_job.service.projects import Projects


def _projects(value: object) -> object:
    return Projects.parse(value) if isinstance(value, str) else value


def _postgres_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("postgres", "postgresql") or not parts.path.strip("/"):
        raise ValueError("must be like postgresql://user:password@host/database")
    for spelling in (parts.password or "", unquote(parts.password or "")):
        secrets.register(spelling)
    return url.strip()


def _time_of_day(value: object) -> object:
    if not isinstance(value, str):
        return value
    if value.strip().lower() in ("off", "never", "false"):
        return None
    if not (match := re.fullmatch(r"\s*([01]?\d|2[0-3])[:：]([0-5]\d)\s*", value)):
        raise ValueError("must be a time such as 02:00, or off")
    return time(int(match[1]), int(match[2]))


class ServiceSettings(Settings):
    projects: Annotated[Projects, NoDecode, BeforeValidator(_projects)] = Projects(())
    hook_secret: Credential = None
    queue_url: Annotated[
        Annotated[str, AfterValidator(_postgres_url)] | None, Field(repr=False)
    ] = None
    workers: PositiveInt = 12
    review_seconds: PositiveFloat = 1800
    sweep_seconds: PositiveFloat = 60
    mirror_gb: PositiveFloat = 20
    commit_status: bool = False
    learn_at: Annotated[time | None, BeforeValidator(_time_of_day)] = time(2, 0)

    @property
    def queue_file(self) -> Path:
        """Used if there is no CR_QUEUE_URL."""
        return self.data_dir / "queue.sqlite"

    @property
    def mirrors_dir(self) -> Path:
        return self.cache_dir / "mirrors"

    @property
    def mirror_bytes(self) -> int:
        return int(self.mirror_gb * 10**9)


def load_service_settings() -> ServiceSettings:
    settings = read_environment(ServiceSettings)
    if not settings.projects.globs:
        raise UsageError(
            "set CR_PROJECTS to the projects that the service may review, "
            "such as 'shop/*, platform/api'; '*' is all that the token can read"
        )
    return settings
