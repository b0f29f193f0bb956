"""A cached property that may wait for a server or for git."""

from contextlib import nullcontext
from functools import cached_property
from typing import TypeVar

_Value = TypeVar("_Value")


class slow_property(cached_property[_Value]):
    """Python 3.11's `cached_property` has one lock for all instances of a class.

    In the service, one review's slow request would so hold up every other review.
    """

    def __set_name__(self, owner: type, name: str) -> None:
        super().__set_name__(owner, name)
        self.lock = nullcontext()
