"""The first question: what is wrong in this unit?"""

import asyncio
from collections import Counter
from collections.abc import Sequence

from cr_core.errors import ModelError
from cr_core.llm.client import ServedModel, TooLong
from cr_core.secrets import redact
from cr_job.domain.diff_position import place
from cr_job.domain.hunks import KeyedHunk
from cr_job.domain.review import Finding, Source, Suppressed
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.model.answers import Claim, Findings
from cr_job.engine.model.candidates import Candidate, Candidates
from cr_job.engine.model.ground import Spot, copies, fair_scope, locate, unsigned
from cr_job.engine.model.pack import Unit
from cr_job.engine.model.prompt_inputs import fit
from cr_job.engine.model.prompts import PromptInputs, Prompts
from cr_job.engine.model.served_models import ServedModels
from cr_job.engine.suggestions import whole_lines

MAX_SPLITS = 3  # after answers that ran out of tokens
MAX_MESSAGE_CHARS = 1500


class Finder:
    def __init__(
        self, inputs: ReviewInputs, served: ServedModels, prompts: Prompts, candidates: Candidates
    ) -> None:
        self._inputs, self._served = inputs, served
        self._prompts, self._candidates = prompts, candidates
        self.unanswered: Counter[str] = Counter()  # open questions, by hunk key
        self.failures: dict[str, str] = {}  # by hunk key
        self.ungrounded: list[Suppressed] = []

    def expect(self, unit: Unit) -> None:
        self.unanswered.update(keyed.key for keyed in unit.hunks)

    async def review(
        self, model: ServedModel, given: PromptInputs, splits: int = 0
    ) -> list[tuple[PromptInputs, list[Candidate]]]:
        """What was found in an expected unit, with the given of each part that was asked."""
        parts = await fit(self._served, self._prompts, (model, given))
        for part in parts:
            self.expect(part if isinstance(part, Unit) else part.unit)
        self._answered(given.unit)
        answers = await asyncio.gather(*(self._ask(model, part, splits) for part in parts))
        return [found for answer in answers for found in answer]

    async def _ask(
        self, model: ServedModel, given: PromptInputs | Unit, splits: int
    ) -> list[tuple[PromptInputs, list[Candidate]]]:
        if isinstance(given, Unit):
            line = given.pieces[0].lines[0].number
            self._fail(given, f"line {line}, with the team's rules, is too long for the context")
            return []
        prompt, unit = self._prompts.find(given), given.unit
        try:
            answer = await self._served.ask(model, prompt, Findings, self._served.budget.answer)
        except ModelError as error:
            halves = unit.halves() if isinstance(error, TooLong) and splits < MAX_SPLITS else None
            if not halves:
                self._fail(unit, str(error))
                return []
            for half in halves:
                self.expect(half)
            self._answered(unit)
            again = (self.review(model, given.about(half), splits + 1) for half in halves)
            return [found for answer in await asyncio.gather(*again) for found in answer]
        placed = [one for claim in answer.findings for one in self._ground(claim, model, given)]
        self._answered(unit)
        return [(given, self._candidates.add(placed))]

    def _answered(self, unit: Unit) -> None:
        self.unanswered.subtract(keyed.key for keyed in unit.hunks)

    def _fail(self, unit: Unit, cause: str) -> None:
        self._inputs.steps.note("find", "failed", cause)
        self.failures.update((keyed.key, redact(cause)) for keyed in unit.hunks)

    def _ground(
        self, claim: Claim, model: ServedModel, given: PromptInputs
    ) -> list[tuple[Finding, Spot]]:
        quote, path = redact(claim.quote), claim.file.strip("`").removeprefix("./")
        shown = given.unit.hunks
        places: Sequence[Sequence[KeyedHunk]] = (
            [keyed for keyed in shown if keyed.file.path == path],
            self._candidates.hunks_of.get(path, []),
            shown,
        )
        spot = next(filter(None, (locate(quote, claim.line, hunks) for hunks in places)), None)
        finding = Finding(
            file=redact(path)[:300],
            line=max(1, claim.line),
            end_line=max(1, claim.line),
            quote=quote[:MAX_MESSAGE_CHARS],
            severity=claim.severity,
            category=claim.category,
            message=redact(claim.message)[:MAX_MESSAGE_CHARS],
            confidence=claim.confidence,
            detector="model",
            verdict="unverified",
            models=[model.name],
        )
        if spot is None or not claim.message:
            reason = "it gives no message" if spot else "its quote is not in the diff"
            self.ungrounded.append(Suppressed.of(finding, reason))
            return []
        spots = [spot]
        for piece in given.unit.pieces:
            if spot.hunk.key in (keyed.key for keyed in (piece.source, *piece.repeats)):
                others = (k for k in (piece.source, *piece.repeats) if k.key != spot.hunk.key)
                spots += copies(spot, others)
                break
        return [(self._placed(finding, claim, one, given), one) for one in spots]

    def _placed(self, finding: Finding, claim: Claim, spot: Spot, given: PromptInputs) -> Finding:
        file = spot.hunk.file
        fields = place(file, spot.lines, spot.side)
        fields["scope"] = fair_scope(claim.scope, file, spot.lines)
        if claim.suggestion:
            is_signed = claim.quote.startswith("+") and not fields["quote"].lstrip().startswith("+")
            claimed = unsigned(claim.quote) if is_signed else claim.quote
            has_signs = is_signed and claim.suggestion.startswith(("+", "-"))
            proposed = unsigned(claim.suggestion) if has_signs else claim.suggestion
            fields["suggestion"] = whole_lines(proposed, claimed, fields["quote"])
        notes = dict(enumerate((*self._prompts.lessons, *given.notes), start=1))
        cited = (notes[index] for index in dict.fromkeys(claim.based_on) if index in notes)
        fields["sources"] = [source for hit in cited for source in Source.of(hit)]
        for rule in (*self._prompts.common_rules, *given.rules):
            if rule.id == claim.rule_id and rule.applies_to(file.path):
                fields |= {"rule_id": rule.id, "severity": rule.severity}
                fields["sources"].insert(0, Source(kind="rule", title=rule.id))
        return finding.model_copy(update=fields)
