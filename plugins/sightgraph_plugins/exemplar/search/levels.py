"""Many pyramids, one after another in one array of cells."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Levels = NDArray[np.int64]
"""L×4. For each level of each pyramid: its photo, its first row in the cells, its rows and its columns."""


def level_table(shapes: Iterable[NDArray[np.int32]]) -> Levels:
    """From the `shapes` of each photo's pyramid."""
    photos, rows, columns = np.array(
        [(photo, *shape) for photo, own in enumerate(shapes) for shape in own.tolist()], np.int64
    ).T
    areas = rows * columns
    return np.column_stack([photos, areas.cumsum() - areas, rows, columns])


def level_grid(cells: NDArray[Any], level: NDArray[np.int64]) -> NDArray[Any]:
    """The cells of one row of the table, as rows×columns×channels."""
    _, start, rows, columns = level
    return cells[start : start + rows * columns].reshape(rows, columns, -1)


def sampled_grids(cells: NDArray[Any], levels: Levels, count: int) -> Iterator[NDArray[Any]]:
    """Levels of all sizes and from all over the collection, with about `count` cells in all."""
    # Multiples of the golden ratio spread evenly, and never fall in step with the levels of a pyramid.
    chosen = levels[np.arange(len(levels)) * 0.6180339887 % 1 < count / len(cells)]
    return (level_grid(cells, level) for level in chosen)
