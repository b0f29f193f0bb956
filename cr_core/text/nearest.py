"""What was probably meant by a mistyped path of a project or a group."""

from collections.abc import Iterable
from difflib import SequenceMatcher

_ALIKE, _TYPO = 0.6, 0.88


def did_you_mean(given: str, known: Iterable[str]) -> str:
    """The end of a message, or nothing if no path is like it."""
    likeness, nearest = _nearest(given, known)
    return f"; did you mean {nearest}?" if likeness >= _ALIKE else ""


def is_likely_typo(given: str, known: Iterable[str]) -> bool:
    return _nearest(given, known)[0] >= _TYPO


def groups_of(projects: Iterable[str]) -> set[str]:
    return {path[:at] for path in projects for at, sign in enumerate(path) if sign == "/"}


def _nearest(given: str, known: Iterable[str]) -> tuple[float, str]:
    def likeness(path: str) -> float:
        ratio = SequenceMatcher(None, given.lower(), path.lower()).ratio()
        lacks_its_group = path.lower().endswith(f"/{given.lower()}")
        return max(ratio, _TYPO) if lacks_its_group else ratio

    return max(((likeness(path), path) for path in known), default=(0, ""))
