"""`cr-job await-branch`"""

from functools import partial

import typer

from cr_core.errors import ExitCode, UsageError
from cr_core.gitlab.client import GitLab
from cr_core.settings import load_settings
from cr_job.app.service_client import ServiceClient
from cr_job.forges.gitlab.branch_pipeline import branch_pipeline_passes, read_branch_pipeline


def await_branch() -> None:
    settings = load_settings()
    ci = settings.ci
    head = ci.merge_request_source_branch_sha or ci.commit_sha
    if not (ci.merge_request_project_id and ci.merge_request_iid and head):
        raise UsageError("await-branch runs only in a merge request's pipeline")
    project, iid = ci.merge_request_project_id, ci.merge_request_iid
    if settings.service_url:
        passes = branch_pipeline_passes(ServiceClient(settings, ci.last_moment()).branch_pipeline)
    else:
        read = partial(read_branch_pipeline, GitLab(settings), project, iid, head)
        passes = branch_pipeline_passes(read)
    if not passes:
        raise typer.Exit(ExitCode.GATE_TRIPPED)
