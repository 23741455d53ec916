"""Any dense features, turned into whitened patch descriptors at several scales."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import cv2
import numpy as np
from pydantic import Field

from sightgraph import Image, Map, Work, kernel, node
from sightgraph_plugins.features import Pyramid
from sightgraph_plugins.image import resample

from ..arrays import unit
from ..levels import nearest_level
from .grids import Floats, grid_points, straddle

SCALES_PER_OCTAVE = 3
SCALES = 2 ** (np.arange(-3, 4) / SCALES_PER_OCTAVE)
OWN_SCALE = len(SCALES) // 2


@dataclass(frozen=True)
class Descriptors:
    """Unit vectors that describe the patch around each point of a grid.

    Attributes
    ----------
    vectors : scales×rows×columns×length float32
        The patches run from half to twice their own size. The grid spans the image.
    size
        The image's height and width.
    """

    vectors: Floats
    size: tuple[int, int]


class DescribedPair(NamedTuple):
    first: Descriptors
    second: Descriptors


@node
def describe_pair(
    image1: Image,
    image2: Image,
    features1: Pyramid,
    features2: Pyramid,
    likelihood1: Map,
    likelihood2: Map,
    work: Work,
    *,
    step: Annotated[int, Field(ge=4)] = 8,
    spacing: Annotated[float, Field(gt=0)] = 8.0,
    taps: Annotated[int, Field(ge=1, le=9)] = 7,
    channels: Annotated[int, Field(ge=1)] = 8,
    length: Annotated[int, Field(ge=1)] = 96,
    whitening: Annotated[float, Field(ge=0, le=1)] = 1.0,
    outline: Annotated[float, Field(ge=0)] = 0.2,
    place: Annotated[float, Field(ge=0)] = 0.55,
) -> DescribedPair:
    """Descriptors of both photos, in one space that is fitted to the pair.

    A patch is a square of feature cells, read from the level whose cells are nearest to its spacing. Whitening
    discounts what all patches share, such as long straight edges, and makes the features' own scale irrelevant.

    Parameters
    ----------
    step
        Pixels between grid points.
    spacing, taps
        Pixels between the cells of a patch, and cells along its side. Features that already see their
        surroundings need fewer taps.
    channels, length
        How many principal components to keep of a cell, and of a patch.
    whitening
        At 0 the components keep their variances, and at 1 they are nearly equal.
    outline, place
        The weights, beside 1 for the features, of the likelihood around a point and of where the point lies
        within the likely object. They keep unlike objects together where the features fail.
    """
    if features1.kind != features2.kind:
        raise ValueError(f"`{features1.kind.name}` features cannot be compared with `{features2.kind.name}` features")
    cells = np.concatenate([f.cells[:: 1 + len(f.cells) // 4000] for f in (features1, features2)])
    center, axes = principal_axes(features1.kind.decode(cells), channels, 0)

    def patches_of(side: tuple[Image, Pyramid]) -> Floats:
        image, features = side
        height, width = image.shape[:2]
        patches = np.empty(
            (len(SCALES), max(2, round(height / step)), max(2, round(width / step)), taps**2 * axes.shape[1]), "f4"
        )
        for out, gap in zip(patches, spacing * SCALES, strict=True):
            level = (nearest_level(features, image.shape, gap) - center) @ axes
            _read_patches(level, taps, gap / height, gap / width, out)
        return patches

    patches = work.map(patches_of, [(image1, features1), (image2, features2)])
    sample = np.concatenate([side.reshape(-1, side.shape[-1])[::3] for side in patches])
    _, projection = principal_axes(sample, length, whitening)

    def completed(side: tuple[Floats, Map]) -> Floats:
        own, likelihood = side
        looks = (own.reshape(-1, own.shape[-1]) @ projection).reshape(*own.shape[:3], -1)
        looks = unit(looks - looks.mean(axis=(1, 2), keepdims=True))
        coarse = resample(likelihood, own.shape[1:])
        places = np.broadcast_to(_places(coarse), (*own.shape[:3], 4))
        return unit(np.concatenate([looks, outline * _outlines(coarse), place * places], axis=-1))

    first, second = work.map(completed, list(zip(patches, (likelihood1, likelihood2), strict=True)))
    return DescribedPair(Descriptors(first, image1.shape[:2]), Descriptors(second, image2.shape[:2]))


def _outlines(likelihood: Map) -> Floats:
    """At each scale, a 5×5 patch of the likelihood around each point, as a vector of at most unit length."""
    rows, columns = likelihood.shape
    patches = np.empty((len(SCALES), rows, columns, 25), np.float32)
    for out, gap in zip(patches, SCALES * max(rows, columns) / 20, strict=True):
        soft = cv2.GaussianBlur(likelihood, (0, 0), gap / 2)
        _read_patches((soft[..., None] - 0.5) * 0.4, 5, gap / rows, gap / columns, out)
    return patches


def _places(likelihood: Map) -> Floats:
    """Unit vectors that turn with a point's offset from the object's middle, in units of the object's spread."""
    points, weights, waves = grid_points(likelihood.shape, likelihood.shape), likelihood**2 + 1e-4, []
    for axis in points.real, points.imag:
        offsets = axis - np.average(axis, weights=weights)
        angles = 2.5 * np.tanh(0.3 * offsets / np.sqrt(np.average(offsets**2, weights=weights) + 0.25))
        waves += [np.cos(angles), np.sin(angles)]
    return np.asarray(np.dstack(waves) / np.sqrt(2), np.float32)


def principal_axes(rows: Floats, count: int, whitening: float) -> tuple[Floats, Floats]:
    """The rows' mean, and a matrix that takes a row to its strongest components."""
    center = rows.mean(axis=0)
    centered = rows - center
    variances, axes = np.linalg.eigh(centered.T @ centered / len(rows))
    variances, axes = variances[-count:].clip(0), axes[:, -count:]
    gains = (variances + 0.1 * variances.mean() + 1e-12) ** (-whitening / 2)
    return center, np.ascontiguousarray(axes * gains / gains.max(), np.float32)


@kernel(fastmath=True)
def _read_patches(level: Floats, taps: int, down: float, across: float, out: Floats) -> None:
    """`down` and `across` are the gaps between taps, as shares of the image."""
    height, width, channels = level.shape
    rows, columns = out.shape[:2]
    line = np.empty((width, channels), np.float32)
    for row in range(rows):
        for i in range(taps):
            top, bottom, low = straddle(((row + 0.5) / rows + (i - (taps - 1) / 2) * down) * height, height)
            for x in range(width):
                for c in range(channels):
                    line[x, c] = level[top, x, c] + np.float32(low) * (level[bottom, x, c] - level[top, x, c])
            for column in range(columns):
                for j in range(taps):
                    place = ((column + 0.5) / columns + (j - (taps - 1) / 2) * across) * width
                    left, right, share = straddle(place, width)
                    start = (i * taps + j) * channels
                    for c in range(channels):
                        value = line[left, c] + np.float32(share) * (line[right, c] - line[left, c])
                        out[row, column, np.uint32(start + c)] = value
