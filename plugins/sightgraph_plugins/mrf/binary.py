"""Two labels, solved exactly by one minimum cut."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightgraph import kernel

from .flow import SINK, max_flow
from .moves import swap
from .network import Network, connect, new_network, pass_on, split_pair
from .solvers import Solver, solver_named
from .terms import Floats, Ints, checked_costs, checked_pairs, checked_unary, checked_weights


def cut(unary: ArrayLike, pairs: ArrayLike, weights: ArrayLike, *, solver: Solver = "builtin") -> NDArray[np.bool_]:
    """The two-label assignment of least energy.

    Parameters
    ----------
    unary : N×2
        Each node's cost for False and for True. `inf` forbids one.
    pairs : P×2
        The nodes that are neighbours.
    weights : P, or P×2×2
        What each pair pays when its labels differ, where `inf` ties them together. Or each pair's finite cost
        for every two labels, which must be submodular: e00 + e11 ≤ e01 + e10.
    solver
        Which maximum flow to use.

    Returns
    -------
    N bool

    References
    ----------
    Kolmogorov and Zabih, What energy functions can be minimized via graph cuts?, PAMI 2004.
    """
    costs = checked_unary(unary)
    if costs.shape[1] != 2:
        raise ValueError(f"a binary cut needs unary costs for 2 labels, but has them for {costs.shape[1]}")
    ends = checked_pairs(pairs, len(costs))
    network = new_network(len(costs), len(ends))
    if np.ndim(weights) > 1:
        _load_tables(network, costs, ends, _checked_tables(weights, len(ends)))
    elif (strengths := checked_weights(weights, len(ends))).max(initial=0) < np.inf:
        _load_weights(network, costs, ends, strengths)
    else:  # A swap also checks that the ties can be kept.
        return swap(costs, ends, strengths, solver=solver).astype(np.bool_)
    pass_on(network, len(costs))
    solver_named(solver)(network, len(costs))
    return np.equal(network.tree, SINK)


@kernel
def cut_into(network: Network, unary: Floats, pairs: Ints, tables: Floats, labels: NDArray[np.bool_]) -> None:
    """`cut` for other kernels: it allocates nothing, and writes to the first N of `labels`.

    One `new_network(most nodes, most pairs)` serves any number of cuts on one thread. Sizes and pairs are
    checked, but costs are not: the caller keeps NaN out, and `tables` (P×2×2) finite. A table that is not
    submodular has its e10 raised until it is. A node that could take either label gets False.
    """
    nodes = len(unary)
    if nodes > min(len(network.terminal), len(labels)) or len(pairs) > min(len(network.pair_arc), len(tables)):
        raise ValueError("the network, the tables or the labels are too small for this graph")
    for pair in range(len(pairs)):
        i, j = pairs[pair, 0], pairs[pair, 1]
        if i == j or min(i, j) < 0 or max(i, j) >= nodes:
            raise ValueError("a pair must join two different nodes that exist")
    _load_tables(network, unary, pairs, tables)
    max_flow(network, nodes)
    for node in range(nodes):
        labels[node] = network.tree[node] == SINK


def _checked_tables(weights: ArrayLike, count: int) -> Floats:
    tables = checked_costs(weights, "pair costs")
    if tables.shape != (count, 2, 2):
        raise ValueError(f"pair costs need shape {count} or {count}×2×2, but have shape {tables.shape}")
    if np.isinf(tables).any():
        raise ValueError("a table of pair costs must be finite")
    excess = (tables[:, 0, 0] - tables[:, 0, 1]) + (tables[:, 1, 1] - tables[:, 1, 0])
    if (faulty := excess > 2.0**-50 * np.abs(tables).max(axis=(1, 2))).any():
        raise ValueError(f"pair {faulty.argmax()} is not submodular: it needs e00 + e11 ≤ e01 + e10")
    return tables


@kernel
def _load_weights(network: Network, unary: Floats, pairs: Ints, weights: Floats) -> None:
    _load_nodes(network, unary, pairs)
    residual, reverse, pair_arc = network.residual, network.reverse, network.pair_arc
    for pair in range(len(pairs)):
        residual[pair_arc[pair]] = residual[reverse[pair_arc[pair]]] = weights[pair]


@kernel(inline="always")
def _load_nodes(network: Network, unary: Floats, pairs: Ints) -> None:
    connect(network, len(unary), pairs)
    terminal = network.terminal
    for node in range(len(unary)):
        terminal[node] = unary[node, 1] - unary[node, 0]


@kernel
def _load_tables(network: Network, unary: Floats, pairs: Ints, tables: Floats) -> None:
    _load_nodes(network, unary, pairs)
    terminal, residual, reverse, pair_arc = network.terminal, network.residual, network.reverse, network.pair_arc
    for pair in range(len(pairs)):
        arc = pair_arc[pair]
        residual[arc], residual[reverse[arc]], at_i, at_j = split_pair(
            tables[pair, 0, 0], tables[pair, 0, 1], tables[pair, 1, 0], tables[pair, 1, 1], 0.0
        )
        terminal[pairs[pair, 0]] += at_i
        terminal[pairs[pair, 1]] += at_j
