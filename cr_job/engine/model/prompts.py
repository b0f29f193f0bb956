"""Prompts, ordered from most to least stable so that the server's prefix cache hits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from posixpath import basename, dirname

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cr_core.git.diff import FileDiff
from cr_core.knowledge.hits import Hit
from cr_core.llm.prompt import Prompt, estimate_tokens
from cr_core.secrets import redact
from cr_job.domain.change import Change
from cr_job.domain.review import Finding, Snippet
from cr_job.engine.model.budget import Budget
from cr_job.engine.model.pack import MAX_PLACES, Piece, Unit
from cr_job.rules import Rule
from cr_job.team.accepted import Accepted
from cr_job.team.config import Config
from cr_job.team.guidelines import load_guidelines
from cr_job.text.markdown import fenced, one_line
from cr_job.text.token_limits import shorten, within

TEMPLATES = Path(__file__).with_name("templates")
COMMENT_TOKENS = 90
_LANGUAGES = {
    "en": "English", "zh": "Simplified Chinese", "zh-cn": "Simplified Chinese",
    "zh-tw": "Traditional Chinese", "ja": "Japanese", "ko": "Korean", "de": "German",
    "fr": "French", "es": "Spanish", "pt": "Portuguese", "ru": "Russian",
}  # fmt: skip
# A template's comments and check boxes, pasted images, and commit trailers.
_BOILERPLATE = re.compile(
    r"(?s:<!--.*?-->)|!\[[^]\n]*]\([^)\n]*\)|^(?:[\w-]+-(?:by|on)|Change-Id): .*|^\s*- \[ ] .*",
    re.MULTILINE | re.IGNORECASE,
)
_COMMENT_KINDS = ("seed", "thread", "lesson", "change")


def _snippet(snippet: Snippet) -> str:
    label = f" ({snippet.label})" if snippet.label else ""
    return one_line(f"{snippet.file}:{snippet.line}{label}") + "\n" + fenced(snippet.code)


_environment = Environment(
    loader=FileSystemLoader(TEMPLATES),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
    auto_reload=False,
)
_environment.filters.update(
    one_line=one_line,
    fenced=fenced,
    snippet=_snippet,
    quoted=lambda text: "\n".join(f"> {row}" for row in text.splitlines() if row.strip()),
)


def _render(name: str, **values: object) -> str:
    return _environment.get_template(f"{name}.j2").render(values)


@dataclass(frozen=True, eq=False)
class PromptInputs:
    """A unit and all that is shown with it."""

    unit: Unit
    rules: Sequence[Rule] = ()
    notes: Sequence[Hit] = ()
    context: Sequence[Snippet] = ()
    rules_only: bool = False  # for a model that some rules name as their judge

    def about(self, part: Unit) -> "PromptInputs":
        rules = [rule for rule in self.rules if any(map(rule.applies_to, part.paths))]
        return replace(self, unit=part, rules=rules)


class Prompts:
    def __init__(
        self,
        change: Change,
        config: Config,
        budget: Budget,
        accepted: Sequence[Accepted],
        common_rules: Sequence[Rule],
    ) -> None:
        self.common_rules = common_rules
        self.lessons: Sequence[Hit] = ()
        self._questions: dict[PromptInputs, Prompt] = {}  # each is sized first, and sent later
        self._lesson_tokens = budget.share(350)
        self._language = _LANGUAGES.get(config.language.replace("_", "-"), config.language)
        self._project = {
            "depth": budget.depth,
            "language": self._language,
            "description": shorten(config.description.strip(), budget.share(300)),
            "guidelines": load_guidelines(change.policy, config, budget.share(600)),
            "accepted": within(budget.share(400), (one.text for one in accepted if not one.path)),
            "rules": common_rules,
        }
        intent = _BOILERPLATE.sub("", redact(f"{change.title}\n{change.description}")[:20_000])
        self._change = _render(
            "change",
            intent=shorten(intent.strip(), budget.share(350)),
            files=_file_list(change.files, budget.share(1200)),
        )
        self._system = _render("system", **self._project, lessons=())

    @property
    def fixed_tokens(self) -> int:
        return estimate_tokens(self._system + self._change) + self._lesson_tokens

    def add_lessons(self, lessons: Sequence[Hit]) -> None:
        self.lessons = within(self._lesson_tokens, lessons, _lesson_text)
        self._system = _render(
            "system", **self._project, lessons=[*map(_lesson_text, self.lessons)]
        )

    def find(self, given: PromptInputs) -> Prompt:
        if given not in self._questions:
            task = _render("find", rules_only=given.rules_only)
            self._questions[given] = Prompt(self._system, self._shared(given) + task)
        return self._questions[given]

    def verify(self, given: PromptInputs, finding: Finding, precedents: Sequence[str]) -> Prompt:
        shown = {
            *((p.file.path, x.new) for p in given.unit.pieces for x in p.shown if x.sign != "-"),
            *(line for snippet in given.context for line in _lines(snippet)),
        }
        question = _render(
            "verify",
            finding=finding,
            trace=[snippet for snippet in finding.trace if not _lines(snippet) <= shown],
            precedents=[shorten(text, COMMENT_TOKENS) for text in precedents[:2]],
            language=self._language,
        )
        return Prompt(self._system, self._shared(given) + question)

    def _shared(self, given: PromptInputs) -> str:
        """The start that a unit's review and its verifications have in common."""
        return self._change + _render(
            "unit",
            rules=given.rules,
            notes=[*map(note_text, given.notes)],
            first_note=len(self.lessons) + 1,
            context=given.context,
            diff="\n".join(_file_text(file, pieces) for file, pieces in given.unit.by_file),
        )


