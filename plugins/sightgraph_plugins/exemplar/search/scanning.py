"""Sliding templates over an index, and ranking its photos by their best windows."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Table, Work, kernel, node
from sightgraph_plugins.boxes import CORNERS

from .correlation import correlate
from .framing import Frame
from .indexing import Index
from .templates import Template

_LEVELS_AT_ONCE = 256

Overhang = Annotated[float, Field(ge=0, le=0.5)]


@dataclass(frozen=True)
class Hits:
    """Windows of one shape in an index, best first.

    Attributes
    ----------
    shape
        A window's rows and columns.
    windows : N×4 int64
        The row of the index's `levels`, the top row and left column there, and 1 if the match is mirrored.
    """

    shape: tuple[int, int]
    windows: NDArray[np.int64]
    scores: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Any) -> "Hits":
        return Hits(self.shape, self.windows[rows], self.scores[rows])

    def photos(self, index: Index) -> NDArray[np.int64]:
        """The number of each window's photo."""
        return np.asarray(index.levels[self.windows[:, 0], 0], np.int64)

    def best_of_each_photo(self, index: Index) -> "Hits":
        """Only the first window of each photo."""
        return self[np.sort(np.unique(self.photos(index), return_index=True)[1])]

    def corners(self, index: Index) -> NDArray[np.float64]:
        """x0, y0, x1, y1 in the pixels of the originals. They can lie outside."""
        level, top, left, _ = self.windows.T
        pitch = index.sizes[self.photos(index)] / index.levels[level, 2:]
        cells = np.column_stack([left, top, left + self.shape[1], top + self.shape[0]])
        return np.asarray(cells * np.tile(pitch[:, ::-1], 2), np.float64)


@node
def scan_index(
    template: Template,
    index: Index,
    work: Work,
    shortlist: Hits | None = None,
    frame: Frame | None = None,
    *,
    flips: bool = True,
    overhang: Overhang = 0.2,
    coverage: Annotated[float, Field(ge=0, le=1)] = 0.0,
    keep: Annotated[int, Field(ge=1)] = 400,
    count: Annotated[int, Field(ge=1)] = 1,
) -> Hits:
    """The best window at each size of each photo.

    Parameters
    ----------
    flips
        Also look for the template's mirror image.
    overhang
        How far a window may hang over each edge of a photo, as a share of its size.
    coverage
        The least share of a photo that a window must cover. With a `frame`, it shrinks with the share of the
        query that is searched for, so that a box is still found where it is small.
    keep, count
        With a `shortlist` from an earlier scan, only its best photos are scanned: `keep` of them, or
        the `count` of matches that is wanted if that is more.
    """
    index.require(template.kind, "the template")
    photos, _, rows, columns = index.levels.T
    height, width = template.weights.shape[:2]
    if frame is not None:
        x0, y0, x1, y1 = frame.box
        coverage *= min(1, (x1 - x0) * (y1 - y0) / (frame.size[0] * frame.size[1]))
    wanted = np.minimum(height / rows, 1) * np.minimum(width / columns, 1) >= coverage
    wanted |= np.diff(photos, append=-1) != 0  # The coarsest level always counts, so that every photo has a score.
    if shortlist is not None:
        wanted &= np.isin(photos, shortlist.best_of_each_photo(index)[: max(keep, count)].photos(index))
    return scan_levels([template], index, np.flatnonzero(wanted), work, flips=flips, overhang=overhang)[0]


@node
def rank_hits(hits: Hits, index: Index, *, count: Annotated[int, Field(ge=1)] = 20) -> Table:
    """The best photos: key, score, the window's x0, y0, x1, y1 cut to the photo, and whether it is flipped.

    Parameters
    ----------
    count
        The most rows.
    """
    best = hits.best_of_each_photo(index)[:count]
    photos = best.photos(index)
    limits = np.tile(index.sizes[photos, ::-1], 2)
    corners = np.rint(best.corners(index)).astype(int).clip([0, 0, 1, 1], limits - [1, 1, 0, 0])
    corners[:, 2:] = np.maximum(corners[:, 2:], corners[:, :2] + 1)
    return Table(
        {
            "key": [index.keys[photo] for photo in photos],
            "score": best.scores,
            **dict(zip(CORNERS, corners.T, strict=True)),
            "flipped": best.windows[:, 3].astype(bool),
        }
    )


