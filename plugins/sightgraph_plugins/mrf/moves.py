"""Many labels on any graph, by a series of binary cuts."""

from collections.abc import Sequence
from itertools import combinations, cycle

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sightgraph import kernel

from .flow import SINK
from .network import Network, connect, new_network, pass_on, split_pair
from .solvers import Solver, solver_named
from .terms import Floats, Ints, checked_distances, checked_labels, checked_terms, finite_weights

_ANY = -1  # The move (_ANY, b) is the expansion of b, and (a, b) is a swap.
_ROUNDING = 2.0**-48


def expand(
    unary: ArrayLike,
    pairs: ArrayLike,
    weights: ArrayLike,
    *,
    distances: ArrayLike | None = None,
    start: ArrayLike | None = None,
    sweeps: int | None = None,
    solver: Solver = "builtin",
) -> Ints:
    """Label a graph by alpha-expansion: each label in turn takes over whichever nodes lower the energy most.

    The energy is Σ unary[i, label i] + Σ weight · distances[label i, label j].

    Parameters
    ----------
    unary : N×K
        Each node's cost for each label. `inf` forbids the label.
    pairs : P×2
        The nodes that are neighbours.
    weights : P
        Not negative. `inf` ties the two nodes together.
    distances : K×K
        They must obey the triangle inequality. The default is Potts: 1 between any two labels that differ.
    start : N
        The first labels. The default, also in place of a forbidden label, is each node's cheapest.
    sweeps
        The most passes over the labels. The default is to go on until no move helps.
    solver
        Which maximum flow to use.

    Returns
    -------
    N int32

    References
    ----------
    Boykov, Veksler and Zabih, Fast approximate energy minimization via graph cuts, PAMI 2001.
    Alahari, Kohli and Torr, Reduce, reuse and recycle, CVPR 2008: each label's cut starts from its last flow.
    """
    costs, ends, strengths = checked_terms(unary, pairs, weights)
    table = checked_distances(distances, costs.shape[1])
    if distances is not None:
        _require_triangle_inequality(table)
    moves = [(_ANY, label) for label in range(len(table))]
    return _descend(costs, ends, strengths, table, moves, start, sweeps, solver)


def swap(
    unary: ArrayLike,
    pairs: ArrayLike,
    weights: ArrayLike,
    *,
    distances: ArrayLike | None = None,
    start: ArrayLike | None = None,
    sweeps: int | None = None,
    solver: Solver = "builtin",
) -> Ints:
    """Label a graph by alpha-beta swap: each two labels in turn share out their nodes afresh.

    The arguments are those of `expand`, but `distances` need not obey the triangle inequality. A sweep takes
    K(K − 1)/2 cuts where expansion takes K.
    """
    costs, ends, strengths = checked_terms(unary, pairs, weights)
    table = checked_distances(distances, costs.shape[1])
    return _descend(costs, ends, strengths, table, list(combinations(range(len(table)), 2)), start, sweeps, solver)


def _require_triangle_inequality(distances: Floats) -> None:
    for via in range(len(distances)):
        shortcuts = distances > (distances[:, via, None] + distances[via]) * (1 + 1e-6)  # Allows for float32.
        if shortcuts.any():
            a, b = np.argwhere(shortcuts)[0]
            raise ValueError(
                f"expansion needs the triangle inequality, but label {a} is nearer to {b} by way of {via}: use swap"
            )


def _descend(
    unary: Floats,
    pairs: Ints,
    weights: Floats,
    distances: Floats,
    moves: Sequence[tuple[int, int]],
    start: ArrayLike | None,
    sweeps: int | None,
    solver: Solver,
) -> Ints:
    """Make the moves in turn until none lowers the energy."""
    solve = solver_named(solver)
    if sweeps is not None and sweeps < 1:
        raise ValueError(f"sweeps must be at least 1, but is {sweeps}")
    labels = _first_labels(unary, start)
    tied = pairs[np.isinf(weights)]
    weights = finite_weights(unary, weights, distances)
    network = new_network(len(unary), len(pairs))
    connect(network, len(unary), pairs)
    choices, unused = np.empty((len(unary), 2), np.int32), np.empty(len(pairs))
    flows = np.zeros((len(distances), len(pairs)))

    settled = 0
    for alpha, beta in cycle(moves) if sweeps is None else list(moves) * sweeps:
        _offer(labels, alpha, beta, choices)
        _load(network, unary, pairs, weights, distances, choices, flows[beta], unused)
        pass_on(network, len(unary))
        solve(network, len(unary))
        if alpha == _ANY and solver == "builtin":  # Swaps are too many to keep a flow for each.
            _keep_flow(network, unused, flows[beta])
        settled = 1 if _accept(network, unary, weights, pairs, distances, choices, labels) else settled + 1
        if settled == len(moves):
            break
    if distances[labels[tied[:, 0]], labels[tied[:, 1]]].any():
        raise ValueError("no labels were found that keep every hard constraint")
    return labels


