"""Asking the model to state a lesson as one rule. It may only say what the threads say."""

import asyncio
from collections.abc import Sequence
from importlib import resources

from pydantic import BaseModel

from cr_core.knowledge.embedding.embedder import Embedder, load_embedder
from cr_core.knowledge.entry import Entry
from cr_core.llm.client import model_client
from cr_core.llm.prompt import Prompt
from cr_core.settings import Settings
from cr_core.text.words import own_words
from kb_builder.learning.writing import invented_names

_COMMENTS, _COMMENT_CHARS, _RULE_CHARS = 6, 400, 300
_MIN_LIKENESS = 0.45


class Rewording(BaseModel):
    rule: str


def reworded(settings: Settings, lessons: Sequence[Sequence[Entry]]) -> list[str | None]:
    """Given each lesson's threads: its new wording, or None where the answer strayed from them."""
    comments = [
        [own_words(thread.text)[:_COMMENT_CHARS] for thread in threads[:_COMMENTS]]
        for threads in lessons
    ]
    rules, embedder = asyncio.run(_ask(settings, comments)), load_embedder(settings)
    return [
        rule if _is_faithful(rule, said, embedder) else None
        for rule, said in zip(rules, comments, strict=True)
    ]


async def _ask(settings: Settings, comments: list[list[str]]) -> list[str]:
    system = resources.files("kb_builder.lessons").joinpath("reword.txt").read_text("utf-8")
    async with model_client(settings) as client:
        model = await client.served()
        prompts = (Prompt(system, "\n".join(f"- {one}" for one in said)) for said in comments)
        answers = await asyncio.gather(*(client.ask(model, p, Rewording, 300) for p in prompts))
    return [" ".join(answer.rule.split()) for answer in answers]


def _is_faithful(rule: str, comments: list[str], embedder: Embedder) -> bool:
    if not 0 < len(rule) <= _RULE_CHARS or invented_names(rule, " ".join(comments)):
        return False
    vectors = embedder.embed([rule, *comments])
    return bool(embedder.card.likeness((vectors[1:] @ vectors[0]).max()) >= _MIN_LIKENESS)
