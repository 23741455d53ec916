"""Masks by minimum cuts: at the working size, and then along the outline at ever larger sizes."""

from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, Map, Mask, node
from sightgraph_plugins.image import resample
from sightgraph_plugins.mrf import cut, cut_grid
from sightgraph_plugins.segment import Edges

from ..arrays import log_odds
from .colors import fit_colors

__all__ = ["cut_out", "sharpen_mask"]

Weight = Annotated[float, Field(ge=0, allow_inf_nan=False)]
_BAND = np.ones((3, 3), np.uint8)


@node
def cut_out(
    image: Image,
    likelihood: Map,
    edges: Edges | None = None,
    *,
    smoothness: Weight = 15.0,
    color_weight: Weight = 0.3,
    threshold: Annotated[float, Field(gt=0, lt=1)] | None = None,
    rounds: Annotated[int, Field(ge=1)] = 2,
) -> Mask:
    """The foreground, by fitting colour models and cutting in turn.

    Parameters
    ----------
    likelihood
        Each pixel's chance of being foreground.
    edges
        The outline is cheaper along these, as it is between unlike colours.
    smoothness
        The price of a pixel's length of outline through flat colour, against the likelihood's log-odds.
    color_weight
        The weight of the colour models' log-odds.
    threshold
        The likelihood above which a pixel leans to the foreground. Left out, it is the one that promises the best IoU.
    rounds
        How many cuts to make.

    References
    ----------
    Rother, Kolmogorov and Blake, "GrabCut", SIGGRAPH 2004.
    """
    colors = image.astype(np.float32)
    right, down = (_alike(np.diff(colors, axis=axis)) for axis in (1, 0))
    if edges is not None:
        calm = np.exp(-4 * resample(edges.soft, image.shape))
        right, down = (
            (right + 1) * calm[:, 1:] * calm[:, :-1] * right**0.5,
            (down + 1) * calm[1:] * calm[:-1] * down**0.5,
        )
    leaning = log_odds(likelihood) - log_odds(np.array(threshold or _best_threshold(likelihood)))
    mask, weights = leaning > 0, likelihood
    for _ in range(rounds):
        costs = fit_colors(image, weights).costs(image)
        gain = leaning + color_weight * (costs[..., 0] - costs[..., 1]).clip(-4, 4)
        found = cut_grid(np.dstack([gain, np.zeros_like(gain)]), smoothness * right, smoothness * down)
        if not found.any():  # A small object can cost more outline than it earns, and is still the best guess.
            break
        mask, weights = found, ((likelihood + found) / 2).astype(np.float32)
    return mask


@node
def sharpen_mask(mask: Mask, original: Image) -> Mask:
    """The mask at the size of `original`, with its outline moved onto the edges that the photo has at that size.

    The size is doubled again and again. Each time only a narrow band around the outline is cut afresh, so the cuts
    grow with the outline's length and not with the photo's area.

    References
    ----------
    Lombaert, Sun, Grady and Xu, "A Multilevel Banded Graph Cuts Method for Fast Image Segmentation", ICCV 2005.
    """
    photos = [original]
    while max(photos[-1].shape[:2]) > 2 * max(mask.shape):
        height, width = photos[-1].shape[:2]
        photos.append(resample(photos[-1], ((height + 1) // 2, (width + 1) // 2)))
    for photo in reversed(photos):
        mask = _cut_band(photo, resample(mask * np.uint8(255), photo.shape))
    return mask


def _best_threshold(likelihood: Map) -> float:
    """A pixel raises the expected IoU, J, if its chance is above J / (1 + J). So a faint object is still cut out."""
    chances = np.sort(likelihood, axis=None)[::-1].astype(float)
    hits = chances.cumsum()
    best = (hits / (hits[-1] + (1 - chances).cumsum())).max()
    return float(max(best / (1 + best), 0.02))


def _alike(differences: NDArray[np.float32]) -> NDArray[np.float32]:
    """From 1 for equal colours to nearly 0 for those that differ far more than is usual among these."""
    squares = np.einsum("...c,...c->...", differences, differences)
    return np.asarray(0.02 + np.exp(-squares / (2 * squares.sum() / max(squares.size, 1) + 1)), np.float32)


def _cut_band(photo: Image, coverage: NDArray[np.uint8]) -> Mask:
    """Cuts again within two pixels of the outline of `coverage`, an enlarged mask of 0..255."""
    mask = coverage > 127
    near = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_GRADIENT, _BAND, iterations=2)
    # One more ring of pixels keeps its labels, and ties the band to both sides.
    pixels = np.flatnonzero(cv2.dilate(near, _BAND).view(np.bool_))
    if not len(pixels):
        return mask
    width, pairs, lengths = mask.shape[1], [], []
    for dy, dx in ((0, 1), (1, -1), (1, 0), (1, 1)):
        wanted, columns = pixels + dy * width + dx, pixels % width + dx
        places = np.searchsorted(pixels, wanted).clip(0, len(pixels) - 1)
        linked = np.flatnonzero((pixels[places] == wanted) & (columns >= 0) & (columns < width))
        pairs.append(np.column_stack([linked, places[linked]]))
        lengths.append(np.full(len(linked), np.hypot(dy, dx)))
    ends = np.concatenate(pairs)
    colors = photo.reshape(-1, 3)[pixels].astype(np.float32)
    gain = (coverage.ravel()[pixels] / 255 - 0.5) * np.where(near.ravel()[pixels], 1, 1e3)
    weights = 2 * _alike(colors[ends[:, 0]] - colors[ends[:, 1]]) / np.concatenate(lengths)
    mask.ravel()[pixels] = cut(np.column_stack([gain, np.zeros_like(gain)]), ends, weights)
    return mask
