"""Hashes by which a stored review tells whether this program would give the same one."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from cr_core.hashing import digest

_PACKAGE = Path(__file__).parents[1]


@cache
def prompt_version() -> str:
    return _hash(_PACKAGE.glob("engine/model/templates/*"))


@cache
def program_version() -> str:
    rule_packs = _PACKAGE.parent.glob("seeds/rules/**/*.yml")
    sources = (*_PACKAGE.rglob("*.py"), *_PACKAGE.parent.glob("cr_core/**/*.py"), *rule_packs)
    return digest(prompt_version(), _hash(sources))


def _hash(files: Iterable[Path]) -> str:
    return digest(*(file.read_text(encoding="utf-8") for file in sorted(files)))
