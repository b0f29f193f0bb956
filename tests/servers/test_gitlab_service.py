"""What the GitLab test server does for a service: hooks, lists of many projects, git."""

from datetime import UTC, datetime, timedelta

import httpx
import pytest

from tests.repos import Repo
from tests.servers.gitlab_fleet import add_fleet
from tests.servers.loopback import Server


@pytest.fixture
def mr(gitlab, repo):
    repo.commit({"a.py": "x = 1\n"})
    return gitlab.add_project(repo).open_mr({"a.py": "x = 2\n"})


def test_a_system_hook_gets_no_notes_and_a_system_note_fires_nothing(gitlab, mr):
    with Server() as receiver:
        gitlab.hooks.add(f"{receiver.origin}/project", "s3cret", mr.project)
        gitlab.hooks.add(f"{receiver.origin}/system", "s3cret")
        old = mr.head
        mr.comment(mr.author, "Why?", "a.py", 1).first.react(mr.author, "thumbsup")
        mr.push({"a.py": "x = 3\n"})
        gitlab.hooks.flush()
    kinds = [request.json["object_kind"] for request in receiver.sent("/project")]
    assert kinds == ["note", "emoji", "merge_request"]
    (pushed,) = receiver.sent("/system")
    assert pushed.json["object_attributes"]["oldrev"] == old
    assert pushed.headers["X-Gitlab-Token"] == "s3cret"


def test_notes_and_pushes_move_updated_at_once_a_minute(gitlab, mr):
    opened = mr.updated_at
    thread = mr.comment(mr.author, "Soon")
    mr.push({"a.py": "x = 3\n"})
    gitlab.clock = datetime.now(UTC) + timedelta(minutes=2)
    thread.first.react(mr.author, "thumbsdown")
    assert mr.updated_at == opened
    assert thread.reply(mr.author, "Later").updated_at == mr.updated_at > opened


def test_a_fleet_is_listed_and_fetched_with_the_token_only(gitlab, tmp_path):
    paths = ["acme/a/one", "acme/b/two"]
    one, _ = add_fleet(gitlab, tmp_path, paths, {"a": "1\n"}, [{"a": "2\n"}, {"b": "3\n"}], 3)
    with httpx.Client(base_url=f"{gitlab.url}/api/v4", verify=False) as http:
        http.headers["PRIVATE-TOKEN"] = gitlab.token
        assert len(http.get("merge_requests?scope=all&state=opened").json()) == 3
        assert http.get("merge_requests").json() == [], "by default, only the token's own"
        assert len(http.get("projects?membership=true&simple=true").json()) == 2
    clone = Repo.create(tmp_path / "clone")
    for token, is_served in (("wrong", False), (gitlab.token, True)):
        url = f"{one.url}.git".replace("//", f"//any:{token}@")
        clone.git("fetch", url, one.mrs[1].ref, check=False)
        assert bool(clone.find(one.mrs[1].head)) == is_served
