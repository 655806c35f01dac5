"""A cache that goes with its owner. `lru_cache` on a method would keep large arrays in a cycle."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Kept = TypeVar("Kept")


class Recent(Generic[Kept]):
    """The values last asked for."""

    def __init__(self, room: int) -> None:
        self._room, self._values = room, OrderedDict[Hashable, Kept]()

    def get(self, key: Hashable, make: Callable[[], Kept], *, keep: bool = True) -> Kept:
        if key in self._values:
            self._values.move_to_end(key)
            return self._values[key]
        value = make()
        if keep:
            self._values[key] = value
            if len(self._values) > self._room:
                self._values.popitem(last=False)
        return value
