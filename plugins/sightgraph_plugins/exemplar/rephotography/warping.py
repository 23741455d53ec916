"""Homographies between frames: unit squares, grids of cells, and pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from sightgraph import Homography, Image
from sightgraph_plugins.image import LONGEST_STEP, resample

UNIT_CORNERS = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
_DEEPEST = 2.5  # How many times as far away as another a corner may be.


def unit_to_grid(shape: tuple[int, ...]) -> Homography:
    """From the unit square to a grid of pixels or cells that spans it, whose centres are at whole numbers."""
    return np.array([[shape[1], 0, -0.5], [0, shape[0], -0.5], [0, 0, 1]])


def on_grids(homography: Homography, source: tuple[int, ...], target: tuple[int, ...]) -> Homography:
    """A homography between unit squares, as one between grids of these shapes."""
    return np.asarray(unit_to_grid(target) @ homography @ np.linalg.inv(unit_to_grid(source)))


def on_unit_squares(homography: Homography, source: tuple[int, ...], target: tuple[int, ...]) -> Homography:
    """The reverse of `on_grids`."""
    return np.asarray(np.linalg.inv(unit_to_grid(target)) @ homography @ unit_to_grid(source))


def project(homography: Homography, points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Where N×2 points go."""
    mapped = points @ homography[:, :2].T + homography[:, 2]
    return np.asarray(mapped[:, :2] / mapped[:, 2:])


def is_view(homography: Homography) -> bool:
    """Whether the unit square is not mirrored or folded, and no corner is much farther away than another."""
    depth = UNIT_CORNERS @ homography[2, :2] + homography[2, 2]
    depth *= np.sign(np.linalg.det(homography))
    return bool(depth.max() < _DEEPEST * depth.min())


def pull_back(image: Image, homography: Homography, shape: tuple[int, ...]) -> Image:
    """A picture of this shape, whose unit square the homography takes into the image's. Edges are repeated."""
    first, right, last, below = project(homography, UNIT_CORNERS) * image.shape[1::-1]
    across, down = (right - first + last - below) / (2 * shape[1]), (below - first + last - right) / (2 * shape[0])
    steps = np.hypot(across, down)[::-1]  # The image's rows and columns to a pixel of the picture.
    sides = image.shape[:2] / np.where(steps > LONGEST_STEP, steps, 1)
    image = resample(image, tuple(max(1, round(side)) for side in sides))
    warped = cv2.warpPerspective(
        image,
        on_grids(homography, shape, image.shape),
        (shape[1], shape[0]),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(warped, np.uint8)
