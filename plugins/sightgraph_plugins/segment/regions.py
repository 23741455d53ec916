"""The regions of a label image, and the borders between them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightgraph import Labels, kernel, node


@dataclass(frozen=True, eq=False)
class RegionGraph:
    """N regions, and the P pairs of them that touch.

    Attributes
    ----------
    labels : H×W int32
        The row of each pixel's region, from 0 to N − 1.
    names : N int64
        Each region's number in the label image that it came from, which may have had gaps.
    sizes : N int64
        Pixel counts.
    corners : N×4 int32
        Tight boxes: x0, y0, x1, y1, with exclusive ends.
    pairs : P×2 int32
        The lower region first.
    border_pixels, border_pairs : int32
        For every two 4-connected pixels in different regions: the flat index of the left or upper one, and
        the row of `pairs` that they belong to.
    """

    labels: Labels
    names: NDArray[np.int64]
    sizes: NDArray[np.int64]
    corners: NDArray[np.int32]
    pairs: NDArray[np.int32]
    border_pixels: NDArray[np.int32]
    border_pairs: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.sizes)


@node
def region_graph(regions: Labels) -> RegionGraph:
    """The size and box of each region, and which regions touch along a pixel's side. Any background is one region."""
    lowest, highest = _label_range(regions)
    labels, count = np.subtract(regions, lowest, dtype=np.int32, order="C"), highest - lowest + 1
    height, width = labels.shape
    sizes, corners = np.zeros(count, np.int64), np.tile(np.array([width, height, 0, 0], np.int32), (count, 1))
    _measure(labels, sizes, corners)
    names = np.flatnonzero(sizes)
    if len(names) < count:
        labels = np.searchsorted(names, labels).astype(np.int32)

    pixels, lower, higher = _borders(labels)
    pairs, rows = _distinct_pairs(lower, higher, np.full(count, -1))
    return RegionGraph(labels, names + lowest, sizes[names], corners[names], pairs, pixels, rows)


def label_count(regions: Labels) -> int:
    """The length of a table with a row for every label. Refuses labels that could not index one."""
    return _label_range(regions)[1] + 1


def _label_range(regions: Labels) -> tuple[int, int]:
    if regions.ndim != 2 or regions.size == 0:
        raise ValueError(f"labels need shape H×W and at least one pixel, but have shape {regions.shape}")
    low, high, limit = int(regions.min()), int(regions.max()), max(regions.size, 65535)
    if low < 0 or high > limit:
        raise ValueError(f"labels must lie between 0 and {limit}, but run from {low} to {high}")
    return low, high


@kernel
def _measure(labels: Labels, sizes: NDArray[np.int64], corners: NDArray[np.int32]) -> None:
    height, width = labels.shape
    for y in range(height):
        start = 0
        for end in range(1, width + 1):
            label = labels[y, start]
            if end == width or labels[y, end] != label:
                sizes[label] += end - start
                corners[label, 0] = min(corners[label, 0], start)
                corners[label, 1] = min(corners[label, 1], y)
                corners[label, 2] = max(corners[label, 2], end)
                corners[label, 3] = y + 1
                start = end


@kernel
def _borders(labels: Labels) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int32]]:
    """Each pixel that differs from the one to its right or below it, with the lower and higher of the two labels."""
    height, width = labels.shape
    flat = labels.ravel()
    pixels = np.empty(2 * flat.size + 1, np.int32)
    count = 0
    for y in range(height):  # Every pixel is written and few are kept: a branch here would be mispredicted.
        for pixel in range(y * width, y * width + width - 1):
            pixels[np.uint32(count)] = pixel
            count += flat[np.uint32(pixel)] != flat[np.uint32(pixel + 1)]
    sideways = count
    for pixel in range(flat.size - width):
        pixels[np.uint32(count)] = pixel
        count += flat[np.uint32(pixel)] != flat[np.uint32(pixel + width)]
    kept, lower, higher = np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count, np.int32)
    for i in range(count):
        near, far = flat[pixels[i]], flat[pixels[i] + (1 if i < sideways else width)]
        kept[i], lower[i], higher[i] = pixels[i], min(near, far), max(near, far)
    return kept, lower, higher


@kernel
def _distinct_pairs(
    lower: NDArray[np.int32], higher: NDArray[np.int32], newest: NDArray[np.int64]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The distinct pairs, and the row of each given one.

    The pairs of each higher region form a linked list that starts at `newest`. Regions that begin late have
    few earlier neighbours, so the lists are short.
    """
    pairs = np.empty((len(lower), 2), np.int32)
    rows, older = np.empty(len(lower), np.int32), np.empty(len(lower), np.int32)
    count = 0
    for i in range(len(lower)):
        row = newest[higher[i]]
        while row >= 0 and pairs[row, 0] != lower[i]:
            row = older[row]
        if row < 0:
            row, count = count, count + 1
            pairs[row, 0], pairs[row, 1], older[row] = lower[i], higher[i], newest[higher[i]]
            newest[higher[i]] = row
        rows[i] = row
    return pairs[:count], rows
