"""Secrets in a change: each is blanked before anything sees it, and an added one is a finding."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from cr_core.comments.markers import Severity
from cr_core.git.diff import FileDiff, Hunk
from cr_core.git.trees import EmptyTree, Tree
from cr_core.hashing import digest
from cr_core.secrets import Secret
from cr_core.secrets.secret import PRIVATE_KEY, WEAK_PASSWORD
from cr_core.text.translation import translated
from cr_job.domain.diff_position import EXCERPT_MARGIN, place, side_lines
from cr_job.domain.review import SEVERITIES, Finding
from cr_job.rules.scanned_diff import BlankedDiff, ScannedDiff, needs_reading
from cr_job.text import path_kinds
from cr_job.text.wording import Wording

RULE_ID = "added-secret"
_MESSAGES = (
    "This line holds a secret ({}), which anyone who can read the repository can use. Revoke it, "
    "since it stays in git's history, and read the new one from a CI variable or a secret store.",
    "这一行包含敏感凭据（{}），任何能读取仓库的人都可以使用。它会留在 git 历史中，请先吊销，"
    "再改为从 CI 变量或密钥管理服务读取。",
)
_DOUBTFUL_MESSAGES = (
    "This line seems to hold a {}, so the model was not shown the value. If anything but a local "
    "or test setup accepts it, change it and read the new one from a CI variable or secret store.",
    "这一行似乎包含敏感凭据（{}），因此该值没有提供给模型。如果本地或测试环境之外也接受它，请更换，"
    "并改为从 CI 变量或密钥管理服务读取。",
)
# Files that set up a developer's machine or a CI job, where `postgres` is a fair password.
_LOCAL_SETUP = re.compile(
    r"(?<![a-z])(?:compose|ci|circleci|travis|dev(?:elopment|container)?|local|e2e"
    r"|test(?:s|ing)?|(?:example|sample|demo)s?|dist)(?![a-z])|^\.github/"
)
_PRODUCTION = re.compile(r"(?<![a-z])(?:prod(?:uction)?|prd|live)(?![a-z])")
_PACKAGE = re.compile(r"/(?:java|kotlin|scala|groovy)/.*/")  # `com/example/demo` may be live code


class Scan(NamedTuple):
    files: list[FileDiff]  # blanked
    findings: list[Finding]
    values: set[str]  # to blank in any other file that is shown


def scan_files(
    files: Sequence[FileDiff], base: Tree, head: Tree, language: str, shown: Collection[str] = ()
) -> Scan:
    """`shown` are the paths of those that are reviewed."""
    # Lock files and vendored code are large and many, and are read only if their diff gives cause.
    partial = {
        file.path: one
        for file in files
        if path_kinds.machine_made(file.path) and file.path not in shown
        if not (one := ScannedDiff(file, EmptyTree(), EmptyTree())).has_secrets
    }
    whole = [file for file in files if file.path not in partial]
    base.preload(file.old_path for file in whole if needs_reading(file, "old"))
    head.preload(file.path for file in whole if needs_reading(file, "new"))
    scanned = [partial.get(file.path) or ScannedDiff(file, base, head) for file in files]
    values = {value for one in scanned for value in one.strong_values}
    blanked = [one.blanked(values) for one in scanned]
    findings = [
        finding for one in blanked for finding in _findings(one, one.file.path in shown, language)
    ]
    return Scan([one.file for one in blanked], findings, values)


def blank_secrets(file: FileDiff, language: str) -> tuple[FileDiff, list[Finding]]:
    """For a diff that is all there is of its file."""
    scan = scan_files([file], EmptyTree(), EmptyTree(), language, {file.path})
    return scan.files[0], scan.findings


def _findings(diff: BlankedDiff, is_shown: bool, language: str) -> Iterator[Finding]:
    file, leaks, say = diff.file, _leaks(diff, is_shown), Wording(language)
    for hunk in file.hunks if leaks else ():
        lines = side_lines(hunk, "new")
        for index, line in enumerate(lines):
            if not (found := leaks.get(line.new)):
                continue
            # Placing costs as much as the hunk is long, so it is given only the excerpt.
            around = lines[max(0, index - EXCERPT_MARGIN) : index + EXCERPT_MARGIN + 1]
            ends_file = file.no_final_newline and hunk is file.hunks[-1] and around[-1] is lines[-1]
            excerpt = replace(file, hunks=(Hunk(tuple(around)),), no_final_newline=ends_file)
            severity, secret = min(
                ((_severity(secret, file.path), secret) for secret, _ in found),
                key=lambda rated: SEVERITIES.index(rated[0]),
            )
            messages = _MESSAGES if _is_likely_real(secret, file.path) else _DOUBTFUL_MESSAGES
            values = [value for _, value in found]
            yield Finding(
                **place(excerpt, [line]),
                severity=severity,
                must_fix=severity != "low",
                category="security",
                # A value that the file already had, on a line that was edited, is no new leak.
                scope="follow-up" if diff.removed.issuperset(values) else "blocker",
                rule_id=RULE_ID,
                message=messages[say.is_chinese].format(translated(secret.kind, say, "secret")),
                detector="secret",
                # Sixteen bits tell secrets apart, and are too few to recover one from.
                fingerprint=digest(*values)[:4],
            )


def _leaks(diff: BlankedDiff, is_shown: bool) -> dict[int, list[tuple[Secret, str]]]:
    """The secrets worth reporting, by line. All the added lines of a key go with its first."""
    leaks: dict[int, list[tuple[Secret, str]]] = {}
    key_start, key_end, path = 0, -1, diff.file.path
    # The model is told that what is blanked is reported, so it leaves even a backdoor to the scan.
    reports_all = is_shown and not (path_kinds.is_test(path) or path_kinds.is_document(path))
    for number, on_line in diff.added.items():
        found = [pair for pair in on_line if _is_likely_real(pair[0], path)]
        found = found or (on_line if reports_all else [])
        if found and found[0][0].kind == PRIVATE_KEY:
            key_start, key_end = key_start if number == key_end + 1 else number, number
            leaks.setdefault(key_start, []).extend(found)
        elif found:
            leaks[number] = found
    return leaks


def _is_likely_real(secret: Secret, path: str) -> bool:
    """Made-up values abound in tests and in others' code, and examples in documents."""
    machine_made = path_kinds.machine_made(path)
    if path_kinds.is_test(path) or machine_made == "vendored":
        return secret.certain and secret.reportable
    if machine_made or path_kinds.is_document(path):
        return secret.reportable and (secret.certain or secret.strong)
    return secret.certain or secret.reportable


def _severity(secret: Secret, path: str) -> Severity:
    if not _is_likely_real(secret, path):
        return "medium" if secret.kind == WEAK_PASSWORD and not _is_local_setup(path) else "low"
    return "critical" if secret.certain else "medium" if path_kinds.is_document(path) else "high"


def _is_local_setup(path: str) -> bool:
    name = _PACKAGE.sub("/", path.lower())
    return bool(_LOCAL_SETUP.search(name) and not _PRODUCTION.search(name))
