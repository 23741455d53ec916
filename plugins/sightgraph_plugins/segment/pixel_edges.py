"""The sorted edges between neighbouring pixels: the part of a segmentation that its scale does not affect."""

from dataclasses import dataclass
from typing import Annotated, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Channels, Image, kernel, node
from sightgraph_plugins.image import blur, to_uint8

Sigma: TypeAlias = Annotated[float, Field(ge=0, le=100)]

_EAST, _SOUTH, _SOUTH_EAST, _SOUTH_WEST = range(4)

# The four triangles in a block of 2×2 pixels. Each edge is a direction, and the row and column it starts at.
_TRIANGLES = (
    ((_EAST, 0, 0), (_SOUTH, 0, 0), (_SOUTH_WEST, 0, 1)),
    ((_EAST, 0, 0), (_SOUTH, 0, 1), (_SOUTH_EAST, 0, 0)),
    ((_EAST, 1, 0), (_SOUTH, 0, 0), (_SOUTH_EAST, 0, 0)),
    ((_EAST, 1, 0), (_SOUTH, 0, 1), (_SOUTH_WEST, 0, 1)),
)


@dataclass(frozen=True, eq=False)
class PixelGraph:
    """The edges between an image's neighbouring pixels, lightest first.

    Attributes
    ----------
    edges : uint64
        The bits of the float32 weight, above 30 bits of flat pixel index and 2 of direction. Weights are
        never negative, so these integers sort by weight, and ties by position.
    offsets : 4 uint32
        For each direction, what to add to a pixel's index to reach its neighbour.
    """

    edges: NDArray[np.uint64]
    offsets: NDArray[np.uint32]
    height: int
    width: int


@node
def pixel_graph(image: Image | Channels, *, sigma: Sigma = 0.8, prune: bool = False) -> PixelGraph:
    """The sorted edges between 8-connected pixels, so that segmentations at several scales can share them.

    An edge weighs the Euclidean distance between its two blurred colours.

    Parameters
    ----------
    sigma
        Width of the Gaussian blur, in pixels.
    prune
        Leave out each edge that is the heaviest of a triangle of pixels: about three in five. Its ends are
        nearly always joined by way of the third pixel before its turn comes, so regions change little.
    """
    planes = np.stack([blur(plane, sigma).ravel() for plane in cv2.split(to_uint8(image))])
    height, width = image.shape[:2]
    offsets = np.array([1, width, width + 1, width - 1], np.uint32)

    weights, wanted = np.empty((4, height * width), np.float32), np.empty((4, height * width), bool)
    edges = np.empty(_weigh(planes, offsets, prune, weights, wanted) + 1, np.uint64)
    _pack(weights.view(np.uint32), wanted, edges)
    edges = edges[:-1]
    edges.sort()
    edges.flags.writeable = offsets.flags.writeable = False  # As in a run, so one compilation serves both.
    return PixelGraph(edges, offsets, height, width)


@kernel
def _weigh(
    planes: NDArray[np.float32],
    offsets: NDArray[np.uint32],
    prune: bool,
    weights: NDArray[np.float32],
    wanted: NDArray[np.bool_],
) -> int:
    """Fills in both arrays, and counts the wanted edges. One call, since each return must win back the GIL."""
    pixels, width = weights.shape[1], np.int64(offsets[_SOUTH])
    for way in range(4):
        row = weights[way]
        row[:] = np.inf  # An edge that leaves the image stays infinite.
        _distances(planes, np.int64(offsets[way]), row)  # type: ignore[arg-type]
        if way != _SOUTH:
            for pixel in range(0 if way == _SOUTH_WEST else width - 1, pixels, width):
                row[pixel] = np.inf
        keep = wanted[way]
        for pixel in range(pixels):
            keep[pixel] = row[pixel] < np.inf
    blocks = pixels - width - 1
    if prune and blocks > 0:
        for (a, ay, ax), (b, by, bx), (c, cy, cx) in _TRIANGLES:
            i, j, k = ay * width + ax, by * width + bx, cy * width + cx
            _drop_heaviest(
                weights[a, i : i + blocks],
                weights[b, j : j + blocks],
                weights[c, k : k + blocks],
                wanted[a, i : i + blocks],
                wanted[b, j : j + blocks],
                wanted[c, k : k + blocks],
            )
    count = 0
    flags = wanted.ravel()
    for edge in range(len(flags)):
        count += flags[edge]
    return count


@kernel
def _distances(planes: NDArray[np.float32], offset: int, out: NDArray[np.float32]) -> None:
    for pixel in range(len(out) - offset):
        square = np.float32(0)
        for channel in range(3):
            step = planes[channel, pixel] - planes[channel, np.uint64(pixel + offset)]
            square += step * step
        out[pixel] = np.sqrt(square)


@kernel
def _drop_heaviest(
    a: NDArray[np.float32],
    b: NDArray[np.float32],
    c: NDArray[np.float32],
    keep_a: NDArray[np.bool_],
    keep_b: NDArray[np.bool_],
    keep_c: NDArray[np.bool_],
) -> None:
    for i in range(len(a)):
        keep_a[i] &= a[i] <= max(b[i], c[i])
        keep_b[i] &= b[i] <= max(a[i], c[i])
        keep_c[i] &= c[i] <= max(a[i], b[i])


@kernel
def _pack(bits: NDArray[np.uint32], wanted: NDArray[np.bool_], edges: NDArray[np.uint64]) -> None:
    """Writes every edge and moves on only past the wanted ones, so `edges` needs one spare place."""
    count = np.uint64(0)
    for pixel in range(bits.shape[1]):
        for direction in range(4):
            edges[count] = np.uint64(bits[direction, pixel]) << np.uint64(32) | np.uint64(4 * pixel + direction)
            count += np.uint64(wanted[direction, pixel])
