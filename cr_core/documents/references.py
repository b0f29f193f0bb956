"""The `$ref`s of an OpenAPI document: within it and to files beside it, never over the network."""

import logging
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from cr_core.files.io import read_text
from cr_core.files.literal import literal_json, literal_yaml
from cr_core.git.repository import Repository

log = logging.getLogger(__name__)

Node = dict[str, Any]


def mapping(value: Any) -> Node:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def scalar(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return value.strip() if isinstance(value, str) else ""


class References:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._files: dict[Path, Any] = {}
        self._homes: dict[int, Path] = {}  # by id: the file in which each $ref stands
        self._targets: dict[tuple[Path, str], Node | None] = {}
        self.root = mapping(self._load(path.resolve(), str(path)))

    def follow(self, value: Any) -> tuple[Node, str]:
        """The node itself or what it refers to, and the name that the reference gives that."""
        node, name, seen = mapping(value), "", set()
        while (reference := scalar(node.get("$ref"))) and id(node) not in seen:
            seen.add(id(node))
            location, _, pointer = reference.partition("#")
            name = name or unquote(pointer.rpartition("/")[2] or Path(location).stem)
            key = self._homes[id(node)], reference
            if key not in self._targets:
                self._targets[key] = self._find(key[0], unquote(location), unquote(pointer))
                if self._targets[key] is None:
                    log.warning("%s: cannot follow $ref %s", self._path, reference)
            if (target := self._targets[key]) is None:
                return {"description": f"(Defined in {reference}, which was not read.)"}, name
            node = target
        return node, name

    def _find(self, home: Path, location: str, pointer: str) -> Node | None:
        if "://" in location or "\0" in location:
            return None
        file = (home.parent / location).resolve() if location else home
        if file not in self._files and not (file.is_relative_to(self._bounds) and file.is_file()):
            return None
        node = self._load(file, str(file))
        for step in pointer.split("/")[1:]:
            children = {str(i): item for i, item in enumerate(sequence(node))} or mapping(node)
            node = children.get(step.replace("~1", "/").replace("~0", "~"))
        return node if isinstance(node, dict) else None

    @cached_property
    def _bounds(self) -> Path:
        folder = self._path.resolve().parent
        repository = Repository.containing(folder)
        return repository.root.resolve() if repository else folder.parent

    def _load(self, file: Path, name: str) -> Any:
        if file not in self._files:
            parse = literal_json if file.suffix.lower() == ".json" else literal_yaml
            self._files[file] = parse(read_text(file), name)
            pending, seen = [self._files[file]], set()
            while pending:
                node = pending.pop()
                if isinstance(node, dict | list) and id(node) not in seen:
                    seen.add(id(node))
                    if "$ref" in mapping(node):
                        self._homes[id(node)] = file
                    pending.extend(node.values() if isinstance(node, dict) else node)
        return self._files[file]
