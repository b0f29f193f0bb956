"""Where the renderings of a Review go."""

import os
from dataclasses import dataclass
from pathlib import Path

from cr_core.errors import UsageError
from cr_core.files.io import write_text
from cr_job.domain.review import Review
from cr_job.render import codequality, console, json, patch, sarif, terminal

STANDARD_OUTPUT = Path("-")


def _html(review: Review) -> str:
    from cr_job.render import html  # jinja2 and pygments are slow to import

    return html.render(review)


def _fix_prompt(review: Review) -> str:
    from cr_job.render import fix_prompt

    return fix_prompt.render(review)


_FORMATS = {
    "json": json.render,
    "sarif": sarif.render,
    "codequality": codequality.render,
    "html": _html,
    "patch": patch.render,
    "fix_prompt": _fix_prompt,
}


@dataclass(frozen=True)
class Outputs:
    """The file for each format. Paths are checked here, before a review is spent on them."""

    json: Path | None = None
    sarif: Path | None = None
    codequality: Path | None = None
    html: Path | None = None
    patch: Path | None = None
    fix_prompt: Path | None = None

    def __post_init__(self) -> None:
        taken: dict[str, str] = {}
        for name, path in self.wanted.items():
            flag = "--" + name.replace("_", "-")
            place = "standard output" if path == STANDARD_OUTPUT else os.path.realpath(path)
            if place in taken:
                raise UsageError(f"{taken[place]} and {flag} cannot both go to {place}")
            taken[place] = flag
            if path != STANDARD_OUTPUT and (obstacle := _obstacle(path)):
                raise UsageError(f"{flag}: cannot write {path}: {obstacle}")

    @property
    def wanted(self) -> dict[str, Path]:
        return {name: path for name, path in vars(self).items() if path is not None}

    def write(self, review: Review) -> None:
        for name, path in self.wanted.items():
            write_text(path, _FORMATS[name](review))
        if STANDARD_OUTPUT not in self.wanted.values():
            console.show(terminal.rows(review))


def _obstacle(path: Path) -> str | None:
    if path.name.startswith("--"):
        return "that looks like another option; give a FILE, or - for standard output"
    try:
        nearest = next(place for place in (path, *path.parents) if place.exists())
    except OSError as error:
        return error.strerror
    if nearest == path and path.is_dir():
        return "it is a folder"
    if nearest != path and not nearest.is_dir():
        return f"{nearest} is not a folder"
    return None if os.access(nearest, os.W_OK) else f"{nearest} is read-only"
