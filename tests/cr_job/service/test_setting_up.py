"""`cr-job install-hooks`, and what `doctor` says of the service."""

import re

import pytest

from tests.repos import Repo
from tests.servers.gitlab import DEVELOPER, MAINTAINER
from tests.servers.gitlab_git import GIT
from tests.servers.loopback import ALWAYS, Response, Server

URL, SECRET = "https://review.example.com", "the-hooks-secret"


@pytest.fixture
def projects(gitlab, repo):
    repo.commit({"a.py": "x = 1\n"})
    paths = ("shop/api", "shop/pay/ledger", "shop/old", "other/api")
    found = {path: gitlab.add_project(repo, path) for path in paths}
    for project in found.values():
        project.member("admin", MAINTAINER)
    found["shop/old"].archived = True
    return found


@pytest.fixture
def install(cli, gitlab, projects):
    given = {"CR_GITLAB_TOKEN": gitlab.add_token(gitlab.user("admin")), "CR_HOOK_SECRET": SECRET}

    def install(*flags, group="shop", url=URL, **env):
        variables = gitlab.env | given | env
        return cli("cr-job", "install-hooks", group, "--url", url, *flags, env=variables)

    return install


def hooks(gitlab):
    return sorted((hook.owner.path, hook.url, hook.token) for hook in gitlab.hooks.all)


def test_each_project_gets_one_hook_however_often_it_is_run(gitlab, install):
    assert install("--dry-run").stdout.count("would be added") == 2 and not gitlab.writes
    gitlab.inject("500-after", "POST")
    assert install().returncode == 0
    gitlab.hooks.all[0].settings["note_events"] = False
    assert install(url=f"{URL}/hook/", CR_HOOK_SECRET="a-new-secret").returncode == 0
    paths = ("shop/api", "shop/pay/ledger")
    assert hooks(gitlab) == [(path, f"{URL}/hook", "a-new-secret") for path in paths]
    for hook in gitlab.hooks.all:
        assert [name for name, is_on in hook.settings.items() if not is_on] == ["push_events"]


def test_only_the_services_projects(gitlab, install):
    assert install(CR_PROJECTS="shop/pay, other").returncode == 0
    assert hooks(gitlab) == [("shop/pay/ledger", f"{URL}/hook", SECRET)]


def test_what_could_not_be_done_is_named_and_the_rest_is_done(gitlab, projects, install):
    projects["shop/api"].member("admin", DEVELOPER)
    result = install()
    assert result.returncode == 3 and re.search("shop/api: .*Maintainer", result.stdout)
    assert len(gitlab.hooks.all) == 1
    assert "Outbound requests" in install(url="http://127.0.0.1:8080").stdout


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"group": "shpo"}, "no project in shpo"),
        ({"url": "review.example.com"}, "--url must be a URL"),
        ({"CR_HOOK_SECRET": ""}, "set CR_HOOK_SECRET"),
    ],
)
def test_wrong_usage(gitlab, install, given, cause):
    result = install(**given)
    assert result.returncode == 2 and cause in result.stderr and not gitlab.writes


def test_doctor_where_the_service_runs(cli, gitlab, model, projects, install, tmp_path):
    env = gitlab.env | model.env | {"CR_PROJECTS": "shop", "CR_HOOK_SECRET": SECRET}
    env["XDG_DATA_HOME"] = tmp_path / "data"
    install(group="shop/api")
    gitlab.add_project(Repo.create(tmp_path / "empty"), "shop/new").members[gitlab.bot] = DEVELOPER
    projects["shop/api"].members[gitlab.bot] = MAINTAINER
    result = cli("cr-job", "doctor", env=env)
    assert result.returncode == 0, result.stdout
    for line in ("ok +service .*matches 3", "ok +queue", "ok +mirror", "ok +hooks +shop/api"):
        assert re.search(line, result.stdout)
    gitlab.inject("403", GIT, times=ALWAYS)
    result = cli("cr-job", "doctor", env=env | {"CR_COMMIT_STATUS": "true"})
    assert re.search("FAIL +mirror .*403", result.stdout)
    assert re.search("FAIL +status .* in shop/pay/ledger\n", result.stdout)


def test_doctor_where_a_job_would_ask_it(cli):
    with Server() as service:
        env = {"CR_SERVICE_URL": service.origin}
        service.inject(Response({"status": "ok"}))
        service.inject(Response({"error": "starting"}, 503), nth=2)
        assert cli("cr-job", "doctor", env=env).returncode == 0
        result = cli("cr-job", "doctor", env=env)
    assert result.returncode == 3 and "starting" in result.stdout
