"""One running service for a module's tests, each of which makes projects of its own."""

import itertools
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from tests.repos import Repo
from tests.servers.gitlab import GitLabServer
from tests.servers.model import ModelServer
from tests.service import SECRET, Service


@dataclass
class Site:
    gitlab: GitLabServer
    model: ModelServer
    service: Service
    folder: Path
    numbers: itertools.count = field(default_factory=itertools.count)

    def project(self, files=None, group="acme", hooked=True):
        path = f"{group}/app-{next(self.numbers)}"
        repo = Repo.create(self.folder / path)
        repo.commit({"README.md": "A shop.\n"} | (files or {}))
        project = self.gitlab.add_project(repo, path)
        if hooked:
            self.gitlab.hooks.add(self.service.hook_url, SECRET, project)
        return project

    def settle(self) -> None:
        self.gitlab.hooks.flush()
        self.service.settle()


@pytest.fixture(scope="module")
def running_site(request, tmp_path_factory):
    """The module's SETTINGS are added to the service's."""
    folder = tmp_path_factory.mktemp("site")
    with GitLabServer() as gitlab, ModelServer() as model:
        env = gitlab.env | model.env | getattr(request.module, "SETTINGS", {})
        with Service(folder / "service", env) as service:
            yield Site(gitlab, model, service, folder)


@pytest.fixture
def site(running_site):
    gitlab, model = running_site.gitlab, running_site.model
    model.forget()
    model.plant("/ count", "high", "count may be zero.")
    model.respond, model.delay, model.most_at_once = model.review, 0, 0
    model.chats.clear()
    gitlab.hooks.take()
    yield running_site
    gitlab.clear_faults()
    model.clear_faults()
    running_site.settle()
