"""The reply to one thread. An objection has its findings verified again."""

from collections.abc import Sequence
from dataclasses import replace

from cr_core.errors import ModelError
from cr_core.git.diff import FileDiff, Hunk, Line
from cr_core.knowledge.hits import Hit
from cr_core.llm.client import TooLong
from cr_core.llm.prompt import estimate_tokens
from cr_job.context.lookups import LookUp
from cr_job.domain.hunks import KeyedHunk
from cr_job.domain.question import Answer, Question, Refutation
from cr_job.domain.review import Finding
from cr_job.domain.review_state import CarriedFinding
from cr_job.engine.conventions import load_playbook
from cr_job.engine.filters import precedents_of
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.model.answers import Reply
from cr_job.engine.model.assign import NOTES_PER_UNIT, assign, by_relevance
from cr_job.engine.model.candidates import Candidate, Candidates
from cr_job.engine.model.code_reader import CodeReader
from cr_job.engine.model.listing import snippet_rows
from cr_job.engine.model.objection import Verdict, weigh_objection
from cr_job.engine.model.pack import Unit
from cr_job.engine.model.prompt_inputs import AnswerInputs, PromptInputs
from cr_job.engine.model.prompts import Prompts, note_text, rule_text
from cr_job.engine.model.served_models import ServedModels
from cr_job.engine.model.verify import Verifier
from cr_job.text.token_limits import within

DIFF_TOKENS, CONVENTION_TOKENS = 4000, 500
LEAST_SEARCH_ROUNDS = 1  # even at `fast` depth
MOST_PLACES_VERIFIED = 4  # of one fault that shares a thread
NO_PROOF = "no line that was shown rules it out"


