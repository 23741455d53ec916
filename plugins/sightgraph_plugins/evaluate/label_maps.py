"""Ground truth as a map of classes, in which 0 is unlabelled."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightgraph import Labels


def closed_gaps(labels: Labels, reach: float) -> Labels:
    """Unlabelled pixels within `reach` of a label take the nearest. Drawn polygons leave such gaps between them."""
    from scipy import ndimage

    if labels.min() < 0:
        raise ValueError(f"true labels count from 0, which is unlabelled, but one is {labels.min()}")
    if labels.all():
        return labels
    gaps = labels == 0
    nearest = ndimage.distance_transform_edt(gaps, return_distances=False, return_indices=True)[:, gaps]
    closed, distances = labels.copy(), np.linalg.norm(nearest - np.nonzero(gaps), axis=0)
    closed[gaps] = np.where(distances <= reach, labels[tuple(nearest)], 0)
    return closed


def result_for(key: str, results: Mapping[str, NDArray[Any]], shape: tuple[int, ...]) -> NDArray[Any]:
    """The result to score against the ground truth of `key`, whose size ends `shape`."""
    if key not in results:
        raise ValueError(f"`{key}` has ground truth but no result")
    result = results[key]
    if result.shape != shape[-2:]:
        height, width = result.shape
        raise ValueError(f"`{key}` is {width}×{height} pixels, but its ground truth is {shape[-1]}×{shape[-2]}")
    if not np.isfinite(result).all():
        raise ValueError(f"`{key}` holds values that are not finite")
    return result
