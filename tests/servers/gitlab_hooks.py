"""Webhooks of the GitLab test server. Whatever happens is in `gitlab.hooks.events`.

gitlab.hooks.add(url, secret, project)      # delivered from now on; or "a/group"; or None: system
gitlab.hooks.flush()                        # wait for the deliveries; see `hooks.log`
for event in gitlab.hooks.take():           # or, with no hook, send them in any order, or twice
    assert event.send(url, secret) == 200   # event.kind, .payload, .headers(secret)
gitlab.hooks.allows_local = True            # the API then takes a hook to a private address

As in GitLab, a delivery that fails is not repeated. Nothing is sent but to 127.0.0.1.
"""

import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from ipaddress import ip_address
from urllib.parse import urlsplit

from tests.servers import gitlab_events
from tests.servers.gitlab_notes import MAINTAINER
from tests.servers.gitlab_routes import PROJECT, route
from tests.servers.loopback import Refusal, Response

TIMEOUT_SECONDS = 10
_NAMES = {
    "merge_requests_events": "Merge Request Hook",
    "note_events": "Note Hook",
    "confidential_note_events": "Confidential Note Hook",
    "emoji_events": "Emoji Hook",
    "pipeline_events": "Pipeline Hook",
}


@dataclass
class Event:
    trigger: str  # the setting of a hook that asks for it
    project: object
    payload: dict
    key: str = field(default_factory=lambda: str(uuid.uuid4()))

    @property
    def kind(self) -> str:
        return self.payload["object_kind"]

    def headers(self, secret: str | None, system=False) -> dict[str, str]:
        return {
            "Content-Type": "application/json",
            "X-Gitlab-Event": "System Hook" if system else _NAMES[self.trigger],
            "X-Gitlab-Webhook-UUID": str(uuid.uuid4()),
            "Idempotency-Key": self.key,
        } | ({"X-Gitlab-Token": secret} if secret else {})

    def send(self, url: str, secret: str | None, system=False) -> int | None:
        """The answer's status, or None if none came."""
        to = urlsplit(url)
        if (to.scheme, to.hostname) != ("http", "127.0.0.1"):
            return None
        connection = HTTPConnection(to.hostname, to.port, timeout=TIMEOUT_SECONDS)
        with suppress(OSError, HTTPException), closing(connection):
            body = json.dumps(self.payload).encode()
            connection.request("POST", to.path or "/", body, self.headers(secret, system))
            return connection.getresponse().status
        return None


@dataclass
class Hook:
    id: int
    owner: object  # a project, a group's path, or None for a system hook
    url: str = ""
    token: str | None = None
    settings: dict = field(default_factory=dict)
    alert_status: str = "executable"  # or temporarily_disabled, or disabled

    def wants(self, event: Event) -> bool:
        if self.owner is None:
            is_within = event.kind == "merge_request"
        else:
            is_within = self.owner is event.project or event.project.path.startswith(
                f"{self.owner}/"
            )
        return is_within and self.alert_status == "executable" and self.settings[event.trigger]

    def payload(self) -> dict:
        own = {"id": self.id, "url": self.url, "alert_status": self.alert_status}
        return self.settings | own | {"project_id": self.owner.id}


class Hooks:
    def __init__(self, server) -> None:
        self.all: list[Hook] = []
        self.events: list[Event] = []
        self.log: list[tuple[Event, int | None]] = []
        self.allows_local = False
        self._server = server
        self._sender = ThreadPoolExecutor(1)

    def add(self, url: str, secret: str | None, owner=None) -> Hook:
        hook = Hook(self._server.next_id(), owner, url, secret, dict.fromkeys(_NAMES, True))
        self.all.append(hook)
        return hook

    def take(self) -> list[Event]:
        """The events since the last call."""
        with self._server.lock:
            taken, self.events = self.events, []
        return taken

    def flush(self) -> None:
        self._sender.submit(lambda: None).result()

    def merge_request(self, mr, user, action: str, changes=None, **attributes) -> None:
        payload = gitlab_events.merge_request(mr, user, action, changes or {}, attributes)
        self._fire("merge_requests_events", mr.project, payload)

    def note(self, note, action: str) -> None:
        if not note.system:
            trigger = "confidential_note_events" if note.internal else "note_events"
            self._fire(trigger, note.thread.mr.project, gitlab_events.note(note, action))

    def emoji(self, note, award, action: str) -> None:
        if self._server.is_at_least(16, 4):
            payload = gitlab_events.emoji(note, award, action)
            self._fire("emoji_events", note.thread.mr.project, payload)

    def pipeline(self, pipeline) -> None:
        self._fire("pipeline_events", pipeline.project, gitlab_events.pipeline(pipeline))

    def _fire(self, trigger: str, project, payload: dict) -> None:
        with self._server.lock:
            self.events.append(event := Event(trigger, project, payload))
        for hook in self.all:
            if hook.wants(event):  # hooks that overlap each have a key of their own
                self._sender.submit(self._deliver, hook, Event(trigger, project, payload))

    def _deliver(self, hook: Hook, event: Event) -> None:
        self.log.append((event, event.send(hook.url, hook.token, system=hook.owner is None)))


def _is_private(host: str) -> bool:
    """GitLab resolves a name. Here, these names stand for private addresses."""
    with suppress(ValueError):
        return ip_address(host).is_private
    return host == "localhost" or host.endswith((".internal", ".local", ".svc"))


def _own_hooks(call) -> list[Hook]:
    return [hook for hook in call.server.hooks.all if hook.owner is call.project]


def _configure(call, hook: Hook) -> Hook:
    url, given = call.required("url"), call.params
    to = urlsplit(url)
    is_valid = to.scheme in ("http", "https") and to.hostname
    if not is_valid or (_is_private(to.hostname) and not call.server.hooks.allows_local):
        raise Refusal(422, {"error": "Invalid url given"})
    hook.token = given.get("token", hook.token if url == hook.url else None)
    hook.url = url
    hook.settings |= {name: given[name] for name in hook.settings if name in given}
    return hook


@route("GET", PROJECT + "/hooks", role=MAINTAINER)
def hooks(call):
    return call.page([hook.payload() for hook in _own_hooks(call)])


@route("POST", PROJECT + "/hooks", role=MAINTAINER)
def add_hook(call):
    settings = dict.fromkeys(_NAMES, False) | {"push_events": True, "enable_ssl_verification": True}
    if not call.server.is_at_least(16, 2):
        del settings["emoji_events"]
    hook = _configure(call, Hook(call.server.next_id(), call.project, settings=settings))
    call.server.hooks.all.append(hook)
    return Response(hook.payload(), 201)


@route("PUT", PROJECT + "/hooks/:hook", role=MAINTAINER)
def edit_hook(call):
    for hook in _own_hooks(call):
        if str(hook.id) == call.parts["hook"]:
            return _configure(call, hook).payload()
    raise Refusal(404, "404 Not found")
