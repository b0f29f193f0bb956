"""What the summary says that a change does, and what that costs."""

import time
from functools import partial

import pytest

from cr_core.comments.markers import hide
from cr_job.render import console, fix_prompt, html, terminal
from cr_job.threads.ledger import ledger_marker, read_ledger
from tests.cr_job.threads.conftest import FAULT, FILLER
from tests.cr_job.threads.summaries import HOSTILE, answer_with, shown
from tests.servers.loopback import ALWAYS
from tests.servers.model import Reply

OVERVIEW = ("Description", "Walkthrough", "Requests")


@pytest.fixture
def job(job):
    return partial(job, overview=True)


def large_change():
    folders = {"billing": 6, "shipping": 5, "search": 2}
    files = {
        f"src/{folder}/part_{n}.py": "".join(
            f"{folder}_{n}_{row} = {row}\n" for row in range(n + 1)
        )
        for folder, count in folders.items()
        for n in range(count)
    }
    long_test = "".join(f"case_{row} = {row}\n" for row in range(50))
    return files | {"tests/test_billing.py": long_test, "docs/billing.md": "How billing works.\n"}


def test_the_summary_opens_with_what_a_small_change_does(mr, model, job):
    review = job(mr)
    assert shown(mr).split("\n\n")[:2] == [
        "### ⛔ Code review: Failed",
        "**What this changes**: Adds share = amount / count",
    ]
    assert "Walkthrough" not in shown(mr)
    assert sorted(chat.schema for chat in model.chats) == [
        "Description",
        "Findings",
        "Verification",
    ]
    assert console.plain(terminal.rows(review)).startswith("What this changes: Adds share = amount")
    assert review.overview.summary in html.render(review)
    assert review.overview.summary in fix_prompt.render(review)


def test_the_question_follows_the_finders_prompt_and_leaves_that_as_it_is(mr, model, job):
    job(mr, overview=False, post=False)
    (without,) = model.asked("Findings")
    model.chats.clear()
    job(mr)
    (finder,), (describer,) = model.asked("Findings"), model.asked("Description")
    assert finder.prompt == without.prompt
    assert describer.prompt.startswith(finder.prompt.rpartition("## Task")[0])


@pytest.mark.parametrize(("flavour", "at_once"), [("vllm", 2), ("llamacpp", 1)])
def test_it_is_asked_at_once_only_where_requests_share_a_cache(
    project, model, job, flavour, at_once
):
    model.flavour, model.delay = flavour, 0.5
    assert job(project.open_mr({"a.py": "x = 1\n"})).overview.summary == "Adds x = 1"
    assert model.most_at_once == at_once


def test_a_large_change_gets_a_folded_walkthrough(project, model, job):
    model.plant("search_0_0", "medium", "The index is never refreshed.")
    review = job(mr := project.open_mr(large_change()))
    folded = shown(mr).partition("<details><summary>Walkthrough of 15 files</summary>")[2]
    folded = folded.partition("</details>")[0]
    starts = [row.split(":")[0] for row in folded.splitlines() if row[1:3] == ". "]
    assert starts == [
        "1. `src/search/part_0.py` (1 finding)",
        "2. `src/billing/part_5.py` (+6 −0)",
        "3. `src/billing/part_4.py` (+5 −0)",
    ]
    assert [row.split(" | ")[2] for row in folded.splitlines() if row.startswith("| In")] == [
        "`src/billing/`<br>6 files, +21 −0 |",
        "`src/shipping/`<br>5 files, +15 −0 |",
        "`src/search/`<br>2 files, +3 −0 |",
        "`tests/test_billing.py`<br>1 file, +50 −0 |",
        "`docs/billing.md`<br>1 file, +1 −0 |",
    ]
    for page in (html.render(review), console.plain(terminal.rows(review))):
        assert "Look here first" in page and "6 files, +21 −0" in page


def test_many_small_files_in_one_prompt_are_described_a_few_at_a_time(project, model, job):
    review = job(project.open_mr({f"src/m{n}.py": f"limit_{n} = {n}\n" for n in range(150)}))
    assert (len(model.asked("Findings")), len(model.asked("Description"))) == (1, 8)
    schemas = [chat.body["response_format"]["json_schema"] for chat in model.asked("Description")]
    assert [one["schema"]["properties"]["files"]["maxItems"] for one in schemas] == [20] * 7 + [10]
    texts = [file.text for area in review.overview.areas for file in area.files]
    assert sorted(texts) == sorted(f"Adds limit_{n} = {n}" for n in range(150))


def test_a_full_ledger_gives_up_the_notes_before_any_finding(project, model, job):
    model.plant("search_0_0")
    job(mr := project.open_mr(large_change()))
    ledger = read_ledger(mr.comments[0].body).model_copy(update={"inputs": "", "review": None})
    kept = read_ledger(ledger_marker(ledger, len(hide("ledger", ledger)) - 1)).memory
    assert ledger.memory.described and ledger.memory.findings
    assert kept == ledger.memory.model_copy(update={"described": None})


def test_a_routine_change_is_no_place_to_start(project, model, job):
    def all_routine(chat):
        return {"files": [one | {"is_routine": True} for one in model.review(chat)["files"]]}

    answer_with(model, Description=all_routine)
    job(mr := project.open_mr(large_change()))
    assert "Walkthrough" in shown(mr) and "Look here first" not in shown(mr)


