"""A photo as a few hundred patches, with all that is known of each before the other photo is seen."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightgraph import Boxes, Image, Labels, loading, node
from sightgraph_plugins.image import blur, convert, derivatives
from sightgraph_plugins.segment import Edges, RegionGraph, region_graph, region_means

from ..arrays import Floats, squared_distances
from .colors import color_bins

__all__ = ["Patches", "describe_patches"]

_BINS = 12


@dataclass(frozen=True, eq=False)
class Patches:
    """N small regions that cover a photo.

    Attributes
    ----------
    labels : H×W int32
    areas : N
        Shares of the photo.
    centers : N×2
        x and y, from −1 to 1.
    colors : N×3
        Mean CIELAB.
    histograms : N×B
        The share of each patch's pixels in each bin of RGB.
    nearness : 2×N×N
        Rows that sum to 1, and average over what no edge parts from a patch: close by, and farther off.
    cues : N×C
        Signs of being an object, from this photo alone.
    """

    labels: Labels
    areas: Floats
    centers: Floats
    colors: Floats
    histograms: Floats
    nearness: Floats
    cues: Floats


@node
def describe_patches(image: Image, regions: Labels, edges: Edges, proposals: Boxes) -> Patches:
    """How much each region looks like part of an object: cut off from the frame, rare in colour, and inside good boxes.

    Parameters
    ----------
    regions
        A few hundred superpixels. Time grows with the square of their number.
    proposals
        Ranked boxes with scores that are logarithms, as `selective-search` gives them.

    References
    ----------
    Wei, Wen, Zhu and Sun, "Geodesic Saliency Using Background Priors", ECCV 2012.

    Zhu, Liang, Wei and Sun, "Saliency Optimization from Robust Background Detection", CVPR 2014.
    """
    graph = region_graph(regions)
    if len(graph) > 4000:
        raise ValueError(f"there are {len(graph):,} regions, and at most 4,000 can be described: use a smaller image")
    labels, (height, width) = graph.labels, regions.shape
    areas = (graph.sizes / labels.size).astype(np.float32)
    rows, columns = np.indices(labels.shape) + 0.5
    places = region_means(labels, np.dstack([columns, rows])).astype(np.float32)
    centers = (2 * places / (width, height) - 1).astype(np.float32)
    lab = convert(image, space="lab")
    colors = ((region_means(labels, lab).astype(np.float32) - (0, 128, 128)) * (100 / 255, 1, 1)).astype(np.float32)
    counts = np.bincount((labels * _BINS**3 + color_bins(image, _BINS)).ravel(), minlength=len(graph) * _BINS**3)
    histograms = (counts.reshape(len(graph), -1) / graph.sizes[:, None]).astype(np.float32)
    rims = (labels[0], labels[-1], labels[:, 0], labels[:, -1])
    sides = np.array([np.bincount(rim, minlength=len(graph)) / len(rim) for rim in rims], np.float32)

    unlike = np.sqrt(squared_distances(colors, colors))
    walks, barriers = _paths(graph, edges, unlike)
    nearness = np.stack([_rows_to_one(np.exp(-((walks / reach) ** 2)) * areas) for reach in (0.25, 0.7)])
    linked = np.exp(-((walks / 0.4) ** 2))
    framed = linked @ sides.sum(axis=0) / np.sqrt(linked @ areas)
    background = areas * (1 - np.exp(-(framed**2) / 2))
    apart = squared_distances(centers, centers)
    alike = _rows_to_one(np.exp(-((unlike / 12) ** 2)) * areas)
    to_sides = np.array([walks[:, side > 0].min(axis=1) for side in sides])
    over_barriers = np.sort([barriers[:, side > 0].min(axis=1) for side in sides], axis=0)
    side_colors = np.sort([np.log(np.exp(-((unlike / 12) ** 2)) @ side + 0.003) for side in sides], axis=0)
    contrast = (unlike * np.exp(-apart / 0.6)) @ background / (np.exp(-apart / 0.6) @ background + 1e-6)
    detail = np.log(region_means(labels, _detail(lab[..., 0], edges)).astype(np.float32) + 0.02)
    boxed = _objectness(proposals, places)
    cues = [
        *np.sqrt(np.sort(to_sides, axis=0)[:3]),
        _relative(to_sides[[0, 2, 3]].min(axis=0), areas),  # Objects often stand on the frame's lower side.
        _relative(to_sides.min(axis=0), areas),
        *over_barriers[:2],
        _relative(over_barriers[0], areas),
        np.sqrt(framed),
        *side_colors[1:],
        np.sqrt(contrast),
        _relative(contrast, areas),
        np.sqrt((alike * apart).sum(axis=1)),
        alike @ (centers**2).sum(axis=1),
        alike @ np.sqrt(framed),
        np.abs(centers[:, 0]),
        np.abs(centers[:, 1]),
        centers[:, 1],
        *(detail - areas @ detail).T,
        *(nearness[0] @ (detail - areas @ detail)).T,
        *boxed,
        *(nearness[1] @ boxed.T).T,
        *(alike @ boxed[1:].T).T,
        (colors[:, 0] - areas @ colors[:, 0]) / 100,
        *np.tanh(colors[:, 1:].T / 20),
    ]
    return Patches(labels, areas, centers, colors, histograms, nearness, np.array(cues, np.float32).T.copy())


def _paths(graph: RegionGraph, edges: Edges, unlike: Floats) -> tuple[Floats, Floats]:
    """For every two regions: the least sum of the borders between them, and the least that the highest can be."""
    with loading():
        from scipy.cluster.hierarchy import cophenet, linkage
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import dijkstra
        from scipy.spatial.distance import squareform

    count = len(graph)
    if count == 1:
        return np.zeros((1, 1), np.float32), np.zeros((1, 1), np.float32)
    first, second = graph.pairs.T
    along = np.bincount(graph.border_pairs, edges.soft.ravel()[graph.border_pixels]) / np.bincount(graph.border_pairs)
    steps = along + unlike[first, second] / 80
    # Taking off what is usual keeps a long walk over grass from adding up to an outline.
    lengths = (steps - np.quantile(steps, 0.3)).clip(0) + 0.02
    walks = dijkstra(csr_array((lengths, (first, second)), (count, count)), directed=False)
    direct = np.full((count, count), steps.max())
    direct[first, second] = steps
    barriers = squareform(cophenet(linkage(squareform(direct, checks=False), "single")))
    return walks.astype(np.float32), barriers.astype(np.float32)


def _detail(lightness: NDArray[np.uint8], edges: Edges) -> Floats:
    """Edges, slopes, and the finest detail, which only what is in focus has."""
    dx, dy = derivatives(lightness, 1.0)
    slopes = np.sqrt(dx * dx + dy * dy)  # The last bit of `cv2.magnitude` depends on where its result lies in memory.
    return np.dstack([edges.soft, slopes / 30, np.abs(lightness - blur(lightness, 0.8)) / 20])


def _objectness(proposals: Boxes, places: Floats) -> Floats:
    """The share of the best few boxes, and of many, that hold each place; and how deep inside them it is."""
    if not len(proposals):
        return np.zeros((3, len(places)), np.float32)
    corners, scores = proposals.corners[:200], np.asarray(proposals.scores)[:200]
    middles, halves = (corners[:, :2] + corners[:, 2:]) / 2, (corners[:, 2:] - corners[:, :2]).clip(1) / 2
    x, y = (np.abs(places[:, axis, None] - middles[:, axis]) / halves[:, axis] for axis in (0, 1))
    inside, deep = np.maximum(x, y) < 1, np.exp(-(x**2) - y**2)
    few, many = (np.exp((scores - scores.max()) * sharpness) for sharpness in (2, 0.7))
    votes = np.array([inside @ few, inside @ many, (inside * deep) @ many])
    return np.asarray(votes / votes.max(axis=1, keepdims=True).clip(1e-9), np.float32)


def _relative(values: Floats, areas: Floats) -> Floats:
    """In units of the photo's own root mean square."""
    return np.asarray(values / np.sqrt(areas @ values**2 + 1e-6), np.float32)


def _rows_to_one(weights: Floats) -> Floats:
    # Numbers too small for float32's usual form slow every later product tenfold.
    return np.asarray(np.where(weights > 1e-12, weights, 0) / weights.sum(axis=1, keepdims=True), np.float32)
