"""Entries that a group, or every project, sees."""

import pytest

from cr_core.errors import UsageError
from cr_core.knowledge.reader import open_knowledge
from cr_core.knowledge.sharing import homes
from cr_core.settings import Settings
from kb_builder.commands import import_, lessons, options
from tests.repos import Repo
from tests.servers.gitlab import MAINTAINER

HOMES = {"kb_shared": "acme/shop=acme/shop/home", "policy": "platform/policy"}


def rules_for(project, settings):
    with open_knowledge(settings, project) as knowledge:
        return {rule.text for rule in knowledge.playbook()}


def test_a_groups_entries_reach_its_projects_and_no_others(job, settings, monkeypatch):
    monkeypatch.setattr(options, "load_settings", lambda: settings)
    lessons.add("Shop rule", group="Acme/Shop")
    assert rules_for("acme/shop/cart/api", settings) == {"Shop rule"}
    assert not rules_for("acme/shopping/api", settings)


def test_with_snapshots_they_reach_reviews_through_a_home(gitlab, job, tmp_path, monkeypatch):
    paths = ("platform/policy", "acme/shop/home", "acme/shop/web", "acme/pay/api")
    projects = {path: gitlab.add_project(Repo.create(tmp_path / path), path) for path in paths}
    for project in projects.values():
        project.members[gitlab.bot] = MAINTAINER
    settings = job(**HOMES)
    for command in (options, import_):
        monkeypatch.setattr(command, "load_settings", lambda: settings)
    lessons.add("Company rule", shared=True)
    lessons.add("Shop rule", group="acme/shop")
    lessons.add("The home's own rule", project="acme/shop/home")
    assert rules_for("acme/shop/web", settings) == {"Company rule", "Shop rule"}
    assert rules_for("acme/pay/api", settings) == {"Company rule"}
    projects["acme/shop/web"].visibility = "internal"
    assert rules_for("acme/shop/web", settings) == {"Company rule"}

    with pytest.raises(UsageError, match="CR_KB_SHARED=acme/pay=acme/pay/PROJECT"):
        lessons.add("Pay rule", group="acme/pay")
    (threads := tmp_path / "threads.jsonl").write_text(
        '{"id": "1", "mr": 1, "body": "Use a lock here."}'
    )
    with pytest.raises(UsageError, match="quote code"):
        import_.import_(threads, shared=True)


@pytest.mark.parametrize("value", ["acme", "acme/shop=platform/home", "a/b c/d", "a=a/b,a=a/c"])
def test_a_home_that_cannot_be_meant_is_refused(value):
    with pytest.raises(UsageError, match="CR_KB_SHARED"):
        homes(Settings(kb_shared=value))
