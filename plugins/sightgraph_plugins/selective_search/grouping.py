"""Greedy hierarchical grouping.

The two most similar touching regions are merged until one is left. For regions i and j of an image of N
pixels, whose joint box has area B, the similarity is a weighted sum of four terms between 0 and 1:

    color, texture   Σ min(h_i, h_j) over the bins of their histograms
    size             1 − (|i| + |j|)/N
    fill             1 − (B − |i| − |j|)/N

A merged region's histograms are the size-weighted means of its parts', so no pixel is visited again.
"""

import heapq
from collections.abc import Callable
from typing import Annotated, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Channels, Image, Labels, kernel, node
from sightgraph_plugins.features import Histograms, color_histograms, texture_histograms
from sightgraph_plugins.segment import RegionGraph, find_root, region_graph

from .tree import Tree

Term: TypeAlias = Literal["color", "texture", "size", "fill"]
Weight: TypeAlias = Annotated[float, Field(ge=0, le=1e6)]
Similarity: TypeAlias = Annotated[list[Term], Field(min_length=1)] | Annotated[dict[Term, Weight], Field(min_length=1)]


@node
def merge(
    image: Image | Channels,
    regions: Labels | RegionGraph,
    color: Histograms | None = None,
    texture: Histograms | None = None,
    *,
    similarity: Similarity,
) -> Tree:
    """Merge the two most similar touching regions, again and again, until one is left.

    Parameters
    ----------
    image
        In the colour space in which regions are to be compared.
    regions
        The first regions, or their `segment.region_graph`.
    color, texture
        The regions' histograms, so that several trees can share them. Left out, they are made from `image`.
    similarity
        Terms to add up, such as `[color, size]`, or their weights, such as `{color: 2, size: 1}`. `color`
        and `texture` favour regions that look alike, `size` small ones, and `fill` those that fit together.

    Notes
    -----
    Of equally similar pairs, the one whose newer region is the oldest goes first.

    References
    ----------
    Uijlings, van de Sande, Gevers and Smeulders, "Selective Search for Object Recognition", IJCV 2013.
    """
    weights = similarity if isinstance(similarity, dict) else dict.fromkeys(similarity, 1.0)
    leaves = regions if isinstance(regions, RegionGraph) else region_graph(regions)
    count = len(leaves)

    # min(w·a, w·b) = w·min(a, b), so one intersection of the weighted histograms gives both terms.
    parts = [np.empty((count, 0), np.float32)]
    if weight := weights.get("color"):
        parts.append(weight * _leaf_rows(color, color_histograms, image, leaves))
    if weight := weights.get("texture"):
        parts.append(weight * _leaf_rows(texture, texture_histograms, image, leaves))

    sizes, corners = np.empty(2 * count - 1, np.int64), np.empty((2 * count - 1, 4), np.int32)
    sizes[:count], corners[:count] = leaves.sizes, leaves.corners
    size_weight, fill_weight = (weights.get(term, 0) / leaves.labels.size for term in ("size", "fill"))
    children = _group(leaves.pairs, np.concatenate(parts, axis=1), sizes, corners, size_weight, fill_weight)
    return Tree(leaves, children, sizes, corners)


def _leaf_rows(
    given: Histograms | None,
    describe: Callable[[Image, Labels], Histograms],
    image: Image,
    leaves: RegionGraph,
) -> NDArray[np.float32]:
    if given is None:
        return describe(image, leaves.labels).values
    if len(given.values) != leaves.names[-1] + 1:
        raise ValueError("the histograms describe other regions than those to be merged")
    return np.asarray(given.values[leaves.names], np.float32)


