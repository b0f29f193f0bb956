"""Dividing a large change into the areas of its walkthrough."""

from collections import defaultdict
from collections.abc import Sequence

from cr_job.text.path_kinds import is_document, is_test
from cr_job.text.short_paths import shared_folder

WALKTHROUGH_FILES = 10  # a smaller change is quicker to read than a guide to it
MOST_CODE_AREAS = 6
SMALL_AREA_FILES = 4


def areas_of(paths: Sequence[str]) -> list[list[str]]:
    """Code by folder, largest first; then tests; then documents. A small change is one area."""
    if len(paths) < WALKTHROUGH_FILES:
        return [sorted(paths)]
    code, tests, documents = list[str](), list[str](), list[str]()
    for path in sorted(paths):
        (documents if is_document(path) else tests if is_test(path) else code).append(path)
    areas = [code]
    while len(areas) < MOST_CODE_AREAS:
        large = (one for one in areas if len(one) > SMALL_AREA_FILES and _largest_folder(one))
        if not (area := max(large, key=len, default=None)):
            break
        folder = _largest_folder(area)
        areas.remove(area)
        areas += sorted(folder), [path for path in area if path not in folder]
    areas.sort(key=lambda area: (-len(area), area))
    return [area for area in (*areas, tests, documents) if area]


def _largest_folder(paths: Sequence[str]) -> set[str]:
    """The files of the fullest folder just below the one that all of `paths` share."""
    start = len(shared_folder(paths))
    folders: dict[str, set[str]] = defaultdict(set)
    for path in paths:
        folder, slash, _ = path[start:].partition("/")
        if slash:
            folders[folder].add(path)
    return max(folders.values(), key=len, default=set())
