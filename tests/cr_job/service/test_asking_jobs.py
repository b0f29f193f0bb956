"""The commands of a job that has no token, against the real service."""

import json

from tests.servers.gitlab_pipelines import add_pipeline


def in_job(cli, site, mr, *command, event="detached"):
    variables = mr.ci_variables(event) | {"CR_SERVICE_URL": site.service.url}
    return cli("cr-job", *command, env=variables)


def test_the_review_and_the_jobs_own_gate(site, cli):
    mr = site.project(hooked=False).open_mr({"a.py": "share = total / count\n"})
    result = in_job(cli, site, mr, "review", event="merged_result")
    assert result.returncode == 0 and "count may be zero" in result.stdout
    assert in_job(cli, site, mr, "review", "--fail-on=high").returncode == 1
    assert len(mr.threads) == 1


def test_settings_that_cannot_be_read_are_not_taken_for_no_gate(site, cli):
    project = site.project({".review/config.yml": "fail_on: hihg\n"}, hooked=False)
    result = in_job(cli, site, project.open_mr({"a.py": "x = 1\n"}), "review", "--json=-")
    assert result.returncode and ".review/config.yml" in result.stdout
    assert json.loads(result.stdout)["head_sha"] is None, "or the template would only warn"


def test_the_branchs_pipeline(site, cli, tmp_path):
    project = site.project(hooked=False)
    mr = project.open_mr({"a.py": "x = 1\n"})
    for status, code in (("failed", 1), ("success", 0)):
        add_pipeline(mr, status)
        assert in_job(cli, site, mr, "await-branch").returncode == code
    forked = project.open_mr({"b.py": "y = 1\n"}, fork=project.fork(tmp_path / "fork"))
    add_pipeline(forked, "failed")
    result = in_job(cli, site, forked, "await-branch")
    assert result.returncode == 2 and "cannot read the fork" in result.stderr
