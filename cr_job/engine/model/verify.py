"""The second question: with the code around it traced, is this finding really right?"""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from cr_core.errors import ModelError
from cr_core.hashing import digest
from cr_core.llm.client import ServedModel, TooLong
from cr_core.secrets import redact
from cr_job.domain.finding_identity import is_graver, squeeze
from cr_job.domain.review import SEVERITIES, Finding
from cr_job.engine.filters import dismissal_in, is_doubted, precedents_of, reason_to_suppress
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.model.answers import Verification
from cr_job.engine.model.candidates import Candidate
from cr_job.engine.model.code_reader import READ_ERRORS, CodeReader
from cr_job.engine.model.ground import fair_scope
from cr_job.engine.model.pack import Piece, Unit
from cr_job.engine.model.prompt_inputs import PromptInputs, VerifierInputs
from cr_job.engine.model.prompts import Prompts
from cr_job.engine.model.refutation import Proof, proof
from cr_job.engine.model.reliability import GUESSING, WAVERED, Reliability, is_never_doubted
from cr_job.engine.model.served_models import ServedModels

COPIES_VERIFIED = 3  # of a finding on an edit that repeats; if one is confirmed, all others are
EXCERPT_LINES = 20
MAX_REASONING_CHARS = 1000
UNPROVEN = "the verifier doubts it, but pointed at no line that rules it out"
_VERDICT_FIELDS = ("verdict", "severity", "must_fix", "confidence", "verification", "test_outline")


