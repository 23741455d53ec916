"""One local expansion move: a minimum cut decides which of a set of nodes take an offer."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightgraph import kernel
from sightgraph_plugins.mrf import Network, cut_into, new_network

from .energy import Label, Terms, flow_costs, label_at, superpixel_cost, tie_cost
from .layers import ALPHA, Indices, Reals

_LEAST_GAIN = 1e-6  # Rounding must not decide a tie.


class Offer(NamedTuple):
    """A label for the nodes of a move. Each node may be asked to keep its own transform, or its own alpha."""

    label: Label
    keep_transform: bool
    keep_alpha: bool


class State(NamedTuple):
    """The labels that moves change, each node's flow cost under its label, and room for one move.

    Attributes
    ----------
    places
        Each node's row in the move, or −1.
    offered, offered_costs, leaf_costs
        What each row would become, and the superpixels' costs under the offer, NaN until needed.
    """

    labels: Reals
    costs: Reals
    places: Indices
    offered: Reals
    offered_costs: Reals
    leaf_costs: Reals
    unary: Reals
    pairs: NDArray[np.int32]
    tables: Reals
    taken: NDArray[np.bool_]
    network: Network


def new_state(terms: Terms, labels: Reals) -> State:
    """A state that starts from a copy of the labels."""
    labels, nodes, edges = np.array(labels), len(labels), len(terms.ends)
    return State(
        labels,
        flow_costs(terms.flow, terms.leaves, np.arange(nodes), labels),
        np.full(nodes, -1),
        np.empty_like(labels),
        np.empty(nodes),
        np.empty(len(terms.flow.areas)),
        np.empty((nodes, 2)),
        np.empty((edges, 2), np.int32),
        np.empty((edges, 2, 2)),
        np.empty(nodes, np.bool_),
        new_network(nodes, edges),
    )


@kernel(_nrt=False)  # It allocates nothing, and counting references to its arrays would take longer than the cut.
def move(terms: Terms, state: State, members: Indices, offer: Offer) -> None:
    """Gives the offer to whichever members lower the energy most. All other nodes stay as they are.

    The cut is exact if each tie's flow weight times its limit is at most twice its alpha weight. Otherwise it
    minimises a bound that is tight at the present labels, so the energy still cannot rise.
    """
    labels, offered = state.labels, state.offered
    _price_nodes(terms, state, members, offer)
    count = _price_edges(terms, state, members)
    cut_into(state.network, state.unary[: len(members)], state.pairs[:count], state.tables, state.taken)
    for row in range(len(members)):
        node = members[row]
        state.places[node] = -1
        if state.taken[row]:
            state.costs[node] = state.offered_costs[row]
            for part in range(labels.shape[1]):
                labels[node, part] = offered[row, part]


@kernel(_nrt=False)
def _price_nodes(terms: Terms, state: State, members: Indices, offer: Offer) -> None:
    labels, offered, leaf_costs, (starts, leaves) = state.labels, state.offered, state.leaf_costs, terms.leaves
    for leaf in range(len(leaf_costs)):
        leaf_costs[leaf] = np.nan
    for row in range(len(members)):
        node = members[row]
        state.places[node] = row
        for part in range(ALPHA):
            offered[row, part] = labels[node, part] if offer.keep_transform else offer.label[part]
        offered[row, ALPHA] = labels[node, ALPHA] if offer.keep_alpha else offer.label[ALPHA]
        cost = state.costs[node]
        if not offer.keep_transform:
            cost = 0.0
            for place in range(starts[node], starts[node + 1]):
                leaf = leaves[place]
                if np.isnan(leaf_costs[leaf]):
                    leaf_costs[leaf] = superpixel_cost(terms.flow, leaf, offer.label)
                cost += leaf_costs[leaf]
        state.offered_costs[row] = cost
        state.unary[row, 0] = labels[node, ALPHA] * (state.costs[node] + terms.biases[node])
        state.unary[row, 1] = offered[row, ALPHA] * (cost + terms.biases[node]) + _LEAST_GAIN


@kernel(_nrt=False)
def _price_edges(terms: Terms, state: State, members: Indices) -> int:
    """Edges that leave the move join their node's costs. Lists the others, and counts them."""
    ties, tables, (starts, edges) = terms.ties, state.tables, terms.edges
    count = 0
    for row in range(len(members)):
        node = members[row]
        old, new = label_at(state.labels, node), label_at(state.offered, row)
        for place in range(starts[node], starts[node + 1]):
            edge = edges[place]
            other = terms.ends[edge, 0] + terms.ends[edge, 1] - node
            other_row = state.places[other]
            if other_row > row:
                continue
            other_old = label_at(state.labels, other)
            stay, go = tie_cost(ties, edge, old, other_old), tie_cost(ties, edge, new, other_old)
            if other_row < 0:
                state.unary[row, 0] += stay
                state.unary[row, 1] += go
                continue
            other_new = label_at(state.offered, other_row)
            state.pairs[count, 0], state.pairs[count, 1] = row, other_row
            tables[count, 0, 0], tables[count, 0, 1] = stay, tie_cost(ties, edge, old, other_new)
            tables[count, 1, 0], tables[count, 1, 1] = go, tie_cost(ties, edge, new, other_new)
            count += 1
    return count
