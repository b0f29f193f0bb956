"""A GitLab that refuses what the real one refuses, backed by real git repositories.

repo.commit({"a.py": "x = 1\\n"})
project = gitlab.add_project(repo)                      # acme/shop/api
mr = project.open_mr({"a.py": "x = 2\\n"})               # or source="a branch of the repo"
reviewer = project.member("reviewer")                   # gitlab.user(name) is no member
cli("cr-job", "review", "--mr", mr.url, "--post", env=gitlab.env)
assert not (gitlab.quick_actions or gitlab.mentions or gitlab.images)

`gitlab.bot` owns `gitlab.token` and is a Reporter of every project. See gitlab_mr.py for merge
requests, gitlab_notes.py for threads, gitlab_pipelines.py, gitlab_hooks.py, gitlab_git.py,
gitlab_issues.py, gitlab_fleet.py for many projects, gitlab_routes.py to add routes, and loopback.py
for faults and the request log. Set `gitlab.clock` to a datetime to make things happen in the past,
and `gitlab.version` to "15.4.0" to be served as by that release.
"""

import itertools
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import unquote

from tests.repos import Files, Repo
from tests.servers import gitlab_archive  # noqa: F401  (adds its route)
from tests.servers.gitlab_git import GIT, serve_git
from tests.servers.gitlab_hooks import Hooks
from tests.servers.gitlab_issues import Issue
from tests.servers.gitlab_markdown import Effects
from tests.servers.gitlab_mr import MergeRequest, seconds_between
from tests.servers.gitlab_notes import DEVELOPER, GUEST, MAINTAINER, REPORTER, User
from tests.servers.gitlab_pipelines import Job, Pipeline, add_pipeline, start_pipeline
from tests.servers.gitlab_routes import ROUTES, Call, Route
from tests.servers.loopback import Refusal, Request, Server

__all__ = ["DEVELOPER", "GUEST", "MAINTAINER", "REPORTER", "GitLabServer", "Project", "Token"]

OLDEST, CURRENT = "15.4.0", "19.7.0"


@dataclass
class Token:
    user: User
    scopes: tuple[str, ...] = ("api",)
    expires_at: str | None = None  # a date
    job_of: "Project | None" = None  # set for a CI_JOB_TOKEN
    job: Job | None = None


