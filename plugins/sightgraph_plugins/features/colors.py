"""Local colour statistics and colour words, on a regular grid."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, node
from sightgraph_plugins.image import convert, resample

from .pyramid import FeatureKind, Pyramid, build_pyramid
from .words import Words

__all__ = ["color_pyramid", "color_words"]

_CHROMA_GAIN = np.array([1, 2, 2], np.float32)  # In photos, a and b vary far less than lightness.
_TYPICAL_CHROMA = 14


@node
def color_pyramid(
    image: Image,
    *,
    cell: Annotated[int, Field(ge=2, le=256)] = 6,
    per_octave: Annotated[int, Field(ge=1, le=20)] = 1,
    smallest: Annotated[int, Field(ge=1)] = 12,
) -> Pyramid:
    """The mean of L, a and b in each cell, then the roots of their deviations, at ever smaller sizes of the image.

    Parameters
    ----------
    cell
        The side of a cell, in pixels.
    per_octave
        How many levels it takes to halve the size.
    smallest
        The fewest cells along the longer side of a level, other than the first.

    References
    ----------
    Perronnin, Sánchez and Mensink, "Improving the Fisher Kernel for Large-Scale Image Classification", ECCV 2010.
    """

    def describe(level: Image) -> NDArray[np.float32]:
        lab, grid = convert(level, space="lab").astype(np.float32), (level.shape[0] // cell, level.shape[1] // cell)
        means = resample(lab, grid)
        variances = np.maximum(resample(lab * lab, grid) - means * means, 0)
        return np.dstack([(means - 128) * _CHROMA_GAIN + 128, 20 * _CHROMA_GAIN * np.sqrt(np.sqrt(variances))])

    return build_pyramid(image, describe, FeatureKind("Lab moments", 6, cell, 1), per_octave, smallest)


@node
def color_words(
    image: Image,
    *,
    step: Annotated[int, Field(ge=1, le=256)] = 2,
    lightness: Annotated[int, Field(ge=1, le=32)] = 6,
    chroma: Annotated[int, Field(ge=1, le=32)] = 9,
) -> Words:
    """The mean colour of each block of pixels, as one of a fixed grid of Lab colours. It needs no vocabulary.

    Parameters
    ----------
    step
        The side of a block, in pixels.
    lightness, chroma
        How many levels L has, and how many each of a and b. Those of a and b are finest near grey.
    """
    grid = tuple(-(-side // step) for side in image.shape[:2])
    lab, values = convert(resample(image, grid), space="lab"), np.arange(256)
    tints = ((0.5 + np.arctan((values - 128) / _TYPICAL_CHROMA) / np.pi) * chroma).astype(np.int32)
    shades = (values * lightness // 256).astype(np.int32)
    labels = 1 + (shades[lab[..., 0]] * chroma + tints[lab[..., 1]]) * chroma + tints[lab[..., 2]]
    return Words(labels, step, 1 + lightness * chroma**2)
