"""A local edge detector in the manner of Pb."""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from sightgraph import Channels, Image, Map, kernel, node
from sightgraph_plugins.image import blur, derivatives, resample
from sightgraph_plugins.learn import Perceptron

from .edge_cues import COARSEST_CELL, Floats, cue_strips

WEIGHTS = Path(__file__).with_name("edges.npz")
_PIXELS_AT_ONCE = 1 << 20
_CUE_REACH = 8 * COARSEST_CELL  # No cue depends on a pixel farther away.


@dataclass(frozen=True, eq=False)
class Edges:
    """An image's edges. Each field is H×W.

    Attributes
    ----------
    strength : in 0..1 on curves one pixel wide, and 0 elsewhere.
    soft : the same before thinning.
    orientation : the direction along the edge, in radians in 0..π, with x right and y down.
    """

    strength: Floats
    soft: Floats
    orientation: Floats


@node
def local_edges(image: Image) -> Edges:
    """How likely a person is to draw a boundary through each pixel, judged from its surroundings alone.

    It suits images of 200 to 600 pixels a side, since its scales are fixed in pixels.

    Notes
    -----
    As in Pb, the cues are differences between histograms of L, a, b and texture on the two sides of a pixel.
    Here they are Hellinger distances between Gaussian windows at three scales, beside plain Lab gradients at two,
    and are steered to one direction instead of being tried at eight. Texture is the direction and size of the
    gradient, not textons. A small neural network fitted on 25 BSDS500 photos takes the logistic model's place.

    References
    ----------
    Martin, Fowlkes and Malik, "Learning to Detect Natural Image Boundaries Using Local Brightness, Color, and
    Texture Cues", PAMI 2004.
    """
    height, width = image.shape[:2]
    # Bands of rows bound the memory that the cues take.
    rows = max(_PIXELS_AT_ONCE // width // _CUE_REACH, 4) * _CUE_REACH
    bands = []
    for top in range(0, height, rows):
        margin = min(top, _CUE_REACH)
        strips = [_judged(cues) for cues in cue_strips(image[top - margin : top + rows + _CUE_REACH])]
        bands.append(np.concatenate(strips).reshape(-1, width)[margin : margin + rows])
    soft = blur(np.concatenate(bands), 0.8).clip(0, 1)
    orientation = _ridge_direction(soft)
    return Edges(_thinned(soft, orientation), soft, orientation)


@node
def edge_map(edges: Edges, image: Image | Channels, *, thin: bool = True) -> Map:
    """The strength of `edges` at the size of `image`, of which they may have been found in a smaller copy.

    Parameters
    ----------
    thin
        Keep only the crest of each edge, one pixel wide at that size.
    """
    if thin and edges.soft.shape == image.shape[:2]:
        return edges.strength
    if not thin:
        return resample(edges.soft, image.shape)
    # Bilinear enlargement leaves kinks, which would become crests.
    soft = blur(resample(edges.soft, image.shape), max(image.shape) / max(edges.soft.shape) / 2).clip(0, 1)
    return _thinned(soft, resample(edges.orientation, image.shape, nearest=True))


def _judged(cues: Floats) -> Floats:
    """The network gives the logarithm of a rate."""
    rate = np.exp(np.minimum(_network().scores(cues), 10))
    # The network never says 0, so it is faded out where lightness, chroma and texture are all flat.
    change = np.minimum(20 * (cues[..., 2] + cues[..., 3] + cues[..., 11]), 1)
    return np.asarray(np.tanh(rate) * np.where(change > 1e-3, change, 0), np.float32)


@cache
def _network() -> Perceptron:
    return Perceptron.load(WEIGHTS)


def _ridge_direction(soft: Floats) -> Floats:
    """At right angles to the slopes nearby, which holds on a ridge's crest as well as on its flanks."""
    dx, dy = derivatives(soft, 0.8)
    return np.asarray((np.arctan2(blur(2 * dx * dy, 2), blur(dx * dx - dy * dy, 2)) + np.pi) / 2, np.float32)


@kernel
def _thinned(soft: Floats, orientation: Floats) -> Floats:
    """`soft` where it beats both of its neighbours across the edge."""
    height, width = soft.shape
    crests = np.zeros((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            dx, dy = -math.sin(orientation[y, x]), math.cos(orientation[y, x])
            if _between(soft, x + dx, y + dy) < soft[y, x] >= _between(soft, x - dx, y - dy):
                crests[y, x] = soft[y, x]
    return crests


@kernel(inline="always")
def _between(values: Floats, x: float, y: float) -> float:
    height, width = values.shape
    x, y = min(max(x, 0), width - 1), min(max(y, 0), height - 1)
    left, top = int(x), int(y)
    right, bottom = min(left + 1, width - 1), min(top + 1, height - 1)
    upper = values[top, left] + (x - left) * (values[top, right] - values[top, left])
    lower = values[bottom, left] + (x - left) * (values[bottom, right] - values[bottom, left])
    return float(upper + (y - top) * (lower - upper))
