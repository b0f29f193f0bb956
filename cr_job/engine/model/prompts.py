"""Prompts, ordered from most to least stable so that the server's prefix cache hits."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cr_core.git.diff import FileDiff
from cr_core.knowledge.hits import Hit, Precedent
from cr_core.llm.prompt import Prompt, estimate_tokens
from cr_core.playbook.rule import PlaybookRule
from cr_core.secrets import redact
from cr_job.context.lookups import MOST_NEEDS
from cr_job.domain.change import Issue
from cr_job.domain.question import Turn
from cr_job.domain.review import Finding
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.model.budget import Budget
from cr_job.engine.model.listing import changed_file, path_list, references
from cr_job.engine.model.prompt_inputs import AnswerInputs, PromptInputs, VerifierInputs
from cr_job.rules import Rule
from cr_job.team.guidelines import background
from cr_job.text.markdown import fenced, one_line
from cr_job.text.token_limits import shorten, within

TEMPLATES = Path(__file__).with_name("templates")
COMMENT_TOKENS = 90
RULE_TOKENS = 300
REMINDER_TOKENS = 40  # of a finding that the model has already reported
NEW_TURN_TOKENS, OLD_TURN_TOKENS, THREAD_TOKENS = 800, 300, 2500
ISSUE_TOKENS = 1_200
MOST_UNREAD_FILES = 20
_LANGUAGES = {
    "en": "English", "zh": "Simplified Chinese", "zh-cn": "Simplified Chinese",
    "zh-tw": "Traditional Chinese", "ja": "Japanese", "ko": "Korean", "de": "German",
    "fr": "French", "es": "Spanish", "pt": "Portuguese", "ru": "Russian",
}  # fmt: skip
# A template's comments, and pasted images.
_NOT_TEXT = re.compile(r"(?s:<!--.*?-->)|!\[[^]\n]*]\([^)\n]*\)")
# In a merge request, also commit trailers and a template's check boxes.
_BOILERPLATE = re.compile(
    rf"{_NOT_TEXT.pattern}|^(?:[\w-]+-(?:by|on)|Change-Id): .*|^\s*- \[ ] .*",
    re.MULTILINE | re.IGNORECASE,
)
_COMMENT_KINDS = ("seed", "thread", "change")


def _brief(finding: Finding) -> str:
    message = shorten(finding.message, REMINDER_TOKENS)
    return one_line(f"{Path(finding.file).name}:{finding.line} {message}")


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
    references=references,
    brief=_brief,
    quoted=lambda text: "\n".join(f"> {row}" for row in text.splitlines() if row.strip()),
)


def _render(name: str, **values: object) -> str:
    return _environment.get_template(f"{name}.j2").render(values)


class Prompts:
    def __init__(self, inputs: ReviewInputs, budget: Budget, common_rules: Sequence[Rule]) -> None:
        change, config, accepted = inputs.change, inputs.config, inputs.accepted
        self.common_rules = common_rules
        self._budget = budget
        self._starts: dict[PromptInputs, str] = {}
        self._language = _LANGUAGES.get(config.language.replace("_", "-"), config.language)
        self._project = {
            "depth": budget.depth,
            "language": self._language,
            "most_needs": MOST_NEEDS,
            "description": shorten(config.description.strip(), budget.share(300)),
            "guidelines": background(inputs.guidelines, inputs.written, config, budget.share(600)),
            "accepted": within(budget.share(400), (one.text for one in accepted if not one.path)),
            "rules": common_rules,
        }
        intent = _BOILERPLATE.sub("", redact(f"{change.title}\n{change.description}")[:20_000])
        intro = partial(_render, "change", files=_file_list(change.files, budget.share(1200)))
        self._change = intro(intent=shorten(intent.strip(), budget.share(350)))
        self._change_without_intent = intro(intent="")
        self._system = _render("system", **self._project)

    @property
    def fixed_tokens(self) -> int:
        return estimate_tokens(self._system + self._change)

    def find(self, shown: PromptInputs) -> Prompt:
        return self._ask(shown, "find", rules_only=shown.rules_only)

    def find_more(
        self,
        shown: PromptInputs,
        reported: Sequence[Finding],
        misquoted: Sequence[Finding],
        may_search: bool,
    ) -> Prompt:
        return self._ask(
            shown,
            "find_more",
            rules_only=shown.rules_only,
            reported=reported,
            misquoted=misquoted,
            may_search=may_search,
        )

    def check(self, shown: PromptInputs, rules: Sequence[PlaybookRule]) -> Prompt:
        return self._ask(shown, "check", rules=[*map(rule_text, rules)], language=self._language)

    def verify(self, question: VerifierInputs) -> Prompt:
        _, accepted, dismissed = question.precedent or Precedent(None, [])
        return self._ask(
            question.shown,
            "verify",
            with_intent=not question.pointed_at,  # the author could object in the description
            finding=question.finding,
            trace=question.unseen_trace,
            precedents=[shorten(hit.text, COMMENT_TOKENS) for hit in accepted[:2]],
            dismissal=shorten(dismissed.text, COMMENT_TOKENS) if dismissed else "",
            look_ups=question.look_ups,
            objection=shorten(redact(question.objection), self._budget.share(NEW_TURN_TOKENS)),
            pointed_at=question.pointed_at,
            lacked_evidence=question.lacked_evidence,
            may_search=question.searches_left > 0,
            language=self._language,
        )

    def answer(self, asked: AnswerInputs) -> Prompt:
        return self._ask(
            asked.shown,
            "answer",
            question=asked.question,
            turns=_fitted(asked.question.turns, self._budget),
            rules=[*map(rule_text, asked.rules)],
            look_ups=asked.look_ups,
            may_search=asked.searches_left > 0,
            outcome=asked.outcome,
            is_refuted=asked.is_refuted,
            language=self._language,
        )

    def describe(
        self, shown: PromptInputs, names: Sequence[str], requests: Sequence[str], is_whole: bool
    ) -> Prompt:
        return self._ask(
            shown,
            "describe",
            names=names,
            requests=requests,
            is_whole=is_whole,
            language=self._language,
        )

    def requests(self, issue: Issue) -> Prompt:
        text = _NOT_TEXT.sub("", redact(f"{issue.title}\n{issue.description}")[:20_000])
        return self._ask_without_code(
            "requests", issue=shorten(text, self._budget.share(ISSUE_TOKENS))
        )

    def merge(
        self,
        areas: Sequence[object],
        is_large: bool,
        unread: Sequence[str],
        unmatched: Mapping[int, str],
    ) -> Prompt:
        names = path_list(unread, MOST_UNREAD_FILES)
        return self._ask_without_code(
            "merge", areas=areas, is_large=is_large, unread=names, unmatched=unmatched
        )

    def team_text(self, shown: PromptInputs) -> str:
        """What the team itself wrote for this prompt, as against what the merge request says."""
        rules = _render("rules", rules=shown.rules)
        project = _render("project", **self._project)
        return "\n".join([project, rules, *map(note_text, shown.notes)])

    def _ask(
        self, shown: PromptInputs, task: str, *, with_intent: bool = True, **values: object
    ) -> Prompt:
        if shown not in self._starts:
            self._starts[shown] = self._start(shown)
        change = self._change if with_intent else self._change_without_intent
        return Prompt(self._system, change + self._starts[shown] + _render(task, **values))

    def _ask_without_code(self, task: str, **values: object) -> Prompt:
        return Prompt(self._system, self._change + _render(task, language=self._language, **values))

    def _start(self, shown: PromptInputs) -> str:
        """What all the questions about one unit have in common."""
        code, paths = shown.code, [file.path for file, _ in shown.unit.by_file]
        around = (*code.in_place, *code.related)
        return _render(
            "unit",
            rules=shown.rules,
            notes=[*map(note_text, shown.notes)],
            related=[snippet for snippet in code.related if snippet.file not in paths],
            files=[
                (
                    changed_file(file, pieces, [one for one in around if one.file == file.path]),
                    code.undefined.get(file.path),
                )
                for file, pieces in shown.unit.by_file
            ],
            look_ups=shown.look_ups,
        )


def note_text(hit: Hit) -> str:
    if hit.kind not in _COMMENT_KINDS:
        title = one_line(hit.sources[0].title) if hit.sources else ""
        return f"{hit.kind}, {title}:\n{fenced(hit.text)}"
    # A thread's code ends at the commented line.
    rows = [row.strip() for row in hit.code.split("\n") if row.strip()]
    code = shorten(one_line(" ".join(rows if hit.kind == "seed" else rows[-2:])), 40)
    return shorten(one_line(hit.text), COMMENT_TOKENS) + (f" On: `{code}`" if code else "")


def rule_text(rule: PlaybookRule) -> str:
    """A comment that nobody has made a rule of needs the code that it was written on."""
    files = f"({', '.join(rule.paths or rule.languages)}) " if rule.paths or rule.languages else ""
    exception = f" Except: {rule.exception}" if rule.exception else ""
    code = " ".join(rule.code.split()) if rule.kind in ("lesson", "seed") else ""
    example = f" Said of: `{shorten(code, 40)}`" if code else ""
    return one_line(f"{files}{shorten(rule.text, RULE_TOKENS)}{exception}{example}")


def _fitted(turns: Sequence[Turn], budget: Budget) -> list[Turn]:
    """The thread's opening, and as many of its latest comments as fit."""

    def cut(turn: Turn) -> Turn:
        tokens = budget.share(NEW_TURN_TOKENS if turn.is_waiting else OLD_TURN_TOKENS)
        return turn._replace(text=shorten(redact(turn.text), tokens))

    latest = within(budget.share(THREAD_TOKENS), map(cut, turns[:0:-1]), lambda turn: turn.text)
    return [cut(turns[0]), *reversed(latest)]


def _file_list(files: Sequence[FileDiff], tokens: int) -> str:
    names = [f"{file.path} (deleted)" if file.status == "deleted" else file.path for file in files]
    most = len(names)
    while most > 1 and estimate_tokens(path_list(names, most)) > tokens:
        most = most * 3 // 4
    return path_list(names, most)
