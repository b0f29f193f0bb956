"""Whether a draft, or a merge request with the skip label, goes without a review."""

import logging
from typing import NamedTuple

from cr_job.team.layers import Team
from cr_job.text.wording import Wording
from cr_job.threads.forge import Forge

log = logging.getLogger(__name__)


class Skipping(NamedTuple):
    reason: str | None = None  # why it is not reviewed
    refusal: str | None = None  # why its label does not count


def skipping(forge: Forge, team: Team) -> Skipping:
    """Neither a draft nor the author's own label is a way around a gate."""
    version, config = forge.version, team.config
    has_gate, is_labelled = config.fail_on != "never", version.has_label(config.skip_label)
    is_spared = version.is_draft and not (config.review_drafts or has_gate)
    first_lock = _first_lock(team) if is_labelled or (is_spared and team.has_policy) else None
    refusal = None
    if is_labelled and first_lock is not None and not _names_label(team, first_lock):
        by = team.levels[first_lock].layer.name
        refusal = Wording(config.language)("locked.label", name=config.skip_label, by=by)
    elif is_labelled:
        if not (has_gate or first_lock is not None) or _is_from_other_member(forge, team):
            return Skipping(f"not reviewed: the merge request has the label {config.skip_label}")
        log.info("the skip label counts only if a member other than the author adds it")
    if is_spared:
        return Skipping(
            "not reviewed: this is a draft; once it is ready, push or run the job again"
        )
    return Skipping(refusal=refusal)


def _first_lock(team: Team) -> int | None:
    """The highest level that locks a rule or a gate. An invalid policy fails here too."""
    from cr_job.engine.team_files import read_team_files  # slow to load

    levels = [lock.level for lock in read_team_files(team).rules.locks.values()]
    if team.config.fail_on != "never":
        levels += [n for n, one in enumerate(team.levels) if "fail_on" in one.own.locked_settings()]
    return min(levels, default=None)


def _names_label(team: Team, level: int) -> bool:
    """Whether whoever wrote the lock chose this label as the way around it."""
    config = team.levels[level].config
    return "skip_label" in config.model_fields_set and config.skip_label == team.config.skip_label


def _is_from_other_member(forge: Forge, team: Team) -> bool:
    who = forge.who_labelled(team.config.skip_label)
    return bool(who and who not in (forge.version.author, forge.bot) and forge.is_member(who))