class Verifier:
    def __init__(
        self,
        inputs: ReviewInputs,
        models: ServedModels,
        prompts: Prompts,
        reader: CodeReader,
        reviewer: str,
        concurrency: int,
    ) -> None:
        self._inputs, self._models, self._prompts = inputs, models, prompts
        self._reader, self._reviewer = reader, reviewer
        self._slots = asyncio.Semaphore(concurrency)
        self._is_fast = models.budget.depth == "fast"

    async def settle(self, candidates: Sequence[Candidate], shown: PromptInputs | None) -> None:
        """Verify those that are new, or whose evidence has changed since their verdict."""
        unsettled = [one for one in dict.fromkeys(candidates) if not one.is_settled]
        for candidate in unsettled:
            candidate.is_settled = True
        # An earlier dismissal is looked up again: it may have lapsed, or the code has moved.
        asked = [c for c in unsettled if c.dismissal or (c.is_fresh and not self._is_held(c))]
        precedents = await precedents_of(self._inputs, [one.finding for one in asked])
        for candidate, precedent in zip(asked, precedents, strict=True):
            candidate.dismissal, candidate.precedent = dismissal_in(precedent), precedent
        copies: dict[tuple[str, str], list[Candidate]] = defaultdict(list)
        for candidate in (one for one in unsettled if not self._is_held(one)):
            if candidate.is_fresh and (self._is_fast or candidate.finding.advisory):
                candidate.update(verdict="unchecked")
                candidate.evidence = await self._evidence(candidate)
            else:
                finding = candidate.finding
                copies[squeeze(finding.quote), finding.message].append(candidate)
        groups = list(copies.values())
        await self._verify_all([one for group in groups for one in group[:COPIES_VERIFIED]], shown)
        # A refutation holds only for the code that was seen, so it is never shared.
        await self._verify_all([one for group in groups for one in self._unshared(group)], shown)

    def _unshared(self, copies: Sequence[Candidate]) -> Sequence[Candidate]:
        """Gives a full confirmation of a first copy to the rest, or returns them to be verified."""
        verified, rest = copies[:COPIES_VERIFIED], copies[COPIES_VERIFIED:]
        for finding in (one.finding for one in verified if rest and one.finding.is_established):
            if not (is_doubted(self._inputs, finding) or is_graver(rest[0].finding, finding)):
                for candidate in rest:
                    candidate.update(**{name: getattr(finding, name) for name in _VERDICT_FIELDS})
                return []
        return rest

    def _is_held(self, candidate: Candidate) -> bool:
        return reason_to_suppress(self._inputs, candidate.finding, candidate.dismissal) is not None

    async def _verify_all(
        self, candidates: Sequence[Candidate], shown: PromptInputs | None
    ) -> None:
        if not candidates:
            return
        try:
            traces = await self._reader.trace([one.finding for one in candidates])
        except READ_ERRORS as error:
            for candidate in candidates:
                self._fail("trace", candidate, str(error))
            return
        for candidate, trace in zip(candidates, traces, strict=True):
            candidate.update(trace=trace)
        await asyncio.gather(*(self._verify(candidate, shown) for candidate in candidates))

    async def _evidence(self, candidate: Candidate) -> str:
        """A hash of all the code on which the candidate's verdict rests."""
        finding = candidate.finding
        paths = [finding.file, *candidate.evidence_files]
        contents = await self._reader.contents(candidate.needs, paths)
        traced = (
            ()
            if self._is_fast or finding.advisory
            else sorted((s.file, s.code) for s in finding.trace)
        )
        is_readable = contents[len(candidate.needs)] is not None
        return digest(self._reviewer, contents, traced, is_readable or candidate.spot.hunk.key)

    async def _verify(self, candidate: Candidate, shown: PromptInputs | None) -> None:
        try:
            is_unchanged = await self._evidence(candidate) == candidate.evidence
            if is_unchanged and not self._was_let_go(candidate.finding):
                return
            async with self._slots:
                if self._is_given_up(candidate):
                    return
                with self._inputs.steps.timed("verify"):
                    first = await self.first_question(candidate, shown)
                    question, answer, proven = await self.weigh(candidate, first)
                is_backed = (
                    answer.verdict != "unsure" and not candidate.was_refuted_without_evidence
                )
                self._reliability(candidate).count(is_backed)
            look_ups = question.all_look_ups
            fetched = (snippet.file for look_up in look_ups for snippet in look_up.snippets)
            cited = (row.file for row in proven.lines) if proven else ()
            candidate.needs = [look_up.need for look_up in look_ups]
            candidate.evidence_files = sorted({*fetched, *cited} - {candidate.finding.file})
            candidate.evidence = await self._evidence(candidate)
        except (ModelError, *READ_ERRORS) as error:
            self._fail("verify", candidate, str(error))
            return
        self._record(candidate, answer, proven)

    def _was_let_go(self, finding: Finding) -> bool:
        """It is unsure for a reason that holds only where it does not gate, and now it would."""
        is_soft = finding.verification in (UNPROVEN, WAVERED, GUESSING)
        return is_soft and finding.would_gate(self._inputs.config.fail_on)

    def _reliability(self, candidate: Candidate) -> Reliability:
        return self._models.reliability[next(iter(candidate.finding.models), "")]

    def _is_given_up(self, candidate: Candidate) -> bool:
        """Whatever a hopeless model says of it, it would end as unsure."""
        finding = candidate.finding
        if is_never_doubted(self._inputs, finding) or not (
            candidate.is_fresh and self._reliability(candidate).is_hopeless
        ):
            return False
        candidate.update(verdict="unsure", verification=GUESSING)
        return True

    def _model_of(self, candidate: Candidate) -> ServedModel:
        return self._models.named(next(iter(candidate.finding.models), ""))

    async def weigh(
        self, candidate: Candidate, question: VerifierInputs
    ) -> tuple[VerifierInputs, Verification, Proof | None]:
        """The last question, its answer, and what bears that answer out if it is a refutation."""
        model = self._model_of(candidate)
        while True:
            answer = await self._models.ask(model, self._prompts.verify(question), Verification)
            is_refuted, proven = answer.verdict == "refuted", None
            if is_refuted:
                team_text = self._prompts.team_text(question.shown)
                remarks = await self._reader.new_remarks(question.rows)
                proven = proof(answer.evidence, question, team_text, remarks)
            candidate.was_refuted_without_evidence |= is_refuted and not proven
            needs = answer.need if question.searches_left and not proven else []
            tokens = self._models.budget.verifier_look_ups
            if found := await self._reader.look_up(
                needs, question.all_look_ups, question.rows, tokens
            ):
                look_ups, left = [*question.look_ups, *found], question.searches_left - 1
                again = replace(question, look_ups=look_ups, searches_left=left)
            elif is_refuted and not proven and not question.lacked_evidence:
                again = replace(question, lacked_evidence=True)
            else:
                return question, answer, proven
            if not await self._models.can_follow_up(model, self._prompts.verify(again)):
                cause = "the model's context has no room for a second question"
                self._inputs.steps.note("look-up", "degraded", cause)
                return question, answer, proven
            question = again

    async def first_question(
        self, candidate: Candidate, shown: PromptInputs | None
    ) -> VerifierInputs:
        model = self._model_of(candidate)
        finding, first_line = candidate.finding, candidate.spot.lines[0]
        pieces = shown.unit.pieces if shown else ()
        is_shown = any(p.file.path == finding.file and first_line in p.lines for p in pieces)
        # With its whole unit, the server already has all but the question in its cache.
        alone, rounds = self._alone(candidate), self._models.budget.verifier_rounds
        for inputs in (shown, alone) if shown and is_shown else (alone,):
            question = VerifierInputs(inputs, finding, candidate.precedent, rounds)
            if await self._models.can_follow_up(model, self._prompts.verify(question)):
                return question
        raise TooLong("the finding and its trace are too long for the model's context")

    def _alone(self, candidate: Candidate) -> PromptInputs:
        spot = candidate.spot
        lines = spot.hunk.hunk.lines
        first, last = lines.index(spot.lines[0]), lines.index(spot.lines[-1])
        piece = Piece(spot.hunk, lines[max(0, first - EXCERPT_LINES) : last + 1 + EXCERPT_LINES])
        rules = self._inputs.rules.for_model([piece.file.path])
        own = [rule for rule in rules if rule.id == candidate.finding.rule_id]
        return PromptInputs(Unit((piece,)), [r for r in own if r not in self._prompts.common_rules])

    def _record(self, candidate: Candidate, answer: Verification, proven: Proof | None) -> None:
        finding, spot = candidate.finding, candidate.spot
        is_unsettled = candidate.was_refuted_without_evidence and answer.verdict != "confirmed"
        if proven:
            places = ", ".join(f"{row.file}:{row.number}" for row in proven.lines[:3])
            reasoning = _text(answer.counterargument) + (f" ({places})" if places else "")
            candidate.update(verdict="refuted", verification=reasoning)
        elif finding.is_established and not is_doubted(self._inputs, finding):
            # Only a refutation takes an open finding off the gate: models waver between runs.
            if answer.verdict == "confirmed":
                candidate.finding = _raised(finding, answer)
        elif is_unsettled and finding.would_gate(self._inputs.config.fail_on):
            self._fail("verify", candidate, f"{finding.file}:{finding.line}: {UNPROVEN}")
        elif answer.verdict != "refuted":
            is_confirmed = answer.verdict == "confirmed"
            reasoning = answer.argument if is_confirmed else answer.counterargument
            candidate.update(
                verdict=answer.verdict,
                verification=_text(reasoning),
                confidence=answer.confidence,
                test_outline=_text(answer.test or "") if is_confirmed else "",
            )
            if answer.scope and answer.scope != finding.scope:
                candidate.update(scope=fair_scope(answer.scope, spot.hunk.file, spot.lines))
            if not finding.rule_id:
                must_fix = finding.must_fix if answer.must_fix is None else answer.must_fix
                candidate.finding = candidate.finding.rated(
                    answer.severity or finding.severity, must_fix
                )
        else:
            candidate.update(verdict="unsure", verification=UNPROVEN)

    def _fail(self, step: str, candidate: Candidate, cause: str) -> None:
        """An earlier confirmation stands; anything else is left unverified for the next run."""
        self._inputs.steps.note(step, "failed", cause)
        if not candidate.finding.is_established:
            candidate.evidence = ""
            candidate.update(verdict="unverified", verification=redact(f"{step} failed: {cause}"))


def _raised(finding: Finding, answer: Verification) -> Finding:
    """With those of the verifier's corrections that make it graver."""
    if finding.scope == "follow-up" and answer.scope:
        finding = finding.model_copy(update={"scope": answer.scope})
    if finding.rule_id:
        return finding
    severity = min(finding.severity, answer.severity or finding.severity, key=SEVERITIES.index)
    return finding.rated(severity, finding.must_fix or bool(answer.must_fix))


def _text(written: str) -> str:
    return redact(written)[:MAX_REASONING_CHARS]
