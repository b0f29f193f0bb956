import json

import pytest

from cr_core.knowledge.embedding.embedder import model_folder
from tests.servers.gitlab import MAINTAINER
from tests.servers.gitlab_packages import registry


@pytest.mark.stack
def test_each_command_builds_on_the_newest_snapshot(shop, gitlab, settings, cli, tmp_path):
    env = gitlab.env | {"CR_KB_SNAPSHOTS": "true", "CR_EMBEDDING_MODEL": model_folder(settings)}
    env |= {"XDG_CACHE_HOME": tmp_path / "cache", "XDG_DATA_HOME": tmp_path / "data"}
    shop.project.members[gitlab.bot] = MAINTAINER
    for _ in range(3):
        shop.merge("Use Decimal for money, never float")
    (tmp_path / "seeds.yml").write_text("- comment: Pass the tenant to ledger.post\n")
    (tmp_path / "style.md").write_text("# Logging\n\nNever log a phone number.\n")
    (tmp_path / "old.jsonl").write_text('{"id": "1", "body": "Close the cursor"}\n')

    def run(*arguments):
        result = cli("kb-builder", *arguments, "--project", shop.path, env=env)
        assert result.returncode == 0
        return result.stdout

    for command in (
        ["refresh"],
        ["seed", "seeds.yml"],
        ["docs", "style.md"],
        ["import", "old.jsonl"],
    ):
        run(*command)
    assert len(gitlab.sent("PUT")) == 4
    run("seed", "seeds.yml")
    assert json.loads(run("report", "--json", "-"))["lessons"]
    assert len(gitlab.sent("PUT")) == 4

    run("forget", "--author", "lead")
    exported = run("export", "-")
    assert all(text in exported for text in ("the tenant", "phone number", "Close the cursor"))
    assert "Use Decimal" not in exported
    assert len(registry(shop.project).packages) == 1 and not (tmp_path / "data").exists()
