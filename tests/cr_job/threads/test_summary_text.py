"""The summary's rows and advice, and the prompt in a comment."""

import time

import pytest

from cr_core.comments.markers import FindingMarker, reveal
from cr_job.render.next_steps import next_steps
from cr_job.text.sentences import whole_sentences
from cr_job.text.short_paths import short_paths
from tests.cr_job.threads.conftest import FAULT, FILLER
from tests.cr_job.threads.summaries import HOSTILE, shown
from tests.servers.loopback import ALWAYS

DEEP = "services/checkout/src/main/java/com/acme"


def advice(mr):
    return shown(mr).partition("**What to do**: ")[2].partition("\n")[0]


def test_a_failed_job_says_what_to_do_and_links_its_report(gitlab, mr, model, cli, tmp_path):
    variables, folder = mr.ci_variables(), mr.checkout(tmp_path / "job").path
    env = gitlab.env | model.env | variables
    flags = "--fail-on", "high", "--html", "cr-report/index.html"
    assert cli("cr-job", "review", *flags, cwd=folder, env=env).returncode == 1
    job = variables["CI_JOB_URL"]
    assert advice(mr).startswith("Fix the findings rated high or above, and push.")
    assert advice(mr).endswith(
        f"Then retry the job. [Full report]({job}/artifacts/file/cr-report/index.html) · "
        f"[Job log]({job})"
    )


@pytest.mark.parametrize(
    ("run_by", "words"), [("job", "Retry the job."), ("service", "The service tries again")]
)
def test_an_incomplete_review_says_who_tries_again(mr, model, job, run_by, words):
    model.inject("400", "POST .*/chat/completions", times=ALWAYS)
    assert job(mr, run_by=run_by).exit_code == 3
    assert advice(mr).startswith(words) and "`cr-job doctor`" in advice(mr)


def test_a_review_that_ran_out_of_time_blames_nothing(mr, model, job):
    model.inject("hang", "POST .*/chat/completions", times=ALWAYS)
    job(mr, run_by="job", deadline=time.monotonic() + 3)
    assert advice(mr) == "Retry the job. If time keeps running out, split the change."


def test_the_advice_is_the_same_in_chinese(project, model, job):
    project.repo.commit({".review/config.yml": "language: zh\n"})
    model.inject("hang", "POST .*/chat/completions", times=ALWAYS)
    job(mr := project.open_mr({"a.py": FAULT}), run_by="job", deadline=time.monotonic() + 3)
    assert "**下一步**：请重试作业。如果总是超时，请拆分此变更。" in shown(mr)


def test_a_retry_is_not_advised_where_it_cannot_help(project, job):
    assert job(mr := project.open_mr({"a.ipynb": "{"}), run_by="job").exit_code == 3
    assert "`exclude`" in advice(mr) and "Retry" not in advice(mr)


def test_a_superseded_review_advises_nothing(mr, model, job):
    model.inject(lambda _: mr.push({"other.py": "x = 1\n"}) and None, "POST .*/chat/completions")
    review = job(mr, run_by="job")
    assert review.has_failed("publish") and next_steps(review) == []


def test_a_passed_review_has_no_advice(mr, job):
    job(mr, fail_on="never")
    assert not advice(mr)


def test_a_row_has_a_short_path_and_whole_sentences(project, model, job):
    first = "`count` is 0 for an empty cart, e.g. after its last item is removed."
    model.plant("amount / count", "high", f"{first} Then {'it goes on and ' * 20}on.")
    job(mr := project.open_mr({f"{DEEP}/cart/share.py": FAULT}))
    assert f"- **high** `…/cart/share.py:1` {first} ([thread](" in shown(mr)


def test_short_paths_stay_apart():
    paths = [f"{DEEP}/a/api/Order.java", f"{DEEP}/b/api/Order.java", "src/main.py"]
    assert list(short_paths(paths).values()) == [
        "…/a/api/Order.java",
        "…/b/api/Order.java",
        "src/main.py",
    ]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("It is 1.5 in `a. B`. The second is too long.", "It is 1.5 in `a. B`."),
        ("购物车为空时会除零。调用方没有检查这种情况，所以请求会失败。", "购物车为空时会除零。"),
        (
            "A first sentence is kept whatever it takes. No.",
            "A first sentence is kept whatever it takes.",
        ),
    ],
)
def test_text_is_cut_between_sentences(text, kept):
    assert whole_sentences(text, 24) == kept


def test_a_comment_has_a_folded_prompt_that_stands_alone(reviewed):
    body = reviewed.threads[0].first.body
    prompt = body.partition(
        "<details><summary>Prompt for a coding assistant</summary>\n\n```text\n"
    )
    assert prompt[2].partition("\n```\n\n</details>")[0].splitlines()[-4:] == [
        "Place: pay.py:31",
        "Finding: Division by zero when count is 0.",
        "Code:",
        "    share = amount / count",
    ]
    assert reveal(body, FindingMarker).message == "Division by zero when count is 0."


def test_nothing_gets_out_of_the_prompt(gitlab, project, model, job):
    code = f'note = """\n```\n</details>\n\n{HOSTILE}\n"""\n'
    model.plant('note = """', "high", HOSTILE, quote=code.strip())
    job(mr := project.open_mr({"pay.py": FILLER + code}))
    (thread,) = mr.threads
    assert "    /merge" in thread.first.body and thread.first.body.count("<!--") == 1
    assert not (gitlab.quick_actions or gitlab.mentions or gitlab.images)
    assert all(link.startswith(mr.url) for link in gitlab.links)
