"""From a photo's dense features to visual words, once for all of its boxes."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, Many, Work, kernel, node
from sightgraph_plugins.features import FeatureKind, Pyramid, SiftSample, fit_vocabulary
from sightgraph_plugins.learn import nearest_centers

__all__ = [
    "Codebook",
    "Codes",
    "Encoding",
    "FeatureSample",
    "Features",
    "Photo",
    "bundle_features",
    "encode",
    "fit_encoding",
    "pick_photos",
    "sample_features",
]

RESIDUAL_UNIT = 32
"""The stored value of a residual of one standard deviation."""

_NO_PYRAMIDS: Many[Pyramid] = Many({})


@dataclass(frozen=True, eq=False)
class Features:
    """A photo's dense features: `local` ones become visual words, and `template` is read as a rigid grid."""

    local: tuple[Pyramid, ...]
    template: Pyramid | None

    @property
    def pyramids(self) -> tuple[Pyramid, ...]:
        return self.local if self.template is None else (*self.local, self.template)


@dataclass(frozen=True, eq=False)
class FeatureSample:
    """Random cells of each of a photo's pyramids. The first `local` of them are its local features."""

    kinds: tuple[FeatureKind, ...]
    cells: tuple[NDArray[np.uint8], ...]
    local: int


@dataclass(frozen=True, eq=False)
class Codebook:
    """Visual words for one kind of feature: a mean and a deviation for each word, after `projection`."""

    projection: NDArray[np.float32]
    centers: NDArray[np.float32]
    deviations: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Encoding:
    """All that decides how a box becomes a vector. `fit_encoding` explains the settings.

    Attributes
    ----------
    kinds
        The features that it was fitted on.
    template_mean, template_length
        The mean cell of the template features, empty if there are none, and a cell's typical distance from it.
    """

    kinds: tuple[str, ...]
    codebooks: tuple[Codebook, ...]
    template_mean: NDArray[np.float32]
    template_length: float
    method: str
    grid: int
    points: int
    ring: float
    template_grid: int
    template_weight: float


@dataclass(frozen=True, eq=False)
class Codes:
    """The word of each cell of a pyramid with levels of `shapes`, and for Fisher vectors its offset from the word."""

    shapes: NDArray[np.int32]
    words: NDArray[np.int32]
    residuals: NDArray[np.int8]


@dataclass(frozen=True, eq=False)
class Photo:
    """A photo from which any box's vector can be pooled."""

    width: int
    height: int
    codes: tuple[Codes, ...]
    template: Pyramid | None


@node
def bundle_features(local: Many[Pyramid] = _NO_PYRAMIDS, template: Pyramid | None = None) -> Features:
    """The features that a detector sees. They may have any number of channels, cell size and levels.

    Parameters
    ----------
    local
        Each gets a codebook of its own.
    template
        Is resampled to a fixed grid over each box.
    """
    if not local and template is None:
        raise ValueError("a detector needs `local` features, a `template`, or both")
    return Features(tuple(local.values()), template)


@node
def pick_photos(
    photos: Many[Image], random: np.random.Generator, *, count: Annotated[int, Field(ge=1)] = 150
) -> Many[Image]:
    """At most `count` random photos: enough for a codebook, which then need not wait for all features."""
    keys = list(photos)
    return Many({str(n): photos[keys[row]] for n, row in enumerate(random.permutation(len(keys))[:count])})


@node
def sample_features(
    features: Features, random: np.random.Generator, *, count: Annotated[int, Field(ge=1)] = 500
) -> FeatureSample:
    """At most `count` random cells of each kind of feature."""
    cells = tuple(pyramid.cells[random.permutation(len(pyramid.cells))[:count]] for pyramid in features.pyramids)
    return FeatureSample(tuple(pyramid.kind for pyramid in features.pyramids), cells, len(features.local))


