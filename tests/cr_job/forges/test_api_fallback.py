"""A review whose commits git could not fetch says so, and is made again once it can."""

import json

import pytest

from tests.servers.gitlab_git import GIT
from tests.servers.loopback import ALWAYS


@pytest.mark.parametrize(("language", "words"), [("en", "through GitLab"), ("zh", "改用 GitLab")])
def test_it_is_said_and_not_kept(gitlab, model, repo, cli, tmp_path, language, words):
    repo.commit({"a.py": "x = 1\n", ".review/config.yml": f"language: {language}\n"})
    project = gitlab.add_project(repo, visibility="public")
    checkout = repo.clone(tmp_path / "job")
    checkout.git("remote", "set-url", "origin", f"{project.url}.git")
    mr = project.open_mr({"a.py": "x = 2\n"})
    env = gitlab.env | model.env | mr.ci_variables()

    def review():
        model.chats.clear()
        result = cli("cr-job", "review", "--json=-", cwd=checkout.path, env=env)
        assert result.returncode == 0 and model.asked("Findings")
        return " ".join(json.loads(result.stdout)["notices"]), mr.comments[0].body

    gitlab.inject("403", GIT, times=ALWAYS)
    assert all(words in text for text in review())
    gitlab.clear_faults()
    assert not any(words in text for text in review())
