"""Secrets in a diff: each is blanked before anything sees it, and an added one is a finding."""

from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate

from cr_core.git.diff import FileDiff, Hunk
from cr_core.hashing import digest
from cr_core.secrets import REDACTED, Secret, blank, find_secrets
from cr_core.secrets.files import holds_secrets
from cr_job.domain.diff_position import place
from cr_job.domain.review import Finding
from cr_job.text import path_kinds
from cr_job.text.wording import Wording

RULE_ID = "added-secret"
_MESSAGES = (
    "This line holds a secret ({}), which anyone who can read the repository can use. Revoke it, "
    "since it stays in git's history, and read the new one from a CI variable or a secret store.",
    "这一行包含密钥（{}），任何能读取仓库的人都可以使用。它会留在 git 历史中，请先吊销，"
    "再改为从 CI 变量或密钥管理服务读取。",
)


def blank_secrets(file: FileDiff, language: str) -> tuple[FileDiff, list[Finding]]:
    lines = list(file.lines())
    text = "\n".join(line.text for line in lines)
    if not (secrets := find_secrets(text, file.path)):
        return file, []
    is_secret_file = holds_secrets(file.path) or holds_secrets(file.old_path)
    texts = [REDACTED] * len(lines) if is_secret_file else blank(text, secrets).split("\n")
    safe_lines = [line._replace(text=safe) for line, safe in zip(lines, texts, strict=True)]
    ends = list(accumulate(len(hunk.lines) for hunk in file.hunks))
    hunks = (
        Hunk(tuple(safe_lines[end - len(hunk.lines) : end]), "" if is_secret_file else hunk.heading)
        for hunk, end in zip(file.hunks, ends, strict=True)
    )
    safe_file = replace(file, hunks=tuple(hunks))
    starts = list(accumulate((len(line.text) + 1 for line in lines), initial=0))
    # A value that the file already had, on a line that was edited, is not this change's leak.
    rows = [bisect_right(starts, secret.start) - 1 for secret in secrets]
    placed = list(zip(secrets, rows, strict=True))
    old_values = {text[s.start : s.end] for s, row in placed if lines[row].sign == "-"}
    added: dict[int, Secret] = {}
    for secret, row in sorted(placed, key=lambda pair: not pair[0].certain):
        if lines[row].sign == "+" and _is_worth_reporting(secret, file.path):
            added.setdefault(row, secret)
    return safe_file, [
        Finding(
            **place(safe_file, [safe_lines[row]]),
            severity="critical" if secret.certain else "high",
            category="security",
            scope="follow-up" if text[secret.start : secret.end] in old_values else "blocker",
            rule_id=RULE_ID,
            message=_MESSAGES[Wording(language).is_chinese].format(secret.kind),
            detector="secret",
            # Sixteen bits tell secrets apart, and are too few to recover one from.
            fingerprint=digest(text[secret.start : secret.end])[:4],
        )
        for row, secret in sorted(added.items())
    ]


def _is_worth_reporting(secret: Secret, path: str) -> bool:
    made_up_values_abound = (
        path_kinds.is_test(path) or path_kinds.machine_made(path) or not path_kinds.risk(path)
    )
    signs = secret.certain, secret.reportable
    return all(signs) if made_up_values_abound else any(signs)
