import itertools
import re
import sqlite3
import subprocess
from typing import get_args

import pytest
import yaml

from cr_core.knowledge.build.seeds import shipped_files, shipped_seeds
from cr_core.text.words import content_words
from cr_job.domain.review import SEVERITIES, Category
from cr_job.text.syntax import error_count

SEEDS = [seed for file in shipped_files() for seed in yaml.safe_load(file.read_text("utf-8"))]
LANGUAGES = {"python", "java", "go", "javascript", "typescript", "c", "cpp", "sql", "shell"}


def snippets(*languages):
    return [(s, s[part]) for s in SEEDS if s["language"] in languages for part in ("code", "fix")]


def test_there_are_200_complete_seeds():
    assert len({seed["id"] for seed in SEEDS}) == len(SEEDS) == 200
    assert {seed["language"] for seed in SEEDS} == LANGUAGES
    for seed in SEEDS:
        assert list(seed) == ["id", "language", "category", "severity", "comment", "code", "fix"]
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)+", seed["id"])
        assert seed["category"] in get_args(Category)
        assert seed["severity"] in SEVERITIES
        assert seed["code"] != seed["fix"]
        assert 1 <= len(re.findall(r"\.(?: |$)", seed["comment"])) <= 3, seed["id"]


def test_each_file_says_who_wrote_it():
    assert all("Model-written" in f.read_text("utf-8").split("\n")[0] for f in shipped_files())


def test_no_seed_restates_another():
    assert len({seed["code"] for seed in SEEDS}) == len(SEEDS)
    words = {seed["id"]: set(content_words(seed["comment"])) for seed in SEEDS}
    for (one, left), (other, right) in itertools.combinations(words.items(), 2):
        assert len(left & right) / len(left | right) < 0.3, (one, other)


def test_storing_alters_no_seed():
    assert [seed.id for seed in shipped_seeds() if seed.storable() != seed] == []


@pytest.mark.parametrize("language", sorted(LANGUAGES - {"sql", "shell"}))
def test_code_and_fix_parse(language):
    assert [seed["id"] for seed, code in snippets(language) if error_count(code, language)] == []


def test_shell_parses():
    # By bash itself, since ast-grep's grammar lacks parts of its arithmetic.
    for seed, code in snippets("shell"):
        assert subprocess.run(["bash", "-n"], input=code.encode()).returncode == 0, seed["id"]


def test_sql_parses():
    """SQLite finds a syntax error before it misses the tables."""
    database = sqlite3.connect(":memory:")
    for seed, code in snippets("sql"):
        for statement in code.replace("CONCURRENTLY", "").split(";")[:-1]:
            with pytest.raises(sqlite3.OperationalError, match="no such table"):
                database.execute(statement)
                pytest.fail(seed["id"])
