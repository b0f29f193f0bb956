"""What a file imports, and whether an import leads to a given file."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

_PYTHON = re.compile(r"^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|(?:\\\r?\n|.)*)", re.M)
_SCRIPT = re.compile(
    r"""^[ \t]*(?:import|const|let|var)\s([\w\s,{}*:$]{1,4000}?)"""
    r"""(?:from\s*|=\s*require\()['"]([^'"\n]+)""",
    re.M,
)
_ROOT_ALIAS = re.compile(r"^(?:[@~#]/|\$(?=lib\b))")
_GO_BLOCK = re.compile(r"^import\s*(\([^)]*\)|.*)", re.M)
_GO = re.compile(r'(?:([\w.]+) +)?"([^"\n]+)"')
_JVM = re.compile(r"^import +(?:static +)?([\w.]+)\.(\w+|\*)", re.M)
_INDEX_FILES = ("__init__", "index", "mod")


class Import(NamedTuple):
    module: str  # with slashes, and from the project's root if `is_relative`
    name: str  # as the module calls it; "" for the module itself
    is_relative: bool = False

    def names(self, module: str) -> bool:
        """Whether this is an import of, or from, that module."""
        options = (self.module, posixpath.join(self.module, self.name))
        if self.is_relative:
            return module in options
        return any(f"/{module}".endswith(f"/{option}") for option in options)

    def may_export(self, module: str) -> bool:
        """Whether it names a package above that module, which may pass its names on."""
        if self.is_relative:
            return f"{module}/".startswith(f"{self.module}/".lstrip("/"))
        package = self.module.rpartition("/")[2] if self.module.startswith("@") else self.module
        return f"/{package}/" in f"/{module}"


def module_of(path: str) -> str:
    module = re.sub(r"(?:\.d|\.svelte)?\.(?:pyi?|[cm]?[jt]sx?|vue|svelte|java|kt|scala)$", "", path)
    folder, name = posixpath.split(module)
    return folder if name in _INDEX_FILES else module


def read_imports(path: str, text: str, language: str) -> dict[str, Import]:
    """By the name that the file uses. An import of everything has a key that starts with *."""
    folder = posixpath.dirname(path)
    if language == "python":
        return dict(_python(folder, text))
    if language in ("javascript", "typescript", "tsx"):
        return dict(_script(folder, text))
    if language == "go":
        return dict(_go(text))
    if language in ("java", "kotlin", "scala"):
        return {
            _key(name, package): Import(package.replace(".", "/"), name)
            for package, name in _JVM.findall(text)
        }
    return {}


def _key(name: str, module: str) -> str:
    return name + module if name == "*" else name


def _from_root(folder: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(folder, relative)).removesuffix(".")


def _python(folder: str, text: str) -> Iterator[tuple[str, Import]]:
    for origin, items in _PYTHON.findall(text):
        module = origin.lstrip(".").replace(".", "/")
        if dots := len(origin) - len(origin.lstrip(".")):
            module = _from_root(folder, "../" * (dots - 1) + module)
        for name, alias in re.findall(r"([\w.*]+)(?: +as +(\w+))?", re.sub("#.*", "", items)):
            if origin:
                yield _key(alias or name, module), Import(module, name, dots > 0)
            else:
                yield alias or name.rpartition(".")[2], Import(name.replace(".", "/"), "")


def _script(folder: str, text: str) -> Iterator[tuple[str, Import]]:
    for items, origin in _SCRIPT.findall(text):
        is_relative = origin.startswith(".")
        module = _from_root(folder, origin) if is_relative else _ROOT_ALIAS.sub("", origin)
        for name, alias in re.findall(r"([\w*$]+)(?:(?:\s+as\s+|\s*:\s*)([\w$]+))?", items):
            yield alias or name, Import(module_of(module), name.strip("*"), is_relative)


def _go(text: str) -> Iterator[tuple[str, Import]]:
    for alias, origin in _GO.findall("\n".join(_GO_BLOCK.findall(text))):
        package = re.sub(r"[/.]v\d+$", "", origin).rpartition("/")[2]
        yield _key(alias.replace(".", "*") or package, origin), Import(origin, "")