def _lines(snippet: Snippet) -> set[tuple[str, int]]:
    return {(snippet.file, snippet.line + n) for n in range(snippet.code.count("\n") + 1)}


def note_text(hit: Hit) -> str:
    if hit.kind not in _COMMENT_KINDS:
        title = one_line(hit.sources[0].title) if hit.sources else ""
        return f"{hit.kind}, {title}:\n{fenced(hit.text)}"
    # A thread's code ends at the commented line.
    rows = [row.strip() for row in hit.code.split("\n") if row.strip()]
    code = shorten(one_line(" ".join(rows if hit.kind == "seed" else rows[-2:])), 40)
    return _lesson_text(hit) + (f" On: `{code}`" if code else "")


def _lesson_text(hit: Hit) -> str:
    return shorten(one_line(hit.text), COMMENT_TOKENS)


def _file_text(file: FileDiff, pieces: Sequence[Piece]) -> str:
    remarks = {
        "added": ["new file"],
        "deleted": ["deleted"],
        "renamed": [f"was {file.old_path}"],
        "modified": [],
    }[file.status] + ["declarations only"] * pieces[0].outline_only
    rows = [one_line(f"### {file.path}" + (f" ({'; '.join(remarks)})" if remarks else ""))]
    said: set[str] = set()
    for piece in pieces:
        # git's guess at the enclosing definition is often an import, or a line shown just above.
        heading = piece.source.hunk.heading
        is_news = heading not in said and not heading.startswith(("import ", "from ", "#include"))
        rows.append(f"@@ line {max(1, piece.lines[0].new)} @@ {heading * is_news}".rstrip())
        rows += (line.sign + line.text.rstrip("\r") for line in piece.shown)
        said |= {heading, *(line.text.strip() for line in piece.shown)}
        if piece.repeats:
            paths = list(dict.fromkeys(repeat.file.path for repeat in piece.repeats))
            rows.append(f"(the same edit is also in: {_paths(paths, MAX_PLACES)})")
    return "\n".join(rows)


def _file_list(files: Sequence[FileDiff], tokens: int) -> str:
    names = [file.path + " (deleted)" * (file.status == "deleted") for file in files]
    most = len(names)
    while most > 1 and estimate_tokens(_paths(names, most)) > tokens:
        most = most * 3 // 4
    return _paths(names, most)


def _paths(paths: Sequence[str], most: int) -> str:
    """`src/{a.py, b.py}`: a folder is named once."""
    parts = []
    for folder, group in groupby(sorted(paths[:most], key=dirname), dirname):
        names = [basename(path) for path in group]
        listed = names[0] if len(names) == 1 else "{" + ", ".join(names) + "}"
        parts.append(f"{folder}/{listed}" if folder else ", ".join(names))
    rest = f" and {len(paths) - most} more" if len(paths) > most else ""
    return one_line(", ".join(parts)) + rest
