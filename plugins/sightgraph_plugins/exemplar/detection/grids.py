"""Feature pyramids in a few principal channels, and the windows that are cut from them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, kernel, node
from sightgraph_plugins.features import FeatureKind, Pyramid, require_kind
from sightgraph_plugins.image import fitted

from ..search import level_table

SPREAD = 30.0  # The standard deviation of the strongest channel, so that a signed byte holds it.

Windows = NDArray[np.int32]
"""N×3: a row of `Grids.levels`, and the top row and left column there."""


@dataclass(frozen=True)
class Basis:
    """Turns a cell `x` of `kind` into `(x - mean) @ axes`, strongest channel first.

    A mirror multiplies each new channel by its entry in `signs`, which is empty if mirror images are not wanted.
    """

    kind: FeatureKind
    mean: NDArray[np.float32]
    axes: NDArray[np.float32]
    signs: NDArray[np.float32]

    def project(self, pyramid: Pyramid) -> NDArray[np.int8]:
        """The pyramid's cells in the new channels."""
        require_kind(self.kind, "the model was trained on", pyramid.kind, "the photo has")
        cells = pyramid.cells.astype(np.float32) @ (self.axes * np.float32(self.kind.step))
        cells += (self.kind.offset - self.mean) @ self.axes
        return np.asarray(np.rint(cells, out=cells).clip(-127, 127, out=cells), np.int8)

    def sides(self, windows: NDArray[np.float32]) -> NDArray[np.float32]:
        """N×rows×columns×channels as N×sides×rows×columns×channels: as they are, and mirrored if that is wanted."""
        if not len(self.signs):
            return windows[:, None]
        return np.stack([windows, self.mirrored(windows)], axis=1)

    def mirrored(self, windows: NDArray[np.float32]) -> NDArray[np.float32]:
        """Features or weights, N×rows×columns×channels, as they are in a mirror."""
        _, _, columns, channels = windows.shape
        reverse = windows.take(np.arange(columns)[::-1], axis=2)
        reverse *= np.tile(self.signs[:channels], (columns, 1))
        return reverse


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


def fit_basis(pyramids: list[Pyramid], channels: int, flips: bool) -> Basis:
    """The principal components of cells and their mirror images, each of which is even or odd under a mirror."""
    kind = pyramids[0].kind
    cells = kind.decode(np.concatenate([pyramid.cells[::5] for pyramid in pyramids])).astype(float)
    mirror = np.eye(kind.channels)[list(kind.mirror or range(kind.channels))]
    mean = (cells.mean(axis=0) + cells.mean(axis=0) @ mirror) / 2
    covariance = (cells - mean).T @ (cells - mean) / len(cells)
    signs, axes = np.linalg.eigh(mirror)
    variances = np.empty(kind.channels)
    for half in (signs < 0, signs > 0):
        variances[half], turn = np.linalg.eigh(axes[:, half].T @ covariance @ axes[:, half])
        axes[:, half] = axes[:, half] @ turn
    kept = np.argsort(-variances, kind="stable")[:channels]
    scaled = axes[:, kept] * SPREAD / max(np.sqrt(abs(variances.max())), kind.step)
    signs = np.sign(signs[kept]) if flips and kind.mirror else np.empty(0)
    return Basis(kind, mean.astype(np.float32), scaled.astype(np.float32), signs.astype(np.float32))


def stack_pyramids(pyramids: Iterable[Pyramid], basis: Basis) -> Grids:
    """The pyramids in the channels of `basis`, with their photos numbered in order."""
    cells, shapes = bytearray(), []  # It grows in place, where a concatenation would double the memory.
    for pyramid in pyramids:
        cells += basis.project(pyramid).tobytes()
        shapes.append(pyramid.shapes.copy())  # A view could keep the whole pyramid alive.
    return Grids(level_table(shapes), np.frombuffer(cells, np.int8).reshape(-1, basis.axes.shape[1]))


def relative(boxes: NDArray[Any], frames: NDArray[Any]) -> NDArray[np.float32]:
    """Corners in units in which each frame runs from 0 to 1."""
    origins = frames[..., [0, 1, 0, 1]]
    return np.asarray((boxes - origins) / (frames[..., [2, 3, 2, 3]] - origins), np.float32)


def placed(boxes: NDArray[Any], frames: NDArray[Any], flipped: NDArray[Any]) -> NDArray[np.float32]:
    """`relative` corners laid over other frames, and mirrored inside those that are `flipped`."""
    boxes = np.where(flipped[..., None], boxes[..., [2, 1, 0, 3]] * [-1, 1, -1, 1] + [1, 0, 1, 0], boxes)
    origins = frames[..., [0, 1, 0, 1]]
    return np.asarray(origins + boxes * (frames[..., [2, 3, 2, 3]] - origins), np.float32)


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
