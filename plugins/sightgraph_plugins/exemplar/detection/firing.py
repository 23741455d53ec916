"""The cascade's second stage: every exemplar scores the windows that passed its aspect's screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightgraph import Work, node

from .aspects import Aspect, Framing
from .examples import TrainingSet
from .frames import placed
from .grids import Grids, Windows
from .mining import Ensemble, Templates
from .screening import Pool

_WINDOWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Firings:
    """Where exemplars of one class fired. Corners are shares of a photo's sides.

    Attributes
    ----------
    ids
        Twice the exemplar's number in its class, plus 1 if it fired in a mirror.
    boxes
        The exemplar's true box, moved and scaled with the window.
    scores, strengths
        The template's score, and how far that is above its floor.
    windows, photos
        A number that is the same for firings in one window, and the number of the photo.
    """

    ids: NDArray[np.int32]
    boxes: NDArray[np.float32]
    scores: NDArray[np.float32]
    strengths: NDArray[np.float32]
    windows: NDArray[np.int32]
    photos: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Any) -> "Firings":
        return Firings(*(column[rows] for column in vars(self).values()))


@dataclass(frozen=True)
class Trials:
    """For each class, its firings on the training photos in their order, and each one's best IoU with an object."""

    counts: dict[str, int]
    firings: dict[str, Firings]
    overlaps: dict[str, NDArray[np.float32]]


@node
def try_exemplars(training: TrainingSet, framing: Framing, pool: Pool, exemplars: Ensemble, work: Work) -> Trials:
    """Runs the exemplars on the training photos, but none on the photo that it came from."""

    def run(label: str) -> tuple[int, Firings, NDArray[np.float32]]:
        parts = zip(framing.aspects, exemplars.templates, pool.windows, strict=True)
        firings = fire(training.grids, [part for part in parts if part[0].label == label], everywhere=False)
        homes = training.photos[training.sources[training.objects.labels[training.sources] == label]]
        rows = np.flatnonzero(homes[firings.ids // 2] != firings.photos)
        firings = firings[rows[np.argsort(firings.photos[rows], kind="stable")]]
        return len(homes), firings, training.overlaps(label, firings.boxes, firings.photos)

    labels = sorted({aspect.label for aspect in framing.aspects})
    counts, firings, overlaps = zip(*work.map(run, labels), strict=True)
    return Trials(*(dict(zip(labels, column, strict=True)) for column in (counts, firings, overlaps)))


def fire(grids: Grids, parts: Sequence[tuple[Aspect, Templates, Windows]], *, everywhere: bool) -> Firings:
    """The firings of one class. Windows are numbered through all its parts.

    With `everywhere`, the exemplar that is nearest to firing in a window is listed even if it does not.
    """
    first, passed = min(aspect.members[0] for aspect, _, _ in parts), 0
    found: list[tuple[NDArray[Any], ...]] = []
    for aspect, templates, windows in parts:
        for start in range(0, max(1, len(windows)), _WINDOWS_AT_ONCE):
            some = windows[start : start + _WINDOWS_AT_ONCE]
            scores = templates.score(grids, some)
            count, sides = scores.shape[1:]
            strengths = scores.reshape(len(some), count * sides) - templates.floors.repeat(sides)
            fired = strengths > 0
            if everywhere:
                fired[np.arange(len(some)), strengths.argmax(axis=1)] = True
            places = np.flatnonzero(fired)
            rows, members, flipped = np.unravel_index(places, scores.shape)
            found.append(
                (
                    (2 * (aspect.members[members] - first) + flipped).astype(np.int32),
                    placed(aspect.offsets[members], grids.boxes(some[rows], aspect.shape, aspect.margin), flipped),
                    scores.ravel()[places],
                    strengths.ravel()[places],
                    (passed + start + rows).astype(np.int32),
                    grids.photos(some[rows]).astype(np.int32),
                )
            )
        passed += len(windows)
    return Firings(*(np.concatenate(column) for column in zip(*found, strict=True)))
