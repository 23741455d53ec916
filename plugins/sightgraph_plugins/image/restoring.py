"""Results that were found at a bounded size, brought back to the original's pixels.

There is a node for each type because an output's file format follows from its declared type.
"""

from dataclasses import dataclass

from sightgraph import Image, Labels, Map, Mask, node

from .geometry import resample, resample_map, resample_mask


@dataclass(frozen=True)
class Size:
    """An image's height and width."""

    shape: tuple[int, int]


@node
def size_of(image: Image) -> Size:
    """The image's size alone, so that a node that runs late need not decode a large photo again to learn it."""
    return Size((image.shape[0], image.shape[1]))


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