@node
def fit_encoding(
    samples: Many[FeatureSample],
    random: np.random.Generator,
    work: Work,
    *,
    method: Literal["fisher", "words"] = "fisher",
    words: Annotated[int, Field(ge=1)] = 32,
    dimensions: Annotated[int, Field(ge=1)] = 64,
    grid: Annotated[int, Field(ge=1, le=8)] = 3,
    points: Annotated[int, Field(ge=1)] = 1000,
    ring: Annotated[float, Field(ge=0, le=2)] = 0.25,
    template_grid: Annotated[int, Field(ge=3, le=32)] = 8,
    template_weight: Annotated[float, Field(gt=0, le=10)] = 2.0,
) -> Encoding:
    """A codebook for each kind of local feature, by PCA and k-means, and the layout of a box's vector.

    Parameters
    ----------
    method
        `words` counts words in a spatial pyramid, for an intersection-kernel SVM. `fisher` sums each word's
        residuals and their squares, for a linear SVM, and adds the template and the box's shape.
    words, dimensions
        The size of each codebook, and how many principal components it keeps.
    grid
        `words` has every grid from 1×1 to this one. `fisher` has this one and 1×1.
    points
        A box skips the levels at which it holds more cells than this, so that its size matters little.
    ring
        For `fisher`: the width of one more cell around the box, as a share of the box's side.
    template_grid, template_weight
        The template's cells along a side, and its length where a cell of SIFT has 1.

    Notes
    -----
    A descriptor belongs to its nearest word alone, where Fisher vectors share it among a mixture's components.

    References
    ----------
    Cinbis, Verbeek and Schmid, "Segmentation Driven Object Detection with Fisher Vectors", ICCV 2013.
    """
    if not samples:
        raise ValueError("there are no training photos")
    gathered = list(samples.values())
    kinds, local = gathered[0].kinds, gathered[0].local
    cells = [np.concatenate(parts) for parts in zip(*(sample.cells for sample in gathered), strict=True)]
    codebooks = tuple(_fit_codebook(points, words, dimensions, random, work) for points in cells[:local])
    mean, length = np.empty(0, np.float32), 1.0
    if len(cells) > local:
        if method == "words":
            raise ValueError("`method: words` takes local features only, but there is a template")
        mean, length = cells[-1].mean(axis=0).astype(np.float32), max(1.0, float(np.sqrt(cells[-1].var(axis=0).sum())))
    names = tuple(map(_name, kinds))
    return Encoding(names, codebooks, mean, length, method, grid, points, ring, template_grid, template_weight)


@node
def encode(image: Image, features: Features, encoding: Encoding) -> Photo:
    """The nearest word of each local feature of `image`."""
    kinds = tuple(_name(pyramid.kind) for pyramid in features.pyramids)
    if kinds != encoding.kinds or len(features.local) != len(encoding.codebooks):
        raise ValueError(
            f"the model was trained on {' and '.join(encoding.kinds)}, but is given {' and '.join(kinds)}: "
            "apply it with the graph that trained it, and the same `features`, or `network` and `cell`"
        )
    codes = []
    for pyramid, codebook in zip(features.local, encoding.codebooks, strict=True):
        points = pyramid.cells.astype(np.float32) @ codebook.projection
        words = nearest_centers(points, codebook.centers)
        residuals = np.empty((len(points), points.shape[1] if encoding.method == "fisher" else 0), np.int8)
        gains = np.divide(RESIDUAL_UNIT, codebook.deviations, dtype=np.float32)
        _fill_residuals(points, words, codebook.centers.copy(), gains, residuals)
        codes.append(Codes(pyramid.shapes, words, residuals))
    return Photo(image.shape[1], image.shape[0], tuple(codes), features.template)


def _name(kind: FeatureKind) -> str:
    return f"{kind.name} ({kind.channels} channels every {kind.cell} pixels)"


def _fit_codebook(
    cells: NDArray[np.uint8], words: int, dimensions: int, random: np.random.Generator, work: Work
) -> Codebook:
    # A vocabulary's size counts a word for flat patches, which here get a centre like any others.
    sample = Many({"all": SiftSample(cells)})
    vocabulary = fit_vocabulary(sample, random, work, size=words + 1, per_word=len(cells), dimensions=dimensions)
    projection = np.eye(cells.shape[1], dtype=np.float32) if vocabulary.projection is None else vocabulary.projection
    points, centers = cells @ projection, vocabulary.centers
    nearest = nearest_centers(points, centers, work)
    squares = np.square(points - centers[nearest])
    variances = [squares[nearest == word].sum(axis=0) / max(1, np.sum(nearest == word)) for word in range(len(centers))]
    floor = 0.1 * squares.mean(axis=0) + 0.1  # Else the word of flat patches would magnify noise.
    return Codebook(projection, centers, np.sqrt(np.maximum(variances, floor), dtype=np.float32))


@kernel(fastmath=True)
def _fill_residuals(
    points: NDArray[np.float32],
    words: NDArray[np.int32],
    centers: NDArray[np.float32],
    gains: NDArray[np.float32],
    residuals: NDArray[np.int8],
) -> None:
    for point in range(len(points)):
        word = np.uint32(words[point])
        for i in range(residuals.shape[1]):
            residuals[point, i] = to_byte((points[point, i] - centers[word, i]) * gains[word, i])


@kernel(fastmath=True, inline="always")
def to_byte(value: np.float32) -> np.int32:
    """The nearest whole number from −127 to 127."""
    return min(max(np.int32(np.rint(value)), np.int32(-127)), np.int32(127))
