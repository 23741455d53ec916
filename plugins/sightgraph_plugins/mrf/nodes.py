"""Graph cuts as nodes: costs become an energy on pixels or regions, and the energy becomes labels."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Channels, Image, Labels, Many, Map, Mask, node

from .binary import cut
from .grids import grid_terms
from .moves import expand, swap
from .solvers import Solver
from .terms import Floats, Ints, checked_terms


@dataclass(frozen=True, eq=False)
class Costs:
    """What each pixel pays for each of K labels.

    Attributes
    ----------
    values : H×W×K float32
        `inf` forbids a label.
    background
        The first label is the background, so they are numbered from 0. Otherwise they are numbered from 1.
    """

    values: NDArray[np.float32]
    background: bool = True


@dataclass(frozen=True, eq=False)
class Energy:
    """A labelling problem on N nodes, which are pixels or regions.

    Attributes
    ----------
    unary : N×K float64
        Each node's cost for each label.
    pairs : P×2 int32
        The nodes that are neighbours.
    weights : P float64
        What each pair pays for each unit of distance between its labels.
    nodes : H×W int32
        The node of each pixel.
    background
        As in `Costs`.
    """

    unary: Floats
    pairs: Ints
    weights: Floats
    nodes: Labels
    background: bool = True


@node
def map_costs(
    maps: Many[Map], *, meaning: Literal["cost", "probability"] = "probability", background: bool = False
) -> Costs:
    """Costs from one map for each label, numbered from 1 in key order.

    Parameters
    ----------
    meaning
        A probability p costs −ln p, so 0 forbids the label. A cost is taken as it is.
    background
        The first map is the background's, and gets label 0.
    """
    layers = list(maps.values())
    shapes = {layer.shape for layer in layers}
    if len(shapes) != 1:
        raise ValueError(f"one or more maps of a single size are needed, but the sizes are {sorted(shapes)}")
    values = np.stack(layers, axis=2)
    return Costs(_surprise(values) if meaning == "probability" else values, background)


@node
def binary_costs(probability: Map) -> Costs:
    """Costs for the background and one label, from each pixel's probability of label 1. 0 or 1 is a hard constraint."""
    return Costs(_surprise(np.stack([1 - probability, probability], axis=2)))


def _surprise(probabilities: NDArray[np.float32]) -> NDArray[np.float32]:
    if not ((probabilities >= 0) & (probabilities <= 1)).all():
        raise ValueError("probabilities must lie between 0 and 1")
    with np.errstate(divide="ignore"):
        return np.negative(np.log(probabilities))


@node
def pixel_energy(
    costs: Costs,
    image: Image | Channels | None = None,
    boundaries: Map | None = None,
    *,
    smoothness: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 2.0,
) -> Energy:
    """Join each pixel to its four neighbours, more weakly across an edge.

    Parameters
    ----------
    image
        Scales each weight by exp(−d² / 2m), for a colour difference d whose mean square over the image is m.
    boundaries
        From 0 to 1. Scales each weight by 1 minus the larger value of its two pixels.
    smoothness
        The weight where there is no edge.

    References
    ----------
    Rother, Kolmogorov and Blake, GrabCut, SIGGRAPH 2004.
    """
    unary, pairs, weights = grid_terms(costs.values, smoothness, smoothness)
    shape = costs.values.shape[:2]
    if image is not None and len(pairs):
        colors = _by_pixel(image, shape, "image").astype(np.int32)
        squares = np.square(colors[pairs[:, 0]] - colors[pairs[:, 1]]).sum(axis=1)
        weights *= np.exp(-squares / (2 * squares.mean() or 1))
    if boundaries is not None:
        if not ((boundaries >= 0) & (boundaries <= 1)).all():
            raise ValueError("boundaries must lie between 0 and 1")
        weights *= 1 - _by_pixel(boundaries, shape, "boundaries")[pairs, 0].max(axis=1)
    nodes = np.arange(len(unary), dtype=np.int32).reshape(shape)
    return Energy(*checked_terms(unary, pairs, weights), nodes, costs.background)


@node
def region_energy(energy: Energy, regions: Labels) -> Energy:
    """The same energy with one label for each region, which is far smaller and cuts only along their borders.

    Costs are summed over each region, and weights along each border. No node of `energy` may span two regions.
    """
    names, pixel_regions = np.unique(_by_pixel(regions, energy.nodes.shape, "regions")[:, 0], return_inverse=True)
    owners = np.zeros(len(energy.unary), np.int64)
    owners[energy.nodes.ravel()] = pixel_regions
    nodes = pixel_regions.reshape(regions.shape).astype(np.int32)
    if not np.array_equal(owners[energy.nodes], nodes):
        raise ValueError("the regions split a node of the energy: they can only join nodes")
    unary = np.stack([np.bincount(owners, costs, len(names)) for costs in energy.unary.T], axis=1)
    ends = owners[energy.pairs]
    crossing = ends[:, 0] != ends[:, 1]
    ends = np.sort(ends[crossing], axis=1)
    codes, rows = np.unique(ends[:, 0] * len(names) + ends[:, 1], return_inverse=True)
    pairs = np.stack(np.divmod(codes, len(names)), axis=1)
    return Energy(*checked_terms(unary, pairs, np.bincount(rows, energy.weights[crossing])), nodes, energy.background)


def _by_pixel(array: NDArray[np.generic], shape: tuple[int, ...], name: str) -> NDArray[np.generic]:
    """One row for each pixel."""
    if array.shape[:2] != shape:
        raise ValueError(f"{name} must have the costs' height and width, {shape}, but has {array.shape[:2]}")
    return array.reshape(shape[0] * shape[1], -1)


@node
def best_mask(energy: Energy, *, solver: Solver = "builtin") -> Mask:
    """The pixels that take the second label at the exact minimum of an energy with two labels.

    Parameters
    ----------
    solver
        Which maximum flow to use.
    """
    return cut(energy.unary, energy.pairs, energy.weights, solver=solver)[energy.nodes]


@node
def best_labels(
    energy: Energy,
    *,
    moves: Literal["expansion", "swap"] = "expansion",
    distances: list[list[float]] | None = None,
    sweeps: Annotated[int, Field(ge=1)] | None = None,
    solver: Solver = "builtin",
) -> Labels:
    """Each pixel's label at an energy that no move can lower: from 1, or from 0 if the first is the background.

    Parameters
    ----------
    moves
        Expansion is quicker. Swap also takes distances that break the triangle inequality.
    distances
        K×K, between labels. The default is Potts: 1 between any two that differ.
    sweeps
        The most passes over the moves. The default is to go on until none helps.
    solver
        Which maximum flow to use.

    References
    ----------
    Boykov, Veksler and Zabih, Fast approximate energy minimization via graph cuts, PAMI 2001.
    """
    minimize = expand if moves == "expansion" else swap
    labels = minimize(energy.unary, energy.pairs, energy.weights, distances=distances, sweeps=sweeps, solver=solver)
    return (labels if energy.background else labels + 1)[energy.nodes]
