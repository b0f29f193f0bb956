"""Reviews of merge requests under a policy."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from cr_core.errors import Error, UsageError
from tests.servers.loopback import ALWAYS, Response

RULE = """
- id: no-print
  severity: high
  message: Use the logger.
  regex: 'print\\('
  url: https://wiki.example/Logging_(how)
  locked: true
"""
POLICY = {"config.yml": "fail_on: high\nlocked: fail_on\n", "rules/log.yml": RULE}
PRINT = {"app/a.py": "print(1)\n"}


def summary(mr):
    return next(note.body for note in mr.notes if "cr-job:ledger" in note.body)


def test_a_policy_rule_gates_and_links_its_file_and_its_page(company, gitlab):
    sha = company.policy.repo.commit(POLICY)
    mr = company.open_mr(PRINT)
    assert company.review(mr).exit_code == 1
    assert "https://wiki.example/Logging_%28how%29" in gitlab.links
    assert f"{company.policy.url}/-/blob/{sha}/rules/log.yml" in gitlab.links


@pytest.mark.parametrize(
    ("own", "said"),
    [
        ({".review/config.yml": "exclude: app/\n"}, "skipping app/a.py"),
        ({".gitattributes": "app/** linguist-generated\n"}, "skipping app/a.py"),
        ({".review/accepted.md": "- `app/a.py`: `print(` — fine\n"}, ".review/accepted.md"),
        ({"app/a.py": "print(0)  # cr-ignore[no-print]: fine\n"}, "cr-ignore (app/a.py:1)"),
    ],
)
def test_a_repository_cannot_hide_a_locked_rules_finding(company, own, said):
    company.policy.repo.commit(POLICY)
    code = own.get("app/a.py", "print(0)\n").replace("0", "1")
    mr = company.open_mr({"app/a.py": code}, own)
    review = company.review(mr, use_model=False)
    assert [one.rule_id for one in review.gating] == ["no-print"]
    assert f"{said} cannot change `no-print`, which is locked by" in review.notices[0]
    company.policy.repo.commit({"rules/log.yml": RULE.replace("true", "false")})
    assert not company.review(mr, use_model=False).findings


@pytest.mark.parametrize(
    ("old_path", "own", "is_found"),
    [
        ("tools/a.py", {}, True),
        ("app/tests/test_a.py", {}, True),
        ("vendor/a.py", {".review/config.yml": "exclude: app/\n"}, True),
        ("app/b.py", {}, False),  # the rule judged it before, so its lines are not new
    ],
)
def test_a_file_that_is_moved_under_a_locked_rule_is_judged_whole(company, old_path, own, is_found):
    company.policy.repo.commit(
        POLICY | {"rules/log.yml": RULE + "  paths: app/\n  skip_tests: true"}
    )
    mr = company.open_mr(PRINT | {old_path: None}, own | {old_path: PRINT["app/a.py"]})
    review = company.review(mr, use_model=False)
    assert [(one.file, one.line) for one in review.gating] == [("app/a.py", 1)] * is_found
    assert review.status == "complete" and len(mr.threads) == is_found


def test_a_review_says_that_fast_depth_leaves_out_the_standards(company):
    company.policy.repo.commit({"standards/a.md": "Never print.\n"})
    [notice] = company.review(company.open_mr(PRINT), depth="fast").notices
    assert "since `depth` is `fast`, from: policy:standards/a.md" in notice


def test_the_policys_own_exclusions_count_and_the_secret_scan_can_be_locked(company):
    company.policy.repo.commit(POLICY | {"config.yml": "exclude: app/\nlocked: added-secret\n"})
    token = "glpat-" + "Zk3vQ9rT1xLm8BwY5cHd"
    own = {".review/config.yml": "disable_rules: added-secret\n"}
    mr = company.open_mr(PRINT | {"b.py": f"TOKEN = '{token}'\n"}, own)
    review = company.review(mr, use_model=False)
    assert [one.rule_id for one in review.findings] == ["added-secret"]


def test_a_locked_model_rule_has_an_excluded_file_reviewed(company, model):
    rule = "- {id: tenant, severity: high, message: Filter by tenant., paths: db/, locked: true}"
    company.policy.repo.commit({"rules/db.yml": rule})
    model.plant("all_rows(", "low", "No tenant.", rule_id="tenant")
    own = {".review/config.yml": "exclude: ['*.py']\nsafe_calls: all_rows\nmin_confidence: 1\n"}
    mr = company.open_mr({"db/q.py": "all_rows(table)\n", "b.py": "hidden = 1\n"}, own)
    review = company.review(mr)
    assert [(one.rule_id, one.severity) for one in review.findings] == [("tenant", "high")]
    assert not any("hidden" in chat.prompt for chat in model.chats)
    assert "needs a model" in company.review(mr, use_model=False).notices[0]


def test_the_skip_label_lifts_a_lock_only_if_the_policy_names_it(company, gitlab):
    company.policy.repo.commit({"rules/log.yml": RULE})
    mr = company.open_mr(PRINT, {".review/config.yml": "skip_label: wip\n"}, labels=["wip"])
    lead = mr.project.member("lead").payload()
    event = {"id": 1, "action": "add", "label": {"name": "wip"}, "user": lead}
    gitlab.inject(Response([event]), "resource_label_events", times=ALWAYS)
    assert company.review(mr, use_model=False).findings
    assert "does not skip this review" in summary(mr)
    company.policy.repo.commit({"config.yml": "skip_label: wip\n"})
    assert "not reviewed" in company.review(mr, use_model=False).notices[0]


def test_standards_and_curated_comments_reach_the_model_by_group(company, model):
    company.policy.repo.commit(
        {
            "standards/python.md": "Money must be a Decimal.\n",
            "standards/java.md": "Never catch Throwable.\n",
            "groups/acme/comments/list.csv": "评审意见,严重程度\nClose what you open.,高\n",
            "groups/other/AGENTS.md": "Always say hello.\n",
        }
    )
    company.review(company.open_mr({"a.py": "x = 1\n"}))
    asked = "".join(chat.prompt for chat in model.chats if chat.schema == "Breaches")
    assert "must be a Decimal" in asked and "Close what you open" in asked
    assert "Throwable" not in asked and "hello" not in asked


def test_a_change_of_policy_renews_a_review_at_the_least_cost(company, gitlab, model):
    def costs():
        gitlab.requests.clear()
        model.chats.clear()
        company.review(mr)
        return len(gitlab.sent("platform%2Fpolicy")), bool(model.chats)

    company.policy.repo.commit({"standards/a.md": "Money must be a Decimal.\n"})
    mr = company.open_mr(PRINT)
    assert [costs(), costs()] == [(2, True), (1, False)]
    company.policy.repo.commit({"groups/other/config.yml": "depth: deep\n"})
    assert costs() == (2, False)
    company.policy.repo.commit({"standards/a.md": "Money must be in cents.\n"})
    assert costs() == (2, True)
    company.policy.repo.commit(POLICY)
    assert company.review(mr).exit_code == 1


def test_threads_share_one_download_and_keep_their_groups_apart(company, gitlab):
    groups = ("a", "b", "c")
    rules = {f"groups/{g}/rules/r.yml": RULE.replace("no-print", f"of-{g}") for g in groups}
    company.policy.repo.commit(rules)
    mrs = [company.open_mr(PRINT, path=f"{group}/api") for group in groups]
    with ThreadPoolExecutor(3) as pool:  # each claims to be the project a/api
        reviews = pool.map(lambda mr: company.review(mr, use_model=False, project="a/api"), mrs)
    assert [[f.rule_id for f in one.findings] for one in reviews] == [[f"of-{g}"] for g in groups]
    assert len(gitlab.sent("archive")) == 1


def test_a_token_of_another_group_reads_the_policy_once_it_is_internal(company, gitlab):
    company.policy.repo.commit({"rules/a.yml": RULE})
    del company.policy.members[gitlab.bot]
    mr = company.open_mr(PRINT)
    with pytest.raises(UsageError, match="make the project internal"):
        company.review(mr, use_model=False)
    company.policy.visibility = "internal"
    assert [one.rule_id for one in company.review(mr, use_model=False).findings] == ["no-print"]


def test_a_policy_that_cannot_be_read_fails_even_for_a_draft(company, gitlab):
    def failure(kind=UsageError, **options):
        with pytest.raises(kind) as raised:
            company.review(mr, use_model=False, **options)
        return str(raised.value)

    mr, repo = company.open_mr(PRINT, draft=True), company.policy.repo
    assert "has no commit" in failure()
    repo.commit({".review/config.yml": "language: zh\n"})
    assert "is empty" in failure()
    repo.commit({"rules/a.yml": "- id: a\n"})
    assert "policy:rules/a.yml: rule a" in failure()
    repo.commit({"rules/a.yml": RULE, ".gitattributes": "rules export-ignore\n"})
    assert "export-ignore" in failure()
    assert "no branch, tag or commit next" in failure(policy="platform/policy@next")
    assert "no such project" in failure(policy="platform/polcy")
    assert "not a folder" in failure(policy="/no/such/folder")
    repo.commit({".gitattributes": None})
    cut = repo.run("archive", "--format=tar.gz", "--prefix=p/", "HEAD")[:-12]
    gitlab.inject(Response(cut), "archive")
    assert "cannot read the policy" in failure(Error)
    gitlab.inject("500", "archive", times=ALWAYS)
    assert "cannot read the policy" in failure(Error)
