"""Small pictures of arrays. Each is shrunk first, so the cost does not depend on the array's size."""

import io
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
import PIL.ImageDraw
from numpy.typing import NDArray

from .._formats import pictures
from .._values.arrays import Flow, Image, Labels, Map, Mask

_PALETTE = np.array(
    [
        *((255, 196, 0), (0, 200, 255), (255, 92, 138), (88, 220, 108), (178, 132, 255), (255, 138, 48)),
        *((40, 224, 200), (240, 120, 240), (190, 225, 60), (110, 155, 255), (255, 110, 90)),
    ],
    np.uint8,
)
_HEAT = np.array([(8, 6, 30), (80, 18, 123), (182, 54, 121), (251, 136, 97), (252, 253, 191)])  # Ever lighter.
_UNKNOWN_FLOW = 1e9  # As in Middlebury's files.
_NEAREST, _SMOOTH = PIL.Image.Resampling.NEAREST, PIL.Image.Resampling.HAMMING


class Photo(NamedTuple):
    """A small copy, and the size of the original."""

    small: PIL.Image.Image
    width: int
    height: int


def photo_of(pixels: Image | Map, side: int) -> Photo:
    """Grey values are stretched, since a 16-bit file seldom fills its range."""
    sparse = _sparse(pixels, 2 * side)
    picture = PIL.Image.fromarray(_stretched(sparse)[0] if pixels.ndim == 2 else sparse).convert("RGB")
    return Photo(picture.resize(_size(pixels.shape, side), _SMOOTH), pixels.shape[1], pixels.shape[0])


def read_photo(data: bytes, side: int, grey: bool = False) -> Photo:
    """Upright, as a graph reads it. A JPEG is decoded at a fraction of its size."""
    with pictures.opened(data) as picture:
        width, height = picture.size
        if picture.draft(None, _size((height, width), side)) is None:
            return photo_of(pictures.read_map(data) if grey else pictures.from_pillow(picture), side)
        pixels = pictures.from_pillow(picture)
        turned = pixels.shape[1::-1] != picture.size
    return Photo(photo_of(pixels, side).small, *((height, width) if turned else (width, height)))


def blank(width: float, height: float, side: int) -> Photo:
    shape = (max(1, round(height)), max(1, round(width)))
    return Photo(PIL.Image.new("RGB", _size(shape, side), (44, 48, 56)), shape[1], shape[0])


def color(index: int) -> tuple[int, ...]:
    return tuple(_PALETTE[index % len(_PALETTE)].tolist())


def heat(values: Map, side: int) -> tuple[PIL.Image.Image, float, float]:
    """The picture, and the values at its darkest and its lightest."""
    levels, low, high = _stretched(_sparse(values, 2 * side))
    picture = PIL.Image.fromarray(levels).resize(_size(values.shape, side), _SMOOTH)
    ramp = [np.interp(np.arange(256), np.linspace(0, 255, len(_HEAT)), channel) for channel in _HEAT.T]
    picture.putpalette(np.stack(ramp, axis=1).astype(np.uint8).tobytes())
    return picture.convert("RGB"), low, high


def flow_colors(flow: Flow, side: int) -> tuple[PIL.Image.Image, float]:
    """Hue is direction and saturation is length; unknown flow is black. Also gives the fully saturated length."""
    dx, dy = np.moveaxis(_sparse(flow, side), 2, 0)
    known = (np.abs(dx) < _UNKNOWN_FLOW) & (np.abs(dy) < _UNKNOWN_FLOW)
    dx, dy = np.where(known, dx, 0), np.where(known, dy, 0)
    length = np.hypot(dx, dy)
    longest = float(length.max())
    channels = (np.arctan2(dy, dx) / (2 * np.pi) % 1, length / (longest or 1), known)
    layers = [PIL.Image.fromarray((channel * 255.0).astype(np.uint8)) for channel in channels]
    return PIL.Image.merge("HSV", layers).convert("RGB"), longest


def planes(channels: Image, side: int) -> PIL.Image.Image:
    """Each channel in grey, side by side."""
    strip = np.hstack(tuple(np.moveaxis(_sparse(channels, side), 2, 0)))
    return shrunk(PIL.Image.fromarray(strip), side).convert("RGB")


