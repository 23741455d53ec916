"""The few window shapes of each class, and the windows that frame its objects."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import node
from sightgraph_plugins.boxes import iou

from .examples import TrainingSet
from .frames import relative
from .grids import Grids, Windows

_LONGEST = 4.0  # The most that one side of a window exceeds the other.
_FEWEST_MEMBERS = 8  # For each shape that a class has.


@dataclass(frozen=True)
class Aspect:
    """The exemplars of one class that share a window shape.

    Attributes
    ----------
    shape, margin
        The window's rows and columns, and how many cells on each side are surroundings.
    members
        The numbers of the exemplars.
    offsets : members×4
        Each one's true box, in units in which its window less the margin runs from 0 to 1.
    """

    label: str
    shape: tuple[int, int]
    margin: float
    members: NDArray[np.int64]
    offsets: NDArray[np.float32]


@dataclass(frozen=True)
class Framing:
    """The aspects, and for each of them windows of the training photos.

    Attributes
    ----------
    frames
        The window of each member.
    views : objects×V×3
        For every object of the class that fits the shape, member or not, its best windows. The best is first.
    """

    aspects: tuple[Aspect, ...]
    frames: tuple[Windows, ...]
    views: tuple[Windows, ...]


@node
def frame_exemplars(
    training: TrainingSet,
    *,
    shapes: Annotated[int, Field(ge=1, le=20)] = 4,
    cells: Annotated[int, Field(ge=4, le=400)] = 80,
    fewest: Annotated[int, Field(ge=4, le=400)] = 40,
    margin: Annotated[float, Field(ge=0, le=3)] = 1.0,
    fit: Annotated[float, Field(gt=0, le=1)] = 0.65,
) -> Framing:
    """Groups each class's boxes by their proportions, and gives each box the window of its pyramid that fits best.

    Parameters
    ----------
    shapes
        The most window shapes for a class.
    cells, fewest
        About how many cells cover an object. A group of small objects gets fewer, down to `fewest`.
    margin
        The cells of surroundings on each side.
    fit
        The IoU from which a window is a view of an object.

    Notes
    -----
    In the paper every exemplar has a shape of its own. Sharing a few lets one matrix product score them all.
    """
    grids, objects = training.grids, training.objects[training.sources]
    photos = training.photos[training.sources]
    finest = grids.levels[np.searchsorted(grids.levels[:, 0], photos)]
    sizes = (objects.corners[:, 2:] - objects.corners[:, :2])[:, ::-1] * finest[:, 2:]
    proportions = np.log(sizes[:, 1] / sizes[:, 0]).clip(-np.log(_LONGEST), np.log(_LONGEST))
    aspects, frames, views = [], [], []
    for label in np.unique(objects.labels).tolist():
        rows = np.flatnonzero(objects.labels == label)
        groups = _group(proportions[rows], int(np.clip(len(rows) // _FEWEST_MEMBERS, 1, shapes)))
        for group in np.unique(groups):
            own = groups == group
            area = np.clip(np.quantile(sizes[rows[own]].prod(axis=1), 0.2), min(fewest, cells), cells)
            sides = np.sqrt(area * np.exp(np.median(proportions[rows[own]]) * np.array([-1, 1])))
            height, width = (np.rint(sides + 2 * margin).astype(int)).tolist()
            found = [_best_windows(grids, photos[n], objects.corners[n], (height, width), margin) for n in rows]
            windows, fits = (np.stack(column) for column in zip(*found, strict=True))
            windows = np.where(fits[..., None] >= fit, windows, windows[:, :1])
            offsets = relative(objects.corners[rows[own]], grids.boxes(windows[own, 0], (height, width), margin))
            aspects.append(Aspect(label, (height, width), margin, rows[own], offsets))
            frames.append(windows[own, 0])
            usable = (fits[:, 0] >= fit) | (own & (fits[:, 0] >= min(0.5, fits[own, 0].max())))
            views.append(windows[usable])
    return Framing(tuple(aspects), tuple(frames), tuple(views))


def _group(values: NDArray[np.float64], count: int) -> NDArray[np.intp]:
    """Each value's nearest of `count` centres, which lie at even steps through the bulk of the values."""
    low, high = np.quantile(values, [0.5 / count**1.3, 1 - 0.5 / count**1.3])
    return np.asarray(abs(values[:, None] - np.linspace(low, high, count)).argmin(axis=1))


def _best_windows(
    grids: Grids, photo: int, box: NDArray[np.float32], shape: tuple[int, int], margin: float, count: int = 8
) -> tuple[Windows, NDArray[np.float32]]:
    """Of the four windows around the box's centre at each level, the `count` best and their IoU."""
    levels = grids.levels_of(photo)
    exact = grids.levels[levels, 2:] * (box[1::-1] + box[:1:-1]) / 2 - np.divide(shape, 2)
    places = np.floor(exact)[:, None] + [[0, 0], [0, 1], [1, 0], [1, 1]]
    windows = np.column_stack([levels.repeat(4), places.reshape(-1, 2)]).astype(np.int32)
    fits = iou(box, grids.boxes(windows, shape, margin))[0]
    off_centre = abs(places - exact[:, None]).sum(axis=2).ravel()  # It decides between windows that hold a small box.
    best = np.resize(np.argsort(1e-3 * off_centre - fits, kind="stable"), count)
    return windows[best], fits[best]
