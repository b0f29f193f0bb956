"""The first question: what is wrong in this unit?"""

import asyncio
import secrets
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cr_core.errors import ModelError
from cr_core.llm.client import ServedModel, TooLong
from cr_core.secrets import redact
from cr_job.domain.finding_identity import is_other_fault, is_same_claim
from cr_job.domain.review import Finding
from cr_job.domain.review_state import CarriedFinding
from cr_job.domain.steps import NO_ROOM
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.model.answers import MOST_FINDINGS, Findings
from cr_job.engine.model.assign import fit
from cr_job.engine.model.candidates import Candidate, Candidates
from cr_job.engine.model.claims import placed_findings, unplaced_finding
from cr_job.engine.model.code_reader import CodeReader
from cr_job.engine.model.pack import Unit
from cr_job.engine.model.prompt_inputs import PromptInputs
from cr_job.engine.model.prompts import Prompts
from cr_job.engine.model.served_models import ServedModels

MAX_SPLITS = 3  # after answers that looped or ran out of tokens
MAX_CONTINUATIONS = 2  # after answers whose list was full
NOT_PLACED = "the code that it quotes is not in the change"


@dataclass
class UnitFindings:
    """What one model found in one unit, and all that it had been shown by the end."""

    shown: PromptInputs
    conversation: str = field(default_factory=lambda: secrets.token_hex(4))
    candidates: list[Candidate] = field(default_factory=list)
    misquoted: list[Finding] = field(default_factory=list)


class Finder:
    def __init__(
        self,
        inputs: ReviewInputs,
        models: ServedModels,
        prompts: Prompts,
        reader: CodeReader,
        candidates: Candidates,
    ) -> None:
        self._inputs, self._models, self._prompts = inputs, models, prompts
        self._reader, self._candidates = reader, candidates
        self.unanswered: Counter[str] = Counter()  # open questions, by hunk key
        self.failures: dict[str, str] = {}  # by hunk key
        self.unplaced: list[CarriedFinding] = []

    def expect(self, unit: Unit) -> None:
        self.unanswered.update(keyed.key for keyed in unit.hunks)

    async def review(
        self, model: ServedModel, shown: PromptInputs, splits: int = 0
    ) -> list[UnitFindings]:
        """What was found in each part of an expected unit."""
        parts = await fit(self._models, self._prompts, (model, shown))
        for part in parts:
            self.expect(part if isinstance(part, Unit) else part.unit)
        self.answered(shown.unit)
        answers = await asyncio.gather(*(self._ask(model, part, splits) for part in parts))
        return [found for answer in answers for found in answer]

    async def _ask(
        self, model: ServedModel, shown: PromptInputs | Unit, splits: int
    ) -> list[UnitFindings]:
        if isinstance(shown, Unit):
            line = shown.pieces[0].lines[0].number
            self.fail(shown, f"line {line}, with the team's rules, {NO_ROOM}")
            return []
        unit = shown.unit
        try:
            answer = await self._models.ask(model, self._prompts.find(shown), Findings)
        except ModelError as error:
            halves = unit.halves() if isinstance(error, TooLong) and splits < MAX_SPLITS else None
            if not halves:
                self.fail(unit, str(error))
                return []
            for half in halves:
                self.expect(half)
            self.answered(unit)
            again = (self.review(model, shown.about(half), splits + 1) for half in halves)
            return [found for answer in await asyncio.gather(*again) for found in answer]
        found, failure = UnitFindings(shown), ""
        try:
            await self._follow_up(model, found, answer)
        except TooLong as error:
            self._inputs.steps.note("look-up", "degraded", str(error))
        except ModelError as error:
            failure = str(error)
        if failure := self._keep_unplaced(found) or failure:
            self.fail(unit, failure)
        else:
            self.answered(unit)
        return [found]

    async def _follow_up(self, model: ServedModel, found: UnitFindings, answer: Findings) -> None:
        """Ask on while the model wants code, has misquoted, or has more to say than fitted."""
        budget = self._models.budget
        searches, continuations, requotes = budget.finder_rounds, MAX_CONTINUATIONS, 1
        while True:
            known = {one.finding.message for one in found.candidates}
            self._record(model, found, answer)
            shown, needs = found.shown, answer.need if searches else []
            look_ups = await self._reader.look_up(
                needs, shown.look_ups, shown.rows, budget.look_ups
            )
            new = {one.finding.message for one in found.candidates} - known
            goes_on = continuations > 0 and len(new) >= MOST_FINDINGS
            misquoted = found.misquoted if requotes else []
            if not (look_ups or goes_on or misquoted):
                return
            searches -= bool(look_ups)
            continuations -= goes_on
            requotes -= bool(misquoted)
            shown = replace(shown, look_ups=[*shown.look_ups, *look_ups])
            reported = {one.finding.message: one.finding for one in found.candidates}
            prompt = self._prompts.find_more(shown, [*reported.values()], misquoted, searches > 0)
            if not await self._models.can_follow_up(model, prompt):
                raise TooLong("the model's context has no room for a second question")
            found.shown = shown
            answer = await self._models.ask(model, prompt, Findings)

    def _record(self, model: ServedModel, found: UnitFindings, answer: Findings) -> None:
        shown, placed, misquoted = found.shown, [], list[Finding]()
        rules = (*self._prompts.common_rules, *shown.rules)
        for claim in (claim for claim in answer.findings if claim.message):
            finding = unplaced_finding(claim, model.name, found.conversation, shown.notes)
            hunks = self._candidates.hunks_of.get(finding.file, [])
            places = placed_findings(finding, claim, shown, hunks, rules)
            placed += places
            if not (places or _is_among(finding, [*found.misquoted, *misquoted])):
                misquoted.append(finding)
                self._models.reliability[model.name].count(is_backed=False)
        new = [one for one in self._candidates.add(placed) if one not in found.candidates]
        found.candidates = list(dict.fromkeys(found.candidates + new))
        # An earlier misquote is settled by a new claim like it, and any by the same words again.
        requoted, standing = ([one.finding for one in some] for some in (new, found.candidates))
        earlier = [one for one in found.misquoted if not _is_among(one, requoted)]
        found.misquoted = [
            one
            for one in (*earlier, *misquoted)
            if not _is_among(one, [other for other in standing if not is_other_fault(one, other)])
        ]

    def _keep_unplaced(self, found: UnitFindings) -> str:
        """They stay visible. Returns why the unit is unfinished, if one of them would gate."""
        failure = ""
        for finding in found.misquoted:
            would_gate = finding.would_gate(self._inputs.config.fail_on)
            verdict = {
                "verdict": "unverified" if would_gate else "unsure",
                "verification": NOT_PLACED,
            }
            hunk = found.shown.unit.hunks[0].key
            self.unplaced.append(
                CarriedFinding(finding=finding.model_copy(update=verdict), hunk=hunk)
            )
            if would_gate:
                failure = f"a {finding.severity} finding could not be placed: {NOT_PLACED}"
        return failure

    def answered(self, unit: Unit) -> None:
        self.unanswered.subtract(keyed.key for keyed in unit.hunks)

    def fail(self, unit: Unit, cause: str) -> None:
        self._inputs.steps.note("find", "failed", cause)
        self.failures.update((keyed.key, redact(cause)) for keyed in unit.hunks)


def _is_among(finding: Finding, others: Sequence[Finding]) -> bool:
    return any(is_same_claim(finding, other) for other in others)
