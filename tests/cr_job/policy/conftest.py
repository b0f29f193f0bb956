import pytest

from cr_core.policy.layer import Layer
from cr_core.policy.layout import Layout
from cr_job.engine.team_files import read_team_files
from cr_job.team.layers import Team
from tests.inprocess import review_mr
from tests.repos import Repo


@pytest.fixture
def merged():
    """The settings and files in force for a project, from a policy's files and its own."""

    def merge(policy, own=None, project="acme/shop/api", options=None):
        files = policy | {f".review/{path}": text for path, text in (own or {}).items()}
        encoded = {path: text.encode() for path, text in files.items()}
        in_policy = {path: encoded[path] for path in policy}
        layers = Layout("policy", in_policy, None).layers_for(project)
        team = Team.merged((*layers, Layer(type(layers[0].tree)(encoded))), options)
        return team, read_team_files(team)

    return merge


class Company:
    def __init__(self, gitlab, model, folder):
        self.gitlab, self.model, self.folder = gitlab, model, folder
        self.policy = gitlab.add_project(Repo.create(folder / "policy"), "platform/policy")
        self.env = gitlab.env | model.env | {"CR_POLICY": self.policy.path}

    def open_mr(self, files, own=None, path="acme/shop/api", **fields):
        repo = Repo.create(self.folder / path)
        repo.commit({"README.md": "Hi\n"} | (own or {}))
        return self.gitlab.add_project(repo, path).open_mr(files, **fields)

    def review(self, mr, policy="platform/policy", **options):
        return review_mr(mr, self.model, settings={"policy": policy}, **options)


@pytest.fixture
def company(gitlab, model, tmp_path):
    return Company(gitlab, model, tmp_path)
