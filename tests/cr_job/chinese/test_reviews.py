"""With `language: zh`, no note or report of a review holds English, however the review goes."""

import json
import re
import time

import pytest

from cr_job.render import json as json_report
from cr_job.render.json import read_report
from cr_job.threads.ledger import read_ledger
from tests.cr_job.chinese.scan import assert_chinese, english_in
from tests.cr_job.threads.test_notebooks import TOKEN, cell, notebook, printed
from tests.inprocess import review_branch, review_mr
from tests.playbooks import OTHER, threads
from tests.servers.loopback import ALWAYS, Response, Server
from tests.servers.model import Reply
from tests.service import summaries

ZH = "language: zh\n"
PAY = "def split_up(amount, count):\n    log(amount)\n    return amount\n"
FAULTY = {"pay.py": PAY.replace("return amount", "return amount / count")}
BASE = {
    "pay.py": PAY,
    "cart.py": "from pay import split_up\n\ndef buy_all(n):\n    return split_up(9, n)\n",
}
LFS = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 9\n"
SERVER_SAYS = "the disk is on fire"
ON_FIRE = Response(SERVER_SAYS.encode(), 500)


@pytest.fixture
def open_mr(gitlab, repo):
    def open_mr(files=FAULTY, base=None, config="", **fields):
        repo.commit(BASE | {".review/config.yml": ZH + config} | (base or {}))
        return gitlab.add_project(repo).open_mr(files, title="分摊金额", **fields)

    return open_mr


@pytest.fixture
def check(model):
    def check(mr, *shows, quoted=(), **options):
        review = review_mr(mr, model, **{"fail_on": "high", "overview": True} | options)
        assert_chinese(review, mr, shows, quoted)
        return review

    return check


def test_the_scan_sees_english_and_passes_names():
    assert english_in("`a b` a.py:3 CR_KB --full 中：it is too large") == [
        "it",
        "is",
        "too",
        "large",
    ]
    assert english_in("<td>binary</td>") == ["binary"]


def test_every_reason_to_skip_a_file(open_mr, check):
    book = notebook(cell("x = 1"))
    base = {
        ".gitattributes": "made/* linguist-generated\n",
        "gone.txt": "一\n",
        "before.py": "kept = 1\n",
        "book.ipynb": book,
    }
    files = {
        **dict.fromkeys(
            ["go.sum", "vendor/a.py", "dist/a.min.js", "a.svg", "made/a.py"], "x = 2\n"
        ),
        **{".env": "A=1\n", "old/a.py": "x = 3\n", "a.bin": b"\0\1", "a.dat": LFS, "empty.py": ""},
        **{"gone.txt": None, "before.py": None, "after.py": "kept = 1\n"},
        "book.ipynb": notebook(cell("x = 1", printed("2\n"))),
    }
    review = check(open_mr(files, base, "exclude: [old/]\n"), "依赖锁文件", "仅输出或元数据有变化")
    assert len({file.reason for file in review.files if file.status == "skipped"}) == 12


@pytest.mark.parametrize(
    ("files", "shows"),
    [
        ({"a.py": LFS}, "请用 exclude 排除该文件"),
        ({"a.py": f"x = '{'a ' * 60_000}'\n"}, "有一行超过 100,000 个字符的上限"),
        ({"a.ipynb": "{}\n"}, "不是有效的 Notebook：缺少单元格列表"),
        ({"a.ipynb": '{"cells": ["x"]}\n'}, "第 1 行的单元格不是 JSON 对象"),
        ({"a.py": "x\n" * 200_001}, "此变更改动了 200,001 行"),
    ],
    ids=range(5),
)
def test_a_file_that_fails(open_mr, check, files, shows):
    assert check(open_mr(files), shows).exit_code == 3


