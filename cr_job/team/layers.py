"""The settings of one review: the company's, each group's, the repository's, then the flags."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cr_core.git.trees import Tree
from cr_core.policy.layer import CONFIG_FILES, Layer
from cr_job.domain.change import Change
from cr_job.domain.options import Options
from cr_job.team.config import Config, LayerConfig, read_config
from cr_job.text.wording import Wording

_FLAGS = ("depth", "fail_on", "min_confidence")
_GLOBS = ("exclude", "include", "release_branches")  # in these, `!` has its .gitignore meaning


class Level(NamedTuple):
    """A layer, with the settings as they stand once it has had its say."""

    layer: Layer
    file: str  # the name of its config.yml
    own: LayerConfig  # less what it may not change
    config: Config


class Refusal(NamedTuple):
    """An attempt to change what is locked."""

    where: str
    name: str
    locked_by: str

    def text(self, language: str) -> str:
        return Wording(language)("locked", where=self.where, name=self.name, by=self.locked_by)


@dataclass(frozen=True)
class Team:
    levels: tuple[Level, ...]  # the company's first, and the repository's last
    config: Config
    origins: dict[str, list[str]]  # by setting; none for a default
    locked_by: dict[str, str]  # by setting
    refusals: tuple[Refusal, ...]

    @property
    def has_policy(self) -> bool:
        return self.levels[0].layer.is_policy

    @classmethod
    def of(cls, change: Change, options: Options | None = None) -> "Team":
        own = Layer(change.policy, tree_url=change.repository_url)
        return cls.merged((*change.layers, own), options)

    @classmethod
    def with_config(cls, tree: Tree, config: Config) -> "Team":
        """A repository with no policy, as if this were its config.yml."""
        layer, own = Layer(tree), LayerConfig.model_construct(**dict(config))
        return cls((Level(layer, layer.name_of(CONFIG_FILES[0]), own, config),), config, {}, {}, ())

    @classmethod
    def merged(cls, layers: Sequence[Layer], options: Options | None = None) -> "Team":
        merge, levels = _Merge(), []
        for layer in layers:
            file, own = read_config(layer)
            given = {name: getattr(own, name) for name in own.written()}
            allowed = {name: value for name, value in given.items() if merge.set(name, value, file)}
            own = LayerConfig.model_construct(**allowed, locked=own.locked)
            for name in own.locked_settings():
                merge.locked_by.setdefault(name, file)
            levels.append(Level(layer, file, own, merge.config))
        for name in _FLAGS:
            if (value := getattr(options, name, None)) is not None:
                merge.set(name, value, f"--{name.replace('_', '-')}")
        return cls(tuple(levels), merge.config, merge.origins, merge.locked_by, (*merge.refusals,))


class _Merge:
    def __init__(self) -> None:
        self.config = Config()
        self.origins: dict[str, list[str]] = {}
        self.locked_by: dict[str, str] = {}
        self.refusals: list[Refusal] = []

    def set(self, name: str, value: Any, where: str) -> bool:
        """A list adds to the one above it, unless it is empty. Any other value replaces."""
        before, origins = getattr(self.config, name), [where]
        if isinstance(value, list) and value:
            origins = [*self.origins.get(name, ()), where]
            above = before if name in self.origins else []
            value = [*above, *value] if name in _GLOBS else list(_joined(above, value))
        if locker := self.locked_by.get(name):
            if set(value) != set(before) if isinstance(value, list) else value != before:
                self.refusals.append(Refusal(where, name, locker))
            return False
        self.config, self.origins[name] = self.config.model_copy(update={name: value}), origins
        return True


def _joined(above: Sequence[str], names: Sequence[str]) -> Iterator[str]:
    """`!name` takes a name out."""
    removed = {name[1:].strip().lower() for name in names if name.startswith("!")}
    for name in dict.fromkeys((*above, *names)):
        if not name.startswith("!") and name.lower() not in removed:
            yield name
