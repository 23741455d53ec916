"""Building the layered graph together with its labels."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from sightgraph import Image, Labels, Map, Mask, node
from sightgraph_plugins.image import convert
from sightgraph_plugins.segment import group_sums, region_graph, region_means

from ..foreground import ColorModels
from .candidates import FlowCandidates
from .energy import flow_costs, lay_out, neighbor_ties, parent_ties, tie_costs
from .grids import grid_points
from .layers import ALPHA, LEAST_ALPHA, EnergyWeights, Indices, LayeredGraph, Reals, point_moments
from .matches import MatchTable
from .sweeps import candidate_hints, local_candidates, sweep

Weight = Annotated[float, Field(ge=0, le=1e3)]
_COLOR_FLOOR = 25.0  # The least variance of a node's colours.
_SUREST = 3.0  # The most log-odds that one cue gives a pixel.


@node
def first_layer(
    image: Image,
    regions: Labels,
    candidates: FlowCandidates,
    likelihood: Map,
    mask: Mask,
    colors: ColorModels,
    *,
    occlusion: Weight = 1.7,
    color: Weight = 0.4,
    prior: Weight = 1.0,
    rotation: Weight = 1.0,
    neighbor_flow: Weight = 0.6,
    neighbor_limit: Weight = 30.0,
    neighbor_alpha: Weight = 9.0,
    parent_flow: Weight = 0.04,
    parent_limit: Weight = 50.0,
    parent_alpha: Weight = 1.0,
) -> LayeredGraph:
    """A graph of superpixels, each with its window's candidate as transform and its share of the mask as alpha.

    The weights hold for all later steps. Their unit is one standard deviation of one pixel's match.

    Parameters
    ----------
    occlusion
        The gain over chance at which a match favours neither foreground nor background.
    color, prior
        The weights of the log-odds from the colour models and from the likelihood.
    rotation
        The price of a transform's squared sine. Descriptors do not turn with it, so large turns are chance.
    neighbor_flow, neighbor_limit, neighbor_alpha
        For each pixel of a border: the price of each pixel between the two transforms, the distance at which
        that stops growing, and the price of a difference in alpha. Moves are exact if flow × limit ≤ 2 × alpha.
    parent_flow, parent_limit, parent_alpha
        The same between a node and its parent, for each pixel of the node.
    """
    if not image.shape[:2] == regions.shape == likelihood.shape == mask.shape:
        raise ValueError("the image, its superpixels, its likelihood and its mask must be of one size")
    touching = region_graph(regions)
    regions, pairs = touching.labels, touching.pairs.astype(np.int64)
    pixels = point_moments(grid_points(regions.shape, regions.shape).ravel())
    means = region_means(regions, convert(image, space="lab"))
    contrasts = ((means[pairs[:, 0]] - means[pairs[:, 1]]) ** 2).sum(axis=1)
    likeness = 0.3 + 0.7 * np.exp(-contrasts / (2 * contrasts.sum() / max(1, len(pairs)) + 1e-9))
    chance = likelihood.clip(1e-3, 1 - 1e-3)
    graph = LayeredGraph(
        regions,
        np.arange(len(touching))[None],
        np.empty((len(touching), 5)),
        group_sums(regions.ravel(), pixels, len(touching)),
        pairs,
        group_sums(touching.border_pairs, pixels[touching.border_pixels], len(pairs)) * likeness[:, None],
        color_odds(regions, image, colors),
        region_means(regions, np.log(chance / (1 - chance)).clip(-_SUREST, _SUREST)),
        EnergyWeights(
            occlusion,
            color,
            prior,
            rotation,
            neighbor_flow,
            neighbor_limit,
            neighbor_alpha,
            parent_flow,
            parent_limit,
            parent_alpha,
        ),
    )
    alphas = region_means(regions, mask).clip(LEAST_ALPHA, 1)
    return replace(graph, labels=np.column_stack([local_candidates(graph, candidates).view(np.float64), alphas]))


def color_odds(regions: Labels, image: Image, colors: ColorModels) -> Reals:
    """Each superpixel's mean log-odds of foreground by its colours."""
    costs = colors.costs(image)
    return region_means(regions, (costs[..., 0] - costs[..., 1]).clip(-_SUREST, _SUREST))


