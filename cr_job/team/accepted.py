""".review/accepted.md: designs that the team intends, so that they are not reported as faults."""

import re
from dataclasses import dataclass

from cr_core.git.trees import Tree
from cr_job.domain.review import Finding
from cr_job.team.config import read_team_file
from cr_job.text.markdown import code_span, one_line

ACCEPTED_PATH = ".review/accepted.md"

_PLACED = re.compile(r"`([^`]+)`\s*[:：]\s*(`+)(.+?)\2(?!`)[\s—:：-]*(.*)")
_BULLET = re.compile(r"^\s*(?:[-*+]\s|\d+[.)]\s|\d+、)")


@dataclass(frozen=True)
class Accepted:
    text: str
    path: str = ""  # an entry that names a file and its code is matched without the model
    code: str = ""

    def covers(self, finding: Finding) -> bool:
        return finding.file == self.path and self.code in one_line(finding.quote)


def entry(finding: Finding, reason: str) -> str:
    code = max(finding.quote.split("\n"), key=lambda line: len(line.strip()))
    return f"- {code_span(finding.file)}: {code_span(code)} — {one_line(reason)}"


def load_accepted(policy: Tree) -> list[Accepted]:
    """One entry for each list item or paragraph."""
    items: list[str] = [""]
    for row in (read_team_file(policy, ACCEPTED_PATH) or "").splitlines():
        if not row.strip() or row.startswith("#"):
            items.append("")
        elif _BULLET.match(row):
            items.append(_BULLET.sub("", row))
        else:
            items[-1] += " " + row
    return [_parse(one_line(item)) for item in items if item]


def _parse(text: str) -> Accepted:
    placed = _PLACED.fullmatch(text)
    return Accepted(text, placed[1], placed[3].strip()) if placed else Accepted(text)
