"""The order in which a graph's names can be given their meaning."""

import heapq
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from .._errors import Fault, Position
from .assembly import Assembly
from .scope import Scope

_CYCLE_SHOWN = 12


def in_order(needs: Mapping[str, list[tuple[str, Position]]], scope: Scope, assembly: Assembly) -> Iterator[str]:
    """Each name after those that it needs, and otherwise as written. The names of a cycle are reported."""
    places = {name: place for place, name in enumerate(needs)}
    sorter = TopologicalSorter({name: [n for n, _ in needed if n in needs] for name, needed in needs.items()})
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = error.args[1]
        shown = cycle if len(cycle) <= _CYCLE_SHOWN else [*cycle[: _CYCLE_SHOWN - 2], "...", cycle[-1]]
        position = next(position for name, position in needs[cycle[1]] if name == cycle[0])
        help = "a graph has no loops: remove one of these references, or iterate inside a node"
        assembly.faults.append(Fault("cycle", f"these form a cycle: {' → '.join(shown)}", position, help))
    ready: list[tuple[int, str]] = []
    while sorter.is_active():
        for name in sorter.get_ready():
            heapq.heappush(ready, (places[name], name))
        _, name = heapq.heappop(ready)
        yield name
        sorter.done(name)
    for name in needs:
        scope.values.setdefault(name, None)
