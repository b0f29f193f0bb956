"""All that the policy and a repository's `.review/` hold beside settings, read and checked."""

from typing import NamedTuple

from cr_job.rules.load import RuleSet, rules_of
from cr_job.team.accepted import Accepted, load_accepted
from cr_job.team.layers import Team
from cr_job.team.standards import WrittenFile, written_files


class TeamFiles(NamedTuple):
    rules: RuleSet
    accepted: list[Accepted]
    written: list[WrittenFile]


def read_team_files(team: Team) -> TeamFiles:
    """Raises UsageError, naming the file, if any is invalid."""
    return TeamFiles(rules_of(team), load_accepted(team), written_files(team))
