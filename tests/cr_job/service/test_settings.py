from datetime import time

import pytest

from cr_core.errors import UsageError
from cr_core.secrets import redact
from cr_job.service.projects import Projects
from cr_job.service.settings import load_service_settings


@pytest.mark.parametrize(
    ("globs", "path", "is_allowed"),
    [
        ("shop/*", "shop/api", True),
        ("shop/*", "shop/pay/api", True),
        ("shop/**", "shop/pay/api", True),
        ("shop", "shop/api", True),
        ("shop/", "shop/api", True),
        ("Shop/API", "shop/Api", True),
        ("*", "anyone/anything", True),
        ("shop/{api, web}", "shop/web", True),
        ("shop/*", "shopping/api", False),
        ("shop/*", "outsider/shop/api", False),
        ("shop", "outsider/shop", False),
        ("shop/api", "shop/api-old", False),
        ("shop/*, !shop/pay", "shop/pay/api", False),
        ("!shop/pay shop/*", "shop/pay/api", False),
        ("shop/*, !shop/pay", "shop/payroll", True),
    ],
)
def test_globs_match_whole_paths_from_the_top(globs, path, is_allowed):
    assert Projects.parse(globs).allows(path) is is_allowed


@pytest.mark.parametrize("between", [",", ", ", " , ", " ", "\n", "\r\n", ";", "，", "、"])
def test_a_list_may_be_typed_in_any_usual_way(between):
    assert Projects.parse(f" shop/*{between}ops/api{between}").globs == ("shop/*", "ops/api")


@pytest.mark.parametrize(
    ("globs", "roots"),
    [
        ("shop/*, shop/pay/*, ops/api, !ops/old", ["ops/api", "shop"]),
        ("shop/team-*/api", ["shop"]),
        ("shop/*, */api", [""]),
    ],
)
def test_only_the_groups_that_are_named_are_swept(globs, roots):
    assert Projects.parse(globs).roots() == roots


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("CR_PROJECTS", "", "set CR_PROJECTS"),
        ("CR_PROJECTS", " , ", "names no project"),
        ("CR_PROJECTS", "!shop/old", "names no project"),
        ("CR_PROJECTS", "https://gitlab.example.com/shop", "CR_PROJECTS"),
        ("CR_PROJECTS", "^shop/.*$", "regular expression"),
        ("CR_QUEUE_URL", "mysql://user:hunter2hunter2@db/cr", "postgresql://"),
        ("CR_LEARN_AT", "25:00", "such as 02:00"),
        ("CR_WORKERS", "0", "CR_WORKERS"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, name, value, cause):
    monkeypatch.setenv("CR_PROJECTS", "shop/*")
    monkeypatch.setenv(name, value)
    with pytest.raises(UsageError) as error:
        load_service_settings()
    assert cause in str(error.value) and "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("text", "at"),
    [
        ("3:05", time(3, 5)),
        ("23：00", time(23)),
        ("Off", None),
    ],
)
def test_the_time_of_learning(monkeypatch, text, at):
    monkeypatch.setenv("CR_PROJECTS", "shop/*")
    monkeypatch.setenv("CR_LEARN_AT", text)
    assert load_service_settings().learn_at == at


def test_the_queues_password_is_kept_out_of_logs(monkeypatch):
    monkeypatch.setenv("CR_PROJECTS", "shop/*")
    monkeypatch.setenv("CR_QUEUE_URL", "postgres://cr:plain%20queue%20words@db/cr")
    assert "queue%20words" not in repr(load_service_settings())
    assert "queue words" not in redact("it said plain queue words")
