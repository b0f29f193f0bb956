import pytest

from cr_core.errors import GitLabError, UsageError
from cr_core.gitlab import client
from cr_core.gitlab.client import ATTEMPTS, GitLab, project_route
from tests.servers.gitlab import GUEST, GitLabServer
from tests.servers.loopback import ALWAYS, Response, Server
from tests.servers.proxy import Proxy, as_remote

NOTES = project_route("acme/shop/api") + "/merge_requests/1/notes"


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    monkeypatch.setattr(client.time, "sleep", (waits := []).append)
    return waits


@pytest.fixture
def mr(gitlab, repo):
    repo.commit()
    return gitlab.add_project(repo).open_mr({"a": "1"})


@pytest.fixture
def api(gitlab, configure):
    return GitLab(configure(gitlab.env, CR_GITLAB_TIMEOUT=0.5))


@pytest.mark.parametrize("variable", ["CI_SERVER_TLS_CA_FILE", "SSL_CERT_FILE"])
def test_a_private_authority_under_a_sub_path(tmp_path, configure, variable):
    with GitLabServer("/git/lab", tls=tmp_path) as gitlab:
        with pytest.raises(UsageError, match=r"not trusted.*SSL_CERT_FILE"):
            GitLab(configure(gitlab.env)).get("/user")
        assert GitLab(configure({variable: gitlab.ca_file})).get("/user")["id"] == gitlab.bot.id


@pytest.mark.parametrize("tls", [False, True])
def test_a_proxy_is_used_except_for_this_machine(tmp_path, configure, tls):
    with GitLabServer(tls=tls and tmp_path) as gitlab, Proxy(gitlab) as proxy:
        configure(http_proxy=proxy.url, HTTPS_PROXY=proxy.url, SSL_CERT_FILE=gitlab.ca_file or "")
        assert GitLab(configure(gitlab.env)).get("/user") and not proxy.opened
        assert GitLab(configure(CR_GITLAB_URL=as_remote(gitlab.url))).get("/user")
        assert [line.split()[0] for line in proxy.opened] == ["CONNECT" if tls else "GET"]


def test_paging_stays_on_the_configured_host(gitlab, mr, api):
    for number in range(5):
        mr.comment(mr.author, str(number))
    with Server() as other:
        gitlab.link_origin = other.origin
        assert [note["body"] for note in api.pages(NOTES, 2, sort="asc")] == list("01234")
        assert not other.requests


def test_a_redirected_read_loses_the_token(gitlab, api, configure, tmp_path):
    with Server(tls=tmp_path) as storage:
        gitlab.inject(Response(b"", 302, {"Location": storage.origin + "/blob"}))
        assert GitLab(configure(CI_SERVER_TLS_CA_FILE=storage.ca_file)).get("/user") == {}
        assert gitlab.token not in str(storage.requests[0].headers)


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_write_is_never_redirected(gitlab, api, status):
    with Server() as other:
        gitlab.inject(Response(b"", status, {"Location": other.origin + "/api/v4/x"}))
        with pytest.raises(UsageError, match=f"redirects to {other.origin};"):
            api.post(NOTES, {"body": "code"})
        assert not other.requests


@pytest.mark.parametrize("fault", ["500", "502", "429", "reset", "hang"])
def test_reads_are_retried_a_few_times(gitlab, api, fault):
    gitlab.inject(fault)
    assert api.get("/user")["bot"]
    gitlab.inject(fault, times=ALWAYS)
    with pytest.raises(GitLabError):
        api.get("/user")
    assert len(gitlab.requests) == 2 + ATTEMPTS


@pytest.mark.parametrize("fault", ["500-after", "reset-after", "hang-after"])
def test_a_post_that_may_have_been_saved_is_not_sent_again(gitlab, mr, api, fault):
    gitlab.inject(fault)
    with pytest.raises(GitLabError):
        api.post(NOTES, {"body": "once"})
    assert len(mr.comments) == 1


def test_rate_limits_are_waited_out_within_a_bound(gitlab, mr, api, waits):
    for nth, seconds in enumerate([7, 86400, "Wed, 21 Oct 2026 07:28:00 GMT"], 1):
        gitlab.inject("429", nth=nth, retry_after=seconds)
    assert api.post(NOTES, {"body": "once"})["body"] == "once"
    assert waits == [7, 120, 2.25]


@pytest.mark.parametrize("details", [{"expires_at": "2020-01-01"}, {"scopes": ["read_api"]}])
def test_a_refused_token_names_the_variable_and_the_scope(gitlab, mr, configure, details):
    api = GitLab(configure(gitlab.env, CR_GITLAB_TOKEN=gitlab.add_token(**details)))
    with pytest.raises(UsageError, match=r"CR_GITLAB_TOKEN.*`api` scope"):
        api.post(NOTES, {"body": "x"})
    assert len(gitlab.requests) == 1


def test_a_job_token_alone_is_not_enough(mr, configure):
    with pytest.raises(UsageError, match="CI_JOB_TOKEN cannot"):
        GitLab(configure(mr.ci_variables()))


def test_a_sign_in_page_is_not_an_answer(gitlab, api):
    gitlab.inject(Response(b"<html>Sign in</html>"))
    with pytest.raises(GitLabError, match="did not answer JSON"):
        api.get("/user")


def test_guests_and_outsiders_are_not_members(gitlab, mr, api):
    users = mr.author, mr.project.member("guest", GUEST), gitlab.user("outsider")
    assert [api.is_member(mr.project.path, user.id) for user in users] == [True, False, False]
