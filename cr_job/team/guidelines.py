"""AGENTS.md, CONTRIBUTING.md and their like: their directives are rules for their own folder."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from cr_core.git.trees import Tree
from cr_core.hashing import digest
from cr_core.llm.prompt import estimate_tokens
from cr_core.playbook.directives import directives, is_about_process
from cr_core.playbook.rule import Occasion, PlaybookRule
from cr_core.secrets import redact
from cr_core.secrets.files import holds_secrets
from cr_job.domain.change import Change
from cr_job.team.config import Config, read_team_file
from cr_job.team.standards import WrittenFile


def read_guidelines(policy: Tree, config: Config, changed: Iterable[str]) -> dict[str, str]:
    """By path. A plain file name is also looked for in each folder above a changed file."""
    folders = sorted({folder for path in changed for folder in PurePosixPath(path).parents})
    nested = (
        str(folder / name) for folder in folders for name in config.guidelines if "/" not in name
    )
    paths = [
        path for path in dict.fromkeys((*config.guidelines, *nested)) if not holds_secrets(path)
    ]
    policy.preload(paths)
    texts = {path: redact(read_team_file(policy, path) or "") for path in paths}
    return {
        path: text.replace("\r\n", "\n").strip() for path, text in texts.items() if text.strip()
    }


def background(
    guidelines: dict[str, str], standards: Sequence[WrittenFile], config: Config, tokens: int
) -> list[tuple[str, str]]:
    """For the finder: the files that fit whole and are mostly about code, the nearest first."""
    found = []
    own = [(name, guidelines[name]) for name in config.guidelines if name in guidelines]
    for path, text in (*own, *((one.name, one.text) for one in standards if one.text)):
        is_about_code = sum(map(is_about_process, text.split("\n\n"))) <= 1
        if is_about_code and estimate_tokens(text) <= tokens:
            found.append((path, text))
            tokens -= estimate_tokens(text)
    return found


def guideline_rules(
    guidelines: dict[str, str], config: Config, change: Change
) -> list[PlaybookRule]:
    rules = []
    for path, text in guidelines.items():
        folder = re.sub(r"[\\*?\[]", r"\\\g<0>", str(PurePosixPath(path).parent))
        url = f"{change.repository_url}/{path}" if change.repository_url else None
        rules += [
            PlaybookRule(
                id=digest(path, one.text)[:8],
                kind="guideline",
                text=one.text,
                languages=one.languages,
                paths=() if path in config.guidelines else (f"/{folder}/",),
                sources=(Occasion(title=path, url=url),),
            )
            for one in directives(text, [PurePosixPath(path).name])
        ]
    return rules
