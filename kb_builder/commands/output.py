"""Hits as text for a person, and as JSON."""

import json
import textwrap
from pathlib import Path
from typing import Any

from cr_core.files.io import write_text
from cr_core.knowledge.hits import Hit
from cr_core.text.control_characters import printable

_MAX_LINES = 8


def hit_fields(hit: Hit) -> dict[str, Any]:
    return vars(hit) | {"sources": [link._asdict() for link in hit.sources]}


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=2, default=str) + "\n")


def print_hit(label: str, hit: Hit) -> None:
    heading = hit.note or ", ".join(link.title for link in hit.sources)
    body = [_shortened(hit.text), textwrap.indent(_shortened(hit.code), "| ")]
    body += [link.url for link in hit.sources if link.url]
    text = textwrap.indent("\n".join(filter(None, body)), "    ")
    print(printable(f"{label}  {heading}\n{text}\n"))


def _shortened(text: str) -> str:
    lines = [line for line in textwrap.dedent(text).splitlines() if line.strip()]
    return "\n".join(lines if len(lines) <= _MAX_LINES else [*lines[:_MAX_LINES], "…"])
