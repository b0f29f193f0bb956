"""Whether the code of a finding is still in a file."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from cr_core.comments.dismissal import COMMENT_MARKS
from cr_core.git.diff import FileDiff, as_added
from cr_core.git.trees import Tree
from cr_job.domain.diff_position import EXCERPT_MARGIN
from cr_job.domain.finding_identity import squeeze
from cr_job.domain.review import Finding
from cr_job.render.listing import excerpt_of, replacement
from cr_job.rules import RuleSet, run_rules
from cr_job.rules.secrets import blank_secrets
from cr_job.text.notebooks import InvalidNotebook, Notebook, is_notebook, read_notebook


@dataclass
class FileVersion:
    """One version of a file, with its secrets blanked as they are in a report."""

    tree: Tree
    path: str
    rules: RuleSet

    @cached_property
    def _scanned(self) -> tuple[FileDiff, list[Finding]]:
        if notebook := self._notebook:
            text = "\n".join([f"{notebook.script}# %% [outputs]", *(x.text for x in notebook.rest)])
        else:
            text = self.tree.read(self.path) or ""
        return blank_secrets(as_added(self.path, text), "en")

    @cached_property
    def _notebook(self) -> Notebook | None:
        with suppress(InvalidNotebook):
            return (
                read_notebook(self.tree.read(self.path) or "") if is_notebook(self.path) else None
            )
        return None

    def line_in_file(self, row: int) -> int:
        """A notebook's rows are its cells, one mark, and its outputs."""
        notebook = self._notebook
        return notebook.line_of(row - (row > len(notebook.cells))) if notebook else row

    @cached_property
    def rows(self) -> list[str]:
        return [line.text.removesuffix("\r") for line in self._scanned[0].lines()]

    @cached_property
    def _squeezed(self) -> tuple[str, dict[int, int], set[int]]:
        """The text without white space, the line at each starting offset, and the line ends."""
        rows = [squeeze(row) for row in self.rows]
        offsets = list(accumulate(map(len, rows), initial=0))
        return "".join(rows), {at: line for line, at in enumerate(offsets, 1)}, set(offsets)

    @cached_property
    def _fired(self) -> list[Finding] | None:
        results = run_rules(self.rules, [self._scanned[0]], self.tree)
        return None if results.failed else results.findings

    def can_run(self, finding: Finding) -> bool:
        """Whether the finding came from the secret scan or from a rule that can be run again."""
        if finding.detector != "rule":
            return finding.detector == "secret"
        has_rule = any(rule.id == finding.rule_id for rule in self.rules.rules)
        return has_rule and self._fired is not None

    def hits(self, finding: Finding) -> list[range]:
        """Where its rule fires or, failing a rule, where its quote stands."""
        if not self.can_run(finding):
            return self.find(finding.quote)
        fired = self._scanned[1] if finding.detector == "secret" else self._fired or []
        return [
            range(hit.line, hit.end_line + 1) for hit in fired if hit.rule_id == finding.rule_id
        ]

    def find(self, code: str) -> list[range]:
        """As whole lines, however they are wrapped, and with or without a comment after them."""
        text, starts, ends = self._squeezed
        wanted, spans, at = squeeze(code), [], -1
        while (at := text.find(wanted, at + 1)) >= 0:
            stop = at + len(wanted)
            if at in starts and (stop in ends or text.startswith(COMMENT_MARKS, stop)):
                spans.append(range(starts[at], starts[at] + code.count("\n") + 1))
        return spans

    def text_of(self, span: range) -> str:
        return squeeze("".join(self.rows[span.start - 1 : span.stop - 1]))


def still_at(
    finding: Finding, others: Sequence[Finding], now: FileVersion, base: FileVersion
) -> int | None:
    """The line at which the fault still stands. `others` are the file's other findings."""
    above, below = _margins(finding)
    if finding.side == "old":
        return None if now.find("\n".join([*above, finding.quote])) else finding.line
    if not now.can_run(finding) and _has_suggestion_applied(finding, now):
        return None
    quote, hits = squeeze(finding.quote), now.hits(finding)
    # The rule may fire on neighbours too, or on a rewording of the line.
    foreign = {*map(squeeze, above + below), *(squeeze(other.quote) for other in others)} - {quote}
    for hit in hits:
        if now.text_of(hit) not in foreign and _is_in_place(finding, hit, now):
            return now.line_in_file(hit.start)
    twins = [other for other in others if squeeze(other.quote) == quote]
    copies = [
        hit
        for hit in hits
        if now.text_of(hit) == quote or hit in now.find(finding.quote)
        if not any(_is_in_place(twin, hit, now) for twin in twins)
    ]
    # If there are more copies than before the change, the extra one is this finding, moved.
    has_moved = copies and len(copies) > len(base.find(finding.quote))
    return now.line_in_file(copies[0].start) if has_moved else None


def _margins(finding: Finding) -> tuple[list[str], list[str]]:
    excerpt = excerpt_of(finding)
    rows = excerpt.code.replace("\r", "").split("\n")
    return rows[: finding.line - excerpt.line], rows[finding.end_line - excerpt.line + 1 :]


def _is_in_place(finding: Finding, hit: range, now: FileVersion) -> bool:
    """Whether a non-trivial line that stood above or below the finding is next to `hit`."""
    above, below = (_telling(margin) for margin in _margins(finding))
    now_above = now.rows[max(0, hit.start - 1 - EXCERPT_MARGIN) : hit.start - 1]
    now_below = now.rows[hit.stop - 1 : hit.stop - 1 + EXCERPT_MARGIN]
    return not (above or below) or bool(above & _telling(now_above) or below & _telling(now_below))


def _telling(rows: Sequence[str]) -> set[str]:
    return {text for text in map(squeeze, rows) if len(text) > 3}


def _has_suggestion_applied(finding: Finding, now: FileVersion) -> bool:
    """A fix may keep the quoted line, and add a check before it or change its indentation."""
    if not finding.suggestion:
        return False
    above, below = _margins(finding)
    text, quote = "\n".join(["", *now.rows, ""]), finding.quote.replace("\r", "")
    fixed = "\n".join(["", *above[-1:], *replacement(finding), *below[:1], ""])
    return fixed in text and "\n".join(["", *above[-1:], quote, *below[:1], ""]) not in text
