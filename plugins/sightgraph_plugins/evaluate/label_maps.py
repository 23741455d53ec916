"""Ground truth as a map of classes, in which 0 is unlabelled and 255 can mean "do not score"."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightgraph import Labels, Work, loading

VOID = 255
_LOW, _HIGHEST = 40, 200  # Data sets count their classes from 0 or 1, and COCO-Stuff has 182.


def is_void(numbers: NDArray[Any]) -> bool:
    """Whether 255 is among these values, and stands apart from small class numbers.

    It does not in a mask of 0 and 255, among hundreds of regions, or among shades such as 85, 170 and 255.
    """
    others = numbers[(numbers > 0) & (numbers != VOID)]
    return bool(VOID in numbers and len(others) and others.min() <= _LOW and others.max() <= _HIGHEST)


def numbers_in(truth: Mapping[str, Any], work: Work) -> dict[str, NDArray[np.int32]]:
    """The distinct values of each map of classes. Ground truth of another type has none."""

    def numbers(key: str) -> NDArray[np.int32]:
        labels = truth[key]
        pixels = labels.ravel() if isinstance(labels, np.ndarray) else np.empty(0, np.int32)
        return np.union1d(pixels[:1], pixels[1:][pixels[1:] != pixels[:-1]])  # Runs are far fewer than pixels.

    return dict(zip(truth, work.map(numbers, list(truth)), strict=True))


def keys_with_void(numbers: Mapping[str, NDArray[np.int32]]) -> set[str]:
    """The maps in which 255 is void, by their own values or by those of all the maps together."""
    in_all = is_void(np.concatenate([np.empty(0, np.int32), *numbers.values()]))
    return {key for key, own in numbers.items() if is_void(own) or (in_all and VOID in own)}


def closed_gaps(labels: Labels, reach: float) -> Labels:
    """Unlabelled pixels within `reach` of a label take the nearest. Drawn polygons leave such gaps between them."""
    with loading():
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


def result_for(key: str, result: NDArray[Any] | None, shape: tuple[int, ...]) -> NDArray[Any]:
    """The result to score against the ground truth of `key`, whose size ends `shape`. Without one, it is all 0."""
    if result is None:
        return np.zeros(shape[-2:], np.uint8)
    if result.shape != shape[-2:]:
        height, width = result.shape
        raise ValueError(f"`{key}` is {width}×{height} pixels, but its ground truth is {shape[-1]}×{shape[-2]}")
    if not np.isfinite(result).all():
        raise ValueError(f"`{key}` holds values that are not finite")
    return result
