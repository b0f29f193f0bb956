from datetime import UTC, datetime, timedelta

import pytest

from cr_core.errors import UsageError
from cr_core.secrets import redact


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CR_MODEL_URL", "localhost:8000/v1"),
        ("CR_MODEL_URL", "http://localhost:port/v1"),
        ("CR_MODEL_URL", "http://localhost/v1 # ours"),
        ("CR_GITLAB_TOKEN", "first-half\nsecond-half"),
        ("CR_MODEL_CONTEXT", "32k"),
        ("CI_MERGE_REQUEST_IID", "!12"),
        ("CI_JOB_STARTED_AT", "yesterday"),
    ],
)
def test_a_wrong_value_is_named_but_not_shown(configure, name, value):
    with pytest.raises(UsageError, match=f"^{name}: ") as error:
        configure({name: value})
    assert value not in str(error.value)


def test_values_as_people_paste_them(configure):
    settings = configure(
        CR_GITLAB_URL=" HTTPS://example.com/git/api/v4/\r", CR_MODEL_KEY="open-sesame\n", CR_KB=""
    )
    assert (settings.server_url, settings.kb) == ("https://example.com/git", None)
    assert "sesame" not in repr(settings) + redact("it is open-sesame")


def test_no_proxy_takes_domains_and_address_ranges(configure):
    settings = configure(HTTP_PROXY="proxy.example:3128", NO_PROXY="192.0.2.0/24, .corp.example")
    for host in ("192.0.2.7:8000", "llm.corp.example", "localhost", "[::1]:8000"):
        assert settings.proxy_for(f"http://{host}/v1") is None
    assert settings.proxy_for("http://llm.example/v1") == "http://proxy.example:3128"


def test_time_is_kept_back_before_the_jobs_timeout(configure):
    started = (datetime.now(UTC) - timedelta(seconds=600)).strftime("%Y-%m-%dT%H:%M:%SZ")
    settings = configure(CI_JOB_TIMEOUT=3600, CI_JOB_STARTED_AT=started)
    assert settings.ci.seconds_left() == pytest.approx(3600 - 600 - 360, abs=30)
