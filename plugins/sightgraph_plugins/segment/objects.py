"""Separate objects on a background. They are numbered from 1, and the background is 0."""

from typing import Annotated, Literal

import cv2
import numpy as np
from pydantic import Field

from sightgraph import Labels, Map, Mask, Table, loading, node
from sightgraph_plugins.image import check_same_size, fill_holes, to_map

from .regions import label_count


@node
def components(mask: Mask, *, diagonal: bool = True) -> Labels:
    """The mask's connected parts, numbered from 1 in reading order.

    Parameters
    ----------
    diagonal
        Pixels that meet only at a corner are connected too.
    """
    # Of OpenCV's algorithms, only Wu's numbers them in reading order.
    _, labels = cv2.connectedComponentsWithAlgorithm(
        mask.astype(np.uint8), 8 if diagonal else 4, cv2.CV_32S, cv2.CCL_WU
    )
    return np.asarray(labels, np.int32)


@node
def peaks(
    values: Map, mask: Mask | None = None, *, prominence: Annotated[float, Field(gt=0, allow_inf_nan=False)]
) -> Labels:
    """The tops of the map's hills, numbered from 1, as seeds for `segment.watershed`.

    Parameters
    ----------
    mask
        Where to look. Each of its parts gets at least one seed.
    prominence
        How far a hill must rise above the pass to a higher one, in the map's units. Larger values give fewer seeds.

    References
    ----------
    Vincent, "Morphological Grayscale Reconstruction in Image Analysis", IEEE Transactions on Image Processing 1993.
    """
    with loading():
        from scipy.ndimage import find_objects
        from skimage.morphology import local_maxima, reconstruction

    check_same_size(values=to_map(values), mask=mask)
    parts = np.ones(values.shape, np.int32) if mask is None else components(mask)
    tops, floor = np.zeros(values.shape, bool), float(values.min()) - 2 * prominence - 1
    for number, box in enumerate(find_objects(parts), 1):  # Part by part, so that the background costs nothing.
        hills = np.pad(np.where(parts[box] == number, values[box], np.float64(floor)), 1, constant_values=floor)
        tops[box] |= local_maxima(reconstruction(np.maximum(hills - prominence, floor), hills))[1:-1, 1:-1]
    return components(tops)


@node
def watershed(
    values: Map, seeds: Labels | None = None, mask: Mask | None = None, *, regions: Literal["dark", "bright"] = "dark"
) -> Labels:
    """Regions that grow from their seeds until they meet.

    Parameters
    ----------
    seeds
        Each region takes its seed's number. Without them, every local extreme is one.
    mask
        Where regions may grow. The rest is 0.
    regions
        `dark` grows from low values, as in a gradient. `bright` grows from high ones, as in `image.distance`.

    References
    ----------
    Beucher and Meyer, "The Morphological Approach to Segmentation: The Watershed Transformation", 1993.
    """
    with loading():
        from skimage import segmentation

    check_same_size(values=to_map(values), seeds=seeds, mask=mask)
    relief = -values if regions == "bright" else values
    if seeds is None:
        seeds = peaks(-relief, mask, prominence=1e-6 * (float(np.abs(values).max()) or 1))
    # scikit-image's compiled code wants arrays that it could write to.
    inside = None if mask is None else mask.copy()
    return np.asarray(segmentation.watershed(relief.copy(), seeds.copy(), connectivity=2, mask=inside), np.int32)


@node
def trim(labels: Labels, values: Map, *, share: Annotated[float, Field(ge=0, le=1)] = 0.5) -> Labels:
    """Each region without its dim rim. One threshold makes bright objects too large, since their glow passes it.

    Parameters
    ----------
    values
        Brightness above the ground, as from `image.subtract_background`.
    share
        Of a region's own upper quartile, which a pixel must reach or be enclosed by. A blurred edge lies at a half.
    """
    with loading():
        from skimage.measure import regionprops

    check_same_size(labels=labels, values=to_map(values))
    label_count(labels)
    trimmed = np.zeros_like(labels)
    for region in regionprops(labels):
        own, inside = values[region.slice], region.image
        bright = inside & (own >= share * np.quantile(own[inside], 0.75))
        trimmed[region.slice][inside & fill_holes(bright)] = region.label
    return trimmed


@node
def keep_regions(labels: Labels, table: Table) -> Labels:
    """Only the regions in the table's `label` column, such as a filtered `measure.regions`. The rest become 0."""
    return np.where(np.isin(labels, table["label"]), labels, 0)
