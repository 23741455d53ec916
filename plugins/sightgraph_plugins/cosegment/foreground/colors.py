"""The colours of one photo's foreground and background."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightgraph import Image, Map, Mask, node

__all__ = ["ColorModels", "fit_colors"]

_BINS = 32
_UNSEEN = 0.02  # The share of each model that is spread over all colours, so that none costs infinitely much.


@dataclass(frozen=True, eq=False)
class ColorModels:
    """Two smoothed RGB histograms.

    Attributes
    ----------
    table : B×B×B×2 float32
        Minus the logarithm of each bin's probability, in the background and in the foreground.
    """

    table: NDArray[np.float32]

    def costs(self, image: Image) -> NDArray[np.float32]:
        """H×W×2: minus the log-likelihood of each pixel's colour as background, and as foreground."""
        return self.table.reshape(-1, 2).take(color_bins(image, len(self.table)), axis=0)


@node
def fit_colors(image: Image, weights: Map | Mask) -> ColorModels:
    """Colour histograms of the foreground and of the background.

    Parameters
    ----------
    weights
        How much each pixel counts as foreground, from 0 to 1. The rest of it counts as background.

    Notes
    -----
    There are 32 bins a channel, not the paper's 64, which a photo at the working size would leave mostly empty.
    """
    if weights.shape != image.shape[:2]:
        raise ValueError(f"the weights have shape {weights.shape}, but the image has {image.shape[:2]}")
    bins, shares = color_bins(image, _BINS).ravel(), weights.ravel().astype(np.float32).clip(0, 1)
    counts = np.stack([np.bincount(bins, side, _BINS**3) for side in (1 - shares, shares)]).astype(np.float32)
    spread = np.exp(-(np.subtract.outer(np.arange(_BINS), np.arange(_BINS)) ** 2).clip(0, 25), dtype=np.float32)
    spread /= spread.sum(axis=1, keepdims=True)
    cube = counts.reshape(2, _BINS, _BINS, _BINS)
    for _ in range(3):  # Each turn blurs one axis and moves it to the end, which leaves the two sides first.
        cube = np.tensordot(cube, spread, (1, 0))
    chances = cube / cube.sum(axis=(1, 2, 3), keepdims=True).clip(1e-6) * (1 - _UNSEEN) + _UNSEEN / _BINS**3
    return ColorModels(np.ascontiguousarray(np.moveaxis(-np.log(chances), 0, -1), np.float32))


def color_bins(image: Image, bins: int) -> NDArray[np.int32]:
    """Each pixel's place in a flattened histogram with so many bins a channel."""
    levels = image.astype(np.int32) * bins >> 8
    return np.asarray((levels[..., 0] * bins + levels[..., 1]) * bins + levels[..., 2], np.int32)
