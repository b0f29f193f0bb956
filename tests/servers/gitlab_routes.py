"""The REST routes of the GitLab test server. Another module adds its own on being imported:

@route("GET", PROJECT + "/pipelines/:pipeline", job_token=True)
def pipeline(call):         # call.server, .request, .user, .token, .project, .mr, .parts, .params
    return {...}            # or a Response, or call.page(items); or raise Refusal(404)

`:name` is one path segment and `*name` the rest. Paths are below /api/v4 unless they start with
/api/. Anything but GET needs the `api` scope, unless the route says `writes=False`. With
`since=(15, 7)`, older versions answer 404.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlencode

from tests.servers.gitlab_diffs import changed_files
from tests.servers.gitlab_mr import MergeRequest, Version
from tests.servers.gitlab_notes import GUEST, REPORTER, Note, Thread, User
from tests.servers.loopback import Refusal, Request, Response

if TYPE_CHECKING:
    from tests.servers.gitlab import GitLabServer, Project, Token

PROJECT = "/projects/:project"
MR = PROJECT + "/merge_requests/:iid"


class Route(NamedTuple):
    method: str
    pattern: re.Pattern
    handler: Callable
    job_token: bool
    writes: bool
    role: int
    since: tuple[int, int]
    is_open: Callable | None  # whether a project serves it without a token


ROUTES: list[Route] = []


def route(method, path, job_token=False, writes=None, role=REPORTER, since=(0, 0), is_open=None):
    path = path if path.startswith("/api/") else f"/api/v4{path}"
    pattern = re.sub(r"\*(\w+)", r"(?P<\1>.+)", re.sub(r":(\w+)", r"(?P<\1>[^/]+)", path))

    def register(handler):
        needs_api = method != "GET" if writes is None else writes
        rules = job_token, needs_api, role, since, is_open
        ROUTES.insert(0, Route(method, re.compile(pattern), handler, *rules))
        return handler

    return register


@dataclass
class Call:
    server: "GitLabServer"
    request: Request
    token: "Token | None"
    parts: dict[str, str]
    project: "Project | None" = None
    mr: MergeRequest | None = None

    @property
    def user(self) -> User:
        return self.token.user

    @property
    def params(self) -> dict:
        return self.request.query | self.request.json

    def required(self, name: str):
        if self.params.get(name) is None:
            raise Refusal(400, {"error": f"{name} is missing"})
        return self.params[name]

    def page(self, items: list) -> Response:
        query = self.request.query
        number = int(query.get("page", 1))
        size = min(int(query.get("per_page", 20)), self.server.max_per_page)
        headers = {"X-Page": number, "X-Per-Page": size, "X-Next-Page": ""}
        if number * size < len(items):
            origin = self.server.link_origin or self.server.origin
            following = urlencode(query | {"page": number + 1, "per_page": size})
            headers["Link"] = f'<{origin}{self.request.path}?{following}>; rel="next"'
            headers["X-Next-Page"] = number + 1
        shown = items[(number - 1) * size : number * size]
        return Response(shown, headers=headers)

    @property
    def thread(self) -> Thread:
        return _one(self.mr.discussions, self.parts["thread"], "Discussion")

    @property
    def note(self) -> Note:
        notes = self.thread.notes if "thread" in self.parts else self.mr.notes
        return _one(notes, self.parts["note"], "Note")

    def commit(self, ref: str | None) -> str:
        if not (sha := self.project.repo.find(ref or self.project.default_branch)):
            raise Refusal(404, "404 Commit Not Found")
        return sha


def _one(items, wanted: str, name: str):
    if (found := next((item for item in items if str(item.id) == wanted), None)) is None:
        raise Refusal(404, f"404 {name} Not Found")
    return found


@route("GET", "/user")
def current_user(call):
    return call.user.payload() | {"bot": call.user.bot}


@route("GET", "/users/:user")
def user(call):
    found = _one(call.server.users.values(), call.parts["user"], "User")
    return found.payload() | {"bot": found.bot}


@route("GET", "/version")
def version(call):
    return {"version": call.server.version, "revision": "0000000"}


@route("GET", "/personal_access_tokens/self")
def own_token(call):
    if not call.server.is_at_least(15, 5):
        raise Refusal(401)  # "self" is taken for the id of another's token
    details = {"scopes": list(call.token.scopes), "expires_at": call.token.expires_at}
    return details | {"name": "review", "user_id": call.user.id, "active": True, "revoked": False}


@route("GET", PROJECT, role=GUEST)
def project(call):
    access = {"project_access": {"access_level": call.project.role(call.user)}}
    return call.project.payload() | {"permissions": access | {"group_access": None}}


@route("GET", "/groups/:group/projects")
def group_projects(call):
    projects = _projects_of_group(call)
    if call.params.get("include_subgroups", "").lower() != "true":
        projects = [p for p in projects if p.path.rpartition("/")[0] == call.parts["group"]]
    return _project_list(call, projects)


@route("GET", "/projects")
def all_projects(call):
    is_own = call.params.get("membership", "").lower() == "true"
    shown = [p for p in _visible_projects(call) if p.role(call.user) or not is_own]
    if after := call.params.get("last_activity_after"):
        shown = [p for p in shown if _moment(p.last_activity_at) > _moment(after)]
    return _project_list(call, shown if call.params.get("sort") == "asc" else shown[::-1])


def _visible_projects(call) -> list["Project"]:
    return [p for p in call.server.projects if p.role(call.user) or p.visibility != "private"]


def _project_list(call, projects: list["Project"]) -> Response:
    given = {name: value.lower() for name, value in call.request.query.items()}
    rows = [
        project.payload()
        for project in projects
        if given.get("archived") in (None, str(project.archived).lower())
        and project.role(call.user) >= int(given.get("min_access_level", 0))
    ]
    if given.get("simple") == "true":
        simple = "id path path_with_namespace web_url http_url_to_repo default_branch"
        rows = [{name: row[name] for name in (*simple.split(), "last_activity_at")} for row in rows]
    return call.page(rows)


@route("GET", PROJECT + "/members/all/:user", role=GUEST)
def member(call):
    found = _one(call.project.members, call.parts["user"], "Member")
    return found.payload() | {"access_level": call.project.role(found)}


def _projects_of_group(call) -> list["Project"]:
    below = (p for p in call.server.projects if p.path.startswith(call.parts["group"] + "/"))
    if not (projects := [project for project in below if project.role(call.user)]):
        raise Refusal(404, "404 Group Not Found")
    return projects


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


@route("GET", "/merge_requests")
@route("GET", "/groups/:group/merge_requests")
@route("GET", PROJECT + "/merge_requests", job_token=True)
def merge_requests(call):
    query = call.params
    if call.parts:
        projects = [call.project] if call.project else _projects_of_group(call)
    else:
        projects = [p for p in _visible_projects(call) if p.role(call.user) != GUEST]
    mrs = [mr for project in projects for mr in project.mrs]
    if query.get("scope", "all" if call.parts else "created_by_me") != "all":
        mrs = [mr for mr in mrs if mr.author == call.user]
    rows = [mr.payload() for mr in mrs]
    for name in ("state", "source_branch", "target_branch"):
        rows = [row for row in rows if query.get(name, "all") in ("all", row[name])]
    for name in ("created", "updated"):
        if after := query.get(f"{name}_after"):
            rows = [row for row in rows if _moment(row[f"{name}_at"]) >= _moment(after)]
        if before := query.get(f"{name}_before"):
            rows = [row for row in rows if _moment(row[f"{name}_at"]) <= _moment(before)]
    order = query.get("order_by", "created_at")
    rows.sort(key=lambda row: (row[order] or "", row["id"]), reverse=query.get("sort") != "asc")
    return call.page(rows)


@route("GET", MR, job_token=True)
def merge_request(call):
    mr, newest = call.mr, call.mr.versions[-1]
    payload = mr.payload() | {"head_pipeline": mr.head_pipeline and mr.head_pipeline.payload()}
    if mr.unprepared_reads:
        mr.unprepared_reads -= 1
        return payload | {"diff_refs": None, "changes_count": None}
    count = mr.size(newest) if newest.files else None
    return payload | {"diff_refs": newest.refs, "changes_count": count}


def _version(mr: MergeRequest, version: Version) -> dict:
    size = mr.size(version)
    state = "empty" if size == "0" else "overflow" if "+" in size else "collected"
    return {
        "id": version.id,
        "merge_request_id": mr.id,
        "base_commit_sha": version.base,
        "start_commit_sha": version.start,
        "head_commit_sha": version.head,
        "created_at": version.created_at,
        "state": state if mr.has_files(version) else "without_files",
        "real_size": size if version.files else None,
    }


@route("GET", MR + "/versions")
def versions(call):
    ready = [] if call.mr.unprepared_reads else call.mr.versions[::-1]
    return call.page([_version(call.mr, version) for version in ready])


@route("GET", MR + "/versions/:version")
def one_version(call):
    found = _one(call.mr.versions, call.parts["version"], "Version")
    return _version(call.mr, found) | {"diffs": call.mr.diffs(found)}


@route("GET", MR + "/changes")
def changes(call):
    mr, newest = call.mr, call.mr.versions[-1]
    files = [] if mr.unprepared_reads else mr.diffs(newest)
    return merge_request(call) | {"changes": files, "overflow": "+" in mr.size(newest)}


@route("GET", MR + "/diffs", since=(15, 7))
def diffs(call):
    if int(call.params.get("per_page", 20)) > 30:
        raise Refusal(500)
    return call.page([] if call.mr.unprepared_reads else call.mr.diffs(call.mr.versions[-1]))


@route("GET", PROJECT + "/repository/files/:path/raw", job_token=True)
def raw_file(call):
    content = call.project.repo.read(call.commit(call.params.get("ref")), call.parts["path"])
    if content is None:
        raise Refusal(404, "404 File Not Found")
    return content


@route("GET", PROJECT + "/repository/tree")
def tree(call):
    folder, entries = call.params.get("path", "").strip("/"), []
    depth = ["-r", "-t"] if str(call.params.get("recursive")).lower() == "true" else []
    name = f"{call.commit(call.params.get('ref'))}:{folder}"
    for row in call.project.repo.git("ls-tree", "-z", *depth, name, check=False).split("\0")[:-1]:
        mode, kind, sha, path = re.split(r"[ \t]", row, maxsplit=3)
        names = {"name": path.rpartition("/")[2], "path": f"{folder}/{path}".lstrip("/")}
        entries.append({"id": sha, "type": kind, "mode": mode} | names)
    if not entries:
        raise Refusal(404, "404 Tree Not Found")
    return call.page(entries)


@route("GET", PROJECT + "/repository/compare")
def compare(call):
    repo = call.project.repo
    start, end = call.commit(call.required("from")), call.commit(call.required("to"))
    commits = [{"id": sha} for sha in repo.git("rev-list", "--reverse", f"{start}..{end}").split()]
    if str(call.params.get("straight")).lower() != "true":
        start = repo.git("merge-base", start, end)
    files = [file.payload() for file in changed_files(repo, start, end)]
    most = call.project.max_compared_files
    return {"commits": commits, "diffs": files[:most], "compare_timeout": len(files) > most}


@route("GET", MR + "/discussions")
def discussions(call):
    return call.page([thread.payload() for thread in call.mr.discussions])


@route("GET", MR + "/discussions/:thread")
def discussion(call):
    return call.thread.payload()


def _created(saved: Thread | Note, is_kept) -> Response:
    return Response(saved.payload(), 201) if is_kept else Response({"commands_changes": {}}, 202)


@route("POST", MR + "/discussions")
def start_discussion(call):
    thread = call.mr.start_thread(call.user, call.required("body"), call.params.get("position"))
    return _created(thread, thread.notes)


@route("PUT", MR + "/discussions/:thread")
def resolve(call):
    call.thread.resolve(call.user, str(call.required("resolved")).lower() == "true")
    return call.thread.payload()


@route("POST", MR + "/discussions/:thread/notes")
def reply(call):
    note = call.thread.reply(call.user, call.required("body"))
    return _created(note, note.body)


@route("GET", MR + "/notes", job_token=True)
def notes(call):
    step = 1 if call.params.get("sort") == "asc" else -1
    return call.page([note.payload() for note in call.mr.notes[::step]])


@route("GET", MR + "/notes/:note", job_token=True)
def note(call):
    return call.note.payload()


@route("POST", MR + "/notes")
def comment(call):
    options = {"individual": True, "internal": bool(call.params.get("internal"))}
    thread = call.mr.start_thread(call.user, call.required("body"), **options)
    return _created(thread.first if thread.notes else thread, thread.notes)


def _own_note(call) -> Note:
    if call.note.author != call.user or call.note.system:
        raise Refusal(403)
    return call.note


@route("PUT", MR + "/notes/:note")
def edit(call):
    note = _own_note(call)
    note.edit(call.required("body"))
    return note.payload()


@route("PUT", MR + "/discussions/:thread/notes/:note")
def edit_or_resolve(call):
    if ("body" in call.params) == ("resolved" in call.params):
        raise Refusal(400, {"error": "body, resolved: exactly one parameter must be provided"})
    if "body" in call.params:
        return edit(call)
    call.note.resolve(call.user, str(call.params["resolved"]).lower() == "true")
    return call.note.payload()


@route("DELETE", MR + "/discussions/:thread/notes/:note")
@route("DELETE", MR + "/notes/:note")
def delete(call):
    _own_note(call).delete()
    return Response(status=204)


def _award(award: tuple[int, User, str]) -> dict:
    return {"id": award[0], "user": award[1].payload(), "name": award[2]}


@route("GET", MR + "/notes/:note/award_emoji")
def awards(call):
    return call.page([_award(award) for award in call.note.awards])


@route("POST", MR + "/notes/:note/award_emoji")
def react(call):
    call.note.react(call.user, call.required("name"))
    return Response(_award(call.note.awards[-1]), 201)
