"""Smoothing and gradients. The Gaussian filters reach 4σ and repeat the border pixels."""

import math
from typing import Annotated, Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Channels, Image, Map, Mask, node

from .color import AnyImage
from .maps import to_map

Sigma = Annotated[float, Field(ge=0, le=1000)]


def blur(pixels: NDArray[Any], sigma: float) -> NDArray[np.float32]:
    """Each channel smoothed by a Gaussian. A `sigma` of 0 changes nothing."""
    return _filter(pixels, _gaussian(sigma), _gaussian(sigma))


def derivatives(pixels: NDArray[Any], sigma: float) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each channel's Gaussian derivatives along x and along y, in levels per pixel."""
    smooth = _gaussian(sigma)
    offsets = np.arange(len(smooth)) - len(smooth) // 2
    slope = offsets * smooth / np.sum(offsets**2 * smooth)
    return _filter(pixels, slope, smooth), _filter(pixels, smooth, slope)


@node
def gradient_magnitude(image: Image | Channels, *, sigma: Annotated[float, Field(ge=0.3, le=100)] = 1.0) -> Map:
    """How fast the colour changes at each pixel, as a share of the full range per pixel.

    Parameters
    ----------
    sigma
        Width of the Gaussian, in pixels. Larger values pass over finer texture.
    """
    dx, dy = derivatives(image, sigma)
    mean_square = cv2.transform(dx * dx + dy * dy, np.full((1, 3), 1 / 3))
    return np.asarray(np.sqrt(mean_square) / 255, np.float32)


@node
def blur_image(image: AnyImage, *, sigma: Sigma = 1.0) -> AnyImage:
    """The image smoothed by a Gaussian that is `sigma` pixels wide."""
    return cast(AnyImage, np.rint(blur(image, sigma)).astype(np.uint8))


@node
def blur_map(values: Map, *, sigma: Sigma = 1.0) -> Map:
    """The map smoothed by a Gaussian that is `sigma` pixels wide, at full depth and within the same range."""
    return blur(values, sigma).clip(values.min(), values.max())


@node
def despeckle(values: Map, *, radius: Annotated[int, Field(ge=1, le=2)] = 1) -> Map:
    """The median within `radius` of each pixel, which removes a camera's hot and dead pixels and keeps edges sharp."""
    return np.asarray(cv2.medianBlur(values, 2 * radius + 1), np.float32)


@node
def canny(
    image: Image | Map,
    *,
    sigma: Annotated[float, Field(ge=0.3, le=100)] = 1.5,
    low: Annotated[float, Field(ge=0, le=1)] = 0.1,
    high: Annotated[float, Field(ge=0, le=1)] = 0.25,
) -> Mask:
    """Edges one pixel wide, found in the brightness. For the outlines of objects in photos, see `segment.local_edges`.

    Parameters
    ----------
    sigma
        Width of the Gaussian, in pixels. Larger values pass over finer texture.
    low, high
        Shares of the image's steepest slope. An edge must reach `high` somewhere, and is followed down to `low`.

    References
    ----------
    Canny, "A Computational Approach to Edge Detection", PAMI 1986.
    """
    if low > high:
        raise ValueError(f"`low` is {low}, which is above `high`, {high}")
    values = to_map(image)
    dx, dy = derivatives(values - values.min(), sigma)  # Exactly 0 on a blank image.
    steepest, top = float(np.hypot(dx, dy).max()), 2**14  # OpenCV takes slopes as 16-bit integers.
    slopes = [np.rint(slope / (steepest or 1) * top).astype(np.int16) for slope in (dx, dy)]
    return np.asarray(cv2.Canny(slopes[0], slopes[1], low * top, high * top, L2gradient=True) > 0)


def _gaussian(sigma: float) -> NDArray[Any]:
    return cv2.getGaussianKernel(2 * math.ceil(4 * sigma) + 1, sigma).ravel()


def _filter(pixels: NDArray[Any], along_x: NDArray[Any], along_y: NDArray[Any]) -> NDArray[np.float32]:
    floats = np.asarray(pixels, np.float32)  # OpenCV's filters are faster from float32 than from bytes.
    filtered = cv2.sepFilter2D(floats, -1, along_x, along_y, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(filtered, np.float32)


def magnitude(x: NDArray[np.float32], y: NDArray[np.float32]) -> NDArray[np.float32]:
    """The length of each vector. Not `cv2.magnitude`, whose last bit depends on where its result lies in memory."""
    return np.asarray(np.sqrt(x * x + y * y), np.float32)
