"""Matching small square patches of two grids of features."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sightgraph import kernel
from sightgraph_plugins.features import FeatureKind

SIDE = 5  # Of a patch, in cells, unless another is asked for.
_SURROUNDINGS = 2.0  # The σ of the local average that is taken away, in cells.
_SIGNED_WEIGHT = 0.7
_FAINT = 0.05  # Of the average norm. It keeps blank patches from matching.

Points = NDArray[np.float64]


@dataclass(frozen=True)
class Patches:
    """Every patch of a grid: the cells, and one over the norm of each patch, by its top left cell."""

    cells: NDArray[np.float32]
    gains: NDArray[np.float32]
    side: int

    @property
    def shape(self) -> tuple[int, ...]:
        """The grid's rows and columns."""
        return self.cells.shape[:2]


def describe_patches(cells: NDArray[np.float32], kind: FeatureKind, side: int = SIDE) -> Patches:
    """Roughly whitened patches: each cell less its surroundings, and less its mean over the channels.

    What is left is how a place differs from the places next to it, which outlasts a change of light or medium.
    """
    weights = np.ones(len(kind.angles) or kind.channels, np.float32)
    if kind.unsigned:
        weights[~np.isin(np.arange(len(weights)), kind.unsigned)] = _SIGNED_WEIGHT
    cells = cells[..., : len(weights)] * weights
    cells -= cells.mean(axis=2, keepdims=True)
    rows, columns = cells.shape[:2]
    cells -= _smoother(columns) @ (_smoother(rows) @ cells.reshape(rows, -1)).reshape(cells.shape)
    norms = np.sqrt(_patch_sums(np.einsum("yxc,yxc->yx", cells, cells), side).clip(0))
    return Patches(cells, 1 / (norms + np.float32(_FAINT * norms.sum() / max(norms.size, 1) + 1e-3)), side)


def mutual_matches(first: Patches, second: Patches) -> tuple[Points, Points]:
    """The centres (x, y) of the patches that are each other's best match in the whole of the other grid."""
    if not first.gains.size or not second.gains.size:
        return np.empty((0, 2)), np.empty((0, 2))
    channels, side = first.cells.shape[2], first.side
    products = first.cells.reshape(-1, channels) @ second.cells.reshape(-1, channels).T
    gains = np.pad(second.gains, ((0, 0), (0, side - 1))).ravel()[: 1 - side or None]
    scores = _correlations(products, first.gains, gains, second.shape[1], side)
    partners = scores.argmax(axis=1)
    best = scores[np.arange(len(scores)), partners]
    mutual = np.flatnonzero((best >= scores.max(axis=0)[partners]) & (best > 0.01))
    return _centres(mutual, first.gains.shape[1], side), _centres(partners[mutual], second.shape[1], side)


def nearby_matches(first: Patches, second: Patches, reach: int, least: float = 0.2) -> tuple[Points, Points]:
    """The centres of the first's patches, and of their best matches within `reach` cells, to a fraction of a cell.

    The grids have one shape. A match is left out if it correlates below `least`, or lies at the end of its reach.
    """
    if not first.gains.size:
        return np.empty((0, 2)), np.empty((0, 2))
    span = 2 * reach + 1
    cells = sliding_window_view(np.pad(second.cells, ((reach, reach), (reach, reach), (0, 0))), (span, span), (0, 1))
    gains = sliding_window_view(np.pad(second.gains, reach), (span, span)) * first.gains[..., None, None]
    products = np.einsum("yxc,yxcij->yxij", first.cells, cells)
    scores = (_patch_sums(products, first.side) * gains).reshape(-1, span, span)
    y, x = np.divmod(scores.reshape(len(scores), -1).argmax(axis=1), span)
    peak = scores[np.arange(len(scores)), y, x]
    kept = np.flatnonzero((peak > least) & (abs(x - reach) < reach) & (abs(y - reach) < reach))
    y, x, peak = y[kept], x[kept], peak[kept, None]
    before = np.column_stack([scores[kept, y, x - 1], scores[kept, y - 1, x]])
    after = np.column_stack([scores[kept, y, x + 1], scores[kept, y + 1, x]])
    vertex = (after - before) / (2 * (2 * peak - before - after) + 1e-9)  # Of the parabola through the three.
    centres = _centres(kept, first.gains.shape[1], first.side)
    return centres, centres + np.column_stack([x, y]) - reach + vertex


def _centres(numbers: NDArray[np.intp], columns: int, side: int) -> Points:
    return np.array([numbers % columns, numbers // columns], np.float64).T + (side - 1) / 2


def _smoother(length: int) -> NDArray[np.float32]:
    """A Gaussian blur as a matrix: unlike OpenCV's filters, it takes any number of channels."""
    return np.asarray(cv2.GaussianBlur(np.eye(length, dtype=np.float32), (1, 13), _SURROUNDINGS), np.float32)


def _patch_sums(values: NDArray[np.float32], side: int) -> NDArray[np.float32]:
    rows, columns = (max(0, length - side + 1) for length in values.shape[:2])
    bands = sum(values[y : y + rows] for y in range(side))
    return np.asarray(sum(np.asarray(bands)[:, x : x + columns] for x in range(side)), np.float32)


@kernel(fastmath=True)
def _correlations(
    products: NDArray[np.float32],
    gains: NDArray[np.float32],
    other_gains: NDArray[np.float32],
    other_columns: int,
    side: int,
) -> NDArray[np.float32]:
    """The correlation of every patch with every other, from the products of their cells, which are overwritten.

    Two patches' product is a sum along diagonals of the cells' products, first across and then down. At 5×5 that
    takes 10 additions, where multiplying the patches would repeat each product 25 times.
    """
    rows, columns = gains.shape[0], gains.shape[1] + side - 1
    for cell in range(len(products) - side + 1):
        target = products[cell]
        for step in range(1, side):
            source = products[cell + step, step:]
            for i in range(len(source)):
                target[i] += source[i]
    scores = np.zeros((gains.size, len(other_gains)), np.float32)
    for y in range(rows):
        for x in range(gains.shape[1]):
            target, gain = scores[y * gains.shape[1] + x], gains[y, x]
            for step in range(side):
                source = products[(y + step) * columns + x, step * other_columns :]
                for i in range(len(target)):
                    target[i] += source[i]
            for i in range(len(target)):
                target[i] *= gain * other_gains[i]
    return scores
