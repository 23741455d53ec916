"""The leading eigenvectors of the normalized-cut problem W·v = λ·D·v.

They are nearly constant on small patches that no contour crosses, so the problem is first solved exactly over a
few hundred such patches. Chebyshev polynomials of D⁻¹W then damp what is left of the other eigenvectors.
"""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import node

from .aggregates import aggregates
from .contours import ContourEnergy, contour_affinities
from .stencil import Stencil

_MOST_PIXELS = 1 << 20
_PATCHES = 200
# Vectors beyond those asked for, since the patches may put close eigenvalues in the wrong order.
_SPARE = 3
_DEGREE = 6
# The most that a polynomial may favour one vector over another before float32 would lose the weaker.
_MOST_GAIN = 50
# Added to each degree, and half of it to each pixel's affinity to itself, so that specks are not cut out first.
_REGULARIZER = 1.0


@dataclass(frozen=True, eq=False)
class CutSpectrum:
    """The N leading eigenvectors of an image's normalized-cut problem.

    Attributes
    ----------
    values : N float64
        Eigenvalues, falling from nearly 1.
    vectors : N×H×W float32
        Eigenvectors, orthonormal when each pixel is weighted by its degree.
    degrees : H×W float32
        Each pixel's summed affinity, regularised.
    """

    values: NDArray[np.float64]
    vectors: NDArray[np.float32]
    degrees: NDArray[np.float32]


@node
def cut_spectrum(
    energy: ContourEnergy,
    *,
    count: Annotated[int, Field(ge=1, le=100)] = 9,
    radius: Annotated[int, Field(ge=1, le=30)] = 10,
    sigma: Annotated[float, Field(gt=0, le=100)] = 0.1,
    iterations: Annotated[int, Field(ge=0)] = 1,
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
    iterations
        Rounds of refinement. Any number gives a valid spectrum, and more give a more exact one.

    Notes
    -----
    The original links a random 30% of the pairs within `radius`. Here every pixel has the same evenly spread 30%
    of the offsets, and its four neighbours. The original's Lanczos solver runs to a tolerance; this one does a
    fixed amount of work, so it cannot fail to converge.

    References
    ----------
    Shi and Malik, "Normalized Cuts and Image Segmentation", PAMI 2000.
    Zhou and Saad, "A Chebyshev-Davidson Algorithm for Large Symmetric Eigenproblems", SIMAX 2007.
    """
    height, width = energy.phase.shape[1:]
    if height * width > _MOST_PIXELS:
        raise ValueError(
            f"normalized cuts take at most {_MOST_PIXELS:,} pixels, but the image is {width}×{height}: "
            "shrink it with image.resize"
        )
    return leading_eigenvectors(contour_affinities(energy, radius=radius, sigma=sigma), count, iterations)


def leading_eigenvectors(affinities: Stencil, count: int, iterations: int) -> CutSpectrum:
    """The spectrum of any affinities, to which each pixel's affinity of 1 to itself is added."""
    loop = 1 + _REGULARIZER / 2
    degrees = affinities.multiply(np.ones((1, affinities.length), np.float32))[0] + (1 + _REGULARIZER)
    values, vectors = _solve_on_patches(affinities, loop, degrees, count + _SPARE)

    def walk(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        return (affinities.multiply(vectors) + loop * vectors) / degrees

    # With a patch for each pixel the solution is exact already.
    for _ in range(iterations if affinities.height * affinities.width > _PATCHES else 0):
        # Eigenvalues from −1 to the block's lowest are mapped to −1..1, where Chebyshev polynomials are small.
        centre, reach = (float(values[-1]) - 1) / 2, (float(values[-1]) + 1) / 2
        growth = math.acosh(max((1 - centre) / reach, 1 + 1e-6))
        previous, vectors = vectors, (walk(vectors) - centre * vectors) / reach
        for _ in range(1, min(_DEGREE, int(math.acosh(_MOST_GAIN) / growth))):
            previous, vectors = vectors, (walk(vectors) - centre * vectors) * (2 / reach) - previous
        values, vectors = _best_within_span(vectors, walk(vectors), degrees)
    return CutSpectrum(values[:count], affinities.pixels(vectors[:count]).copy(), affinities.pixels(degrees).copy())


def _solve_on_patches(
    affinities: Stencil, loop: float, degrees: NDArray[np.float32], count: int
) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
    patches = aggregates(affinities, max(_PATCHES, 10 * count))
    coarse = affinities.between_groups(patches) + np.diag(loop * np.bincount(patches.ravel()))
    scales = np.bincount(patches.ravel(), affinities.pixels(degrees).ravel()) ** -0.5
    values, columns = np.linalg.eigh(coarse * np.outer(scales, scales))
    leading = (columns.T[::-1][:count] * scales).astype(np.float32)
    vectors = np.zeros((len(leading), affinities.length), np.float32)
    affinities.pixels(vectors)[:] = leading.take(patches, axis=1)
    return values[::-1][:count].copy(), vectors


def _best_within_span(
    vectors: NDArray[np.float32], walked: NDArray[np.float32], degrees: NDArray[np.float32]
) -> tuple[NDArray[np.float64], NDArray[np.float32]]:
    """The Rayleigh-Ritz step: the mixtures of `vectors` that come nearest to eigenvectors."""
    weighted = (vectors * degrees).astype(np.float64)
    lengths, axes = np.linalg.eigh(weighted @ vectors.T)
    whitening = axes / np.sqrt(np.maximum(lengths, 1e-10 * lengths[-1]))
    values, mixtures = np.linalg.eigh(whitening.T @ (weighted @ walked.T) @ whitening)
    return values[::-1].copy(), (whitening @ mixtures).T[::-1].astype(np.float32) @ vectors
