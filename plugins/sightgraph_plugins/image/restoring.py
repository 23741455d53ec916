"""Results that were found at a bounded size, brought back to the original's pixels.

There is a node for each type because an output's file format follows from its declared type.
"""

from sightgraph import Image, Labels, Map, Mask, node

from .geometry import resample, resample_mask


@node
def restore_image(image: Image, original: Image) -> Image:
    """The image at the size of `original`."""
    return resample(image, original.shape)


@node
def restore_map(values: Map, original: Image) -> Map:
    """The map at the size of `original`, within the same range."""
    return resample(values, original.shape).clip(values.min(), values.max())


@node
def restore_mask(mask: Mask, original: Image) -> Mask:
    """The mask at the size of `original`, with an outline that is interpolated between its pixels."""
    return resample_mask(mask, original.shape)


@node
def restore_labels(labels: Labels, original: Image) -> Labels:
    """The labels at the size of `original`. Each pixel takes the nearest, so no new label appears."""
    return resample(labels, original.shape, nearest=True)
