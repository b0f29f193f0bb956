"""The figures that the table, the page and the JSON all show."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, timedelta

from pydantic import BaseModel, computed_field

from cr_core.knowledge.entry import Entry

NO_MODEL = "(rules alone)"
MIN_DISMISSING_MRS = 3
NEVER_MUTED = "added-secret"
MAX_WEEKS = 520  # an imported date such as 1970 must not fill the trend with empty weeks


class Tally(BaseModel):
    findings: int
    acted: int
    dismissed: int
    objected: int  # by the MR's author, whose word alone dismisses nothing

    @computed_field  # type: ignore[prop-decorator]
    @property
    def acted_share(self) -> float | None:
        return self.acted / self.findings if self.findings else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def dismissed_share(self) -> float | None:
        return self.dismissed / self.findings if self.findings else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def objected_share(self) -> float | None:
        return self.objected / self.findings if self.findings else None


class Named(Tally):
    name: str


class Week(Tally):
    monday: date
    comments: int  # by people


class Mutable(Named):
    merge_requests: int  # in which it was dismissed
    reason: str  # of the latest dismissal
    url: str


class TopLesson(BaseModel):
    text: str
    note: str
    url: str | None


class Statistics(BaseModel):
    schema_version: int = 1
    project: str
    since: date | None
    merge_requests: int
    comments: int
    total: Tally
    worth_muting: list[Mutable]
    rules: list[Named]  # most frequent first
    models: list[Named]
    lessons: list[TopLesson]
    weeks: list[Week]


def summarise(
    project: str, entries: Iterable[Entry], lessons: list[TopLesson], since: datetime | None
) -> Statistics:
    kept = [e for e in entries if since is None or (e.created_at and e.created_at >= since)]
    findings = [entry for entry in kept if entry.kind == "finding"]
    comments = [entry for entry in kept if entry.kind == "thread"]
    by_rule = _grouped(findings, lambda f: [f.rule_id or f"({f.category}, no rule)"])
    by_model = _grouped(findings, lambda f: f.models or [NO_MODEL])
    mutable = (_mutable(name, group) for name, group in by_rule if group[0].rule_id)
    return Statistics(
        project=project,
        since=since.date() if since else None,
        merge_requests=len({entry.mr for entry in kept} - {None}),
        comments=len(comments),
        total=Tally(**_counts(findings)),
        worth_muting=sorted(filter(None, mutable), key=lambda rule: -rule.dismissed),
        rules=[Named(name=name, **_counts(group)) for name, group in by_rule],
        models=[Named(name=name, **_counts(group)) for name, group in by_model],
        lessons=lessons,
        weeks=_weeks(findings, comments),
    )


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def _counts(findings: Sequence[Entry]) -> dict[str, int]:
    seen = Counter(finding.outcome for finding in findings)
    return {
        "findings": len(findings),
        "acted": seen["acted"],
        "dismissed": seen["dismissed"],
        "objected": sum(finding.is_objected_to for finding in findings),
    }


def _grouped(
    findings: list[Entry], names: Callable[[Entry], Iterable[str]]
) -> list[tuple[str, list[Entry]]]:
    groups = defaultdict(list)
    for finding in findings:
        for name in set(names(finding)):
            groups[name].append(finding)
    return sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))


def _mutable(name: str, findings: list[Entry]) -> Mutable | None:
    """The rule, if it is worth muting. Dismissals must come from several merge requests."""
    dismissed = [finding for finding in findings if finding.outcome == "dismissed"]
    merge_requests = len({finding.mr for finding in dismissed})
    if merge_requests < MIN_DISMISSING_MRS or 2 * len(dismissed) <= len(findings):
        return None
    if name == NEVER_MUTED or any(finding.severity == "critical" for finding in findings):
        return None
    latest = max(dismissed, key=lambda finding: finding.known_since)
    return Mutable(
        name=name,
        merge_requests=merge_requests,
        reason=latest.reason,
        url=latest.url,
        **_counts(findings),
    )


def monday_of(time: datetime) -> date:
    return time.date() - timedelta(time.weekday())


def mondays_spanning(mondays: Iterable[date]) -> list[date]:
    if not (known := sorted(mondays)):
        return []
    span = min((known[-1] - known[0]).days // 7 + 1, MAX_WEEKS)
    return [known[-1] - timedelta(weeks=back) for back in reversed(range(span))]


def _weeks(findings: list[Entry], comments: list[Entry]) -> list[Week]:
    weeks: defaultdict[date, list[Entry]] = defaultdict(list)
    for entry in findings + comments:
        if entry.created_at:
            weeks[monday_of(entry.created_at)].append(entry)
    return [
        Week(
            monday=monday,
            comments=sum(entry.kind == "thread" for entry in weeks[monday]),
            **_counts([entry for entry in weeks[monday] if entry.kind == "finding"]),
        )
        for monday in mondays_spanning(weeks)
    ]
