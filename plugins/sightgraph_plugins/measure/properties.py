"""The size, place, shape and brightness of each region."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from sightgraph import Image, Labels, Map, Mask, Table, node
from sightgraph_plugins.image import check_same_size, to_map
from sightgraph_plugins.segment import components

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]

_LENGTHS = {
    "diameter": "equivalent_diameter_area",
    "perimeter": "perimeter_crofton",
    "major_axis": "axis_major_length",
    "minor_axis": "axis_minor_length",
}
_BRIGHTNESS: dict[str, Callable[[Any], Any]] = {
    "mean": np.mean,
    "std": np.std,
    "min": np.min,
    "max": np.max,
    "sum": np.sum,
}


@node
def regions(
    labels: Labels | Mask,
    image: Image | Map | None = None,
    *,
    background: int | None = 0,
    pixel_size: Positive = 1.0,
    full_scale: Positive = 1.0,
) -> Table:
    """A row for each region, in the order of their labels. A mask's regions are its connected parts.

    The columns are `label` and `area`; the centroid `x`, `y`; the box `x0`, `y0`, `x1`, `y1`, with exclusive ends;
    `on_border`; the `diameter` of a disk of that area; the `perimeter`, by Crofton's formula; and `major_axis`,
    `minor_axis` and `eccentricity`, of the ellipse with the same moments.

    Parameters
    ----------
    image
        Adds its brightness in each region: `intensity_mean`, `_std`, `_min`, `_max` and `_sum`.
    background
        The label to leave out. Give `null` after `segment.felzenszwalb` or `segment.slic`, whose 0 is a region.
    pixel_size
        The width of a pixel, in the unit that lengths and areas should have. Positions stay in pixels.
    full_scale
        What white counts as. 65535 gives the numbers in a 16-bit file, and 255 those in an 8-bit one.
    """
    from skimage.measure import regionprops

    check_same_size(labels=labels, image=image)
    numbers = components(labels > 0) if labels.dtype == bool else labels
    inside = np.full(labels.shape, True) if background is None else numbers != background
    # Numbering them afresh lets labels be 0, negative or huge.
    names, places = np.unique(numbers[inside], return_inverse=True)
    dense = np.zeros(labels.shape, np.int32)
    dense[inside] = places + 1
    found = regionprops(dense)

    y, x = np.reshape([region.centroid for region in found], (-1, 2)).T
    y0, x0, y1, x1 = np.array([region.bbox for region in found], int).reshape(-1, 4).T
    areas = np.bincount(places)
    columns: dict[str, Any] = {"label": names, "area": areas if pixel_size == 1 else areas * pixel_size**2}
    columns |= {"x": x, "y": y, "x0": x0, "y0": y0, "x1": x1, "y1": y1}
    columns["on_border"] = (x0 == 0) | (y0 == 0) | (x1 == labels.shape[1]) | (y1 == labels.shape[0])
    columns |= {name: [region[own] * pixel_size for region in found] for name, own in _LENGTHS.items()}
    columns["eccentricity"] = [float(region.eccentricity) for region in found]
    if image is not None:
        values = to_map(image) * np.float32(full_scale)  # In float32, this gives back a file's integers exactly.
        samples = [values[region.slice][region.image].astype(float) for region in found]
        columns |= {f"intensity_{name}": list(map(statistic, samples)) for name, statistic in _BRIGHTNESS.items()}
    return Table(columns)
