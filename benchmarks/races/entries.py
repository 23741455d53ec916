"""What a race is, and the inputs that races share."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from skimage import data

from sightgraph_plugins import features, segment

from .timing import Contrib


class Size(NamedTuple):
    """An image's shape, and how many times the usual amount of any other input."""

    shape: tuple[int, int]
    factor: float

    def of(self, usual: int) -> int:
        return round(usual * self.factor)

    def __str__(self) -> str:
        return f"{self.shape[1]}×{self.shape[0]}"


SMALL, USUAL = Size((120, 160), 0.1), Size((375, 500), 1)
TENFOLD, LARGE = Size((1186, 1581), 10), Size((3000, 4000), 64)


class Race(NamedTuple):
    """Functions that do one job on the same input. `objective` judges the result of any of them."""

    given: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any] | Contrib]
    objective: Callable[[Any], float] | None = None


class Entry(NamedTuple):
    """A row of the table. It is `slow` if its large size takes too long for a quick run."""

    name: str
    prepare: Callable[[Size], Race]
    large: Size = TENFOLD
    slow: bool = False


def frozen(array: np.ndarray) -> np.ndarray:
    """Contiguous and read-only, as in a run."""
    array = np.ascontiguousarray(array)
    array.flags.writeable = False
    return array


@cache
def photo(size: Size) -> np.ndarray:
    """A photo that nothing was tuned to. Large ones are tiled, since enlarging would leave no fine detail."""
    original = data.stereo_motorcycle()[0]
    height, width = size.shape
    if height <= len(original):
        return frozen(cv2.resize(original, (width, height), interpolation=cv2.INTER_AREA))
    margins = (0, height - original.shape[0]), (0, width - original.shape[1]), (0, 0)
    return frozen(np.pad(original, margins, "symmetric"))


@cache
def labels(size: Size) -> np.ndarray:
    """The photo's regions."""
    return frozen(segment.felzenszwalb(photo(size), scale=100))


def descriptors(size: Size) -> np.ndarray:
    """The photo's dense SIFT, with a little noise so that no tile repeats another."""
    rows = features.dense_sift(photo(size)).descriptors.reshape(-1, 128)
    return frozen(rows + np.random.default_rng(0).random(rows.shape, np.float32))
