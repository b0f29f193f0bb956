"""The one module that talks to GitLab: authentication, paging, retries and errors."""

import math
import ssl
import time
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import parse_qs, quote, urljoin, urlsplit

import gitlab
import requests
from requests.adapters import HTTPAdapter

from cr_core.errors import GitLabError, Setback, TokenError, UsageError, refuse_untrusted
from cr_core.runtime.patience import Patience, seconds_asked, setback_of
from cr_core.settings import Settings

LAST_TIMEOUT_SECONDS = 3.0  # for a request made when the job is about to be killed
REPORTER = 20  # the lowest role that can read a private project's code
DEVELOPER = 30
MAINTAINER = 40
TOKEN_HELP = (
    "CR_GITLAB_TOKEN must hold a project, group or personal access token with the `api` scope "
    "(`read_api` if nothing is posted) and at least the Reporter role"
)
_CONNECTION_LOST = (requests.ConnectionError, requests.exceptions.ChunkedEncodingError)


def project_route(project: str | int) -> str:
    return f"/projects/{quote(str(project), safe='')}"


class _TrustingAdapter(HTTPAdapter):
    """Trusts the system's and the runner's certificate authorities as well as requests' own."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings

    @cached_property
    def _context(self) -> ssl.SSLContext:
        return self._settings.tls_context()

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, pool = super().build_connection_pool_key_attributes(*args, **kwargs)
        return host, {**pool, "ssl_context": self._context}


class _Busy(Exception):
    def __init__(self, response: requests.Response) -> None:
        self.response = response


class _Session(requests.Session):
    """Neither the token nor a note follows a redirect to another host."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self.mount("https://", _TrustingAdapter(settings))

    def send(self, request: requests.PreparedRequest, **kwargs: Any) -> requests.Response:
        proxy = self._settings.proxy_for(request.url or "")
        kwargs["proxies"] = {"all": proxy} if proxy else {}
        response = super().send(request, **kwargs)
        # python-gitlab would hide Retry-After, and wait out a rate limit without any bound.
        if setback_of(response.status_code) is Setback.BUSY:
            response.close()
            raise _Busy(response)
        return response

    def get_redirect_target(self, response: requests.Response) -> str | None:
        if response.is_redirect and response.request.method not in ("GET", "HEAD"):
            target = urljoin(response.url, response.headers["Location"]).partition("/api/")[0]
            raise UsageError(f"GitLab redirects to {target}; set CR_GITLAB_URL to its real URL")
        return super().get_redirect_target(response)

    def rebuild_proxies(self, prepared_request: Any, proxies: Any) -> dict[str, str]:
        return {}  # `send` chooses one for each address

    def rebuild_auth(self, prepared_request: Any, response: Any) -> None:
        if self.should_strip_auth(response.request.url, prepared_request.url):  # type: ignore[no-untyped-call]
            prepared_request.headers.pop("PRIVATE-TOKEN", None)
            prepared_request.headers.pop("JOB-TOKEN", None)


