"""Team settings: .review/config.yml. It can name no endpoint and run no code."""

import json
import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import Annotated, Any
from unicodedata import normalize

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from cr_core.errors import UsageError, explain
from cr_core.files.io import decode, parse_yaml
from cr_core.git.trees import Tree
from cr_core.policy.layer import CONFIG_FILES, OWN_FOLDER, Layer
from cr_core.text.globs import valid_globs
from cr_job.domain.options import Depth, FailOn, Options

CONFIG_PATHS = tuple(OWN_FOLDER + name for name in CONFIG_FILES)


def _split_names(texts: list[str]) -> list[str]:
    names = (name.strip() for text in texts for name in re.split(r"[,;，；、\n]", text))
    return [name for name in names if name]


def _listed_globs(value: Any) -> Any:
    """Outside a list, `docs build` may be one folder or two."""
    if not isinstance(value, str):
        return value
    for glob in valid_globs([value]):
        if re.search(r"(?<!\\)\s", glob):
            raise ValueError(f"`{glob}` may be one pattern or several; write a list: [a, b]")
    return [value]


Lowered = BeforeValidator(
    lambda value: normalize("NFKC", value).strip().lower() if isinstance(value, str) else value
)
Words = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
Names = Annotated[Words, AfterValidator(_split_names)]
Globs = Annotated[list[str], BeforeValidator(_listed_globs), AfterValidator(valid_globs)]


def nearest(name: str, known: Collection[str]) -> str:
    """The end of a message about an unknown name."""
    close = get_close_matches(name, known, n=1)
    return f"did you mean `{close[0]}`?" if close else f"known: {', '.join(sorted(known))}"


def _key(name: object) -> str:
    return str(name).strip().lower().replace("-", "_")


class TeamFile(BaseModel):
    """A mapping that people type: case and hyphens in keys do not matter, unknown keys do."""

    model_config = ConfigDict(frozen=True, defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            raise ValueError("expected `name: value` lines")
        tidy = {_key(key): value for key, value in data.items()}
        for key in tidy:
            if key not in cls.model_fields:
                raise ValueError(f"unknown setting `{key}`; {nearest(key, cls.model_fields)}")
        return {key: value for key, value in tidy.items() if value is not None}


class Config(TeamFile):
    language: Annotated[str, Lowered] = Field(
        "en", max_length=40, description="The language of comments, such as en or zh."
    )
    description: str = Field("", description="What the project is, in a few sentences.")
    depth: Annotated[Depth, Lowered] = Field("standard", description="fast, standard or deep.")
    fail_on: Annotated[FailOn, Lowered] = Field(
        "never", description="The least severity that fails the job; --fail-on overrides it."
    )
    min_confidence: float = Field(
        0.7, ge=0, le=1, description="Findings that the verifier is less sure of are held back."
    )
    max_comments: int = Field(10, ge=0, description="Open inline threads on one MR, at most.")
    max_convention_comments: int = Field(
        3, ge=0, description="How many of those may be about conventions. Defects go first."
    )
    exclude: Globs = Field([], description="Files not to review, written as in .gitignore.")
    include: Globs = Field(
        [], description="Files to review though they look generated or vendored."
    )
    packs: Names = Field(["default"], description="Shipped rule packs: default, risks, payments.")
    disable_rules: Names = Field([], description="Ids of rules to switch off.")
    safe_calls: Names = Field(
        [], description="Functions known to be safe: model findings on a call to one are held back."
    )
    guidelines: Names = Field(
        ["AGENTS.md", "CONTRIBUTING.md"], description="Files whose guidance the model is shown."
    )
    release_branches: Globs = Field(
        ["release/*", "release-*", "hotfix/*", "*-stable"],
        description="Target branches on which only serious faults get a suggested fix.",
    )
    overview: bool = Field(
        True, description="Whether the summary says what the change does. Not at fast depth."
    )
    review_drafts: bool = Field(
        False, description="Whether draft MRs are reviewed. With a gate they always are."
    )
    skip_label: str = Field("skip-review", description="An MR with this label is not reviewed.")


def _listed_locks(value: Any) -> Any:
    """A rule says `locked: true`, so people try that here."""
    if isinstance(value, bool | dict):
        raise ValueError("list the names of settings and rules, as in `locked: [fail_on]`")
    return value


class LayerConfig(Config):
    """One config.yml."""

    # Settings and ids of rules, which no lower layer may change.
    locked: Annotated[Names, BeforeValidator(_listed_locks)] = []

    def written(self) -> list[str]:
        return [name for name in Config.model_fields if name in self.model_fields_set]

    def locked_settings(self) -> list[str]:
        return [name for name in map(_key, self.locked) if name in Config.model_fields]

    def locked_rules(self) -> list[str]:
        return [name.lower() for name in self.locked if _key(name) not in Config.model_fields]


def commented_defaults() -> str:
    """A config.yml that explains every setting and changes none."""
    blocks = (
        f"# {field.description}\n# {name}: {json.dumps(field.default)}\n"
        for name, field in Config.model_fields.items()
    )
    header = "# Read from a merge request's target branch. Each value shown is the default.\n"
    return "\n".join((header, *blocks))


def read_team_file(tree: Tree, path: str) -> str | None:
    content = tree.read_bytes(path)
    return None if content is None else decode(content, path)


def read_config(layer: Layer) -> tuple[str, LayerConfig]:
    """With the file's name, whether or not the layer has one."""
    for path in CONFIG_FILES:
        if (text := layer.read(path)) is not None:
            name = layer.name_of(path)
            try:
                return name, LayerConfig.model_validate(parse_yaml(text, name) or {})
            except ValidationError as error:
                raise UsageError(f"{name}: {explain(error)}") from None
    return layer.name_of(CONFIG_FILES[0]), LayerConfig()


def wants_overview(config: Config, options: Options) -> bool:
    return options.use_model and options.overview and config.overview and config.depth != "fast"
