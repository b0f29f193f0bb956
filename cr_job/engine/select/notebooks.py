"""A notebook is reviewed as a diff of its cells. Its findings then go back to the JSON's lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from cr_core.comments.markers import Side
from cr_core.git.diff import FileDiff, Hunk, Line
from cr_job.domain.change import Change
from cr_job.domain.diff_position import EXCERPT_MARGIN, number, side_lines
from cr_job.domain.review import Finding, Snippet
from cr_job.engine.select.cell_tree import CellTree
from cr_job.engine.select.rebuild_diff import diffs_of
from cr_job.engine.select.skipping import is_lfs_pointer
from cr_job.text.notebooks import InvalidNotebook, Notebook, is_notebook, read_notebook

NO_CELL_CHANGED = "only its outputs or metadata changed"
_UNREADABLE = "a notebook is reviewed from its whole file, which could not be read"
_QUOTED_CHARS = 120
_PLACE = re.compile(r"^(`?)(.+?\.ipynb):(\d+)(?=`?: )", re.IGNORECASE)

_Finding = TypeVar("_Finding", bound=Finding)


class Notebooks:
    def __init__(self, change: Change) -> None:
        self.base, self.head = CellTree(change.base), CellTree(change.head)
        self.failed: dict[str, str] = {}  # by path
        self.outputs: list[FileDiff] = []  # new text outside the cells, for the secret scan
        self._versions: dict[tuple[str, Side], Notebook] = {}

    def cell_diffs(self, files: Sequence[FileDiff]) -> dict[str, FileDiff]:
        """By path, of those that are changed notebooks and could be read."""
        scripts = {}
        for file in filter(_is_changed_notebook, files):
            try:
                old, new = self._read(file)
            except InvalidNotebook as error:
                self.failed[file.path] = str(error)
                continue
            self._versions[file.path, "old"] = self.base.notebooks[file.old_path] = old
            self._versions[file.path, "new"] = self.head.notebooks[file.path] = new
            self.outputs.append(_new_outputs(file.path, old, new))
            scripts[replace(file, hunks=(), is_transcoded=False)] = old.script, new.script
        return {file.path: file for file in diffs_of(scripts)} if scripts else {}

    def _read(self, file: FileDiff) -> tuple[Notebook, Notebook]:
        old = "" if file.status == "added" else self.base.raw.read(file.old_path)
        new = "" if file.status == "deleted" else self.head.raw.read(file.path)
        self.base.raw.forget(file.old_path)
        self.head.raw.forget(file.path)
        if file.hunks and (old is None or new is None or file.status == "added"):
            old, new = _from_patch(file, new)
        if new is None:
            raise InvalidNotebook(_UNREADABLE)
        try:
            now = read_notebook(new)
        except InvalidNotebook as error:
            raise InvalidNotebook(f"it is not a valid notebook: {error}") from None
        try:
            return read_notebook(old or ""), now
        except InvalidNotebook:  # then none of its cells has been reviewed
            return Notebook(), now

    def on_file_lines(self, finding: _Finding) -> _Finding:
        """It loses its suggestion, which would put plain code into the JSON."""
        trace = [part for snippet in finding.trace for part in self._traced(snippet, finding)]
        if not (notebook := self._versions.get((finding.file, finding.side))):
            return finding.model_copy(update={"trace": trace}) if trace else finding
        first, last = notebook.line_of(finding.line), notebook.line_of(finding.end_line)
        around = _in_file(finding.excerpt, notebook) if finding.excerpt else ()
        is_row_for_row = last - first == finding.end_line - finding.line
        excerpt = next((x for x in around if first in x.numbers and last in x.numbers), None)
        message = self.with_file_line(finding.message)
        if notebook.shares_line(finding.line):  # the line alone would not say which code is meant
            quote = finding.quote.strip().partition("\n")[0].replace("`", "'")
            message, excerpt = f"`{quote[:_QUOTED_CHARS]}`: {message}", None
        fields = {
            "line": first,
            "end_line": max(first, last),
            "message": message,
            "suggestion": None,
            "excerpt": excerpt if is_row_for_row else None,
            "trace": trace,
        }
        return finding.model_copy(update=fields)

    def row_at(self, path: str | None, line: int | None) -> int | None:
        """The row of the cells that is nearest to a line of the JSON. Other files' lines stay."""
        notebook = self._versions.get((path or "", "new"))
        if not (notebook and line):
            return line
        rows = range(1, len(notebook.cells) + 1)
        return min(rows, key=lambda row: abs(notebook.line_of(row) - line), default=None)

    def with_file_line(self, text: str) -> str:
        """For a message or a notice that starts with `path:line`."""
        place = _PLACE.match(text)
        if not (place and (notebook := self._versions.get((place[2], "new")))):
            return text
        return f"{place[1]}{place[2]}:{notebook.line_of(int(place[3]))}{text[place.end() :]}"

    def _traced(self, snippet: Snippet, finding: Finding) -> list[Snippet]:
        is_old = snippet.label.endswith("before the change")
        old = self._versions.get((finding.file, "old"))
        notebook = old if is_old else self.head.notebooks.get(snippet.file)
        return list(_in_file(snippet, notebook)) if notebook else [snippet]


