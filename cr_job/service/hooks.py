"""GitLab's hooks: whether one is genuine, and which merge request it is about.

Only ids are read from a payload. Everything else is asked of GitLab afterwards.
"""

import base64
import hmac
import time
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, TypeAdapter
from pydantic_core import from_json

from cr_core.errors import UsageError
from cr_core.gitlab.client import project_route

SIGNING_PREFIX = "whsec_"
SIGNATURE_SECONDS = 300  # an older request is taken for a replay

Id = Annotated[int, Field(gt=0, lt=2**63)]


class MrId(NamedTuple):
    project_id: int
    iid: int

    @property
    def route(self) -> str:
        return f"{project_route(self.project_id)}/merge_requests/{self.iid}"


class Commit(NamedTuple):
    """A branch pipeline's event names no merge request. It stands for those with this head."""

    project_id: int
    sha: str


class HookSecret:
    """GitLab's secret token, or its signing token."""

    def __init__(self, secret: str) -> None:
        self._token, self._key = secret.encode(), b""
        if secret.startswith(SIGNING_PREFIX):
            try:
                self._key = base64.b64decode(secret.removeprefix(SIGNING_PREFIX), validate=True)
            except ValueError:
                raise UsageError(f"CR_HOOK_SECRET: {SIGNING_PREFIX} must precede base64") from None

    def is_in(self, headers: Mapping[str, str]) -> bool:
        return hmac.compare_digest(headers.get("x-gitlab-token", "").encode(), self._token)

    def may_have_signed(self, headers: Mapping[str, str]) -> bool:
        """What can be told before the body is read."""
        try:
            age = time.time() - int(headers.get("webhook-timestamp", "")[:20])
        except ValueError:
            return False
        return bool(self._key) and abs(age) <= SIGNATURE_SECONDS

    def has_signed(self, headers: Mapping[str, str], body: bytes) -> bool:
        prefix = f"{headers.get('webhook-id')}.{headers.get('webhook-timestamp')}."
        expected = b"v1," + base64.b64encode(
            hmac.digest(self._key, prefix.encode() + body, "sha256")
        )
        given = headers.get("webhook-signature", "").encode().split()
        return self.may_have_signed(headers) and any(
            hmac.compare_digest(one, expected) for one in given
        )


class _Record(BaseModel):
    id: Id | None = None
    iid: Id | None = None
    target_project_id: Id | None = None
    sha: Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")] | None = None


class _Payload(BaseModel):
    user: _Record | None = None
    project: _Record | None = None
    project_id: Id | None = None
    object_attributes: _Record | None = None
    merge_request: _Record | None = None


_ANY_OBJECT = TypeAdapter(dict[str, Any])


def merge_request_of(body: bytes, bot_id: int, with_pipelines: bool) -> MrId | Commit | None:
    """None if the event asks for nothing. Raises ValueError for what is no event."""
    fields = _ANY_OBJECT.validate_python(from_json(body))
    kind = fields.get("object_kind")
    if not (kind in ("merge_request", "note", "emoji") or (kind == "pipeline" and with_pipelines)):
        return None
    payload = _Payload.model_validate(fields)
    if kind == "note" and payload.user and payload.user.id == bot_id:
        return None
    mr = payload.object_attributes if kind == "merge_request" else payload.merge_request
    if not (mr and mr.iid):
        pipeline, project = payload.object_attributes, payload.project
        if kind == "pipeline" and pipeline and pipeline.sha and project and project.id:
            return Commit(project.id, pipeline.sha)
        return None
    # A fork's pipeline is reported by the fork.
    project_id = mr.target_project_id or (payload.project and payload.project.id)
    project_id = project_id or payload.project_id
    return MrId(project_id, mr.iid) if project_id else None
