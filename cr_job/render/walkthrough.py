"""A large change by area, and the files with which its reader should start."""

from collections import Counter
from typing import NamedTuple

from cr_job.domain.review import Area, FileSummary, Review
from cr_job.render.charts import points
from cr_job.text.path_kinds import is_document, is_test
from cr_job.text.short_paths import shared_folder, short_paths
from cr_job.text.wording import Wording

MOST_STARTS = 3


class Start(NamedTuple):
    path: str
    reason: str
    text: str  # what its change does


class AreaRow(NamedTuple):
    title: str
    place: str  # its one file, or the folder of all its files; empty if they share none
    size: str
    text: str


class Walkthrough(NamedTuple):
    title: str
    starts: list[Start]
    areas: list[AreaRow]


def walkthrough(review: Review) -> Walkthrough | None:
    if not (review.overview and (areas := review.overview.areas)):
        return None
    say, count = Wording(review.language), sum(len(area.files) for area in areas)
    starts, short = _starts(review, areas, say), short_paths(map(_place, areas))
    rows = []
    for area in areas:
        paths = {file.path for file in area.files}
        files = [file for file in review.files if file.path in paths]
        added, removed = sum(file.added for file in files), sum(file.removed for file in files)
        size = say("area.size", n=len(paths), added=added, removed=removed)
        rows.append(AreaRow(area.title, short[_place(area)], size, area.text))
    return Walkthrough(say("walkthrough", n=count), starts, rows)


def _place(area: Area) -> str:
    paths = [file.path for file in area.files]
    return shared_folder(paths) if paths[1:] else "".join(paths)


def _starts(review: Review, areas: list[Area], say: Wording) -> list[Start]:
    """Files with must-fix findings, then those that gain the most code that is not routine."""
    weights, counts = Counter[str](), Counter[str]()
    for finding in (one for one in review.findings if one.must_fix):
        weights[finding.file] += points(finding)
        counts[finding.file] += 1
    sizes = {file.path: (file.added, file.removed) for file in review.files}
    files = [file for area in areas for file in area.files if file.path in sizes]
    worth_reading = sorted(
        (file for file in files if counts[file.path] or _changes_behaviour(file)),
        key=lambda file: (weights[file.path], sizes[file.path]),
        reverse=True,
    )
    short, starts = short_paths(sizes), []
    for file in worth_reading[:MOST_STARTS]:
        count, size = counts[file.path], "+{} −{}".format(*sizes[file.path])
        starts.append(Start(short[file.path], say("count", n=count) if count else size, file.text))
    return starts


def _changes_behaviour(file: FileSummary) -> bool:
    return not (file.is_routine or is_test(file.path) or is_document(file.path))
