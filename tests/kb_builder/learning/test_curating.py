"""A lead reads, adds, promotes and curates rules."""

import json
import shutil
from pathlib import Path

import pytest

from tests.playbooks import FLOAT, PRINT, threads

STORED = Path(__file__).parents[2] / "stored" / "1"


@pytest.fixture
def lessons(cli, team):
    def run(*arguments, code=0, **options):
        result = cli("kb-builder", "lessons", *arguments, env=team.env, **options)
        assert result.returncode == code, result.stderr
        return result.stdout or result.stderr

    return run


def test_show_and_the_page_give_the_example_threads_record_and_state(team, lessons):
    hostile = ("Use the logger, not <script>print</script>.", PRINT[1])
    team.learn(*threads(hostile, [1, 2, 3]), *threads(FLOAT, [4, 5, 6]))
    id_ = team.rule("logger").id
    lessons("mute", id_)
    shown, page = lessons("show", id_), lessons("--html", "-")
    for text in (shown, page):
        assert all(
            part in text for part in ("print(total_", "merge_requests/3#", "fired in 0", "muted")
        )
    assert "<script>" not in page
    assert [rule["text"] for rule in json.loads(lessons("--json", "-"))] == [FLOAT[0]]


def test_an_added_rule_is_in_force_and_outlives_learning(team, lessons):
    id_ = lessons("add", "Handlers return a Result.", "--language", "Golang").strip()
    assert [rule.id for rule in team.rules] == [id_]
    team.learn(*threads(PRINT, [1]))
    [rule] = team.rules
    assert (rule.id, rule.state, rule.applies_to("a.go"), rule.applies_to("a.py")) == (
        id_,
        "active",
        True,
        False,
    )
    assert "unknown language `cobol`" in lessons("add", "x", "--language", "cobol", code=2)


def test_a_promoted_rule_is_a_valid_team_rule(cli, repo, team, lessons):
    team.learn(*threads(PRINT, [1, 2, 3]))
    rule = team.rule("logger")
    lessons("promote", rule.id, "--severity", "high", cwd=repo.path)
    listed = cli("cr-job", "rules", "list", cwd=repo.path)
    assert listed.returncode == 0 and rule.rule_id in listed.stdout
    assert "exists already" in lessons("promote", rule.id, cwd=repo.path, code=2)


@pytest.mark.parametrize("form", ["export", "folder"])
def test_pins_mutes_and_edits_of_format_1_hold_before_and_after_learning(cli, team, lessons, form):
    if form == "export":
        assert cli("kb-builder", "import", STORED / "export.jsonl", env=team.env).returncode == 0
    else:
        shutil.unpack_archive(STORED / "store.tar.xz", team.kb)

    def listed():
        rules = json.loads(lessons("--all", "--json", "-"))
        return sorted((rule["text"], rule["states"]) for rule in rules)

    expected = [
        ("Close the file with a context manager.", ["muted"]),
        ("Money is Decimal.", ["edited"]),
        (PRINT[0], ["pinned"]),
    ]
    assert listed() == expected
    assert team.learn().rules == 3
    assert listed() == expected and {rule.kind for rule in team.rules} == {"learned"}
    lessons("reset", team.rule("context manager").id)
    assert listed()[0][1] == []