def test_an_unchanged_rerun_costs_what_it_did_without_an_overview(gitlab, project, model, job):
    job(mr := project.open_mr(large_change()))
    before = shown(mr)
    gitlab.requests.clear()
    model.chats.clear()
    assert job(mr, job_url=f"{project.url}/-/jobs/2").overview.areas
    assert not (model.chats or gitlab.writes) and len(gitlab.requests) <= 4
    assert shown(mr) == before


def test_a_push_describes_only_what_it_changed(project, model, job):
    job(mr := project.open_mr(large_change()))
    model.chats.clear()
    mr.push({"src/search/part_1.py": "rank = 1\nlimit = 2\nsort = 3\n"})
    review = job(mr)
    assert [chat.files for chat in model.asked("Description")] == [["src/search/part_1.py"]]
    (merge,) = model.asked("Walkthrough")
    assert merge.prompt.count(", already described") == len(review.overview.areas) - 1
    assert "rank = 1" in shown(mr) and "search_1_0" not in shown(mr).replace("\\", "")


def test_a_rebase_asks_nothing(project, mr, model, job):
    job(mr)
    model.chats.clear()
    project.repo.commit({"other.py": "y = 1\n"})
    mr.push({"README.md": "Hello\n"})
    mr.push({"README.md": "Hi\n"})
    assert job(mr).overview.summary == "Adds share = amount / count"
    assert not model.chats


def test_the_rest_of_a_file_is_still_described_after_one_hunk_changes(project, model, job):
    job(mr := project.open_mr({"pay.py": f"first = 1\n{FILLER}last = 1\n"}))
    mr.push({"pay.py": f"first = 1\n{FILLER}last = 2\n"})
    summary = job(mr).overview.summary
    assert "first = 1" in summary and "last = 2" in summary and "last = 1" not in summary


@pytest.mark.parametrize("schema", ["Description", "Walkthrough"])
@pytest.mark.parametrize("reply", ["{", Reply("{", "length"), "500"])
def test_a_failure_to_describe_leaves_the_verdict_alone(project, model, job, schema, reply):
    if reply == "500":
        model.inject("500", lambda request: f'"{schema}"' in request.text, times=ALWAYS)
    else:
        answer_with(model, **{schema: lambda chat: reply})
    review = job(mr := project.open_mr(large_change()))
    assert (review.exit_code, review.overview) == (0, None)
    assert shown(mr).startswith("### ✅ Code review: Clean\n\nNo findings.")
    assert [step.status for step in review.steps if step.name == "overview"] == ["skipped"]


def test_nor_does_an_answer_that_never_comes(project, model, job):
    model.inject("hang", lambda request: '"Description"' in request.text, times=ALWAYS)
    review = job(project.open_mr({"a.py": "x = 1\n"}), deadline=time.monotonic() + 6)
    assert (review.exit_code, review.overview) == (0, None)


def test_what_is_no_longer_true_is_not_shown(mr, model, job):
    job(mr)
    mr.push({"pay.py": FILLER + "share = 0\n"})
    answer_with(model, Description=lambda chat: "{")
    assert job(mr).overview is None
    assert "What this changes" not in shown(mr)


@pytest.mark.parametrize("config", ["overview: false\n", "depth: fast\n"])
def test_it_can_be_turned_off(gitlab, project, model, job, config):
    project.repo.commit({".review/config.yml": config})
    assert job(project.open_mr({"a.py": "x = 1\n"})).overview is None
    assert not (any(map(model.asked, OVERVIEW)) or gitlab.sent("closes_issues"))


def test_the_models_words_do_nothing(gitlab, project, model, job):
    def hostile(chat):
        described = [{"n": n, "title": HOSTILE[100:150], "does": HOSTILE} for n in range(1, 16)]
        is_merge = chat.schema == "Walkthrough"
        return {"areas": described[:5], "summary": HOSTILE} if is_merge else {"files": described}

    answer_with(model, Description=hostile, Walkthrough=hostile)
    review = job(mr := project.open_mr(large_change()))
    assert "evil.example" in shown(mr) and shown(mr).count("✅") == 1
    assert not (gitlab.quick_actions or gitlab.mentions or gitlab.images or gitlab.links)
    assert mr.comments[0].body.count("<!--") == 1
    assert "<img" not in html.render(review)


def test_a_secret_in_the_change_reaches_neither_question(project, model, job):
    secret = "glpat-" + "x7Kq2mZp9Lw4Rt8Yv3Bn"
    job(mr := project.open_mr(large_change() | {"src/token.py": f'TOKEN = "{secret}"\n'}))
    assert model.asked("Walkthrough")
    assert not any(secret in text for text in [shown(mr), *(chat.prompt for chat in model.chats)])


def test_in_chinese(project, model, job):
    project.repo.commit({".review/config.yml": "language: zh\n"})
    model.plant("amount / count", "critical", "count 为 0 时会除零。")
    job(mr := project.open_mr(large_change() | {"pay.py": FILLER + FAULT}))
    for words in (
        "**变更概要**：",
        "变更导读（16 个文件）",
        "**建议先看**",
        "**下一步**：修复“高”",
    ):
        assert words in shown(mr)
    assert "给 AI 编程助手的提示词" in mr.threads[0].first.body
    for chat in (*model.asked("Description"), *model.asked("Walkthrough")):
        assert "Simplified Chinese" in chat.prompt.rpartition("## Task")[2]
