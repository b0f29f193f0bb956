"""Paths that are short enough for a list, and still name one file each."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile

WHOLE_PATH_CHARS = 40


def short_paths(paths: Iterable[str]) -> dict[str, str]:
    """A long path keeps its name and its folder, and more if another of `paths` ends alike."""
    endings = {path: _endings(path) for path in paths}
    uses = Counter(ending for of_path in endings.values() for ending in of_path)
    short = {}
    for path, of_path in endings.items():
        unique = next((one for one in of_path[1:-1] if uses[one] == 1), None)
        short[path] = f"…/{unique}" if unique and len(path) > WHOLE_PATH_CHARS else path
    return short


def _endings(path: str) -> list[str]:
    """Shortest first. A folder's path may end with a slash."""
    parts = re.findall(r"[^/]*/|[^/]+", path)
    return ["".join(parts[start:]) for start in reversed(range(len(parts)))]


def shared_folder(paths: Sequence[str]) -> str:
    """With its slash; empty if they share none."""
    levels = zip(*(path.split("/")[:-1] for path in paths), strict=False)
    return "".join(
        f"{names[0]}/" for names in takewhile(lambda names: len(set(names)) == 1, levels)
    )
