"""The parts of CONTRIBUTING.md and its like that bear on code."""

import re

from cr_core.git.trees import Tree
from cr_core.llm.prompt import estimate_tokens
from cr_core.secrets import redact
from cr_core.secrets.files import holds_secrets
from cr_job.team.config import Config, read_team_file
from cr_job.text.token_limits import within

_DIRECTIVE = re.compile(
    r"\b(?:must|should|never|always|avoid|prefer|do not|don't|use|required?)\b"
    r"|必须|禁止|不得|不要|应该|应当|避免|优先|使用",
    re.IGNORECASE,
)
_PROCESS = re.compile(
    r"\b(?:commit messages?|pull requests?|merge requests?|[MP]Rs?|issues?|forks?|install\w*|CLA"
    r"|licen[cs]\w+|conduct|releases?|running|set ?up|agents?|AI|LLMs?|contribut\w+|commands"
    r"|(?:bug|security) reports?|git|submitting)\b|提交信息|安装|许可|发布",
    re.IGNORECASE,
)


def load_guidelines(policy: Tree, config: Config, tokens: int) -> list[tuple[str, str]]:
    """Each file whole if it fits and is mostly about code, else its directives about code."""
    names = [name for name in config.guidelines if not holds_secrets(name)]
    policy.preload(names)
    found = []
    for name in names:
        text = redact(read_team_file(policy, name) or "").replace("\r\n", "\n").strip()
        paragraphs = text.split("\n\n")
        on_process = [paragraph for paragraph in paragraphs if _PROCESS.search(paragraph)]
        is_about_process = len(on_process) > max(1, len(paragraphs) / 2)
        if is_about_process or estimate_tokens(text) > tokens:
            text = "\n".join(within(tokens, _directives(text)))
        if text:
            found.append((name, text))
            tokens -= estimate_tokens(text)
    return found


def _directives(text: str) -> list[str]:
    kept, heading = [], ""
    prose = re.sub(r"(?ms)^```.*?^```", "", text)
    for block in re.split(r"\n\s*\n|\n(?=#|\s*(?:[-*]|\d+\.) )|(?<=[=~-]{4})\n", prose):
        first, _, rest = block.strip().partition("\n")
        if first.startswith("#") or re.fullmatch(r"[=~-]{4,}", rest):
            heading, block = first, rest
        is_lead_in = block.rstrip("* \n").endswith((":", "："))  # of code, which is left out
        is_about_process = _PROCESS.search(f"{heading} {block}")
        if _DIRECTIVE.search(block) and not (is_lead_in or is_about_process):
            kept.append(" ".join(block.split()))
    return kept
