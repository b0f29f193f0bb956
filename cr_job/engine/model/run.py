"""The model's part of one review, from choosing the models to the last verdict."""

import asyncio
from collections.abc import Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from cr_core.errors import ModelError
from cr_core.hashing import digest
from cr_core.llm.client import ModelClient, ServedModel
from cr_core.llm.prompt import Prompt
from cr_core.llm.usage import Usage
from cr_core.playbook.rule import PlaybookRule
from cr_core.runtime.progress import Progress, progress
from cr_job.domain.hunks import KeyedHunk
from cr_job.domain.review_state import CarriedFinding, OverviewState, ReviewState
from cr_job.domain.steps import OUT_OF_TIME
from cr_job.engine.conventions import is_outdated, load_playbook, written_hash
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.model.assign import Assignment, assign, fit, new_prompts
from cr_job.engine.model.budget import Budget
from cr_job.engine.model.candidates import Candidates
from cr_job.engine.model.check import Checker
from cr_job.engine.model.code_reader import CodeReader
from cr_job.engine.model.find import Finder, UnitFindings
from cr_job.engine.model.pack import changed
from cr_job.engine.model.prompt_inputs import PromptInputs
from cr_job.engine.model.reliability import doubt_confirmations
from cr_job.engine.model.served_models import ServedModels
from cr_job.engine.model.verify import Verifier
from cr_job.engine.overview.describe import Describer
from cr_job.engine.select.files import Selection
from cr_job.engine.version import prompt_version

ASSUMED_CONTEXT = 32_768


@dataclass
class ModelResult:
    reviewer: str
    models: list[str]
    done: set[str]  # hunk keys
    playbook: str
    unchecked: dict[str, str]
    failures: dict[str, str] = field(default_factory=dict)  # by hunk key
    unplaced: list[CarriedFinding] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    described: OverviewState | None = None


async def preview(
    inputs: ReviewInputs,
    client: ModelClient | None,
    context: int | None,
    hunks: Sequence[KeyedHunk],
) -> list[Prompt]:
    """The first question for each unit. The server, if there is one, only counts tokens."""
    models = (
        await served_models(with_thinking(inputs, client), client, hunks)
        if client
        else _assumed_models(inputs, context, hunks)
    )
    prompts = new_prompts(inputs, models.budget, _paths(hunks))
    with closing(CodeReader(inputs, models.budget)) as reader:
        assignments = await assign(inputs, models, prompts, reader, hunks)
    parts = [part for one in assignments for part in await fit(models, prompts, one)]
    return [prompts.find(part) for part in parts if isinstance(part, PromptInputs)]


