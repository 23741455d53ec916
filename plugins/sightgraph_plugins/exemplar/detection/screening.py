"""The cascade's first stage: one cheap template for each aspect picks the windows that the others will see."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Work, kernel, node

from ..search import Covariance, correlate
from .aspects import Aspect, Framing
from .examples import TrainingSet
from .grids import Grids, Windows, cut_window


@dataclass(frozen=True)
class Screen:
    """Passes the `keep` best windows of a photo. `weights` is sides×rows×columns×channels.

    A window may hang over the photo's edge by `pads` rows and columns.
    """

    weights: NDArray[np.float32]
    pads: tuple[int, int]
    keep: int


@dataclass(frozen=True)
class Screens:
    """One screen for each aspect."""

    screens: tuple[Screen, ...]


@dataclass(frozen=True)
class Pool:
    """For each aspect, the windows of the training photos that pass its screen, in the order of the photos."""

    windows: tuple[Windows, ...]

    def negatives(self, number: int, aspect: Aspect, training: TrainingSet, overlap: float) -> Windows:
        """Those of one aspect whose IoU with every object of its class is at most `overlap`."""
        windows, grids = self.windows[number], training.grids
        boxes = grids.boxes(windows, aspect.shape, aspect.margin)
        return windows[training.overlaps(aspect.label, boxes, grids.photos(windows)) <= overlap]


@node
def fit_screens(
    training: TrainingSet,
    framing: Framing,
    work: Work,
    *,
    channels: Annotated[int, Field(ge=1)] = 8,
    keep: Annotated[int, Field(ge=1)] = 150,
    overhang: Annotated[float, Field(ge=0, le=0.5)] = 0.15,
    ridge: Annotated[float, Field(gt=0)] = 0.3,
) -> Screens:
    """For each aspect, the whitened mean of its objects, once they are mirrored to face the same way.

    Parameters
    ----------
    channels
        How many of the strongest channels a screen reads.
    keep
        How many windows of a photo pass each screen.
    overhang
        How far an object may hang over each edge of a photo, as a share of its size.
    ridge
        What is added to the covariance, as a multiple of the average variance of a channel.

    References
    ----------
    Hariharan, Malik and Ramanan, "Discriminative Decorrelation for Clustering and Classification", ECCV 2012.
    """
    background = training.background.select(np.arange(min(channels, len(training.background.mean))))
    damping = ridge * max(background.variance, 1)

    def fit(number: int) -> Screen:
        aspect, views = framing.aspects[number], framing.views[number]
        covariance = Covariance(background, *aspect.shape)
        features = np.mean([training.grids.cut(views[:, n], aspect.shape) for n in range(2)], axis=0)
        sides = training.basis.sides(features[..., :channels])
        odd = (sides[:, 0] - sides[:, -1]).reshape(len(sides), -1)
        flipped = odd @ np.linalg.svd(odd[:200], full_matrices=False)[2][0] < 0
        for _ in range(3):
            weights = covariance.solve(sides[np.arange(len(sides)), flipped.astype(int)].mean(axis=0), damping)
            flipped = odd @ weights.ravel() < 0
        rows, columns = (
            int(np.ceil(aspect.margin + overhang * (side - 2 * aspect.margin) - 0.5)) for side in aspect.shape
        )
        return Screen(training.basis.sides(weights[None])[0], (rows, columns), keep)

    return Screens(tuple(work.map(fit, range(len(framing.aspects)))))


@node
def pool_windows(training: TrainingSet, screens: Screens, work: Work) -> Pool:
    """The one scan of the training photos. All mining and calibration draws on the windows that it keeps."""
    photos = range(training.grids.levels[-1, 0] + 1)
    found = work.map(lambda photo: screen_photo(training.grids, photo, screens.screens), photos)
    return Pool(tuple(np.concatenate(windows) for windows in zip(*found, strict=True)))


def screen_photo(grids: Grids, photo: int, screens: tuple[Screen, ...]) -> list[Windows]:
    """The windows of one photo that pass each screen."""
    numbers = grids.levels_of(photo)
    levels = grids.levels[numbers]
    start, end = levels[0, 1], levels[-1, 1] + levels[-1, 2] * levels[-1, 3]
    cells = grids.cells[start:end, : screens[0].weights.shape[3]].copy()
    levels[:, 1] -= start
    found = []
    for screen in screens:
        sides, height, width, _ = screen.weights.shape
        weights = screen.weights.reshape(sides, -1).copy()
        scores, windows = _score_all(cells, levels, weights, (height, width), screen.pads)
        if len(scores) > screen.keep:
            windows = windows[np.flatnonzero(scores >= np.partition(scores, -screen.keep)[-screen.keep])[: screen.keep]]
        windows[:, 0] += numbers[0]
        found.append(windows)
    return found


@kernel
def _score_all(
    cells: NDArray[np.int8],
    levels: NDArray[np.int64],
    weights: NDArray[np.float32],
    shape: tuple[int, int],
    pads: tuple[int, int],
) -> tuple[NDArray[np.float32], Windows]:
    """Every window, with its score by the better side."""
    most = len(cells)
    for n in range(len(levels)):
        most += 2 * (levels[n, 2] * pads[1] + levels[n, 3] * pads[0] + 2 * pads[0] * pads[1])
    scores, windows, count = np.empty(most, np.float32), np.empty((most, 3), np.int32), 0
    for n in range(len(levels)):
        rows, columns = levels[n, 2] + 2 * pads[0], levels[n, 3] + 2 * pads[1]
        if rows < shape[0] or columns < shape[1]:
            continue
        grid = np.empty((rows, columns, cells.shape[1]), np.float32)
        cut_window(cells, levels[n], -pads[0], -pads[1], grid)
        sides = correlate(grid, weights, shape[0], shape[1])
        for y in range(sides.shape[1]):
            for x in range(sides.shape[2]):
                scores[count] = max(sides[0, y, x], sides[-1, y, x])
                windows[count, 0], windows[count, 1], windows[count, 2] = n, y - pads[0], x - pads[1]
                count += 1
    return scores[:count], windows[:count]
