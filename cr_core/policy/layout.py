"""A policy's files as layers: the company's at the top, and each group's under `groups/`."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from itertools import takewhile
from pathlib import PurePosixPath

from cr_core.errors import UsageError
from cr_core.files.encoding import as_text
from cr_core.git.trees import Tree
from cr_core.policy.layer import (
    ACCEPTED_FILE,
    CONFIG_FILES,
    GUIDE_FILE,
    OWN_FOLDER,
    SUFFIXES,
    Layer,
    belongs_in,
)

GROUPS = "groups"
_FILES = (*CONFIG_FILES, ACCEPTED_FILE, GUIDE_FILE)
_NAMES = {name.lower(): name for name in (*_FILES, *SUFFIXES, GROUPS)}
_NEAR = 0.75
_GROUP_NAME = re.compile(r"@?\w[\w.-]*", re.ASCII)
_SAYS_SOMETHING = re.compile(r"(?:^|\r)[ \t]*(?!#|---|\[\]|\{\})[^\s\ufeff]", re.MULTILINE)
# They come along with a wiki's export, or with a folder that Windows has shown.
_COMPANION = re.compile(
    r"(?i)\.(?:png|jpe?g|gif|svg|webp|bmp)$|(?:^|/)(?:thumbs\.db|desktop\.ini)$"
)
_LAYOUT = "config.yml, accepted.md, AGENTS.md, rules/, standards/ and comments/"


class _MemoryTree(Tree):
    def __init__(self, files: Mapping[str, bytes]) -> None:
        super().__init__()
        self._files = files

    def _load(self, paths: Sequence[str]) -> dict[str, bytes]:
        return {path: self._files[path] for path in paths if path in self._files}

    def files_under(self, folder: str) -> list[str]:
        return sorted(path for path in self._files if not folder or path.startswith(f"{folder}/"))


class Layout:
    """It does not change, so threads may share it. The company is the group with an empty path."""

    def __init__(self, name: str, files: Mapping[str, bytes], url: str | None) -> None:
        # The policy's project may have a `.review/` for its own merge requests.
        self.has_own_folder = any(path.startswith(OWN_FOLDER) for path in files)
        files = {path: files[path] for path in files if not path.startswith(OWN_FOLDER)}
        self._files, self._url = files, url
        self.folders = {"": ""}  # by the group's path in lower case, as GitLab compares paths
        self._faults: dict[str, list[str]] = defaultdict(list)  # likewise
        used = [path for path in sorted(files) if self._place(path)]
        # Prose that reviews read only if its layer's `guidelines` setting names it.
        self.other_prose = [path for path in sorted(files.keys() - set(used)) if _is_prose(path)]
        if not (self._faults or any(_SAYS_SOMETHING.search(as_text(files[p])) for p in used)):
            raise UsageError(
                f"the policy {name} is empty: it has no setting, rule, standard or comment. Put "
                f"{_LAYOUT} at its top, not in a .review folder"
            )

    def layers_for(self, project: str) -> tuple[Layer, ...]:
        """The company's first. A fault in another group's folder does not matter here."""
        if faults := [fault for g in _groups_of(project) for fault in self._faults.get(g, ())]:
            raise UsageError("\n".join(faults[:20]))
        return self.unchecked_layers_for(project)

    def unchecked_layers_for(self, project: str) -> tuple[Layer, ...]:
        tree, groups = _MemoryTree(self._files), _groups_of(project)
        return tuple(Layer(tree, self.folders[g], self._url) for g in groups if g in self.folders)

    @property
    def groups(self) -> list[str]:
        return sorted({*self.folders, *self._faults})

    def _place(self, path: str) -> bool:
        """Whether reviews use the file. One that seems meant to be used, and is not, is a fault."""
        names, inside = _split(path)
        folder = "".join(f"{name}/" for name in (GROUPS, *names)) if names else ""
        valid = [name.removeprefix("@").lower() for name in takewhile(_GROUP_NAME.fullmatch, names)]
        group = "/".join(valid)
        first, _, rest = inside.partition("/")
        is_used = belongs_in(first, rest) if rest and first in SUFFIXES else inside in _FILES
        if fault := self._fault(path, is_used):
            # It may be a subgroup's folder, or a mistyped `rules/` of the group above.
            is_unsure = not is_used and valid[1:] and _near(valid[-1])
            self._faults[group.rpartition("/")[0] if is_unsure else group].append(
                f"policy:{path}: {fault}"
            )
        elif is_used and (other := self.folders.setdefault(group, folder)) != folder:
            self._faults[group].append(f"policy:{path}: {other} is this group's folder too")
        return is_used

    def _fault(self, path: str, is_used: bool) -> str | None:
        names, inside = _split(path)
        file, first = PurePosixPath(inside), inside.partition("/")[0]
        if not is_used and (file.stem.lower().startswith("readme") or _COMPANION.search(inside)):
            return None
        if wrong := next((name for name in names if not _GROUP_NAME.fullmatch(name)), None):
            return f"`{wrong}` cannot be part of a group's path; write it as in the group's URL"
        if names and first in SUFFIXES and inside.removeprefix(f"{first}/") in CONFIG_FILES:
            return f"for a subgroup or project `{first}`, name the folder @{first}; or rename it"
        if inside == CONFIG_FILES[1] and path.removesuffix("aml") + "ml" in self._files:
            return "config.yml is beside it; keep one of them"
        if is_used:
            is_blank = not as_text(self._files[path]).strip("\ufeff \t\r\n")
            return (
                "it is empty; fill it or delete it"
                if is_blank and inside != ACCEPTED_FILE
                else None
            )
        if first in SUFFIXES:
            return f"{first}/ holds only files that end in {', '.join(SUFFIXES[first])}"
        if first == GROUPS:
            return "it belongs in a group's folder, as in groups/<group path>/config.yml"
        near = _near(first) or (_near(names[-1]) if names[1:] else None)
        # `guidelines` may name a STANDARDS.md.
        if near and not (_is_prose(inside) and first == inside and _near(first) in SUFFIXES):
            return f"reviews would not read it; did you mean `{near}`?"
        is_data = file.suffix.lower() in (".yml", ".yaml", ".csv", ".xlsx")
        if is_data or (names and not _is_prose(inside)):
            return f"reviews would not read it; they read {_LAYOUT}, also in groups/<group path>/"
        return None


def _groups_of(project: str) -> list[str]:
    parts = project.strip("/").lower().split("/")
    return list(dict.fromkeys("/".join(parts[:depth]) for depth in range(len(parts) + 1)))


def _split(path: str) -> tuple[list[str], str]:
    """The folders that name the file's group, and its path inside that layer."""
    parts = path.split("/")
    if parts[0] != GROUPS or len(parts) < 3:
        return [], path
    end = next((at for at in range(2, len(parts) - 1) if parts[at] in SUFFIXES), len(parts) - 1)
    return parts[1:end], "/".join(parts[end:])


def _is_prose(path: str) -> bool:
    return belongs_in("standards", path)


def _near(name: str) -> str | None:
    close = get_close_matches(name.lower(), _NAMES, n=1, cutoff=_NEAR)
    return _NAMES[close[0]] if close else None
