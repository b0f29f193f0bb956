"""A rule, as it is written in a rules file."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from cr_core.comments.markers import Severity
from cr_core.secrets import redact
from cr_core.text.globs import matches
from cr_core.text.languages import LANGUAGE_NAMED
from cr_job.domain.review import Category
from cr_job.team.config import Globs, Lowered, TeamFile, Words, nearest
from cr_job.text import components
from cr_job.text.code import FileCode
from cr_job.text.path_kinds import is_test
from cr_job.text.syntax import EXTENSIONS

MAX_URL_CHARS = 1000
# The languages that a rule may name, each with the suffixes of the files that can hold it.
SUFFIXES = EXTENSIONS | {
    "c": (*EXTENSIONS["c"], ".h"),
    "python": (*EXTENSIONS["python"], ".ipynb"),
    "javascript": (*EXTENSIONS["javascript"], *components.SUFFIXES),
    "typescript": (*EXTENSIONS["typescript"], ".tsx", *components.SUFFIXES),
    "tsx": (".tsx", *components.SUFFIXES),
    "vue": (".vue",),
    "svelte": (".svelte",),
    "mybatis": (".xml",),
}


def _in_team_language(value: Any, info: ValidationInfo) -> Any:
    """Text may be given once, as a list of sentences, or as {en: ..., zh: ...}."""
    if isinstance(value, dict) and value:
        wanted = re.split("[-_]", (info.context or {}).get("language", "en"))[0]
        if not all(re.fullmatch("[a-z]{2,3}", str(key)) for key in value):
            raise ValueError("put text that holds `: ` in quotes")
        value = value.get(wanted) or value.get("en") or next(iter(value.values()))
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "; ".join(value)
    return value.strip() if isinstance(value, str) else value


def _known_languages(names: list[str]) -> list[str]:
    languages = []
    for name in " ".join(names).lower().replace(",", " ").split():
        language = LANGUAGE_NAMED.get(name, name)
        if language not in SUFFIXES:
            raise ValueError(f"unknown language `{name}`; {nearest(name, SUFFIXES)}")
        languages.append(language)
    return languages


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _valid_id(text: str) -> str:
    if not re.fullmatch(r"[\w./-]{1,100}", text := text.strip()):
        raise ValueError("use up to 100 letters, digits and the signs - _ . /")
    return text


def _web_address(text: str) -> str:
    parts = urlsplit(url := text.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("give a whole address that starts with https:// or http://")
    if len(url) > MAX_URL_CHARS or not url.isprintable() or re.search(r'[\s<>"\\]', url):
        raise ValueError("give one address, as a browser copies it; write a space as %20")
    if "@" in parts.netloc or redact(url) != url:
        raise ValueError("it holds a user name or a secret, and would be posted")
    return parts.geturl()


Text = Annotated[str, BeforeValidator(_in_team_language)]
# A YAML block ends in a line break that its author does not mean.
Code = Annotated[str, AfterValidator(lambda text: text.removesuffix("\n"))]
Detector = Literal["ast", "regex", "model"]


class Examples(TeamFile):
    bad: Words = Field([])
    good: Words = Field([])
    fixed: Words = Field([])  # what the rewrite makes of the first bad examples
    path: str = ""  # the file that they stand for, where its language cannot be guessed


class Flow(TeamFile):
    """Where a match's text must come from. Each field is an ast-grep rule."""

    source: dict[str, Any] = Field(min_length=1)
    carrier: dict[str, Any] = Field({})  # hands on the text of its parts
    assignment: dict[str, Any]  # gives $TARGET the text of $TEXT, or, without one, harmless text
    check: dict[str, Any] = Field({})  # makes each source in it harmless from there on
    function: dict[str, Any] = Field(min_length=1)  # has variables of its own


