"""Pipelines, jobs and commit statuses on the GitLab test server.

pipeline = add_pipeline(mr, "running", jobs=["success", "pending"])    # of the branch's head
add_pipeline(mr, "success", source="merge_request_event", event="merged_result")
job = gitlab.tokens[mr.ci_variables()["CI_JOB_TOKEN"]].job              # running; job.pipeline
job.status = "success"                                                  # its token is now refused
mr.head_pipeline.statuses, project.protected_branches.add("release")
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tests.servers.gitlab_mr import MergeRequest
from tests.servers.gitlab_notes import DEVELOPER, MAINTAINER, User
from tests.servers.gitlab_routes import MR, PROJECT, route
from tests.servers.loopback import Refusal, Response

if TYPE_CHECKING:
    from tests.servers.gitlab import Project

_OPEN = ("pending", "running")


@dataclass
class Status:
    id: int
    name: str
    author: User
    created_at: str
    status: str = "created"
    description: str | None = None
    target_url: str | None = None


@dataclass(eq=False, repr=False)
class Pipeline:
    id: int
    project: "Project"
    sha: str
    ref: str
    created_at: str
    status: str = "running"
    source: str = "push"
    jobs: list[str] = field(default_factory=list)  # their statuses
    mr: MergeRequest | None = None  # that it was started for
    head: str | None = None  # the source branch's commit, where `sha` is a merge with the target
    statuses: list[Status] = field(default_factory=list)  # oldest first

    def payload(self) -> dict:
        url = f"{self.project.url}/-/pipelines/{self.id}"
        names = ("id", "sha", "ref", "status", "source", "created_at")
        plain = {name: getattr(self, name) for name in names}
        return plain | {"project_id": self.project.id, "web_url": url}


@dataclass
class Job:
    id: int
    pipeline: Pipeline
    status: str = "running"


def start_pipeline(project: "Project", sha: str, ref: str, **fields) -> Pipeline:
    pipeline = Pipeline(project.server.next_id(), project, sha, ref, project.server.now(), **fields)
    project.pipelines.append(pipeline)
    project.server.hooks.pipeline(pipeline)
    return pipeline


def add_pipeline(
    mr: MergeRequest, status: str, source="push", jobs=(), event="detached", in_parent=False
) -> Pipeline:
    """A fork's runs in the fork, with its branch as the ref, unless `in_parent`."""
    project, sha, ref = mr.source_project, mr.head, mr.source
    if source == "merge_request_event":
        sha = mr.project.repo.sha(mr.pipeline_ref(event))
        if in_parent or project is mr.project:
            project, ref = mr.project, mr.pipeline_ref(event)
    fields = {"status": status, "source": source, "jobs": list(jobs), "mr": mr, "head": mr.head}
    return start_pipeline(project, sha, ref, **fields)


def _may_read(call, project: "Project") -> bool:
    return project.visibility != "private" or bool(project.role(call.user))


def _pipeline(call) -> Pipeline:
    for pipeline in call.project.pipelines:
        if str(pipeline.id) == call.parts["pipeline"]:
            return pipeline
    raise Refusal(404, "404 Not found")


@route("GET", MR + "/pipelines")
def pipelines(call):
    return call.page([one.payload() for one in call.mr.pipelines if _may_read(call, one.project)])


@route("GET", PROJECT + "/pipelines/:pipeline")
def pipeline(call):
    return _pipeline(call).payload()


@route("GET", PROJECT + "/pipelines/:pipeline/jobs")
def jobs(call):
    return call.page([{"status": status} for status in _pipeline(call).jobs])


@route("GET", "/job", job_token=True)
def own_job(call):
    if not (job := call.token.job):
        raise Refusal(404, "404 Job Not Found")
    run = job.pipeline
    return {
        "id": job.id,
        "status": job.status,
        "stage": "test",
        "name": "review",
        "ref": run.ref,
        "tag": False,
        "user": call.user.payload(),
        "commit": _commit((run.mr or run).project, run.sha),
        "pipeline": run.payload(),
        "web_url": f"{run.project.url}/-/jobs/{job.id}",
        "project": {"ci_job_token_scope_enabled": False},
    }


def _status(pipeline: Pipeline, status: Status) -> dict:
    place = {"sha": pipeline.sha, "ref": pipeline.ref}
    place |= {"pipeline_id": pipeline.id} if pipeline.project.server.version != "15.4.0" else {}
    return vars(status) | place | {"author": status.author.payload()}


@route("GET", PROJECT + "/repository/commits/:sha")
def commit(call):
    return _commit(call.project, call.commit(call.parts["sha"]))


def _commit(project: "Project", sha: str) -> dict:
    return {"id": sha, "parent_ids": project.repo.git("rev-parse", f"{sha}^@").split()}


@route("GET", PROJECT + "/repository/commits/:sha/statuses")
def statuses(call):
    """Of each name in each pipeline the latest, unless `all`."""
    sha, given, rows = call.commit(call.parts["sha"]), call.params, []
    for one in call.project.pipelines:
        if one.sha == sha and given.get("ref", one.ref) == one.ref:
            shown = one.statuses if given.get("all") else {s.name: s for s in one.statuses}.values()
            rows += [_status(one, s) for s in shown if given.get("name", s.name) == s.name]
    return call.page(rows)


@route("POST", PROJECT + "/statuses/:sha", role=DEVELOPER)
def set_status(call):
    """By app/services/ci/create_commit_status_service.rb."""
    project, given, state = call.project, call.params, call.required("state")
    if state not in (*_OPEN, "success", "failed", "canceled", "skipped"):
        raise Refusal(400, {"error": "state does not have a valid value"})
    for name in ("description", "target_url"):
        if len(given.get(name) or "") > 255:
            raise Refusal(400, {"message": {name: ["is too long (maximum is 255 characters)"]}})
    pipeline = _pipeline_for_status(call)
    branch = pipeline.mr.source if pipeline.mr else pipeline.ref
    if branch in project.protected_branches and project.role(call.user) < MAINTAINER:
        raise Refusal(403)
    name = given.get("name", "default")
    own = (s for s in pipeline.statuses if (s.name, s.author) == (name, call.user))
    status = next((s for s in own if s.status in _OPEN), None)
    if status and (state == "pending" or state == status.status):
        event = "enqueue" if state == "pending" else "run"
        raise Refusal(400, f"Cannot transition status via :{event} from :{status.status}")
    if not status:
        status = Status(call.server.next_id(), name, call.user, call.server.now())
        pipeline.statuses.append(status)
    status.status = state
    vars(status).update({key: given[key] for key in ("description", "target_url") if key in given})
    if pipeline.source == "external":
        pipeline.status = state
    call.server.hooks.pipeline(pipeline)
    return Response(_status(pipeline, status), 201)


def _pipeline_for_status(call) -> Pipeline:
    project, given, sha = call.project, call.params, call.commit(call.parts["sha"])
    for one in project.pipelines[::-1]:
        wanted = (sha, given.get("ref", one.ref), int(given.get("pipeline_id", one.id)))
        if (one.sha, one.ref, one.id) == wanted:
            return one
    listing = ("branch", "--format=%(refname:short)", "--contains", sha)
    if not (ref := given.get("ref") or project.repo.git(*listing).partition("\n")[0]):
        raise Refusal(404, "404 References for commit Not Found")
    return start_pipeline(project, sha, ref, source="external")
