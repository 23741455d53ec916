"""Grids of features at several sizes of one image, whatever computes them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightgraph import Image
from sightgraph_plugins.image import resample


@dataclass(frozen=True)
class FeatureKind:
    """All that a consumer may know about a feature.

    Attributes
    ----------
    name
        Features of different names cannot be compared.
    channels, cell
        The numbers in a cell, and its side in pixels.
    step, offset
        A stored byte `b` stands for `offset + step * b`.
    mirror
        Channel `c` of a mirrored image is channel `mirror[c]` of the image. Empty if no such rule holds.
    unsigned
        The channels that stay the same when dark and light swap. Empty if that is not known.
    angles
        For pictures: the direction of the gradient that each of the first channels counts, in degrees.
    """

    name: str
    channels: int
    cell: int
    step: float
    offset: float = 0.0
    mirror: tuple[int, ...] = ()
    unsigned: tuple[int, ...] = ()
    angles: tuple[float, ...] = ()

    def sign_weights(self, weight: float) -> NDArray[np.float32]:
        """For each channel: `weight` if it is known to change when dark and light swap, and else 1."""
        weights = np.full(self.channels, weight if self.unsigned else 1, np.float32)
        weights[list(self.unsigned)] = 1
        return weights

    def encode(self, values: NDArray[np.float32]) -> NDArray[np.uint8]:
        """The nearest bytes."""
        return ((values - self.offset) * (1 / self.step) + 0.5).clip(0, 255).astype(np.uint8)

    def decode(self, stored: NDArray[np.uint8]) -> NDArray[np.float32]:
        """The values that bytes stand for."""
        return np.asarray(stored * np.float32(self.step) + np.float32(self.offset), np.float32)


@dataclass(frozen=True)
class Pyramid:
    """An image's features. Every level's grid spans the whole image, and the first is at the image's own size.

    Attributes
    ----------
    shapes : L×2 int32
        The rows and columns of each level, largest first.
    cells : N×channels uint8
        All levels, one after another and row by row.
    """

    kind: FeatureKind
    shapes: NDArray[np.int32]
    cells: NDArray[np.uint8]

    def level(self, number: int) -> NDArray[np.float32]:
        """One level as rows×columns×channels."""
        rows, columns = self.shapes[number]
        start = self.shapes[:number].prod(axis=1).sum()
        return self.kind.decode(self.cells[start : start + rows * columns]).reshape(rows, columns, -1)


def build_pyramid(
    image: Image, describe: Callable[[Image], NDArray[np.float32]], kind: FeatureKind, per_octave: int, smallest: int
) -> Pyramid:
    """`describe` of ever smaller copies of the image, down to `smallest` cells along the longer side.

    Each copy is stretched by under half a cell to a whole number of cells, so that no strip of the image is lost.
    """
    grid = np.array(image.shape[:2]) / kind.cell
    count = 1 + max(0, int(per_octave * np.log2(grid.max() / smallest)))
    sizes = np.maximum(1, np.outer(2 ** (-np.arange(count) / per_octave), grid) + 0.5).astype(int)
    shapes = list(dict.fromkeys(map(tuple, sizes.tolist())))
    levels = [describe(resample(image, (rows * kind.cell, columns * kind.cell))) for rows, columns in shapes]
    cells = np.concatenate([level.reshape(-1, kind.channels) for level in levels])
    return Pyramid(kind, np.array(shapes, np.int32), kind.encode(cells))
