"""Choosing among boxes by what they hold."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from sightgraph import Boxes


def crowds(boxes: Boxes) -> NDArray[np.bool_]:
    """Whether each box is a crowd."""
    return np.zeros(len(boxes), np.bool_) if boxes.crowd is None else boxes.crowd


def known_classes(wanted: Sequence[str] | None, known: Iterable[str]) -> tuple[str, ...]:
    """The `wanted` classes, or all, in order of their names. An unknown one is refused."""
    names = sorted(set(known))
    if wanted is None:
        return tuple(names)
    if unknown := [name for name in wanted if name not in names]:
        raise ValueError(f"unknown class `{'`, `'.join(unknown)}`: the known classes are {', '.join(names)}")
    if not wanted:
        raise ValueError(f"`classes` is empty: the known classes are {', '.join(names)}")
    return tuple(name for name in names if name in wanted)
