"""Which result goes with which ground truth."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from sightgraph import Boxes


class PairedBoxes(NamedTuple):
    """`found` has the result, or None, for each photo of the ground truth. With `by_id`, its labels are COCO ids."""

    found: Iterator[Boxes | None]
    by_id: bool
    without_truth: int


def partners_by_key(name: str, results: Collection[str], wanted: Collection[str]) -> dict[str, str]:
    """The key in `results` of each of `wanted` that has one, whether an accent is one character or two."""
    spelt = {normalize("NFC", key): key for key in results if key not in wanted}
    found = {key: key if key in results else spelt.get(normalize("NFC", key)) for key in wanted}
    partners = {key: partner for key, partner in found.items() if partner is not None}
    if results and wanted and not partners:
        raise ValueError(
            f"`{name}` has no key in common with what it is scored against: "
            f"one has `{next(iter(results))}`, and the other `{next(iter(wanted))}`"
        )
    return partners


def paired_boxes(name: str, results: Mapping[str, Boxes | None], truth: Mapping[str, Boxes]) -> PairedBoxes:
    """A COCO list of results pairs by `image_id`, and may name no other image. Any other results pair by key."""
    listed = {key: image for key, boxes in results.items() if (image := _listed_id(boxes)) is not None}
    ids = {key: image for key, boxes in truth.items() if (image := image_id(boxes)) is not None} if listed else {}
    # `coco_results` without a reference gives keys as ids, and always as text.
    has_keys = all(isinstance(image, str) and image in truth for image in listed.values())
    by_id = bool(ids) and (not has_keys or set(listed.values()) <= set(ids.values()))
    if by_id:
        keys = {str(image): key for key, image in listed.items()}
        if len(keys) < len(listed) or len(set(map(str, ids.values()))) < len(ids):
            raise ValueError(f"several COCO files use the same image ids: give one as `truth`, and one as `{name}`")
        partners = {key: keys[str(image)] for key, image in ids.items() if str(image) in keys}
    else:
        partners = partners_by_key(name, results, truth)
    if strangers := listed.keys() - partners.values():
        raise ValueError(f"`{name}` has `image_id` {listed[min(strangers)]!r}, which the ground truth lacks")
    found = (_finite(key, results[partners[key]]) if key in partners else None for key in truth)
    return PairedBoxes(found, by_id, len(results) - len(partners))


def image_id(boxes: Boxes) -> int | str | None:
    """Its id, if it was read from a COCO file."""
    return None if boxes.source is None else boxes.source.image_id


def _listed_id(boxes: Boxes | None) -> int | str | None:
    return image_id(boxes) if boxes is not None and boxes.source and boxes.source.categories is None else None


def _finite(key: str, boxes: Boxes | None) -> Boxes | None:
    if boxes is not None and not (np.isfinite(boxes.corners).all() and np.isfinite(boxes.scores).all()):
        raise ValueError(f"`{key}` has a box or a score that is not finite")
    return boxes