class ModelRun:
    """Reviews the hunks that `state` lacks, and settles every finding in `candidates`."""

    def __init__(
        self,
        inputs: ReviewInputs,
        client: ModelClient,
        selection: Selection,
        candidates: Candidates,
        state: ReviewState,
    ) -> None:
        self._inputs, self._client = with_thinking(inputs, client), client
        self._selection, self._candidates, self._state = selection, candidates, state
        self._slots = asyncio.Semaphore(client.concurrency)
        self._stopped_by = OUT_OF_TIME
        self._models = state.models
        self._reviewer: str | None = None
        self._playbook = state.playbook
        self._finder: Finder | None = None
        self._checker: Checker | None = None
        self.describer: Describer | None = None
        self._describes_at_once = False

    async def run(self) -> None:
        try:
            models = await served_models(self._inputs, self._client, self._candidates.hunks)
            try:
                await self._run(models)
            finally:
                doubt_confirmations(self._inputs, self._candidates, models.reliability)
        except ModelError as error:
            self._stopped_by = str(error)
            self._inputs.steps.note("find", "failed", self._stopped_by)

    async def _run(self, models: ServedModels) -> None:
        inputs, client, candidates = self._inputs, self._client, self._candidates
        self._models = [member.name for member in models.members]
        stamp = await self._knowledge_stamp()
        self._reviewer = reviewer = _reviewer(inputs, self._client, self._models, stamp)
        if self._state.hunks:  # otherwise there is no need to wait for the knowledge base yet
            await self._read_playbook()
        if inputs.options.as_cache and reviewer != self._state.reviewer:
            candidates.clear()
        pending = self._pending()
        if pending:
            inputs.knowledge.start()
        prompts = new_prompts(inputs, models.budget, _paths(candidates.hunks))
        with closing(CodeReader(inputs, models.budget)) as reader:
            verifier = Verifier(inputs, models, prompts, reader, reviewer, client.concurrency)
            assignments = await assign(inputs, models, prompts, reader, pending) if pending else []
            playbook = await self._read_playbook()
            self._checker = Checker(inputs, models, prompts, candidates, playbook)
            self._finder = finder = Finder(inputs, models, prompts, reader, candidates)
            for _, shown in assignments:
                finder.expect(shown.unit)
            if known := self._state.described:
                units = sum(map(self._is_main, assignments))
                change = self._selection, candidates.hunks
                self.describer = Describer(inputs, models, prompts, *change, known, units)
                # vLLM reads a prefix once even for requests that come together. Others do not.
                has_room = 2 * len(assignments) <= client.concurrency
                self._describes_at_once = has_room and models.members[0].server == "vllm"
            waiting = set(candidates.within(pending))
            with progress("Reviewing", len(assignments)) as bar:
                await asyncio.gather(
                    verifier.settle([one for one in candidates if one not in waiting], None),
                    *(self._work_on(one, finder, verifier, bar) for one in assignments),
                )
            candidates.split_off_restatements()
            await verifier.settle(list(candidates), None)

    async def _work_on(
        self, assignment: Assignment, finder: Finder, verifier: Verifier, bar: Progress
    ) -> None:
        """A unit is verified before a new one starts, so that a deadline finds it finished."""
        model, shown = assignment
        describer = self.describer if self._is_main(assignment) else None
        async with self._slots:
            if describer and self._describes_at_once and isinstance(shown, PromptInputs):
                describer.offer([shown])
            finder.expect(shown.unit)  # it stays pending until its checks are expected in turn
            with self._inputs.steps.timed("find"):
                answers = await finder.review(model, shown)
            checked = answers if self._is_main(assignment) else []
            for part in checked:
                finder.expect(part.shown.unit)
            finder.answered(shown.unit)
            work = [self._check(model, part, finder, verifier) for part in checked]
            for part in answers:
                found = [*part.candidates, *self._candidates.within(part.shown.unit.hunks)]
                work.append(verifier.settle(found, part.shown))
            if describer and not self._describes_at_once:
                describer.offer([part.shown for part in checked])
            if describer and not finder.failures:
                describer.conclude_if_ready()
            await asyncio.gather(*work)
        bar.advance()

    def _is_main(self, assignment: Assignment) -> bool:
        """One member of a panel is enough for the playbook and the overview."""
        model, shown = assignment
        return model.name == self._models[0] and not shown.rules_only

    async def _check(
        self, model: ServedModel, part: UnitFindings, finder: Finder, verifier: Verifier
    ) -> None:
        assert self._checker
        unit = part.shown.unit
        try:
            with self._inputs.steps.timed("playbook"):
                found = await self._checker.check(model, part.shown)
        except ModelError as error:
            finder.fail(unit, f"checking the playbook: {error}")
            return
        finder.answered(unit)
        await verifier.settle(found, part.shown)

    async def _read_playbook(self) -> list[PlaybookRule]:
        """It also drops the findings of rules that have changed, or are no longer in force."""
        inputs = self._inputs
        playbook = await load_playbook(inputs)
        if not inputs.steps.has_failed("knowledge"):
            self._playbook = written_hash(await inputs.knowledge.playbook())
            self._candidates.drop(lambda finding: is_outdated(inputs, playbook, finding))
        return playbook

    async def _knowledge_stamp(self) -> object:
        """Seeding changes what a local re-run should say; a nightly refresh leaves an MR alone."""
        if not self._inputs.options.as_cache:
            return None
        return await self._inputs.knowledge.facts()

    def _pending(self) -> list[KeyedHunk]:
        reviewer = self._reviewer or _reviewer(self._inputs, self._client, self._models, None)
        is_same = (reviewer, self._playbook) == (self._state.reviewer, self._state.playbook)
        is_same = is_same and not self._inputs.options.full
        done = set(self._state.hunks if is_same else ())
        # A finding that could not be placed may have been let go while there was no gate.
        fail_on = self._inputs.config.fail_on
        done -= {one.hunk for one in self._state.unplaced if one.finding.would_gate(fail_on)}
        return [keyed for keyed in self._candidates.hunks if keyed.key not in done]

    def unreviewed(self) -> dict[str, str]:
        """Why each hunk that is not finished by now is not, by its key."""
        finder, cause = self._finder, self._stopped_by
        return {
            keyed.key: finder.failures.get(keyed.key, cause) if finder else cause
            for keyed in self._pending()
            if not finder or finder.unanswered[keyed.key] > 0
        }

    def result(self) -> ModelResult:
        """Of the work that is finished by now."""
        self._candidates.split_off_restatements()  # so that the next run verifies them
        finder, failures = self._finder, self.unreviewed()
        pending = {keyed.key for keyed in self._pending()}
        # Hunks that were reviewed without the team's knowledge are asked about again.
        unfinished = pending if self._inputs.steps.has_failed("knowledge") else failures.keys()
        reviewed_before = {keyed.key for keyed in self._candidates.hunks} - pending
        earlier = [one for one in self._state.unplaced if one.hunk in reviewed_before]
        unchecked = self._state.unchecked if reviewed_before else {}
        return ModelResult(
            self._reviewer or _reviewer(self._inputs, self._client, self._models, None),
            self._models,
            {keyed.key for keyed in self._candidates.hunks} - unfinished,
            self._playbook,
            unchecked | (self._checker.unchecked if self._checker else {}),
            failures,
            [*earlier, *(finder.unplaced if finder else ())],
            self._client.usage,
            self._described(failures),
        )

    def _described(self, unreviewed: Collection[str]) -> OverviewState | None:
        if self.describer:
            return self.describer.state(unreviewed)
        return self._state.described.without_issues() if self._state.described else None


