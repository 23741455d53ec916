"""Small regions of about one size, by k-means on place and colour in which each centre sees only its surroundings."""

import math
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, Labels, Map, kernel, node
from sightgraph_plugins.image import convert, to_map

Floats = NDArray[np.float32]

_SMALLEST, _LARGEST = 0.3, 3  # A region's area, against the mean.
_LANES = 32  # A window's rows are padded to a multiple of this, so that vector instructions do all of the work.
_UNSEEN, _OUTSIDE = -1, -2


@node
def slic(
    image: Image | Map,
    *,
    side: Annotated[int, Field(ge=2)] = 15,
    compactness: Annotated[float, Field(gt=0)] = 0.12,
    iterations: Annotated[int, Field(ge=1)] = 4,
) -> Labels:
    """SLIC superpixels, numbered from 1.

    Parameters
    ----------
    side
        Their usual width, in pixels.
    compactness
        Higher values give squarer regions, which follow the image's edges less.
    iterations
        Rounds of k-means.

    Notes
    -----
    The image is blurred a little first, and its CIELAB values are stretched to 0..1, so `compactness` is about a
    hundredth of the paper's m. As in scikit-image, a centre reaches two widths each way rather than one.

    References
    ----------
    Achanta, Shaji, Smith, Lucchi, Fua and Süsstrunk, "SLIC Superpixels Compared to State-of-the-Art Superpixel
    Methods", PAMI 2012.
    """
    height, width = image.shape[:2]
    spacing = math.sqrt(height * width / max(1, height * width // side**2))
    step = round(spacing)
    rows, columns = (np.arange(min(spacing, length) // 2, length, step) for length in (height, width))
    centers = np.zeros((len(rows) * len(columns), 5), np.float32)
    centers[:, 0], centers[:, 1] = rows.repeat(len(columns)), np.tile(columns, len(rows))

    nearest = _cluster(_colors(image, compactness), width, centers, step, iterations)
    clusters = np.pad(nearest[: height * width].reshape(height, width), 1, constant_values=_OUTSIDE)
    regions = np.pad(np.full((height, width), _UNSEEN, np.int32), 1, constant_values=_OUTSIDE)
    area = height * width / len(centers)
    _connect(clusters.ravel(), width + 2, int(_SMALLEST * area), int(_LARGEST * area), regions.ravel())
    return regions[1:-1, 1:-1] + 1


def _colors(image: Image | Map, compactness: float) -> Floats:
    """Three flat planes that span 1 / `compactness`, with `_LANES` spare places. A map fills only the first."""
    pixels = convert(np.asarray(image, np.uint8), space="lab") if image.ndim == 3 else to_map(image)
    channels = cv2.split(cv2.GaussianBlur(pixels, (0, 0), 0.8))
    planes = np.zeros((3, channels[0].size + _LANES), np.float32)
    filled = planes[: len(channels), :-_LANES]
    for plane, channel in zip(filled, channels, strict=True):
        plane[:] = channel.ravel()
    filled -= filled.min()
    filled /= filled.max() or 1
    filled *= 1 / compactness
    return planes


@kernel
def _cluster(planes: Floats, width: int, centers: Floats, step: int, iterations: int) -> NDArray[np.int32]:
    """Each pixel's centre. A row of `centers` is y, x and a colour."""
    height = (planes.shape[1] - _LANES) // width
    nearest, costs = np.zeros(planes.shape[1], np.int32), np.empty(planes.shape[1], np.float32)
    for done in range(iterations):
        if done:
            _move_centers(planes, height, width, nearest, centers)
        costs[:] = np.inf
        _claim(planes, height, width, centers, step, costs, nearest)
    return nearest


@kernel
def _claim(
    planes: Floats, height: int, width: int, centers: Floats, step: int, costs: Floats, nearest: NDArray[np.int32]
) -> None:
    """Each centre takes the pixels in its reach that are nearer to it than to any before it."""
    across, weight = np.empty(width + _LANES, np.float32), np.float32(1 / step**2)
    for center in range(len(centers)):
        y, x, light, a, b = centers[center]
        if np.isnan(y):  # It has lost all its pixels.
            continue
        left, right = max(int(x) - 2 * step, 0), min(int(x) + 2 * step + 1, width)
        span = -((left - right) // _LANES) * _LANES
        for i in range(span):
            across[i] = (x - np.float32(left + i)) ** 2 if left + i < right else np.inf
        for row in range(max(int(y) - 2 * step, 0), min(int(y) + 2 * step + 1, height)):
            down, start = (y - np.float32(row)) ** 2, np.uint64(row * width + left)
            for i in range(np.uint64(span)):
                at = start + i
                color = (planes[0, at] - light) ** 2 + (planes[1, at] - a) ** 2 + (planes[2, at] - b) ** 2
                cost = (down + across[i]) * weight + color
                nearer = cost < costs[at]
                costs[at], nearest[at] = cost if nearer else costs[at], np.int32(center) if nearer else nearest[at]


@kernel
def _move_centers(planes: Floats, height: int, width: int, nearest: NDArray[np.int32], centers: Floats) -> None:
    sizes = np.zeros(len(centers), np.int32)
    centers[:] = 0
    for y in range(height):
        for x in range(width):
            at = np.uint64(y * width + x)
            own = np.uint32(nearest[at])
            sizes[own] += 1
            centers[own, 0] += np.float32(y)
            centers[own, 1] += np.float32(x)
            for plane in range(3):
                centers[own, 2 + plane] += planes[plane, at]
    for center in range(len(centers)):
        for part in range(5):
            centers[center, part] /= np.float32(sizes[center])


@kernel
def _connect(clusters: NDArray[np.int32], stride: int, smallest: int, largest: int, regions: NDArray[np.int32]) -> None:
    """Numbers the connected pieces of the clusters in reading order. A small piece joins one beside it."""
    piece, count = np.empty(largest + 4, np.uint32), 0
    for seed in range(len(regions)):
        if regions[seed] != _UNSEEN:
            continue
        cluster, beside, size, visited = clusters[seed], count, 1, 0
        regions[seed], piece[0] = count, seed
        while visited < size < largest:
            for offset in (1, -1, stride, -stride):
                other = np.uint32(piece[visited] + offset)
                if regions[other] == _UNSEEN:
                    if clusters[other] == cluster and size < largest:
                        regions[other], piece[size] = count, other
                        size += 1
                elif 0 <= regions[other] < count:
                    beside = regions[other]
            visited += 1
        if size >= smallest:
            count += 1
        else:
            for i in range(size):
                regions[piece[i]] = beside