@kernel
def _adjacency(pairs: NDArray[np.int32], count: int) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Leaf `i` touches `neighbors[starts[i]:starts[i + 1]]`."""
    neighbors, starts = np.empty(pairs.size, np.uint32), np.zeros(count + 1, np.int64)
    for end in pairs.flat:
        starts[end] += 1
    for leaf in range(count):
        starts[leaf + 1] += starts[leaf]
    for row in range(len(pairs)):
        for side in range(2):
            starts[pairs[row, side]] -= 1
            neighbors[starts[pairs[row, side]]] = pairs[row, 1 - side]
    return neighbors, starts


@kernel
def _group(
    pairs: NDArray[np.int32],
    histograms: NDArray[np.float32],
    sizes: NDArray[np.int64],
    corners: NDArray[np.int32],
    size_weight: float,
    fill_weight: float,
) -> NDArray[np.int64]:
    """The children of each merge. Fills in `sizes` and `corners` beyond the leaves.

    A pair belongs to its newer node, and the queue holds only each node's best pair. Lists of neighbours are
    never updated: `owners` says what each became.
    """
    leaves, total = len(histograms), len(sizes)
    neighbors, starts = _adjacency(pairs, leaves)
    children = np.empty((leaves - 1, 2), np.int64)
    owners, seen_by = np.empty(total, np.uint32), np.empty(total, np.int64)
    rows = np.empty(total, np.int64)  # A merged region takes over the histogram row of one of its children.
    for region in range(total):
        owners[region], seen_by[region], rows[region] = region, -1, region
    touching = [neighbors[starts[leaf] : starts[leaf + 1]] for leaf in range(leaves)]
    scores = [np.empty(0, np.float64) for _ in range(total)]
    queue = [(0.0, 0, 0) for _ in range(0)]

    for region in range(total):
        if region >= leaves:
            while True:
                _, a, b = heapq.heappop(queue)
                if owners[a] == a and owners[b] == b:
                    break
                if owners[a] == a:
                    _offer_best(queue, a, touching[a], scores[a], owners)
            children[region - leaves, 0], children[region - leaves, 1] = b, a
            owners[a] = owners[b] = region
            rows[region], sizes[region] = rows[a], sizes[a] + sizes[b]
            _blend(histograms[rows[a]], histograms[rows[b]], np.float32(sizes[b] / sizes[region]))
            for axis in range(2):
                corners[region, axis] = min(corners[a, axis], corners[b, axis])
                corners[region, axis + 2] = max(corners[a, axis + 2], corners[b, axis + 2])
            touching.append(_joint_neighbors(region, touching[a], touching[b], owners, seen_by))
            touching[a] = touching[b] = neighbors[:0]  # Freed, or a growing region would take O(N²) memory.
            scores[a] = scores[b] = np.empty(0, np.float64)

        others = touching[region]
        similarities = scores[region] = np.empty(len(others), np.float64)
        for i, other in enumerate(others):
            if other < region:
                size = sizes[region] + sizes[other]
                width = max(corners[region, 2], corners[other, 2]) - min(corners[region, 0], corners[other, 0])
                height = max(corners[region, 3], corners[other, 3]) - min(corners[region, 1], corners[other, 1])
                likeness = _intersection(histograms, rows[region], rows[other])
                similarities[i] = likeness - size_weight * size - fill_weight * (width * height - size)
        _offer_best(queue, region, others, similarities, owners)
    return children


@kernel
def _offer_best(
    queue: list[tuple[float, int, int]],
    region: int,
    others: NDArray[np.uint32],
    scores: NDArray[np.float64],
    owners: NDArray[np.uint32],
) -> None:
    """Queues `region` with the most similar of its older neighbours that are still unmerged."""
    best, partner = -np.inf, region
    for i, other in enumerate(others):
        if other < region and owners[other] == other and (scores[i], partner) > (best, int(other)):
            best, partner = scores[i], int(other)
    if partner != region:
        heapq.heappush(queue, (-best, region, partner))


@kernel
def _joint_neighbors(
    region: int,
    first: NDArray[np.uint32],
    second: NDArray[np.uint32],
    owners: NDArray[np.uint32],
    seen_by: NDArray[np.int64],
) -> NDArray[np.uint32]:
    joint, count = np.empty(len(first) + len(second), np.uint32), 0
    seen_by[region] = region
    for others in (first, second):
        for other in others:
            joint[count] = current = find_root(owners, other)
            count += seen_by[current] != region
            seen_by[current] = region
    return joint[:count]


@kernel
def _blend(target: NDArray[np.float32], other: NDArray[np.float32], share: np.float32) -> None:
    for i in range(len(target)):
        target[i] += share * (other[i] - target[i])


@kernel(fastmath=True)
def _intersection(histograms: NDArray[np.float32], a: int, b: int) -> np.float32:
    total = np.float32(0)
    for i in range(histograms.shape[1]):
        total += min(histograms[a, i], histograms[b, i])
    return total
