"""The training set: every photo's features, and what is known about each of its objects."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Boxes, Image, Labels, Many, Table, node
from sightgraph_plugins.boxes import CORNERS, iou, join_boxes, known_classes, scaled_corners
from sightgraph_plugins.features import Pyramid
from sightgraph_plugins.image import resample, resize, to_jpeg

from ..search import Background, estimate_background, sampled_grids
from .basis import Basis, fit_basis
from .frames import relative
from .gallery import Example, Gallery
from .grids import Grids, stack_pyramids

_NOT_TAGS = {*CORNERS, "label", "score", "ignore", "difficult"}
_SAMPLED_PHOTOS, _SAMPLED_CELLS = 50, 400_000
_THUMBNAIL, _MASK = 160, 96  # The most pixels along a side.
_RELATED = 0.1  # The IoU above which an object of another class belongs with this one, as a rider with a bicycle.


@dataclass(frozen=True)
class TrainingPhoto:
    """`objects` are in shares of the photo's sides. `examples` has one entry for each that is not to be ignored."""

    pyramid: Pyramid
    objects: Boxes
    examples: tuple[Example, ...]


@dataclass(frozen=True)
class TrainingSet:
    """All training photos. Exemplars are numbered in the order of `examples`, which is by class.

    Attributes
    ----------
    objects, photos
        Every box of the wanted classes, in shares of its photo's sides, and the number of that photo.
    sources
        For each example, its row of `objects`.
    """

    basis: Basis
    grids: Grids
    background: Background
    objects: Boxes
    photos: NDArray[np.int64]
    examples: Gallery
    sources: NDArray[np.int64]

    def overlaps(self, label: str, boxes: NDArray[np.float32], photos: NDArray[Any]) -> NDArray[np.float32]:
        """Each box's highest IoU with an object of the class in its photo. `photos` must be in order."""
        best = np.zeros(len(boxes), np.float32)
        for row in np.flatnonzero(self.objects.labels == label):
            inside = slice(*np.searchsorted(photos, np.array([0, 1], photos.dtype) + int(self.photos[row])))
            best[inside] = np.maximum(best[inside], iou(self.objects.corners[row], boxes[inside])[0])
        return best


@node
def training_photo(
    image: Image, pyramid: Pyramid, boxes: Boxes, masks: Labels | None = None, tags: Table | None = None
) -> TrainingPhoto:
    """A photo's features and objects. Boxes are cut to the photo, and one with no pixel inside is left out.

    `masks` is 0 for the background, and can have a value for each object, for each class or for all. An object's
    mask is the value whose extent fits its box best. `tags` has a row for each object: it is matched by the columns
    x0, y0, x1 and y1, or without them by its order. A box with no label is of the class `object`.
    """
    height, width = image.shape[:2]
    if masks is not None and masks.shape != (height, width):
        raise ValueError(f"the masks are {masks.shape[1]}×{masks.shape[0]}, but the photo is {width}×{height}")
    limits = np.array([width, height] * 2, np.float32)
    corners, labels = boxes.corners.clip(0, limits), np.where(boxes.labels == "", "object", boxes.labels)
    inside = (corners[:, 2:] - corners[:, :2] >= 1).all(axis=1)
    whole, examples = scaled_corners(np.nan_to_num(corners), image.shape, image.shape).tolist(), []
    for row in np.flatnonzero(inside & ~boxes.ignore).tolist():
        x0, y0, x1, y1 = whole[row]
        near = np.flatnonzero(inside & (labels != labels[row]) & (iou(corners[row], corners)[0] > _RELATED))
        examples.append(
            Example(
                "",
                str(labels[row]),
                corners[row],
                to_jpeg(resize(image[y0:y1, x0:x1], longest=_THUMBNAIL)),
                b"" if masks is None else _mask(masks, x0, y0, x1, y1),
                Boxes(relative(corners[near], corners[row]), labels=labels[near]),
                {} if tags is None else _tags(tags, boxes, row),
            )
        )
    return TrainingPhoto(pyramid, Boxes(corners / limits, 1, labels, boxes.ignore)[inside], tuple(examples))


