"""Gathering what each unit is shown: rules, knowledge, documents and the code around it."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cr_core.errors import GitError, GitLabError
from cr_core.knowledge.hits import Hit, Link
from cr_core.llm.client import ServedModel
from cr_core.text.words import content_words
from cr_job.context.tracer import Tracer
from cr_job.domain.hunks import KeyedHunk
from cr_job.domain.review import Snippet
from cr_job.engine.background import BackgroundThread
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.model.budget import Budget
from cr_job.engine.model.pack import Unit, overview, pack
from cr_job.engine.model.prompts import PromptInputs, Prompts, note_text
from cr_job.engine.model.served_models import ServedModels
from cr_job.text.token_limits import within

NOTES_PER_UNIT = 8
TOP_LESSONS = 8

Assignment = tuple[ServedModel, PromptInputs]


def new_prompts(inputs: ReviewInputs, budget: Budget, paths: Sequence[str]) -> Prompts:
    """A rule for every changed file goes in the prefix that all prompts share."""
    rules = [
        rule
        for rule in inputs.rules.for_model(paths)
        if not rule.model and all(map(rule.applies_to, paths))
    ]
    return Prompts(inputs.change, inputs.config, budget, inputs.accepted, rules)


async def assign(
    inputs: ReviewInputs,
    served: ServedModels,
    prompts: Prompts,
    tracer: Tracer,
    thread: BackgroundThread,
    hunks: Sequence[KeyedHunk],
) -> list[Assignment]:
    """Every question to be asked about `hunks`, riskiest first."""
    budget = served.budget
    with inputs.steps.timed("pack"):
        spec_tokens = budget.share(2500) if inputs.options.specs else 0
        room = budget.diff(prompts.fixed_tokens + spec_tokens)
        units = pack(hunks, room)
        if budget.depth == "deep" and len(units) > 1:
            units += overview(hunks, room)
    lessons, hits, contexts = await asyncio.gather(
        inputs.knowledge.top_lessons(TOP_LESSONS),
        inputs.knowledge.search([unit.files for unit in units], NOTES_PER_UNIT),
        _surroundings(inputs, tracer, thread, units, budget),
    )
    prompts.add_lessons(lessons)
    in_prefix = {lesson.text for lesson in prompts.lessons}
    specs = _read_specs(inputs.options.specs)
    assignments: list[Assignment] = []
    for unit, found, context in zip(units, hits, contexts, strict=True):
        rules = [r for r in inputs.rules.for_model(unit.paths) if r not in prompts.common_rules]
        notes = within(budget.notes, (hit for hit in found if hit.text not in in_prefix), note_text)
        notes = within(spec_tokens, _by_relevance(specs, unit), note_text) + notes
        given = PromptInputs(unit, [rule for rule in rules if not rule.model], notes, context)
        assignments += [(member, given) for member in served.members]
        for name, specialist in served.specialists.items():
            if theirs := [rule for rule in rules if rule.model == name]:
                assignments.append((specialist, replace(given, rules=theirs, rules_only=True)))
    return assignments


async def fit(
    served: ServedModels, prompts: Prompts, assignment: Assignment
) -> list[PromptInputs | Unit]:
    """Parts that fit by the model's own count. A bare Unit is a line that cannot be made to."""
    model, given = assignment
    if await served.fits(model, prompts.find(given), served.budget.answer):
        return [given]
    halves = given.unit.halves()
    has_extras = given.notes or given.context
    if has_extras and (not halves or given.unit.tokens < served.budget.notes):
        context = given.context[:-1]
        parts = [replace(given, context=context, notes=given.notes[: None if context else -1])]
    elif halves and given.unit.tokens > 50:
        parts = [given.about(half) for half in halves]
    else:
        return [given.unit]
    return [fitted for part in parts for fitted in await fit(served, prompts, (model, part))]


async def _surroundings(
    inputs: ReviewInputs,
    tracer: Tracer,
    thread: BackgroundThread,
    units: Sequence[Unit],
    budget: Budget,
) -> list[list[Snippet]]:
    if not budget.surroundings:
        inputs.steps.note("context", "skipped", "fast depth")
        return [[]] * len(units)
    with inputs.steps.timed("context"):
        if not tracer.can_search:
            inputs.steps.note(
                "context", "degraded", "no checkout, so callers were not searched for"
            )
        try:
            diffs = [unit.files for unit in units]
            return await thread.run(lambda: tracer.context(diffs, budget.surroundings))
        except (GitError, GitLabError) as error:
            inputs.steps.note("context", "degraded", str(error))
            return [[]] * len(units)


def _read_specs(paths: Sequence[Path]) -> list[Hit]:
    if not paths:
        return []
    from cr_core.documents import read_sections

    return [
        Hit(kind="spec", text=part.text, sources=[Link(f"{path.name}: {part.title}", None)])
        for path in paths
        for part in read_sections(path)
    ]


def _by_relevance(specs: Sequence[Hit], unit: Unit) -> list[Hit]:
    """A word counts for less the more sections have it."""
    if not specs:
        return []
    wanted = set(content_words(" ".join(hunk.text for file in unit.files for hunk in file.hunks)))
    shared = [wanted.intersection(content_words(spec.text)) for spec in specs]
    weight = {word: 1 / sum(word in words for words in shared) for word in set().union(*shared)}
    scores = [sum(weight[word] for word in sorted(words)) for words in shared]
    return [specs[index] for index in sorted(range(len(specs)), key=lambda i: -scores[i])]
