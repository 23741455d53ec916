"""Telling foreground from background by brightness."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from sightgraph import Image, Map, Mask, loading, node

from .maps import to_map

Method = Literal["otsu", "li", "triangle", "yen", "mean"]

_BINS = 4096  # Dim 16-bit data would fill only a few of the usual 256.


@node
def threshold(
    image: Image | Map,
    *,
    level: Annotated[float, Field(allow_inf_nan=False)] | None = None,
    method: Method = "otsu",
    dark: bool = False,
    contrast: Annotated[float, Field(ge=0)] = 0.0,
) -> Mask:
    """The pixels that are brighter than a level. In an even image, no method finds any.

    Parameters
    ----------
    level
        From 0 for black to 1 for white, so 1000 in a 16-bit file is 0.01526. Without it, `method` chooses one.
    method
        `otsu` suits two even classes, `li` objects of mixed brightness, and `triangle` a few faint ones.
    dark
        Take the pixels at or below the level instead, for dark objects on a light ground.
    contrast
        Find nothing unless the two sides' means differ by this many standard deviations of the background.
        Noise alone gives about 3.

    References
    ----------
    Sezgin and Sankur, "Survey over Image Thresholding Techniques and Quantitative Performance Evaluation",
    Journal of Electronic Imaging 2004.
    """
    values = to_map(image)
    if level is None:
        low, span = values.min(), np.ptp(values)
        if span == 0:
            return np.zeros(values.shape, bool)
        values = (values - low) / span
        level = _chosen_level(values, method)
    mask = values <= level if dark else values > level
    if contrast and mask.any() and not mask.all():
        background = values[~mask]
        mask &= abs(values[mask].mean() - background.mean()) >= contrast * background.std()
    return mask


def _chosen_level(values: Map, method: Method) -> float:
    """For values that span 0..1."""
    with loading():
        from skimage.filters import thresholding

    if method == "mean":
        return float(values.mean())
    if method == "li":  # From its usual start at the mean, it settles in the noise if objects are few.
        return float(
            thresholding.threshold_li(values, tolerance=1 / _BINS, initial_guess=_chosen_level(values, "otsu"))
        )
    # These name the middle of the background's last bin, all of which is background.
    bins = 256 if method == "triangle" else _BINS  # It looks for the highest bin, which fine ones make noisy.
    return float(getattr(thresholding, f"threshold_{method}")(values, nbins=bins)) + 0.5 / bins
