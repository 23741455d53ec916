"""What is known about each training object, for its detections to take over."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sightgraph import Boxes
from sightgraph_plugins.boxes import join_boxes


@dataclass(frozen=True)
class Example:
    """One training object.

    Attributes
    ----------
    key, box
        Its photo, and its corners in that photo's pixels.
    jpeg, mask
        A small picture of the box, and a PNG of the object's mask over the box. `mask` is empty if there is none.
    related
        The overlapping objects of other classes, in units in which `box` runs from 0 to 1.
    """

    key: str
    label: str
    box: NDArray[np.float32]
    jpeg: bytes
    mask: bytes
    related: Boxes
    tags: dict[str, str]


@dataclass(frozen=True)
class Gallery:
    """Examples as a few arrays, which are much quicker to save, load and pass on than thousands of small values.

    Attributes
    ----------
    starts : (N + 1)×3 int64
        Where each example's part of `jpegs`, `masks` and `related` begins.
    tags
        A column for each tag, with empty text for an example that lacks it.
    """

    keys: NDArray[np.str_]
    boxes: Boxes
    jpegs: bytes
    masks: bytes
    related: Boxes
    starts: NDArray[np.int64]
    tags: dict[str, NDArray[np.str_]]

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Gallery":
        """The examples, in their order."""
        lengths = [(len(example.jpeg), len(example.mask), len(example.related)) for example in examples]
        names = sorted({name for example in examples for name in example.tags})
        return cls(
            np.array([example.key for example in examples]),
            Boxes([example.box for example in examples], labels=[example.label for example in examples]),
            b"".join(example.jpeg for example in examples),
            b"".join(example.mask for example in examples),
            join_boxes([example.related for example in examples]),
            np.cumsum([(0, 0, 0), *lengths], axis=0, dtype=np.int64),
            {name: np.array([example.tags.get(name, "") for example in examples]) for name in names},
        )

    def __len__(self) -> int:
        return len(self.keys)

    def __getitem__(self, number: int) -> Example:
        jpeg, mask, related = (slice(*bounds) for bounds in self.starts[number : number + 2].T.tolist())
        return Example(
            str(self.keys[number]),
            str(self.boxes.labels[number]),
            self.boxes.corners[number],
            self.jpegs[jpeg],
            self.masks[mask],
            self.related[related],
            {name: str(column[number]) for name, column in self.tags.items()},
        )
