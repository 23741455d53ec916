"""Refining the labels of both photos' graphs, from the top layer down."""

from dataclasses import replace
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from sightgraph import Image, Map, Work, node

from ..foreground import fit_colors
from .bottom_up import color_odds
from .candidates import FlowCandidates
from .layers import ALPHA, LEAST_ALPHA, LayeredGraph
from .matches import MatchTable
from .sweeps import candidate_hints, cross_view_hints, sweep


class RefinedPair(NamedTuple):
    first: LayeredGraph
    second: LayeredGraph


@node
def refine_layers(
    graph1: LayeredGraph,
    graph2: LayeredGraph,
    image1: Image,
    image2: Image,
    matches1: MatchTable,
    matches2: MatchTable,
    candidates1: FlowCandidates,
    candidates2: FlowCandidates,
    random: np.random.Generator,
    work: Work,
    *,
    sweeps: Annotated[int, Field(ge=0)] = 2,
) -> RefinedPair:
    """Local expansion moves at every node of both graphs, from the top layer down.

    A move covers a node, its neighbours and their descendants, so one cut can relabel a whole part on all layers.
    A node is offered flow candidates, the inverse of what the other photo holds for its place, perturbations of
    its label, the mean with a neighbour's, its label as it is, and both ends of alpha. Between sweeps the colour
    models are fitted again, and the two directions exchange their labels.

    Parameters
    ----------
    sweeps
        How often each node is visited.

    References
    ----------
    Taniai, Sinha and Sato, "Joint Recovery of Dense Correspondence and Cosegmentation in Two Images", CVPR 2016.
    """
    images, matches, candidates = (image1, image2), (matches1, matches2), (candidates1, candidates2)
    graphs, randoms = [graph1, graph2], random.spawn(2)

    def refined(side: int) -> LayeredGraph:
        graph, image = graphs[side], images[side]
        graph = replace(graph, color_odds=color_odds(graph.regions, image, fit_colors(image, alpha_map(graph))))
        hints = candidate_hints(graph, candidates[side], randoms[side]) + cross_view_hints(graph, graphs[1 - side])
        return sweep(graph, matches[side], reversed(range(len(graph.owners))), hints, randoms[side])

    for _ in range(sweeps):
        graphs = work.map(refined, [0, 1])
    return RefinedPair(*graphs)


@node
def alpha_map(graph: LayeredGraph) -> Map:
    """Each pixel's foreground weight in the first layer, stretched to run from 0 to 1."""
    weights = (graph.labels[:, ALPHA] - LEAST_ALPHA) / (1 - LEAST_ALPHA)
    return np.asarray(weights.clip(0, 1).astype(np.float32)[graph.regions])
