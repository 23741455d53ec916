"""The leading eigenvectors of the normalized-cut problem W·v = λ·D·v.

They are nearly constant on small patches that no contour crosses. So the problem is projected onto a few hundred
such patches, by summing W over each pair of them, and solved there by a direct method.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Labels, node

from .aggregates import aggregates
from .contours import ContourEnergy, contour_affinities

_MOST_PIXELS = 1 << 20
# `aggregates` gives more than an eighth of the patches that it may.
_PATCHES_PER_VECTOR = 8


@dataclass(frozen=True, eq=False)
class CutSpectrum:
    """The N leading eigenvectors of an image's normalized-cut problem, over P patches.

    Attributes
    ----------
    values : N float64
        Eigenvalues, falling from nearly 1.
    vectors : N×P float32
        Eigenvectors. `vectors[:, patches]` gives them as images.
    patches : H×W int32
        The patch of each pixel.
    affinities : P×P float32
        The summed affinity of the pixels of two patches, each pixel's 1 to itself included.
    energy, radius, sigma
        What the pixels' affinities are made from, which is far smaller than they are.
    """

    values: NDArray[np.float64]
    vectors: NDArray[np.float32]
    patches: Labels
    affinities: NDArray[np.float32]
    energy: ContourEnergy
    radius: int
    sigma: float


@node
def cut_spectrum(
    energy: ContourEnergy,
    *,
    count: Annotated[int, Field(ge=1, le=500)] = 9,
    radius: Annotated[int, Field(ge=1, le=30)] = 10,
    sigma: Annotated[float, Field(gt=0, le=100)] = 0.1,
    regularization: Annotated[float, Field(ge=0, le=1000)] = 0.1,
    patches: Annotated[int, Field(ge=1, le=4000)] = 200,
) -> CutSpectrum:
    """The eigenvectors from which `segment.normalized_cuts` makes any number of segments up to `count`.

    Two pixels are alike unless a contour crosses the line between them.

    Parameters
    ----------
    count
        How many eigenvectors. An image with fewer pixels gives one for each pixel.
    radius
        The farthest that two linked pixels lie apart along either axis.
    sigma
        The strength of contour that lowers an affinity to 0.61, as a share of the image's strongest.
    regularization
        Added to each pixel's degree, and half of it to its affinity to itself. Larger values make specks less
        likely to become segments. Cour, Yu and Shi's code uses 1.
    patches
        The most patches to solve over, raised if need be to eight for each eigenvector. With as many as there are
        pixels the eigenvectors are exact. The time grows with the cube of this.

    Notes
    -----
    The original links a random 30% of the pairs within `radius`. Here every pixel has the same evenly spread 30%
    of the offsets, and its four neighbours. The original solves over all pixels by Lanczos iteration.

    References
    ----------
    Shi and Malik, "Normalized Cuts and Image Segmentation", PAMI 2000.
    """
    height, width = energy.phase.shape[1:]
    if height * width > _MOST_PIXELS:
        raise ValueError(
            f"normalized cuts take at most {_MOST_PIXELS:,} pixels, but the image is {width}×{height}: "
            "shrink it with image.resize"
        )
    pixels = contour_affinities(energy, radius=radius, sigma=sigma)
    groups = aggregates(pixels, max(patches, _PATCHES_PER_VECTOR * count))
    affinities = pixels.between_groups(groups)
    added = regularization * np.bincount(groups.ravel())
    scales = (affinities.sum(axis=1) + added) ** -0.5
    values, columns = np.linalg.eigh((affinities + np.diag(added / 2)) * np.outer(scales, scales))
    vectors = (columns.T[::-1][:count] * scales).astype(np.float32, order="C")
    return CutSpectrum(
        values[::-1][:count].copy(), vectors, groups, affinities.astype(np.float32), energy, radius, sigma
    )
