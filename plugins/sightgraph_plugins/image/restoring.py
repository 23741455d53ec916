"""Results that were found at a bounded size, brought back to the original's pixels.

There is a node for each type because an output's file format follows from its declared type.
"""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

from pydantic import Field

from sightgraph import Image, Labels, Map, Mask, node

from .geometry import resample, resample_map, resample_mask, resize


@dataclass(frozen=True)
class Size:
    """An image's height and width."""

    shape: tuple[int, int]


class Shrunk(NamedTuple):
    """`image` is the smaller copy, and `original` the size that it had."""

    image: Image
    original: Size


@node
def size_of(image: Image) -> Size:
    """The image's size alone, so that nodes which need no more than that do not keep a large photo in memory."""
    return Size((image.shape[0], image.shape[1]))


@node
def shrink(image: Image, *, longest: Annotated[int, Field(ge=1)]) -> Shrunk:
    """`image.resize` and `image.size_of` in one step.

    Use it where the size is needed only after a gather of the whole collection. `size_of` would not run until then,
    and so would have each large photo decoded again.
    """
    return Shrunk(resize(image, longest=longest), size_of(image))


@node
def restore_image(image: Image, original: Image | Size) -> Image:
    """The image at the size of `original`."""
    return resample(image, original.shape)


@node
def restore_map(values: Map, original: Image | Size) -> Map:
    """The map at the size of `original`, within the same range."""
    return resample_map(values, original.shape)


@node
def restore_mask(mask: Mask, original: Image | Size) -> Mask:
    """The mask at the size of `original`, with an outline that is interpolated between its pixels."""
    return resample_mask(mask, original.shape)


@node
def restore_labels(labels: Labels, original: Image | Size) -> Labels:
    """The labels at the size of `original`. Each pixel takes the nearest, so no new label appears."""
    return resample(labels, original.shape, nearest=True)
