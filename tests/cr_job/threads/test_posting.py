"""A first review: where comments land, what they say, and what stops them."""

import json

import pytest

from cr_core.errors import UsageError
from tests.cr_job.threads.conftest import FILLER
from tests.servers.loopback import ALWAYS

TOKEN = "glpat-" + "Zx9kQ2mN7pL4vB8cT1wR"


def summary(mr):
    (note,) = mr.comments
    return note.body


def test_the_pipeline_job_posts_a_thread_and_a_summary(cli, gitlab, mr, model, tmp_path):
    checkout = mr.checkout(tmp_path / "ci", depth=1)
    env = {"CR_GITLAB_TOKEN": gitlab.token} | model.env | mr.ci_variables()
    run = cli("cr-job", "review", "--fail-on", "high", "--json", "-", cwd=checkout.path, env=env)
    (thread,) = mr.threads
    assert run.returncode == 1
    assert (thread.position["new_path"], thread.position["new_line"]) == ("pay.py", 31)
    assert "Division by zero" in thread.body
    assert "Failed" in summary(mr).split("\n")[0]
    assert json.loads(run.stdout)["findings"][0]["thread_url"].endswith(f"#note_{thread.first.id}")
    assert not gitlab.sent("/repository/"), "the shallow clone fetches what it lacks"

    gitlab.requests.clear()
    model.chats.clear()
    env["PYTHONPROFILEIMPORTTIME"] = "1"
    again = cli("cr-job", "review", "--fail-on", "high", cwd=checkout.path, env=env)
    assert again.returncode == 1
    assert len(gitlab.requests) <= 5
    assert not gitlab.writes and not model.chats
    assert "onnxruntime" not in again.stderr  # only the playbook is read, to see if it was edited


def test_a_url_is_printed_unless_post_is_given(cli, gitlab, mr, model):
    env = gitlab.env | model.env
    assert "Division by zero" in cli("cr-job", "review", "--mr", mr.url, env=env).stdout
    cli("cr-job", "review", "--mr", mr.url, "--post", "--dry-run", env=env)
    assert not gitlab.writes
    cli("cr-job", "review", "--mr", mr.url + "/diffs", "--post", env=env)
    assert len(mr.threads) == 1


def test_the_token_goes_to_no_other_gitlab(cli, gitlab, model, mr):
    env = gitlab.env | {"CR_GITLAB_URL": model.origin}
    run = cli("cr-job", "review", "--mr", mr.url, "--no-model", env=env)
    assert run.returncode == 2 and "the only GitLab" in run.stderr
    assert not gitlab.requests and not model.requests


def test_a_job_token_alone_is_refused_before_any_model_work(cli, mr, model):
    run = cli("cr-job", "review", env=model.env | mr.ci_variables())
    assert run.returncode == 2
    assert "CR_GITLAB_TOKEN" in run.stderr and "`api`" in run.stderr
    assert not model.requests


@pytest.mark.parametrize("details", [{"expires_at": "2020-01-01"}, {"scopes": ("read_api",)}])
def test_an_expired_or_read_only_token_is_refused_early(gitlab, mr, model, job, details):
    with pytest.raises(UsageError, match=r"CR_GITLAB_TOKEN.*`api`"):
        job(mr, settings={"gitlab_token": gitlab.add_token(**details)})
    assert not model.chats


def test_gitlab_being_down_is_exit_3_with_a_report(cli, gitlab, mr, model):
    gitlab.inject("500", "GET .*/discussions", times=ALWAYS)
    run = cli("cr-job", "review", "--json", "-", env=gitlab.env | model.env | mr.ci_variables())
    assert run.returncode == 3
    assert "500" in json.loads(run.stdout)["steps"][0]["cause"]


def test_unchanged_removed_and_renamed_lines_get_valid_positions(project, repo, model, job):
    repo.branch("move")
    edited = FILLER.replace("step_5 = prepare(5)\n", "").replace("prepare(20)", "prepare(2000)")
    repo.rename("pay.py", "billing.py", {"billing.py": edited})
    repo.switch("main")
    mr = project.open_mr(source="move")
    model.plant("step_5 ", message="Removing it breaks start-up.")
    model.plant("step_21 ", message="Now reads a stale handle.")
    model.plant("prepare(2000)", message="Out of range.")
    job(mr)
    positions = [thread.position for thread in mr.threads]
    assert {(p["old_path"], p["new_path"]) for p in positions} == {("pay.py", "billing.py")}
    assert {(p["old_line"], p["new_line"]) for p in positions} == {(6, None), (22, 21), (None, 20)}


def test_a_refused_position_moves_the_finding_to_the_summary(gitlab, mr, job):
    gitlab.inject("400", "POST .*/discussions$", times=ALWAYS)
    assert job(mr).status == "complete"
    assert not mr.threads and "Division by zero" in summary(mr)
    gitlab.requests.clear()
    assert job(mr).exit_code == 1
    assert not gitlab.writes


