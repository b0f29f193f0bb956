"""Git over HTTP for the GitLab test server: fetching only, by the real `git http-backend`.

git fetch http://anyone:TOKEN@127.0.0.1:PORT/acme/shop/api.git refs/merge-requests/1/head
gitlab.sent(GIT)                # its requests; gitlab.inject("403", GIT, times=ALWAYS)
"""

import base64
import os
import re
import subprocess
from urllib.parse import unquote

from tests.servers.gitlab_notes import REPORTER
from tests.servers.loopback import Request, Response

GIT = r"\.git/(info/refs|git-upload-pack)$"


def serve_git(server, request: Request) -> Response:
    path = unquote(request.path.removeprefix(server.sub_path))
    name, action = re.fullmatch(f"/(.+){GIT}", path).groups()
    project = server.find_project(name) or server.moved.get(name)
    if refusal := _refusal(server, request, project):
        return refusal
    variables = {
        "GIT_PROJECT_ROOT": str(project.repo.path),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        "PATH_INFO": f"/.git/{action}",
        "QUERY_STRING": request.target.partition("?")[2],
        "REQUEST_METHOD": request.method,
        "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
    }
    settings = ("-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true")
    output = subprocess.run(
        ["git", *settings, "http-backend"],
        input=request.body,
        env=os.environ | variables,
        capture_output=True,
    ).stdout
    head, _, body = output.partition(b"\r\n\r\n")
    headers = dict(row.split(": ") for row in head.decode().split("\r\n"))
    return Response(body, int(headers.pop("Status", "200")[:3]), headers)


def _refusal(server, request: Request, project) -> Response | None:
    login = request.headers.get("Authorization", "").removeprefix("Basic ")
    if not login and project and project.visibility == "public":
        return None
    username, _, password = base64.b64decode(login).decode().partition(":")
    token = server.tokens.get(password)
    if not (username and token and {"api", "read_repository"} & set(token.scopes)):
        return _text(
            401, "HTTP Basic: Access denied.", {"WWW-Authenticate": 'Basic realm="GitLab"'}
        )
    if project and (project.visibility != "private" or token.job_of is project):
        return None
    if not project or token.job_of or not project.role(token.user):
        return _text(404, "The project you were looking for could not be found.")
    if project.role(token.user) < REPORTER:
        return _text(403, "You are not allowed to download code from this project.")
    return None


def _text(status: int, text: str, headers=None) -> Response:
    return Response(text.encode(), status, {"Content-Type": "text/plain"} | (headers or {}))
