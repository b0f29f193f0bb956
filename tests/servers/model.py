"""A model server that behaves as vLLM or another real one does, with scripted answers.

model.plant("eval(", "high", "eval runs the input", category="security")
model.judge("eval runs", "refuted")              # for a finding that mentions this text
model.reply("in the caller", "Yes.", kind="objection", need=[…])  # to a new comment with this text
model.respond = lambda chat: "null"              # or a dict, or Reply(text, "length")
model.respond = lambda chat: "{" if "b.py" in chat.files else model.review(chat)
cli("cr-job", "review", env=model.env)
model.chats                                      # each Chat: .schema, .prompt, .files, .body

These can be set at any time: `flavour` and `family` (see model_dialects.py), `context`, `key`,
`names`, `delay` (seconds an answer takes) and `slots` (how many are answered at once; the rest
queue). Faults, the request log and `disconnects` are described in loopback.py.
"""

import json
import re
import time
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tests.servers.loopback import Refusal, Request, Response, Server
from tests.servers.model_dialects import error, listing, thinks
from tests.servers.model_overview import OVERVIEW

BLOCK = 16
FINDING_HEADING = "## Finding to check"
_TOKEN = re.compile(r"<\|\w+\|>| ?[A-Za-z]{1,8}|\d{1,3}| ?[!-/:;=-@\[-`{-~]{1,2}|\s+|.", re.DOTALL)
_ROW = re.compile(r"(?:(?P<number>\d+)(?P<sign>[+ ])?| +(?P<minus>-))(?: (?P<text>.*))?", re.DOTALL)


class Reply(NamedTuple):
    text: str | None
    finish_reason: str = "stop"


class DiffLine(NamedTuple):
    file: str
    number: int
    sign: str
    text: str


@dataclass(eq=False)
class Chat:
    request: Request
    prompt_tokens: int = 0
    cached_tokens: int = 0
    thinks: bool = False

    @property
    def body(self) -> dict:
        return self.request.json

    @property
    def schema(self) -> str | None:
        return self.body.get("response_format", {}).get("json_schema", {}).get("name")

    @cached_property
    def prompt(self) -> str:
        """All messages, as the model sees them."""
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def finding(self) -> str:
        """What a Verification asks about."""
        return self.prompt.rpartition(FINDING_HEADING)[2]

    @property
    def new_comments(self) -> str:
        """What a Reply is to."""
        return "".join(re.findall(r"(?m)^\S+ \(new\):\n((?:> .*\n)*)", self.prompt))

    @property
    def items(self) -> list[str]:
        """The numbered comments, pairs or excerpts of a question of `kb-builder learn`."""
        return re.split(r"(?m)^\d+\. ", self.body["messages"][-1]["content"])[1:]

    @property
    def conventions(self) -> list[str]:
        """The rules that a Breaches question lists."""
        listed = self.prompt.partition("## The team's conventions\n")[2]
        return re.findall(r"(?m)^\d+\. (.*)", listed)

    @cached_property
    def diff_lines(self) -> list[DiffLine]:
        """The listing of the changed files. A removed line has the number of the next line."""
        lines, file, number = [], None, 1
        for row in self.prompt.split("\n"):
            if heading := re.fullmatch(r"### (.+?)(?: \(.*\))?", row):
                file, number = heading[1], 1
            elif row.startswith("## "):
                file = None
            elif file and (code := _ROW.fullmatch(row)):
                number = int(code["number"] or number)
                lines.append(
                    DiffLine(file, number, code["sign"] or code["minus"] or " ", code["text"] or "")
                )
                number += not code["minus"]
        return lines

    @property
    def files(self) -> list[str]:
        """The files whose diff is shown."""
        return list(dict.fromkeys(line.file for line in self.diff_lines))


def _comment(item: str) -> str:
    return json.JSONDecoder().raw_decode(item)[0]


