"""The commit status lands where it gates, once."""

import pytest

from cr_core.errors import UsageError
from cr_core.gitlab.client import GitLab
from cr_core.settings import Settings
from cr_job.forges.gitlab.commit_status import set_status, subject_of
from tests.servers.gitlab import CURRENT, DEVELOPER, OLDEST, REPORTER
from tests.servers.gitlab_pipelines import add_pipeline


@pytest.fixture
def mr(gitlab, repo):
    repo.commit({"a.py": "x = 1\n"})
    project = gitlab.add_project(repo)
    project.members[gitlab.bot] = DEVELOPER
    return project.open_mr({"a.py": "x = 2\n"})


@pytest.fixture
def post(gitlab):
    client = GitLab(Settings(gitlab_url=gitlab.url, gitlab_token=gitlab.token))

    def post(mr, state, text="Reviewed", head=None):
        subject = subject_of(mr.payload() | {"sha": head or mr.head})
        return set_status(client, mr.project.id, mr.iid, subject, state, text, mr.url)

    return post


def states(pipeline):
    return [status.status for status in pipeline.statuses]


@pytest.mark.parametrize("version", [OLDEST, CURRENT])
@pytest.mark.parametrize("event", ["detached", "merged_result", "merge_train"])
def test_it_follows_the_head_pipeline_and_is_not_repeated(gitlab, mr, post, event, version):
    gitlab.version = version
    post(mr, "failed")
    assert (mr.head_pipeline.source, mr.head_pipeline.status) == ("external", "failed")
    for _ in range(2):
        pipeline = add_pipeline(mr, "running", "merge_request_event", event=event)
        post(mr, "failed")
        post(mr, "failed")
        assert states(pipeline) == ["failed"]
    assert len(gitlab.writes) == 3


@pytest.mark.parametrize("event", ["detached", "merged_result", "merge_train"])
def test_one_pushs_verdict_never_goes_on_another(mr, post, event):
    pipeline, old = add_pipeline(mr, "success", "merge_request_event", event=event), mr.head
    mr.push({"a.py": "x = 3\n"})
    assert not post(mr, "success", head=old)
    assert post(mr, "running")
    assert not pipeline.statuses and mr.head_pipeline.sha == mr.head


def test_repeats_conflicts_and_a_lost_answer(gitlab, mr, post):
    pipeline = add_pipeline(mr, "running")
    for state, text in [("pending", "a"), ("pending", "b"), ("running", "c"), ("running", "d")]:
        post(mr, state, text)
    gitlab.inject("409", "POST")
    gitlab.inject("500-after", "POST", nth=2)
    post(mr, "success", "x" * 300)
    assert states(pipeline) == ["success"]


def test_a_role_that_is_too_low_is_named(gitlab, mr, post, tmp_path):
    forked = mr.project.open_mr({"b.py": "b\n"}, fork=mr.project.fork(tmp_path / "fork"))
    with pytest.raises(UsageError, match="in the fork"):
        post(forked, "success")
    in_parent = add_pipeline(forked, "running", "merge_request_event", in_parent=True)
    post(forked, "success")
    assert states(in_parent) == ["success"]
    mr.project.members[gitlab.bot] = REPORTER
    with pytest.raises(UsageError, match="Developer"):
        post(mr, "success")
