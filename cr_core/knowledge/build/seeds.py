"""Curated comments: the row that people write, and the ones that ship with the product."""

import hashlib
import os
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

import seeds
from cr_core.files.io import parse_yaml
from cr_core.knowledge.entry import SHIPPED, Entry

_Label = Annotated[str, StringConstraints(strip_whitespace=True)]


class SeedRow(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: _Label = ""
    comment: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    code: str = ""
    fix: str = ""
    language: _Label = ""
    category: _Label = ""
    severity: _Label = ""

    def entry(self, origin: str) -> Entry:
        """A row without an id is known by its content."""
        content = f"{self.comment}\0{self.code.strip()}".encode(errors="replace")
        return Entry(
            id=f"seed:{self.id or hashlib.sha256(content).hexdigest()[:16]}",
            kind="seed",
            text=self.comment,
            code=self.code.strip("\r\n"),
            fix=self.fix.strip("\r\n"),
            language=self.language.lower(),
            category=self.category.lower(),
            severity=self.severity.lower(),
            origin=origin,
        )


def shipped_files() -> list[Path]:
    return sorted(Path(seeds.__file__).with_name("comments").glob("*.yml"))


def shipped_seeds() -> list[Entry]:
    return [
        SeedRow.model_validate(row).entry(SHIPPED)
        for file in shipped_files()
        for row in parse_yaml(file.read_text(encoding="utf-8"), file.name)
    ]


def is_seeded(store: Path) -> bool:
    """Whether the default store has had this release's seeds."""
    return os.access(_marker(store), os.F_OK)


def mark_seeded(store: Path) -> None:
    for old in set(store.glob("seeded-*")) - {_marker(store)}:
        old.unlink(missing_ok=True)
    _marker(store).touch()


def _marker(store: Path) -> Path:
    content = b"".join(file.read_bytes() for file in shipped_files())
    return store / f"seeded-{hashlib.sha256(content).hexdigest()[:16]}"
