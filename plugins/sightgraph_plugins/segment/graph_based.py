"""Felzenszwalb and Huttenlocher's graph-based segmentation.

Edges between neighbouring pixels are visited by rising weight w. One joins the regions A and B if w is at
most Int(R) + scale/|R| for both, where Int(R) is the heaviest edge that has joined R so far. A second visit
joins every region smaller than `min_size` to a neighbour. Sorting takes O(n log n) for n pixels and does not
depend on `scale`, so it is a step of its own. The rest is nearly linear.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Channels, Image, Labels, kernel, node

from .pixel_edges import PixelGraph, Sigma, pixel_graph
from .union_find import find_root

# Most edges change nothing when their turn comes. Both passes sift those out without a branch, this many at
# a time, which avoids the mispredictions that would otherwise take most of their time.
_BLOCK = 256


@node
def felzenszwalb(
    image: Image | Channels | PixelGraph,
    *,
    scale: Annotated[float, Field(gt=0, allow_inf_nan=False)],
    sigma: Sigma | None = None,
    min_size: Annotated[int, Field(ge=0)] | None = None,
) -> Labels:
    """Regions of even colour or texture, numbered from 1 in reading order.

    Parameters
    ----------
    image
        An image, or its `segment.pixel_graph`.
    scale
        The paper's k, for three channels of 0..255. Larger values give larger regions.
    sigma
        Width of the Gaussian blur, in pixels; 0.8 by default. A pixel graph is already blurred.
    min_size
        The fewest pixels in a region; `scale` by default.

    References
    ----------
    Felzenszwalb and Huttenlocher, "Efficient Graph-Based Image Segmentation", IJCV 2004.
    """
    if not isinstance(image, PixelGraph):
        image = pixel_graph(image) if sigma is None else pixel_graph(image, sigma=sigma)
    elif sigma is not None:
        raise ValueError("a pixel graph is already blurred: set `sigma` on segment.pixel_graph instead")
    count = image.height * image.width
    min_size = min(count, round(scale) if min_size is None else min_size)
    parents, sizes = np.arange(count, dtype=np.uint32), np.ones(count, np.int32)
    thresholds = np.full(count, scale, np.float32)
    refused = np.empty((len(image.edges), 2), np.uint32)
    kept = _join_alike(image.edges, image.offsets, parents, sizes, thresholds, float(scale), min_size, refused)
    _join_small(refused[:kept], parents, sizes, min_size)
    labels = np.full(count, -1, np.int32)
    _number_sets(parents, labels)
    return labels.reshape(image.height, image.width)


@kernel
def _join_alike(
    edges: NDArray[np.uint64],
    offsets: NDArray[np.uint32],
    parents: NDArray[np.uint32],
    sizes: NDArray[np.int32],
    thresholds: NDArray[np.float32],
    scale: float,
    min_size: int,
    refused: NDArray[np.uint32],
) -> int:
    """Lists in `refused` the edges that may yet be needed to join a small region, and counts them."""
    kept = 0
    pending = np.empty((_BLOCK, 3), np.uint32)
    for start in range(0, len(edges), _BLOCK):
        count = np.uint64(0)
        for edge in edges[start : start + _BLOCK]:
            first = np.uint32(edge) >> np.uint32(2)
            second = np.uint32(first + offsets[edge & np.uint64(3)])
            a, b = _shortcut(parents, first), _shortcut(parents, second)
            pending[count, 0], pending[count, 1], pending[count, 2] = a, b, edge >> np.uint64(32)
            count += np.uint64(a != b)
        for i in range(count):
            a, b = find_root(parents, pending[i, 0]), find_root(parents, pending[i, 1])
            if a == b:
                continue
            weight = np.uint32(pending[i, 2]).view(np.float32)
            if weight <= min(thresholds[a], thresholds[b]):
                root = _join(parents, sizes, a, b)
                thresholds[root] = weight + scale / sizes[root]
            else:
                refused[kept, 0], refused[kept, 1] = a, b
                kept += min(sizes[a], sizes[b]) < min_size
    return kept


@kernel
def _join_small(
    pairs: NDArray[np.uint32], parents: NDArray[np.uint32], sizes: NDArray[np.int32], min_size: int
) -> None:
    pending = np.empty((_BLOCK, 2), np.uint32)
    for start in range(0, len(pairs), _BLOCK):
        count = np.uint64(0)
        for i in range(start, min(start + _BLOCK, len(pairs))):
            a, b = _shortcut(parents, pairs[i, 0]), _shortcut(parents, pairs[i, 1])
            pending[count, 0], pending[count, 1] = a, b
            count += np.uint64((a != b) & (min(sizes[a], sizes[b]) < min_size))
        for i in range(count):
            a, b = find_root(parents, pending[i, 0]), find_root(parents, pending[i, 1])
            if (a != b) & (min(sizes[a], sizes[b]) < min_size):
                _join(parents, sizes, a, b)


@kernel
def _shortcut(parents: NDArray[np.uint32], pixel: np.uint32) -> np.uint32:
    """A near ancestor, which is usually the root, found without a branch."""
    ancestor: np.uint32 = parents[parents[parents[pixel]]]
    parents[pixel] = ancestor
    return ancestor


@kernel
def _join(parents: NDArray[np.uint32], sizes: NDArray[np.int32], a: np.uint32, b: np.uint32) -> np.uint32:
    root, child = (a, b) if sizes[a] >= sizes[b] else (b, a)
    parents[child] = root
    sizes[root] += sizes[child]
    return root


@kernel
def _number_sets(parents: NDArray[np.uint32], labels: NDArray[np.int32]) -> None:
    count = 0
    for pixel in range(len(parents)):
        root = find_root(parents, _shortcut(parents, np.uint32(pixel)))
        if labels[root] < 0:
            count += 1
            labels[root] = count
        labels[pixel] = labels[root]
