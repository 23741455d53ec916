"""Results that were found at a bounded size, brought back to the original's pixels.

There is a node for each type because an output's file format follows from its declared type.
"""

from dataclasses import dataclass
from typing import Annotated, Generic, NamedTuple

from pydantic import Field

from sightgraph import Channels, Image, Labels, Map, Mask, node

from .color import AnyImage
from .geometry import resample, resample_map, resample_mask, resize


@dataclass(frozen=True)
class Size:
    """An image's height and width."""

    shape: tuple[int, int]


class Shrunk(NamedTuple, Generic[AnyImage]):
    """`image` is the smaller copy, and `original` the size that it had."""

    image: AnyImage
    original: Size


@node
def size_of(image: Image | Channels) -> Size:
    """The image's size alone, so that nodes which need no more than that do not keep a large photo in memory."""
    return Size((image.shape[0], image.shape[1]))


@node
def shrink(image: AnyImage, *, longest: Annotated[int, Field(ge=1)]) -> Shrunk[AnyImage]:
    """`image.resize` and `image.size_of` in one step.

    Use it where the size is needed only after a gather of the whole collection. `size_of` would not run until then,
    and so would have each large photo decoded again.
    """
    return Shrunk(resize(image, longest=longest), size_of(image))


@node
def restore_image(image: AnyImage, original: Image | Channels | Size) -> AnyImage:
    """The image at the size of `original`."""
    return resample(image, original.shape)


@node
def restore_map(values: Map, original: Image | Channels | Size) -> Map:
    """The map at the size of `original`, within the same range."""
    return resample_map(values, original.shape)


@node
def restore_mask(mask: Mask, original: Image | Channels | Size) -> Mask:
    """The mask at the size of `original`, with an outline that is interpolated between its pixels."""
    return resample_mask(mask, original.shape)


@node
def restore_labels(labels: Labels, original: Image | Channels | Size) -> Labels:
    """The labels at the size of `original`. Each pixel takes the nearest, so no new label appears."""
    return resample(labels, original.shape, nearest=True)
