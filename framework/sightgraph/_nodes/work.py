"""The service by which one long node uses every core."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Work:
    """Spreads a node's own loop over idle workers. Outside a run, `Work()` uses the calling thread alone."""

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """`function` of each item, in order. Items are drawn one at a time, as workers come free."""
        return [function(item) for item in items]
