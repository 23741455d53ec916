"""How well each place in one photo matches each place in the other."""

from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import node

from .descriptors import OWN_SCALE, Descriptors
from .grids import Floats

GAIN_STEP = 1 / 24
_ROWS_AT_ONCE = 128


@dataclass(frozen=True)
class MatchTable:
    """A table of all matches, which makes the cost of a label a few look-ups.

    Attributes
    ----------
    gains : rows×columns×scales×target rows×target columns uint8
        By how many standard deviations a match stands out among those of its source point, in steps of 1/24.
    chance
        The mean of `gains`, which is also what a point gains by leaving the target.
    size, target_size
        The height and width of the two images.
    """

    gains: NDArray[np.uint8]
    chance: float
    size: tuple[int, int]
    target_size: tuple[int, int]


@node
def match_table(source: Descriptors, target: Descriptors, *, floor: Annotated[float, Field(ge=0)] = 0.0) -> MatchTable:
    """Compares each patch of the source with the target's patches at every place and scale.

    Parameters
    ----------
    floor
        Matches under this many standard deviations above the mean are all equally bad: the paper's truncation.
    """
    own = source.vectors[OWN_SCALE]
    sources, targets = standardized(own, target.vectors)
    gains = np.empty((len(sources), len(targets)), np.uint8)
    for start in range(0, len(sources), _ROWS_AT_ONCE):
        scores = sources[start : start + _ROWS_AT_ONCE] @ targets.T
        np.maximum(scores, floor, out=scores)
        gains[start : start + _ROWS_AT_ONCE] = cv2.convertScaleAbs(scores, alpha=1 / GAIN_STEP, beta=-floor / GAIN_STEP)
    table = gains.reshape(*own.shape[:2], *target.vectors.shape[:3])
    return MatchTable(table, cv2.mean(gains)[0], source.size, target.size)


def standardized(sources: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """Both as rows, such that each source's products with the targets have mean 0 and deviation 1."""
    sources, targets = sources.reshape(-1, sources.shape[-1]), targets.reshape(-1, sources.shape[-1])
    targets = targets - targets.mean(axis=0)
    variances = ((sources @ (targets.T @ targets / len(targets))) * sources).sum(axis=1, keepdims=True)
    return sources / np.sqrt(variances.clip(0) + 1e-6), targets
