"""What the service posts when it cannot review is in Chinese too."""

import pytest

from tests.cr_job.chinese.scan import assert_chinese, english_in
from tests.repos import Repo
from tests.servers.gitlab import DEVELOPER
from tests.servers.gitlab_git import GIT
from tests.servers.loopback import ALWAYS, Response
from tests.service import summaries

SETTINGS = {"CR_POLICY": "platform/policy", "CR_COMMIT_STATUS": "true"}
FILES = {"a.py": "half = total / 2\n"}


@pytest.fixture(scope="module", autouse=True)
def policy(running_site):
    repo = Repo.create(running_site.folder / "policy")
    repo.commit({"config.yml": "language: zh\n", "groups/acme/odd/rule/a.yml": "- id: a\n"})
    return running_site.gitlab.add_project(repo, "platform/policy")


def check(site, shows, own=None, group="acme", quoted=()):
    project = site.project(own, group)
    project.members[site.gitlab.bot] = DEVELOPER
    mr = project.open_mr(FILES)

    def description():
        return mr.head_pipeline and mr.head_pipeline.statuses[-1].description

    site.service.wait_for(lambda: summaries(mr) and description())
    assert_chinese(mr=mr, shows=[shows], quoted=quoted)
    assert not english_in(description())
    mr.close()


@pytest.mark.parametrize(
    ("path", "text", "shows"),
    [
        ("config.yml", "dept: deep\n", "未知的配置项"),
        ("config.yml", "max_comments: 多\n", "应为整数"),
        ("config.yml", "exclude: ['a\\b']\n", "含有反斜杠"),
        ("rules/a.yml", "- {id: r1, severity: high, regex: x}\n", "缺少该字段"),
        ("comments/a.csv", "名称,数量\n甲,1\n", "的表头中没有"),
    ],
)
def test_a_repository_with_invalid_settings(site, path, text, shows):
    check(site, shows, {f".review/{path}": text}, quoted=["(?<=：)message(?=：)"])


def test_a_policy_with_a_misplaced_file(site):
    check(site, "评审不会读取该文件", group="acme/odd")


def test_a_policy_that_was_read_before_and_now_cannot_be(site):
    check(site, "未知的配置项", {".review/config.yml": "dept: deep\n"})
    site.gitlab.inject("404", "policy/repository/commits", times=ALWAYS)
    check(site, "无法读取统一策略 platform/policy：项目不存在")


def test_a_refused_model_key(site):
    site.model.inject(Response({}, 401), times=ALWAYS)
    check(site, "拒绝了密钥")


def test_a_mirror_that_cannot_be_fetched(site):
    site.gitlab.inject("403", GIT, times=ALWAYS)
    site.model.respond = lambda chat: site.model.review(chat) if chat.schema == "Findings" else {}
    check(site, "git fetch 失败", quoted=["git fetch 失败：.*"])
