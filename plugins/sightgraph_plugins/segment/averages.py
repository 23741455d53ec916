"""Sums and means over the regions of a label image, or over any numbered groups."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightgraph import Labels


def group_sums(groups: NDArray[np.integer[Any]], rows: NDArray[Any], count: int) -> NDArray[np.float64]:
    """For each of `count` groups, the sum of its rows."""
    return np.column_stack([np.bincount(groups, column, count) for column in rows.T]).astype(float)


def region_means(regions: Labels, values: NDArray[Any]) -> NDArray[np.float64]:
    """The mean of H×W or H×W×C `values` in each region, as N or N×C. It is 0 for a number that no region has."""
    flat = regions.ravel()
    sums = np.array([np.bincount(flat, channel) for channel in values.reshape(len(flat), -1).T])
    return np.reshape((sums / np.bincount(flat).clip(1)).T, (-1, *values.shape[2:]))
