"""The energy of a layered graph's labels: its flow, segmentation and smoothness terms."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sightgraph import kernel

from .descriptors import OWN_SCALE, SCALES, SCALES_PER_OCTAVE
from .grids import grid_points, straddle
from .layers import ALPHA, Indices, LayeredGraph, Reals, spreads
from .matches import GAIN_STEP, MatchTable

Label = tuple[float, float, float, float, float]
_SMALLEST, _LARGEST, _SCALE_COUNT = float(SCALES[0]) / 1.2, float(SCALES[-1]) * 1.2, len(SCALES)
_FORBIDDEN = 1e4  # For each pixel.


class Lists(NamedTuple):
    """A list for each node: list i is `items[starts[i]:starts[i + 1]]`."""

    starts: Indices
    items: Indices


class FlowTerm(NamedTuple):
    """What it takes to price a transform for a superpixel.

    Attributes
    ----------
    gains
        The table of matches, with one row for each of the source's grid `points`.
    samples
        The grid points that stand for each superpixel.
    down, across
        The target's grid steps in a pixel.
    """

    gains: NDArray[np.uint8]
    chance: float
    points: NDArray[np.complex128]
    samples: Lists
    areas: Reals
    down: float
    across: float
    rotation: float


class Terms(NamedTuple):
    """The energy, laid out for kernels.

    Attributes
    ----------
    leaves
        Each node's superpixels.
    biases
        What each node pays for alpha = 1 rather than 0, apart from its matches.
    ends, ties
        The edges within and between layers. A tie holds the centroid and spread of the places where two
        transforms are compared, then the weight and limit of their distance, and the weight of alpha's.
    edges
        Each node's edges.
    """

    flow: FlowTerm
    leaves: Lists
    biases: Reals
    ends: Indices
    ties: Reals
    edges: Lists


def label_energy(graph: LayeredGraph, matches: MatchTable) -> float:
    """The part of the energy that depends on the labels, with the graph and the colour models fixed."""
    terms, labels = lay_out(graph, matches), np.array(graph.labels)
    data = labels[:, ALPHA] @ (flow_costs(terms.flow, terms.leaves, np.arange(len(labels)), labels) + terms.biases)
    return float(data + tie_costs(terms.ties, labels[terms.ends[:, 0]], labels[terms.ends[:, 1]]).sum())


def lay_out(graph: LayeredGraph, matches: MatchTable) -> Terms:
    """The terms of a graph's energy."""
    weights, count, areas = graph.weights, len(graph.labels), graph.moments[:, 0].copy()
    bias = weights.occlusion - weights.color * graph.color_odds - weights.prior * graph.prior_odds
    moments = graph.summed(graph.moments)
    ends, ties = [], []
    for layer, owners in enumerate(graph.owners):
        pairs, borders = graph.borders_between(owners)
        ends.append(pairs)
        ties.append(neighbor_ties(graph, borders))
        if layer:
            children, first = np.unique(graph.owners[layer - 1], return_index=True)
            ends.append(np.column_stack([children, owners[first]]))
            ties.append(parent_ties(graph, moments[children]))
    joined = np.concatenate(ends)
    return Terms(
        _flow_term(graph, matches, areas),
        grouped(graph.owners.ravel(), np.arange(graph.owners.size) % len(areas), count),
        graph.summed((bias * areas)[:, None]).ravel(),
        joined,
        np.concatenate(ties),
        grouped(joined.ravel(), np.arange(joined.size) // 2, count),
    )


def neighbor_ties(graph: LayeredGraph, borders: Reals) -> Reals:
    """The ties across borders with these moments."""
    return _ties(borders, graph.weights.neighbor_flow, graph.weights.neighbor_limit, graph.weights.neighbor_alpha)


def parent_ties(graph: LayeredGraph, moments: Reals) -> Reals:
    """The ties to their parents of nodes with these moments."""
    return _ties(moments, graph.weights.parent_flow, graph.weights.parent_limit, graph.weights.parent_alpha)


def grouped(owners: Indices, items: Indices, count: int) -> Lists:
    """The items of each of `count` owners, in their given order."""
    starts = np.concatenate([[0], np.bincount(owners, minlength=count).cumsum()])
    return Lists(starts, items[np.argsort(owners, kind="stable")])


def _ties(moments: Reals, flow: float, limit: float, alpha: float) -> Reals:
    sizes = moments[:, 0]
    return np.column_stack([spreads(moments), flow * sizes, np.full(len(sizes), limit), alpha * sizes])


def _flow_term(graph: LayeredGraph, matches: MatchTable, areas: Reals) -> FlowTerm:
    if graph.regions.shape != tuple(matches.size):
        raise ValueError(f"the superpixels have shape {graph.regions.shape}, but the matches are for {matches.size}")
    points = grid_points(matches.gains.shape, matches.size).ravel()
    owners = graph.regions[points.imag.astype(int), points.real.astype(int)]
    missed = np.setdiff1d(np.arange(len(areas)), owners)
    nearest = np.abs(graph.centers()[missed, None] - points).argmin(axis=1)
    samples = grouped(np.concatenate([owners, missed]), np.concatenate([np.arange(len(points)), nearest]), len(areas))
    gains = matches.gains.reshape(len(points), *matches.gains.shape[2:])
    gains.flags.writeable = False  # One compiled version serves all callers.
    down, across = np.divide(gains.shape[2:], matches.target_size).tolist()
    return FlowTerm(gains, float(matches.chance), points, samples, areas, down, across, float(graph.weights.rotation))


@kernel(inline="always")
def label_at(labels: Reals, row: int) -> Label:
    """A row as a tuple, which stays in registers."""
    return labels[row, 0], labels[row, 1], labels[row, 2], labels[row, 3], labels[row, 4]


@kernel(_nrt=False)
def superpixel_cost(flow: FlowTerm, leaf: int, label: Label) -> float:
    """What a superpixel's matches cost under a label's transform, for alpha = 1. Good matches cost less than 0."""
    a, b, u, v, _ = label
    square = a * a + b * b
    if a <= 0 or not _SMALLEST**2 <= square <= _LARGEST**2:
        return float(_FORBIDDEN * flow.areas[leaf])
    scale = min(max(int(OWN_SCALE + 0.5 + SCALES_PER_OCTAVE / 2 * math.log2(square)), 0), _SCALE_COUNT - 1)
    gains, (starts, items) = flow.gains, flow.samples
    rows, columns = gains.shape[2:]
    total = 0.0
    for sample in range(starts[leaf], starts[leaf + 1]):
        point = items[sample]
        z = flow.points[point]
        x, y = (a * z.real - b * z.imag + u) * flow.across, (b * z.real + a * z.imag + v) * flow.down
        if 0 <= x <= columns and 0 <= y <= rows:
            top, bottom, low = straddle(y, rows)
            left, right, share = straddle(x, columns)
            upper = (1 - share) * gains[point, scale, top, left] + share * gains[point, scale, top, right]
            lower = (1 - share) * gains[point, scale, bottom, left] + share * gains[point, scale, bottom, right]
            total += upper + low * (lower - upper) - flow.chance
    gain = GAIN_STEP * total / (starts[leaf + 1] - starts[leaf])
    return float(flow.areas[leaf] * (flow.rotation * b * b / square - gain))


@kernel(inline="always")
def tie_cost(ties: Reals, edge: int, one: Label, two: Label) -> float:
    """The smoothness term of one edge. The distance is the root mean square over the tie's places."""
    a, b, x, y = one[0] - two[0], one[1] - two[1], ties[edge, 0], ties[edge, 1]
    dx, dy = a * x - b * y + (one[2] - two[2]), b * x + a * y + (one[3] - two[3])
    distance = min(math.sqrt(dx * dx + dy * dy + (a * a + b * b) * ties[edge, 2]), ties[edge, 4])
    return float(ties[edge, 3] * min(one[4], two[4]) * distance + ties[edge, 5] * abs(one[4] - two[4]))


@kernel
def flow_costs(flow: FlowTerm, leaves: Lists, nodes: Indices, labels: Reals) -> Reals:
    """The cost of each listed node's matches under the label in the same row, for alpha = 1."""
    costs = np.zeros(len(nodes))
    for row in range(len(nodes)):
        for place in range(leaves.starts[nodes[row]], leaves.starts[nodes[row] + 1]):
            costs[row] += superpixel_cost(flow, leaves.items[place], label_at(labels, row))
    return costs


@kernel
def tie_costs(ties: Reals, ones: Reals, twos: Reals) -> Reals:
    """The cost of each tie between the labels in the same row."""
    costs = np.empty(len(ties))
    for row in range(len(ties)):
        costs[row] = tie_cost(ties, row, label_at(ones, row), label_at(twos, row))
    return costs
