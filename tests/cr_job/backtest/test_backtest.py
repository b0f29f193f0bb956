import json
from datetime import UTC, datetime

import pytest

from cr_core.errors import UsageError
from cr_core.settings import Settings
from cr_job.backtest.history import past_reviews
from cr_job.backtest.scoring import share
from cr_job.backtest.variants import variants
from cr_job.domain.options import Options
from tests.servers.gitlab import CURRENT, OLDEST

CODE = "share = amount / count\n" + "pass\n" * 9 + "log(card)\n"
DIFF = "--- /dev/null\n+++ b/pay.py\n@@ -0,0 +1,11 @@\n" + "".join(
    f"+{x}\n" for x in CODE.splitlines()
)


def comment(line, body):
    return {"path": "pay.py", "line_start": line, "line_end": line, "side": "right", "body": body}


@pytest.fixture
def backtest(cli, model, tmp_path):
    model.plant("amount / count", message="Division by zero when count is 0.")
    model.plant("log(card)", message="The card number is written to the log.")
    model.judge("Division by zero", "confirmed", confidence=0.9)
    model.judge("card number", "confirmed", confidence=0.6)

    def run(*flags, env=None, code=0):
        result = cli(
            "cr-job", "backtest", "--json", "out.json", *flags, env=model.env | (env or {})
        )
        assert result.returncode == code
        return json.loads((tmp_path / "out.json").read_text()), result.stdout

    return run


@pytest.fixture
def cases(tmp_path):
    case = {
        "id": "one",
        "title": "<script>alert(1)</script>",
        "diff": DIFF,
        "expected": [comment(1, "count 为 0 时会除以零。"), comment(6, "Remove these lines.")],
        "rejected": [comment(11, "This logs the card number.")],
    }
    (tmp_path / "cases.jsonl").write_text(json.dumps(case) + "\n\n")
    return "--cases", "cases.jsonl"


def test_cases_are_scored_and_a_later_sweep_costs_no_tokens(backtest, cases, model, tmp_path):
    result, shown = backtest(*cases, "--html", "out.html")
    (first,) = result["variants"]
    assert (first["matched"], first["missed"], first["known_wrong_repeated"]) == (1, 1, 0)
    assert "1 matched, 1 missed" in shown
    page = (tmp_path / "out.html").read_text()
    assert "除以零" in page and "Division by zero" in page and "<script>" not in page

    model.chats.clear()
    sweep, _ = backtest(*cases, "--compare", "threshold=0.5,0.7,0.95")
    assert not model.chats and sweep["tokens_spent"] == 0
    assert [(v["matched"], v["known_wrong_repeated"]) for v in sweep["variants"]] == [
        (1, 1),
        (1, 0),
        (0, 0),
    ]
    for figure in ("tokens_per_change", "seconds_per_change"):
        assert sweep["variants"][1][figure] == first[figure] and first[figure]["value"] > 0


def test_thinking_can_be_compared(backtest, cases, model):
    result, shown = backtest(*cases, "--compare", "thinking")
    assert len(result["variants"]) == 2 and "thinking=on" in shown
    finds = [chat.body["chat_template_kwargs"] for chat in model.asked("Findings")]
    assert finds == [{"enable_thinking": False}, {"enable_thinking": True}]


def test_a_failed_replay_is_left_out_and_is_exit_3(backtest, cases, model):
    model.respond = lambda chat: "{}"
    result, shown = backtest(*cases, "--compare", "knowledge=off", code=3)
    assert result["incomplete"] == ["one"] and result["variants"][0]["missed"] == 0
    assert "no valid answer" in shown


