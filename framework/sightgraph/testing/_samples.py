"""Made-up values of the built-in types, and the same values at other sizes."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from .._values.arrays import ArrayKind, Image
from .._values.boxes import Boxes
from .._values.many import Many
from .._values.porttype import PortType
from .._values.segments import Segments
from .._values.table import Table

Shape: TypeAlias = tuple[int, int]

ODD_SHAPES: tuple[Shape, ...] = ((1, 1), (2, 3), (1, 61), (83, 2), (37, 53))

_HEIGHT, _WIDTH = 72, 96
_CORNERS = ((8, 10, 44, 40), (52, 24, 88, 64), (16, 48, 36, 66))


def sample_image(seed: int = 0) -> Image:
    """A grainy picture of 72×96, with three rectangles on a ground. `seed` picks the colours."""
    random = np.random.default_rng(seed)
    colors = random.integers(0, 216, (len(_CORNERS) + 1, 3), np.uint8)
    image: Image = colors[_labels()] + random.integers(0, 40, (_HEIGHT, _WIDTH, 3), np.uint8)
    return image


def _labels() -> Any:
    labels = np.zeros((_HEIGHT, _WIDTH), np.int32)
    for number, (x0, y0, x1, y1) in enumerate(_CORNERS, 1):
        labels[y0:y1, x0:x1] = number
    return labels


_MAKERS: dict[object, Callable[[int], Any]] = {
    "Image": sample_image,
    "Channels": sample_image,
    "Map": lambda seed: (sample_image(seed).mean(axis=2) / 255).astype(np.float32),
    "Mask": lambda _: _labels() > 0,
    "Labels": lambda _: _labels(),
    "Flow": lambda seed: sample_image(seed)[..., :2].astype(np.float32) / 32 - 4,
    "Homography": lambda _: np.array([[1, 0.05, 2], [-0.05, 1, 3], [0, 0, 1]]),
    Boxes: lambda _: Boxes(_CORNERS, [0.9, 0.6, 0.3], ["a", "b", "a"]),
    Segments: lambda _: Segments.from_masks((_labels() == n for n in (1, 2, 3)), scores=[0.9, 0.6, 0.3]),
    Table: lambda _: Table({"label": [1, 2, 3], "x": [26.0, 70.0, 26.0], "y": [25.0, 44.0, 57.0]}),
}


def sample(type: PortType, seed: int) -> Any:
    """None unless the type is a built-in one."""
    for option in type.options:
        if make := _MAKERS.get(option.name if isinstance(option, ArrayKind) else option):
            return Many({key: make(seed + n) for n, key in enumerate("abc")}) if type.many else make(seed)
    return None


def has_pixels(value: Any, type: PortType) -> bool:
    if type.many:
        return isinstance(value, Mapping) and any(has_pixels(member, type.member) for member in value.values())
    kinds = [option for option in type.options if isinstance(option, ArrayKind) and option.shape[0] is None]
    return isinstance(value, np.ndarray) and any(len(kind.shape) == value.ndim for kind in kinds)


def is_built_in(value: Any, type: PortType) -> bool:
    if isinstance(value, Many):
        return all(is_built_in(member, type.member) for member in value.values())
    if isinstance(value, np.ndarray):
        return any(isinstance(option, ArrayKind) for option in type.options)
    return value is None or isinstance(value, Boxes | Segments | Table)


def resized(values: Mapping[str, Any], types: Mapping[str, PortType], shape: Shape) -> dict[str, Any]:
    """`values` with all their pixels resampled to `shape`. Boxes follow the first image."""
    images = [value for name, value in values.items() if has_pixels(value, types[name])]
    first = images[0] if isinstance(images[0], np.ndarray) else next(iter(images[0].values()))
    stretch = np.tile(np.divide(shape, first.shape[:2])[::-1], 2)

    def resampled(pixels: Any) -> Any:
        return pixels[np.ix_(*(np.arange(new) * old // new for old, new in zip(pixels.shape, shape, strict=False)))]

    def fitted(value: Any, type: PortType) -> Any:
        if type.many and isinstance(value, Many):
            members = {key: fitted(member, type.member) for key, member in value.items()}
            return Many(members, {key: value.coordinates(key) for key in value})
        if has_pixels(value, type):
            return resampled(value)
        if isinstance(value, Segments):
            masks = (resampled(value.mask(row)) for row in range(len(value)))
            return Segments.from_masks(masks, scores=value.scores, categories=value.categories, keys=value.keys)
        return replace(value, corners=value.corners * stretch) if isinstance(value, Boxes) else value

    return {name: fitted(value, types[name]) for name, value in values.items()}
