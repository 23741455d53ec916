"""The size, place, shape and brightness of each region."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, Labels, Map, Mask, Table, kernel, node
from sightgraph_plugins.image import check_same_size, to_map
from sightgraph_plugins.segment import components, region_graph

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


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
        The label to leave out. With `null`, the background gets a row too.
    pixel_size
        The width of a pixel, in the unit that lengths and areas should have. Positions stay in pixels.
    full_scale
        What white counts as. 65535 gives the numbers in a 16-bit file, and 255 those in an 8-bit one.
    """
    check_same_size(labels=labels, image=image)
    numbers = components(labels > 0) if labels.dtype == bool else np.asarray(labels, np.int32)
    names, dense = _renumbered(numbers)
    found = region_graph(dense)
    names, areas, (x0, y0, x1, y1) = names[found.names], found.sizes, found.corners.T.astype(int)
    x, y, xx, xy, yy, straight, diagonal = _shape_sums(found.labels, found.corners).T

    x, y = x / areas, y / areas
    xx, xy, yy = xx / areas - x * x, xy / areas - x * y, yy / areas - y * y
    middle, swing = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    major, minor = middle + swing, (middle - swing).clip(0)  # The variances along the ellipse's axes.
    lengths = {
        "diameter": np.sqrt(4 * areas / np.pi),
        "perimeter": np.pi / 4 * (straight + diagonal / np.sqrt(2)),
        "major_axis": 4 * np.sqrt(major),
        "minor_axis": 4 * np.sqrt(minor),
    }
    columns: dict[str, Any] = {"label": names, "area": areas if pixel_size == 1 else areas * pixel_size**2}
    columns |= {"x": x0 + x, "y": y0 + y, "x0": x0, "y0": y0, "x1": x1, "y1": y1}
    columns["on_border"] = (x0 == 0) | (y0 == 0) | (x1 == labels.shape[1]) | (y1 == labels.shape[0])
    columns |= {name: length * pixel_size for name, length in lengths.items()}
    columns["eccentricity"] = np.sqrt((major - minor) / np.where(major > 0, major, 1))
    if image is not None:
        values = to_map(image) * np.float32(full_scale)  # In float32, this gives back a file's integers exactly.
        total, squares, low, high = _brightness(found.labels.ravel(), values.ravel(), areas)
        statistics = {"mean": total / areas, "std": np.sqrt(squares / areas), "min": low, "max": high, "sum": total}
        columns |= {f"intensity_{name}": column for name, column in statistics.items()}
    wanted = names != background
    return Table({name: column[wanted] for name, column in columns.items()})


def _renumbered(labels: Labels) -> tuple[NDArray[np.int32], Labels]:
    """Labels that can index a table, though they may be negative or huge, and the label that each stands for."""
    if labels.min() >= 0 and labels.max() <= labels.size:
        return np.arange(labels.max() + 1, dtype=labels.dtype), labels
    names = np.unique(labels)
    return names, np.searchsorted(names, labels).astype(np.int32)


@kernel
def _shape_sums(labels: Labels, corners: NDArray[np.int32]) -> NDArray[np.float64]:
    """For each region: Σx, Σy, Σx², Σxy and Σy² from its box's corner, then how many lines enter it.

    Crofton's formula counts those along the rows and columns, and those along the two diagonals.
    """
    height, width = labels.shape
    sums = np.zeros((len(corners), 7))
    above = np.full(width + 2, -1, np.int32)  # The row before, between two places that are in no region.
    for row in range(height):
        column = 0
        while column < width:
            label, start, straight, diagonal = labels[row, column], column, 1, 0
            while column < width and labels[row, column] == label:
                straight += above[column + 1] != label
                diagonal += int(above[column] != label) + int(above[column + 2] != label)
                column += 1
            run, x, y = float(column - start), (start + column - 1) / 2 - corners[label, 0], row - corners[label, 1]
            xx = x * x + (run * run - 1) / 12
            for i, term in enumerate((run * x, run * y, run * xx, run * x * y, run * y * y)):
                sums[label, i] += term
            sums[label, 5] += straight
            sums[label, 6] += diagonal
        for column in range(width):
            above[column + 1] = labels[row, column]
    return sums


@kernel
def _brightness(labels: Labels, values: NDArray[np.float32], areas: NDArray[np.int64]) -> NDArray[np.float64]:
    """Four rows: each region's sum, sum of squares about its mean, minimum and maximum."""
    found = np.zeros((4, len(areas)))
    total, squares, low, high = found[0], found[1], found[2], found[3]
    low[:], high[:] = np.inf, -np.inf
    for pixel in range(len(labels)):
        label, value = np.uint32(labels[pixel]), values[pixel]
        total[label] += value
        low[label], high[label] = min(low[label], value), max(high[label], value)
    for pixel in range(len(labels)):
        label = np.uint32(labels[pixel])
        squares[label] += (values[pixel] - total[label] / areas[label]) ** 2
    return found
