"""Schema-bound questions to the model server: vLLM, llama.cpp, Ollama or a gateway."""

import asyncio
import hashlib
import json
import logging
import re
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from cr_core.errors import ModelError, UsageError, explain
from cr_core.llm.fields import OPTIONAL, patched, priority_fields, refused_field, thinking_fields
from cr_core.llm.prompt import Prompt, answer_schema, read_answer
from cr_core.llm.sampling import sampling
from cr_core.llm.transport import Transport, connection
from cr_core.llm.usage import Usage
from cr_core.llm.wire import Completion, Counts, Listing, Tokens, read_reply
from cr_core.settings import Settings

log = logging.getLogger(__name__)

ATTEMPTS = 3
MAX_OVERRUNS = 2
_TEMPLATE_FIELD = "chat_template_kwargs"  # the one optional field that changes a prompt's size
_STREAMED = {"stream": True, "stream_options": {"include_usage": True}}
_UNFINISHED = {  # by finish_reason
    "length": "the model's answer was cut off at the token limit",
    "repetition": "the model kept repeating itself",
}
_TOO_LONG = re.compile(r"context (?:length|size|window)|max_model_len|too long", re.IGNORECASE)
_Answer = TypeVar("_Answer", bound=BaseModel)

# Where several reviews share a server, each sets this. Every client that it makes then keeps to
# that limit, in place of one of its own.
shared_slots: ContextVar[AbstractAsyncContextManager[None] | None] = ContextVar(
    "shared_slots", default=None
)


class TooLong(ModelError):
    """The prompt or the answer did not fit: a smaller question may succeed."""


@dataclass(frozen=True)
class ServedModel:
    name: str
    context: int
    server: str  # the `owned_by` of /v1/models: vllm, llamacpp, or anything else
    checkpoint: str = ""


