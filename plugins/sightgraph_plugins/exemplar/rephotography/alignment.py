"""Aligning pictures of one place that differ in light, age or medium."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Homography, Image, Many, Table, Work, node
from sightgraph_plugins.features import Pyramid, hog_cells, hog_kind
from sightgraph_plugins.image import resample, shape_at

from ..search import Frame, Index
from .fitting import fit_affine, fit_correction
from .patches import SIDE, Patches, describe_patches, mutual_matches, nearby_matches
from .warping import is_view, on_unit_squares, project, pull_back

_CELL = 8
_CLOSE = 0.5  # Cells by which a match may miss the final homography.

Size = Annotated[int, Field(ge=64, le=1024)]
Count = Annotated[int, Field(ge=1)]


@dataclass(frozen=True)
class Alignment:
    """How a query lies in a photo, and the evidence for it.

    Attributes
    ----------
    key
        The photo's key in the index.
    homography
        From the query to the photo, with each spanning the unit square.
    support
        How many of the query's patches find their mutual best match where the homography says.
    spread
        How far those patches extend in their narrowest direction. The whole query is 1, and unchecked is 0.
    """

    key: str
    homography: Homography
    support: int = 0
    spread: float = 0.0


@node
def framed_part(query: Image, frame: Frame, *, longest: Size = 480) -> Image:
    """The part of the query that was searched for, enlarged or shrunk to `longest` pixels along its longer side."""
    x0, y0, x1, y1 = framed_box(frame)
    return resample(query[y0:y1, x0:x1], shape_at((y1 - y0, x1 - x0), longest))


def framed_box(frame: Frame) -> list[int]:
    """The frame's x0, y0, x1, y1 in whole pixels, cut to the query."""
    corners: list[int] = np.rint(frame.box).clip(0, frame.size[::-1] * 2).astype(int).tolist()
    return corners


@node
def shortlist_length(*, count: Count, shortlist: Count | None = None, usual: Count = 100) -> int:
    """How many of a search's matches to align: `shortlist`, or else the greater of `usual` and the wanted `count`."""
    return shortlist or max(usual, count)


@node
def coarse_alignments(
    query: Pyramid,
    matches: Table,
    index: Index,
    work: Work,
    *,
    count: Count = 20,
    zoom: Annotated[float, Field(ge=1, le=8)] = 2.2,
    cells: Annotated[int, Field(ge=100, le=5000)] = 800,
    patch: Annotated[int, Field(ge=1, le=9)] = SIDE,
    rigidity: Annotated[int, Field(ge=0, le=1000)] = 0,
) -> Many[Alignment]:
    """An affine alignment with each of a search's matches, of which the best supported are kept.

    At each relative size, patches are paired with their mutual best matches. The pairs vote for a
    shift, and RANSAC fits those near it. Where nothing agrees, one picture is simply laid over the other.

    Parameters
    ----------
    count
        How many alignments to keep.
    zoom
        How many times larger or smaller than the photo the query may turn out to be.
    cells
        The most cells in two grids that are compared, as their geometric mean. Time grows with its square.
    patch
        The side of a patch, in cells. One cell of learned features says as much as many of HOG.
    rigidity
        How firmly the map is held to a turn and a zoom. On a coarse grid, a narrow subject leaves the rest open.

    References
    ----------
    Aubry, Russell and Sivic, "Painting-to-3D Model Alignment via Discriminative Visual Elements", TOG 2014.

    Notes
    -----
    They whiten a few chosen patches exactly. Here all patches take part, and are whitened only roughly.
    """
    index.require(query.kind, "the query")
    ours = [describe_patches(query.level(number), query.kind, patch) for number in range(len(query.shapes))]

    def align(key: str) -> Alignment:
        levels = np.flatnonzero(index.levels[:, 0] == index.keys.index(key))
        pairs = list(_level_pairs(query.shapes.prod(axis=1), index.levels[levels, 2:].prod(axis=1), zoom, cells))
        theirs = {j: describe_patches(index.level(levels[j]), index.kind, patch) for j in {j for _, j in pairs}}
        best = Alignment(key, np.eye(3))
        for i, j in pairs:
            support, affine = fit_affine(*mutual_matches(ours[i], theirs[j]), rigidity)
            if support > best.support:
                best = Alignment(key, on_unit_squares(affine, ours[i].shape, theirs[j].shape), support)
        return best

    found = sorted(work.map(align, matches["key"].tolist()), key=lambda alignment: -alignment.support)
    return Many({f"{rank:04}": alignment for rank, alignment in enumerate(found[:count])})


