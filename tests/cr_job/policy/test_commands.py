"""The policy in local reviews, `doctor`, `rules`, `recheck` and `backtest`."""

import json

import pytest

from tests.repos import Repo

RULE = """
- id: no-print
  severity: high
  message: Use the logger.
  regex: 'print\\('
  url: https://wiki.example/log
  locked: true
  examples: {bad: print(1)}
"""
POLICY = {
    "config.yml": "language: zh\nfail_on: high\nlocked: [fail_on]\n",
    "groups/acme/shop/rules/log.yml": RULE,
}


@pytest.fixture
def run(cli, company, shop):
    company.policy.repo.commit(POLICY)
    shop.git("remote", "add", "origin", "https://gitlab.example/acme/shop/api.git")
    shop.write({"a.py": "print(1)\n", ".review/config.yml": "disable_rules: no-print\n"})

    def run(*words, program="cr-job", **env):
        return cli(program, *words, cwd=shop.path, env=company.env | env)

    return run


def test_a_local_review_and_its_recheck_follow_a_folder(run, company, shop, tmp_path):
    folder, report = {"CR_POLICY": company.policy.repo.path}, tmp_path / "r.json"
    flags = "--no-model", "--fail-on", "never", "--json", report, "--sarif", "-"
    review = run("review", *flags, **folder)
    [rule] = json.loads(review.stdout)["runs"][0]["tool"]["driver"]["rules"]
    assert (review.returncode, rule["helpUri"]) == (1, "https://wiki.example/log")
    assert "--fail-on 不能更改 `fail_on`" in json.loads(report.read_text())["notices"][0]
    shop.write({".review/accepted.md": "- `a.py`: `print(` — fine\n"})
    assert run("recheck", report, **folder).returncode == 1
    assert run("recheck", report, CR_POLICY=None).returncode == 0


def test_doctor_and_the_list_of_rules_say_where_each_value_came_from(run):
    shown = run("doctor", CR_MODEL_URL=None, CR_KB="/dev/null/kb").stdout
    assert "acme/shop/api gets the company's, then groups/acme/shop/" in shown
    assert 'fail_on: "high", from policy:config.yml, locked by policy:config.yml' in shown
    assert 'depth: "standard", from the default' in shown
    assert ".review/config.yml cannot change `no-print`" in shown
    first = run("rules", "list").stdout.split("\n")[0]
    assert "policy:groups/acme/shop/rules/log.yml, locked" in first and "wiki.example" in first


def test_a_whole_policy_is_checked_before_it_is_merged(run, company, gitlab, tmp_path):
    gitlab.add_project(Repo.create(tmp_path / "api"), "acme/shop/api")
    assert run("rules", "check", "--policy", company.policy.path).returncode == 0
    repo = company.policy.repo
    repo.branch("next")
    repo.commit({"groups/acme/shpo/config.yml": "fail_on: never\n"})
    checked = run("rules", "check", "--policy", "platform/policy@next")
    assert checked.returncode == 1 and "did you mean `acme/shop`" in checked.stdout
    assert "cannot change `fail_on`" in checked.stdout
    repo.write({"groups/acme/shop/api/config.yml": "dept: deep\n"})
    checked = run("rules", "check", "--policy", repo.path)
    assert checked.returncode == 2 and "api/config.yml: unknown setting" in checked.stdout


def test_the_check_says_that_the_policys_own_review_folder_reaches_nobody(run, company):
    repo = company.policy.repo
    repo.commit({".review/config.yml": "depth: deep\n", ".review/standards/a.md": "Never.\n"})
    for policy in (company.policy.path, repo.path):
        checked = run("rules", "check", "--policy", policy).stdout
        assert "policy:.review/ holds for this project alone" in checked and "a.md" not in checked


def test_doctor_and_stats_say_which_groups_share_knowledge(run, tmp_path):
    (seeds := tmp_path / "seeds.yml").write_text("- {comment: Close it., code: open(name)}\n")
    env = {"CR_KB": tmp_path / "kb", "CR_MODEL_URL": None}
    for group in ("acme/shop", "acme/other"):
        assert run("seed", "--group", group, seeds, program="kb-builder", **env).returncode == 0
    shown = run("doctor", **env).stdout
    assert "shared by the group acme/shop: 1" in shown and "acme/other" not in shown
    assert "from groups      1 of acme/shop\n" in run("stats", program="kb-builder", **env).stdout


def test_a_backtest_uses_todays_policy(run, tmp_path):
    diff = "--- /dev/null\n+++ b/b.py\n@@ -0,0 +1 @@\n+print(1)\n"
    (cases := tmp_path / "cases.jsonl").write_text(json.dumps({"id": "1", "diff": diff}))
    assert "no-print" in run("backtest", "--cases", cases, "--no-model", "--json", "-").stdout


def test_a_merge_request_cannot_bring_its_own_policy(cli, company):
    company.policy.repo.commit(POLICY)
    mr = company.open_mr({"a.py": "print(1)\n"}, {"platform/policy/config.yml": "depth: fast\n"})
    job = {"cwd": mr.project.repo.path, "env": company.env | mr.ci_variables()}
    assert cli("cr-job", "review", "--no-model", **job).returncode == 1
    job["env"]["CR_POLICY"] = "./platform/policy"
    assert "could change it" in cli("cr-job", "review", "--no-model", **job).stderr