class Answerer:
    def __init__(
        self,
        inputs: ReviewInputs,
        models: ServedModels,
        prompts: Prompts,
        reader: CodeReader,
        hunks: Sequence[KeyedHunk],
    ) -> None:
        self._inputs, self._models, self._prompts = inputs, models, prompts
        self._reader, self._hunks = reader, hunks
        self._verifier = Verifier(inputs, models, prompts, reader, reviewer="", concurrency=1)

    async def answer(self, question: Question) -> Answer:
        candidates = self._at_head(question.standing)
        question = replace(question, standing=[one.finding for one in candidates])
        if candidates:
            first = candidates[0].finding
            question = replace(question, path=first.file, line=first.line)
        asked, reply = await self._ask(await self._first_inputs(question))
        if reply.kind == "other" and not (question.must_answer and reply.reply):
            return Answer("")
        is_objection = reply.kind == "objection" and bool(candidates)
        if not (is_objection and question.may_verify and _can_verify(question.standing)):
            return Answer(_text_of(reply), is_objection)
        verdict, refutation = await self._verify(candidates, asked)
        told = replace(
            asked, searches_left=0, outcome=verdict.reason or NO_PROOF, is_refuted=bool(refutation)
        )
        _, reply = await self._ask(told)
        return Answer(reply.reply or verdict.reason, True, True, refutation)

    def _at_head(self, findings: Sequence[Finding]) -> list[Candidate]:
        candidates = Candidates(self._hunks)
        for finding in findings:
            candidates.carry(CarriedFinding(finding=finding), same_hunk_only=False)
        return list(candidates)

    async def _first_inputs(self, question: Question) -> AnswerInputs:
        """The code gives way to the thread where the model's context cannot hold both."""
        shown, budget = await self._code_for(question), self._models.budget
        known = {hit.id for hit in shown.notes}
        notes = (hit for hit in await self._notes_on(question) if hit.id not in known)
        shown = replace(shown, notes=[*shown.notes, *within(budget.notes, notes, note_text)])
        playbook = await load_playbook(self._inputs)
        rules = [rule for rule in playbook if any(map(rule.applies_to, shown.unit.paths))]
        rules = within(budget.share(CONVENTION_TOKENS), by_relevance(rules, shown.unit), rule_text)
        rounds = max(budget.finder_rounds, LEAST_SEARCH_ROUNDS) if self._inputs.change.files else 0
        asked = AnswerInputs(shown, question, rules, rounds)
        while not await self._fits(asked):
            if not (lighter := asked.shown.with_less() or _nearer_half(asked.shown, question)):
                raise TooLong("the thread is too long for the model's context")
            asked = replace(asked, shown=lighter)
        return asked

    async def _notes_on(self, question: Question) -> list[Hit]:
        """The knowledge base is searched by diffs, so the new comments are put as one."""
        rows = (row for turn in question.turns if turn.is_waiting for row in turn.text.split("\n"))
        hunk, path = Hunk(tuple(Line("+", row, 1, 1) for row in rows)), question.path or ""
        diff = [FileDiff(path, path, hunks=(hunk,))]
        return (await self._inputs.knowledge.search([diff], NOTES_PER_UNIT))[0]

    async def _code_for(self, question: Question) -> PromptInputs:
        """The changes at the thread's line, then those in files that it names, then the others."""
        said = " ".join(turn.text for turn in question.turns)

        def remoteness(keyed: KeyedHunk) -> tuple[bool, int, bool]:
            path, is_here = keyed.file.path, keyed.file.path == question.path
            lines = (abs(line.new - (question.line or 0)) for line in keyed.hunk.lines)
            return not is_here, min(lines) if is_here else 0, path.rpartition("/")[2] not in said

        if not (hunks := sorted(self._hunks, key=remoteness)):
            return PromptInputs(Unit(()))
        room = self._models.budget.share(DIFF_TOKENS) - estimate_tokens(hunks[0].hunk.text)
        chosen = [hunks[0], *within(room, hunks[1:], lambda keyed: keyed.hunk.text)]
        files, keys = [keyed.file.path for keyed in chosen], {keyed.key for keyed in chosen}
        in_order = [keyed for keyed in self._hunks if keyed.key in keys]
        in_order.sort(key=lambda keyed: files.index(keyed.file.path))
        assignments = await assign(
            self._inputs, self._models, self._prompts, self._reader, in_order
        )
        units = [shown for _, shown in assignments]
        return next((shown for shown in units if _has_place(shown.unit, question)), units[0])

    async def _ask(self, asked: AnswerInputs) -> tuple[AnswerInputs, Reply]:
        """The last question, with what was looked up for it, and its answer."""
        models = self._models
        while True:
            reply = await models.ask(models.members[0], self._prompts.answer(asked), Reply)
            found = await self._look_up(asked, reply) if asked.searches_left else []
            again = replace(
                asked, look_ups=[*asked.look_ups, *found], searches_left=asked.searches_left - 1
            )
            if not (found and await self._fits(again)):
                return asked, reply
            asked = again

    async def _look_up(self, asked: AnswerInputs, reply: Reply) -> list[LookUp]:
        fetched = snippet_rows(one for look_up in asked.look_ups for one in look_up.snippets)
        rows, tokens = [*asked.shown.rows, *fetched], self._models.budget.look_ups
        return await self._reader.look_up(reply.need, asked.look_ups, rows, tokens)

    async def _fits(self, asked: AnswerInputs) -> bool:
        return await self._models.can_follow_up(
            self._models.members[0], self._prompts.answer(asked)
        )

    async def _verify(
        self, candidates: Sequence[Candidate], asked: AnswerInputs
    ) -> tuple[Verdict, Refutation | None]:
        """A refutation holds only for the place that was seen, so every place needs its own."""
        traces = await self._reader.trace([one.finding for one in candidates])
        precedents = await precedents_of(self._inputs, [one.finding for one in candidates])
        lines: list[tuple[str, int]] = []
        for candidate, trace, precedent in zip(candidates, traces, precedents, strict=True):
            candidate.precedent = precedent
            candidate.update(trace=trace)
            verdict = await weigh_objection(self._verifier, candidate, asked)
            if not verdict.proof:
                return verdict, None
            lines += [(row.file, row.number) for row in verdict.proof.lines]
        findings = [one.finding for one in candidates]
        return verdict, Refutation(findings, verdict.reason, list(dict.fromkeys(lines)))


def _can_verify(findings: Sequence[Finding]) -> bool:
    """A pattern's match is not the model's to judge, and advice stands for all its places."""
    are_claims = all(one.detector == "model" and not one.advisory for one in findings)
    return are_claims and len(findings) <= MOST_PLACES_VERIFIED


def _text_of(reply: Reply) -> str:
    if not reply.reply:
        raise ModelError("the model's reply is empty")
    return reply.reply


def _has_place(unit: Unit, question: Question) -> bool:
    return any(
        piece.file.path == question.path and any(line.new == question.line for line in piece.lines)
        for piece in unit.pieces
    )


def _nearer_half(shown: PromptInputs, question: Question) -> PromptInputs | None:
    if not (shown.unit.pieces and (halves := shown.unit.halves())):
        return None
    return shown.about(halves[1] if _has_place(halves[1], question) else halves[0])
