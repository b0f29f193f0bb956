"""The served models that take part in one review."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel

from cr_core.llm.client import ModelClient, ServedModel
from cr_core.llm.prompt import Prompt
from cr_job.engine.model.budget import Budget

_Answer = TypeVar("_Answer", bound=BaseModel)


@dataclass(frozen=True)
class ServedModels:
    client: ModelClient | None  # None: prompts are only shown, and sized by estimate
    members: Sequence[ServedModel]  # each reviews every unit
    specialists: dict[str, ServedModel]  # those that rules name, by that name
    budget: Budget
    priority: int  # vLLM serves lower numbers first

    def named(self, name: str) -> ServedModel:
        everyone = (*self.members, *self.specialists.values())
        return next((model for model in everyone if model.name == name), self.members[0])

    async def fits(self, model: ServedModel, prompt: Prompt, answer_tokens: int) -> bool:
        room = self.budget.context - answer_tokens
        size = sum(len(message["content"].encode()) for message in prompt.messages)
        if size <= room - 64:  # no token is shorter than a byte
            return True
        counted = await self.client.count(model, prompt) if self.client else None
        return (counted or prompt.most_tokens) <= room

    async def ask(
        self, model: ServedModel, prompt: Prompt, shape: type[_Answer], answer_tokens: int
    ) -> _Answer:
        assert self.client
        return await self.client.ask(model, prompt, shape, answer_tokens, self.priority)