@dataclass(eq=False, repr=False)
class Project:
    server: "GitLabServer"
    id: int
    path: str
    repo: Repo
    default_branch: str = "main"
    threads_block_merging: bool = False
    resolves_outdated_threads: bool = False
    skipped_pipelines_pass: bool = False
    max_compared_files: int = 1000
    visibility: str = "private"
    access_levels: dict[str, str] = field(default_factory=dict)  # by feature, where not "enabled"
    members: dict[User, int] = field(default_factory=dict)
    mrs: list[MergeRequest] = field(default_factory=list)
    issues: list[Issue] = field(default_factory=list)
    external_tracker: bool = False
    pipelines: list[Pipeline] = field(default_factory=list)  # oldest first
    protected_branches: set[str] = field(default_factory=set)  # only Maintainers push to these
    archived: bool = False
    last_activity_at: str = ""

    @property
    def url(self) -> str:
        return f"{self.server.url}/{self.path}"

    def member(self, username: str, role=DEVELOPER) -> User:
        self.members[user := self.server.user(username)] = role
        return user

    def role(self, user: User) -> int:
        return self.members.get(user, 0)

    def rename(self, path: str) -> None:
        """Git still serves it at the old path, until another project takes that."""
        self.server.moved[self.path], self.path = self, path

    def note_activity(self, now: str) -> None:
        """GitLab records it at most once an hour."""
        if seconds_between(self.last_activity_at, now) > 3600:
            self.last_activity_at = now

    def anyone_may_pull(self) -> bool:
        is_opened = self.access_levels.get("package_registry") == "public"
        return self.visibility == "public" or (is_opened and self.server.is_at_least(15, 7))

    def fork(self, folder: Path, path="outsider/api") -> "Project":
        """The bot is no member of it."""
        fork = self.server.add_project(self.repo.clone(folder), path)
        fork.members.clear()
        return fork

    def open_mr(
        self, files: Files | None = None, source=None, target=None, author=None, fork=None, **fields
    ) -> MergeRequest:
        """`files` are committed to `source`, which starts at `target` if it is new."""
        iid, origin, server = len(self.mrs) + 1, fork or self, self.server
        source, target = source or f"feature-{iid}", target or self.default_branch
        if not origin.repo.find(f"refs/heads/{source}"):
            origin.repo.git("branch", source, target)
        author = author or origin.member("outsider" if fork else "author")
        mr = MergeRequest(
            self, origin, server.next_id(), iid, author, source, target, server.now(), **fields
        )
        mr.push(files)
        self.mrs.append(mr)
        server.hooks.merge_request(mr, author, "open")
        return mr

    def ci_variables(self, mr=None, **options) -> dict[str, str]:
        """Those of a running job in a new pipeline: `mr`'s, or else the default branch's."""
        server, job, branch = self.server, self.server.next_id(), self.default_branch
        if mr:
            pipeline = add_pipeline(mr, "running", "merge_request_event", **options)
        else:
            pipeline = start_pipeline(self, self.repo.find(branch) or "", branch)
        token = server.add_token(server.user("author"), job_of=self, job=Job(job, pipeline))
        variables = {
            "CI": "true",
            "GITLAB_CI": "true",
            "CI_SERVER_URL": server.url,
            "CI_SERVER_VERSION_MAJOR": server.version.partition(".")[0],
            "CI_API_V4_URL": f"{server.url}/api/v4",
            "CI_PROJECT_ID": str(self.id),
            "CI_PROJECT_PATH": self.path,
            "CI_PROJECT_URL": self.url,
            "CI_DEFAULT_BRANCH": self.default_branch,
            "CI_COMMIT_REF_NAME": self.default_branch,
            "CI_COMMIT_SHA": pipeline.sha,
            "CI_PIPELINE_SOURCE": pipeline.source,
            "CI_PIPELINE_ID": str(pipeline.id),
            "CI_JOB_ID": str(job),
            "CI_JOB_URL": f"{self.url}/-/jobs/{job}",
            "CI_JOB_TOKEN": token,
        }
        return variables | (
            {"CI_SERVER_TLS_CA_FILE": str(server.ca_file)} if server.ca_file else {}
        )

    def payload(self) -> dict:
        features = ["repository", "merge_requests", "issues"]
        features += ["package_registry"] if self.server.version == CURRENT else []
        levels = {f"{f}_access_level": self.access_levels.get(f, "enabled") for f in features}
        return levels | {
            "id": self.id,
            "path": self.path.rpartition("/")[2],
            "path_with_namespace": self.path,
            "web_url": self.url,
            "default_branch": self.default_branch,
            "visibility": self.visibility,
            "archived": self.archived,
            "http_url_to_repo": f"{self.url}.git",
            "last_activity_at": self.last_activity_at,
            "only_allow_merge_if_all_discussions_are_resolved": self.threads_block_merging,
            "allow_merge_on_skipped_pipeline": self.skipped_pipelines_pass,
            "resolve_outdated_diff_discussions": self.resolves_outdated_threads,
        }


