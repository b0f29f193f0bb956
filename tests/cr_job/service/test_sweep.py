"""The running service with no hook at all, and with the commit status as its gate."""

from datetime import UTC, datetime, timedelta

from tests.servers import gitlab_mr
from tests.servers.gitlab import DEVELOPER
from tests.service import SECRET, is_reviewed, summaries

SETTINGS = {"CR_HOOK_SECRET": None, "CR_SWEEP_SECONDS": "0.3", "CR_COMMIT_STATUS": "true"}
FAULTY, SOUND = {"a.py": "share = total / count\n"}, {"a.py": "share = total / 2\n"}


def gated_project(site, **options):
    project = site.project({".review/config.yml": "fail_on: high\n"}, hooked=False, **options)
    project.members[site.gitlab.bot] = DEVELOPER
    return project


def status(mr):
    return mr.head_pipeline and mr.head_pipeline.statuses[-1].status


def after_sweeps(site, count=2):
    for _ in range(count):
        last = site.service.metric("cr_last_sweep_timestamp_seconds")
        site.service.wait_for(
            lambda last=last: site.service.metric("cr_last_sweep_timestamp_seconds") > last
        )
        site.settle()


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
