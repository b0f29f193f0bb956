"""Each layer's standards and curated comments, as rules of the playbook."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath

from cr_core.curated.comment import comment_fields
from cr_core.curated.rows import read_rows
from cr_core.errors import UsageError
from cr_core.files.io import decode
from cr_core.hashing import digest
from cr_core.playbook.directives import directives, languages_of_comment, languages_of_file
from cr_core.playbook.rule import Occasion, PlaybookRule
from cr_core.policy.layer import GUIDE_FILE
from cr_core.secrets import redact
from cr_job.team.layers import Level, Team

KEPT_FILES = 128  # parsed ones, for a process that reviews many merge requests


@dataclass(frozen=True)
class WrittenFile:
    name: str
    rules: tuple[PlaybookRule, ...]
    text: str = ""  # of a standard that holds for every language

    @property
    def digest(self) -> str:
        """Without its link, which changes with each commit to the policy."""
        return digest(self.text, *(r.model_dump_json(exclude={"sources"}) for r in self.rules))


def written_files(team: Team) -> list[WrittenFile]:
    """The nearest layer's first."""
    files = []
    for level in reversed(team.levels):
        layer = level.layer
        for parse, contents in (
            (_standard, _standards(level)),
            (_comments, layer.files_in("comments")),
        ):
            files += [
                parse(layer.name_of(path), path, layer.url_of(path), content)
                for path, content in contents.items()
            ]
    return files


def _standards(level: Level) -> dict[str, bytes]:
    """A repository's own guides are read by guidelines.py, since they may be in any folder."""
    layer, files = level.layer, level.layer.files_in("standards")
    named = level.own.guidelines if "guidelines" in level.own.written() else []
    for path in (GUIDE_FILE, *named) if layer.is_policy else ():
        if (content := layer.tree.read_bytes(layer.folder + path)) is not None:
            files[path] = content
    return files


@lru_cache(KEPT_FILES)
def _standard(name: str, path: str, url: str | None, content: bytes) -> WrittenFile:
    # Text that was pasted from a wiki has no-break spaces, with which a list is not a list.
    text = "\n".join(redact(decode(content, name)).replace("\xa0", " ").splitlines()).strip()
    languages = languages_of_file(path)
    rules = (
        PlaybookRule(
            id=digest(name, one.text)[:8],
            kind="standard",
            text=one.text,
            languages=one.languages or languages,
            sources=(Occasion(title=name, url=url),),
        )
        for one in directives(text, [PurePosixPath(path).name])
    )
    return WrittenFile(name, tuple(rules), "" if languages else text)


@lru_cache(KEPT_FILES)
def _comments(name: str, path: str, url: str | None, content: bytes) -> WrittenFile:
    rules: dict[str, PlaybookRule] = {}
    for place, fields in _rows(name, content):
        rule = PlaybookRule(
            id=digest(name, fields.get("id") or (fields["comment"], fields.get("code")))[:8],
            kind="seed",
            text=redact(fields["comment"]).strip(),
            code=redact(fields.get("code", "")),
            fix=redact(fields.get("fix", "")),
            severity=fields["severity"],
            languages=languages_of_comment(fields["language"].lower(), path),
            sources=(Occasion(title=name, url=url),),
        )
        if rules.setdefault(rule.id, rule) != rule:
            raise UsageError(f"{place}: repeats a row with other values; give each its own id")
    return WrittenFile(name, tuple(rules.values()))


def _rows(name: str, content: bytes) -> Iterator[tuple[str, dict[str, str]]]:
    for row in read_rows(Path(name), content):
        try:
            fields = comment_fields(row)
        except ValueError as error:
            raise UsageError(f"{row.place}: {error}") from None
        if "project" in fields:
            raise UsageError(
                f"{row.place}: `project` is not read here; put the row in the policy's "
                "groups/<project path>/comments/"
            )
        yield row.place, fields