@node
def build_layers(
    graph: LayeredGraph,
    image: Image,
    matches: MatchTable,
    candidates: FlowCandidates,
    random: np.random.Generator,
    *,
    most: Annotated[int, Field(ge=1, le=12)] = 8,
    sweeps: Annotated[int, Field(ge=0)] = 2,
    node_price: Annotated[float, Field(ge=0)] = 200.0,
    growth: Annotated[float, Field(ge=1, le=100)] = 5.0,
    color_fit: Weight = 0.5,
) -> LayeredGraph:
    """Optimises the first layer, then adds layers of ever larger regions, each with labels of its own.

    A new layer starts as a copy of the top one. Touching nodes fuse while one shared label lowers the energy, whose
    graph term charges for each node and for a poor fit of one colour Gaussian to it. Moves then improve the new
    layer and all below it. Building ends when one node is left, or no foreground node would be.

    Parameters
    ----------
    most
        The most layers. 1 gives the flat model.
    sweeps
        Sweeps of moves over the first layer.
    node_price, growth
        The charge for a node of the second layer, and its factor from each layer to the next.
    color_fit
        The weight of the colours' log-likelihood.

    Notes
    -----
    The paper fuses by expansion moves with a cost for each label in use. Here the best pairs fuse greedily.
    """
    for _ in range(sweeps):
        graph = sweep(graph, matches, [0], candidate_hints(graph, candidates, random), random)
    lab = convert(image, space="lab").reshape(-1, 3).astype(float)
    colors = group_sums(graph.regions.ravel(), np.column_stack([np.ones(len(lab)), lab, lab * lab]), len(graph.moments))
    for attempt in range(most - len(graph.owners)):
        groups, labels = _fuse(graph, matches, colors, node_price * growth**attempt, color_fit)
        if labels[:, ALPHA].max() < 0.5:
            break
        if len(labels) < len(np.unique(graph.owners[-1])):
            owners = np.vstack([graph.owners, groups + len(graph.labels)])
            graph = replace(graph, owners=owners, labels=np.vstack([graph.labels, labels]))
            graph = sweep(graph, matches, [len(owners) - 1], candidate_hints(graph, candidates, random), random)
        if len(labels) == 1:
            break
    return graph


def _fuse(
    graph: LayeredGraph, matches: MatchTable, colors: Reals, price: float, color_fit: float
) -> tuple[Indices, Reals]:
    """The layer above the top one: each superpixel's node in it, and the nodes' labels."""
    terms = lay_out(graph, matches)
    children, child_of = np.unique(graph.owners[-1], return_inverse=True)
    ties = parent_ties(graph, graph.summed(graph.moments)[children])
    parents, labels = np.arange(len(children)), graph.labels[children]

    def costs(held: Indices, offered: Reals) -> Reals:
        """For each row: what a node would pay that held the children of these trial nodes, under this label."""
        rows, which = np.nonzero((held[:, :, None] == parents).any(axis=1))
        nodes, own = children[which], offered[rows]
        data = own[:, ALPHA] * (flow_costs(terms.flow, terms.leaves, nodes, own) + terms.biases[nodes])
        return np.bincount(rows, data + tie_costs(ties[which], own, graph.labels[nodes]), len(held)).astype(float)

    while len(labels) > 1:
        pairs, borders = graph.borders_between(parents[child_of])
        pooled = group_sums(parents[child_of], colors, len(labels))
        ones, twos = labels[pairs[:, 0]], labels[pairs[:, 1]]
        share = pooled[pairs[:, 0], :1] / pooled[pairs, :1].sum(axis=1)
        options = np.stack([ones, twos, twos + share * (ones - twos)])
        shared = np.stack([costs(pairs, option) for option in options])
        alone = costs(np.arange(len(labels))[:, None], labels) + color_fit * _misfit(pooled)
        apart = alone[pairs].sum(axis=1) + price + tie_costs(neighbor_ties(graph, borders), ones, twos)
        changes = shared.min(axis=0) + color_fit * _misfit(pooled[pairs].sum(axis=1)) - apart
        if changes.min() >= 0:
            break
        into, busy = np.arange(len(labels)), set[int]()
        for pair in np.argsort(changes, kind="stable")[: max(1, (changes < 0).sum() // 2)].tolist():
            one, two = pairs[pair].tolist()
            if one not in busy and two not in busy:
                busy |= {one, two}
                into[two], labels[one] = one, options[shared[:, pair].argmin(), pair]
        kept, parents = np.unique(into[parents], return_inverse=True)
        labels = labels[kept]
    return parents[child_of], labels


def _misfit(colors: Reals) -> Reals:
    """Minus the log-likelihood of a node's colours under their own Gaussian, from their count, sums and squares."""
    means, squares = colors[:, 1:4] / colors[:, :1], colors[:, 4:] / colors[:, :1]
    return np.asarray(0.5 * colors[:, 0] * np.log(squares - means * means + _COLOR_FLOOR).sum(axis=1))