def numbered(labels: Labels | Mask, side: int) -> PIL.Image.Image:
    """A small copy in 8 bits, in which each label keeps its colour and 0 stays the background."""
    sparse = PIL.Image.fromarray(_sparse(labels, 2 * side).astype(np.int32))
    small = np.asarray(sparse.resize(_size(labels.shape, side), _NEAREST))
    numbers = 255 // len(_PALETTE) * len(_PALETTE)
    return PIL.Image.fromarray(np.where(small, (small - 1) % numbers + 1, 0).astype(np.uint8))


def regions(numbers: PIL.Image.Image, photo: Photo | None, tinted: bool = True) -> PIL.Image.Image:
    """Each `numbered` region tinted and outlined. Label 0 is the background, and is dimmed instead."""
    small = np.asarray(numbers.resize(photo.small.size, _NEAREST) if photo else numbers)
    tints = PIL.Image.fromarray(np.where(small, (small - 1) % len(_PALETTE) + 1, 0).astype(np.uint8))
    tints.putpalette(bytes(3) + _PALETTE.tobytes())
    picture = PIL.Image.blend(photo.small, tints.convert("RGB"), 0.42) if photo else tints.convert("RGB")
    if photo and not tinted:
        picture = photo.small.point(lambda level: level // 3)
        picture.paste(photo.small, mask=PIL.Image.fromarray(small != 0))
    edges = np.zeros(small.shape, bool)
    edges[1:] = small[1:] != small[:-1]
    edges[:, 1:] |= small[:, 1:] != small[:, :-1]
    if edges.mean() < 0.25:  # Outlines would hide regions that are only specks.
        picture.paste((255, 255, 255), mask=PIL.Image.fromarray(edges))
    return picture


def outlined(photo: Photo, corners: NDArray[Any], colors: list[int]) -> PIL.Image.Image:
    """The first box is drawn last, so that it lies on top."""
    picture = photo.small.copy()
    draw = PIL.ImageDraw.Draw(picture)
    limits = np.array(picture.size * 2) - 1
    scaled = np.clip(np.nan_to_num(corners * np.tile(np.divide(picture.size, photo[1:]), 2)), 0, limits)
    width = max(2, round(max(picture.size) / 170)) if len(corners) < 30 else 1
    for (x0, y0, x1, y1), index in reversed(list(zip(scaled.tolist(), colors, strict=True))):
        draw.rectangle((x0, y0, max(x0, x1), max(y0, y1)), outline=color(index), width=width)
    return picture


def shrunk(picture: PIL.Image.Image, side: int) -> PIL.Image.Image:
    size = _size(picture.size[::-1], side)
    return picture if size[0] >= picture.width - 1 else picture.resize(size, _SMOOTH)


def enlarged(photo: Photo, side: int) -> Photo:
    """A tiny photo made large enough to draw on."""
    scale = side // max(photo.small.size)
    size = (photo.small.width * scale, photo.small.height * scale)
    return photo._replace(small=photo.small.resize(size, _NEAREST)) if scale > 2 else photo


def jpeg(picture: PIL.Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=80, subsampling=0)  # Full colour, or thin outlines would smear.
    return buffer.getvalue()


def _size(shape: tuple[int, ...], side: int) -> tuple[int, int]:
    """At most the area of a square of this side, so that a long strip of panels stays legible."""
    height, width = shape[:2]
    scale = min(1, side / (height * width) ** 0.5, 3 * side / max(height, width))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _sparse(array: NDArray[Any], side: int) -> NDArray[Any]:
    step = max(1, round(array.shape[1] / _size(array.shape, side)[0]))
    return array[::step, ::step]


def _stretched(values: NDArray[Any]) -> tuple[NDArray[np.uint8], float, float]:
    finite = np.isfinite(values)
    known = values if finite.all() else values[finite]
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
    levels = (np.where(finite, values, low).astype(np.float64) - low) * (255 / ((high - low) or 1))
    return levels.astype(np.uint8), low, high
