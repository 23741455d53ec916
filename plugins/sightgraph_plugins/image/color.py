"""Colour spaces, each as three 8-bit channels."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias, TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

from sightgraph import Channels, Image, node

Space: TypeAlias = Literal["rgb", "intensity", "lab", "rgi", "hsv", "normalized_rgb", "c", "hue"]
# For a node that gives back an image in the colour space that it took.
AnyImage = TypeVar("AnyImage", bound=Image | Channels)

# Rows give E, E1 and E2 of the Gaussian colour model from R, G and B.
_GAUSSIAN_MODEL = np.array([[0.060, 0.668, 0.324], [0.185, 0.183, -0.310], [0.216, -0.444, 0.056]])


def _converted_type(space: Space) -> Any:
    return Image if space in ("rgb", "intensity") else Channels


@node(returns=_converted_type)
def convert(image: Image, *, space: Space) -> Image | Channels:
    """An RGB image in another colour space.

    `rgb` and `intensity` give an `Image`. The others give `Channels`, which nodes that need RGB do not take.

    Parameters
    ----------
    space
        `rgb`: unchanged. `intensity`: grey, three times. `lab`: CIELAB as L·255/100, a + 128, b + 128.
        `rgi`: the shares of red and of green, each stretched to 0..255, then grey. `hsv`: hue, saturation
        and value, each over 0..255. `normalized_rgb`: each channel's share of their sum. `c`: two opponent
        colours divided by intensity and stretched, then zero. `hue`: hue, three times.

    References
    ----------
    Uijlings, van de Sande, Gevers and Smeulders, "Selective Search for Object Recognition", IJCV 2013.
    """
    return _CONVERSIONS[space](to_uint8(image))


def to_uint8(image: NDArray[Any]) -> Image:
    """An H×W×3 array as an `Image`. Floats are taken to span 0..1."""
    if image.ndim != 3 or image.shape[2] != 3 or image.size == 0:
        raise ValueError(f"an image needs shape H×W×3 and at least one pixel, but has shape {image.shape}")
    if image.dtype.kind == "f":
        return np.ascontiguousarray(np.rint(image.clip(0, 1) * 255), np.uint8)
    if image.dtype != np.uint8:
        raise ValueError(f"an image needs uint8 or float pixels, but has {image.dtype}")
    return np.ascontiguousarray(image)


def _grey(image: Image) -> NDArray[Any]:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def _hsv(image: Image) -> NDArray[Any]:
    return cv2.cvtColor(image, cv2.COLOR_RGB2HSV_FULL)


def _shares(image: Image) -> list[NDArray[Any]]:
    # The offset makes black a third of each, and is too small to move any other colour.
    red, green, blue = (np.add(plane, 1e-6, dtype=np.float32) for plane in cv2.split(image))
    total = red + green + blue
    return [red / total, green / total, blue / total]


def _stretched(plane: NDArray[Any]) -> NDArray[Any]:
    low, span = float(plane.min()), float(np.ptp(plane))
    # A span this small is rounding noise, as in the chroma of a grey photo.
    shifted: NDArray[Any] = plane - low
    return cv2.convertScaleAbs(shifted, alpha=255 / span if span > 1e-5 else 0)


def _rgi(image: Image) -> NDArray[Any]:
    red, green, _ = _shares(image)
    return cv2.merge([_stretched(red), _stretched(green), _grey(image)])


def _c(image: Image) -> NDArray[Any]:
    intensity, *opponents = cv2.split(cv2.transform(image.astype(np.float32), _GAUSSIAN_MODEL))
    ratios = [_stretched(opponent / (intensity + 1)) for opponent in opponents]
    return cv2.merge([*ratios, np.zeros_like(ratios[0])])


_CONVERSIONS: dict[Space, Callable[[Image], NDArray[Any]]] = {
    "rgb": lambda image: image,
    "intensity": lambda image: cv2.merge([_grey(image)] * 3),
    "lab": lambda image: cv2.cvtColor(image, cv2.COLOR_RGB2Lab),
    "rgi": _rgi,
    "hsv": _hsv,
    "normalized_rgb": lambda image: cv2.convertScaleAbs(cv2.merge(_shares(image)), alpha=255),
    "c": _c,
    "hue": lambda image: cv2.merge([cv2.extractChannel(_hsv(image), 0)] * 3),
}
