"""What of a file is code, and in which language. The rest is blanked, so no character moves."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from cr_job.text import components, mybatis
from cr_job.text.notebooks import CELL_MARK, is_notebook
from cr_job.text.syntax import EXTENSIONS, language_of

# IPython's own lines: `%cd x`, `!ls`, `files = !ls`, `len?`. After `%time`, the rest is Python.
_MAGIC = re.compile(
    r"^([ \t]*(?:\w[\w, ]{0,80}= *)?)(?:(%time(?:it)? (?!-))|(?:%%?[A-Za-z]|!(?!=))(?:.*\\\n)*.*"
    r"|[\w.]+\?\??$)",
    re.MULTILINE,
)


class FileCode(NamedTuple):
    text: str
    language: str | None  # the parser for it
    names: tuple[str, ...] = ()  # the languages whose rules apply, where the path cannot tell


def code_in(path: str, text: str) -> FileCode:
    """`text` is the file or a hunk of it; for a notebook, of the script of its cells."""
    if components.is_component(path):
        return _of_component(text)
    if is_notebook(path):
        return _of_notebook(text)
    if path.lower().endswith(".xml"):
        return _of_xml(path, text)
    return FileCode(text, language_of(path))


def only(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """With all but these spans blanked. They are in order."""
    parts, position = list[str](), 0
    for start, end in spans:
        parts += _blank(text[position:start]), text[start:end]
        position = end
    return "".join(parts) + _blank(text[position:])


@lru_cache(maxsize=64)
def _of_component(text: str) -> FileCode:
    scripts = components.scripts(text)
    code, named = only(text, (one.span for one in scripts)), {one.language for one in scripts}
    if "tsx" in named:
        return FileCode(code, "tsx", ("typescript", "tsx"))
    if None in named:
        return FileCode(code, "typescript", ("javascript", "typescript"))
    language = "typescript" if "typescript" in named else "javascript"
    return FileCode(code, language, (language,))


@lru_cache(maxsize=64)
def _of_xml(path: str, text: str) -> FileCode:
    if mybatis.is_mapper(path, text):
        return FileCode(_without(text, mybatis.not_sql(text)), None, ("mybatis",))
    return FileCode(text, None, ("xml",))


@lru_cache(maxsize=64)
def _of_notebook(text: str) -> FileCode:
    marks = list(CELL_MARK.finditer(text))
    kinds = [mark[1] for mark in marks] or ["python"]
    language = next((kind for kind in kinds if kind in EXTENSIONS), None)
    ends = [mark.start() for mark in marks[1:]] + [len(text)]
    cells = zip(marks, ends, strict=False)
    code = _without(text, ((mark.end(), end) for mark, end in cells if mark[1] != language))
    if language == "python":  # the marks stay, as comments by which a rule can tell a cell's end
        code = _MAGIC.sub(_as_python, code)
    else:
        code = _without(code, (mark.span() for mark in marks))
    return FileCode(code, language, (language or "",))


def _as_python(magic: re.Match[str]) -> str:
    stand_in = "_;" if magic[2] else "_"
    return magic[1] + stand_in + _blank(magic[0][len(magic[1]) + len(stand_in) :])


def _without(text: str, spans: Iterable[tuple[int, int]]) -> str:
    kept, position = [], 0
    for start, end in sorted(spans):
        kept.append((position, max(position, start)))
        position = max(position, end)
    return only(text, [*kept, (position, len(text))])


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))
