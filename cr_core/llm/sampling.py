"""How answers are sampled, and how to tell that one has fallen into a loop."""

from typing import Any

LOOP_CHARS = 1000  # a shorter repeat may be a true quote of repetitive code
LOOP_REPEATS = 3


def sampling(checkpoint: str, thinking: bool, attempt: int) -> dict[str, Any]:
    """Request fields. Greedy decoding is never used: it makes small models loop.

    vLLM takes whatever is not sent from the checkpoint's generation_config.json. Qwen's holds its
    maker's advice for thinking only, so the advice for answering without it is sent.
    """
    fields: dict[str, Any] = {"temperature": 0.6}
    if "qwen3" in checkpoint.lower() and not thinking:
        fields = {"temperature": 0.7, "top_p": 0.8, "top_k": 20, "presence_penalty": 1.5}
    # A model that has just failed is likely to fail alike, whatever the seed.
    return fields | {"temperature": round(fields["temperature"] + attempt / 10, 1), "seed": attempt}


def is_looping(reply: str) -> bool:
    """Whether the answer ends in one passage said again and again. Reasoning may repeat itself."""
    answer = reply.rpartition("</think>")[2]
    if len(answer) < LOOP_CHARS or not answer.lstrip().startswith("{"):
        return False
    ending = answer[-LOOP_CHARS // 2 :]
    earlier = answer.rfind(ending, 0, len(answer) - 1)
    period = len(answer) - len(ending) - earlier
    repeated = answer[-max(LOOP_CHARS, LOOP_REPEATS * period) :]
    is_long_enough = earlier >= 0 and len(repeated) >= LOOP_REPEATS * period
    return is_long_enough and repeated[period:] == repeated[:-period]
