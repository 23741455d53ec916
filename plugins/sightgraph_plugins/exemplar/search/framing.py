"""From a query to its positive examples: a frame of whole cells, and jittered views of it."""

from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Image, Many, node
from sightgraph_plugins.features import FeatureKind, Pyramid
from sightgraph_plugins.image import blur, resample

from .indexing import Index

_MARGIN = 1  # Cells around a view, so that the outer cells of the frame have real neighbours.
_FAINTEST = 4  # Grey levels. Less contrast than this is noise.


@dataclass(frozen=True)
class Frame:
    """The part of a query that is searched for, and the grid that is laid over it.

    Attributes
    ----------
    size, box
        The query's height and width, and x0, y0, x1, y1 in its pixels.
    shape, cell
        The grid's rows and columns, and the pixels that a cell has in a view.
    pixels, inner
        The box with its surroundings at twice the size of a view, and the box's corners there.
    """

    size: tuple[int, int]
    box: tuple[float, ...]
    shape: tuple[int, int]
    cell: int
    pixels: Image
    inner: tuple[float, ...]

    def view(self, shift: tuple[float, float] = (0, 0), stretch: tuple[float, float] = (1, 1)) -> Image:
        """The box and a margin, in whole cells. `shift` is in cells, and both are along x and y."""
        grid, low, high = np.array(self.shape[::-1]), np.array(self.inner[:2]), np.array(self.inner[2:])
        width, height = ((grid + 2 * _MARGIN) * self.cell * 2).tolist()
        pitch = (high - low) / (grid * self.cell * 2) * stretch
        origin = (low + high) / 2 + pitch * (np.multiply(shift, self.cell * 2) - (width / 2, height / 2) + 0.5) - 0.5
        warped = cv2.warpAffine(
            self.pixels,
            np.column_stack([np.diag(pitch), origin]),
            (width, height),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )
        return resample(np.asarray(warped, np.uint8), (height // 2, width // 2))


@dataclass(frozen=True)
class Exemplar:
    """A query's features, as views×rows×columns×channels. The first view is the unaltered one.

    `channels` names those of the `kind` that are kept.
    """

    kind: FeatureKind
    channels: NDArray[np.intp]
    views: NDArray[np.float32]


@node
def frame_query(
    image: Image,
    index: Index,
    *,
    box: list[float] | None = None,
    cells: Annotated[int, Field(ge=4, le=1024)] = 400,
    fewest: Annotated[int, Field(ge=4, le=1024)] = 120,
    trim: bool = False,
    margin: Annotated[float, Field(ge=-0.4, le=1)] = 0.0,
) -> Frame:
    """The part of the query to search for, under a grid of the index's cells.

    Parameters
    ----------
    box
        x0, y0, x1, y1 in the query's pixels. The default is the whole query.
    cells
        About how many cells a grid over the whole query has. More of them see finer detail, but forgive less and
        need a larger match.
    fewest
        A box gets its share of `cells`, but at least this many.
    trim
        Shrink the box to the dark strokes in it. This is for cleaned sketches.
    margin
        Then widen it on each side by this share of its size.
    """
    height, width = image.shape[:2]
    x0, y0, x1, y1 = query_box(image, box)
    if trim and (strokes := cv2.boundingRect((image[y0:y1, x0:x1, 1] < 128).view(np.uint8)))[2]:
        x0, y0 = x0 + strokes[0], y0 + strokes[1]
        x1, y1 = x0 + strokes[2], y0 + strokes[3]
    centre, extent = np.array([x0 + x1, y0 + y1]) / 2, np.array([x1 - x0, y1 - y0]) * (1 + 2 * margin)
    extent = np.maximum(extent, extent.max() / 8)
    wanted = max(cells * min(1, extent.prod() / (width * height)), min(fewest, cells))
    grid = np.maximum(1, np.rint(extent * np.sqrt(wanted / extent.prod()))).astype(int)
    corners = np.array([centre - extent / 2, centre + extent / 2])

    around = extent / grid * (_MARGIN + 1) + extent / 8
    left, top = np.maximum(0, corners[0] - around).astype(int)
    right, bottom = np.ceil(corners[1] + around).astype(int)
    crop = image[top:bottom, left:right]
    columns, rows = np.ceil(crop.shape[1::-1] * grid * index.kind.cell * 2 / extent).astype(int).tolist()
    inner = (corners - (left, top)) * (columns, rows) / crop.shape[1::-1]
    return Frame(
        (height, width),
        tuple(corners.ravel().tolist()),
        (int(grid[1]), int(grid[0])),
        index.kind.cell,
        resample(crop, (rows, columns)),
        tuple(inner.ravel().tolist()),
    )


@node
def jitter_views(
    frame: Frame,
    *,
    count: Annotated[int, Field(ge=1, le=1000)] = 16,
    shift: Annotated[float, Field(ge=0, le=1)] = 0.4,
    stretch: Annotated[float, Field(ge=0, le=0.25)] = 0.05,
    smoothing: Annotated[float, Field(ge=0, le=10)] = 0.0,
) -> Many[Image]:
    """The framed query, and then slightly moved and stretched copies of it.

    Parameters
    ----------
    count
        How many views, with the unaltered one.
    shift
        The furthest move along each axis, in cells.
    stretch
        The largest change of width and of height, as a share.
    smoothing
        The σ of a blur, in a view's pixels.

    Notes
    -----
    The changes follow a low-discrepancy sequence, which covers their range better than a few random draws.
    """
    changes = 2 * ((0.5 + np.outer(np.arange(count), 1.1673039783 ** -np.arange(1.0, 5))) % 1) - 1
    views = (frame.view((shift * x, shift * y), (1 + stretch * w, 1 + stretch * h)) for x, y, w, h in changes)
    return Many({f"{n:03}": np.rint(blur(view, smoothing)).astype(np.uint8) for n, view in enumerate(views)})


@node
def collect_views(
    pyramids: Many[Pyramid], *, signed: bool = True, cells: Annotated[int, Field(ge=1)] | None = None
) -> Exemplar:
    """The features of a query's views, without their margins.

    Parameters
    ----------
    signed
        If false, leave out the channels that tell dark-on-light from light-on-dark, if the features name them.
        A pen stroke has both edges where a photo has one.
    cells
        Average each view down to about this many cells. A network then sees the query in detail, while the
        template stays small enough to be quick and to forgive.
    """
    members = list(pyramids.values())
    kind = members[0].kind
    channels = np.arange(kind.channels) if signed or not kind.unsigned else np.array(kind.unsigned)
    views = np.stack([member.level(0)[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN] for member in members])
    if cells is not None:
        views = np.stack([_pooled(view, cells) for view in views])
    return Exemplar(kind, channels, views.take(channels, axis=3))


def query_box(image: Image, box: list[float] | None) -> list[int]:
    """The corners of the part of a query to search for, which is refused if it is blank."""
    height, width = image.shape[:2]
    x0, y0, x1, y1 = [0, 0, width, height] if box is None else _inside(box, width, height)
    if max(np.ptp(plane) for plane in cv2.split(image[y0:y1, x0:x1])) < _FAINTEST:
        raise ValueError(f"the {'query' if box is None else 'box'} is blank: it has no edges to search for")
    return [x0, y0, x1, y1]


def _pooled(grid: NDArray[np.float32], cells: int) -> NDArray[np.float32]:
    """Averaging shortens vectors, so each is given the average length of those that it stands for."""
    factor = min(1, np.sqrt(cells / (grid.shape[0] * grid.shape[1])))
    shape = tuple(max(1, round(side * factor)) for side in grid.shape[:2])
    means = resample(grid, shape).reshape(*shape, -1)
    gains = resample(np.linalg.norm(grid, axis=2), shape) / np.linalg.norm(means, axis=2).clip(1e-9)
    return np.asarray(means * gains[..., None], np.float32)


def _inside(box: list[float], width: int, height: int) -> list[int]:
    if len(box) != 4 or not np.isfinite(box).all():
        raise ValueError(f"a box is four numbers, x0, y0, x1 and y1, but this one is {box}")
    corners: list[int] = np.rint(box).clip(0, [width, height] * 2).astype(int).tolist()
    if corners[0] >= corners[2] or corners[1] >= corners[3]:
        raise ValueError(f"the box {box} holds no pixel of the {width}×{height} query: it is x0, y0, x1, y1")
    return corners
