"""GraphQL for the GitLab test server. Importing this adds its route and the package registry's.

Queries are validated against gitlab_schema.graphql and against GitLab's limits. Set
`project.history` to serve merge requests that no repository stands behind.
"""

import json
import re
from datetime import datetime
from functools import cache
from pathlib import Path

import graphql

from tests.servers.gitlab_notes import REPORTER
from tests.servers.gitlab_packages import registry
from tests.servers.gitlab_routes import route

_LINES = Path(__file__).with_name("gitlab_schema.graphql").read_text().split("\n")
_build_schema = cache(graphql.build_schema)
SCHEMA = _build_schema("\n".join(_LINES))  # with the fields of every version
MAX_COMPLEXITY, MAX_DEPTH, MAX_CHARACTERS, MAX_PAGE = 250, 20, 10_000, 100


@route("POST", "/api/graphql", writes=False)
def query(call):
    text, variables = call.required("query"), call.params.get("variables") or {}
    document = graphql.parse(text)
    errors = [error.message for error in graphql.validate(_schema_of(call.server), document)]
    if not errors:
        points, depth = measure(text, variables)
        if points > MAX_COMPLEXITY or depth > MAX_DEPTH or len(text) > MAX_CHARACTERS:
            errors = [f"Query has complexity {points}, depth {depth}, {len(text)} characters"]
    if errors:
        return {"errors": [{"message": message} for message in errors]}
    result = graphql.execute(SCHEMA, document, _root(call), variable_values=variables)
    for error in result.errors or []:
        if error.path and not error.message.startswith("Cannot return null"):
            raise error  # a fault of this server
    return result.formatted


def _schema_of(server) -> graphql.GraphQLSchema:
    def is_served(line: str) -> bool:
        mark = re.search(r"# (since|before) (\d+)\.(\d+)$", line)
        return not mark or server.is_at_least(int(mark[2]), int(mark[3])) == (mark[1] == "since")

    return _build_schema("\n".join(filter(is_served, _LINES)))


def measure(text: str, variables: dict) -> tuple[int, int]:
    """Complexity and depth, reckoned as GitLab's BaseField does."""
    definitions = graphql.parse(text).definitions
    fragments = {d.name.value: d for d in definitions if d.kind == "fragment_definition"}

    def of(node, parent) -> tuple[int, int]:
        if node.kind == "fragment_spread":
            return below(fragments[node.name.value], parent)
        field = parent.fields[node.name.value]
        kind = graphql.get_named_type(field.type)
        marks = {mark.name.value: mark for mark in field.ast_node.directives or ()}
        points, depth = below(node, kind) if node.selection_set else (0, 0)
        points += int(marks["cost"].arguments[0].value.value) if "cost" in marks else 1
        if "resolver" in marks and kind.name.endswith("Connection"):
            given = {argument.name.value: argument.value for argument in node.arguments}
            first = "first" in given and graphql.value_from_ast_untyped(given["first"], variables)
            percent = 5 if "iids" in given and variables.get("iids") else 0
            points += points * min(first or MAX_PAGE, MAX_PAGE) * (1 + percent) // 100
        return points, depth + 1

    def below(node, kind) -> tuple[int, int]:
        points, depths = zip(*(of(s, kind) for s in node.selection_set.selections), strict=True)
        return sum(points), max(depths)

    operation = next(d for d in definitions if d.kind == "operation_definition")
    return below(operation, SCHEMA.query_type)


def connection(items, key=None, node=lambda item: item):
    """A resolver. With `key`, a cursor names a sort key, so a row that moves hides no other."""

    def resolve(_info=None, first=MAX_PAGE, after=None, **_):
        keyed = [(key(item) if key else [index], item) for index, item in enumerate(items)]
        start = after and json.loads(after)
        rest = [pair for pair in keyed if not start or pair[0] > start]
        page = rest[: min(first, MAX_PAGE)]
        end = json.dumps(page[-1][0]) if page else None
        return {
            "count": len(items),
            "nodes": [node(item) for _, item in page],
            "pageInfo": {"hasNextPage": len(rest) > len(page), "endCursor": end},
        }

    return resolve


def user_node(user):
    return {"id": f"gid://gitlab/User/{user.id}", "username": user.username, "bot": user.bot}


class History:
    """A project's merged merge requests, each with an `iid` and `updated_at`, and its files."""

    def __init__(self, project) -> None:
        self.merged = [mr for mr in project.mrs if mr.state == "merged"]
        self.read = project.repo.read

    def node(self, mr):
        return {
            "iid": str(mr.iid),
            "title": mr.title,
            "webUrl": mr.url,
            "updatedAt": _seconds(mr.updated_at),
            "mergedAt": _seconds(mr.merged_at),
            "author": user_node(mr.author),
            "diffHeadSha": mr.versions[-1].refs["head_sha"],
            "diffStats": [{"path": file.new_path} for file in mr.versions[-1].files],
            "discussions": _discussions(mr),
        }


