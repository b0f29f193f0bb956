"""JSON schemas as tables of fields."""

import re
from collections import deque
from collections.abc import Iterator
from typing import Any

from cr_core.documents.blocks import Block, Heading, Prose, Table
from cr_core.documents.references import Node, References, mapping, scalar, sequence

HEADER = ("field", "type", "required", "description")
_MAX_INLINED_ROWS = 40  # past this, a nested object is named and gets a section of its own
_MAX_WRAPPERS = 6
_CONSTRAINTS = (
    "const", "default", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
    "minLength", "maxLength", "pattern", "minItems", "maxItems",
)  # fmt: skip
_FLAGS = ("nullable", "readOnly", "writeOnly", "uniqueItems", "deprecated")

_Field = tuple[str, Any, str]  # its name, its schema, and whether it is required


def is_set(node: Node, flag: str) -> bool:
    return scalar(node.get(flag)).lower() == "true"


def _words(keyword: str) -> str:
    """`maxLength` as `max length`, so that it is not indexed as the name of a field."""
    return re.sub("[A-Z]", r" \g<0>", keyword).lower()


class Schemas:
    def __init__(self, references: References) -> None:
        self._follow = references.follow
        self._shown: set[int] = set()  # by id, as are the next two
        self._queued: set[int] = set()
        self._unions: dict[tuple[int, ...], Node] = {}
        self._queue: deque[tuple[str, Node]] = deque()

    def row(self, name: str, schema: Any, required: str, about: Node | None = None) -> list[str]:
        """`about` is a parameter, which says more than its schema does."""
        facts: Node = {}
        for layer in reversed(self._layers(schema)):
            facts |= layer
        facts |= mapping(schema) | (about or {})
        alternatives = sequence(facts.get("anyOf") or facts.get("oneOf"))
        forms = [self._follow(form)[0] for form in alternatives]
        if len(real := [form for form in forms if form.get("type") != "null"]) == 1:
            facts = real[0] | facts  # OpenAPI 3.1 writes "nullable" as an alternative
        holders = [facts, self._follow(facts.get("items"))[0], *forms]
        values = [scalar(v) or "null" for h in holders for v in sequence(h.get("enum"))]
        constraints = {_words(key): scalar(facts.get(key)) for key in _CONSTRAINTS}
        notes = [
            scalar(facts.get("description")),
            f"one of: {', '.join(dict.fromkeys(values))}" if values else "",
            *(f"{name}: {value}" for name, value in constraints.items() if value),
            *(_words(flag) for flag in _FLAGS if is_set(facts, flag)),
        ]
        return [name, self.type_of(schema), required, "; ".join(filter(None, notes))]

    def type_of(self, schema: Any, depth: int = 0) -> str:
        node, name = self._follow(schema)
        if depth > 2:
            return name or "object"
        if "items" in node:
            return f"array of {self.type_of(node['items'], depth + 1)}"
        own = " or ".join(scalar(t) or "null" for t in sequence(node.get("type")))
        own = own or scalar(node.get("type"))
        if name and own in ("", "object"):
            return name
        for word, glue in (("allOf", " and "), ("oneOf", " or "), ("anyOf", " or ")):
            if not own and (members := sequence(node.get(word))):
                return glue.join(dict.fromkeys(self.type_of(m, depth + 1) for m in members))
        if values := mapping(node.get("additionalProperties")):
            return f"map of {self.type_of(values, depth + 1)}"
        form = scalar(node.get("format"))
        return f"{own} ({form})" if form else own or "object"

    def table(self, schema: Any, name: str) -> list[Block]:
        """Nested fields are written `a.b[].c`, the nearest first for as long as there is room."""
        node = self._follow(schema)[0]
        rows: list[tuple[tuple[int, ...], list[str]]] = []
        pending: deque[tuple[Any, str, tuple[int, ...], tuple[int, ...]]] = deque()
        pending.append((node, "", (), ()))
        while pending:
            value, path, place, outer = pending.popleft()
            owner, label, suffix = self._element(value)
            if id(owner) in outer or not (fields := self._fields(owner)):
                continue
            if path and len(rows) + len(fields) > _MAX_INLINED_ROWS:
                self.describe_later(label or f"{name}.{path}"[-80:], owner)
                continue
            self._shown.add(id(owner))
            for index, (field, inner, required) in enumerate(fields):
                full = f"{path}{suffix}.{field}" if path else field
                rows.append(((*place, index), self.row(full, inner, required)))
                pending.append((inner, full, (*place, index), (*outer, id(owner))))
        return [Table(HEADER, [row for _, row in sorted(rows)])] if rows else []

    def describe_later(self, name: str, schema: Any, unless_shown: bool = False) -> None:
        node, label, _ = self._element(schema)
        if id(node) not in self._queued and not (unless_shown and id(node) in self._shown):
            self._queued.add(id(node))
            self._queue.append((label or name, node))

    def later_blocks(self) -> Iterator[Block]:
        while self._queue:
            name, node = self._queue.popleft()
            if table := self.table(node, name):
                yield Heading(2, f"Schema {name}")
                yield from (Prose(scalar(node.get("description"))), Prose(f"Fields of {name}:"))
                yield from table

    def _element(self, schema: Any) -> tuple[Node, str, str]:
        """What an array or a map holds, its name, and the brackets that lead to it."""
        (node, name), suffix = self._follow(schema), ""
        for _ in range(_MAX_WRAPPERS):
            inner = node.get("items") or mapping(node.get("additionalProperties"))
            if not inner or "properties" in node:
                break
            (node, name), suffix = self._follow(inner), suffix + "[]"
        return node, name, suffix

    def _layers(self, schema: Any, words: tuple[str, ...] = ("allOf",)) -> list[Node]:
        """The schema and all that it is composed of, each once."""
        layers = [self._follow(schema)[0]]
        seen = {id(layers[0])}
        for layer in layers:
            for member in (member for word in words for member in sequence(layer.get(word))):
                node = self._follow(member)[0]
                if id(node) not in seen:
                    seen.add(id(node))
                    layers.append(node)
        return layers

    def _fields(self, node: Node) -> list[_Field]:
        """A field of several alternatives is shown with all that any of them allows."""
        always = self._layers(node)
        certain = {id(layer) for layer in always}
        forms: dict[str, list[Any]] = {}
        required: dict[str, str] = {}
        for layer in self._layers(node, ("allOf", "oneOf", "anyOf")):
            for name, schema in mapping(layer.get("properties")).items():
                if name not in forms or id(layer) not in certain:
                    forms.setdefault(name, []).append(schema)
            for name in map(scalar, sequence(layer.get("required"))):
                if required.get(name) != "yes":
                    required[name] = "yes" if id(layer) in certain else "in some forms"
        return [(name, self._either(own), required.get(name, "no")) for name, own in forms.items()]

    def _either(self, schemas: list[Any]) -> Any:
        if len(schemas) == 1:
            return schemas[0]
        key = tuple(map(id, schemas))  # the same node each time, since nodes are known by id
        return self._unions.setdefault(key, {"anyOf": schemas})
