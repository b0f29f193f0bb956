"""The second question: with the code around it traced, is this finding really right?"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from cr_core.errors import GitError, GitLabError, ModelError
from cr_core.hashing import digest
from cr_core.llm.client import TooLong
from cr_core.secrets import redact
from cr_job.context.tracer import Tracer
from cr_job.domain.finding_identity import squeeze
from cr_job.engine.background import BackgroundThread
from cr_job.engine.filters import past_verdicts, reason_to_suppress
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.model.answers import Verification
from cr_job.engine.model.budget import VERDICT_TOKENS
from cr_job.engine.model.candidates import Candidate
from cr_job.engine.model.ground import fair_scope
from cr_job.engine.model.pack import Piece, Unit
from cr_job.engine.model.prompts import PromptInputs, Prompts
from cr_job.engine.model.served_models import ServedModels

COPIES_VERIFIED = 3  # of one finding on an edit that repeats; the others share their verdict
EXCERPT_LINES = 20
_STRENGTH = ("confirmed", "unverified", "unsure", "refuted", "unchecked")


class Verifier:
    def __init__(
        self,
        inputs: ReviewInputs,
        served: ServedModels,
        prompts: Prompts,
        tracer: Tracer,
        thread: BackgroundThread,
        reviewer: str,
    ) -> None:
        self._inputs, self._served, self._prompts = inputs, served, prompts
        self._tracer, self._thread, self._reviewer = tracer, thread, reviewer
        self._is_fast = served.budget.depth == "fast"

    async def settle(self, candidates: Sequence[Candidate], given: PromptInputs | None) -> None:
        """Verify those that are new, or whose evidence has changed since their verdict."""
        unsettled = [one for one in dict.fromkeys(candidates) if not one.is_settled]
        for candidate in unsettled:
            candidate.is_settled = True
        fresh = [one for one in unsettled if one.is_fresh and not self._is_held(one)]
        precedents = {}
        verdicts = await past_verdicts(self._inputs, [one.finding for one in fresh])
        for candidate, (dismissal, acted_on) in zip(fresh, verdicts, strict=True):
            candidate.dismissal, precedents[candidate] = dismissal, acted_on
        copies: dict[tuple[str, str], list[Candidate]] = defaultdict(list)
        for candidate in unsettled:
            if self._is_held(candidate):
                continue
            if self._is_fast and candidate.is_fresh:
                candidate.update(verdict="unchecked")
                candidate.evidence = self._evidence(candidate)
            else:
                finding = candidate.finding
                copies[squeeze(finding.quote), finding.message].append(candidate)
        leading = [one for group in copies.values() for one in group[:COPIES_VERIFIED]]
        if leading and await self._trace(leading):
            await asyncio.gather(*(self._verify(c, given, precedents.get(c, [])) for c in leading))
            for group in copies.values():
                self._share_verdict(group[:COPIES_VERIFIED], group[COPIES_VERIFIED:])

    def _is_held(self, candidate: Candidate) -> bool:
        return reason_to_suppress(self._inputs, candidate.finding, candidate.dismissal) is not None

    async def _trace(self, candidates: Sequence[Candidate]) -> bool:
        findings, tokens = [one.finding for one in candidates], self._served.budget.trace
        with self._inputs.steps.timed("trace"):
            try:
                traces = await self._thread.run(lambda: self._tracer.trace(findings, tokens))
            except (GitError, GitLabError) as error:
                for candidate in candidates:
                    self._fail("trace", candidate, str(error))
                return False
        for candidate, trace in zip(candidates, traces, strict=True):
            candidate.update(trace=trace)
        return True

    def _evidence(self, candidate: Candidate) -> str:
        finding = candidate.finding
        content = self._inputs.change.head.read(finding.file) or candidate.spot.hunk.key
        traced = () if self._is_fast else sorted((s.file, s.code) for s in finding.trace)
        return digest(self._reviewer, content, traced)

    async def _verify(
        self, candidate: Candidate, given: PromptInputs | None, precedents: Sequence[str]
    ) -> None:
        evidence, finding = self._evidence(candidate), candidate.finding
        if evidence == candidate.evidence:
            return
        with self._inputs.steps.timed("verify"):
            try:
                answer = await self._ask(candidate, given, precedents)
            except ModelError as error:
                self._fail("verify", candidate, str(error))
                return
        candidate.evidence = evidence
        # Only a refutation takes an open finding off the gate: models waver between runs.
        if finding.is_established and answer.verdict != "refuted":
            return
        spot = candidate.spot
        candidate.update(
            verdict=answer.verdict,
            verification=redact(answer.counterargument)[:1000],
            severity=finding.severity if finding.rule_id else answer.severity or finding.severity,
            scope=fair_scope(answer.scope or finding.scope, spot.hunk.file, spot.lines),
        )

    async def _ask(
        self, candidate: Candidate, given: PromptInputs | None, precedents: Sequence[str]
    ) -> Verification:
        finding, spot = candidate.finding, candidate.spot
        model = self._served.named(finding.models[0] if finding.models else "")
        alone = self._alone(candidate)
        pieces = given.unit.pieces if given else ()
        is_shown = any(p.file.path == finding.file and spot.lines[0] in p.lines for p in pieces)
        # With the unit's own given, the server already has all but the question in its cache.
        for shown in (given, alone) if given and is_shown else (alone,):
            prompt = self._prompts.verify(shown, finding, precedents)
            if await self._served.fits(model, prompt, VERDICT_TOKENS):
                return await self._served.ask(model, prompt, Verification, VERDICT_TOKENS)
        raise TooLong("the finding and its trace are too long for the model's context")

    def _alone(self, candidate: Candidate) -> PromptInputs:
        spot = candidate.spot
        lines = spot.hunk.hunk.lines
        first, last = lines.index(spot.lines[0]), lines.index(spot.lines[-1])
        piece = Piece(spot.hunk, lines[max(0, first - EXCERPT_LINES) : last + 1 + EXCERPT_LINES])
        rules = self._inputs.rules.for_model([piece.file.path])
        own = [rule for rule in rules if rule.id == candidate.finding.rule_id]
        return PromptInputs(Unit((piece,)), [r for r in own if r not in self._prompts.common_rules])

    def _share_verdict(self, verified: Sequence[Candidate], others: Sequence[Candidate]) -> None:
        best = min((one.finding for one in verified), key=lambda f: _STRENGTH.index(f.verdict))
        for other in others:
            if best.verdict != "unverified":
                other.update(
                    verdict=best.verdict, severity=best.severity, verification=best.verification
                )

    def _fail(self, step: str, candidate: Candidate, cause: str) -> None:
        """An earlier confirmation stands; anything else is left unverified for the next run."""
        self._inputs.steps.note(step, "failed", cause)
        if not candidate.finding.is_established:
            candidate.evidence = ""
            candidate.update(verdict="unverified", verification=redact(f"{step} failed: {cause}"))