class GitLab:
    """Routes are relative to /api/v4. Failures raise GitLabError; a refused token, UsageError."""

    def __init__(
        self, settings: Settings, as_job: bool = False, deadline: float | None = None
    ) -> None:
        """`as_job` uses CI_JOB_TOKEN, so that GitLab records which pipeline made an upload.

        A GitLab that is busy or restarting is waited for until `deadline`, else the job's end.
        """
        if not settings.server_url:
            raise UsageError("set CR_GITLAB_URL to the GitLab that CR_GITLAB_TOKEN belongs to")
        if not settings.gitlab_token:
            raise UsageError(
                f"{TOKEN_HELP}. It is not set: CI_JOB_TOKEN cannot read or post comments, "
                "and protected variables do not reach merge request pipelines"
            )
        self.settings, self.url = settings, settings.server_url
        self._token_help = "CI_JOB_TOKEN lasts only as long as its job" if as_job else TOKEN_HELP
        self._api = gitlab.Gitlab(
            self.url,
            private_token=None if as_job else settings.gitlab_token,
            job_token=settings.ci.job_token if as_job else None,
            session=_Session(settings),
        )
        self._timeout, self._job_end = settings.gitlab_timeout, settings.ci.last_moment()
        self._is_proxied = bool(settings.proxy_for(self.url))
        self.patience = Patience("GitLab", self.url, deadline or self._job_end)
        self._roles: dict[tuple[str, int], int] = {}

    def close(self) -> None:
        """Ends its idle connections, which would otherwise wait for the garbage collector."""
        self._api.session.close()

    def get(self, route: str, **query: Any) -> Any:
        return _json(self.request("GET", route, query=query))

    def find(self, route: str, **query: Any) -> requests.Response | None:
        """The answer, or None for a 404."""
        try:
            return self.request("GET", route, query=query)
        except GitLabError as error:
            if error.is_gone:
                return None
            raise

    def download(self, route: str, max_bytes: int, **query: Any) -> bytes:
        """A connection that breaks on the way is tried again."""

        def read() -> bytes:
            content = bytearray()
            with self.request("GET", route, query=query, streamed=True) as response:
                try:
                    for chunk in response.iter_content(1 << 20):
                        content += chunk
                        if len(content) > max_bytes:
                            raise GitLabError(f"it is over the limit of {max_bytes // 10**6:,} MB")
                except requests.RequestException as error:
                    raise GitLabError(str(error)).after(Setback.DROPPED) from error
            return bytes(content)

        return self.patience.call(read)

    def pages(self, route: str, per_page: int = 100, **query: Any) -> Iterator[Any]:
        """Every item of a list. Only the next link's query is used: its host may be another."""
        query["per_page"] = per_page
        while True:
            response = self.request("GET", route, query=query)
            yield from _json(response)
            if following := response.links.get("next"):
                query = parse_qs(urlsplit(following["url"]).query)
            elif page := response.headers.get("X-Next-Page"):
                query["page"] = page
            else:
                return

    def post(self, route: str, body: Mapping[str, Any]) -> Any:
        """Sent once: a POST that failed may still have been saved, so look before repeating it."""
        return _json(self._send("POST", route, body=dict(body)))

    def put(self, route: str, body: Mapping[str, Any]) -> Any:
        return _json(self.request("PUT", route, body=dict(body)))

    def delete(self, route: str) -> None:
        """What is gone already is no failure: the answer to a first try may have been lost."""
        try:
            self.request("DELETE", route)
        except GitLabError as error:
            if not error.is_gone:
                raise

    def status_without_token(self, route: str) -> int:
        """What a stranger would be answered."""

        def send() -> int:
            url = f"{self.url}/api/v4{route}"
            try:
                return self._api.session.head(url, timeout=self._timeout).status_code
            except (_Busy, requests.RequestException) as error:
                failure = GitLabError(f"GitLab, HEAD {route}: no answer ({type(error).__name__})")
                raise failure.after(Setback.AWAY) from error

        return self.patience.call(send)

    def graphql(self, query: str, *, can_shrink: bool = False, **variables: Any) -> Any:
        """With `can_shrink`, a gateway's timeout is not waited out: the caller asks for less."""
        url, body = f"{self.url}/api/graphql", {"query": query, "variables": variables}

        def send() -> requests.Response:
            try:
                return self._send("POST", url, body=body)
            except GitLabError as error:
                if can_shrink and error.status in (502, 504):
                    # A GitLab that is restarting fails the smallest query too, and is waited for.
                    self._send("POST", url, body={"query": "{ currentUser { id } }"})
                    error.setback = Setback.FAILED
                raise

        answer = _json(self.patience.call(send))
        # An imported record may lack a required field. It comes as null; the rest is usable.
        messages = [error["message"] for error in answer.get("errors") or []]
        if causes := [text for text in messages if not text.startswith("Cannot return null")]:
            raise GitLabError("GitLab refused a query: " + "; ".join(dict.fromkeys(causes)))
        return answer["data"]

    def is_member(self, project: str | int, user_id: int) -> bool:
        return self.role(project, user_id) >= REPORTER

    def role(self, project: str | int, user_id: int) -> int:
        """The access level, or 0 for someone who is no member."""
        key = (str(project), user_id)
        if key not in self._roles:
            member = self.find(f"{project_route(project)}/members/all/{user_id}")
            self._roles[key] = 0 if member is None else _json(member)["access_level"]
        return self._roles[key]

    def request(
        self,
        method: str,
        route: str,
        query: dict[str, Any] | None = None,
        body: Any = None,
        streamed: bool = False,
    ) -> requests.Response:
        """For a request that is safe to repeat. A dict goes as JSON and bytes go as they are."""
        return self.patience.call(lambda: self._send(method, route, query, body, streamed))

    def _send(
        self,
        method: str,
        route: str,
        query: dict[str, Any] | None = None,
        body: Any = None,
        streamed: bool = False,
    ) -> requests.Response:
        left = math.inf if self._job_end is None else self._job_end - time.monotonic()
        retry_after = None
        try:
            response = self._api.http_request(
                method,
                route,
                query_data=query,
                post_data=body,
                raw=isinstance(body, bytes),
                streamed=streamed,
                timeout=min(self._timeout, max(left, LAST_TIMEOUT_SECONDS)),
            )
        except gitlab.GitlabError as error:
            status, cause = error.response_code, str(error.error_message)[:300]
        except _Busy as busy:
            status, cause = busy.response.status_code, busy.response.reason
            retry_after = busy.response.headers.get("Retry-After")
        except requests.RequestException as error:
            refuse_untrusted(error, self.url)
            cause = f"no answer ({type(error).__name__}: {error})"
            setback = Setback.AWAY if isinstance(error, _CONNECTION_LOST) else Setback.FAILED
            raise GitLabError(f"GitLab, {method} {route}: {cause}").after(setback) from error
        else:
            self.patience.answered()
            return response
        if status == 401 or (status == 403 and "insufficient_scope" in cause):
            raise TokenError(
                f"GitLab refused the token ({cause}); has it expired? {self._token_help}"
            )
        failure = GitLabError(f"GitLab, {method} {route}: {status}: {cause}", status)
        raise failure.after(setback_of(status or 0, self._is_proxied), seconds_asked(retry_after))


def _json(response: requests.Response) -> Any:
    try:
        return response.json()
    except ValueError as error:
        raise GitLabError(f"{response.url} did not answer JSON; is that GitLab's URL?") from error
