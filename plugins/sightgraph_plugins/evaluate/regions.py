"""How well segments cover the true regions."""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from sightgraph import Labels, Many, Table, Work, loading, node

from .drawings import Drawings
from .label_maps import VOID, closed_gaps, keys_with_void, numbers_in, result_for


class CoveringScores(NamedTuple):
    """`summary` has the mean over the images, and `images` a row for each."""

    summary: Table
    images: Table


@node
def covering(
    segments: Many[Labels | None], truth: Many[Labels | Drawings], work: Work, *, gap: Annotated[float, Field(ge=0)] = 3
) -> CoveringScores:
    """Each true region's best IoU with any segment, averaged by the regions' areas, and then over the images.

    In a map of classes, the regions are the 8-connected parts of each class. Its unlabelled pixels (0, and 255
    among small class numbers) do not count, and nor does an image that has no others. Several people's drawings give
    the mean over the people. An image with no result, or with one that is all 0, scores 0.

    Parameters
    ----------
    gap
        In a map of classes, pixels of 0 this close to a label take the nearest first.

    References
    ----------
    Arbeláez, Maire, Fowlkes and Malik, "Contour Detection and Hierarchical Image Segmentation", PAMI 2011.
    """
    with loading():
        from skimage.measure import label

    void = keys_with_void(numbers_in(truth, work))

    def regions_in(labels: Labels, has_void: bool) -> Labels:
        closed = closed_gaps(labels, gap)
        return np.asarray(label(np.where(closed == VOID, 0, closed) if has_void else closed))

    def score(key: str) -> tuple[float, bool] | None:
        true, result = truth[key], segments.get(key)
        people = true.regions if isinstance(true, Drawings) else regions_in(true, key in void)[None]
        found = result_for(key, result, people.shape)
        covers = [_covered(found, regions) if found.any() else 0 for regions in people if regions.max() > 0]
        return (float(np.mean(covers)), result is None) if covers else None

    keys = list(truth)
    scores = {key: value for key, value in zip(keys, work.map(score, keys), strict=True) if value is not None}
    if not scores:
        raise ValueError("the ground truth has no labelled pixels")
    values, missing = zip(*scores.values(), strict=True)
    return CoveringScores(
        Table({"images": [len(values)], "covering": [np.mean(values)], "missing": [sum(missing)]}),
        Table({"key": list(scores), "covering": values}),
    )


def _covered(segments: Labels, regions: Labels) -> float:
    # Runs of pixels that are alike in both are sorted, since they are far fewer than the pixels.
    segments, regions = segments.ravel(), regions.ravel()
    starts = np.flatnonzero(np.append(True, (segments[1:] != segments[:-1]) | (regions[1:] != regions[:-1])))
    known = regions[starts] > 0
    lengths = np.diff(starts, append=len(regions))[known]
    region, segment = (np.unique(numbers[starts[known]], return_inverse=True)[1] for numbers in (regions, segments))
    region_areas, segment_areas = np.bincount(region, lengths), np.bincount(segment, lengths)
    # Only the pairs that meet are listed, since a full table can be far larger than the image.
    pairs, pair = np.unique(region * len(segment_areas) + segment, return_inverse=True)
    shared = np.bincount(pair, lengths)
    region, segment = np.divmod(pairs, len(segment_areas))
    best = np.zeros(len(region_areas))
    np.maximum.at(best, region, shared / (region_areas[region] + segment_areas[segment] - shared))
    return float(np.average(best, weights=region_areas))