# A model with no ideas of its own: a concern is the comment, and a rule the first of its comments.
_LEARNING = {
    "Concerns": lambda chat: {
        "concerns": [{"n": n, "ask": _comment(item)} for n, item in enumerate(chat.items, 1)]
    },
    "WrittenRule": lambda chat: {
        "threads": list(range(1, len(chat.items) + 1)),
        "rule": _comment(chat.items[0]),
    },
    "Twins": lambda chat: {"same": []},
    "Replay": lambda chat: {"breaks": []},
}


def tokenize(text: str) -> list[str]:
    return _TOKEN.findall(text)


def _templated(messages: list[dict]) -> list[str]:
    turns = (f"<|im_start|>{turn['role']}\n{turn['content']}<|im_end|>\n" for turn in messages)
    return tokenize("".join(turns) + "<|im_start|>assistant\n")


class ModelServer(Server):
    def __init__(self, flavour="vllm", context=32768, key=None, sub_path="", tls=None, port=0):
        super().__init__(tls, port)
        self.flavour, self.context, self.key, self.sub_path = flavour, context, key, sub_path
        self.url = f"{self.origin}{sub_path}/v1"
        self.names = ["reviewer"]
        self.family: str | None = None
        self.delay = 0.0
        self.slots: int | None = None
        self.respond = self.review
        self.chats: list[Chat] = []
        self.most_at_once = 0
        self._running = self._tasks = 0
        self._unanswered: list[Chat] = []
        self._generated, self._generated_at = 0.0, time.monotonic()
        self._planted: list[tuple[str, dict]] = []
        self._verdicts: list[tuple[str, dict]] = []
        self._enforced: list[tuple[str, str, str]] = []
        self._replies: list[tuple[str, dict]] = []
        self._blocks: set[int] = set()

    @property
    def env(self) -> dict[str, str]:
        return {"CR_MODEL_URL": self.url} | ({"CR_MODEL_KEY": self.key} if self.key else {})

    def asked(self, schema: str) -> list[Chat]:
        return [chat for chat in self.chats if chat.schema == schema]

    def plant(self, text, severity="high", message=None, **fields) -> None:
        """Report every diff line that holds `text`; `fields` replace those of the finding."""
        message = message or f"`{text}` is wrong here."
        self._planted.append((text, {"severity": severity, "message": message, **fields}))

    def judge(self, text, verdict, **fields) -> None:
        self._verdicts.append((text, {"verdict": verdict, **fields}))

    def enforce(self, rule_text, code_text, message="Please change this.") -> None:
        """A new line that holds `code_text` breaks each listed rule that holds `rule_text`."""
        self._enforced.append((rule_text, code_text, message))

    def reply(self, text, reply, **fields) -> None:
        """Otherwise a comment with a question mark or a mention is a question, and any other an
        objection."""
        self._replies.append((text, {"reply": reply, **fields}))

    def _reply(self, chat: Chat) -> dict:
        kind = "question" if re.search("[?？@]", chat.new_comments) else "objection"
        scripted = next((fields for text, fields in self._replies if text in chat.new_comments), {})
        return {"kind": kind, "need": [], "reply": "Here is what the code does."} | scripted

    def _breaches(self, chat: Chat) -> list[dict]:
        return [
            {"rule": number, "file": line.file, "line": line.number, "quote": line.text.strip()}
            | {"message": message, "is_broken": True, "suggestion": None}
            for number, rule in enumerate(chat.conventions, 1)
            for rule_text, code_text, message in self._enforced
            for line in chat.diff_lines
            if rule_text in rule and line.sign == "+" and code_text in line.text
        ]

    def forget(self) -> None:
        """Drop what was planted and judged."""
        self._planted.clear()
        self._verdicts.clear()
        self._enforced.clear()
        self._replies.clear()

    def review(self, chat: Chat) -> dict:
        if chat.schema == "Verification":
            answer = {"counterargument": "Nothing shown prevents it.", "verdict": "confirmed"}
            answer |= {"argument": "The lines do that.", "severity": None, "scope": None}
            judged = next((fields for text, fields in self._verdicts if text in chat.finding), {})
            if judged.get("verdict") == "refuted":  # as a sound model would, it cites other lines
                others = (line.text for line in chat.diff_lines if line.text not in chat.finding)
                answer["evidence"] = [text for text in others if len(text.strip()) > 5][:3]
            return answer | judged
        if chat.schema in _LEARNING:
            return _LEARNING[chat.schema](chat)
        if chat.schema == "Reply":
            return self._reply(chat)
        if chat.schema in OVERVIEW:
            return OVERVIEW[chat.schema](chat)
        if chat.schema == "Breaches":
            return {"breaches": self._breaches(chat)}
        assert chat.schema == "Findings", f"set `respond` to answer the schema {chat.schema}"
        findings = [
            {
                "file": line.file,
                "line": line.number,
                "quote": line.text.strip(),
                "category": "bug",
                "scope": "blocker",
                "rule_id": None,
                "based_on": [],
                "suggestion": None,
                "confidence": 0.9,
                **fields,
            }
            for line in chat.diff_lines
            for text, fields in self._planted
            if text in line.text
        ]
        checked = [f"error handling and edge cases in {file}" for file in chat.files]
        return {"checked": checked or ["the change"], "findings": findings}

    def answer(self, request: Request):
        route = f"{request.method} {request.path.removeprefix(self.sub_path)}"
        is_guarded = " /v1" in route or (self.flavour == "llamacpp" and "/health" not in route)
        if self.key and is_guarded and request.headers["Authorization"] != f"Bearer {self.key}":
            raise Refusal(401, {"error": "Unauthorized"})
        routes = {"GET /v1/models": self._models, "POST /v1/chat/completions": self._complete}
        if self.flavour in ("vllm", "llamacpp"):
            routes |= {"POST /tokenize": self._tokenize, "GET /health": lambda _: b""}
        if self.flavour == "vllm":
            routes["GET /metrics"] = self._metrics
        if self.flavour == "llamacpp":
            routes["GET /slots"] = lambda _: [
                {"id": 0, "id_task": self._tasks, "is_processing": self._running > 0}
            ]
        if route not in routes or not request.path.startswith(self.sub_path):
            is_plain = self.flavour == "ollama"
            raise Refusal(404, b"404 page not found" if is_plain else {"detail": "Not Found"})
        return routes[route](request)

    def _models(self, request: Request) -> dict:
        return listing(self.flavour, self.names, self.context)

    def _metrics(self, request: Request) -> bytes:
        with self.lock:
            self._change_running(0)
            line = f'vllm:generation_tokens_total{{engine="0"}} {self._generated:.1f}'
        return f"# TYPE vllm:generation_tokens_total counter\n{line}\n".encode()

    def _change_running(self, step: int) -> None:
        """Each running request makes tokens for as long as it runs."""
        now = time.monotonic()
        self._generated += self._running * (now - self._generated_at) * 1000
        self._running, self._generated_at = self._running + step, now
        self.most_at_once = max(self.most_at_once, self._running)

    def _generate(self, chat: Chat):
        """First come, first served. A client that leaves loses its place."""
        try:
            while self.slots and chat not in self._unanswered[: self.slots]:
                self.wait(chat.request, 0.02)
            with self.lock:
                self._change_running(1)
                self._tasks += 1
            try:
                reply = self.respond(chat)
                self.wait(chat.request, self.delay)
                return reply
            finally:
                with self.lock:
                    self._change_running(-1)
        finally:
            self._unanswered.remove(chat)

    def _tokenize(self, request: Request) -> dict:
        body = request.json
        if self.flavour == "llamacpp":
            return {"tokens": [len(token) for token in tokenize(body.get("content", ""))]}
        tokens = _templated(body["messages"]) if "messages" in body else tokenize(body["prompt"])
        ids = [len(token) for token in tokens]
        return {"count": len(ids), "max_model_len": self.context, "tokens": ids}

    def _complete(self, request: Request) -> dict | Response:
        chat = Chat(request)
        tokens = self._admit(chat)
        with self.lock:
            self.chats.append(chat)
            chat.prompt_tokens, chat.cached_tokens = len(tokens), self._cache(tokens)
            self._unanswered.append(chat)
        reply = self._generate(chat)
        if not isinstance(reply, Reply):
            reply = Reply(
                reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)
            )
        # Ollama shifts its context to go on; the others stop where it ends.
        room = self.context - (0 if self.flavour == "ollama" else len(tokens))
        room = min(room, chat.body.get("max_tokens") or room)
        written = tokenize(reply.text or "")
        if len(written) > room:
            written, reply = written[:room], Reply("".join(written[:room]), "length")
        usage = {"prompt_tokens": len(tokens), "completion_tokens": len(written)}
        usage["total_tokens"] = len(tokens) + len(written)
        if self.flavour != "ollama":
            usage["prompt_tokens_details"] = {"cached_tokens": chat.cached_tokens}
        if chat.body.get("stream"):
            return _streamed(chat, written, reply.finish_reason, usage)
        message = {"role": "assistant", "content": reply.text}
        choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
        return {"model": chat.body["model"], "choices": [choice], "usage": usage}

    def _admit(self, chat: Chat) -> list[str]:
        """The tokens that the model gets to read."""
        name, limit = chat.body["model"], self.context
        if self.flavour != "llamacpp" and name.removesuffix(":latest") not in self.names:
            raise error(404, f"The model `{name}` does not exist.", "NotFoundError")
        chat.thinks = thinks(self.flavour, self.family, chat.body)
        tokens = _templated(chat.body["messages"])
        if self.flavour == "vllm" and (wanted := chat.body.get("max_tokens", 0)) > limit:
            raise error(400, f"max_tokens={wanted} cannot be greater than max_model_len={limit}.")
        if len(tokens) <= limit:
            return tokens
        if self.flavour not in ("llamacpp", "ollama"):
            raise error(
                400,
                f"This model's maximum context length is {limit} tokens. However, your prompt "
                f"contains at least {limit + 1} input tokens.",
            )
        if self.flavour == "llamacpp":
            raise error(
                400,
                f"request ({len(tokens)} tokens) exceeds the available context size "
                f"({limit} tokens), try increasing it",
                "exceed_context_size_error",
            )
        chat.prompt = "".join(tokens[-limit:])
        return tokens[-limit:]

    def _cache(self, tokens: list[str]) -> int:
        """How many tokens were cached: whole blocks, each known by all that precedes it."""
        cached = prefix = 0
        for end in range(BLOCK, len(tokens), BLOCK):
            prefix = hash((prefix, *tokens[end - BLOCK : end]))
            cached += BLOCK * (prefix in self._blocks)
            self._blocks.add(prefix)
        return cached


def _streamed(chat: Chat, tokens: list[str], finish_reason: str, usage: dict) -> Response:
    """The usage comes last, in a chunk with no choices, and only if it was asked for."""
    parts = ("".join(tokens[start : start + BLOCK]) for start in range(0, len(tokens), BLOCK))
    deltas = [{"role": "assistant", "content": ""}, *({"content": part} for part in parts)]
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices.append({"index": 0, "delta": {}, "finish_reason": finish_reason})
    chunks = [{"choices": [choice]} for choice in choices]
    if chat.body.get("stream_options", {}).get("include_usage"):
        chunks.append({"choices": [], "usage": usage})
    events = "".join(f"data: {data}\n\n" for data in (*map(json.dumps, chunks), "[DONE]"))
    return Response(events.encode(), headers={"Content-Type": "text/event-stream"})
