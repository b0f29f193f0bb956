"""YAML and JSON as they were typed: in YAML, `NO`, `1.10` and `2024-02-30` stay text."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import yaml

from cr_core.errors import UsageError
from cr_core.files.io import parse_yaml


class Record(dict[str, Any]):
    line: int | None = None
    repeated: Sequence[str] = ()  # keys that were given twice


def _repeated(keys: Sequence[str]) -> list[str]:
    return [key for key, count in Counter(keys).items() if count > 1]


class _Loader(yaml.CSafeLoader):
    def construct_record(self, node: yaml.MappingNode) -> Iterator[Record]:
        record = Record()
        yield record
        record.line = node.start_mark.line + 1
        record.repeated = _repeated([str(key.value) for key, _ in node.value])
        record.update((str(key), value) for key, value in self.construct_mapping(node).items())


_Loader.add_constructor("tag:yaml.org,2002:map", _Loader.construct_record)
for _tag in ("bool", "int", "float", "timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


def literal_yaml(text: str, name: str) -> Any:
    return parse_yaml(text, name, _Loader)


def literal_json(text: str, name: str) -> Any:
    def record(pairs: list[tuple[str, Any]]) -> Record:
        found = Record(pairs)
        if len(found) < len(pairs):
            found.repeated = _repeated([key for key, _ in pairs])
        return found

    try:
        return json.loads(
            text, object_pairs_hook=record, parse_float=str, parse_int=str, strict=False
        )
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name} is not valid JSON: {error}") from error
