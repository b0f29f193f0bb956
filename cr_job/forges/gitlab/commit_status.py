"""The review's verdict as a commit status, which "Pipelines must succeed" turns into a gate."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, Literal

from cr_core.errors import GitLabError, Setback, UsageError
from cr_core.gitlab.client import GitLab, project_route
from cr_core.hashing import digest

State = Literal["pending", "running", "success", "failed", "canceled"]

MAX_CHARACTERS = 255  # of a description or a URL
ROLE_HELP = (
    "a commit status needs the Developer role in the project that runs the pipeline, "
    "and on a protected branch the right to push or merge"
)


def subject_of(mr: Mapping[str, Any], is_skipped: bool = False) -> str:
    """What a verdict is about. The target branch decides both the diff and the gate."""
    marks = (mr.get("draft"), mr.get("labels")) if is_skipped else ()
    return digest(mr["sha"], mr["target_branch"], *marks)


def is_about(subject: str, mr: Mapping[str, Any]) -> bool:
    return subject in (subject_of(mr), subject_of(mr, is_skipped=True))


def head_pipeline_id(mr: Mapping[str, Any]) -> int:
    """0 if it has none."""
    return int((mr.get("head_pipeline") or {}).get("id", 0))


def set_status(
    gitlab: GitLab,
    project_id: int,
    iid: int,
    subject: str,
    state: State,
    description: str,
    url: str | None,
) -> bool:
    """Safe to repeat; repeat it when the merge request gets a new pipeline.

    False if the verdict is not about the merge request as it is now. Raises UsageError if the
    token's role is too low.
    """
    mr = gitlab.get(f"{project_route(project_id)}/merge_requests/{iid}")
    if not (mr["sha"] and is_about(subject, mr)):
        return False
    name = f"cr-job/review !{iid}"  # merge requests of one branch share its pipeline
    fields: dict[str, Any] = {"name": name, "description": description[:MAX_CHARACTERS]}
    if pipeline := _head_pipeline(gitlab, mr):
        project, sha = pipeline["project_id"], pipeline["sha"]
        fields |= {"ref": pipeline["ref"], "pipeline_id": pipeline["id"]}
    else:  # GitLab makes a pipeline of the status alone, which counts only on the source branch
        project, sha = mr["source_project_id"] or project_id, mr["sha"]
        fields["ref"] = mr["source_branch"]
    if url and len(url) <= MAX_CHARACTERS:
        fields["target_url"] = url

    def post_unless_set() -> None:
        """Each post fires a pipeline hook, which brings the service here again."""
        route = f"{project_route(project)}/repository/commits/{sha}/statuses"
        statuses = gitlab.pages(route, name=name, ref=fields["ref"])
        own = (status for status in statuses if not pipeline or _is_in(status, pipeline))
        last = max(own, key=lambda status: status["id"], default=None)
        if last and (last["status"], last["description"] or "") == (state, fields["description"]):
            return
        try:
            gitlab.post(f"{project_route(project)}/statuses/{sha}", fields | {"state": state})
        except GitLabError as error:
            if error.status == 409:  # another status of this commit is being written
                raise error.after(Setback.BUSY) from None
            is_under_way = state in ("pending", "running") and "Cannot transition" in str(error)
            if not is_under_way:
                raise

    try:
        gitlab.patience.call(post_unless_set)
    except GitLabError as error:
        if error.status in (403, 404):
            where = "the fork" if project != project_id else f"project {project}"
            raise UsageError(f"cannot set a status in {where}: {ROLE_HELP} ({error})") from error
        raise
    return True


def _head_pipeline(gitlab: GitLab, mr: dict[str, Any]) -> dict[str, Any] | None:
    """None until the last push has a pipeline. GitLab still names that of the push before."""
    pipeline: dict[str, Any] | None = mr.get("head_pipeline")
    refs = f"refs/merge-requests/{mr['iid']}"
    if not pipeline or pipeline["sha"] == mr["sha"]:
        return pipeline
    if pipeline["ref"] == f"{refs}/train":  # its commit may be a squashed or rebased copy
        return pipeline if _is_after_last_push(gitlab, pipeline, mr) else None
    if pipeline["ref"] != f"{refs}/merge":
        return None
    merge = gitlab.get(f"{project_route(mr['project_id'])}/repository/commits/{pipeline['sha']}")
    return pipeline if mr["sha"] in merge["parent_ids"] else None


def _is_after_last_push(gitlab: GitLab, pipeline: dict[str, Any], mr: dict[str, Any]) -> bool:
    route = f"{project_route(mr['project_id'])}/merge_requests/{mr['iid']}/versions"
    return _created(pipeline) >= _created(gitlab.get(route, per_page=1)[0])


def _is_in(status: dict[str, Any], pipeline: dict[str, Any]) -> bool:
    if "pipeline_id" in status:
        return bool(status["pipeline_id"] == pipeline["id"])
    return _created(status) >= _created(pipeline)  # older versions do not name the pipeline


def _created(record: dict[str, Any]) -> datetime:
    return datetime.fromisoformat(record["created_at"])
