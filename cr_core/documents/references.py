"""The `$ref`s of an OpenAPI document: within it and to files beside it, never over the network."""

import logging
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from referencing import Registry, Resource
from referencing.exceptions import Unresolvable

from cr_core.errors import UsageError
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
        self._files: dict[Path, Resource[Any]] = {}
        self._base_uris: dict[int, str] = {}  # by a node's id: the file that its $ref stands in
        self._registry: Registry[Any] = Registry(retrieve=self._retrieve)  # type: ignore[call-arg]
        self._lookup = cache(self._resolve)
        self.root = mapping(self._load(path.resolve(), str(path)).contents)

    def follow(self, value: Any) -> tuple[Node, str]:
        """The node itself or what it refers to, and the name that the reference gives that."""
        node, name, seen = mapping(value), "", set()
        while (reference := scalar(node.get("$ref"))) and id(node) not in seen:
            seen.add(id(node))
            location, _, pointer = reference.partition("#")
            name = name or unquote(pointer.rpartition("/")[2] or Path(location).stem)
            node = self._lookup(self._base_uris[id(node)], reference)
        return node, name

    def _resolve(self, base_uri: str, reference: str) -> Node:
        try:
            target = self._registry.resolver(base_uri).lookup(reference).contents
            if isinstance(target, dict) and "\0" not in reference:  # URL parsing drops a NUL
                return target
        except (Unresolvable, TypeError, ValueError) as error:  # or a pointer into a scalar or list
            if error.__cause__ and isinstance(cause := error.__cause__.__cause__, UsageError):
                raise cause from None  # the file is there, but does not parse
        log.warning("%s: cannot follow $ref %s", self._path, reference)
        return {"description": f"(Defined in {reference}, which was not read.)"}

    def _retrieve(self, uri: str) -> Resource[Any]:
        address = urlsplit(uri)
        file = Path(unquote(address.path, errors="surrogateescape")).resolve()
        is_allowed = file in self._files or (file.is_relative_to(self._bounds) and file.is_file())
        if address.scheme != "file" or address.netloc or not is_allowed:
            raise LookupError(uri)
        return self._load(file, str(file))

    @cached_property
    def _bounds(self) -> Path:
        folder = self._path.resolve().parent
        repository = Repository.containing(folder)
        return repository.root.resolve() if repository else folder.parent

    def _load(self, file: Path, name: str) -> Resource[Any]:
        if file not in self._files:
            parse = literal_json if file.suffix.lower() == ".json" else literal_yaml
            self._files[file] = Resource.opaque(parse(read_text(file), name))
            pending, uri = [self._files[file].contents], file.as_uri()
            while pending:
                node = pending.pop()
                if isinstance(node, dict | list) and id(node) not in self._base_uris:
                    self._base_uris[id(node)] = uri
                    pending.extend(node.values() if isinstance(node, dict) else node)
        return self._files[file]
