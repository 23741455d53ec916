"""Regions shown over their photo."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from sightgraph import Image, Labels, Mask, node

from .geometry import resample, resample_mask, resize
from .swatches import palette


@node
def draw_labels(
    image: Image,
    labels: Labels,
    *,
    opacity: Annotated[float, Field(ge=0, le=1)] = 0.4,
    clear: int | None = 0,
    longest: Annotated[int, Field(ge=1)] = 640,
) -> Image:
    """The image with each region tinted and outlined. A label has the same colour in every picture.

    Parameters
    ----------
    labels
        They are stretched over the image if their size differs. Colours repeat after 64 labels.
    opacity
        The strength of the tint. At 0 only the outlines are drawn.
    clear
        The label to leave as it is. With `null`, the background is tinted too.
    longest
        The most pixels along either side of the picture.
    """
    photo = resize(image, longest=longest)
    labels = resample(labels, photo.shape, nearest=True)
    colors = palette().take(labels % len(palette()), axis=0)
    picture = np.where(borders(labels)[..., None], colors, tinted(photo, colors, opacity))
    return picture if clear is None else np.where((labels == clear)[..., None], photo, picture)


@node
def draw_mask(
    image: Image,
    mask: Mask,
    *,
    opacity: Annotated[float, Field(ge=0, le=1)] = 0.4,
    dim: Annotated[float, Field(ge=0, le=1)] = 0.0,
    longest: Annotated[int, Field(ge=1)] = 640,
) -> Image:
    """The image with the mask tinted and outlined.

    Parameters
    ----------
    mask
        It is stretched over the image if its size differs.
    opacity
        The strength of the tint. At 0 only the outline is drawn.
    dim
        How far to darken the rest of the image. At 1 it is black.
    longest
        The most pixels along either side of the picture.
    """
    photo = resize(image, longest=longest)
    inside, color = resample_mask(mask, photo.shape), palette()[0]
    picture = np.where(inside[..., None], tinted(photo, color, opacity), tinted(photo, 0, dim))
    picture[borders(inside)] = color
    return picture


def borders(labels: NDArray[Any]) -> Mask:
    """The pixels that differ from one beside, above or below them: a line two pixels wide between regions."""
    across, down = labels[:, 1:] != labels[:, :-1], labels[1:] != labels[:-1]
    lines = np.zeros(labels.shape, bool)
    lines[:, 1:] |= across
    lines[:, :-1] |= across
    lines[1:] |= down
    lines[:-1] |= down
    return lines


def tinted(image: Image, color: ArrayLike, opacity: float) -> Image:
    """The image blended with one colour, or with a colour for each pixel."""
    blend = image * np.float32(1 - opacity) + np.asarray(color, np.float32) * opacity
    return np.asarray(np.rint(blend), np.uint8)
