"""The review's pipeline does not hide a failure of the branch's own."""

from types import SimpleNamespace

import pytest

from cr_core.errors import GitLabError
from cr_core.gitlab.client import GitLab
from cr_core.settings import Settings
from cr_job.forges.gitlab import branch_pipeline
from tests.servers.gitlab_pipelines import add_pipeline


@pytest.fixture
def mr(gitlab, repo):
    repo.commit({"a.py": "x = 1\n"})
    mr = gitlab.add_project(repo).open_mr({"a.py": "x = 2\n"})
    add_pipeline(mr, "running", source="merge_request_event")
    return mr


@pytest.fixture
def passes(gitlab, mr, monkeypatch):
    """Each of `changes` is applied to `pipeline` during one wait."""

    def run(pipeline=None, *changes):
        steps = iter(changes)
        clock = SimpleNamespace(sleep=lambda _: vars(pipeline).update(next(steps)))
        monkeypatch.setattr(branch_pipeline, "time", clock)
        client = GitLab(Settings(gitlab_url=gitlab.url, gitlab_token=gitlab.token))
        return branch_pipeline.branch_pipeline_passes(
            lambda: branch_pipeline.read_branch_pipeline(client, mr.project.id, mr.iid, mr.head)
        )

    return run


@pytest.mark.parametrize("status", ["success", "failed", "canceled", "manual", "skipped"])
def test_it_ends_as_the_branchs_pipeline_does(mr, passes, status):
    pipeline = add_pipeline(mr, "created")
    assert passes(pipeline, {"status": "running"}, {"status": status}) == (status == "success")


def test_a_skipped_pipeline_passes_where_the_project_says_so(mr, passes):
    mr.project.skipped_pipelines_pass = True
    assert passes(add_pipeline(mr, "skipped"))


def test_only_the_newest_pipeline_of_this_commit_counts(mr, passes):
    add_pipeline(mr, "failed")
    mr.push({"a.py": "x = 3\n"})
    assert passes(), "this commit has none"
    add_pipeline(mr, "success")
    add_pipeline(mr, "failed", source="web")
    assert not passes()


def test_it_gives_up_a_runner_that_the_branch_may_need(mr, passes):
    long_wait = [{}] * branch_pipeline.MAX_STARVED_POLLS
    busy = add_pipeline(mr, "running", jobs=["running", "pending"])
    assert passes(busy, *long_wait, {"status": "success"})
    with pytest.raises(GitLabError, match="waiting for a runner"):
        passes(add_pipeline(mr, "running", jobs=["success", "pending"]), *long_wait)


def test_the_command_takes_the_branchs_head_not_the_merge_commit(gitlab, mr, cli):
    add_pipeline(mr, "failed")
    env = gitlab.env | mr.ci_variables("merged_result")
    assert cli("cr-job", "await-branch", env=env).returncode == 1
    assert cli("cr-job", "await-branch", env=gitlab.env).returncode == 2
