"""The first step: each thread's concern, in words that are the same wherever it is raised."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from cr_core.hashing import digest
from cr_core.knowledge.entry import Entry, Learning
from cr_core.knowledge.writer import Writer
from cr_core.llm.batches import in_batches
from cr_core.llm.client import TooLong
from cr_core.llm.prompt import estimate_tokens
from kb_builder.learning.questions import Questions, last_lines, said

MOST_IN_BATCH = 80
MAX_CONCERN_CHARS = 200
_ROW_TOKENS, _ANSWER_TOKENS = 12, 40  # for each thread, beside its comment and code


class _Concern(BaseModel):
    n: int
    ask: str


class Concerns(BaseModel):
    concerns: Annotated[list[_Concern], Field(json_schema_extra={"maxItems": MOST_IN_BATCH})]


def concern_id(thread: Entry) -> str:
    return f"concern:{digest(thread.id)}"


def unread(threads: Sequence[Entry], concerns: Sequence[Entry]) -> list[Entry]:
    """Those that are new, or whose comment was edited since it was read."""
    read = {(concern.keys[0], concern.learning.read) for concern in concerns}
    return [thread for thread in threads if (thread.id, digest(thread.text)) not in read]


async def read_concerns(
    questions: Questions, writer: Writer, threads: Sequence[Entry], deadline: float
) -> None:
    """Each batch is stored as soon as it is answered."""

    async def read(batch: Sequence[Entry]) -> None:
        try:
            answer = await questions.ask("concerns", Concerns, threads=batch)
        except TooLong:
            if len(batch) == 1:
                raise
            await read(batch[: len(batch) // 2])
            await read(batch[len(batch) // 2 :])
            return
        asks = {one.n: " ".join(one.ask.split())[:MAX_CONCERN_CHARS] for one in answer.concerns}
        writer.upsert(_concern(thread, asks.get(n, "")) for n, thread in enumerate(batch, 1))

    batches = in_batches(threads, _tokens, questions.context * 3 // 4, MOST_IN_BATCH)
    await questions.each("reading threads", batches, read, deadline)


def _concern(thread: Entry, text: str) -> Entry:
    """Without text, it records that the thread has nothing to teach."""
    learning = Learning(read=digest(thread.text))
    return Entry(
        id=concern_id(thread), kind="concern", text=text, keys=(thread.id,), learning=learning
    )


def _tokens(thread: Entry) -> int:
    shown = said(thread) + "".join(last_lines(thread, 1))
    return estimate_tokens(shown) + _ROW_TOKENS + _ANSWER_TOKENS
