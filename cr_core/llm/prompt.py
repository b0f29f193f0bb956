"""What is sent to a model and what comes back, apart from how it travels."""

import json
import re
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from pydantic import BaseModel

from cr_core.secrets import redact

# Servers read these as turn boundaries even inside a message. A zero-width space breaks them.
_CONTROL_TOKEN = re.compile(
    r"<(?=[|｜]|\w{1,40}\|>|/?(?:s|think|tool_call|tool_response|bos|eos|sop|SYS|seed:\w{1,40}"
    r"|(?:start|end)_of_\w{1,40}|(?:SPECIAL|extra_id)_\d{1,4})>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|THINK|TOOL_CALLS|TOOL_RESULTS|AVAILABLE_TOOLS|gMASK)\])"
)
_BREAK = "\u200b"


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str

    @cached_property
    def messages(self) -> list[dict[str, str]]:
        """The only form that is sent: without secrets, and with control tokens defused."""
        return [
            {"role": role, "content": _defuse(redact(_well_formed(text)))}
            for role, text in (("system", self.system), ("user", self.user))
        ]

    @property
    def fewest_tokens(self) -> int:
        """No tokenizer fits two words, or five Chinese characters, into one token."""
        sent = "\n".join(message["content"] for message in self.messages)
        return len(re.findall(r"[A-Za-z]+|[0-9]+|[\u4e00-\u9fff]{4}", sent))

    @property
    def most_tokens(self) -> int:
        """A generous estimate, for servers that cannot count."""
        return estimate_tokens(self.system + self.user) * 5 // 4 + 32


def _well_formed(text: str) -> str:
    """A lone surrogate is valid in JSON and in a file's name, and nowhere else."""
    return text.encode(errors="replace").decode()


def _defuse(text: str) -> str:
    return _CONTROL_TOKEN.sub(rf"\g<0>{_BREAK}", text)


def estimate_tokens(text: str) -> int:
    """Code runs at three to four bytes a token, and Chinese at about a character."""
    return len(text.encode(errors="replace")) // 3 + 1


def read_answer(content: str) -> Any:
    """The one whole JSON object in a reply, after any reasoning and among any prose."""
    content = content.strip()
    if not content.startswith("{"):
        if content.startswith("<think>") and "</think>" not in content:
            raise ValueError("the reply never left its reasoning")
        content = content.split("</think>", 1)[-1]
    decoder, objects, position = json.JSONDecoder(strict=False, object_pairs_hook=_fields), [], 0
    while opening := re.compile(r'\{\s*"').search(content, position):
        try:
            value, position = decoder.raw_decode(content, opening.start())
        except (json.JSONDecodeError, RecursionError):
            raise ValueError("the reply's JSON is not whole") from None
        objects.append(value)
    if not objects or any(other != objects[0] for other in objects):
        raise ValueError("the reply holds no JSON object with content, or several")
    text = _well_formed(json.dumps(objects[0], ensure_ascii=False))
    return json.loads(re.sub(rf"(?<=[<\[]){_BREAK}", "", text))


def _fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if any(fields[name] != value for name, value in pairs):
        raise ValueError("the reply gives one field two values")
    return fields


@cache
def answer_schema(shape: type[BaseModel]) -> dict[str, Any]:
    """The shape's schema with every field required, so that the model cannot skip one."""

    def tighten(node: Any) -> Any:
        if isinstance(node, list):
            return [tighten(item) for item in node]
        if not isinstance(node, dict):
            return node
        noise = ("title", "default", "description")
        tight = {key: tighten(value) for key, value in node.items() if key not in noise}
        if node.get("type") == "object":
            fields = {name: tighten(field) for name, field in node["properties"].items()}
            tight |= {"properties": fields, "required": list(fields), "additionalProperties": False}
        return tight

    schema: dict[str, Any] = tighten(shape.model_json_schema())
    return schema
