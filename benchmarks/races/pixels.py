"""Dense features and flow."""

from functools import partial

import cv2
import numpy as np
from scipy import ndimage

from sightgraph import Table
from sightgraph_plugins import features, flow, segment
from sightgraph_plugins.image import to_map

from .entries import LARGE, Entry, Race, Size, frozen, photo
from .timing import Contrib

REMAP = "bare `cv2.remap`, which it calls"  # The nodes add their rules for borders and for unknown flow.


def hog(size: Size) -> Race:
    image = photo(size)
    return Race(str(size), partial(features.hog_cells, image), {"OpenCV": Contrib("hog", image)})


def dense_sift(size: Size) -> Race:
    image, (height, width) = photo(size), size.shape
    grid = [cv2.KeyPoint(x + 1.5, y + 1.5, 4 / 1.5, 0) for y in range(0, height, 4) for x in range(0, width, 4)]
    peer = partial(cv2.SIFT.create().compute, image, grid)
    return Race(str(size), partial(features.dense_sift, image), {"OpenCV": peer})


def alone(node: object, size: Size) -> Race:
    return Race(str(size), partial(node, photo(size)), {})


def sift_flow(size: Size) -> Race:
    image = photo(size)
    levels = [flow.sift_levels(features.dense_sift(view, step=2)) for view in (image, np.roll(image, 9, axis=1))]
    return Race(f"{size}, step 2", partial(flow.match_sift, *levels), {})


def _waves(size: Size) -> np.ndarray:
    """A smooth flow of about a thirtieth of the image."""
    coarse = np.random.default_rng(0).normal(0, size.shape[1] / 30, (4, 5, 2)).astype(np.float32)
    return frozen(cv2.resize(coarse, size.shape[::-1], interpolation=cv2.INTER_CUBIC))


def _remap(source: np.ndarray, field: np.ndarray, method: int = cv2.INTER_LINEAR) -> np.ndarray:
    return cv2.remap(source, field, None, method | cv2.WARP_RELATIVE_MAP)


def warp(size: Size) -> Race:
    given = photo(size), _waves(size)
    return Race(str(size), partial(flow.warp, *given), {REMAP: partial(_remap, *given)})


def warp_map(size: Size) -> Race:
    given = frozen(to_map(photo(size))), _waves(size)
    return Race(str(size), partial(flow.warp_map, *given), {REMAP: partial(_remap, *given)})


def carry_labels(size: Size) -> Race:
    given = frozen(photo(size)[..., 0].astype(np.int32)), _waves(size)
    return Race(str(size), partial(flow.carry_labels, *given), {REMAP: partial(_remap, *given, cv2.INTER_NEAREST)})


def round_trip(size: Size) -> Race:
    forth = _waves(size)
    back = frozen(-forth)

    def opencv() -> np.ndarray:
        return cv2.magnitude(*cv2.split(forth + _remap(back, forth)))  # noqa: TID251

    return Race(str(size), partial(flow.round_trip, forth, back), {REMAP: opencv})


def carry_points(size: Size) -> Race:
    field = _waves(size)
    y, x = places = np.random.default_rng(0).random((2, size.of(10_000))) * np.array(size.shape)[:, None]

    def with_scipy() -> list:
        return [places[1 - part] + ndimage.map_coordinates(field[..., part], places, order=1) for part in (0, 1)]

    return Race(f"{len(x):,} points", partial(flow.carry_points, Table({"x": x, "y": y}), field), {"scipy": with_scipy})


ENTRIES = [
    Entry("`features.hog_cells`", hog, LARGE),
    Entry("`features.dense_sift`", dense_sift),
    Entry("`features.scene_gist`", partial(alone, features.scene_gist), LARGE),
    Entry("`segment.local_edges`", partial(alone, segment.local_edges), LARGE, slow=True),
    Entry("`flow.match_sift`", sift_flow, slow=True),
    Entry("`flow.warp`", warp, LARGE),
    Entry("`flow.warp_map`", warp_map, LARGE),
    Entry("`flow.carry_labels`", carry_labels, LARGE),
    Entry("`flow.round_trip`", round_trip, LARGE),
    Entry("`flow.carry_points`", carry_points),
]