class GitLabServer(Server):
    def __init__(self, sub_path="", tls: Path | None = None) -> None:
        super().__init__(tls)
        self.sub_path, self.url = sub_path, self.origin + sub_path
        self.version = CURRENT
        self.link_origin: str | None = None  # where next links point, as behind a proxy
        self.max_per_page = 100
        self.max_note_bytes = 1_048_576  # an administrator's setting, in recent versions
        self.clock: datetime | None = None
        self.users: dict[str, User] = {}
        self.tokens: dict[str, Token] = {}
        self.projects: list[Project] = []
        self.moved: dict[str, Project] = {}  # by a former path
        self.hooks = Hooks(self)
        self.effects: list[tuple[User, Effects]] = []  # of every note written or edited
        self.next_id = itertools.count(101).__next__
        self.bot = self.user("project_1_bot_5f3a", bot=True)
        self.token = self.add_token(self.bot)

    @property
    def env(self) -> dict[str, str]:
        return {"CR_GITLAB_URL": self.url, "CR_GITLAB_TOKEN": self.token}

    @property
    def writes(self) -> list[Request]:
        return self.sent(r"^(POST|PUT|DELETE) .*/api/v4/")

    @property
    def quick_actions(self) -> list[str]:
        """Those that the bot's notes ran; likewise `mentions`, `images` and `links`."""
        return self._caused("commands")

    mentions = property(lambda self: self._caused("mentions"))
    images = property(lambda self: self._caused("images"))
    links = property(lambda self: self._caused("links"))

    def is_at_least(self, major: int, minor: int) -> bool:
        return tuple(map(int, self.version.split(".")[:2])) >= (major, minor)

    def is_too_long(self, note: str) -> bool:
        if self.version == OLDEST:
            return len(note) > 1_000_000
        return len(note.encode()) > self.max_note_bytes

    def now(self) -> str:
        if self.clock:
            self.clock += timedelta(seconds=1)
        moment = (self.clock or datetime.now(UTC)).astimezone(UTC)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def user(self, username: str, bot=False) -> User:
        return self.users.setdefault(username, User(self.next_id(), username, bot))

    def add_token(self, user: User | None = None, **details) -> str:
        """`details` are Token's fields."""
        value = "-".join(["glcbt" if "job_of" in details else "glpat", f"t3St{self.next_id():016}"])
        self.tokens[value] = Token(user or self.bot, **details)
        return value

    def add_project(self, repo: Repo, path="acme/shop/api", **fields) -> Project:
        project = Project(self, self.next_id(), path, repo, **fields)
        project.members[self.bot] = REPORTER
        project.last_activity_at = self.now()
        self.projects.append(project)
        return project

    def find_project(self, name: str) -> Project | None:
        return next((p for p in self.projects if name.lower() in (str(p.id), p.path.lower())), None)

    def answer(self, request: Request):
        if request.path.startswith(self.sub_path):
            if request.matches(GIT):
                return serve_git(self, request)
            method = "GET" if request.method == "HEAD" else request.method
            for route in ROUTES:
                match = route.pattern.fullmatch(request.path.removeprefix(self.sub_path))
                if match and route.method == method and self.is_at_least(*route.since):
                    parts = {name: unquote(part) for name, part in match.groupdict().items()}
                    with self.lock:
                        return route.handler(self._authorize(request, route, parts))
        raise Refusal(404, {"error": "404 Not Found"})

    def _caused(self, kind: str) -> list[str]:
        return [item for user, did in self.effects if user.bot for item in getattr(did, kind)]

    def _authenticate(self, request: Request, route: Route) -> Token:
        headers = request.headers
        bearer = headers.get("Authorization", "").removeprefix("Bearer ")
        token = self.tokens.get(headers["JOB-TOKEN"] or headers["PRIVATE-TOKEN"] or bearer)
        if not token or (token.job_of and not route.job_token):
            raise Refusal(401)
        if headers["JOB-TOKEN"] and not token.job_of:
            raise Refusal(401)
        if token.job and token.job.status != "running":
            raise Refusal(401)
        if token.expires_at and token.expires_at <= datetime.now(UTC).date().isoformat():
            raise Refusal(401, {"error": "invalid_token", "error_description": "Token is expired."})
        enough = {"api"} if route.writes else {"api", "read_api"}
        if not (enough & set(token.scopes) or request.path.endswith("_tokens/self")):
            raise Refusal(403, {"error": "insufficient_scope", "scope": " ".join(sorted(enough))})
        return token

    def _authorize(self, request: Request, route: Route, parts: dict[str, str]) -> Call:
        is_stranger = not any(map(request.headers.get, ("JOB-TOKEN", "PRIVATE-TOKEN")))
        project = self.find_project(parts.get("project", ""))
        if is_stranger and project and route.is_open and route.is_open(project):
            return Call(self, request, None, parts, project)
        call = Call(self, request, self._authenticate(request, route), parts)
        if "project" in parts:
            call.project = project
            if call.token.job_of:
                role = DEVELOPER if call.token.job_of is project else 0
            else:
                role = project.role(call.user) if project else 0
            if project and not call.token.job_of and "/repository/" in request.path:
                role = max(role, 0 if project.visibility == "private" else REPORTER)
            if not role:
                raise Refusal(404, "404 Project Not Found")
            if role < route.role:
                raise Refusal(403)
        if "iid" in parts:
            call.mr = next((mr for mr in call.project.mrs if str(mr.iid) == parts["iid"]), None)
            if not call.mr:
                raise Refusal(404, "404 Not found")
        return call