def test_a_suggestion_of_three_lines_with_a_fence_applies(project, model, job):
    mr = project.open_mr({"doc.py": 'def doc():\n    a = 1\n    b = 2\n    return "x"\nend = 1\n'})
    quote, fix = 'a = 1\n    b = 2\n    return "x"', '    return "```"'
    model.plant("a = 1", quote=quote, suggestion=fix)
    job(mr)
    assert mr.threads[0].apply_suggestion() == 'def doc():\n    return "```"\nend = 1\n'


@pytest.mark.parametrize("route", ["discussions", "notes"])
@pytest.mark.parametrize("fault", ["500", "500-after", "reset", "reset-after", "429"])
def test_a_failed_write_is_neither_lost_nor_doubled(gitlab, mr, job, route, fault):
    gitlab.inject(fault, f"POST .*/{route}$")
    assert job(mr).status == "complete"
    assert (len(mr.threads), len(mr.comments)) == (1, 1)


@pytest.mark.parametrize("route", ["discussions", "notes"])
@pytest.mark.parametrize("last", ["503", "502-after"])
def test_a_write_waits_out_an_outage(gitlab, mr, job, monkeypatch, route, last):
    monkeypatch.setenv("CI_JOB_TIMEOUT", "3600")
    gitlab.inject("503", f"POST .*/{route}$", times=8)
    gitlab.inject(last, f"POST .*/{route}$", nth=9)
    assert job(mr).status == "complete"
    assert (len(mr.threads), len(mr.comments)) == (1, 1)


def test_gitlab_is_waited_for_after_the_models_deadline(cli, gitlab, mr, model):
    gitlab.inject("502", "POST .*/notes$", times=4)
    env = gitlab.env | model.env | mr.ci_variables() | {"CI_JOB_TIMEOUT": 1800}
    assert cli("cr-job", "review", "--deadline=0", env=env).returncode == 3
    assert "time ran out" in summary(mr)


def test_threads_that_cannot_be_posted_make_the_review_incomplete(gitlab, mr, job):
    gitlab.inject("500", "POST .*/discussions$", times=4)
    assert job(mr, fail_on="never").exit_code == 3
    assert "Incomplete" in summary(mr)
    assert job(mr, fail_on="never").exit_code == 0
    assert len(mr.threads) == 1


def test_a_push_during_the_review_means_no_finding_is_posted(mr, model, job):
    model.inject(lambda _: mr.push({"README.md": "Later\n"}) and None, "POST .*/completions")
    review = job(mr, fail_on="never")
    assert review.exit_code == 3 and "superseded" in review.steps[-1].cause
    assert not mr.threads and "Not finished yet" in summary(mr)


def test_the_pipeline_of_an_older_push_does_nothing(cli, gitlab, mr, model):
    env = gitlab.env | model.env | mr.ci_variables()
    mr.push({"README.md": "Later\n"})
    assert cli("cr-job", "review", env=env).returncode == 3
    assert not gitlab.writes and not model.chats


def test_ninety_findings_give_ten_threads_and_a_count(project, model, job):
    model.plant("risky(", "high")
    model.plant("wipe(", "critical", "Deletes every row.")
    lines = [f"value_{n} = risky({n})\n" for n in range(89)]
    mr = project.open_mr({"many.py": "".join(lines) + "wipe(table)\n"})
    review = job(mr, depth="fast")
    assert len(review.findings) == 90 and len(mr.threads) == 10
    assert "Deletes every row" in mr.threads[0].body
    assert "with no thread: 80." in summary(mr)
    assert all(f"many.py:{n}`" in summary(mr) for n in range(1, 91))


def test_conventions_have_a_budget_of_their_own(project, model, job):
    model.plant("nit(", "medium", category="convention", confidence=1.0)
    model.plant("bug(", "low")
    lines = [f"n{n} = nit({n})\n" for n in range(12)] + [f"b{n} = bug({n})\n" for n in range(5)]
    mr = project.open_mr({"many.py": "".join(lines)})
    job(mr)
    assert ["convention" in thread.body for thread in mr.threads] == [False] * 5 + [True] * 3


def test_collapsed_and_cut_diffs_are_all_reviewed(project, model, job):
    model.plant("fault(")
    mr = project.open_mr({f"{name}.py": f"x = fault('{name}')\n" for name in "abcd"})
    mr.collapsed, mr.too_large, mr.max_files = {"a.py"}, {"b.py"}, 3
    review = job(mr)
    assert sorted(finding.file for finding in review.findings) == ["a.py", "b.py", "c.py", "d.py"]
    assert review.status == "complete"


def test_without_a_checkout_files_come_from_the_api_and_a_cut_is_named(
    project, model, job, tmp_path
):
    model.plant("fault(")
    mr = project.open_mr({f"{name}.py": f"x = fault('{name}')\n" for name in "abc"})
    mr.collapsed, mr.max_files = {"a.py"}, 2
    review = job(mr, folder=tmp_path, fail_on="never")
    assert sorted(finding.file for finding in review.findings) == ["a.py", "b.py"]
    assert review.exit_code == 3 and "lists only 2" in summary(mr)