@node
def check_classes(truth: Many[Boxes], *, classes: list[str] | None = None) -> list[str] | None:
    """`classes`, once each is known to have a box. So a mistyped one stops the run before the photos are described."""
    labels = {label or "object" for boxes in truth.values() for label in boxes.labels[~boxes.ignore].tolist()}
    return list(known_classes(classes, labels)) if labels and classes is not None else classes


@node
def gather_training(
    photos: Many[TrainingPhoto],
    *,
    classes: list[str] | None = None,
    channels: Annotated[int, Field(ge=1)] = 16,
    flips: bool = True,
    most: Annotated[int, Field(ge=1)] = 2000,
) -> TrainingSet:
    """The photos' features in a few channels, their statistics, and the examples of the wanted classes.

    Parameters
    ----------
    classes
        The classes to learn. The default is all.
    channels
        How many principal components of a cell are kept.
    flips
        Also find mirror images, if the features say how they mirror.
    most
        The most exemplars of a class, spread evenly over the photos. Co-occurrence needs the square of this.
    """
    keys = list(photos)
    if not keys:
        raise ValueError("there are no training photos")
    basis = fit_basis([photos[key].pyramid for key in keys[:: -(-len(keys) // _SAMPLED_PHOTOS)]], channels, flips)
    found: list[Boxes] = []
    examples: list[Example] = []

    def pyramids() -> Iterator[Pyramid]:  # One walk, since the photos may lie on disk.
        for key, photo in photos.items():
            found.append(photo.objects)
            examples.extend(replace(example, key=key) for example in photo.examples)
            yield photo.pyramid

    grids = stack_pyramids(pyramids(), basis)
    objects = join_boxes(found)
    rows = np.flatnonzero(~objects.ignore)
    if not len(rows):
        raise ValueError("the training photos have no boxes to learn from")
    chosen = []
    for label in known_classes(classes, objects.labels[rows].tolist()):
        members = np.flatnonzero(objects.labels[rows] == label)
        chosen += members[np.linspace(0, len(members) - 1, min(most, len(members))).round().astype(int)].tolist()
    sampled = sampled_grids(grids.cells, grids.levels, _SAMPLED_CELLS)
    background = estimate_background(grid.astype(np.float32) for grid in sampled)
    numbers = np.arange(len(found)).repeat([len(boxes) for boxes in found])
    return TrainingSet(
        basis, grids, background, objects, numbers, Gallery.of([examples[n] for n in chosen]), rows[chosen]
    )


def _mask(masks: Labels, x0: int, y0: int, x1: int, y1: int) -> bytes:
    crop = masks[y0:y1, x0:x1]
    values, counts = np.unique(crop[crop > 0], return_counts=True)
    if not len(values):
        return b""
    # The object fills much of its box, and unlike its surroundings it does not go on beyond it.
    dx, dy = (x1 - x0) // 8 + 1, (y1 - y0) // 8 + 1
    around = masks[max(0, y0 - dy) : y1 + dy, max(0, x0 - dx) : x1 + dx]
    beyond = np.array([np.count_nonzero(around == value) for value in values]) - counts
    value = values[np.argmax(counts / (1 + 100 * beyond / crop.size))]
    small = resample((crop == value).astype(np.uint8), tuple(min(side, _MASK) for side in crop.shape), nearest=True)
    return cv2.imencode(".png", small)[1].tobytes()


def _tags(tags: Table, boxes: Boxes, row: int) -> dict[str, str]:
    if all(name in tags.columns for name in CORNERS):
        fits = iou(boxes.corners[row], np.column_stack([tags[name] for name in CORNERS]))[0]
        if fits.max(initial=0) < 0.5:
            return {}
        row = int(fits.argmax())
    elif len(tags) != len(boxes):
        raise ValueError(f"there are {len(tags)} rows of tags for {len(boxes)} boxes, and no x0, y0, x1, y1 to match")
    return {name: str(column[row]) for name, column in tags.columns.items() if name not in _NOT_TAGS}