def _is_changed_notebook(file: FileDiff) -> bool:
    is_changed = file.hunks or file.withheld or file.binary
    return is_notebook(file.path) and bool(is_changed) and not is_lfs_pointer(file)


def _from_patch(file: FileDiff, at_hand: str | None) -> tuple[str | None, str | None]:
    """The old and the new text. The file at hand may be either, as a patch need not be applied."""
    if file.status in ("added", "deleted"):
        text = "\n".join(line.text for line in file.lines())
        return (text, "") if file.status == "deleted" else ("", text)
    if at_hand is None:
        return None, None
    if (old := _other_side(file, at_hand, "new")) is not None:
        return old, at_hand
    return at_hand, _other_side(file, at_hand, "old")


def _other_side(file: FileDiff, text: str, side: Side) -> str | None:
    """None if `text` is not that side of the diff."""
    rows = text.split("\n")
    for hunk in reversed(file.hunks):
        start = max(0, number(hunk.lines[0], side) - 1)
        shown = [line.text.rstrip() for line in side_lines(hunk, side)]
        if [row.rstrip() for row in rows[start : start + len(shown)]] != shown:
            return None
        other = side_lines(hunk, "old" if side == "new" else "new")
        rows[start : start + len(shown)] = [line.text for line in other]
    return "\n".join(rows)


def _new_outputs(path: str, old: Notebook, new: Notebook) -> FileDiff:
    """Their order does not matter to the scan, so a row is new if the old outputs lack its text."""
    known = {row.text for row in old.rest}
    lines = [
        Line(" " if row.text in known else "+", row.text, at, at)
        for at, row in enumerate(new.rest, len(new.cells) + 1)
    ]

    def is_near_new(index: int) -> bool:
        near = lines[max(0, index - EXCERPT_MARGIN) : index + EXCERPT_MARGIN + 1]
        return any(line.sign == "+" for line in near)

    runs = (run for is_near, run in groupby(range(len(lines)), is_near_new) if is_near)
    return FileDiff(path, path, "added", tuple(Hunk(tuple(lines[i] for i in run)) for run in runs))


def _in_file(snippet: Snippet, notebook: Notebook) -> Iterator[Snippet]:
    """One for each run of its rows that are consecutive lines of the JSON too."""
    rows = list(enumerate(snippet.code.split("\n"), snippet.line))
    for _, group in groupby(rows, lambda row: notebook.line_of(row[0]) - row[0]):
        numbers, texts = zip(*group, strict=True)
        fields = {"line": notebook.line_of(numbers[0]), "code": "\n".join(texts)}
        yield snippet.model_copy(update=fields)
