"""Aligning two pictures of one place that differ in light, age or medium."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from sightgraph import Homography, Image, node
from sightgraph_plugins.features.hog import Pyramid, hog_cells, hog_kind
from sightgraph_plugins.image import resample

from .patches import Patches, Points, describe_patches, mutual_matches, nearby_matches
from .warping import UNIT_CORNERS, is_view, on_unit_squares, project, pull_back, shape_at, unit_to_grid

_CELL = 8
_FEWEST = 8  # Matches to fit anything to.
_VOTE = 3  # Cells by which the shifts of two matches may differ, and still support each other.
_MOST_STRETCH = 1.4  # Between two grids. Beyond it, another pair of levels fits better.
_ANCHOR = 1

Size = Annotated[int, Field(ge=64, le=1024)]


@dataclass(frozen=True)
class Alignment:
    """How a query lies in a photo, and the evidence for it.

    Attributes
    ----------
    homography
        From the query to the photo, with each spanning the unit square.
    support
        How many of the query's patches find their mutual best match where the homography says.
    spread
        How far those patches extend in their narrowest direction. The whole query is 1.
    """

    homography: Homography
    support: int
    spread: float


@node
def coarse_alignment(
    query: Pyramid,
    photo: Pyramid,
    *,
    zoom: Annotated[float, Field(ge=1, le=8)] = 2.2,
    cells: Annotated[int, Field(ge=100, le=5000)] = 1200,
) -> Homography:
    """The affine map that most patches of the query agree on, between the two pictures as unit squares.

    At each relative size, patches of 5×5 cells are paired with their mutual best matches. The pairs vote for a
    shift, and RANSAC fits those near it. If nothing agrees, the result lays one picture over the other.

    Parameters
    ----------
    zoom
        How many times larger or smaller than the photo the query may turn out to be.
    cells
        The most cells in a grid, as the geometric mean of the two. Time grows with its square.

    References
    ----------
    Aubry, Russell and Sivic, "Painting-to-3D Model Alignment via Discriminative Visual Elements", TOG 2014.

    Notes
    -----
    They whiten a few chosen patches exactly. Here all patches take part, and are whitened only roughly.
    """
    if query.kind != photo.kind:
        raise ValueError("the query and the photo have different features: use the same for both")
    query_level = cache(lambda number: describe_patches(query.level(number), query.kind))
    photo_level = cache(lambda number: describe_patches(photo.level(number), photo.kind))
    most, best = 0, np.eye(3)
    for i, j in _level_pairs(query, photo, zoom, cells):
        count, affine = _fit_affine(*mutual_matches(query_level(i), photo_level(j)))
        if count > most:
            most, best = count, on_unit_squares(affine, query_level(i).shape, photo_level(j).shape)
    return best


@node
def refine_alignment(
    query: Image,
    photo: Image,
    start: Homography,
    *,
    sizes: tuple[Size, ...] = (320, 320, 480, 480),
    reach: Annotated[int, Field(ge=1, le=10)] = 3,
) -> Homography:
    """A better homography than `start`, which is between the two pictures as unit squares.

    Each round warps the photo onto the query, looks for every HOG patch near its own place, and fits a
    homography to the moves with MAGSAC++. A round that would fold or mirror the picture is dropped.

    Parameters
    ----------
    sizes
        The query's longer side in each round.
    reach
        How far to look for a patch, in 8-pixel cells.
    """
    homography = start
    for size in sizes:
        ours, theirs = _superposed(query, photo, homography, size)
        source, target = nearby_matches(ours, theirs, reach)
        if len(source) < _FEWEST:
            continue
        step, inliers = cv2.findHomography(source, target, cv2.USAC_MAGSAC, 0.5, maxIters=500)
        if step is None:
            continue
        if _ANCHOR and inliers.sum() >= _FEWEST:
            inl = inliers.ravel() > 0
            corners = np.tile(project(unit_to_grid(ours.shape), UNIT_CORNERS), (_ANCHOR, 1))
            shift = np.mean(target[inl] - source[inl], axis=0)
            step, _ = cv2.findHomography(np.vstack([source[inl], corners]), np.vstack([target[inl], corners + shift]))
        if is_view(moved := homography @ on_unit_squares(step, ours.shape, ours.shape)):
            homography = moved / moved[2, 2]
    return homography


@node
def check_alignment(query: Image, photo: Image, homography: Homography, *, size: Size = 320) -> Alignment:
    """The evidence for a homography between the two pictures as unit squares.

    The photo is warped onto the query, and each HOG patch is looked for in all of it. A patch supports the
    homography if its mutual best match is within a cell of its own place, which seldom happens by chance.

    Parameters
    ----------
    size
        The query's longer side.
    """
    ours, theirs = _superposed(query, photo, homography, size)
    source, target = mutual_matches(ours, theirs)
    agreeing = project(np.linalg.inv(unit_to_grid(ours.shape)), source[abs(target - source).max(axis=1) <= 1])
    agreeing = agreeing[(abs(project(homography, agreeing) - 0.5) < 0.5).all(axis=1)]
    variance = np.linalg.eigvalsh(np.cov(agreeing.T))[0] if len(agreeing) > 2 else 0
    return Alignment(homography, len(agreeing), float(np.sqrt(12 * max(variance, 0))))


def _level_pairs(query: Pyramid, photo: Pyramid, zoom: float, cells: int) -> Iterator[tuple[int, int]]:
    """For each relative size within `zoom`, the finest two levels that are small enough."""
    ours, theirs = query.shapes.prod(axis=1), photo.shapes.prod(axis=1)
    for offset in range(1 - len(ours), len(theirs)):
        for i in range(max(0, -offset), min(len(ours), len(theirs) - offset)):
            if ours[i] * theirs[i + offset] <= cells**2:
                if zoom**-2 <= ours[i] / theirs[i + offset] <= zoom**2:
                    yield i, i + offset
                break


def _fit_affine(source: Points, target: Points) -> tuple[int, Homography]:
    """How many matches fit one affine map that is close to a shift, and that map."""
    if len(source) >= _FEWEST:
        x, y = (target - source).T.astype(np.float32)
        alike = (abs(x[:, None] - x) <= _VOTE) & (abs(y[:, None] - y) <= _VOTE)
        voters = alike[alike.sum(axis=1).argmax()]
        near = np.maximum(abs(x - np.median(x[voters])), abs(y - np.median(y[voters]))) <= 2 * _VOTE
        if near.sum() >= _FEWEST:
            affine, inliers = cv2.estimateAffine2D(source[near], target[near], ransacReprojThreshold=1, maxIters=200)
            if affine is not None and np.isfinite(affine).all() and np.linalg.det(affine[:, :2]) > 0:
                most, least = np.linalg.svd(affine[:, :2], compute_uv=False)
                if max(most, 1 / least) <= _MOST_STRETCH:
                    return int(inliers.sum()), np.vstack([affine, [0, 0, 1]])
    return 0, np.eye(3)


def _superposed(query: Image, photo: Image, homography: Homography, size: int) -> tuple[Patches, Patches]:
    """The patches of the query, and of the photo warped onto it."""
    shape = shape_at(query.shape, size, _CELL)
    ours, theirs = (
        describe_patches(hog_cells(picture, _CELL), hog_kind(_CELL))
        for picture in (resample(query, shape), pull_back(photo, homography, shape))
    )
    return ours, theirs
