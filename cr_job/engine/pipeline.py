"""One review, from a Change to a Review. It posts nothing."""

import asyncio
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple

from cr_core.git.diff import FileDiff
from cr_core.llm.prompt import Prompt
from cr_core.playbook.rule import PlaybookRule
from cr_core.secrets import redact
from cr_job.domain.change import Change
from cr_job.domain.hunks import keyed_hunks
from cr_job.domain.options import Options
from cr_job.domain.review import FileResult, Finding, Review, Source
from cr_job.domain.review_state import CarriedFinding, ReviewState, StateSoFar
from cr_job.domain.steps import FETCH_STEP, OUT_OF_TIME, Steps
from cr_job.engine import conventions
from cr_job.engine.background import BackgroundThread
from cr_job.engine.filters import dismissal_in, precedents_of
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.knowledge.client import KnowledgeClient
from cr_job.engine.knowledge.source import KnowledgeSource
from cr_job.engine.locked import lock_notices, run_on_skipped
from cr_job.engine.model.candidates import Candidate, Candidates
from cr_job.engine.new_review import new_review
from cr_job.engine.overview.memory import still_true
from cr_job.engine.secrets import scan_secrets
from cr_job.engine.select.files import Selection, Selector
from cr_job.engine.select.limits import MAX_FILES, TooLarge
from cr_job.engine.sort_out import sort_out
from cr_job.engine.team_files import read_team_files
from cr_job.engine.withdrawn import after_withdrawals
from cr_job.rules import run_rules
from cr_job.team.guidelines import read_guidelines
from cr_job.team.layers import Team
from cr_job.text.wording import Wording

if TYPE_CHECKING:
    from cr_core.llm.client import ModelClient
    from cr_job.engine.model.run import ModelRun


class ReviewResult(NamedTuple):
    review: Review
    state: ReviewState


async def review_change(
    change: Change,
    options: Options,
    client: "ModelClient | None",
    knowledge: KnowledgeSource,
    state: ReviewState | None = None,
    so_far: StateSoFar | None = None,
) -> ReviewResult:
    """With no `client`, only rules and the secret scan run."""
    with review_inputs(change, options, knowledge) as inputs:
        run = _ReviewRun(inputs, client, state or ReviewState())
        if so_far:
            so_far.get = run.next_state
        try:
            async with asyncio.timeout(options.seconds_left()):
                await run.run()
            await run.finish_overview()
        except TimeoutError:
            inputs.steps.note("deadline", "failed", OUT_OF_TIME)
        finally:
            run.stop_overview()
        next_state = run.next_state()
        return ReviewResult(run.review(next_state), next_state)


async def first_prompts(
    change: Change,
    options: Options,
    client: "ModelClient | None",
    knowledge: KnowledgeSource,
    context: int | None,
) -> list[Prompt]:
    """What a review would ask first. With no `client`, the model's context is `context`."""
    from cr_job.engine.model.run import preview

    with review_inputs(change, options, knowledge) as inputs:
        selection = inputs.selector.select()
        scan_secrets(inputs, selection)
        hunks = keyed_hunks(selection.files)
        return await preview(inputs, client, context, hunks) if hunks else []


@contextmanager
def review_inputs(
    change: Change, options: Options, knowledge: KnowledgeSource
) -> Iterator[ReviewInputs]:
    team, steps = Team.of(change, options), Steps()
    config, (rules, accepted, written) = team.config, read_team_files(team)
    changed = (file.path for file in change.files[:MAX_FILES])
    guidelines = read_guidelines(change.policy, config, changed) if options.use_model else {}
    selector = Selector(
        change,
        config,
        lambda path: rules.needs_reviewed(path, options.use_model),
        rules.comes_under_lock,
    )
    with closing(KnowledgeClient(knowledge, options, steps)) as client:
        yield ReviewInputs(
            selector.change,
            config,
            options,
            rules,
            accepted,
            written,
            guidelines,
            selector,
            client,
            steps,
        )


