"""Code that belongs to some lines, though no call leads there: a mapper's other half."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice, zip_longest
from typing import TypeVar

from cr_job.context import flow
from cr_job.context.excerpts import Excerpts
from cr_job.context.mappers import Mapped, Mappers
from cr_job.context.resolve import Symbol

MOST_ELEMENTS = 12  # changed ones, and as many methods, in one unit
MOST_USERS = 3  # statements, of one changed fragment or result map
MOST_STATEMENTS = 2  # of one method

_T = TypeVar("_T")


class MapperLinks:
    def __init__(self, mappers: Mappers, elements: Sequence[Mapped]) -> None:
        """`elements` hold the lines in question, or did before they were removed."""
        self._mappers, self._elements = mappers, elements[:MOST_ELEMENTS]
        self._users = _in_turns(islice(mappers.users(one), MOST_USERS) for one in self._elements)
        statements = (*self._elements, *self._users[:MOST_USERS])
        self.methods = list(dict.fromkeys(_in_turns(map(mappers.methods, statements))))

    def take(self, out: Excerpts, rank: int, methods: Iterable[Symbol], most: int) -> None:
        """In `most` tokens: the elements' methods, the SQL of `methods`, and what those use."""
        floor, mappers = out.left - most, self._mappers
        of_methods = filter(None, (mappers.statements(one)[:MOST_STATEMENTS] for one in methods))
        statements = list(dict.fromkeys(_in_turns(islice(of_methods, MOST_ELEMENTS))))
        for method in self.methods:
            lines = flow.heading(method.source, method.definition)
            out.take(rank, f"runs the SQL {method.name}", method.source, lines, out.left - floor)
        for done, one in enumerate(statements):
            share = (out.left - floor) // min(3, len(statements) - done)
            out.take_start(rank, f"SQL of {one.id}", one.source, one.lines, share)
        for one in self._users:
            share = (out.left - floor) // 2
            out.take_start(rank, "uses the changed SQL", one.source, one.lines, share)
        in_head = (one for one in self._elements if one.source.side == "new")
        for part in _in_turns(map(mappers.parts, (*in_head, *statements))):
            out.take(rank, f"declares {part.id}", part.source, part.lines, out.left - floor)


def _in_turns(groups: Iterable[Iterable[_T]]) -> list[_T]:
    return [one for one in chain.from_iterable(zip_longest(*groups)) if one is not None]
