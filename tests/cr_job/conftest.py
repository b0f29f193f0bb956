import json

import pytest

BASE = """def total(prices):
    result = 0
    for price in prices:
        result += price
    return result
"""


class Reviewer:
    """Runs `cr-job review` in `repo` and keeps the exit code, the report and the log."""

    def __init__(self, cli, repo, model):
        self.cli, self.repo, self.model = cli, repo, model

    def __call__(self, *flags, env=None, **options):
        env = self.model.env | (env or {})
        self.run = self.cli(
            "cr-job", "review", "--json", "-", *flags, cwd=self.repo.path, env=env, **options
        )
        self.code = self.run.returncode
        self.report = json.loads(self.run.stdout) if self.run.stdout else None
        return self.report

    @property
    def places(self):
        return [(finding["file"], finding["line"]) for finding in self.report["findings"]]

    @property
    def files(self):
        return {file["path"]: (file["status"], file["reason"]) for file in self.report["files"]}


@pytest.fixture
def shop(repo):
    repo.commit({"cart.py": BASE})
    repo.branch("feature")
    return repo


@pytest.fixture
def command(cli, shop, model):
    return Reviewer(cli, shop, model)
