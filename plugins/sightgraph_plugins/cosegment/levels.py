"""Choosing the level of a pyramid to match, whatever the features' own cell size."""

import numpy as np

from sightgraph_plugins.features import Pyramid
from sightgraph_plugins.image import resample

from .arrays import Floats


def level_near(features: Pyramid, cells: float) -> int:
    """The level whose longer side has nearest to so many cells."""
    return int(np.abs(np.log(features.shapes.max(axis=1) / cells)).argmin())


def bounded_level(features: Pyramid, cells: int) -> Floats:
    """The level that has nearest to so many cells along its longer side, shrunk to that if it has many more."""
    grid = features.level(level_near(features, cells))
    factor = cells / max(grid.shape[:2])
    return grid if factor > 0.8 else resample(grid, tuple(max(1, round(side * factor)) for side in grid.shape[:2]))


def nearest_level(features: Pyramid, shape: tuple[int, ...], cell: float) -> Floats:
    """The level whose cells are nearest to `cell` pixels of an image of this shape."""
    sides = max(shape[:2]) / features.shapes.max(axis=1)
    return features.level(int(np.abs(np.log(sides / cell)).argmin()))
