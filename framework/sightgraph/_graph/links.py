"""Which inputs and nodes each one names. Steps cannot tell: a constant is folded into the calls that take it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

OUTPUTS = ""  # Stands for the top graph's outputs.


class Part(NamedTuple):
    """A node that an input of type `Node` chose. `own` are the arguments that it does not get from that input."""

    input: str
    own: frozenset[str]
    written: dict[str, Any]


@dataclass
class Links:
    """All names are full ones, such as `search.regions`.

    Attributes
    ----------
    reads : what each input and node refers to.
    feeds : what each parameter refers to.
    inputs : each input's value, if that is known before the run.
    unpinned : the inputs that may differ from those that made a saved result.
    defaulted : the inputs that have their default value, since nothing gave another.
    preset : what the top graph has under `set`, as it is written.
    supplied : for each supplied node, the name of the step that it replaces.
    """

    reads: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    feeds: dict[str, set[str]] = field(default_factory=dict)
    inputs: dict[str, Any] = field(default_factory=dict)
    unpinned: set[str] = field(default_factory=set)
    defaulted: set[str] = field(default_factory=set)
    preset: dict[str, Any] = field(default_factory=dict)
    parts: dict[str, Part] = field(default_factory=dict)
    supplied: dict[str, str] = field(default_factory=dict)

    def owner(self, argument: str) -> str:
        """The innermost input or node that an argument such as `search.regions.sigma` is for."""
        return next((name for name in lineage(argument) if name in self.reads), argument)

    def above(self, name: str) -> set[str]:
        """It, and all that it would need if nothing were supplied or left out. A subgraph counts whole."""
        inner = defaultdict(list)
        for each in self.reads:
            inner[each.rpartition(".")[0] or None].append(each)
        return _closure([name], lambda each: [*self.reads.get(each, ()), *inner[each]])

    def with_inputs(self, names: Iterable[str], *, pinned: bool = False) -> set[str]:
        """These, the subgraphs around them, and the inputs that they read."""
        barred = self.unpinned if pinned else set()
        starts = {outer for name in names for outer in lineage(name)}
        return _closure(starts, lambda each: (self.inputs.keys() & self.reads.get(each, ())) - barred)


def lineage(name: str) -> Iterator[str]:
    """`a.b.c`, `a.b` and `a`."""
    while name:
        yield name
        name = name.rpartition(".")[0]


def _closure(starts: Iterable[str], following: Callable[[str], Iterable[str]]) -> set[str]:
    found, pending = set(starts), list(starts)
    while pending:
        new = set(following(pending.pop())) - found
        found |= new
        pending += new
    return found
