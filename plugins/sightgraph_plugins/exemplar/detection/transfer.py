"""Carrying what is known about an exemplar over to its detections."""

import re
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Boxes, Image, Labels, Table, node
from sightgraph_plugins.boxes import join_boxes, scaled_corners
from sightgraph_plugins.image import resample

from ..search.pictures import contact_sheet, fitted
from .detecting import Detector, Matches
from .examples import CORNERS
from .gallery import Example
from .grids import placed

_SIDE = re.compile(r"(?<![A-Za-z])(?:left|right|LEFT|RIGHT)(?![A-Za-z])|(?:Left|Right)(?![a-z])")
_OTHER_SIDE = {"left": "right", "right": "left", "Left": "Right", "Right": "Left", "LEFT": "RIGHT", "RIGHT": "LEFT"}
_TINT = np.array([255, 64, 129])


@node
def best_matches(matches: Matches, *, count: Annotated[int, Field(ge=0)] = 5, lowest: float | None = None) -> Matches:
    """The first detections, which are those worth labelling and showing.

    Parameters
    ----------
    count
        The most to keep.
    lowest
        The least score of any but the first.
    """
    if lowest is not None:
        count = min(count, max(1, int(np.count_nonzero(matches.boxes.scores >= lowest))))
    return Matches(matches.boxes[:count], matches.exemplars[:count], matches.flipped[:count])


@node
def name_exemplars(matches: Matches, model: Detector) -> Table:
    """A row for each detection, with its exemplar and that one's tags.

    After x0, y0, x1, y1, score and label come `exemplar`, the key of a training photo, then `exemplar_x0` to
    `exemplar_y1`, its box there, and `flipped`. Each tag has a column, which starts with `tag_` if its name is taken.
    A flipped match swaps the words left and right in its tags.
    """
    gallery, boxes = model.examples, matches.boxes
    sources = gallery.boxes.corners[matches.exemplars]
    columns = {
        **dict(zip(CORNERS, boxes.corners.T.astype(int), strict=True)),
        "score": boxes.scores,
        "label": boxes.labels,
        "exemplar": gallery.keys[matches.exemplars],
        **{f"exemplar_{name}": column for name, column in zip(CORNERS, sources.T, strict=True)},
        "flipped": matches.flipped,
    }
    for name, column in gallery.tags.items():
        pairs = zip(column[matches.exemplars].tolist(), matches.flipped, strict=True)
        values = [mirrored_text(text) if flipped else text for text, flipped in pairs]
        columns[f"tag_{name}" if name in columns else name] = np.array(values, str)
    return Table(columns)


@node
def transfer_masks(matches: Matches, model: Detector, image: Image) -> Labels:
    """Each detection's pixels hold its rank, from 1: its exemplar's mask, stretched over its box.

    An exemplar with no mask fills the box. Where detections overlap, the better one lies on top.
    """
    labels = np.zeros(image.shape[:2], np.int32)
    for row, (x0, y0, x1, y1) in reversed(list(enumerate(matches.boxes.corners.astype(int).tolist()))):
        mask = example_mask(model.examples[matches.exemplars[row]], (y1 - y0, x1 - x0), matches.flipped[row])
        labels[y0:y1, x0:x1][mask] = row + 1
    return labels


@node
def transfer_related(matches: Matches, model: Detector, image: Image) -> Boxes:
    """The objects of other classes that overlapped each exemplar, such as a rider, moved onto its detection.

    Each has its detection's score. They are cut to the image, and those that fall outside it are left out.
    """
    related = [model.examples[number].related for number in matches.exemplars]
    rows = np.arange(len(related)).repeat([len(some) for some in related])
    joined = join_boxes(related)
    corners = placed(joined.corners, matches.boxes.corners[rows], matches.flipped[rows])
    inside = (corners[:, 2:] > 0).all(axis=1) & (corners[:, :2] < image.shape[1::-1]).all(axis=1)
    return Boxes(scaled_corners(corners, image.shape, image.shape), matches.boxes.scores[rows], joined.labels)[inside]


@node
def draw_pairs(matches: Matches, model: Detector, image: Image) -> Image:
    """A row for each detection: its exemplar, mirrored if the match is, beside what was found. Masks are tinted.

    With no detections it is the image alone.
    """
    tiles = []
    for row, (x0, y0, x1, y1) in enumerate(matches.boxes.corners.astype(int).tolist()):
        example, flipped = model.examples[matches.exemplars[row]], matches.flipped[row]
        source = np.asarray(cv2.imdecode(np.frombuffer(example.jpeg, np.uint8), cv2.IMREAD_COLOR_RGB), np.uint8)
        captions = example.key + (" (mirrored)" if flipped else ""), f"{example.label} {matches.boxes.scores[row]:.2f}"
        for crop, caption in zip((source[:, ::-1] if flipped else source, image[y0:y1, x0:x1]), captions, strict=True):
            tile = fitted(np.ascontiguousarray(crop)).copy()
            if example.mask:
                mask = example_mask(example, tile.shape, flipped)
                tile[mask] = (2 * tile[mask].astype(int) + _TINT) // 3
            tiles.append(_captioned(tile, caption))
    tiles = tiles or [fitted(image)]
    return contact_sheet(tiles, max(tile.shape[0] for tile in tiles), max(tile.shape[1] for tile in tiles), 2)


def example_mask(example: Example, shape: tuple[int, ...], flipped: bool) -> NDArray[np.bool_]:
    """The example's mask over a box of this height and width. Without one it is the whole box."""
    if not example.mask:
        return np.ones(shape[:2], bool)
    small = np.asarray(cv2.imdecode(np.frombuffer(example.mask, np.uint8), cv2.IMREAD_GRAYSCALE), np.uint8)
    mask = resample(small * np.uint8(255), shape) > 127
    return mask[:, ::-1] if flipped else mask


def mirrored_text(text: str) -> str:
    """`Left` for `Right` and the reverse, also in `SideFaceLeft` and `front_left`, but not in `upright`."""
    return _SIDE.sub(lambda word: _OTHER_SIDE[word[0]], text)


def _captioned(tile: Image, caption: str) -> Image:
    side = max(tile.shape[:2])
    captioned = contact_sheet([tile], tile.shape[0], side, 1)
    captioned = np.concatenate([captioned, np.broadcast_to(captioned[:1], (14, *captioned.shape[1:]))])
    cv2.putText(captioned, caption, (6, len(captioned) - 5), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255,) * 3, 1, cv2.LINE_AA)
    return captioned
