"""The old picture and the new, blended or side by side."""

from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, node
from sightgraph_plugins.image import resample, shape_at

from .ranking import Placement
from .warping import on_grids, pull_back

_SMALLEST = 320  # A picture's longer side, so that a warning can be read.
_FEATHER = 0.04  # The width of the blend's soft edge, as a share of the query.
_WARNING, _RED, _BACKDROP = "DOUBTFUL ALIGNMENT", (200, 0, 0), 32


@node
def draw_overlay(query: Image, placement: Placement, *, opacity: Annotated[float, Field(ge=0, le=1)] = 0.5) -> Image:
    """The query blended into its match. A doubtful alignment gets a red frame that says so.

    Parameters
    ----------
    opacity
        The query's share of the blend. At 1 it is set into the photo like a print held up to the scene.
    """
    photo, old, inset = _layers(query, placement)
    return _marked(_blend(photo, old, opacity * (inset / _FEATHER).clip(0, 1)), placement.trusted)


@node
def draw_then_and_now(query: Image, placement: Placement) -> Image:
    """The aligned query beside its match. A doubtful alignment gets a red frame that says so."""
    photo, old, inset = _layers(query, placement)
    then = _blend(np.full_like(photo, _BACKDROP), old, (inset * max(photo.shape)).clip(0, 1))
    return _marked(np.hstack([then, photo]), placement.trusted)


def _layers(query: Image, placement: Placement) -> tuple[Image, Image, NDArray[np.float64]]:
    """The photo, the query warped onto it, and how far each pixel is inside the query's unit square."""
    photo = placement.photo
    photo = resample(photo, shape_at(photo.shape, max(_SMALLEST, *photo.shape)))
    back = np.asarray(np.linalg.inv(placement.homography), np.float64)
    y, x = np.arange(photo.shape[0])[:, None], np.arange(photo.shape[1])
    u, v, depth = (a * x + b * y + c for a, b, c in on_grids(back, photo.shape, (1, 1)))
    inset = 0.5 - np.maximum(abs(u), abs(v)) / depth.clip(1e-9)
    return photo, pull_back(query, back, photo.shape), inset


def _blend(under: Image, over: Image, share: NDArray[np.float64]) -> Image:
    return np.asarray(np.rint(under + share[..., None] * (over.astype(np.float32) - under)), np.uint8)


def _marked(picture: Image, trusted: bool) -> Image:
    if not trusted:
        height, width = picture.shape[:2]
        scale = min(width, 900) / 600
        bar = round(40 * scale)
        cv2.rectangle(picture, (0, 0), (width - 1, height - 1), _RED, bar // 4 + 1)
        cv2.rectangle(picture, (0, 0), (width - 1, bar), _RED, cv2.FILLED)
        corner = (bar // 3, bar * 3 // 4)
        cv2.putText(picture, _WARNING, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, (255, 255, 255), 1, cv2.LINE_AA)
    return picture