class _ReviewRun:
    """It can be stopped at any point. Each stage stores its result only when it has finished."""

    def __init__(
        self, inputs: ReviewInputs, client: "ModelClient | None", state: ReviewState
    ) -> None:
        self._inputs, self._client, self._state = inputs, client, state
        self._selection = _all_failed(inputs, OUT_OF_TIME)
        self._leaks: list[Finding] = []
        self._by_rules: list[Finding] = []
        self._rules_failed: dict[str, str] = {}  # by path
        self._dismissals: list[Source | None] = []  # of the rules' findings, once looked up
        self._playbook: list[PlaybookRule] = []
        self._candidates: Candidates | None = None
        self._models: ModelRun | None = None

    async def run(self) -> None:
        inputs, thread = self._inputs, BackgroundThread()  # so that the deadline can interrupt
        try:
            prepared = await thread.run(self._prepare)
            self._selection, self._leaks, self._candidates, self._state = prepared
            files = self._selection.files
            self._rules_failed = {file.path: OUT_OF_TIME for file in files}
            with inputs.steps.timed("rules"):
                ruled = await thread.run(lambda: run_rules(inputs.rules, files, inputs.change.head))
                locked = await thread.run(lambda: run_on_skipped(inputs, self._selection))
            self._by_rules = ruled.findings + locked.findings
            self._rules_failed = ruled.failed | locked.failed
            if partial := [f"{path}: {cause}" for path, cause in ruled.partial.items()]:
                more = [f"and {len(partial) - 5} more"] if partial[5:] else []
                inputs.steps.note("rules", "degraded", "; ".join(partial[:5] + more))
            for path, cause in self._rules_failed.items():
                inputs.steps.note("rules", "failed", f"{path}: {cause}")
            if self._client is None:
                cause = "--no-model: only rules and the secret scan ran"
                inputs.steps.note("find", "skipped", cause)
            elif self._candidates.hunks:
                from cr_job.engine.model import run

                self._models = run.ModelRun(
                    inputs, self._client, self._selection, self._candidates, self._state
                )
                await self._models.run()
                self._playbook = playbook = await conventions.load_playbook(inputs)
                self._by_rules += await thread.run(
                    lambda: conventions.pattern_findings(inputs, playbook, files)
                )
                precedents = await precedents_of(inputs, self._by_rules)
                self._dismissals = [dismissal_in(precedent) for precedent in precedents]
        finally:
            thread.stop()

    async def finish_overview(self) -> None:
        """It comes last and keeps its own time, so that it cannot make the review incomplete."""
        if self._models and self._models.describer and not self._models.unreviewed():
            await self._models.describer.finish()

    def stop_overview(self) -> None:
        if self._models and self._models.describer:
            self._models.describer.stop()

    def _prepare(self) -> tuple[Selection, list[Finding], Candidates, ReviewState]:
        inputs = self._inputs
        selection, leaks = select_files(inputs)
        candidates = Candidates(keyed_hunks(selection.files))
        rule_ids = {None, *(rule.id for rule in inputs.rules.rules)}
        for remembered in self._state.findings:
            finding = remembered.finding
            has_rule = finding.rule_id in rule_ids or conventions.is_from_playbook(finding)
            if has_rule and finding.file not in selection.failed:
                candidates.carry(remembered, same_hunk_only=inputs.options.as_cache)
        state = after_withdrawals(self._state, selection.files, candidates.hunks)
        described = still_true(state.described, inputs, selection, candidates.hunks)
        return selection, leaks, candidates, state.model_copy(update={"described": described})

    def _unseen(self) -> list[CarriedFinding]:
        """A finding in a file that could not be read this time is neither fixed nor lost."""
        return [one for one in self._state.findings if one.finding.file in self._selection.failed]

    def next_state(self) -> ReviewState:
        """A hunk that has left the diff is forgotten with its findings: its return is reviewed."""
        state, candidates = self._state, self._candidates
        if candidates is None:
            return state
        if self._models:
            result = self._models.result()
            done, unplaced = result.done, result.unplaced
            fields = ("reviewer", "playbook", "unchecked", "models", "described")
            state = state.model_copy(update={name: getattr(result, name) for name in fields})
        else:
            done = {keyed.key for keyed in candidates.hunks}.intersection(state.hunks)
            unplaced = [one for one in state.unplaced if one.hunk in done]
        findings = [*(candidate.remembered() for candidate in candidates), *self._unseen()]
        return state.model_copy(
            update={"hunks": sorted(done), "findings": findings, "unplaced": unplaced}
        )

    def review(self, state: ReviewState) -> Review:
        """`state` is what `next_state` has just given."""
        inputs, selection = self._inputs, self._selection
        of_models: list[Candidate | CarriedFinding] = [
            *(self._candidates or ()),
            *self._unseen(),
            *state.unplaced,
        ]
        found = [
            *((finding, None) for finding in self._leaks),
            *zip_longest(self._by_rules, self._dismissals),
            *((one.finding, one.dismissal) for one in of_models),
        ]
        findings, suppressed, notices = sort_out(inputs, selection, found)
        findings = conventions.one_for_each_rule(inputs, self._playbook, findings)
        if unverified := next((one for one in findings if one.verdict == "unverified"), None):
            place = f"{unverified.file}:{unverified.line}"
            inputs.steps.fail_if_none_has("verify", f"the finding at {place} was not verified")
        say = Wording(inputs.config.language)
        if cause := inputs.change.head.fetch_failure:
            inputs.steps.note(FETCH_STEP, "degraded", cause)
            notices.append(say("not_fetched"))
        if state.unchecked:
            sources = dict.fromkeys(state.unchecked.values())
            why = "unchecked_rules.fast" if inputs.config.depth == "fast" else "unchecked_rules"
            notices.append(say(why, n=len(state.unchecked), sources=", ".join(sources)))
        failed, fields = self._rules_failed | selection.failed, dict[str, Any]()
        if self._models and self._candidates:
            result = self._models.result()
            paths = {keyed.key: keyed.file.path for keyed in self._candidates.hunks}
            failed |= {paths[key]: cause for key, cause in result.failures.items()}
            fields = {"model": ", ".join(result.models) or None, "usage": result.usage}
            fields["overview"] = state.described.overview if state.described else None
        return new_review(
            inputs.change,
            inputs.config,
            inputs.options,
            inputs.steps.all(),
            files=[_file_result(inputs, file, selection, failed) for file in selection.everything],
            findings=findings,
            suppressed=suppressed,
            notices=[*map(redact, lock_notices(inputs) + selection.notices + notices)],
            **fields,
        )


def _all_failed(inputs: ReviewInputs, cause: str) -> Selection:
    files = inputs.change.files
    return Selection(failed={file.path: cause for file in files}, everything=files)


def select_files(inputs: ReviewInputs) -> tuple[Selection, list[Finding]]:
    """The files to review, with their secrets blanked, and the findings about those."""
    with inputs.steps.timed("select"):
        try:
            selection = inputs.selector.select()
        except TooLarge as error:
            selection = _all_failed(inputs, str(error))
    if inputs.change.missing:
        inputs.steps.note("select", "failed", inputs.change.missing)
    for path, cause in selection.failed.items():
        inputs.steps.note("select", "failed", f"{path}: {cause}")
    return selection, scan_secrets(inputs, selection)


def _file_result(
    inputs: ReviewInputs, file: FileDiff, selection: Selection, failed: dict[str, str]
) -> FileResult:
    skipped = selection.skipped.get(file.path)
    remark = "" if inputs.options.use_model else "by rules only"
    return FileResult(
        path=file.path,
        status="failed" if file.path in failed else "skipped" if skipped else "reviewed",
        reason=redact(failed.get(file.path) or skipped or remark),
        added=len(file.signed("+")),
        removed=len(file.signed("-")),
    )