class ModelClient:
    def __init__(self, settings: Settings, transport: Transport, answers: Path | None) -> None:
        self.usage = Usage()
        self._settings, self._transport, self._answers = settings, transport, answers
        self._url = transport.url
        self.concurrency, self.thinks = settings.model_concurrency, settings.model_thinking
        self.extra_body = settings.model_extra_body
        self._slots = shared_slots.get() or asyncio.Semaphore(self.concurrency)
        self._counts: dict[tuple[str, Prompt], int | None] = {}
        self._refused: defaultdict[object, set[str]] = defaultdict(set)  # by route and model
        self._listing: Listing | None = None
        self._can_count = True

    async def served(self, name: str | None = None) -> ServedModel:
        """The named model, else CR_MODEL, else the only one that the server has."""
        if self._listing is None:
            response = await self._transport.list_models()
            if response.status_code == 404:
                raise UsageError(f"{self._url} has no /models; CR_MODEL_URL must end in /v1")
            self._listing = read_reply(response, Listing)
        models = self._listing.data or []
        names = [model.id for model in models]
        name = name or self._settings.model or (names[0] if len(names) == 1 else None)
        model = next((m for m in models if m.id in (name, f"{name}:latest")), None)
        if model is None:
            problem = f"does not serve {name}" if name else "needs CR_MODEL to name a model"
            raise UsageError(f"{self._url} {problem}; it has: {', '.join(names) or 'none'}")
        sizes = [size for size in (model.context, self._settings.model_context) if size]
        if not sizes:
            raise UsageError(
                f"{self._url} does not report a context size; set CR_MODEL_CONTEXT to the one "
                "that the server runs with (for Ollama, its OLLAMA_CONTEXT_LENGTH)"
            )
        server = self._transport.activity.server = model.owned_by or ""
        return ServedModel(model.id, min(sizes), server, model.root or model.id)

    async def count(self, model: ServedModel, prompt: Prompt) -> int | None:
        """The prompt's size in the model's own tokens, or None if the server cannot tell."""
        key = (model.name, prompt)
        if key not in self._counts and self._can_count:
            body: dict[str, Any] = {"model": model.name, "messages": prompt.messages}
            body |= _only(thinking_fields(model.server, model.checkpoint, False), _TEMPLATE_FIELD)
            extra = _only(self.extra_body, _TEMPLATE_FIELD)
            if model.server == "llamacpp":
                body = {"content": "\n".join(message["content"] for message in prompt.messages)}
            response = await self._send(self._transport.tokenize, model, body, extra)
            self._can_count = response.status_code not in (401, 403, 404, 405)
            self._counts[key] = None
            with suppress(ModelError):
                answer = read_reply(response, Tokens)
                self._counts[key] = answer.count or len(answer.tokens) or None
        return self._counts.get(key)

    async def ask(
        self,
        model: ServedModel,
        prompt: Prompt,
        shape: type[_Answer],
        max_tokens: int,
        priority: int = 0,
        thinking: bool = False,
    ) -> _Answer:
        """A whole answer of this shape, or a ModelError."""
        body: dict[str, Any] = {
            "model": model.name,
            "messages": prompt.messages,
            "max_tokens": max_tokens,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": shape.__name__, "schema": answer_schema(shape)},
            },
            **thinking_fields(model.server, model.checkpoint, thinking),
            **_STREAMED,
        }
        request = [self._url, body, *self.extra_body.items()]
        if saved := self._answers and self._answers / _digest(request):
            with suppress(OSError, ValueError):
                cost, _, text = saved.read_bytes().partition(b"\n")
                answer = shape.model_validate_json(text)
                self.usage.reused_tokens += int(cost)
                self.usage.reused_answers += 1
                return answer
        cause, overruns = "", 0
        for attempt in range(ATTEMPTS):
            fields = sampling(model.checkpoint, thinking, attempt)
            fields |= priority_fields(model.server, priority)
            content, reason, tokens = await self._complete(model, prompt, body | fields)
            if reason in _UNFINISHED:
                # A loop is cut early, so it is cheap to try again; a full-length answer is not.
                overruns += reason == "length"
                if overruns == MAX_OVERRUNS or attempt == ATTEMPTS - 1:
                    raise TooLong(_UNFINISHED[reason])
                continue
            try:
                answer = shape.model_validate(read_answer(content))
            except ValueError as error:
                cause = explain(error) if isinstance(error, ValidationError) else str(error)
                continue
            if saved:
                _save(saved, f"{tokens}\n{answer.model_dump_json()}")
            return answer
        raise ModelError(f"the model gave no valid answer in {ATTEMPTS} tries ({cause[:200]})")

    async def _complete(
        self, model: ServedModel, prompt: Prompt, body: dict[str, Any]
    ) -> tuple[str, str | None, int]:
        """The reply, why it ended, and the tokens that it cost."""
        completion, read = await self._chat(model, body)
        if read and await self._was_cut(model, prompt, body, read):
            raise ModelError(
                f"the server cut the prompt to {read} tokens; set CR_MODEL_CONTEXT to its real "
                "context size, or raise that"
            )
        written = completion.usage.completion_tokens if completion.usage else 0
        choice = completion.choices[0]
        return choice.message.content or "", choice.finish_reason, read + written

    async def _chat(self, model: ServedModel, body: dict[str, Any]) -> tuple[Completion, int]:
        """The completion, and how many tokens of the prompt the server read."""
        async with self._slots:
            response = await self._send(self._transport.chat, model, body, self.extra_body)
        if _is_too_long(response):
            raise TooLong(f"the prompt is too long for the model: {response.text[:200]}")
        if name := refused_field(response, self.extra_body):
            raise ModelError(f"check CR_MODEL_EXTRA_BODY's {name}: {response.text[:200]}")
        completion = read_reply(response, Completion)
        counts = completion.usage or Counts()
        self.usage.requests += 1
        self.usage.prompt_tokens += counts.prompt_tokens
        self.usage.completion_tokens += counts.completion_tokens
        self.usage.cached_tokens += counts.cached_tokens
        return completion, counts.prompt_tokens

    async def _was_cut(
        self, model: ServedModel, prompt: Prompt, body: dict[str, Any], read: int
    ) -> bool:
        if (counted := await self.count(model, prompt)) is not None:
            return read < counted * 0.95
        if read < prompt.fewest_tokens:
            return True
        # Context sizes are round numbers, give or take a few tokens. So is a prompt now and
        # then, but only a cut one stays that size when more is added.
        if read < 1000 or (read % 500 and (read + 4) % 512 > 8):
            return False
        *earlier, last = prompt.messages
        longer = [*earlier, last | {"content": last["content"] + "\n" + "0 " * 8}]
        _, read_again = await self._chat(model, body | {"messages": longer, "max_tokens": 1})
        return read_again <= read

    async def _send(
        self,
        send: Callable[[dict[str, Any]], Awaitable[httpx.Response]],
        model: ServedModel,
        body: dict[str, Any],
        extra: dict[str, Any],
    ) -> httpx.Response:
        """Goes without an optional field that is refused: an alias hides what the model accepts."""
        known = self._refused[send, model.name]
        refused = set(known)
        while True:
            kept = {name: value for name, value in body.items() if name not in refused}
            response = await send(patched(kept, extra))
            droppable = (kept.keys() & OPTIONAL.keys()) - extra.keys()
            if _is_too_long(response) or not (name := refused_field(response, droppable)):
                break
            refused.add(name)
        # Only success shows that those fields were the cause: an error may quote the whole request.
        if response.is_success and (new := refused - known):
            log.info("%s refuses %s, so that is not sent", model.name, ", ".join(sorted(new)))
            known |= new
        return response


@asynccontextmanager
async def model_client(
    settings: Settings, answers: Path | None = None, deadline: float | None = None
) -> AsyncIterator[ModelClient]:
    """`answers` is a folder in which answers are kept by prompt, and looked up before asking.

    A server that is busy or restarting is waited for until `deadline`, by time.monotonic().
    """
    if not settings.model_url:
        raise UsageError("set CR_MODEL_URL to the model server's URL, ending in /v1")
    async with connection(settings, settings.model_url) as http:
        yield ModelClient(settings, Transport(settings, http, deadline), answers)


def _only(fields: dict[str, Any], name: str) -> dict[str, Any]:
    return {name: fields[name]} if name in fields else {}


def _is_too_long(response: httpx.Response) -> bool:
    status = response.status_code
    return status == 413 or (status == 400 and bool(_TOO_LONG.search(response.text)))


def _digest(request: object) -> str:
    return hashlib.sha256(json.dumps(request).encode()).hexdigest()


def _save(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(text.encode())
        Path(file.name).replace(path)
    except OSError as error:
        log.warning("an answer could not be kept for the next run: %s", error)
