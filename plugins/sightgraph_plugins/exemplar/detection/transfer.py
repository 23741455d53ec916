"""Carrying what is known about an exemplar over to its detections."""

import re
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Boxes, Image, Labels, Table, node
from sightgraph_plugins.boxes import CORNERS, join_boxes, scaled_corners
from sightgraph_plugins.image import (
    blur,
    resample,
    resample_mask,
    resize,
)

from .detecting import Detector, Matches
from .frames import placed
from .gallery import Example

_SIDE = re.compile(r"(?<![A-Za-z])(?:left|right|LEFT|RIGHT)(?![A-Za-z])|(?:Left|Right)(?![a-z])")
_OTHER_SIDE = {"left": "right", "right": "left", "Left": "Right", "Right": "Left", "LEFT": "RIGHT", "RIGHT": "LEFT"}
_REFINED = 200  # The most pixels along a side at which a mask is refined.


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
def transfer_masks(matches: Matches, model: Detector, image: Image, *, refine: bool = True) -> Labels:
    """Each detection's pixels hold its rank, from 1: its exemplar's mask, stretched over its box.

    An exemplar with no mask fills the box. Where detections overlap, the better one lies on top.

    Parameters
    ----------
    refine
        Let the image's colours move the outline of each mask. This is not in the paper.
    """
    labels = np.zeros(image.shape[:2], np.int32)
    for row, (x0, y0, x1, y1) in reversed(list(enumerate(matches.boxes.corners.astype(int).tolist()))):
        labels[y0:y1, x0:x1][detection_mask(matches, row, model, image, refine)] = row + 1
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
    inside = np.flatnonzero(((corners[:, 2:] > 0) & (corners[:, :2] < image.shape[1::-1])).all(axis=1))
    return Boxes(scaled_corners(corners, image.shape, image.shape), matches.boxes.scores[rows], joined.labels)[inside]


def detection_mask(matches: Matches, row: int, model: Detector, image: Image, refine: bool) -> NDArray[np.bool_]:
    """The mask of one detection, over its box."""
    x0, y0, x1, y1 = matches.boxes.corners[row].astype(int).tolist()
    example, flipped = model.examples[matches.exemplars[row]], matches.flipped[row]
    if not (refine and example.mask):
        return example_mask(example, (y1 - y0, x1 - x0), flipped)
    reach = int(0.2 * np.sqrt((x1 - x0) * (y1 - y0)))
    left, top = max(0, x0 - reach), max(0, y0 - reach)
    around = image[top : y1 + reach, left : x1 + reach]
    small = resize(around, longest=_REFINED)
    box = np.array([[x0 - left, y0 - top, x1 - left, y1 - top]])
    [(u0, v0, u1, v1)] = scaled_corners(box, around.shape, small.shape).tolist()
    guess = np.zeros(small.shape[:2], np.float32)
    guess[v0:v1, u0:u1] = example_mask(example, (v1 - v0, u1 - u0), flipped)
    chances = _by_colour(small, guess, np.sqrt((u1 - u0) * (v1 - v0)))[v0:v1, u0:u1]
    if chances.max() <= 0.5:  # Colour says nothing, and blurring has worn a thin shape away.
        chances = guess[v0:v1, u0:u1]
    return resample(chances, (y1 - y0, x1 - x0)) > 0.5


def example_mask(example: Example, shape: tuple[int, ...], flipped: bool) -> NDArray[np.bool_]:
    """The example's mask over a box of this height and width. Without one it is the whole box."""
    if not example.mask:
        return np.ones(shape[:2], bool)
    stored = np.asarray(cv2.imdecode(np.frombuffer(example.mask, np.uint8), cv2.IMREAD_GRAYSCALE))
    mask = resample_mask(stored > 0, shape)
    return mask[:, ::-1] if flipped else mask


def mirrored_text(text: str) -> str:
    """`Left` for `Right` and the reverse, also in `SideFaceLeft` and `front_left`, but not in `upright`."""
    return _SIDE.sub(lambda word: _OTHER_SIDE[word[0]], text)


def _by_colour(pixels: Image, guess: NDArray[np.float32], size: float) -> NDArray[np.float32]:
    """The chance that each pixel is the object: a blurred `guess` is the prior, and two histograms are learnt by EM."""
    colours = (pixels // 32) @ np.array([64, 8, 1])
    totals = np.bincount(colours.ravel(), minlength=512)
    chances = prior = blur(guess, 0.1 * size).clip(0.02, 0.98)
    for _ in range(3):
        inside = np.bincount(colours.ravel(), chances.ravel(), 512) + 1
        outside = totals + 2 - inside
        support = prior * (inside / outside * outside.sum() / inside.sum())[colours]
        chances = blur((support / (support + 1 - prior)).astype(np.float32), 0.02 * size)
    return chances