def test_findings_with_all_that_goes_with_them(open_mr, check, model):
    model.plant("refuted_", "high", "这里会越界。")
    model.plant("unsure_", "medium", "这里可能泄漏。")
    model.plant("faint_", "medium", "这里可能溢出。")
    model.plant("slow_", "low", "这里可以更快。", category="performance")
    model.plant("accepted_", "high", "没有重试。")
    model.plant("ignored_", "high", "没有加锁。")
    model.judge("越界", "refuted")
    model.judge("泄漏", "unsure")
    model.judge("溢出", "confirmed", confidence=0.2)
    names = ("refuted", "unsure", "faint", "accepted")
    ignore = "# cr-ignore[bug]: 单线程\n"
    base = {".review/accepted.md": "- `accepted.py`: `accepted_(` 由队列重试\n", "lock.py": ignore}
    files = {
        **FAULTY,
        **{f"{name}.py": f"prepare(orders)\n{name}_(orders)\n" for name in names},
        "tests/test_a.py": "slow_(orders)\n",
        "lock.py": ignore + "ignored_(orders)\n# cr-ignore[bug]\nx = 1\n",
        "keys.py": f'token = "{TOKEN}"\npassword = "Xk3!pQ9#zL2m"\n',
        "rule.py": "assert (total > 0, 1)\n",
    }
    shows = ("核实后否定", "置信度 0.2 低于 0.7", "测试代码中次要的性能问题", "已列入", "规则包")
    more = ("GitLab 令牌", "密码或密钥", "调用 split_up", "未写理由", "单线程")
    check(open_mr(files, base), *shows, *more, quoted=[r"\[bug]"])


def test_a_dismissal_a_question_and_a_fix(open_mr, check, gitlab):
    mr = open_mr(FAULTY | {"b.py": "half = total / count\n"})
    check(mr)
    member = mr.project.member("li_wei")
    first, second = (thread for thread in mr.threads if "count" in thread.body and thread.position)
    first.reply(member, "误报")
    second.reply(member, "为什么？")
    for command in ("重新评审", "记住：金额用整数"):
        mr.comment(member, f"@{gitlab.bot.username} {command}")
    check(mr, "已被 li_wei 标为误报", "已重新评审", "已记为提议")
    mr.push({"pay.py": PAY + "\n", "b.py": "half = total / 2\n"})
    check(mr, "已修复")


@pytest.mark.parametrize(
    ("fields", "shows"), [({"draft": True}, "这是草稿"), ({"labels": ["skip-review"]}, "带有标签")]
)
def test_a_skipped_merge_request(open_mr, check, fields, shows):
    check(open_mr(**fields), shows, fail_on="never", quoted=["skip-review"])


@pytest.mark.parametrize(
    ("options", "shows"),
    [({"use_model": False}, "仅运行了规则和密钥扫描"), ({"depth": "fast"}, "评审深度为 fast")],
)
def test_a_lighter_review(open_mr, check, options, shows):
    check(open_mr(), shows, **options)


@pytest.mark.parametrize(
    ("fault", "shows"),
    [
        (ON_FIRE, f"模型服务返回 500：{SERVER_SAYS}"),
        (Response(SERVER_SAYS.encode(), 200), "不是 OpenAI 格式"),
        ("reset", "无法访问模型服务"),
        ("hang", "秒内没有响应"),
    ],
    ids=range(4),
)
def test_a_model_server_that_fails(open_mr, check, model, fault, shows):
    model.inject(fault, "chat/completions", times=ALWAYS)
    quoted = [SERVER_SAYS, r"\w+Error:[^<\n]*"]
    check(
        open_mr(), shows, quoted=quoted, settings={"model_timeout": 0.3 if fault == "hang" else 60}
    )


@pytest.mark.parametrize(
    ("schema", "answer", "shows"),
    [
        ("Findings", "好的", "回答中没有有效的 JSON 对象"),
        ("Findings", {"findings": [{"file": "pay.py"}]}, "缺少该字段"),
        ("Findings", Reply("{", "length"), "达到 Token 上限"),
        ("Verification", {"verdict": "也许"}, "核实失败：尝试 3 次后"),
        ("Verification", {"verdict": "refuted"}, "未指出能排除它的代码"),
    ],
)
def test_a_model_that_answers_badly(open_mr, check, model, schema, answer, shows):
    model.respond = lambda chat: answer if chat.schema == schema else model.review(chat)
    fields = [r"'\w+'", r"[\w.]*\b(?:verdict|checked|findings)[\w.]*"]
    assert check(open_mr(), shows, quoted=fields).exit_code == 3


def test_a_finding_that_cannot_be_placed(open_mr, check, model):
    model.forget()
    model.plant("/ count", "high", "会崩溃。", quote="launch(rockets, at_once=True)", line=900)
    check(open_mr(), "无法定位一个级别为“高”的问题")


