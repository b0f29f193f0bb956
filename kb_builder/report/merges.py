"""A project's merged merge requests, each with what its stored entries say of its review."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel

from cr_core.comments.spent import Spent
from cr_core.knowledge.entry import Entry
from cr_core.knowledge.review_record import Counted, Status
from cr_core.knowledge.writer import open_existing
from cr_core.settings import Settings
from kb_builder.refresh import fates
from kb_builder.store.projects import has_project
from kb_builder.store.working import working_store

# `unknown`: it was stored without its review, as earlier releases did.
MergeStatus = Status | Literal["unknown"]


class Unfixed(BaseModel):
    project: str
    mr: int
    title: str  # of the merge request
    merged_at: datetime
    review: MergeStatus  # unless `complete`, no review has seen it in the merged commit
    severity: str
    rule_id: str
    category: str
    file: str
    message: str
    is_objected_to: bool  # by the merge request's author
    url: str  # of its thread, or else of the summary that lists it


class Merge(NamedTuple):
    project: str
    mr: int
    title: str
    url: str
    merged_at: datetime
    status: MergeStatus
    failed_step: str
    language: str
    spent: Spent
    counts: tuple[Counted, ...]
    unfixed: list[Unfixed]


def read_merges(settings: Settings, project: str) -> list[Merge] | None:
    """None if the project was never refreshed."""
    with working_store(settings, project, "read") as store:
        if not has_project(store, project):
            return None
        with open_existing(store, project, rebuild=False) as writer:
            return list(_merges_of(project, writer.entries()))


def _merges_of(project: str, entries: Sequence[Entry]) -> Iterator[Merge]:
    by_mr: dict[int, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        if entry.mr is not None:
            by_mr[entry.mr][entry.kind].append(entry)
    for mr, own in by_mr.items():
        # Either may have been forgotten. Imported threads have neither.
        known = [*own["review"], *own["change"]]
        if not (known and (merged_at := known[0].created_at)):
            continue
        title = own["change"][0].text if own["change"] else ""
        status: MergeStatus
        if record := known[0].review:
            status, counts, unfixed = record.status, record.counts, own["unfixed"]
        else:
            fated = fates.fates_of_threads(own["finding"])
            status, counts = "unknown", fates.count(fated)
            unfixed = [one.finding for one in fated if one.is_serious_and_unfixed]
        listed = [
            Unfixed(
                project=project,
                mr=mr,
                title=title,
                merged_at=merged_at,
                review=status,
                file=finding.path,
                message=finding.text,
                **finding.model_dump(
                    include={"severity", "rule_id", "category", "is_objected_to", "url"}
                ),
            )
            for finding in unfixed
        ]
        yield Merge(
            project=project,
            mr=mr,
            title=title,
            url=known[0].url,
            merged_at=merged_at,
            status=status,
            failed_step=record.failed_step if record else "",
            language=record.language if record else "",
            spent=record.spent if record else Spent(),
            counts=counts,
            unfixed=listed,
        )