async def served_models(
    inputs: ReviewInputs, client: ModelClient, hunks: Sequence[KeyedHunk]
) -> ServedModels:
    members = [await client.served(name) for name in inputs.options.models or (None,)]
    names = sorted({rule.model for rule in inputs.rules.for_model(_paths(hunks)) if rule.model})
    specialists = {name: await client.served(name) for name in names}
    context = min(model.context for model in (*members, *specialists.values()))
    priority = sum(len(changed(keyed.hunk)) for keyed in hunks).bit_length()
    return ServedModels(client, members, specialists, _budget(inputs, context), priority)


def _assumed_models(
    inputs: ReviewInputs, context: int | None, hunks: Sequence[KeyedHunk]
) -> ServedModels:
    model = ServedModel("", context or ASSUMED_CONTEXT, "")
    names = {rule.model: model for rule in inputs.rules.for_model(_paths(hunks)) if rule.model}
    return ServedModels(None, [model], names, _budget(inputs, model.context), 0)


def with_thinking(inputs: ReviewInputs, client: ModelClient) -> ReviewInputs:
    if inputs.options.thinking is not None:
        return inputs
    return replace(inputs, options=replace(inputs.options, thinking=client.thinks))


def _budget(inputs: ReviewInputs, context: int) -> Budget:
    return Budget(context, inputs.config.depth, bool(inputs.options.thinking))


def _paths(hunks: Sequence[KeyedHunk]) -> list[str]:
    return list(dict.fromkeys(keyed.file.path for keyed in hunks))


def _reviewer(
    inputs: ReviewInputs, client: ModelClient, models: Sequence[str], knowledge: object
) -> str:
    config = inputs.config
    specs = [digest(path.read_bytes()) for path in inputs.options.specs]
    return digest(
        models, prompt_version(), inputs.rules.digest, config.depth, config.language,
        config.description, inputs.accepted, inputs.guidelines, specs, knowledge,
        inputs.options.thinking, *client.extra_body.items(),
        *(file.digest for file in inputs.written),
        # What was reviewed with no search of the code is reviewed again once there can be one.
        *(["not fetched"] if inputs.change.head.fetch_failure else []),
    )  # fmt: skip
