"""The served models that take part in one review."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from pydantic import BaseModel

from cr_core.llm.client import ModelClient, ServedModel
from cr_core.llm.prompt import Prompt
from cr_job.engine.model.budget import Budget
from cr_job.engine.model.reliability import Reliability

_TEMPLATE_TOKENS = 64  # what a chat template adds to the messages
_Answer = TypeVar("_Answer", bound=BaseModel)


@dataclass(frozen=True)
class ServedModels:
    client: ModelClient | None  # None: prompts are only shown, and sized by estimate
    members: Sequence[ServedModel]  # each reviews every unit
    specialists: dict[str, ServedModel]  # those that rules name, by that name
    budget: Budget
    priority: int  # vLLM serves lower numbers first
    reliability: dict[str, Reliability] = field(default_factory=lambda: defaultdict(Reliability))

    def named(self, name: str) -> ServedModel:
        everyone = (*self.members, *self.specialists.values())
        return next((model for model in everyone if model.name == name), self.members[0])

    async def room(self, model: ServedModel, prompt: Prompt) -> int:
        """The tokens that an answer to this prompt may take."""
        budget = self.budget
        size = sum(len(message["content"].encode()) for message in prompt.messages)
        if size + _TEMPLATE_TOKENS + budget.answer <= budget.context:
            return budget.answer  # no token is shorter than a byte
        counted = await self.client.count(model, prompt) if self.client else None
        return min(budget.answer, budget.context - (counted or prompt.most_tokens))

    async def can_follow_up(self, model: ServedModel, prompt: Prompt) -> bool:
        return await self.room(model, prompt) >= self.budget.later_answer

    async def ask(self, model: ServedModel, prompt: Prompt, shape: type[_Answer]) -> _Answer:
        assert self.client
        room = await self.room(model, prompt)
        return await self.client.ask(
            model, prompt, shape, room, self.priority, self.budget.thinking
        )

    async def ask_in_passing(self, prompt: Prompt, shape: type[_Answer]) -> _Answer:
        """A question that is easy, and decides nothing: one model answers it, without thinking."""
        assert self.client
        room = await self.room(model := self.members[0], prompt)
        return await self.client.ask(model, prompt, shape, room, self.priority)
