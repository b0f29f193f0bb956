"""`cr-job init` and `cr-job doctor`."""

import re
from datetime import date, timedelta

from cr_core.git.trees import WorkTree
from cr_core.policy.layer import Layer
from cr_job.team.config import Config
from cr_job.team.layers import Team
from tests.servers.gitlab import GUEST


def test_init_writes_the_defaults_and_never_overwrites(cli, shop):
    assert "component: " in cli("cr-job", "init", cwd=shop.path).stdout
    path = shop.path / ".review/config.yml"
    assert Team.merged([Layer(WorkTree(shop.path))]).config == Config()
    path.write_text(uncommented := re.sub(r"(?m)^# (?=[a-z_]+: )", "", path.read_text()))
    config = Team.merged([Layer(WorkTree(shop.path))]).config
    assert config.model_dump() == Config().model_dump()
    assert config.model_fields_set == set(Config.model_fields)
    cli("cr-job", "init", cwd=shop.path)
    assert path.read_text() == uncommented


def test_doctor_passes_a_sound_setup(cli, gitlab, model, shop):
    project = gitlab.add_project(shop)
    run = cli(
        "cr-job", "doctor", "--project", project.path, cwd=shop.path, env=gitlab.env | model.env
    )
    assert run.returncode == 0 and "FAIL" not in run.stdout
    for fact in (
        "api scope",
        "Reporter or higher",
        "32,768",
        "prefix cache held",
        "a search works",
    ):
        assert fact in run.stdout


def test_doctor_needs_a_token_in_a_pipeline_but_not_for_local_review(cli, gitlab, model, shop):
    run = cli("cr-job", "doctor", cwd=shop.path, env=model.env)
    assert run.returncode == 0 and "only local changes" in run.stdout
    run = cli("cr-job", "doctor", cwd=shop.path, env=model.env | {"CI_SERVER_URL": gitlab.origin})
    assert run.returncode == 2 and "FAIL  token" in run.stdout


def test_doctor_names_every_failure_with_its_fix(cli, gitlab, model, shop):
    project = gitlab.add_project(shop)
    project.members[gitlab.bot] = GUEST
    soon = (date.today() + timedelta(days=3)).isoformat()
    token = gitlab.add_token(scopes=("read_api",), expires_at=soon)
    model.respond = lambda chat: "Sure!"
    shop.write({".review/config.yml": "langauge: zh\n"})
    env = gitlab.env | model.env | {"CR_GITLAB_TOKEN": token, "CR_KB": model.origin}
    run = cli("cr-job", "doctor", "--project", project.path, cwd=shop.path, env=env)
    failures = re.findall(r"FAIL +(\S+) .*\n +fix: ", run.stdout)
    assert run.returncode == 2
    assert failures == ["token", "token", "model", "knowledge", ".review"]
    assert "did you mean `language`" in run.stdout and "rotate it" in run.stdout


def test_a_keyword_may_be_typed_in_full_width_letters():
    config = Config.model_validate({"language": "ｚｈ", "fail_on": "Ｈｉｇｈ"})
    assert (config.language, config.fail_on) == ("zh", "high")