def test_time_runs_out(open_mr, check, model):
    mr = open_mr()
    model.inject("hang", "chat/completions", times=ALWAYS)
    check(mr, "时间已用完，下次运行会从这里继续", deadline=time.monotonic() + 5)


def test_no_checkout(open_mr, check, tmp_path):
    check(open_mr(), "没有本地检出", folder=tmp_path)


def test_gitlab_refuses_a_comment(open_mr, check, gitlab):
    gitlab.inject(Response({"message": SERVER_SAYS}, 500), "POST .*/discussions$", times=ALWAYS)
    check(open_mr({"a.py": "half = total / count\n"}), "GitLab 请求 POST", quoted=[SERVER_SAYS])


def test_a_newer_push(open_mr, check, model):
    mr = open_mr({"a.py": "half = total / 2\n"})
    model.inject(lambda _: mr.push({"b.py": "x = 1\n"}) and None, "chat/completions")
    check(mr, "已有更新的推送")


def test_the_knowledge_base(open_mr, check, model, team, tmp_path):
    code = "refund_result = payment_gateway.refund(order.payment_id, order.total_amount)"
    concern = ("`payment_gateway.refund` 要带上幂等键。", code)
    team.store(*threads(concern, [1], path="a.py"), *threads(OTHER, range(5, 25)))
    model.plant("payment_gateway", "medium", "缺少幂等键。", based_on=[1])
    mr = open_mr({"a.py": code + "\n"})
    check(mr, "中提出过", use_knowledge=True, settings={"kb": team.kb})
    missing = {"kb": str(tmp_path / "missing")}
    check(mr, "没有可读取的知识库", use_knowledge=True, settings=missing, full=True)


def test_a_chat_service_that_refuses(repo, cli, tmp_path):
    repo.commit(BASE | {".review/config.yml": ZH})
    repo.write(FAULTY)
    with Server() as server:
        server.inject(Response({"errcode": 310000, "errmsg": SERVER_SAYS}))
        env = {"CR_WEBHOOK_URL": f"{server.origin}/robot/send"}
        report = tmp_path / "review.json"
        cli("cr-job", "review", "--no-model", "--json", report, cwd=repo.path, env=env)
    review = read_report(report).model_copy(update={"title": "", "project": ""})
    assert_chinese(review, shows=["群消息发送失败：错误码 310000"], quoted=[SERVER_SAYS])


@pytest.mark.parametrize(("config", "env"), [(ZH, {}), ("", {"CR_LANGUAGE": "zh"})])
def test_a_job_that_cannot_read_the_policy(gitlab, repo, cli, tmp_path, config, env):
    repo.commit(BASE | {".review/config.yml": config})
    gitlab.inject(Response({"message": SERVER_SAYS}, 500), "policy", times=ALWAYS)
    env, report = gitlab.env | env | {"CR_POLICY": "acme/policy"}, tmp_path / "review.json"
    run = cli("cr-job", "review", "--no-model", "--json", report, cwd=repo.path, env=env)
    assert run.returncode == 3 and "评审未完成" in run.stdout
    review = read_report(report).model_copy(update={"project": ""})
    assert_chinese(review, shows=["无法读取统一策略 acme/policy"], quoted=[SERVER_SAYS])


def test_a_recheck(repo, model, cli, tmp_path):
    repo.commit(BASE | {".review/config.yml": ZH})
    repo.branch("feature")
    repo.commit(FAULTY | {"keys.py": f'token = "{TOKEN}"\n'})
    report = tmp_path / "review.json"
    report.write_text(json_report.render(review_branch(repo, model).failed("find", "interrupted")))
    repo.write({"keys.py": "token = None\n"})
    shown = cli("cr-job", "recheck", report, cwd=repo.path).stdout
    assert not english_in(shown) and "已修复 1 个，已说明 0 个，未解决 1 个。" in shown


def test_programs_still_read_english(open_mr, check):
    mr = open_mr({"go.sum": "x\n", "a.py": "x = 1\n"})
    report = json.loads(json_report.render(check(mr, "依赖锁文件")))
    stored = read_ledger(summaries(mr)[0].body).review
    assert "a lock file" in {file["reason"] for file in report["files"]}
    assert "a lock file" in {file.reason for file in stored.files}
    assert all(re.fullmatch("[a-z-]+", step["name"]) for step in report["steps"])