@pytest.mark.parametrize("version", [OLDEST, CURRENT])
def test_history_is_replayed_as_first_reviewed_with_what_was_known(
    backtest, cli, gitlab, repo, model, tmp_path, version
):
    gitlab.version = version
    repo.commit({"README.md": "Hi\n"})
    project = gitlab.add_project(repo)
    gitlab.clock = datetime(2024, 6, 1, tzinfo=UTC)
    mr, reviewer = project.open_mr({"pay.py": CODE}), project.member("reviewer")
    mr.comment(reviewer, "This divides by zero if count is 0.", "pay.py", 1)
    mr.comment(reviewer, "LGTM", "pay.py", 2)
    mr.comment(mr.author, "I chose this name on purpose.", "pay.py", 3)
    mr.push({"pay.py": "import later\n" * 20 + CODE})
    mr.comment(reviewer, "Why import this so often?", "pay.py", 2)
    mr.merge()
    rows = [
        {"id": year, "mr": year, "body": body, "created_at": f"{year}-01-01T00:00:00Z"}
        | {"path": "pay.py", "diff_hunk": "+share = amount / count"}
        for year, body in (
            (2023, "Round the share to cents."),
            (2025, "Guard against an empty group."),
        )
    ]
    (tmp_path / "threads.jsonl").write_text("\n".join(map(json.dumps, rows)))
    env = gitlab.env | {"CR_KB": tmp_path / "kb.db"}
    assert (
        cli("kb-builder", "import", "threads.jsonl", "--project", project.path, env=env).returncode
        == 0
    )

    result, _ = backtest("--project", project.path, "--compare", "knowledge", env=env)
    assert [(v["comments"], v["matched"]) for v in result["variants"]] == [(1, 1), (1, 1)]
    informed, bare = (chat.prompt for chat in model.asked("Findings"))
    assert "to cents" in informed and "to cents" not in bare
    assert "empty group" not in informed and "import later" not in informed
    assert not gitlab.writes


def test_a_comment_is_known_wrong_only_if_the_refresh_would_call_it_dismissed(gitlab, repo):
    repo.commit({"README.md": "Hi\n"})
    project = gitlab.add_project(repo)
    mr, reviewer = project.open_mr({"pay.py": CODE}), project.member("reviewer")

    def ask(body, line):
        return mr.comment(reviewer, body, "pay.py", line)

    ask("Disputed naming", 2).reply(mr.author, "This is intentional.")
    ask("Voted down naming", 3).first.react(project.member("peer"), "thumbsdown_tone2")
    ask("Disputed by a stranger", 4).reply(gitlab.user("stranger"), "False positive")
    ask("Disputed by a bot", 5).reply(gitlab.bot, "False positive")
    ask("Resolved silently", 6).resolve(reviewer)
    ask("Disputed, then obeyed", 11).reply(mr.author, "This is intentional.")
    mr.push({"pay.py": CODE.replace("log(card)", "log(card[-4:])")})
    mr.merge()

    settings = Settings(gitlab_url=gitlab.url, gitlab_token=gitlab.token)
    (past,), _ = past_reviews(settings, project.path, 1, local_settings=False, layers=())
    assert [one.body for one in past.rejected] == ["Disputed naming", "Voted down naming"]
    assert [one.line_start for one in past.expected] == [4, 5, 6, 11]


@pytest.mark.parametrize(("most", "paths"), [(1000, ["a.py", "b.py"]), (1, ["a.py"])])
def test_a_version_whose_files_merging_deleted(gitlab, repo, monkeypatch, tmp_path, most, paths):
    monkeypatch.chdir(tmp_path)  # outside any checkout
    gitlab.clock = datetime(2024, 6, 1, tzinfo=UTC)
    repo.commit({"README.md": "Hi\n"})
    project = gitlab.add_project(repo, max_compared_files=most)
    mr = project.open_mr({"a.py": CODE, "b.py": "b = 1\n"})
    mr.comment(project.member("reviewer"), "This divides by zero.", "a.py", 1)
    repo.commit({"unrelated.py": "c = 1\n"})
    mr.push({"a.py": "share = 0\n"})
    mr.merge()

    settings = Settings(gitlab_url=gitlab.url, gitlab_token=gitlab.token)
    (past,), _ = past_reviews(settings, project.path, 1, local_settings=False, layers=())
    assert [file.path for file in past.change.files] == paths
    assert past.change.files[0].signed("+")[0].text == "share = amount / count"
    assert bool(past.change.missing) == (most == 1)


def test_a_bad_row_names_its_line(cli, model, tmp_path):
    (tmp_path / "cases.jsonl").write_text('\n{"id": "a"}\n')
    result = cli("cr-job", "backtest", "--cases", "cases.jsonl", env=model.env)
    assert result.returncode == 2 and "line 2: diff: Field required" in result.stderr


def test_comparisons_multiply_and_wrong_ones_are_named():
    names = [v.name for v in variants(["knowledge", "depth=fast,deep"], Options("p"))]
    assert names[1] == "knowledge=on depth=deep" and len(names) == 4
    with pytest.raises(UsageError, match="did you mean `threshold`"):
        variants(["treshold"], Options("p"))
    with pytest.raises(UsageError, match="cannot be `70`"):
        variants(["threshold=70"], Options("p"))


def test_no_match_in_few_comments_is_not_called_certain():
    estimate = share([0, 0], [1, 2])
    assert (estimate.value, round(estimate.high, 2)) == (0, 0.56)
