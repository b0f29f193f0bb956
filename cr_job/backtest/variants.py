"""The settings that `--compare` sets side by side."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple, get_args

from cr_core.errors import UsageError
from cr_job.domain.options import Depth, Options
from cr_job.team.config import nearest

MAX_VARIANTS = 24
_USUAL = {
    "knowledge": "on,off",
    "depth": "fast,standard,deep",
    "threshold": "0.5,0.7,0.9",
    "thinking": "off,on",
    "model": "",
}


class Variant(NamedTuple):
    name: str
    options: Options


def variants(comparisons: Sequence[str], options: Options) -> list[Variant]:
    """Every combination of the values compared. The first is the baseline."""
    axes = [_axis(comparison) for comparison in comparisons]
    combinations = list(product(*axes))
    if len(combinations) > MAX_VARIANTS:
        raise UsageError(
            f"--compare gives {len(combinations)} variants; the limit is {MAX_VARIANTS}"
        )
    return [
        Variant(
            " ".join(label for label, _ in combination) or "as configured",
            replace(options, **{key: v for _, fields in combination for key, v in fields.items()}),
        )
        for combination in combinations
    ]


def _axis(comparison: str) -> list[tuple[str, dict[str, Any]]]:
    name, _, listed = (part.strip() for part in comparison.partition("="))
    if name not in _USUAL:
        raise UsageError(f"--compare cannot vary `{name}`; {nearest(name, _USUAL)}")
    values = dict.fromkeys(value.strip() for value in (listed or _USUAL[name]).split(","))
    return [(f"{name}={value}", _fields(name, value)) for value in values]


def _fields(name: str, value: str) -> dict[str, Any]:
    if name == "knowledge" and value in ("on", "off"):
        return {"use_knowledge": value == "on"}
    if name == "thinking" and value in ("on", "off"):
        return {"thinking": value == "on"}
    if name == "depth" and value in get_args(Depth):
        return {"depth": value}
    if name == "model" and value:
        return {"models": tuple(value.split("+"))}
    if name == "threshold" and value.replace(".", "", 1).isdecimal() and float(value) <= 1:
        return {"min_confidence": float(value)}
    example = _USUAL[name] or "first,second,first+second"
    raise UsageError(f"--compare {name} cannot be `{value}`; write it as {name}={example}")
