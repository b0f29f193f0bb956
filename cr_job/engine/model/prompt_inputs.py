"""All that one prompt shows: a unit of the diff with its surroundings, and a finding to check."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from cr_core.knowledge.hits import Hit, Precedent
from cr_core.playbook.rule import PlaybookRule
from cr_job.context.excerpts import consecutive
from cr_job.context.lookups import LookUp
from cr_job.context.units import Surroundings
from cr_job.domain.question import Question
from cr_job.domain.review import Finding, Snippet
from cr_job.engine.model.listing import CodeRow, piece_rows, snippet_rows
from cr_job.engine.model.pack import Piece, Unit
from cr_job.rules import Rule


@dataclass(frozen=True, eq=False)
class PromptInputs:
    unit: Unit
    rules: Sequence[Rule] = ()
    notes: Sequence[Hit] = ()
    code: Surroundings = field(default_factory=Surroundings)
    look_ups: Sequence[LookUp] = ()
    rules_only: bool = False  # for a model that some rules name as their judge

    @cached_property
    def rows(self) -> list[CodeRow]:
        """Every line of code that the prompt shows."""
        fetched = (snippet for look_up in self.look_ups for snippet in look_up.snippets)
        changes = [row for piece in self.unit.pieces for row in piece_rows(piece)]
        return changes + snippet_rows((*self.code.in_place, *self.code.related, *fetched))

    def about(self, part: Unit) -> "PromptInputs":
        rules = [rule for rule in self.rules if any(map(rule.applies_to, part.paths))]
        sources = {piece.source.key for piece in part.pieces}
        in_place = [s for s in self.code.in_place if self._nearest_piece(s).source.key in sources]
        return replace(self, unit=part, rules=rules, code=replace(self.code, in_place=in_place))

    def with_less(self) -> "PromptInputs | None":
        """Without some of what is least needed beside the diff. None if nothing is left to drop."""
        code = self.code
        if code.related:
            return replace(self, code=replace(code, related=code.related[: len(code.related) // 2]))
        if code.in_place:
            return replace(self, code=replace(code, in_place=()))
        return replace(self, notes=self.notes[:-1]) if self.notes else None

    def _nearest_piece(self, snippet: Snippet) -> Piece:
        return min(
            self.unit.pieces,
            key=lambda p: (p.file.path != snippet.file, abs(p.lines[0].new - snippet.line)),
        )


@dataclass(frozen=True)
class VerifierInputs:
    shown: PromptInputs
    finding: Finding
    precedent: Precedent | None
    searches_left: int  # rounds
    look_ups: Sequence[LookUp] = ()  # the verifier's own
    lacked_evidence: bool = False  # it has refuted the finding once, and proved nothing
    # Only when someone has objected to the finding: their words, or else the code that they led to.
    objection: str = ""
    fetched: Sequence[Snippet] = ()
    pointed_at: Sequence[str] = ()

    @property
    def all_look_ups(self) -> list[LookUp]:
        return [*self.shown.look_ups, *self.look_ups]

    @property
    def rows(self) -> list[CodeRow]:
        fetched = (snippet for look_up in self.look_ups for snippet in look_up.snippets)
        return self.shown.rows + snippet_rows((*self.unseen_trace, *fetched))

    @property
    def unseen_trace(self) -> list[Snippet]:
        """Its trace, less what the unit shows. A minor finding is not worth the tokens."""
        seen = {(row.file, row.number, row.text) for row in self.shown.rows}
        parts = []
        for snippet in self.finding.trace if self.finding.must_fix else ():
            lines = {row.number: row.text for row in snippet_rows([snippet])}
            new = (n for n, text in lines.items() if (snippet.file, n, text) not in seen)
            for run in consecutive(new):
                code = "\n".join(lines[number] for number in run)
                if any(map(str.isalnum, code)):
                    parts.append(snippet.model_copy(update={"line": run[0], "code": code}))
        return [*parts, *self.fetched]


@dataclass(frozen=True)
class AnswerInputs:
    shown: PromptInputs
    question: Question
    rules: Sequence[PlaybookRule]
    searches_left: int  # rounds
    look_ups: Sequence[LookUp] = ()
    outcome: str = ""  # the verifier's reason, once it has checked the finding again
    is_refuted: bool = False
