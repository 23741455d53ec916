"""Photos as stacked grids of cells, and the windows that are cut from them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, kernel, node
from sightgraph_plugins.features import Pyramid
from sightgraph_plugins.image import fitted

from ..search import level_table
from .basis import Basis

Windows = NDArray[np.int32]
"""N×3: a row of `Grids.levels`, and the top row and left column there."""


@dataclass(frozen=True)
class Grids:
    """The pyramids of one photo or of many.

    Attributes
    ----------
    levels : L×4 int64
        For each level of each pyramid: its photo, its first row in `cells`, its rows and its columns.
    cells : M×channels int8
        All levels, one after another. The average cell is 0.
    """

    levels: NDArray[np.int64]
    cells: NDArray[np.int8]

    def levels_of(self, photo: int) -> NDArray[np.intp]:
        """The rows of `levels` that belong to a photo."""
        return np.arange(*np.searchsorted(self.levels[:, 0], [photo, photo + 1]))

    def photos(self, windows: Windows) -> NDArray[np.int64]:
        """The number of each window's photo."""
        return np.asarray(self.levels[windows[:, 0], 0])

    def cut(self, windows: Windows, shape: tuple[int, int]) -> NDArray[np.float32]:
        """N×rows×columns×channels. Cells beyond a photo's edge are average."""
        features = np.empty((len(windows), *shape, self.cells.shape[1]), np.float32)
        _cut_windows(self.cells, self.levels[windows[:, 0]], np.array(windows, np.int32), features)
        return features

    def boxes(self, windows: Windows, shape: tuple[int, int], margin: float) -> NDArray[np.float32]:
        """The corners of windows less their margins, as shares of their photos' sides."""
        corners = windows[:, [2, 1, 2, 1]] + np.array([margin, margin, shape[1] - margin, shape[0] - margin])
        return np.asarray(corners / self.levels[windows[:, 0]][:, [3, 2, 3, 2]], np.float32)


@node
def working_copy(image: Image, *, longest: Annotated[int, Field(ge=1, le=8192)]) -> Image:
    """The image shrunk or enlarged until its longer side has `longest` pixels. Enlarging finds smaller objects."""
    return fitted(image, longest)


def stack_pyramids(pyramids: Iterable[Pyramid], basis: Basis) -> Grids:
    """The pyramids in the channels of `basis`, with their photos numbered in order."""
    cells, shapes = bytearray(), []  # It grows in place, where a concatenation would double the memory.
    for pyramid in pyramids:
        cells += basis.project(pyramid).tobytes()
        shapes.append(pyramid.shapes.copy())  # A view could keep the whole pyramid alive.
    return Grids(level_table(shapes), np.frombuffer(cells, np.int8).reshape(-1, basis.axes.shape[1]))


@kernel(fastmath=True)
def cut_window(
    cells: NDArray[np.int8], level: NDArray[np.int64], top: int, left: int, out: NDArray[np.float32]
) -> None:
    """Fills `out` with a level's cells from (top, left) on. Each row is one run, which vectorizes."""
    (height, width, channels), start, rows, columns = out.shape, level[1], level[2], level[3]
    first, last = max(0, -left), min(width, columns - left)
    if top < 0 or top + height > rows or last - first < width:
        out[:] = 0
    values, lines = cells.reshape(-1), out.reshape(height, -1)
    for y in range(max(0, -top), min(height, rows - top)):
        source, target = values[(start + (top + y) * columns + left + first) * channels :], lines[y, first * channels :]
        for i in range((last - first) * channels):
            target[i] = source[i]


@kernel
def _cut_windows(
    cells: NDArray[np.int8], levels: NDArray[np.int64], windows: Windows, out: NDArray[np.float32]
) -> None:
    for n in range(len(out)):
        cut_window(cells, levels[n], windows[n, 1], windows[n, 2], out[n])
