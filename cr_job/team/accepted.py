"""accepted.md: designs that the team intends, so that they are not reported as faults."""

import re
from dataclasses import dataclass, field

from cr_core.policy.layer import ACCEPTED_FILE, OWN_FOLDER
from cr_job.domain.review import Finding
from cr_job.team.layers import Team
from cr_job.text.markdown import code_span, one_line

ACCEPTED_PATH = OWN_FOLDER + ACCEPTED_FILE

_PLACED = re.compile(r"`([^`]+)`\s*[:：]\s*(`+)(.+?)\2(?!`)[\s—:：-]*(.*)")
_BULLET = re.compile(r"^\s*(?:[-*+]\s|\d+[.)]\s|\d+、)")


@dataclass(frozen=True)
class Accepted:
    text: str
    path: str = ""  # an entry that names a file and its code is matched without the model
    code: str = ""
    # These are left out of the hash that tells whether the model must be asked again.
    file: str = field(default=ACCEPTED_PATH, repr=False)
    level: int = field(default=0, repr=False)

    def covers(self, finding: Finding) -> bool:
        return finding.file == self.path and self.code in one_line(finding.quote)


def entry(finding: Finding, reason: str) -> str:
    code = max(finding.quote.split("\n"), key=lambda line: len(line.strip()))
    return f"- {code_span(finding.file)}: {code_span(code)} — {one_line(reason)}"


def load_accepted(team: Team) -> list[Accepted]:
    """The nearest layer's first, since a prompt may not have room for all."""
    return [
        _parse(item, level.layer.name_of(ACCEPTED_FILE), number)
        for number, level in reversed(list(enumerate(team.levels)))
        for item in _items(level.layer.read(ACCEPTED_FILE) or "")
    ]


def _items(text: str) -> list[str]:
    """One entry for each list item or paragraph."""
    items: list[str] = [""]
    for row in text.splitlines():
        if not row.strip() or row.startswith("#"):
            items.append("")
        elif _BULLET.match(row):
            items.append(_BULLET.sub("", row))
        else:
            items[-1] += " " + row
    return [one_line(item) for item in items if item]


def _parse(text: str, file: str, level: int) -> Accepted:
    placed = _PLACED.fullmatch(text)
    path, code = (placed[1], placed[3].strip()) if placed else ("", "")
    return Accepted(text, path, code, file, level)
