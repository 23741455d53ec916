"""Visiting the nodes of a graph, and what each is offered."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sightgraph import kernel

from .candidates import FlowCandidates
from .energy import Lists, Terms, grouped, label_at, lay_out
from .layers import ALPHA, LEAST_ALPHA, Indices, LayeredGraph, Reals, similarities, spreads
from .matches import MatchTable
from .moves import Offer, State, move, new_state

_SHIFTS = (16.0, 8.0, 4.0, 2.0)  # The usual size of each perturbation, in pixels.


def sweep(
    graph: LayeredGraph,
    matches: MatchTable,
    layers: Iterable[int],
    hints: list[NDArray[np.complex128]],
    random: np.random.Generator,
) -> LayeredGraph:
    """Moves at each node of the given layers, over the node, its neighbours and all their descendants.

    Each of `hints` holds a transform for each superpixel. A node is offered those of one of its superpixels.
    """
    terms = lay_out(graph, matches)
    state = new_state(terms, graph.labels)
    places, (starts, leaves) = spreads(graph.summed(graph.moments)), terms.leaves
    for layer in layers:
        owners = graph.owners[layer]
        nodes = random.permutation(np.unique(owners))
        neighbors, members = _surroundings(graph, layer)
        asked = leaves[random.integers(starts[nodes], starts[nodes + 1])]
        offers = np.stack([hint[asked] for hint in hints], axis=1).view(np.float64)
        noise = random.standard_normal((len(nodes), len(_SHIFTS), 4))
        _visit(terms, state, nodes, neighbors, members, places, offers, noise, random.random(len(nodes)))
    return replace(graph, labels=state.labels)


def candidate_hints(
    graph: LayeredGraph, candidates: FlowCandidates, random: np.random.Generator
) -> list[NDArray[np.complex128]]:
    """For each superpixel: the candidate of its window, and one of those for the whole object."""
    return [local_candidates(graph, candidates), random.choice(candidates.overall, len(graph.moments))]


def local_candidates(graph: LayeredGraph, candidates: FlowCandidates) -> NDArray[np.complex128]:
    """For each superpixel, the candidate of its window."""
    centers, (down, across) = graph.centers(), np.divide(candidates.local.shape[:2], graph.regions.shape)
    return np.asarray(candidates.local[(centers.imag * down).astype(int), (centers.real * across).astype(int)])


def cross_view_hints(graph: LayeredGraph, other: LayeredGraph) -> list[NDArray[np.complex128]]:
    """For each superpixel, the inverse of the other photo's transform that lands nearest, in each of two layers."""
    hints = []
    for owners in other.owners[[0, -1]]:
        labels = other.labels[owners]
        a, b = similarities(labels).T
        misses = np.abs(graph.centers()[:, None] - (a * other.centers() + b)) / np.sqrt(labels[:, ALPHA])
        hints.append(np.column_stack([1 / a, -b / a])[misses.argmin(axis=1)])
    return hints


def _surroundings(graph: LayeredGraph, layer: int) -> tuple[Lists, Lists]:
    """For each node of a layer: itself and its neighbours, and those with all their descendants."""
    owners, count = graph.owners[layer], len(graph.labels)
    pairs, _ = graph.borders_between(owners)
    own = np.unique(owners)
    near = np.concatenate([np.column_stack([own, own]), pairs, pairs[:, ::-1]])
    ancestors = np.empty(own[-1] + 1, np.int64)
    ancestors[graph.owners[: layer + 1]] = owners
    touching = np.zeros((count, count), bool)
    touching[near[:, 0], near[:, 1]] = True
    rows, members = np.nonzero(touching[own][:, ancestors])
    return grouped(near[:, 0], near[:, 1], count), grouped(own[rows], members, count)


@kernel(_nrt=False)
def _visit(
    terms: Terms,
    state: State,
    nodes: Indices,
    neighbors: Lists,
    members: Lists,
    places: Reals,
    offers: Reals,
    noise: Reals,
    picks: Reals,
) -> None:
    labels, hinted = state.labels, offers.shape[1]
    for turn in range(len(nodes)):
        node = nodes[turn]
        group = members.items[members.starts[node] : members.starts[node + 1]]
        first, last = neighbors.starts[node], neighbors.starts[node + 1]
        neighbor = neighbors.items[first + int(picks[turn] * (last - first))]
        for attempt in range(hinted + len(_SHIFTS) + 4):
            a, b, u, v, alpha = label_at(labels, node)
            keep_transform, keep_alpha = False, True
            kind = attempt - hinted - len(_SHIFTS)
            if attempt < hinted:
                hint = offers[turn, attempt]
                a, b, u, v = hint[0], hint[1], hint[2], hint[3]
            elif kind < 0:  # Perturbation, about the node's centroid.
                size, draws = _SHIFTS[attempt - hinted], noise[turn, attempt - hinted]
                x, y, spread = places[node, 0], places[node, 1], places[node, 2]
                reach = 0.5 * size / (np.sqrt(spread) + 40)
                da, db = reach * draws[0], 0.5 * reach * draws[1]
                u += 0.5 * size * draws[2] - (da * x - db * y)
                v += 0.5 * size * draws[3] - (db * x + da * y)
                a, b = a + da, b + db
            elif kind == 0:  # Merging.
                other = label_at(labels, neighbor)
                a, b, u, v = (a + other[0]) / 2, (b + other[1]) / 2, (u + other[2]) / 2, (v + other[3]) / 2
            elif kind == 1:  # Expansion.
                keep_alpha = False
            else:  # The energy is linear in a node's alpha, so its ends are the values worth trying.
                keep_transform, keep_alpha, alpha = True, False, 1.0 if kind == 2 else LEAST_ALPHA
            move(terms, state, group, Offer((a, b, u, v, alpha), keep_transform, keep_alpha))
