"""Operator settings: the only place that reads the environment."""

import json
import re
import ssl
import time
from contextlib import suppress
from datetime import UTC, datetime
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Any, NoReturn, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from cr_core import secrets
from cr_core.errors import UsageError

DEFAULT_EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REPORT_SECONDS = 15
_Settings = TypeVar("_Settings", bound=BaseSettings)


def _http_url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be a URL that starts with http:// or https://")
    if parts.query or parts.fragment or len(url.split()) > 1 or not url.strip().isprintable():
        raise ValueError("must be a plain URL, without spaces, ? or #")
    return parts.geturl().rstrip("/")


def _credential(value: str) -> str:
    value = value.strip()
    if not (value.isascii() and value.isprintable()):
        raise ValueError("holds a line break or a non-ASCII character; copy it again")
    secrets.register(value)
    return value


def _not_json(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a number")


def _request_fields(value: object) -> dict[str, Any]:
    try:
        fields = json.loads(value, parse_constant=_not_json) if isinstance(value, str) else value
    except ValueError as error:
        raise ValueError(f'is not JSON such as {{"top_k": 20}}: {error}') from None
    if not isinstance(fields, dict):
        raise ValueError('must be a JSON object, such as {"top_k": 20}')
    if own := [name for name in ("model", "messages") if name in fields]:
        raise ValueError(f"may not set {own[0]}, which the review fills in")
    return dict(sorted(fields.items()))  # their order must not make a stored review stale


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    return host == "localhost"


Url = Annotated[str, AfterValidator(_http_url)]
# People copy the address of one of its routes.
ServiceUrl = Annotated[Url, AfterValidator(lambda url: re.sub("/(hook|api/review)$", "", url))]
GitLabUrl = Annotated[Url, AfterValidator(lambda url: url.removesuffix("/api/v4"))]
Credential = Annotated[Annotated[str, AfterValidator(_credential)] | None, Field(repr=False)]


class Pipeline(BaseSettings):
    """GitLab's predefined variables."""

    model_config = SettingsConfigDict(env_prefix="CI_", env_ignore_empty=True, frozen=True)

    server_url: Url | None = None
    server_tls_ca_file: Path | None = None
    project_path: str | None = None
    pipeline_id: int | None = None
    default_branch: str | None = None
    job_token: Credential = None
    job_url: str | None = None
    job_timeout: PositiveFloat | None = None
    job_started_at: datetime | None = None
    commit_branch: str | None = None
    commit_sha: str | None = None
    merge_request_iid: int | None = None
    merge_request_project_id: int | None = None
    merge_request_project_path: str | None = None
    merge_request_event_type: str | None = None
    merge_request_source_branch_sha: str | None = None

    def seconds_left(self) -> float | None:
        """The time until the job's timeout, less a reserve for saving the results."""
        if self.job_timeout is None:
            return None
        reserve = min(max(60.0, self.job_timeout / 10), self.job_timeout / 2)
        return max(0.0, self.job_timeout - self._seconds_used() - reserve)

    def last_moment(self) -> float | None:
        """When, by time.monotonic(), the job has just enough time left to write its reports."""
        if self.job_timeout is None:
            return None
        return time.monotonic() + self.job_timeout - self._seconds_used() - REPORT_SECONDS

    def _seconds_used(self) -> float:
        if not self.job_started_at:
            return 0.0
        return max(0.0, (datetime.now(UTC) - self.job_started_at.astimezone(UTC)).total_seconds())


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CR_", env_ignore_empty=True, frozen=True)

    gitlab_url: GitLabUrl | None = None
    gitlab_token: Credential = None
    gitlab_timeout: PositiveFloat = 30
    model_url: Url | None = None
    model: str | None = None
    model_key: Credential = None
    model_context: Annotated[int, Field(ge=4096)] | None = None
    model_timeout: PositiveFloat = 300
    model_thinking: bool = False
    model_extra_body: Annotated[dict[str, Any], NoDecode, BeforeValidator(_request_fields)] = {}
    model_concurrency: PositiveInt = 8
    kb: str | None = None
    kb_token: Credential = None
    kb_grant_password: Credential = None
    kb_shared: str = ""  # read by knowledge/sharing.py
    kb_snapshots: bool | None = None  # unset: only a local review looks for one
    policy: str | None = None
    language: Annotated[str, Field(max_length=40)] = "en"  # where no config.yml can be read
    service_url: ServiceUrl | None = None
    embedding_model: str = DEFAULT_EMBEDDING_MODEL
    webhook_url: Credential = None
    webhook_secret: Credential = None
    webhook_format: str | None = None
    xdg_cache_home: Path = Field(Path("~/.cache"), validation_alias="XDG_CACHE_HOME")
    xdg_data_home: Path = Field(Path("~/.local/share"), validation_alias="XDG_DATA_HOME")
    ci: Pipeline = Field(default_factory=Pipeline)

    @property
    def server_url(self) -> str | None:
        """The one GitLab that the token may be sent to."""
        return self.gitlab_url or self.ci.server_url

    @property
    def cache_dir(self) -> Path:
        return self.xdg_cache_home.expanduser() / "cr-job"

    @property
    def scratch_dir(self) -> Path:
        return self.cache_dir / "scratch"

    @property
    def data_dir(self) -> Path:
        return self.xdg_data_home.expanduser() / "cr-job"

    def proxy_for(self, url: str) -> str | None:
        """The proxy that the usual variables name. Requests to this machine never use it."""
        parts, proxies = urlsplit(url), getproxies()
        proxy = proxies.get(parts.scheme) or proxies.get("all")
        if not proxy or _is_this_machine(parts.hostname or ""):
            return None
        # Unlike httpx and urllib, requests reads address ranges in NO_PROXY.
        from requests.utils import should_bypass_proxies

        if should_bypass_proxies(url, None):
            return None
        if proxy.startswith("socks"):
            raise UsageError(f"SOCKS proxies are not supported; add {parts.hostname} to NO_PROXY")
        return proxy if "://" in proxy else f"http://{proxy}"

    def tls_context(self) -> ssl.SSLContext:
        """The system's authorities (or SSL_CERT_FILE's), plus the runner's own."""
        context = ssl.create_default_context()
        if authority := self.ci.server_tls_ca_file:
            try:
                context.load_verify_locations(authority)
            except OSError as error:
                raise UsageError(f"CI_SERVER_TLS_CA_FILE: {authority}: {error}") from error
        return context


def load_settings() -> Settings:
    return read_environment(Settings)


def read_environment(kind: type[_Settings]) -> _Settings:
    try:
        return kind()
    except ValidationError as error:
        prefix = "CI_" if error.title == Pipeline.__name__ else "CR_"
        causes = (
            f"{prefix}{str(problem['loc'][0]).upper()}: "
            + problem["msg"].removeprefix("Value error, ")
            for problem in error.errors()
        )
        raise UsageError("; ".join(causes)) from None
