"""The layered graph: nested regions, each with a label."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightgraph import Labels
from sightgraph_plugins.segment import group_sums, merged_pairs

Reals = NDArray[np.float64]
Indices = NDArray[np.int64]
ALPHA, LEAST_ALPHA = 4, 0.1


@dataclass(frozen=True)
class EnergyWeights:
    """The weights of the flow, segmentation and smoothness terms. `cosegment.first_layer` explains them."""

    occlusion: float
    color: float
    prior: float
    rotation: float
    neighbor_flow: float
    neighbor_limit: float
    neighbor_alpha: float
    parent_flow: float
    parent_limit: float
    parent_alpha: float


@dataclass(frozen=True)
class LayeredGraph:
    """One photo's N superpixels, the layers above them, and a label for each of the M nodes.

    Places are measured from the image's corner. A set of places is kept as its moments, which add up when sets
    join: the weight, and the weighted sums of x, y and x² + y².

    Attributes
    ----------
    regions : H×W int32
        Each pixel's superpixel.
    owners : layers×N
        The node that holds each superpixel in each layer. Nodes are numbered from the first layer up.
    labels : M×5
        (a, b, u, v, alpha): the similarity (x, y) → (ax − by + u, bx + ay + v), and the foreground weight.
    moments : N×4
        Of each superpixel's pixels.
    pairs, borders : P×2, P×4
        The superpixels that touch, and the moments of their border, which weighs less where colours differ.
    color_odds, prior_odds : N
        The mean log-odds of foreground in each superpixel, by the colour models and by the likelihood.
    """

    regions: Labels
    owners: Indices
    labels: Reals
    moments: Reals
    pairs: Indices
    borders: Reals
    color_odds: Reals
    prior_odds: Reals
    weights: EnergyWeights

    def summed(self, values: Reals) -> Reals:
        """For each node, the sum of its superpixels' rows."""
        return group_sums(self.owners.ravel(), np.tile(values, (len(self.owners), 1)), len(self.labels))

    def centers(self) -> NDArray[np.complex128]:
        """Each superpixel's centroid, as x + iy."""
        return np.asarray((self.moments[:, 1] + 1j * self.moments[:, 2]) / self.moments[:, 0])

    def borders_between(self, groups: Indices) -> tuple[Indices, Reals]:
        """The groups of superpixels that touch, and the moments of their borders."""
        pairs, rows = merged_pairs(self.pairs, groups)
        return pairs, group_sums(rows[rows >= 0], self.borders[rows >= 0], len(pairs))


def point_moments(points: NDArray[np.complex128]) -> Reals:
    """A row of moments for each point."""
    return np.column_stack([np.ones(len(points)), points.real, points.imag, np.abs(points) ** 2])


def spreads(moments: Reals) -> Reals:
    """From moments: the centroid's x and y, and the mean squared distance from it."""
    x, y, square = (moments[:, 1:] / moments[:, :1]).T
    return np.column_stack([x, y, (square - x * x - y * y).clip(0)])


def similarities(labels: Reals) -> NDArray[np.complex128]:
    """The labels' transforms z → az + b, as complex pairs (a, b)."""
    return np.ascontiguousarray(labels[:, :ALPHA]).view(np.complex128)
