"""The choice between our maximum flow and PyMaxflow's."""

from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from sightgraph import loading

from .flow import SINK, SOURCE, max_flow
from .network import Network

Solver: TypeAlias = Literal["builtin", "pymaxflow"]


def solver_named(name: Solver) -> Callable[[Network, int], None]:
    """A function that marks the sink's side of a minimum cut in `network.tree`."""
    if name not in ("builtin", "pymaxflow"):
        raise ValueError(f"solver must be 'builtin' or 'pymaxflow', but is {name!r}")
    return max_flow if name == "builtin" else _pymaxflow


def _pymaxflow(network: Network, nodes: int) -> None:
    with loading():
        import maxflow  # It is GPL, so only those who ask for it load it.

    if not nodes:
        return
    forth = network.pair_arc
    back = network.reverse[forth]
    graph = maxflow.GraphFloat(nodes, len(forth))
    ids = graph.add_grid_nodes(nodes)
    if len(forth):
        graph.add_edges(network.head[back], network.head[forth], network.residual[forth], network.residual[back])
    graph.add_grid_tedges(ids, np.maximum(network.terminal, 0), np.maximum(-network.terminal, 0))
    graph.maxflow()
    network.tree[:] = np.where(graph.get_grid_segments(ids), SINK, SOURCE)
