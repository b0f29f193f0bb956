"""The numbers and geometry behind the page's radar and heat map."""

import math
from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple, get_args

from cr_job.domain.review import Category, FileResult, Finding, Review

POINTS = {"critical": 40, "high": 20, "medium": 8, "low": 2}
_HEAT_CEILINGS = (0, 7, 19, 39, 79)  # so that one finding's heat follows its severity


class Axis(NamedTuple):
    category: str
    score: int
    x: float  # of the point at which the axis meets the unit circle
    y: float


class Tile(NamedTuple):
    file: FileResult
    points: int
    findings: list[int]  # their places in the review, from 1

    @property
    def heat(self) -> int:
        return bisect_left(_HEAT_CEILINGS, self.points)


def points(finding: Finding) -> int:
    return POINTS[finding.severity] // (1 if finding.gates("low") else 2)


def radar(review: Review) -> list[Axis]:
    categories = get_args(Category)
    axes = []
    for index, category in enumerate(categories):
        kept = math.prod(1 - points(f) / 100 for f in review.findings if f.category == category)
        angle = math.tau * index / len(categories)
        x, y = round(math.sin(angle), 3), round(-math.cos(angle), 3)
        axes.append(Axis(category, round(100 * kept), x, y))
    return axes


def heat_map(review: Review) -> list[Tile]:
    """Riskiest first; a file that failed is an unknown risk, so it comes before the clean ones."""
    places: dict[str, list[int]] = defaultdict(list)
    for place, finding in enumerate(review.findings, 1):
        places[finding.file].append(place)
    totals = {path: sum(points(review.findings[n - 1]) for n in ns) for path, ns in places.items()}
    tiles = [Tile(file, totals.get(file.path, 0), places[file.path]) for file in review.files]
    order = ("failed", "reviewed", "skipped")
    return sorted(tiles, key=lambda tile: (-tile.points, order.index(tile.file.status)))
