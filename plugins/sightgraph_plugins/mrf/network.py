"""A flow network in reusable arrays, and how the terms of a binary energy become its capacities."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightgraph import kernel


class Network(NamedTuple):
    """Room for one cut at a time. Label 0 is the source's side, and label 1 the sink's.

    Indices are unsigned, which spares numba a test for negative ones at every step.

    Attributes
    ----------
    first, head, reverse
        Node i owns the arcs from `first[i]` up to `first[i + 1]`. Each has a far end and an opposite arc.
    pair_arc
        The arc from each pair's first node to its second.
    residual
        What each arc can still carry.
    terminal
        What each node can still draw from the source, or if negative send to the sink.
    tree, parent, stamp, depth, queued, active, orphans
        The search trees of `max_flow`.
    """

    first: NDArray[np.uint32]
    head: NDArray[np.uint32]
    reverse: NDArray[np.uint32]
    pair_arc: NDArray[np.uint32]
    residual: NDArray[np.float64]
    terminal: NDArray[np.float64]
    tree: NDArray[np.uint8]
    parent: NDArray[np.uint32]
    stamp: NDArray[np.int64]
    depth: NDArray[np.int32]
    queued: NDArray[np.bool_]
    active: NDArray[np.uint32]
    orphans: NDArray[np.uint32]


@kernel
def new_network(nodes: int, pairs: int) -> Network:
    """Room for any graph of at most so many nodes and pairs."""
    return Network(
        np.empty(nodes + 1, np.uint32),
        np.empty(2 * pairs, np.uint32),
        np.empty(2 * pairs, np.uint32),
        np.empty(pairs, np.uint32),
        np.empty(2 * pairs, np.float64),
        np.empty(nodes, np.float64),
        np.empty(nodes, np.uint8),
        np.empty(nodes, np.uint32),
        np.empty(nodes, np.int64),
        np.empty(nodes, np.int32),
        np.empty(nodes, np.bool_),
        np.empty(nodes + 1, np.uint32),
        np.empty(nodes, np.uint32),
    )


@kernel
def connect(network: Network, nodes: int, pairs: NDArray[np.int32]) -> None:
    """Lay out two opposite arcs for each pair."""
    first, head, reverse, pair_arc = network.first, network.head, network.reverse, network.pair_arc
    first[: nodes + 1] = 0
    for pair in range(len(pairs)):
        first[pairs[pair, 0]] += 1
        first[pairs[pair, 1]] += 1
    for i in range(nodes):
        first[i + 1] += first[i]
    for pair in range(len(pairs) - 1, -1, -1):  # Each node's range fills from its end, which leaves its start.
        i, j = pairs[pair, 0], pairs[pair, 1]
        first[i] -= 1
        first[j] -= 1
        forth, back = first[i], first[j]
        head[forth], head[back] = j, i
        reverse[forth], reverse[back] = back, forth
        pair_arc[pair] = forth


@kernel
def pass_on(network: Network, nodes: int) -> None:
    """Hand each node's terminal capacity on to its later neighbours, as far as the arcs allow.

    The cut stays the same. Opposite capacities cancel on the way, and the rest gathers in few nodes, which spares
    `max_flow` a path for each pixel of a smooth region.
    """
    first, head, reverse, _, residual, terminal = network[:6]
    for node in range(nodes):
        for step in range(first[node], first[node + 1]):
            arc = np.uint32(step)
            if head[arc] > node:
                amount = min(max(terminal[node], -residual[reverse[arc]]), residual[arc])
                terminal[node] -= amount
                terminal[head[arc]] += amount
                residual[arc] -= amount
                residual[reverse[arc]] += amount


@kernel
def split_pair(e00: float, e01: float, e10: float, e11: float, flow: float) -> tuple[float, float, float, float]:
    """A submodular pair term as the capacities of its two arcs, and what label 1 adds at each of its nodes.

    `flow` is sent from the first node to the second beforehand, as far as it fits. Any value gives the same
    cut, and a good guess gives it sooner.
    """
    both = max((e01 - e00) + (e10 - e11), 0.0)
    forth = min(max(e01 - e00 - flow, 0.0), both)
    return forth, both - forth, forth - (e01 - e11), (e01 - e00) - forth
