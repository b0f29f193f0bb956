"""Gathering what each unit is shown: rules, knowledge, documents and the code around it."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from cr_core.knowledge.hits import Hit, Link
from cr_core.llm.client import ServedModel
from cr_core.playbook.rule import PlaybookRule
from cr_core.text.words import content_words
from cr_job.domain.hunks import KeyedHunk
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.model.budget import Budget
from cr_job.engine.model.code_reader import CodeReader
from cr_job.engine.model.pack import Unit, overview, pack
from cr_job.engine.model.prompt_inputs import PromptInputs
from cr_job.engine.model.prompts import Prompts, note_text
from cr_job.engine.model.served_models import ServedModels
from cr_job.text.token_limits import within

NOTES_PER_UNIT = 8
SMALLEST_UNIT_TOKENS = 50  # halving a smaller one makes no room

_Text = TypeVar("_Text", Hit, PlaybookRule)
Assignment = tuple[ServedModel, PromptInputs]


def new_prompts(inputs: ReviewInputs, budget: Budget, paths: Sequence[str]) -> Prompts:
    """A rule for every changed file goes in the prefix that all prompts share."""
    rules = [
        rule
        for rule in inputs.rules.for_model(paths)
        if not rule.model and all(map(rule.applies_to, paths))
    ]
    return Prompts(inputs, budget, rules)


async def assign(
    inputs: ReviewInputs,
    models: ServedModels,
    prompts: Prompts,
    reader: CodeReader,
    hunks: Sequence[KeyedHunk],
) -> list[Assignment]:
    """Every question to be asked about `hunks`, riskiest first."""
    budget = models.budget
    with inputs.steps.timed("pack"):
        spec_tokens = budget.share(2500) if inputs.options.specs else 0
        room = budget.diff(prompts.fixed_tokens + spec_tokens)
        units = pack(hunks, room)
        if budget.depth == "deep" and len(units) > 1:
            units += overview(hunks, room)
    hits, surroundings = await asyncio.gather(
        inputs.knowledge.search([unit.files for unit in units], NOTES_PER_UNIT),
        reader.surroundings(units),
    )
    specs = _read_specs(inputs.options.specs)
    assignments: list[Assignment] = []
    for unit, found, code in zip(units, hits, surroundings, strict=True):
        rules = [r for r in inputs.rules.for_model(unit.paths) if r not in prompts.common_rules]
        # What the team keeps asking for is in the playbook, which is checked by itself.
        notes = within(budget.notes, (hit for hit in found if hit.kind != "lesson"), note_text)
        notes = within(spec_tokens, by_relevance(specs, unit), note_text) + notes
        shown = PromptInputs(unit, [rule for rule in rules if not rule.model], notes, code)
        assignments += [(member, shown) for member in models.members]
        for name, specialist in models.specialists.items():
            if theirs := [rule for rule in rules if rule.model == name]:
                assignments.append((specialist, replace(shown, rules=theirs, rules_only=True)))
    return assignments


async def fit(
    models: ServedModels, prompts: Prompts, assignment: Assignment
) -> list[PromptInputs | Unit]:
    """Parts that fit by the model's own count. A bare Unit is a line that cannot be made to."""
    model, shown = assignment
    if await models.room(model, prompts.find(shown)) == models.budget.answer:
        return [shown]
    halves, lighter = shown.unit.halves(), shown.with_less()
    if lighter and (not halves or shown.unit.tokens < models.budget.notes):
        parts = [lighter]
    elif halves and shown.unit.tokens > SMALLEST_UNIT_TOKENS:
        parts = [shown.about(half) for half in halves]
    else:
        return [shown.unit]
    return [fitted for part in parts for fitted in await fit(models, prompts, (model, part))]


def _read_specs(paths: Sequence[Path]) -> list[Hit]:
    if not paths:
        return []
    from cr_core.documents import read_sections

    return [
        Hit(kind="spec", text=part.text, sources=[Link(f"{path.name}: {part.title}", None)])
        for path in paths
        for part in read_sections(path)
    ]


def by_relevance(texts: Sequence[_Text], unit: Unit) -> list[_Text]:
    """A word counts for less the more of the texts have it."""
    if not texts:
        return []
    wanted = set(content_words(" ".join(hunk.text for file in unit.files for hunk in file.hunks)))
    shared = [wanted.intersection(content_words(one.text)) for one in texts]
    weight = {word: 1 / sum(word in words for words in shared) for word in set().union(*shared)}
    scores = [sum(weight[word] for word in sorted(words)) for words in shared]
    return [texts[index] for index in sorted(range(len(texts)), key=lambda i: -scores[i])]
