"""A job token opens its own merge request and no other."""

import pytest

from cr_core import secrets
from cr_core.errors import GitLabError
from cr_core.settings import Settings
from cr_job.forges.gitlab import job_token
from cr_job.forges.gitlab.job_token import TokenRefused, WrongMergeRequest, job_of
from tests.servers.gitlab_pipelines import add_pipeline
from tests.servers.loopback import ALWAYS


@pytest.fixture
def mr(gitlab, repo):
    repo.commit({"a.py": "x = 1\n"})
    return gitlab.add_project(repo).open_mr({"a.py": "x = 2\n"})


@pytest.fixture
def ask(gitlab):
    settings = Settings(gitlab_url=gitlab.url, gitlab_token=gitlab.token)
    return lambda token, mr: job_of(settings, token, mr.project.id, mr.iid)


@pytest.mark.parametrize("event", ["detached", "merged_result", "merge_train"])
def test_a_job_of_the_merge_request_is_told_its_head(gitlab, mr, ask, event):
    variables, head = mr.ci_variables(event), mr.head
    mr.push({"a.py": "x = 3\n"})
    add_pipeline(mr, "running", "merge_request_event")
    token = variables["CI_JOB_TOKEN"]
    assert ask(token, mr) == (int(variables["CI_JOB_ID"]), None if "train" in event else head)
    assert not gitlab.sent("/job$")[0].headers["PRIVATE-TOKEN"]
    assert token not in secrets._own_secrets


@pytest.mark.parametrize("in_parent", [False, True])
def test_a_private_forks_job(mr, ask, tmp_path, in_parent):
    forked = mr.project.open_mr({"b.py": "b\n"}, fork=mr.project.fork(tmp_path / "fork"))
    token = forked.ci_variables(in_parent=in_parent)["CI_JOB_TOKEN"]
    assert ask(token, forked).head_sha == forked.head
    with pytest.raises(WrongMergeRequest):
        ask(token, mr)


def test_a_branch_named_like_the_merge_requests_ref(gitlab, mr, ask):
    other = mr.project.open_mr({"b.py": "b\n"})
    for variables in (mr.project.ci_variables(), other.ci_variables()):
        gitlab.tokens[variables["CI_JOB_TOKEN"]].job.pipeline.ref = mr.ref
        with pytest.raises(WrongMergeRequest):
            ask(variables["CI_JOB_TOKEN"], mr)


def test_what_is_no_running_jobs_token_costs_no_other_request(gitlab, mr, ask):
    ended = mr.ci_variables()["CI_JOB_TOKEN"]
    gitlab.tokens[ended].job.status = "success"
    for token in (ended, gitlab.token, "made-up", "", "a\nb", "令牌"):
        with pytest.raises(TokenRefused):
            ask(token, mr)
    assert gitlab.requests == gitlab.sent("/job$")


def test_an_outage_is_no_refusal(gitlab, mr, ask, monkeypatch):
    monkeypatch.setattr(job_token, "WAIT_SECONDS", 0)
    gitlab.inject("503", times=ALWAYS)
    with pytest.raises(GitLabError):
        ask(mr.ci_variables()["CI_JOB_TOKEN"], mr)
