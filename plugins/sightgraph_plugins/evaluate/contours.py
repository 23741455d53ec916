"""Precision and recall of boundary maps."""

from typing import Annotated, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Labels, Many, Map, Table, Work, loading, node
from sightgraph_plugins.image import disc

from .curves import envelope
from .drawings import Drawings
from .label_maps import VOID, closed_gaps, keys_with_void, numbers_in, result_for
from .matching import matched_pixels

Floats = NDArray[np.float64]
Thresholds = Annotated[int, Field(ge=1, le=1000)]


class BoundaryScores(NamedTuple):
    """`summary` has one row, and `curves` one for each threshold at which anything is found.

    `ods` is the best F-measure at one `threshold` for all images, `ois` that at the best threshold for each, and
    `ap` the mean over the recalls 0.01, 0.02 ... 1 of the best precision at that recall or beyond. Of the
    `images`, those that are `missing` had no result, and are scored as having no boundaries, as is a constant map.
    """

    summary: Table
    curves: Table


@node
def boundaries(
    boundaries: Many[Map | None],
    truth: Many[Labels],
    work: Work,
    *,
    tolerance: Annotated[int, Field(ge=0, le=100)] = 3,
    gap: Annotated[float, Field(ge=0)] = 3,
    thresholds: Thresholds = 24,
) -> BoundaryScores:
    """Precision and recall of boundary maps against maps of classes, in which 0 is unlabelled.

    At each threshold a map is thinned. A found pixel is right, and a true one is recalled, if one of the other
    kind is near: several can share a partner. Found pixels near unlabelled ones do not count, unless they are right.
    Among small class numbers, 255 is unlabelled too, so a thin band of it between two classes is their boundary.

    Parameters
    ----------
    tolerance
        How near, in pixels.
    gap
        Unlabelled pixels this close to a label take the nearest first.
    thresholds
        How many. They keep from 0.2% to all of the positive pixels, in equal ratios, so a map's scale is free.
    """
    with loading():
        from scipy.ndimage import maximum_filter, minimum_filter

    if not truth:
        raise ValueError("there is no ground truth to score against")
    maps = (_strength(key, boundaries.get(key), labels.shape) for key, labels in truth.items())
    positive = np.concatenate([strength[strength > 0] for strength in maps], dtype=float)
    shares = np.geomspace(1, 0.002, thresholds)
    levels = np.quantile(positive, 1 - shares, overwrite_input=True) if len(positive) else np.ones(1)
    near = disc(tolerance).view(np.uint8)
    with_void = keys_with_void(numbers_in(truth, work))

    def count(key: str) -> Floats:
        labels = truth[key]
        void = (labels == VOID) & (key in with_void)
        labels, strength = closed_gaps(np.where(void, 0, labels), gap), _strength(key, boundaries.get(key), void.shape)
        lowest = minimum_filter(labels, 2)
        true = (lowest > 0) & (maximum_filter(labels, 2) != lowest)
        right = cv2.dilate(true.view(np.uint8), near) > 0
        judged = right | ((minimum_filter(labels, 2 * tolerance + 1) > 0) & ~void)
        counts = []
        for level in levels:
            found = _thinned(strength >= level) & judged
            recalled = true & (cv2.dilate(found.view(np.uint8), near) > 0)
            counts.append([np.count_nonzero(pixels) for pixels in (found & right, found, recalled, true)])
        return np.array(counts, float)

    return _scores(np.array(work.map(count, list(truth))), levels, sum(boundaries.get(key) is None for key in truth))


@node
def bsds_boundaries(
    boundaries: Many[Map | None],
    truth: Many[Drawings],
    work: Work,
    *,
    tolerance: Annotated[float, Field(ge=0, le=0.1)] = 0.0075,
    thresholds: Thresholds = 99,
) -> BoundaryScores:
    """Precision and recall of boundary maps in 0..1 against several people's, by the Berkeley benchmark's rule.

    At each threshold a map is thinned, and its pixels are paired one to one with each person's. A found pixel is
    right if it has a partner in anyone's drawing. Recall is over everyone's pixels.

    Parameters
    ----------
    tolerance
        The farthest that partners can be apart, as a share of the image's diagonal.
    thresholds
        How many, evenly spaced between 0 and 1.

    Notes
    -----
    The benchmark seeks the least total distance on a randomly thinned graph. Here the number of pairs is the
    greatest possible, and near partners are taken first. Thinning is Zhang and Suen's, and no figure is
    interpolated between thresholds.

    References
    ----------
    Arbeláez, Maire, Fowlkes and Malik, "Contour Detection and Hierarchical Image Segmentation", PAMI 2011.
    """
    if not truth:
        raise ValueError("there is no ground truth to score against")
    levels = np.arange(1, thresholds + 1) / (thresholds + 1)

    def count(key: str) -> Floats:
        drawn = truth[key].boundaries
        strength = _strength(key, boundaries.get(key), drawn.shape)
        if strength.min() < 0 or strength.max() > 1:
            raise ValueError(f"`{key}` must lie in 0..1, but spans {strength.min():g} to {strength.max():g}")
        radius, total = tolerance * float(np.hypot(*strength.shape)), np.count_nonzero(drawn)
        counts = []
        for level in levels:
            matched = matched_pixels(_thinned(strength >= level), drawn, radius)
            counts.append([matched.any(axis=0).sum(), matched.shape[1], matched.sum(), total])
        return np.array(counts, float)

    return _scores(np.array(work.map(count, list(truth))), levels, sum(boundaries.get(key) is None for key in truth))


def _strength(key: str, result: Map | None, shape: tuple[int, ...]) -> Map:
    """A map of one value finds nothing. Thinning would make a line of it, which could lie on a true one."""
    strength = result_for(key, result, shape)
    return strength if strength.min() < strength.max() else np.zeros_like(strength)


def _thinned(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    with loading():
        from skimage.morphology import skeletonize

    return np.asarray(skeletonize(mask))


def _rates(counts: Floats) -> tuple[Floats, Floats, Floats]:
    """Precision, recall and F-measure. The last axis counts right, found, recalled and true pixels."""
    precision, recall = counts[..., 0] / counts[..., 1].clip(1), counts[..., 2] / counts[..., 3].clip(1)
    return precision, recall, 2 * precision * recall / (precision + recall).clip(1e-12)


def _scores(counts: Floats, levels: Floats, missing: int) -> BoundaryScores:
    """From counts for each image and each of the rising `levels`."""
    if not counts[..., 3].any():
        raise ValueError("the ground truth has no boundaries")
    # Where thresholds tie, as on an image with no true boundary, the highest finds the least that is wrong.
    counts, levels = counts[:, ::-1], levels[::-1]
    precision, recall, f = _rates(counts.sum(axis=0))
    at_own_best = counts[np.arange(len(counts)), _rates(counts)[2].argmax(axis=1)]
    order = np.argsort(recall, kind="stable")
    summary = {
        "ods": [f.max()],
        "ois": [_rates(at_own_best.sum(axis=0))[2]],
        "ap": [envelope(recall[order], precision[order], np.linspace(0.01, 1, 100)).mean()],
        "threshold": [levels[f.argmax()]],
        "images": [len(counts)],
        "missing": [missing],
    }
    curves = Table(
        {"label": ["boundaries"] * len(f), "recall": recall, "precision": precision, "f": f, "threshold": levels}
    )
    return BoundaryScores(Table(summary), curves[np.flatnonzero(counts[..., 1].sum(axis=0))])