@node
def refine_alignment(
    query: Image,
    alignment: Alignment,
    index: Index,
    *,
    sizes: tuple[Size, ...] = (320, 320, 480),
    reach: Annotated[int, Field(ge=1, le=10)] = 3,
    least: Annotated[float, Field(ge=0, le=1)] = 0.2,
    tolerance: Annotated[float, Field(gt=0, le=10)] = _CLOSE,
    anchors: Annotated[int, Field(ge=1, le=1000)] = 3,
) -> Alignment:
    """The alignment as a full homography, to a fraction of a cell. It needs checking afresh.

    Each round warps the photo onto the query, looks for every HOG patch near its own place, and fits a
    homography to the moves with MAGSAC++. A round that would fold or mirror the picture is dropped.

    Parameters
    ----------
    sizes
        The query's longer side in each round.
    reach
        How far to look for a patch, in 8-pixel cells.
    least
        The lowest correlation that counts as a match.
    tolerance
        Cells by which a match may miss the fit, in all rounds but the last. A rough start needs more.
    anchors
        How many matches each corner of the query counts as, in resisting a change of shape.
    """
    photo, homography = index.photo(alignment.key), alignment.homography
    for number, size in enumerate(sizes, 1):
        ours, theirs = _superposed(query, photo, homography, size)
        slack = tolerance if number < len(sizes) else _CLOSE
        correction = fit_correction(*nearby_matches(ours, theirs, reach, least), ours.shape, slack, anchors)
        if is_view(moved := homography @ on_unit_squares(correction, ours.shape, ours.shape)):
            homography = moved / moved[2, 2]
    return Alignment(alignment.key, homography)


@node
def check_alignment(query: Image, alignment: Alignment, index: Index, *, size: Size = 320) -> Alignment:
    """The alignment with its support and its spread.

    The photo is warped onto the query, and each HOG patch is looked for in all of it. A patch supports the
    alignment if its mutual best match is within a cell of its own place, which seldom happens by chance.

    Parameters
    ----------
    size
        The query's longer side. Support grows with it.
    """
    ours, theirs = _superposed(query, index.photo(alignment.key), alignment.homography, size)
    source, target = mutual_matches(ours, theirs)
    agreeing = (source[abs(target - source).max(axis=1) <= 1] + 0.5) / ours.shape[::-1]
    agreeing = agreeing[(abs(project(alignment.homography, agreeing) - 0.5) < 0.5).all(axis=1)]
    variance = np.linalg.eigvalsh(np.cov(agreeing.T))[0] if len(agreeing) > 2 else 0
    return replace(alignment, support=len(agreeing), spread=float(np.sqrt(12 * max(variance, 0))))


def _level_pairs(
    ours: NDArray[np.int64], theirs: NDArray[np.int64], zoom: float, cells: int
) -> Iterator[tuple[int, int]]:
    """For each relative size within `zoom`, the finest two levels that are small enough, given each one's cells."""
    for offset in range(1 - len(ours), len(theirs)):
        for i in range(max(0, -offset), min(len(ours), len(theirs) - offset)):
            if ours[i] * theirs[i + offset] <= cells**2:
                if zoom**-2 <= ours[i] / theirs[i + offset] <= zoom**2:
                    yield i, i + offset
                break


def _superposed(query: Image, photo: Image, homography: Homography, size: int) -> tuple[Patches, Patches]:
    """The patches of the query, and of the photo warped onto it."""
    shape = shape_at(query.shape, size, _CELL)
    ours, theirs = (
        describe_patches(hog_cells(picture, _CELL), hog_kind(_CELL))
        for picture in (resample(query, shape), pull_back(photo, homography, shape))
    )
    return ours, theirs
