"""Sums of words or of features over the regions of a label image."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sightgraph import Labels
from sightgraph_plugins.features import Pyramid, Words
from sightgraph_plugins.image import resample
from sightgraph_plugins.learn import unit

Appearance: TypeAlias = Words | Pyramid


def tally(regions: Labels, appearance: Appearance) -> NDArray[np.float32]:
    """For each region, its pixels under each word, or the sum over its pixels of each feature."""
    if isinstance(appearance, Words):
        return _joint_counts(regions, appearance.labels, appearance.size)
    cells = appearance.level(0)
    return np.asarray(cell_cover(regions, cells.shape) @ cells.reshape(-1, cells.shape[2]))


def cell_cover(regions: Labels, grid: tuple[int, ...]) -> NDArray[np.float32]:
    """For each region, its pixels in each cell of a grid that spans the image."""
    count = grid[0] * grid[1]
    return _joint_counts(regions, np.arange(count, dtype=np.int32).reshape(grid[:2]), count)


def rooted(tallies: NDArray[np.float32]) -> NDArray[np.float32]:
    """Signed square roots at unit length. The dot product of two histograms so treated is Bhattacharyya's."""
    return unit(np.copysign(np.sqrt(np.abs(tallies)), tallies))


def _joint_counts(regions: Labels, labels: Labels, count: int) -> NDArray[np.float32]:
    if regions.min() < 0 or labels.min() < 0 or labels.max() >= count:
        raise ValueError(f"regions cannot be negative, and words must lie between 0 and {count - 1}")
    pairs = regions * np.intp(count) + resample(labels, regions.shape, nearest=True)
    return np.bincount(pairs.ravel(), minlength=(int(regions.max()) + 1) * count).reshape(-1, count).astype(np.float32)
