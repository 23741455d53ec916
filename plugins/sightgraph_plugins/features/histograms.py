"""Colour and texture histograms of regions."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Channels, Image, Labels, kernel, node
from sightgraph_plugins.image import derivatives, to_uint8
from sightgraph_plugins.segment import label_count

_STEEPEST = 0.43 * 255  # The derivative that fills the last bin: about that of a step from black to white.


@dataclass(frozen=True, eq=False)
class Histograms:
    """Row `i` of `values` describes the region labelled `i`. It sums to 1, or to 0 if there is none.

    So row 0 describes the background, and is empty for superpixels.
    """

    values: NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class TextureBins:
    """Each pixel's quantized derivatives.

    Attributes
    ----------
    codes : 4×H×W×3 uint8
        Along 0°, 45°, 90° and 135°: `bins` − 1 where the channel is flat, more where it rises and less where
        it falls. One code so stands for two opposite directions, which halves the counting.
    """

    codes: NDArray[np.uint8]
    bins: int


@node
def color_histograms(
    image: Image | Channels, regions: Labels, *, bins: Annotated[int, Field(ge=2, le=256)] = 25
) -> Histograms:
    """Each region's colours: a histogram for each channel, side by side, together summing to 1.

    Parameters
    ----------
    bins
        For each channel. Their centres are evenly spaced from 0 to 255.
    """
    codes = np.asarray(cv2.convertScaleAbs(to_uint8(image), alpha=(bins - 1) / 255), np.uint8)
    return _normalized(_count(codes[None], regions, bins))


@node
def texture_bins(
    image: Image | Channels,
    *,
    bins: Annotated[int, Field(ge=2, le=128)] = 10,
    sigma: Annotated[float, Field(ge=0.3, le=100)] = 1.0,
) -> TextureBins:
    """Quantized Gaussian derivatives in eight directions, which several segmentations can share.

    Parameters
    ----------
    bins
        For each direction and channel. Their centres are evenly spaced from no slope to the steepest.
    sigma
        Width of the Gaussian, in pixels.
    """
    dx, dy = derivatives(to_uint8(image), sigma)
    flat, gain = bins - 1, (bins - 1) / _STEEPEST
    codes = np.empty((4, *dx.shape), np.uint8)
    for plane, angle in zip(codes, np.radians([0, 45, 90, 135]), strict=True):
        cv2.addWeighted(dx, gain * np.cos(angle), dy, gain * np.sin(angle), flat, plane, cv2.CV_8U)
        cv2.threshold(plane, 2 * flat, 0, cv2.THRESH_TRUNC, plane)
    return TextureBins(codes, bins)


@node
def texture_histograms(image: Image | Channels | TextureBins, regions: Labels) -> Histograms:
    """Each region's texture: a histogram of derivatives for each of 8 directions and 3 channels.

    Every pixel votes once in each histogram, in bin 0 if the channel falls in that direction. The 24
    histograms lie side by side and together sum to 1.

    Parameters
    ----------
    image
        An image, or its `features.texture_bins`.

    References
    ----------
    Uijlings, van de Sande, Gevers and Smeulders, "Selective Search for Object Recognition", IJCV 2013.
    """
    texture = image if isinstance(image, TextureBins) else texture_bins(image)
    flat = texture.bins - 1
    signed = _count(texture.codes, regions, 2 * flat + 1)
    unfolded = signed.reshape(-1, 2 * flat + 1) @ _unfolding(flat)
    return _normalized(unfolded.reshape(len(signed), -1))


@cache
def _unfolding(flat: int) -> NDArray[np.float32]:
    """The matrix that sends each signed code to its bin in one direction and its bin in the opposite one."""
    slopes, bins = np.arange(-flat, flat + 1), np.eye(flat + 1, dtype=np.float32)
    return np.hstack([bins[np.maximum(slopes, 0)], bins[np.maximum(-slopes, 0)]])


def _normalized(counts: NDArray[np.float32]) -> Histograms:
    counts = counts.reshape(len(counts), -1)
    return Histograms(counts / counts.sum(axis=1, keepdims=True).clip(1))


def _count(codes: NDArray[np.uint8], regions: Labels, bins: int) -> NDArray[np.float32]:
    """Counts by region, plane, channel and code."""
    if codes.shape[1:3] != regions.shape:
        raise ValueError(f"the image has shape {codes.shape[1:3]}, but its regions have {regions.shape}")
    counts = np.zeros((label_count(regions), len(codes), 3, bins), np.int32)
    pixels, labels = codes.reshape(len(codes), -1, 3), np.asarray(regions, np.int32).ravel().view(np.uint32)
    pixels.flags.writeable = labels.flags.writeable = False  # One compilation, wherever they came from.
    _tally(tuple(pixels), labels, counts)
    return counts.astype(np.float32)


@kernel
def _tally(codes: tuple[NDArray[np.uint8], ...], labels: NDArray[np.uint32], counts: NDArray[np.int32]) -> None:
    """A tuple's length is known when compiling, so the inner loops unroll."""
    for pixel in range(len(labels)):
        label = labels[pixel]
        for plane in range(len(codes)):
            for channel in range(3):
                counts[label, plane, channel, codes[plane][pixel, channel]] += 1