def _first_labels(unary: Floats, start: ArrayLike | None) -> Ints:
    cheapest: Ints = unary.argmin(axis=1).astype(np.int32)
    if start is None:
        return cheapest
    labels = checked_labels(start, unary)
    return np.where(np.isinf(unary[np.arange(len(unary)), labels]), cheapest, labels)


@kernel
def _offer(labels: Ints, alpha: int, beta: int, choices: Ints) -> None:
    """The two labels that each node chooses between. They are equal for a node that is not in the move."""
    for i in range(len(labels)):
        label = labels[i]
        swaps = alpha != _ANY and label in (alpha, beta)
        choices[i, 0] = alpha if swaps else label
        choices[i, 1] = beta if swaps or alpha == _ANY else label


@kernel
def _load(
    network: Network,
    unary: Floats,
    pairs: Ints,
    weights: Floats,
    distances: Floats,
    choices: Ints,
    flow: Floats,
    unused: Floats,
) -> None:
    """Set the capacities of one move, less `flow`. `unused` gets each pair's capacity with no flow."""
    terminal, residual, reverse, pair_arc = network.terminal, network.residual, network.reverse, network.pair_arc
    for node in range(len(unary)):
        terminal[node] = unary[node, np.uint32(choices[node, 1])] - unary[node, np.uint32(choices[node, 0])]
    for pair in range(len(pairs)):
        i, j, weight = np.uint32(pairs[pair, 0]), np.uint32(pairs[pair, 1]), weights[pair]
        i0, i1 = np.uint32(choices[i, 0]), np.uint32(choices[i, 1])
        j0, j1 = np.uint32(choices[j, 0]), np.uint32(choices[j, 1])
        e00, e01 = weight * distances[i0, j0], weight * distances[i0, j1]
        e10, e11 = weight * distances[i1, j0], weight * distances[i1, j1]
        arc = pair_arc[pair]
        residual[arc], residual[reverse[arc]], at_i, at_j = split_pair(e00, e01, e10, e11, flow[pair])
        terminal[i] += at_i
        terminal[j] += at_j
        unused[pair] = e01 - e00


@kernel
def _keep_flow(network: Network, unused: Floats, flow: Floats) -> None:
    residual, pair_arc = network.residual, network.pair_arc
    for pair in range(len(flow)):
        flow[pair] = unused[pair] - residual[pair_arc[pair]]


@kernel
def _accept(
    network: Network, unary: Floats, weights: Floats, pairs: Ints, distances: Floats, choices: Ints, labels: Ints
) -> bool:
    """Take the cut's labels if they lower the energy by more than rounding could, so that ties cannot cycle."""
    tree = network.tree
    proposed: NDArray[np.int32] = np.empty_like(labels)
    change = size = 0.0
    for node in range(len(labels)):
        proposed[node] = choices[node, np.uint32(tree[node] == SINK)]
        if proposed[node] != labels[node]:
            step = unary[node, proposed[node]] - unary[node, labels[node]]
            change, size = change + step, size + abs(step)
    for pair in range(len(pairs)):
        i, j = np.uint32(pairs[pair, 0]), np.uint32(pairs[pair, 1])
        if proposed[i] != labels[i] or proposed[j] != labels[j]:
            step = weights[pair] * (distances[proposed[i], proposed[j]] - distances[labels[i], labels[j]])
            change, size = change + step, size + abs(step)
    better = change < -_ROUNDING * size
    if better:
        for node in range(len(labels)):
            labels[node] = proposed[node]
    return better