def scan_levels(
    templates: list[Template], index: Index, levels: NDArray[np.intp], work: Work, *, flips: bool, overhang: float
) -> list[Hits]:
    """For each template, its best window in each of these levels. They must share a shape, channels and a mean."""
    first, sides = templates[0], 2 if flips else 1
    height, width, _ = first.weights.shape
    weights = np.stack([template.weights for template in templates])
    if flips:
        weights = np.stack([weights, first.mirrored(weights)], axis=1)
    weights = weights.reshape(len(templates) * sides, -1) * np.float32(index.kind.step)
    channels, zero = _reading(first)
    pads = int(overhang * height + 0.5), int(overhang * width + 0.5)
    parts = work.map(
        lambda part: _best_windows(index.cells, index.levels[part], channels, zero, weights, (height, width), pads),
        np.array_split(levels, len(levels) // _LEVELS_AT_ONCE + 1),
    )
    scores, places = (np.concatenate(columns, axis=1) for columns in zip(*parts, strict=True))
    scores, places = scores.reshape(len(templates), -1), places.reshape(len(templates), -1, 2)
    numbers, flipped = np.tile(levels, sides), np.arange(sides).repeat(len(levels))
    return [
        Hits((height, width), np.column_stack([numbers, place, flipped]), score + np.float32(template.bias))[
            np.argsort(-score, kind="stable")
        ]
        for template, score, place in zip(templates, scores, places, strict=True)
    ]


def window_features(template: Template, index: Index, hits: Hits) -> NDArray[np.float32]:
    """The windows as the template sees them: its channels, less its mean, and mirrored where a hit is flipped."""
    channels, zero = _reading(template)
    features = np.empty((len(hits), *hits.shape, len(channels)), np.float32)
    _cut_windows(index.cells, index.levels[hits.windows[:, 0]], hits.windows[:, 1:3].copy(), channels, zero, features)
    features *= np.float32(index.kind.step)
    if (flipped := hits.windows[:, 3] == 1).any():
        features[flipped] = template.mirrored(features[flipped])
    return features


def _reading(template: Template) -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
    """The channels to read, and their mean as stored bytes."""
    return template.channels.astype(np.uint32), (template.mean - template.kind.offset) / np.float32(template.kind.step)


@kernel(fastmath=True)
def _cut(
    cells: NDArray[np.uint8],
    level: NDArray[np.int64],
    top: int,
    left: int,
    channels: NDArray[np.uint32],
    zero: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """Fills `out` with the cells from (top, left) on, less `zero`, and with 0 outside the level."""
    start, rows, columns = level[1], level[2], level[3]
    out[:] = 0
    for y in range(max(0, -top), min(out.shape[0], rows - top)):
        for x in range(max(0, -left), min(out.shape[1], columns - left)):
            source, target = cells[start + (top + y) * columns + left + x], out[y, x]
            if len(channels) == len(source):
                for c in range(len(source)):
                    target[c] = np.float32(source[c]) - zero[c]
            else:
                for c in range(len(channels)):
                    target[c] = np.float32(source[channels[c]]) - zero[c]


@kernel
def _cut_windows(
    cells: NDArray[np.uint8],
    levels: NDArray[np.int64],
    places: NDArray[np.int64],
    channels: NDArray[np.uint32],
    zero: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    for n in range(len(out)):
        _cut(cells, levels[n], places[n, 0], places[n, 1], channels, zero, out[n])


@kernel
def _best_windows(
    cells: NDArray[np.uint8],
    levels: NDArray[np.int64],
    channels: NDArray[np.uint32],
    zero: NDArray[np.float32],
    weights: NDArray[np.float32],
    shape: tuple[int, int],
    pads: tuple[int, int],
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    best = np.full((len(weights), len(levels)), -np.inf, np.float32)
    places = np.zeros((len(weights), len(levels), 2), np.int64)
    for n in range(len(levels)):
        rows, columns = levels[n, 2], levels[n, 3]
        above, beside = max(pads[0], (shape[0] - rows + 1) // 2), max(pads[1], (shape[1] - columns + 1) // 2)
        grid = np.empty((rows + 2 * above, columns + 2 * beside, len(channels)), np.float32)
        _cut(cells, levels[n], -above, -beside, channels, zero, grid)
        scores = correlate(grid, weights, shape[0], shape[1])
        for t in range(len(weights)):
            for y in range(scores.shape[1]):
                for x in range(scores.shape[2]):
                    if scores[t, y, x] > best[t, n]:
                        best[t, n], places[t, n, 0], places[t, n, 1] = scores[t, y, x], y - above, x - beside
    return best, places
