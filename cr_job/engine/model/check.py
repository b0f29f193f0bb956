"""A question of its own, after a unit's review: which playbook rules do the new lines break?"""

import asyncio
from collections.abc import Iterator, Sequence

from cr_core.errors import ModelError
from cr_core.llm.batches import in_batches
from cr_core.llm.client import ServedModel, TooLong
from cr_core.llm.prompt import estimate_tokens
from cr_core.playbook.rule import PlaybookRule
from cr_job.domain.review import Finding
from cr_job.engine.conventions import finding_fields
from cr_job.engine.inputs import ReviewInputs
from cr_job.engine.model.answers import Breach, Breaches, Claim
from cr_job.engine.model.assign import by_relevance
from cr_job.engine.model.candidates import Candidate, Candidates
from cr_job.engine.model.claims import placed_findings, unplaced_finding
from cr_job.engine.model.ground import Spot
from cr_job.engine.model.prompt_inputs import PromptInputs
from cr_job.engine.model.prompts import Prompts, rule_text
from cr_job.engine.model.served_models import ServedModels

MOST_LEARNED = 40  # for one unit
RULES_IN_QUESTION = 40


class Checker:
    def __init__(
        self,
        inputs: ReviewInputs,
        models: ServedModels,
        prompts: Prompts,
        candidates: Candidates,
        playbook: Sequence[PlaybookRule],
    ) -> None:
        self._inputs, self._models, self._prompts = inputs, models, prompts
        self._candidates = candidates
        self._rules = [rule for rule in playbook if not rule.regex]
        self.unchecked: dict[str, str] = {}  # as in ReviewState

    async def check(self, model: ServedModel, shown: PromptInputs) -> list[Candidate]:
        """Raises ModelError."""
        unit = shown.unit
        paths = {
            keyed.file.path for keyed in unit.hunks if any(x.sign == "+" for x in keyed.hunk.lines)
        }
        rules = [rule for rule in self._rules if any(map(rule.applies_to, paths))]
        written = [rule for rule in rules if rule.is_written]
        learned = [rule for rule in rules if not rule.is_written][:MOST_LEARNED]
        most, tokens = self._models.budget.check_questions, self._models.budget.playbook
        if len(_batches(written, tokens)) >= most:
            # Pins and what can gate come first, then what search found here, then like words.
            found = {note.id for note in shown.notes}
            written = by_relevance(written, unit)
            written.sort(
                key=lambda rule: (
                    not rule.has("pin"),
                    not rule.severity,
                    rule.entry_id not in found,
                )
            )
        batches = _batches([*written, *learned], tokens)
        left_out = (rule for batch in batches[most:] for rule in batch)
        self.unchecked |= {
            r.id: r.sources[0].title.partition(": ")[0] for r in left_out if r.is_written
        }
        answers = await asyncio.gather(*(self._ask(model, shown, one) for one in batches[:most]))
        return self._candidates.add([placed for answer in answers for placed in answer])

    async def _ask(
        self, model: ServedModel, shown: PromptInputs, rules: Sequence[PlaybookRule]
    ) -> list[tuple[Finding, Spot]]:
        for inputs in (shown, PromptInputs(shown.unit)):
            prompt = self._prompts.check(inputs, rules)
            if await self._models.can_follow_up(model, prompt):
                break
        else:
            raise TooLong("the playbook's rules do not fit the model's context")
        answer = await self._models.ask(model, prompt, Breaches)
        numbered = dict(enumerate(rules, 1))
        breaches = (one for one in answer.breaches if one.rule in numbered and one.is_broken)
        return [
            placed
            for breach in breaches
            for placed in self._placed(model, shown, breach, numbered[breach.rule])
        ]

    def _placed(
        self, model: ServedModel, shown: PromptInputs, breach: Breach, rule: PlaybookRule
    ) -> Iterator[tuple[Finding, Spot]]:
        claim = Claim(
            severity="low", **breach.model_dump(exclude={"rule", "is_broken", "stands_out"})
        )
        finding = unplaced_finding(claim, model.name, "", ())
        hunks = self._candidates.hunks_of.get(finding.file, [])
        places = placed_findings(finding, claim, shown, hunks, ())
        as_posted = finding.model_copy(update=finding_fields(rule, "", "en"))
        if not places and as_posted.would_gate(self._inputs.config.fail_on):
            raise ModelError(f"a breach of {rule.rule_id} quotes code that is not in the change")
        for found, spot in places:
            is_on_new_code = found.message == finding.message and spot.is_changed
            if is_on_new_code and spot.side == "new" and rule.applies_to(found.file):
                fields = finding_fields(rule, found.message, self._inputs.config.language)
                fields["must_fix"] = breach.stands_out or rule.is_written
                yield found.model_copy(update=fields), spot


def _batches(rules: Sequence[PlaybookRule], tokens: int) -> list[list[PlaybookRule]]:
    return in_batches(rules, lambda r: estimate_tokens(rule_text(r)), tokens, RULES_IN_QUESTION)
