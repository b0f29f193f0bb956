"""A company on the test servers, set up as docs/policy.md says: one policy and twelve projects.

company = Company(folder, gitlab, model)
with company.service() as service:          # with the group's knowledge loaded, and hooks installed
    mrs = company.open_mrs()
    settle(gitlab, service)
    assert received(mrs["shop/web"], model) == promised("shop/web")
"""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from cr_job.threads.ledger import read_ledger
from tests.repos import Repo
from tests.servers.gitlab import MAINTAINER
from tests.service import SECRET, Service, summaries

POLICY_PROJECT = "platform/review-policy"
WIKI = "https://wiki.example.com/security/legacy-gateway"
GROUPS = ("shop", "bank", "data")

# Each project's file, and how its language wraps statements.
PROJECTS = {
    "shop/web": ("src/Cart.vue", "<script setup>\n{}</script>\n"),
    "shop/api": ("api/orders.py", "{}"),
    "shop/payroll": ("lib/payroll.rb", "{}"),  # named like the subgroup, but not in it
    "shop/pay/gateway": ("src/Gateway.java", "class Gateway {{\nvoid run() {{\n{}}}\n}}\n"),
    "shop/pay/ledger": ("ledger.go", "package ledger\n\nfunc Run() {{\n{}}}\n"),
    "bank/core": ("src/Accounts.java", "class Accounts {{\nvoid run() {{\n{}}}\n}}\n"),
    "bank/app": ("app/Main.kt", "fun main() {{\n{}}}\n"),
    "bank/portal": ("public/index.php", "<?php\n{}"),
    "bank/risk": ("Risk.cs", "class Risk {{\nvoid Run() {{\n{}}}\n}}\n"),
    "data/etl": ("etl/load.py", "{}"),
    "data/stream": ("src/main.rs", "fn main() {{\n{}}}\n"),
    "data/board": ("src/board.ts", "{}"),
}

# Every merge request makes all these calls, so a rule that reaches the wrong group would fire.
CALLS = (
    'connect("legacy-gateway.example.com")',
    "rawCardNumber(order)",
    "localClock(order)",
    "shipWithoutStock(order)",
    "dropPartition(order)",
    "settleBatch(order, merchantLedger, cutoverWindow)",
)

POLICY = {
    "README.md": "What every review asks.\n",
    "config.yml": "fail_on: high\nlocked: [fail_on, added-secret]\n",
    "rules/security.yml": f"""\
- id: no-legacy-gateway
  severity: high
  message: {{en: The legacy gateway has no TLS., zh: 旧网关没有加密。}}
  regex: 'legacy-gateway\\.example\\.com'
  url: {WIKI}
  locked: true
  examples: {{bad: connect("legacy-gateway.example.com"), good: connect("gateway.example.com")}}
""",
    "groups/bank/config.yml": "language: zh\n",
    "groups/bank/standards/time.md": "# 时间规范\n\n- 禁止使用 localClock，必须使用清算日历。\n",
    "groups/shop/standards/stock.md": "# Orders\n\n- Never call shipWithoutStock: reserve first.\n",
    "groups/shop/pay/rules/cards.yml": """\
- id: no-raw-card
  severity: critical
  message: Use the card's token.
  regex: 'rawCardNumber\\('
  examples: {bad: rawCardNumber(order)}
""",
    "groups/data/comments/checklist.csv": (
        "comment,severity\nTake a snapshot before dropPartition.,high\n"
    ),
}

# Found by like code, so it is in the knowledge base and not in the policy.
KNOWLEDGE = {
    "shop/pay": "The acquirer rejects a batch that is settled twice in a window.",
    "bank": "日切期间的批次要排队等待。",
}

# What a layer adds: the group that it is for, and words that show in a prompt or a comment.
MARKS = {
    "company rule": ("", WIKI),
    "pay rule": ("shop/pay", "Use the card's token."),
    "shop standard": ("shop", "reserve first"),
    "bank standard": ("bank", "必须使用清算日历"),
    "data comment": ("data", "Take a snapshot before"),
    "pay knowledge": ("shop/pay", KNOWLEDGE["shop/pay"]),
    "bank knowledge": ("bank", KNOWLEDGE["bank"]),
    "Chinese": ("bank", "旧网关没有加密"),
}


class Company:
    def __init__(self, folder: Path, gitlab, model) -> None:
        self.folder, self.gitlab = folder, gitlab
        self.env = gitlab.env | model.env | {"CR_POLICY": POLICY_PROJECT}
        self.owner_token = gitlab.add_token(gitlab.user("owner"))
        self.policy = self.add_project(POLICY_PROJECT, POLICY)
        self.projects = {path: self.add_project(path, {"README.md": path}) for path in PROJECTS}
        for call in ("shipWithoutStock", "localClock", "dropPartition", "settleBatch"):
            model.enforce(call, call)

    def add_project(self, path: str, files: dict):
        repo = Repo.create(self.folder / "repositories" / path)
        repo.commit(files)
        project = self.gitlab.add_project(repo, path)
        project.member("owner", MAINTAINER)
        return project

    def run(self, program, *arguments, cwd=None, **variables) -> subprocess.CompletedProcess:
        env = os.environ | self.env | variables
        return subprocess.run(
            [Path(sys.executable).with_name(program), *map(str, arguments)],
            cwd=cwd or self.folder,
            env={name: str(value) for name, value in env.items() if value is not None},
            capture_output=True,
            text=True,
        )

    def share_knowledge(self, **variables) -> None:
        for group, comment in KNOWLEDGE.items():
            file = self.folder / f"{group.replace('/', '-')}.yml"
            file.write_text(f"- comment: {comment}\n  code: {CALLS[-1]}\n")
            done = self.run("kb-builder", "seed", "--group", group, file, **variables)
            assert done.returncode == 0, done.stderr

    @contextmanager
    def service(self):
        own = {"CR_PROJECTS": ",".join(GROUPS), "CR_KB": self.folder / "knowledge"}
        self.share_knowledge(**own)
        self.gitlab.hooks.allows_local = True
        with Service(self.folder / "service", self.env | own) as service:
            own |= {"CR_GITLAB_TOKEN": self.owner_token, "CR_HOOK_SECRET": SECRET}
            for group in GROUPS:
                done = self.run("cr-job", "install-hooks", group, "--url", service.hook_url, **own)
                assert done.returncode == 0, done.stderr
            yield service

    def open_mrs(self) -> dict:
        return {path: project.open_mr(change(path)) for path, project in self.projects.items()}


def change(project: str, calls=CALLS) -> dict[str, str]:
    path, frame = PROJECTS[project]
    return {path: frame.format("".join(f"{call};\n" for call in calls))}


def settle(gitlab, service) -> None:
    gitlab.hooks.flush()
    service.settle()


def review_of(mr):
    return read_ledger(summaries(mr)[0].body).review


def promised(project: str) -> list[str]:
    groups = {"/".join(project.split("/")[:depth]) for depth in range(3)}
    return [name for name, (group, _) in MARKS.items() if group in groups]


def received(mr, model) -> list[str]:
    """The marks in the merge request's notes, or in a prompt about its file."""
    path, _ = PROJECTS[mr.project.path]
    texts = [note.body for note in mr.notes]
    texts += [chat.prompt for chat in model.chats if path in chat.files]
    return [name for name, (_, words) in MARKS.items() if any(words in text for text in texts)]
