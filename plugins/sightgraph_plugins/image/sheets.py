"""Small pictures side by side, and the lettering on them."""

from collections.abc import Sequence

import cv2
import numpy as np

from sightgraph import Image

from .geometry import resample, shape_at

TILE = 200
_GAP, _CAPTION, _BACKDROP, _INK = 6, 16, 32, (230, 230, 230)
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.45


def fitted(image: Image, side: int = TILE) -> Image:
    """The image in the same proportions, shrunk or enlarged so that its longer side is `side`."""
    return resample(image, shape_at(image.shape, side))


def contact_sheet(
    tiles: Sequence[Image], height: int, width: int, per_row: int, captions: Sequence[str | list[str]] = ()
) -> Image:
    """The tiles in rows, each in the middle of a space of `height` and `width`, with any caption under it.

    A caption is one line, or a list of them.
    """
    lines = [[caption] if isinstance(caption, str) else caption for caption in captions]
    rows, columns = -(-len(tiles) // per_row), min(per_row, len(tiles))
    down, across = height + _GAP + _CAPTION * max(map(len, lines), default=0), width + _GAP
    sheet = np.full((rows * down + _GAP, columns * across + _GAP, 3), _BACKDROP, np.uint8)
    for number, tile in enumerate(tiles):
        top, left = _GAP + number // per_row * down, _GAP + number % per_row * across
        y, x = top + (height - tile.shape[0]) // 2, left + (width - tile.shape[1]) // 2
        sheet[y : y + tile.shape[0], x : x + tile.shape[1]] = tile
        for place, line in enumerate(lines[number] if lines else (), 1):
            caption = _shortened(line, width)
            corner = left + (width - text_size(caption)[0]) // 2, y + tile.shape[0] + place * _CAPTION - 2
            write_text(sheet, caption, corner, _INK)
    return sheet


def footnoted(sheet: Image, note: str) -> Image:
    """The sheet with a line of text below it."""
    strip = np.full((_CAPTION + _GAP, sheet.shape[1], 3), _BACKDROP, np.uint8)
    write_text(strip, note, (_GAP, _CAPTION - 2), _INK)
    return np.vstack([sheet, strip])


def text_size(text: str) -> tuple[int, int]:
    """The width of a line of text, and its height above the baseline."""
    (width, height), _ = cv2.getTextSize(printable(text), _FONT, _FONT_SCALE, 1)
    return width, height


def write_text(picture: Image, text: str, corner: tuple[int, int], color: tuple[int, int, int]) -> None:
    """Writes on the picture. `corner` is the x and y of the left end of the baseline."""
    cv2.putText(picture, printable(text), corner, _FONT, _FONT_SCALE, color, 1, cv2.LINE_AA)


def printable(text: str) -> str:
    """A file's name may hold line breaks, or bytes that are not UTF-8 and that fonts cannot take."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def _shortened(text: str, width: int) -> str:
    """The end is kept, since that is where the keys of one folder differ."""
    shown = text
    while text and text_size(shown)[0] > width:
        text = text[1:]
        shown = f"..{text}"
    return shown
