"""The figures of many projects. They count merged merge requests, by the day of the merge."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from typing import get_args

from pydantic import BaseModel, computed_field

from cr_core.comments.markers import Severity
from cr_core.knowledge.review_record import Counted
from kb_builder.refresh.fates import SERIOUS
from kb_builder.report.merges import Merge, Unfixed
from kb_builder.report.statistics import monday_of, mondays_spanning
from kb_builder.store.projects import is_in


class Fates(BaseModel):
    findings: int = 0  # the sum of the other four
    fixed: int = 0
    dismissed: int = 0
    unfixed: int = 0
    withdrawn: int = 0


class NamedFates(Fates):
    name: str  # empty for the findings of no model
    category: str = ""  # in place of a name, for the findings of no rule


class Figures(BaseModel):
    name: str
    merged: int  # the sum of the next five
    complete: int
    outdated: int
    incomplete: int
    not_reviewed: int
    unknown: int
    findings: Fates
    serious: Fates
    # Tokens and times are None if no ledger records them.
    prompt_tokens: int | None
    completion_tokens: int | None
    tokens_per_merge_request: int | None  # the mean of those that have any
    timed_merge_requests: int
    runs: int  # this and the times are of the timed merge requests
    seconds: float | None
    median_seconds: float | None  # of one merge request's runs together

    @computed_field  # type: ignore[prop-decorator]
    @property
    def reviewed(self) -> int:
        return self.complete + self.outdated

    @property
    def tokens(self) -> int | None:
        if self.prompt_tokens is None or self.completion_tokens is None:
            return None
        return self.prompt_tokens + self.completion_tokens


class IncompleteReview(BaseModel):
    project: str
    mr: int
    title: str
    url: str
    merged_at: datetime
    failed_step: str


class Fleet(BaseModel):
    schema_version: int = 1
    groups: list[str]
    since: date | None
    until: date | None  # the last merge that is stored
    total: Figures
    merged_unfixed: list[Unfixed]  # critical first, then the latest
    incomplete: list[IncompleteReview]  # the latest first
    by_group: list[Figures]
    by_project: list[Figures]  # the most serious findings merged unfixed first
    by_week: list[Figures]
    by_severity: list[NamedFates]
    by_rule: list[NamedFates]
    by_model: list[NamedFates]
    left_out: dict[str, str]  # projects that could not be read, and why


def summarise_fleet(
    groups: Sequence[str],
    merges: dict[str, list[Merge]],
    since: datetime | None,
    left_out: dict[str, str],
) -> Fleet:
    """Without `since`, it begins at the first review: what came before was not overlooked."""
    everything = [merge for own in merges.values() for merge in own]
    first = min((m.merged_at for m in everything if m.status != "not_reviewed"), default=None)
    since = since or (first and first.replace(hour=0, minute=0, second=0, microsecond=0))
    kept = [merge for merge in everything if not since or merge.merged_at >= since]
    kept.sort(key=lambda merge: (merge.merged_at, merge.project, merge.mr), reverse=True)
    counts = [counted for merge in kept for counted in merge.counts]
    of_project = _grouped(kept, lambda merge: merge.project)
    projects = [_figures(project, of_project[project]) for project in merges]
    severities = {row.name: row for row in _named(counts, lambda one: [(one.severity, "")])}
    return Fleet(
        groups=list(groups),
        since=since.date() if since else None,
        until=kept[0].merged_at.date() if kept else None,
        total=_figures("", kept),
        merged_unfixed=sorted(
            (finding for merge in kept for finding in merge.unfixed),
            key=lambda finding: SERIOUS.index(finding.severity),
        ),
        incomplete=[
            IncompleteReview.model_validate(merge, from_attributes=True)
            for merge in kept
            if merge.status == "incomplete"
        ],
        by_group=[
            _figures(group, [m for p in merges if is_in(p, group) for m in of_project[p]])
            for group in _groups_to_compare(groups, merges)
        ],
        by_project=sorted(projects, key=lambda one: (-one.serious.unfixed, -one.merged, one.name)),
        by_week=_weeks(kept),
        by_severity=[severities[name] for name in get_args(Severity) if name in severities],
        by_rule=_named(counts, lambda one: [(one.rule_id, "" if one.rule_id else one.category)]),
        by_model=_named(counts, lambda one: [(model, "") for model in one.models or [""]]),
        left_out=left_out,
    )


def _groups_to_compare(groups: Sequence[str], projects: Iterable[str]) -> list[str]:
    """Those that were asked for; or, of a single one, its subgroups."""
    if len(groups) > 1:
        return list(groups)
    depth = groups[0].count("/") + 2
    paths = (project.lower().split("/") for project in projects)
    below = sorted({"/".join(parts[:depth]) for parts in paths if len(parts) > depth})
    return below if len(below) > 1 else []


def _figures(name: str, merges: Sequence[Merge]) -> Figures:
    statuses = Counter(merge.status for merge in merges)
    counts = [counted for merge in merges for counted in merge.counts]
    # No tokens may mean an unread ledger, or a server that does not count them.
    costs = [merge.spent for merge in merges if merge.spent.prompt_tokens]
    timed = [merge.spent for merge in merges if merge.spent.runs]
    prompt = sum(spent.prompt_tokens for spent in costs)
    completion = sum(spent.completion_tokens for spent in costs)
    return Figures(
        name=name,
        merged=len(merges),
        complete=statuses["complete"],
        outdated=statuses["outdated"],
        incomplete=statuses["incomplete"],
        not_reviewed=statuses["not_reviewed"],
        unknown=statuses["unknown"],
        findings=Fates(**_fates(counts)),
        serious=Fates(**_fates(one for one in counts if one.severity in SERIOUS)),
        prompt_tokens=prompt if costs else None,
        completion_tokens=completion if costs else None,
        tokens_per_merge_request=round((prompt + completion) / len(costs)) if costs else None,
        timed_merge_requests=len(timed),
        runs=sum(spent.runs for spent in timed),
        seconds=round(sum(spent.seconds for spent in timed), 2) if timed else None,
        median_seconds=statistics.median(spent.seconds for spent in timed) if timed else None,
    )


def _fates(counts: Iterable[Counted]) -> dict[str, int]:
    fates = Counter[str]()
    for counted in counts:
        fates[counted.fate] += counted.findings
    return {"findings": fates.total(), **fates}


def _named(
    counts: Sequence[Counted], names: Callable[[Counted], Iterable[tuple[str, str]]]
) -> list[NamedFates]:
    """The most frequent first. `names` gives each name with its category."""
    named = defaultdict(list)
    for counted in counts:
        for name in set(names(counted)):
            named[name].append(counted)
    rows = (
        NamedFates(name=name, category=category, **_fates(own))
        for (name, category), own in sorted(named.items())
    )
    return sorted(rows, key=lambda row: -row.findings)


def _grouped(merges: Sequence[Merge], key: Callable[[Merge], str]) -> dict[str, list[Merge]]:
    groups = defaultdict(list)
    for merge in merges:
        groups[key(merge)].append(merge)
    return groups


def _weeks(merges: Sequence[Merge]) -> list[Figures]:
    weeks = _grouped(merges, lambda merge: str(monday_of(merge.merged_at)))
    mondays = map(str, mondays_spanning(monday_of(merge.merged_at) for merge in merges))
    return [_figures(monday, weeks[monday]) for monday in mondays]
