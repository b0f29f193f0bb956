"""Which files are reviewed, riskiest first, and why each of the others is not."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from cr_core.git.diff import FileDiff
from cr_core.secrets.files import holds_secrets
from cr_job.domain.change import Change
from cr_job.engine.select.limits import MAX_LINE_CHARS, check_file_count, check_line_count
from cr_job.engine.select.notebooks import NO_CELL_CHANGED, Notebooks
from cr_job.engine.select.rebuild_diff import is_not_text, with_true_lines
from cr_job.engine.select.skipping import EXCLUDED, IN_LFS, SECRET, SkipReasons, link_kind
from cr_job.team.config import Config
from cr_job.text import path_kinds
from cr_job.text.notebooks import is_notebook
from cr_job.text.wording import Wording


@dataclass
class Selection:
    files: list[FileDiff] = field(default_factory=list)
    secrets_only: list[FileDiff] = field(default_factory=list)  # not reviewed, but scanned
    skipped: dict[str, str] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    everything: list[FileDiff] = field(default_factory=list)


class Selector:
    """Its `change` reads notebooks as cells, and after `select` has each file's true lines."""

    def __init__(
        self,
        change: Change,
        config: Config,
        is_required: Callable[[str], bool] | None = None,
        comes_under_lock: Callable[[str, str], bool] = lambda old_path, path: False,
    ) -> None:
        """A file that `is_required`, by a locked rule, is reviewed whatever would skip it."""
        self._raw, self._config, self.notebooks = change, config, Notebooks(change)
        self.change = replace(change, base=self.notebooks.base, head=self.notebooks.head)
        self._reasons = SkipReasons(change, config, is_required)
        self._comes_under_lock = comes_under_lock
        self._reviewed: set[str] = set()

    def readable(self, path: str) -> bool:
        """Whether a prompt may quote this file."""
        return path in self._reviewed or self._reasons.by_path(path) is None

    def is_hidden(self, path: str) -> bool:
        """Whether a search must not even name this file."""
        return self._reasons.is_hidden(path)

    def select(self) -> Selection:
        listed = self.change.files
        check_file_count(sum(not self._is_excluded(file) for file in listed))
        reasons = {file.path: self._reasons.by_name(file) for file in listed}
        named_generated = [file for file in listed if reasons[file.path] == "generated"]
        self.change.head.preload(f.path for f in named_generated if path_kinds.is_source(f.path))
        reasons |= {file.path: None for file in named_generated if self._reasons.is_misnamed(file)}
        wanted = {path for path, reason in reasons.items() if not reason}
        counted = (f for f in listed if f.path in wanted and not is_notebook(f.path))
        check_line_count([file for file in counted if file.status != "deleted"])

        selection = Selection()
        files = [self._whole_if_unseen(file, file.path in wanted) for file in listed]
        cells = self.notebooks.cell_diffs([file for file in files if file.path in wanted])
        reasons |= {path: NO_CELL_CHANGED for path, file in cells.items() if not file.hunks}
        others = with_true_lines([f for f in files if f.path not in cells], self._raw, wanted)
        in_order = iter(others)
        for path in (file.path for file in files):
            self._place(cells.get(path) or next(in_order), reasons[path], selection)
        check_line_count([file for file in selection.files if file.status != "deleted"])
        selection.files.sort(key=lambda file: (-path_kinds.risk(file.path), file.path))
        self._reviewed = {file.path for file in selection.files}
        self.change = replace(self.change, files=selection.everything)
        return selection

    def _is_excluded(self, file: FileDiff) -> bool:
        return all(map(self._reasons.is_excluded, {file.path, file.old_path}))

    def _whole_if_unseen(self, file: FileDiff, is_wanted: bool) -> FileDiff:
        """All of a file is new if it leaves a skipped place, becomes code or comes under a lock."""
        if file.status != "renamed":
            return file
        comes_out = self._reasons.by_path(file.old_path) and not self._reasons.by_path(file.path)
        becomes_code = path_kinds.is_source(file.path) and not path_kinds.is_source(file.old_path)
        # Locked rules also run on files that are not wanted, but on no secret file or link.
        is_locked = self._comes_under_lock(file.old_path, file.path) and not (
            self._reasons.by_name(file) == SECRET or link_kind(file)
        )
        if not (is_locked or (is_wanted and (comes_out or becomes_code))):
            return file
        return replace(file, old_path=file.path, status="added", hunks=(), withheld=not file.binary)

    def _place(self, file: FileDiff, reason: str | None, selection: Selection) -> None:
        reason = reason or (None if file.withheld else self._reasons.by_content(file))
        selection.everything.append(file)
        if file.status == "deleted" and file.withheld:
            reason = reason or "deleted"
        if cause := self._failure(file, reason):
            selection.failed[file.path] = cause
        elif reason:
            unscanned = "; not read, so not scanned for secrets" if _is_unread(file) else ""
            selection.skipped[file.path] = reason + unscanned
        if file.path in selection.failed or reason:
            selection.secrets_only.append(file)
        else:
            selection.files.append(file)
        if notice := self._notice(file, reason):
            selection.notices.append(f"{file.path}: {Wording(self._config.language)(notice)}")

    def _failure(self, file: FileDiff, reason: str | None) -> str | None:
        """Only the team's own word, `exclude`, lets code that nobody saw pass."""
        if file.status == "deleted" or self._is_excluded(file):
            return None
        if file.path in self.notebooks.failed:
            return self.notebooks.failed[file.path]
        if _is_unread(file) and is_not_text(file, self._raw):
            return "it is named as code, but is not text in a known encoding; exclude it"
        if _is_unread(file):
            return "it is too large, or could not be read, and was not scanned for secrets"
        if not reason and any(len(line.text) > MAX_LINE_CHARS for line in file.lines()):
            return f"it has a line over the limit of {MAX_LINE_CHARS:,} characters; exclude it"
        if not (path_kinds.is_source(file.path) or path_kinds.is_source(file.old_path)):
            return None
        if reason == IN_LFS:
            return "it is code in Git LFS, which is not read; exclude it"
        trades_names = holds_secrets(file.path) != holds_secrets(file.old_path)
        if reason == SECRET and trades_names and file.signed("+"):
            return "it is edited as it is renamed to or from a secret file; rename it on its own"
        return None

    def _notice(self, file: FileDiff, reason: str | None) -> str | None:
        if reason and reason.startswith(EXCLUDED) and _is_unread(file):
            return "file.unscanned"
        if file.status == "renamed" and self._reasons.by_path(file.path):
            return None if self._reasons.by_path(file.old_path) else "file.moved"
        if reason or not file.hunks:
            return None
        if self._reasons.is_overruled(file.path):
            return "file.locked"
        if link_kind(file):
            return "file.linked"
        is_newly_marked = self._reasons.has_mark(file) and not self._reasons.had_mark(file)
        return "file.marked" if is_newly_marked else None


def _is_unread(file: FileDiff) -> bool:
    return file.withheld and file.status != "deleted" and not link_kind(file)
