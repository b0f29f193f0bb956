"""Which of a review's findings are fixed, open or explained."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Literal, NamedTuple

from cr_core.errors import UsageError
from cr_core.git.repository import Repository
from cr_core.git.trees import EmptyTree, GitTree, Tree, WorkTree
from cr_core.policy.layer import Layer
from cr_core.secrets import REDACTED, redact
from cr_job.domain.review import Finding, Review
from cr_job.recheck.notes import ReviewerNote
from cr_job.recheck.presence import FileVersion, still_at
from cr_job.rules.load import rules_of
from cr_job.team.accepted import ACCEPTED_PATH, entry, load_accepted
from cr_job.team.layers import Refusal, Team

log = logging.getLogger(__name__)


class Checked(NamedTuple):
    finding: Finding
    state: Literal["open", "explained", "fixed"]
    place: str
    why: str
    acceptable: str = ""  # an explanation that accepted.md lacks


def recheck(
    review: Review,
    repository: Repository,
    notes: Mapping[str, ReviewerNote],
    layers: Sequence[Layer] = (),
) -> list[Checked]:
    tree = WorkTree(repository.root)
    base = _base(review, repository, tree)
    team = Team.merged((*layers, Layer(tree)))
    rules, accepted = rules_of(team), load_accepted(team)
    source = cache(lambda version, path: FileVersion(version, path, rules))
    by_file = defaultdict(list)
    for finding in (*review.findings, *review.suppressed):
        by_file[finding.file].append(finding)

    checked = []
    for finding in review.findings:
        now = source(tree, _path_now(finding, tree, base))
        others = [other for other in by_file[finding.file] if other is not finding]
        line = still_at(finding, others, now, source(base, finding.file))
        place, note = f"{now.path}:{line or finding.line}", notes.get(finding.fingerprint)
        gone, remains = _evidence(finding, now)
        lock = rules.lock_on(finding.rule_id)
        listed = [one for one in accepted if one.covers(finding) and finding.detector != "secret"]
        heeded = [one for one in listed if not (lock and one.level > lock.level)]
        if line is None:
            checked.append(Checked(finding, "fixed", place, gone))
        elif heeded:
            checked.append(Checked(finding, "explained", place, f"listed in {heeded[0].file}"))
        elif lock and (listed or (note and note.claim == "rejected")):
            refusal = Refusal(ACCEPTED_PATH, finding.rule_id or "", lock.file)
            checked.append(Checked(finding, "open", place, refusal.text(review.language)))
        elif note and note.claim == "rejected":
            reason = redact(note.reason)
            acceptable = "" if finding.detector == "secret" else reason
            checked.append(Checked(finding, "explained", place, reason, acceptable))
        else:
            said = f"; the notes say {note.claim}: {redact(note.reason)}" if note else ""
            checked.append(Checked(finding, "open", place, remains + said.removesuffix(": ")))
    return checked


def accept(checked: list[Checked], repository: Repository) -> int:
    """Append the explanations to accepted.md, and count them."""
    entries = dict.fromkeys(entry(one.finding, one.acceptable) for one in checked if one.acceptable)
    if not entries:
        return 0
    path = repository.root.resolve() / ACCEPTED_PATH
    if path.resolve() != path:
        raise UsageError(f"cannot add to {ACCEPTED_PATH}: it is behind a symbolic link")
    try:
        path.parent.mkdir(exist_ok=True)
        with path.open("a+", encoding="utf-8", newline="") as file:
            file.seek(0)
            text = file.read()
            ending = "\r\n" if "\r\n" in text else "\n"
            start = ending if text and not text.endswith("\n") else ""
            file.write(start + ending.join(entries) + ending)
    except UnicodeDecodeError:
        raise UsageError(f"cannot add to {ACCEPTED_PATH}: save it as UTF-8 first") from None
    except OSError as error:
        raise UsageError(f"cannot add to {ACCEPTED_PATH}: {error.strerror}") from error
    return len(entries)


def _base(review: Review, repository: Repository, tree: Tree) -> Tree:
    """The review's base. Checks the repository and branch: elsewhere all would look fixed."""
    base, head = (sha and repository.find_commit(sha) for sha in (review.base_sha, review.head_sha))
    has_files = any(tree.read_bytes(file.path) is not None for file in review.files)
    if review.findings and not (base or head or has_files):
        raise UsageError("none of this report's files or commits is here; run it in its repository")
    if review.head_sha and not (head and not repository.text("rev-list", "-1", head, "^HEAD")):
        log.warning(
            "warning: the reviewed commit %s is not on this branch; unless it was amended or "
            "rebased, code that looks fixed may never have been here",
            review.head_sha[:10],
        )
    return GitTree(repository, base) if base else EmptyTree()


def _path_now(finding: Finding, tree: Tree, base: Tree) -> str:
    """A file that is gone may have been renamed: look for its code in files that are new."""
    if tree.read_bytes(finding.file) is not None:
        return finding.file
    pieces = (piece for row in finding.quote.split("\n") for piece in row.split(REDACTED))
    longest = max((piece.strip() for piece in pieces), key=len)[:200].replace("\0", "")
    found = tree.grep(("-I", "-l", "-F", "-e", longest), (), 60) if longest else None
    suffix = finding.file.rpartition(".")[2]
    paths = (found or b"").decode(errors="replace").split("\0")[:-1]
    new = (path for path in paths if path.endswith(suffix) and base.read_bytes(path) is None)
    return next(new, finding.file)


def _evidence(finding: Finding, now: FileVersion) -> tuple[str, str]:
    """What is said if it is fixed, and if it is not."""
    if finding.side == "old":
        return "the removed code is back", "the code is still removed"
    if finding.detector == "secret":
        return "the secret is gone; revoke it if it was ever pushed", "the secret is still there"
    if now.can_run(finding):
        return f"rule {finding.rule_id} no longer fires", f"rule {finding.rule_id} still fires"
    return "the quoted code is gone or has the suggested fix", "the quoted code is still there"
