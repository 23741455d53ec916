"""Gaussian filters. They reach 4σ, repeat the border pixels, and give float32."""

import math
from typing import Annotated, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, Map, node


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
def gradient_magnitude(image: Image, *, sigma: Annotated[float, Field(ge=0.3, le=100)] = 1.0) -> Map:
    """How fast the colour changes at each pixel, as a share of the full range per pixel.

    Parameters
    ----------
    sigma
        Width of the Gaussian, in pixels. Larger values pass over finer texture.
    """
    dx, dy = derivatives(image, sigma)
    mean_square = cv2.transform(dx * dx + dy * dy, np.full((1, 3), 1 / 3))
    return np.asarray(np.sqrt(mean_square) / 255, np.float32)


def _gaussian(sigma: float) -> NDArray[Any]:
    return cv2.getGaussianKernel(2 * math.ceil(4 * sigma) + 1, sigma).ravel()


def _filter(pixels: NDArray[Any], along_x: NDArray[Any], along_y: NDArray[Any]) -> NDArray[np.float32]:
    floats = np.asarray(pixels, np.float32)  # OpenCV's filters are faster from float32 than from bytes.
    filtered = cv2.sepFilter2D(floats, -1, along_x, along_y, borderType=cv2.BORDER_REPLICATE)
    return np.asarray(filtered, np.float32)
