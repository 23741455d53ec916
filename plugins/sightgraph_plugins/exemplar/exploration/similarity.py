"""Each photo of an index, searched for in all the others."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Table, Work, node

from ..search import Exemplar, Hits, Index, Template, scan_levels, whitened_template

_TEMPLATES_AT_ONCE = 16


@dataclass(frozen=True, eq=False)
class PhotoTemplates:
    """For each photo of an index, a template of all of it, and the row of the index's `levels` that it came from."""

    templates: tuple[Template, ...]
    levels: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Similarity:
    """How well each photo is found in each other one. Photos are numbered in the order of `keys`.

    Attributes
    ----------
    scores : N×N
        The best score of the row's template in the column's photo.
    windows : N×N×4
        Where: x0, y0, x1, y1 as shares of the column's width and height. They can lie outside 0..1.
    """

    keys: tuple[str, ...]
    scores: NDArray[np.float32]
    windows: NDArray[np.float16]

    def affinity(self) -> NDArray[np.float32]:
        """The mean of both directions, since a close-up is found in a wide view but not the other way round."""
        return np.asarray((self.scores + self.scores.T) / 2)

    def placement(self, photo: int, other: int) -> NDArray[np.float64]:
        """The corners of `other` when it is aligned with `photo`, as shares of that one's width and height."""
        if self.scores[other, photo] >= self.scores[photo, other]:
            return np.asarray(self.windows[other, photo], float)
        low, high = self.windows[photo, other].astype(float).reshape(2, 2)
        return np.asarray((np.array([[0], [1]]) - low) / (high - low)).ravel()


@node
def photo_templates(
    index: Index,
    work: Work,
    negatives: Index | None = None,
    *,
    cells: Annotated[int, Field(ge=4, le=1024)] = 200,
    ridge: Annotated[float, Field(gt=0)] = 1.0,
) -> PhotoTemplates:
    """An `exemplar.whitened_template` of each whole photo, from the features that the index holds.

    Parameters
    ----------
    cells
        The level of each pyramid that has nearest this many cells is used.
    ridge
        As in `exemplar.whitened_template`.

    Notes
    -----
    The paper trains an SVM for each photo, against photos from elsewhere. The closed form needs no such photos, takes
    milliseconds, and gives scores that can be compared from row to row.
    """
    photos, _, rows, columns = index.levels.T
    order = np.lexsort((abs(np.log(rows * columns / cells)), photos))
    levels, channels = order[np.unique(photos[order], return_index=True)[1]], np.arange(index.kind.channels)

    def whiten(level: int) -> Template:
        return whitened_template(
            Exemplar(index.kind, channels, index.level(level)[None]), index, negatives, ridge=ridge
        )

    return PhotoTemplates(tuple(work.map(whiten, levels)), levels)


@node
def compare_photos(
    templates: PhotoTemplates,
    index: Index,
    work: Work,
    *,
    shortlist: Annotated[int, Field(ge=1)] = 100,
    coverage: Annotated[float, Field(ge=0, le=1)] = 0.3,
    overhang: Annotated[float, Field(ge=0, le=0.5)] = 0.25,
) -> Similarity:
    """Every template's best window in every photo.

    Each pair is compared at one size, which is quick. Each template's best photos are then searched at all sizes.

    Parameters
    ----------
    shortlist
        How many photos each template is searched for at all sizes. Its other scores can only be too low.
    coverage
        The least share of a photo that a window must cover.
    overhang
        How far a window may hang over each edge of a photo, as a share of its size.
    """
    photos, _, rows, columns = index.levels.T
    scores = np.empty((len(index), len(index)), np.float32)
    windows = np.empty((*scores.shape, 4), np.float16)
    areas = rows * columns

    def scan(numbers: list[int], levels: NDArray[np.intp]) -> list[Hits]:
        chosen = [templates.templates[number] for number in numbers]
        return scan_levels(chosen, index, levels, Work(), flips=False, overhang=overhang)

    def record(number: int, hits: Hits) -> None:
        best = hits.best_of_each_photo(index)
        found = best.photos(index)
        scores[number, found] = best.scores
        windows[number, found] = best.corners(index) / np.tile(index.sizes[found, ::-1], 2)

    def compare(numbers: list[int]) -> None:
        for number, hits in zip(numbers, scan(numbers, templates.levels), strict=True):
            record(number, hits)
            wanted = areas * coverage <= areas[templates.levels[number]]
            wanted[templates.levels] = True
            record(number, *scan([number], np.flatnonzero(wanted & np.isin(photos, hits[:shortlist].photos(index)))))

    work.map(compare, _batches(templates))
    return Similarity(index.keys, scores, windows)


@node
def similarity_table(similarity: Similarity) -> Table:
    """The matrix: a column `key`, then a column for each photo, holding the score there of the row's photo.

    If a photo is itself called `key`, its column is `./key`.
    """
    names = ["./key" if key == "key" else key for key in similarity.keys]
    return Table({"key": similarity.keys, **dict(zip(names, similarity.scores.T.round(3), strict=True))})


def _batches(templates: PhotoTemplates) -> list[list[int]]:
    """The numbers of templates that share a shape, and so can be scanned together."""
    groups = defaultdict(list)
    for number, template in enumerate(templates.templates):
        groups[template.weights.shape].append(number)
    return [
        group[start : start + _TEMPLATES_AT_ONCE]
        for group in groups.values()
        for start in range(0, len(group), _TEMPLATES_AT_ONCE)
    ]
