import json

import pytest

from cr_core.knowledge.writer import open_writer
from cr_core.settings import Settings


class Store:
    """A store of its own, with the commands run on the project shop/api."""

    def __init__(self, cli, folder):
        self.cli, self.folder = cli, folder

    def run(self, command, *arguments, code=0, env=None, **options):
        env = {"CR_KB": self.folder, **(env or {})}
        arguments = command, "--project", "shop/api", *arguments
        result = self.cli("kb-builder", *arguments, env=env, **options)
        assert result.returncode == code
        return result

    def entries(self):
        with open_writer(Settings(kb=str(self.folder)), "shop/api") as writer:
            return writer.entries()

    def texts(self):
        return sorted(entry.text for entry in self.entries())

    def search(self, path, *lines):
        """`lines` start with a space or a +."""
        counts = f"-1,{sum(line[0] == ' ' for line in lines)} +1,{len(lines)}"
        diff = "\n".join([f"--- a/{path}", f"+++ b/{path}", f"@@ {counts} @@", *lines, ""])
        return json.loads(self.run("search", "--diff", "-", "--json", "-", stdin=diff).stdout)


@pytest.fixture
def store(cli, tmp_path):
    return Store(cli, tmp_path / "kb")
