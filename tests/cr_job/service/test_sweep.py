"""The running service with no hook at all, and with the commit status as its gate."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from tests.servers import gitlab_mr
from tests.servers.gitlab import DEVELOPER
from tests.servers.gitlab_pipelines import add_pipeline
from tests.service import SECRET, is_reviewed, summaries

SETTINGS = {"CR_HOOK_SECRET": None, "CR_SWEEP_SECONDS": "0.3", "CR_COMMIT_STATUS": "true"}
FAULTY, SOUND = {"a.py": "share = total / count\n"}, {"a.py": "share = total / 2\n"}


def gated_project(site, **options):
    project = site.project({".review/config.yml": "fail_on: high\n"}, hooked=False, **options)
    project.members[site.gitlab.bot] = DEVELOPER
    return project


def status(mr):
    statuses = mr.head_pipeline.statuses if mr.head_pipeline else []
    return statuses[-1].status if statuses else None


def after_sweeps(site, count=2):
    for _ in range(count):
        last = site.service.metric("cr_last_sweep_timestamp_seconds")
        site.service.wait_for(
            lambda last=last: site.service.metric("cr_last_sweep_timestamp_seconds") > last
        )
        site.settle()


def use_up_retries(site):
    """As a day of waiting would. Twice, since a run that was under way may set another."""
    for _ in range(2):
        with closing(sqlite3.connect(site.service.folder / "data/cr-job/queue.sqlite")) as queue:
            queue.execute("UPDATE cr_job_merge_requests SET due_at = NULL")
            queue.execute("UPDATE cr_job_merge_requests SET failures = 99 WHERE failures > 0")
            queue.commit()
        after_sweeps(site)


def test_the_sweep_alone_keeps_a_merge_request_reviewed_and_then_goes_quiet(site):
    site.gitlab.clock = datetime.now(UTC) - timedelta(days=30)
    abandoned = gated_project(site).open_mr(FAULTY)
    site.gitlab.clock = None
    outside = gated_project(site, group="other").open_mr(FAULTY)
    mr = gated_project(site).open_mr(FAULTY)
    site.service.wait_for(lambda: is_reviewed(mr) and status(mr) == "failed")
    mr.push(SOUND)
    site.service.wait_for(lambda: is_reviewed(mr) and status(mr) == "success")
    assert not (abandoned.notes or outside.notes)

    after_sweeps(site)
    site.gitlab.requests.clear()
    after_sweeps(site)
    paths = {request.path for request in site.gitlab.requests}
    assert paths == {"/api/v4/groups/acme/merge_requests"}


def test_the_status_is_pending_meanwhile_and_failed_if_the_review_is_incomplete(site):
    seen = []
    site.model.respond = lambda chat: seen.append(status(mr)) or "not JSON"
    mr = gated_project(site).open_mr(SOUND)
    site.service.wait_for(lambda: summaries(mr) and status(mr) == "failed")
    assert seen[0] == "pending"
    site.model.respond = site.model.review
    site.service.wait_for(lambda: status(mr) == "success")


@pytest.mark.parametrize("is_incomplete", [True, False])
def test_a_new_pipeline_gets_the_failed_status_with_no_retry_due(site, is_incomplete):
    if is_incomplete:
        site.model.respond = lambda chat: "not JSON"
    mr = gated_project(site).open_mr(FAULTY)
    site.service.wait_for(lambda: summaries(mr) and status(mr) == "failed")
    use_up_retries(site)

    add_pipeline(mr, "success")
    site.service.wait_for(lambda: status(mr) == "failed")

    own_requests = f"GET .*/{mr.project.id}/merge_requests.*"
    assert site.gitlab.sent(own_requests)
    mr.close()
    after_sweeps(site)
    site.gitlab.requests.clear()
    after_sweeps(site)
    assert not site.gitlab.sent(own_requests)


def test_a_run_that_edits_its_summary_each_time_does_not_start_the_next(site, monkeypatch):
    """The author's own skip label does not count, and with it no stored review is reused."""
    monkeypatch.setattr(gitlab_mr, "TOUCH_SECONDS", 0)  # as the sweep's minute is shortened
    project = gated_project(site)
    project.repo.commit({".review/config.yml": "fail_on: high\nskip_label: skip\n"})
    mr = project.open_mr(SOUND, labels=["skip"])
    site.service.wait_for(lambda: is_reviewed(mr))
    after_sweeps(site, 4)
    before = site.service.metric("cr_runs_total")
    after_sweeps(site, 4)
    assert site.service.metric("cr_runs_total") == before


def test_a_date_in_the_future_does_not_blind_the_sweep(site):
    imported = gated_project(site).open_mr(SOUND)
    imported.updated_at = "2099-01-01T00:00:00.000Z"
    after_sweeps(site)
    mr = gated_project(site).open_mr(SOUND)
    after_sweeps(site)
    imported.close()
    assert is_reviewed(mr)


def test_with_no_secret_set_no_hook_is_taken(site):
    for headers in ({}, {"X-Gitlab-Token": ""}, {"X-Gitlab-Token": SECRET}):
        answer = site.service.http.post("/hook", json={}, headers=headers)
        assert answer.status_code == 403 and "CR_HOOK_SECRET" in answer.text


def test_a_second_service_cannot_share_the_sqlite_queue(site, cli):
    second = cli("cr-job", "serve", "--port", "0", env=site.service.env)
    assert second.returncode == 2 and "CR_QUEUE_URL" in second.stderr


def test_it_does_not_start_without_its_projects(site, cli):
    result = cli("cr-job", "serve", env=site.service.env | {"CR_PROJECTS": None})
    assert result.returncode == 2 and "CR_PROJECTS" in result.stderr


def test_it_does_not_start_without_a_cache(site, cli, tmp_path):
    (tmp_path / "file").touch()
    result = cli("cr-job", "serve", env=site.service.env | {"XDG_CACHE_HOME": tmp_path / "file"})
    assert result.returncode == 2 and "XDG_CACHE_HOME" in result.stderr
