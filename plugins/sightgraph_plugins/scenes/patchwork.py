"""What is known about regions and their borders, as sums that stay true when regions merge."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from sightgraph import Image, Map, kernel, node
from sightgraph_plugins.image import convert, derivatives
from sightgraph_plugins.segment import Edges, RegionGraph, merged_pairs

from .indexing import GRID, Scene, SceneIndex
from .stacks import Stack, cell_shares, unit_ranks

_WITNESSES = 10  # The nearest photos, which are asked whether they too change across a border.
_BINS = 16


@dataclass(frozen=True, eq=False)
class Patchwork:
    """R regions and P borders. Sums over regions are divided by the image's area.

    Attributes
    ----------
    sizes : R
    looks : R × 16
        Sums of place, colour, their squares, and edge strengths.
    histograms : R × 4 × bins
        Of L, a, b and the gradient.
    cells : R × photos × channels
        Sums of the cells of the query, and of its nearest photos at the same place.
    distances : R × 2 × n
        Sums of the stack's volume.
    pairs : P × 2 int32
    borders : P × 8
        The length, and then sums along it, divided by the root of the image's area.
    """

    sizes: NDArray[np.float32]
    looks: NDArray[np.float32]
    histograms: NDArray[np.float32]
    cells: NDArray[np.float32]
    distances: NDArray[np.float32]
    pairs: NDArray[np.int32]
    borders: NDArray[np.float32]

    def merged(self, groups: NDArray[Any]) -> tuple["Patchwork", NDArray[np.int64]]:
        """With the regions of each group as one. Also each border's new row, or -1 if it is gone."""
        pairs, rows = merged_pairs(self.pairs, groups)
        sums = [summed(part, groups) for part in (self.sizes, self.looks, self.histograms, self.cells, self.distances)]
        borders = summed(self.borders[rows >= 0], rows[rows >= 0])
        return Patchwork(sums[0], sums[1], sums[2], sums[3], sums[4], pairs.astype(np.int32), borders), rows

    def cues(self) -> NDArray[np.float32]:
        """A row for each border, from which to judge whether it parts two objects."""
        first, second = self.pairs.T
        small, large = np.where(self.sizes[first] <= self.sizes[second], [first, second], [second, first])
        sizes, lengths = self.sizes[:, None], self.borders[:, :1]
        looks = self.looks / sizes
        looks[:, 5:10] = np.sqrt((looks[:, 5:10] - looks[:, :5] ** 2).clip(0))
        outlines = summed(np.repeat(self.borders[:, :2], 2, axis=0), self.pairs.ravel())
        own = np.hstack([looks, np.log(sizes), np.sqrt(sizes), outlines[:, 1:] / outlines[:, :1]])
        histograms, cells = np.sqrt(self.histograms / sizes[..., None]), self.cells / sizes[..., None]
        changes = np.abs(cells[small] - cells[large])
        features, colors = changes[..., :-3].mean(axis=2), changes[..., -3:].mean(axis=2)
        ranks = unit_ranks(self.distances)
        columns = [
            own[small],
            own[large],
            np.abs(looks[small] - looks[large]),
            np.einsum("pcb,pcb->pc", histograms[small], histograms[large]),
            _paired_products(ranks, small, large),
            *(np.sqrt([change[:, 0], change[:, 1:].mean(axis=1)]).T for change in (features, colors)),
            self.borders[:, 1:] / lengths,
            np.log(lengths),
            lengths / np.sqrt(sizes[small]),
            lengths / outlines[small, :1],
            lengths / outlines[large, :1],
        ]
        return np.hstack(columns, dtype=np.float32)


@node
def measure_regions(
    image: Image, regions: RegionGraph, edges: Edges, contrast: Map, scene: Scene, stack: Stack, index: SceneIndex
) -> Patchwork:
    """Each region's colour, texture and distance to every photo of the stack, and each border's strength."""
    labels, area = regions.labels.ravel(), regions.labels.size
    lab = convert(image, space="lab").astype(np.float32) / 255
    dx, dy = derivatives(lab[..., 0], 0.7)
    slope, (height, width) = np.sqrt(np.hypot(dx, dy)), dx.shape
    y, x = np.meshgrid((np.arange(height) + 0.5) / height, (np.arange(width) + 0.5) / width, indexing="ij")
    basics = np.dstack([y, x, lab]).astype(np.float32)
    others = [slope, np.sqrt(np.abs(dx)), np.sqrt(np.abs(dy)), edges.soft, edges.strength, contrast]
    looks = summed(np.dstack([basics, basics**2, *others]).reshape(area, -1), labels) / np.float32(area)

    levels = np.dstack([lab[..., 0], 3 * lab[..., 1:] - 1, 3 * slope]).reshape(area, 4)
    places = (labels[:, None] * 4 + np.arange(4)) * _BINS + (levels * _BINS).astype(np.intp).clip(0, _BINS - 1)
    histograms = np.bincount(places.ravel(), minlength=len(regions) * 4 * _BINS).reshape(-1, 4, _BINS) / area

    shares = cell_shares(regions.labels)
    photos = np.concatenate([scene.cells[None], index.cells[stack.numbers[:_WITNESSES]]]).astype(np.float32)
    photos[..., :-3] /= max(photos[..., :-3].std(), 1)  # So that any kind of feature has the same scale.
    photos[..., -3:] /= 255
    cells = np.stack(list(shares @ photos.reshape(len(photos), GRID**2, -1)), axis=1)

    ridge = cv2.dilate(edges.strength, np.ones((3, 3), np.uint8))
    level = np.diff(regions.labels, axis=0, append=regions.labels[-1:]) != 0
    along = [np.ones_like(ridge), edges.soft, ridge, contrast, edges.soft * contrast, slope, level, y]
    borders = np.column_stack([plane.ravel()[regions.border_pixels] for plane in along]) / np.sqrt(area)
    return Patchwork(
        (regions.sizes / area).astype(np.float32),
        looks,
        histograms.astype(np.float32),
        cells,
        np.stack(list(shares @ stack.volume), axis=1),
        regions.pairs,
        summed(borders, regions.border_pairs),
    )


def summed(values: NDArray[Any], groups: NDArray[Any]) -> NDArray[np.float32]:
    """For each group from 0 to the highest, the sum of its rows of `values`."""
    totals = np.zeros((groups.max(initial=-1) + 1, *values.shape[1:]), np.float32)
    if len(values):
        rows = np.ascontiguousarray(values, np.float32).reshape(len(values), -1)
        rows.flags.writeable = False  # So that the kernel compiles once.
        _add_rows(rows, groups.astype(np.int64), totals.reshape(len(totals), -1))
    return totals


@kernel
def _add_rows(rows: NDArray[np.float32], groups: NDArray[np.int64], totals: NDArray[np.float32]) -> None:
    for i in range(len(rows)):
        total, row = totals[groups[i]], rows[i]
        for column in range(len(row)):
            total[column] += row[column]


@kernel(fastmath=True)
def _paired_products(ranks: NDArray[np.float32], ones: NDArray[np.int32], others: NDArray[np.int32]) -> NDArray[Any]:
    products = np.empty((len(ones), ranks.shape[1]), np.float32)
    for pair in range(len(ones)):
        for cue in range(ranks.shape[1]):
            one, other, total = ranks[ones[pair], cue], ranks[others[pair], cue], np.float32(0)
            for photo in range(len(one)):
                total += one[photo] * other[photo]
            products[pair, cue] = total
    return products