def _discussions(mr):
    return connection(mr.discussions, node=lambda t: {"notes": connection(t.notes, node=_note)})


def _seconds(time: str) -> str:
    return f"{time[:19]}Z"


def _note(note):
    at = note.thread.position
    return {
        "id": f"gid://gitlab/{'DiffNote' if at else 'Note'}/{note.id}",
        "body": note.body,
        "system": note.system,
        "internal": note.internal,
        "confidential": note.internal,
        "createdAt": _seconds(note.created_at),
        "updatedAt": _seconds(note.updated_at),
        "author": user_node(note.author),
        "resolved": note.resolved_by is not None,
        "resolvedAt": note.resolved_at and _seconds(note.resolved_at),
        "resolvedBy": note.resolved_by and user_node(note.resolved_by),
        "awardEmoji": connection([{"name": n, "user": user_node(u)} for _, u, n in note.awards]),
        "position": at
        and {
            "oldPath": at["old_path"],
            "newPath": at["new_path"],
            "oldLine": at["old_line"],
            "newLine": at["new_line"],
            "diffRefs": {"baseSha": at["base_sha"], "headSha": at["head_sha"]},
        },
    }


def _root(call):
    def project(_info, fullPath):
        found = (p for p in call.server.projects if p.path.lower() == fullPath.lower())
        return _project(next(found, None), call.user)

    def group(_info, fullPath):
        def projects(info, includeSubgroups=False, **page):
            direct = [p for p in below if p.path.rpartition("/")[0] == fullPath]
            shown = [_project(p, call.user) for p in (below if includeSubgroups else direct)]
            return connection(shown)(info, **page)

        below = [
            p
            for p in call.server.projects
            if p.path.startswith(f"{fullPath}/") and p.role(call.user)
        ]
        return {"projects": projects} if below else None

    def merge_request(_info, id):
        readable = (p for p in call.server.projects if p.role(call.user) >= REPORTER)
        found = (m for p in readable for m in p.mrs if id == f"gid://gitlab/MergeRequest/{m.id}")
        return next(({"discussions": _discussions(mr)} for mr in found), None)

    fields = {"project": project, "group": group, "mergeRequest": merge_request}
    return {"currentUser": user_node(call.user), **fields}


def _project(project, user):
    """What the user may not read is null."""
    if not (project and project.role(user)):
        return None
    history = getattr(project, "history", None) or History(project)

    def merge_requests(info, updatedAfter="1970-01-01T00:00:00Z", iids=None, **page):
        def key(mr):
            return [mr.updated_at, mr.iid]

        since = datetime.fromisoformat(updatedAfter)
        found = [mr for mr in history.merged if datetime.fromisoformat(mr.updated_at) >= since]
        found = [mr for mr in found if not iids or str(mr.iid) in iids]
        return connection(sorted(found, key=key), key, history.node)(info, **page)

    def merge_request(_info, iid):
        return next((history.node(mr) for mr in history.merged if str(mr.iid) == iid), None)

    def blobs(info, paths, ref, **page):
        contents = [content for path in paths if (content := history.read(ref, path)) is not None]
        texts = [None if b"\0" in data else data.decode(errors="replace") for data in contents]
        return connection([{"rawTextBlob": text} for text in texts])(info, **page)

    def packages(info, packageName, status="DEFAULT", **page):
        stored = registry(project).packages if registry(project).enabled else []
        found = [p for p in stored[::-1] if packageName in p.name and p.status == status.lower()]
        return connection(found, node=lambda package: _package(package, user))(info, **page)

    node = {
        "id": f"gid://gitlab/Project/{project.id}",
        "fullPath": project.path,
        "archived": getattr(project, "archived", False),
    }
    readable = {
        "repository": {"rootRef": project.default_branch, "blobs": blobs},
        "mergeRequests": merge_requests,
        "mergeRequest": merge_request,
        "packages": packages,
    }
    return node | (readable if project.role(user) >= REPORTER else {})


def _package(package, user):
    pipelines = [
        {"ref": job.ref, "refPath": job.ref_path, "project": _project(job.project, user)}
        for job in (file.pipeline for file in package.files[::-1])
        if job
    ]
    return {
        "id": f"gid://gitlab/Packages::Package/{package.id}",
        "name": package.name,
        "version": package.version,
        "pipelines": connection(pipelines),
    }