class RuleDefinition(TeamFile):
    id: Annotated[str, AfterValidator(_valid_id)]
    severity: Annotated[Severity, Lowered]
    message: Annotated[Text, Field(min_length=1)]
    title: Text = ""
    description: Text = ""
    category: Annotated[Category, Lowered] = "bug"
    language: Annotated[Words, AfterValidator(_known_languages)] = Field([])
    paths: Globs = Field([])
    exclude: Globs = Field([])
    skip_tests: bool = False
    exceptions: Text = ""
    url: Annotated[Text, AfterValidator(_web_address)] = ""  # the page that explains it
    locked: bool = False

    regex: Annotated[Code, Field(min_length=1)] | None = None
    pattern: Words = Field([])
    rule: dict[str, Any] = Field({})
    constraints: dict[str, dict[str, Any]] = Field({})
    utils: dict[str, dict[str, Any]] = Field({})
    flow: Flow | None = None
    trigger: Code | None = None
    unless: Code | None = None
    max_per_file: int = Field(500, ge=1, le=500)  # the last finding counts the rest
    model: str | None = None

    fix: Text = ""
    rewrite: Annotated[list[Code], BeforeValidator(_listed)] = Field([])  # one, or one a pattern
    examples: Examples = Field(default_factory=Examples)

    @model_validator(mode="before")
    @classmethod
    def _no_blank_detector(cls, data: Any) -> Any:
        # `regex: #TODO` is a YAML comment, and would quietly make this a model rule.
        for key, value in data.items() if isinstance(data, dict) else ():
            if str(key).lower() in ("regex", "pattern", "rule") and not value:
                raise ValueError(f"`{key}` is empty; put a value that starts with # in quotes")
        return data

    @model_validator(mode="after")
    def _fields_agree(self) -> Self:
        if self.regex and (self.pattern or self.rule):
            raise ValueError("give `regex` or `pattern`, not both; `constraints` can hold a regex")
        if len(self.rewrite) > 1 and len(self.rewrite) != len(self.pattern):
            raise ValueError("give one `rewrite`, or one for each pattern")
        if self.flow and not re.search(r"\$TARGET\b", str([self.flow.assignment, self.utils])):
            raise ValueError("the flow's `assignment` must call its variable $TARGET")
        only_for = {
            "constraints": ["ast"],
            "utils": ["ast"],
            "flow": ["ast"],
            "trigger": ["ast", "regex"],
            "unless": ["ast", "regex"],
            "rewrite": ["ast", "regex"],
            "model": ["model"],
        }
        for name, detectors in only_for.items():
            if name in self.model_fields_set and self.detector not in detectors:
                raise ValueError(f"`{name}` has no meaning in this {self.detector} rule")
        return self

    @property
    def detector(self) -> Detector:
        return "ast" if self.pattern or self.rule else "regex" if self.regex else "model"


class Rule(RuleDefinition):
    origin: str = ""  # the name of its file, or "" for a pack's rule
    origin_url: str | None = None
    pack: str = ""

    @classmethod
    def of(cls, definition: RuleDefinition, origin: str = "", pack: str = "") -> "Rule":
        fields = dict(definition)
        if definition.severity == "low" and "category" not in definition.model_fields_set:
            fields["category"] = "convention"
        return cls.model_construct(**fields, origin=origin, pack=pack)

    @property
    def source(self) -> str:
        return self.origin or f"{self.pack} pack"

    def applies_to(self, path: str) -> bool:
        if path.startswith(".review/") and not self.paths:  # rules and accepted.md quote faults
            return False
        if self.language and not self._is_in_language(path):
            return False
        if self.paths and not matches(self.paths, path):
            return False
        if self.skip_tests and is_test(path):
            return False
        return not (self.exclude and matches(self.exclude, path))

    def _is_in_language(self, path: str) -> bool:
        return any(path.lower().endswith(SUFFIXES[language]) for language in self.language)

    def text_seen(self, path: str, text: str, code: FileCode) -> str | None:
        """What its detector reads of a file that it applies to. None if that is other code."""
        if not self.language or path.lower().endswith(_whole_files(self.language)):
            return text if self.regex else code.text
        return None if code.names and set(code.names).isdisjoint(self.language) else code.text


def _whole_files(languages: list[str]) -> tuple[str, ...]:
    return tuple(suffix for suffix in components.SUFFIXES if suffix[1:] in languages)
