"""Resizing and mirroring."""

from typing import Annotated, Any, TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Map, Mask, node

from .color import AnyImage

Pixels = TypeVar("Pixels", bound=NDArray[Any])

Side = Annotated[int, Field(ge=1)] | None
Factor = Annotated[float, Field(gt=0, allow_inf_nan=False)] | None

LONGEST_STEP = 2**0.5  # Between a warp's samples, in pixels. OpenCV's warps do not average, so longer ones alias.

_SLIGHT = 0.95  # Down to this ratio, interpolating a side is as good as averaging it.
_MOST_CHANNELS = 4  # That OpenCV averages over areas.
_MOST_PIXELS = 250_000_000  # As for a picture that is read.


@node
def resize(
    image: AnyImage,
    *,
    longest: Side = None,
    width: Side = None,
    height: Side = None,
    factor: Factor = None,
    enlarge: bool = False,
) -> AnyImage:
    """The image at another size: give `longest`, or `factor`, or one or both of `width` and `height`.

    Parameters
    ----------
    longest
        The most pixels along either side. An image that already fits is left as it is.
    width, height
        The exact size. With only one of them, the image keeps its proportions.
    factor
        What both sides are multiplied by.
    enlarge
        Bring a smaller image up to `longest` too.
    """
    return resample(image, _new_shape(image.shape, longest, width, height, factor, enlarge))


@node
def resize_map(
    values: Map,
    *,
    longest: Side = None,
    width: Side = None,
    height: Side = None,
    factor: Factor = None,
    enlarge: bool = False,
) -> Map:
    """The map at another size, at full depth and within the same range. The parameters are those of `image.resize`."""
    return resample_map(values, _new_shape(values.shape, longest, width, height, factor, enlarge))


@node
def mirror_image(image: AnyImage, *, mirrored: bool = True) -> AnyImage:
    """The image with left and right swapped, if `mirrored`."""
    return _mirror(image, mirrored)


@node
def mirror_mask(mask: Mask, *, mirrored: bool = True) -> Mask:
    """The mask with left and right swapped, if `mirrored`."""
    return _mirror(mask, mirrored)


@node
def mirror_map(values: Map, *, mirrored: bool = True) -> Map:
    """The map with left and right swapped, if `mirrored`."""
    return _mirror(values, mirrored)


def _mirror(pixels: Pixels, mirrored: bool) -> Pixels:
    return cast(Pixels, pixels[:, ::-1].copy()) if mirrored else pixels


def _new_shape(
    shape: tuple[int, ...], longest: Side, width: Side, height: Side, factor: Factor, enlarge: bool
) -> tuple[int, int]:
    if sum(way is not None for way in (longest, factor, width or height)) != 1:
        raise ValueError("give the size in one way: `longest`, or `factor`, or one or both of `width` and `height`")
    if longest:
        factor = longest / max(shape[:2]) if enlarge else min(1, longest / max(shape[:2]))
    factor = factor or (width / shape[1] if width else (height or 0) / shape[0])
    height, width = height or max(1, round(shape[0] * factor)), width or max(1, round(shape[1] * factor))
    if height * width > max(_MOST_PIXELS, shape[0] * shape[1]):
        raise ValueError(f"{width}×{height} is over {_MOST_PIXELS // 10**6} megapixels")
    return height, width


def shape_at(shape: tuple[int, ...], longest: int, multiple: int = 1) -> tuple[int, int]:
    """The nearest height and width in the same proportions, with this longer side, in whole `multiple`s."""
    rows, columns = (max(1, round(side * longest / max(shape[:2]) / multiple)) * multiple for side in shape[:2])
    return rows, columns


def check_same_size(**arrays: NDArray[Any] | None) -> None:
    """Refuses arrays that differ in height or width, by the names given."""
    sizes = {name: f"{array.shape[1]}×{array.shape[0]}" for name, array in arrays.items() if array is not None}
    if len(set(sizes.values())) > 1:
        raise ValueError("the sizes differ: " + ", ".join(f"`{name}` is {size}" for name, size in sizes.items()))


def resample(pixels: Pixels, shape: tuple[int, ...], *, nearest: bool = False) -> Pixels:
    """`pixels` at the height and width that begin `shape`.

    A side that shrinks is averaged over areas, and one that grows is bilinear.
    Labels need `nearest`, which never blends.
    """
    height, width = shape[:2]
    if pixels.shape[:2] == (height, width):
        return pixels
    if pixels.ndim == 3 and pixels.shape[2] > _MOST_CHANNELS and not nearest:
        return _resample_deep(pixels, height, width)
    if nearest:
        return cast(Pixels, cv2.resize(pixels, (width, height), interpolation=cv2.INTER_NEAREST_EXACT))
    ratios = height / pixels.shape[0], width / pixels.shape[1]
    if min(ratios) < _SLIGHT and max(ratios) > 1:  # OpenCV averages neither side if one of them grows.
        pixels = resample(pixels, (min(height, pixels.shape[0]), min(width, pixels.shape[1])))
    method = cv2.INTER_AREA if height * width < pixels.shape[0] * pixels.shape[1] else cv2.INTER_LINEAR
    return cast(Pixels, cv2.resize(pixels, (width, height), interpolation=method))


def _resample_deep(pixels: Pixels, height: int, width: int) -> Pixels:
    """Resizing is linear along each axis, so its weights are what it makes of an identity matrix."""
    down = resample(np.eye(pixels.shape[0], dtype=np.float32), (height, pixels.shape[0]))
    along = resample(np.eye(pixels.shape[1], dtype=np.float32), (width, pixels.shape[1]))
    result = along @ np.tensordot(down, pixels, 1)
    return cast(Pixels, (result if pixels.dtype.kind == "f" else result.round()).astype(pixels.dtype, copy=False))


def resample_map(values: Map, shape: tuple[int, ...]) -> Map:
    """`values` at the height and width that begin `shape`. Rounding never takes one out of their range."""
    return resample(values, shape).clip(values.min(), values.max())


def resample_mask(mask: Mask, shape: tuple[int, ...]) -> Mask:
    """`mask` at the height and width that begin `shape`: true where it covers at least half of a pixel."""
    return resample(mask * np.uint8(255), shape) > 127