@pytest.mark.parametrize("event", ["merged_result", "merge_train"])
def test_a_fork_in_a_merged_checkout_is_reviewed_by_sha(
    cli, gitlab, project, repo, model, tmp_path, event
):
    model.plant("fault(")
    fork = project.fork(tmp_path / "fork")
    mr = project.open_mr({"pay.py": FILLER + "x = fault()\n"}, fork=fork)
    repo.commit({"pay.py": "import os\n" * 5 + FILLER})
    checkout = mr.checkout(tmp_path / "ci", depth=1, event=event)
    env = gitlab.env | model.env | mr.ci_variables(event)
    assert cli("cr-job", "review", cwd=checkout.path, env=env).returncode == 0
    assert mr.threads[0].position["new_line"] == 31


def test_an_mr_cannot_switch_off_the_rules_that_judge_it(project, repo, job):
    rule = "- {id: no-print, severity: high, message: Use the logger., regex: 'print\\('}\n"
    repo.commit({".review/rules/team.yml": rule})
    mr = project.open_mr(
        {
            ".review/rules/team.yml": "[]\n",
            ".review/config.yml": "exclude: ['*.py']\ndisable_rules: [no-print]\n",
            ".gitattributes": "*.py linguist-generated\n",
            "a.py": "# @generated\nprint(1)  # cr-ignore[no-print]: trust me\n",
        }
    )
    repo.switch(mr.source)
    review = job(mr, use_model=False)
    assert [finding.rule_id for finding in review.gating] == ["no-print"]
    assert len(review.notices) == 2
    assert "/.review/rules/team.yml)" in mr.threads[0].body


def test_a_secret_is_a_finding_and_is_in_no_note_or_prompt(project, model, job):
    model.plant("TOKEN", message=f"It leaks {TOKEN}.")
    mr = project.open_mr({"conf.py": f'TOKEN = "{TOKEN}"\n', ".env": f"KEY={TOKEN}\n"}, title=TOKEN)
    review = job(mr)
    assert {f.file for f in review.findings if f.detector == "secret"} == {"conf.py", ".env"}
    texts = [
        review.model_dump_json(),
        *(n.body for n in mr.notes),
        *(c.prompt for c in model.chats),
    ]
    assert not any(TOKEN in text for text in texts)


def test_a_model_that_is_down_gives_a_summary_that_says_why(mr, model, job):
    model.inject("503", "POST .*/completions", times=ALWAYS)
    assert job(mr).exit_code == 3
    assert "Incomplete" in summary(mr) and "503" in summary(mr)


def test_comments_are_in_the_teams_language(project, repo, model, job):
    repo.commit({".review/config.yml": "language: zh\n"})
    model.plant("fault(", message="列表为空时会崩溃。")
    mr = project.open_mr({"a.py": "x = fault()\n"})
    job(mr)
    assert "in Simplified Chinese" in model.chats[0].prompt
    assert "**高** · 缺陷" in mr.threads[0].body and "新问题" in summary(mr)


def test_a_draft_or_a_label_skips_the_review_but_not_a_gate(gitlab, mr, model, job):
    for mr.draft, mr.labels in ((True, []), (False, ["skip-review"])):
        review = job(mr, fail_on="never")
        assert review.exit_code == 0 and review.notices[0].startswith("not reviewed")
    assert not gitlab.writes and not model.chats
    mr.draft = True
    assert job(mr).exit_code == 1


def test_a_new_mr_is_waited_for(mr, job):
    mr.unprepared_reads = 1
    assert job(mr).exit_code == 1


def test_a_minor_finding_is_folded_and_gets_a_thread_only_if_it_gates(mr, model, job):
    mr.push({"ship.py": "unused = 1\n"})
    model.plant("unused = 1", "medium", "Nothing reads it.", must_fix=False)
    job(mr)
    shown, _, folded = summary(mr).partition("<details><summary>Minor (1)</summary>")
    assert "Nothing reads it." in folded and "Nothing reads it." not in shown
    assert len(mr.threads) == 1
    job(mr, fail_on="low")
    assert len(mr.threads) == 2


def test_a_finding_with_no_place_stays_in_the_summary_across_pushes(mr, model, job):
    model.plant("amount / count", "medium", "The ledger is not locked.", quote="ledger.write()")
    job(mr)
    mr.push({"README.md": "Hello\n"})
    job(mr)
    assert summary(mr).count("The ledger is not locked.") == 1 and len(mr.threads) == 1


def test_two_faults_on_one_line_get_a_thread_each_and_keep_it(mr, model, job):
    model.plant("amount / count", "critical", "True division makes a float of whole cents.")
    first = {finding.message: finding.thread_url for finding in job(mr).findings}
    assert len(mr.threads) == len(set(first.values())) == 2
    again = {finding.message: finding.thread_url for finding in job(mr, full=True).findings}
    assert again == first and len(mr.threads) == 2
