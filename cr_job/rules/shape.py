"""Refusing YAML that would never finish loading."""

from contextlib import suppress

import yaml

from cr_core.errors import UsageError

MAX_CHARS = 10_000_000  # with every alias written out
MAX_DEPTH = 60


def check_shape(text: str, name: str) -> None:
    unclosed: list[tuple[str | None, int]] = []  # lists and mappings: anchor, characters before
    sizes: dict[str | None, int] = {}  # by anchor
    chars = 0
    with suppress(yaml.YAMLError):  # loading it reports that
        for event in yaml.parse(text, yaml.CSafeLoader):
            assert event.start_mark
            where = f"{name}: line {event.start_mark.line + 1}"
            if isinstance(event, yaml.CollectionStartEvent):
                unclosed.append((event.anchor, chars))
                chars += 10
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, before = unclosed.pop()
                sizes[anchor] = chars - before
            elif isinstance(event, yaml.ScalarEvent):
                sizes[event.anchor] = len(event.value) + 10
                chars += sizes[event.anchor]
            elif isinstance(event, yaml.AliasEvent):
                if any(anchor == event.anchor for anchor, _ in unclosed):
                    raise UsageError(f"{where}: this alias is inside its own anchor")
                chars += sizes.get(event.anchor, 0)
            if len(unclosed) > MAX_DEPTH:
                raise UsageError(f"{where}: it is nested more than {MAX_DEPTH} levels deep")
            if chars > MAX_CHARS:
                limit = f"{MAX_CHARS // 10**6} MB"
                raise UsageError(f"{where}: with its aliases written out, it is over {limit}")
