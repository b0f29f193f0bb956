"""The one module that talks to the model server: vLLM, llama.cpp or Ollama."""

import asyncio
import hashlib
import json
import logging
import re
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from cr_core.errors import ModelError, UsageError, explain, refuse_untrusted
from cr_core.llm.prompt import Prompt, answer_schema, read_answer
from cr_core.llm.sampling import sampling
from cr_core.llm.stream import read_stream
from cr_core.llm.usage import Usage
from cr_core.llm.wire import Completion, Counts, Listing, Tokens, read_reply
from cr_core.settings import Settings

log = logging.getLogger(__name__)

ATTEMPTS = 3
MAX_OVERRUNS = 2
BACK_OFF_SECONDS = 0.25
MAX_WAIT_SECONDS = 60
_STREAMED = {"stream": True, "stream_options": {"include_usage": True}}
_UNFINISHED = {  # by finish_reason
    "length": "the model's answer was cut off at the token limit",
    "repetition": "the model kept repeating itself",
}
_TOO_LONG = re.compile(r"context (?:length|size|window)|max_model_len|too long", re.IGNORECASE)
_Answer = TypeVar("_Answer", bound=BaseModel)


class TooLong(ModelError):
    """The prompt or the answer did not fit: a smaller question may succeed."""


class Unreachable(ModelError):
    """The server is down or hangs."""


@dataclass(frozen=True)
class ServedModel:
    name: str
    context: int
    server: str  # the `owned_by` of /v1/models: vllm, llamacpp, or anything else
    checkpoint: str = ""


class ModelClient:
    def __init__(self, settings: Settings, http: httpx.AsyncClient, answers: Path | None) -> None:
        self.usage = Usage()
        self._settings, self._http, self._answers = settings, http, answers
        self._url = settings.model_url or ""
        self.concurrency, self.thinks = settings.model_concurrency, settings.model_thinking
        self._slots = asyncio.Semaphore(self.concurrency)
        self._counts: dict[tuple[str, Prompt], int | None] = {}
        self._outage: Unreachable | None = None
        self._listing: Listing | None = None
        self._can_count = True

    async def served(self, name: str | None = None) -> ServedModel:
        """The named model, else CR_MODEL, else the only one that the server has."""
        if self._listing is None:
            response = await self._send("/models", None, min(self._settings.model_timeout, 10))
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
        return ServedModel(model.id, min(sizes), model.owned_by or "", model.root or model.id)

    async def count(self, model: ServedModel, prompt: Prompt) -> int | None:
        """The prompt's size in the model's own tokens, or None if the server cannot tell."""
        key = (model.name, prompt)
        if key not in self._counts and self._can_count:
            body: dict[str, Any] = {"model": model.name, "messages": prompt.messages} | _thinking(
                False
            )
            if model.server == "llamacpp":
                body = {"content": "\n".join(message["content"] for message in prompt.messages)}
            route = self._url.removesuffix("/v1") + "/tokenize"
            response = await self._send(route, body, self._settings.model_timeout, optional=True)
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
            **_thinking(thinking),
            **_STREAMED,
        }
        if saved := self._answers and self._answers / _digest([self._url, body]):
            with suppress(OSError, ValueError):
                cost, _, text = saved.read_bytes().partition(b"\n")
                answer = shape.model_validate_json(text)
                self.usage.reused_tokens += int(cost)
                self.usage.reused_answers += 1
                return answer
        cause, overruns = "", 0
        for attempt in range(ATTEMPTS):
            fields = sampling(model.checkpoint, thinking, attempt) | {"priority": priority}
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
        completion, read = await self._chat(body)
        if read and await self._was_cut(model, prompt, body, read):
            raise ModelError(
                f"the server cut the prompt to {read} tokens; set CR_MODEL_CONTEXT to its real "
                "context size, or raise that"
            )
        written = completion.usage.completion_tokens if completion.usage else 0
        choice = completion.choices[0]
        return choice.message.content or "", choice.finish_reason, read + written

    async def _chat(self, body: dict[str, Any]) -> tuple[Completion, int]:
        """The completion, and how many tokens of the prompt the server read."""
        async with self._slots:
            response = await self._send("/chat/completions", body, self._settings.model_timeout)
        status = response.status_code
        if status == 413 or (status == 400 and _TOO_LONG.search(response.text)):
            raise TooLong(f"the prompt is too long for the model: {response.text[:200]}")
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
        _, read_again = await self._chat(body | {"messages": longer, "max_tokens": 1})
        return read_again <= read

    async def _send(
        self, route: str, body: dict[str, Any] | None, timeout: float, optional: bool = False
    ) -> httpx.Response:
        url = self._url + route if route.startswith("/") else route
        cause, wait = "", 0.0
        for attempt in range(1, ATTEMPTS + 1):
            await asyncio.sleep(wait)
            if self._outage:
                raise self._outage
            wait, answered, is_down = BACK_OFF_SECONDS * attempt**2, self.usage.requests, False
            try:
                response = await self._exchange(url, body, timeout)
            except TimeoutError:
                cause = f"no answer within {timeout:g} s"
                is_down = self.usage.requests == answered  # else it is this request that hangs
            except httpx.HTTPError as error:
                refuse_untrusted(error, self._url)
                cause = f"{type(error).__name__}: {error}"
                is_down = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            else:
                if optional:
                    return response
                self._refuse_wrong_settings(response)
                if not (response.is_server_error or response.status_code == 429):
                    return response
                cause = f"{response.status_code}: {response.text[:200]}"
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    wait = min(int(asked), MAX_WAIT_SECONDS)
        failure = Unreachable(f"the model server failed {ATTEMPTS} times; last: {cause}")
        if is_down:
            self._outage = failure  # each queued request would wait as long again
        raise failure

    async def _exchange(
        self, url: str, body: dict[str, Any] | None, timeout: float
    ) -> httpx.Response:
        """`timeout` limits the server's silence: an answer that keeps coming may take longer."""
        clock = asyncio.get_running_loop().time
        async with (
            asyncio.timeout(timeout) as limit,
            self._http.stream("POST" if body else "GET", url, json=body) as response,
        ):
            if response.is_success and "event-stream" in response.headers.get("Content-Type", ""):
                return await read_stream(response, lambda: limit.reschedule(clock() + timeout))
            await response.aread()
            return response

    def _refuse_wrong_settings(self, response: httpx.Response) -> None:
        if response.status_code in (401, 403):
            raise UsageError(f"{self._url} refused the key; check CR_MODEL_KEY")
        if response.has_redirect_location:
            raise UsageError(
                f"{self._url} redirects to {response.headers['Location']}; "
                "code is sent only to CR_MODEL_URL, so set that to the server's real URL"
            )


@asynccontextmanager
async def model_client(
    settings: Settings, answers: Path | None = None
) -> AsyncIterator[ModelClient]:
    """`answers` is a folder in which answers are kept by prompt, and looked up before asking."""
    if not settings.model_url:
        raise UsageError("set CR_MODEL_URL to the model server's URL, ending in /v1")
    async with httpx.AsyncClient(
        headers={"Authorization": f"Bearer {settings.model_key}"} if settings.model_key else {},
        # Loading the authorities takes time that plain HTTP need not spend.
        verify=settings.model_url.startswith("https:") and settings.tls_context(),
        timeout=httpx.Timeout(None, connect=10),
        proxy=settings.proxy_for(settings.model_url),
        trust_env=False,
    ) as http:
        yield ModelClient(settings, http, answers)


def _thinking(is_on: bool) -> dict[str, Any]:
    return {"chat_template_kwargs": {"enable_thinking": is_on}}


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
