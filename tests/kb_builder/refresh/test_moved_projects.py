"""A store keeps entries by path, and GitLab lets a new project take the path that one has left."""

import json

import pytest

from cr_core.errors import Error
from cr_core.knowledge.reader import open_knowledge
from kb_builder.refresh.run import feed
from tests.cr_core.knowledge.samples import thread, write
from tests.kb_builder.refresh.shop import Shop
from tests.repos import Repo

SAID = "Use Decimal for money, never float"


@pytest.fixture
def successor(shop, gitlab, settings, tmp_path):
    """It has the path at which `shop` was refreshed, and `shop` is now at acme/moved."""
    shop.merge(SAID)
    shop.refresh(settings)
    shop.project.rename("acme/moved")
    return Shop(gitlab, Repo.create(tmp_path / "successor"), shop.path)


def test_a_refresh_does_not_mix_the_two(successor, settings):
    mr = successor.merge("Close the cursor when done")
    with pytest.raises(Error, match="had this path before"):
        successor.refresh(settings)
    with pytest.raises(Error, match="had this path before"):
        feed(settings, {successor.path: [mr.iid]}, frozenset())
    assert successor.texts(settings) == [SAID]


def test_reviews_are_incomplete_until_the_entries_are_taken_along(
    shop, successor, settings, gitlab, model, cli, tmp_path
):
    mr, env = successor.open(), gitlab.env | model.env | {"CR_KB": settings.kb}

    def review():
        job = env | mr.ci_variables()
        cli("cr-job", "review", "--json", "out.json", env=job, cwd=successor.project.repo.path)
        return json.loads((successor.project.repo.path / "out.json").read_text())

    [failed] = [step for step in review()["steps"] if step["status"] == "failed"]
    assert f"is that of project {shop.project.id}" in failed["cause"]
    assert model.chats and not any(SAID in chat.prompt for chat in model.chats)

    for command in (
        ["export", "--project", successor.path, tmp_path / "old.jsonl"],
        ["import", "--project", "acme/moved", tmp_path / "old.jsonl"],
        ["forget", "--all", "--project", successor.path],
    ):
        assert cli("kb-builder", *command, env=env).returncode == 0
    assert review()["status"] == "complete"
    shop.path = "acme/moved"
    successor.merge("Close the cursor when done")
    for one in (shop, successor):
        one.refresh(settings)
    assert shop.texts(settings) == [SAID]
    assert successor.texts(settings) == ["Close the cursor when done"]


def test_an_index_without_an_id_gets_one_from_a_refresh_that_finds_nothing(shop, settings):
    write(settings, shop.path, [thread(1, SAID)])
    other_id = shop.project.id + 1
    with open_knowledge(settings, shop.path, project_id=other_id) as knowledge:
        assert knowledge.facts().counts == {"thread": 1}
    shop.refresh(settings)
    with (
        pytest.raises(Error, match="had this path before"),
        open_knowledge(settings, shop.path, project_id=other_id),
    ):
        pass
