"""All that a view needs of a large value, in a form that can leave a worker and be cached as text."""

import base64
import io
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import PIL.Image

from .._values.table import Table
from . import painting, tables
from .painting import Photo

# A `photo` is what results are drawn on, so a map is grey. `channels` have the arrays of an image, but are not RGB.
Look: TypeAlias = Literal["value", "photo", "channels"]


class Detail(NamedTuple):
    """A picture has about as many pixels as a square of this side, and a table shows this many rows."""

    side: int
    rows: int


class Miniature(NamedTuple):
    """`text` is a JPEG in base64, the same of a PNG of region numbers, or a table's HTML.

    `size` is the width and height of that picture, and `full_size` those of the value.
    """

    kind: Literal["picture", "regions", "table"]
    text: str
    note: str
    size: tuple[int, int] = (0, 0)
    full_size: tuple[int, int] = (0, 0)

    def opened(self) -> PIL.Image.Image:
        picture = PIL.Image.open(io.BytesIO(base64.b64decode(self.text)))
        picture.load()
        return picture


def miniature(value: Any, detail: Detail, look: Look = "value") -> Miniature | None:
    """None if the value is neither a table nor an array that has a picture, which its dtype and shape tell."""
    if isinstance(value, Table):
        return Miniature("table", tables.grid(value, detail.rows), tables.extent(value, detail.rows, len(value)))
    if not (isinstance(value, np.ndarray) and value.ndim >= 2 and value.size):
        return None
    side, size = detail.side, (value.shape[1], value.shape[0])
    sides = "{}×{}".format(*size)
    match value.dtype.name, value.shape:
        case "uint8", (_, _, 3) if look == "channels":
            return _picture(painting.planes(value, side), f"the 3 channels of {sides}, side by side", size)
        case "uint8", (_, _, 3):
            return of_photo(painting.photo_of(value, side))
        case "float32", (_, _) if look == "photo":
            return of_photo(painting.photo_of(value, side))
        case _ if look == "photo":
            return None
        case "bool", (_, _):
            return _regions(value, side, f"{np.count_nonzero(value) / value.size:.1%} of {sides}")
        case "int32", (_, _):
            return _regions(value, side, f"labels {value.min()} to {value.max()}")
        case "float32", (_, _, 2):
            colors, longest = painting.flow_colors(value, side)
            return _picture(colors, f"hue is direction; up to {longest:.1f} px", size)
        case "float64", (3, 3):
            return None
        case "float32" | "float64" | "uint8" | "uint16", (_, _):
            colors, low, high = painting.heat(value, side)
            return _picture(colors, f"{low:.3g} (dark) to {high:.3g} (light)", size)
    return None


def of_photo(photo: Photo) -> Miniature:
    return _picture(photo.small, f"{photo.width}×{photo.height}", (photo.width, photo.height))


def as_photo(kept: Miniature, side: int) -> Photo:
    return Photo(painting.shrunk(kept.opened(), side), *kept.full_size)


def at_most(kept: Miniature, side: int) -> Miniature:
    """A picture, made smaller if it is well over this side."""
    if kept.size[0] * kept.size[1] <= 1.2 * side**2:
        return kept
    return _picture(painting.shrunk(kept.opened(), side), kept.note, kept.full_size)


def _picture(pixels: PIL.Image.Image, note: str, full_size: tuple[int, int]) -> Miniature:
    return Miniature("picture", base64.b64encode(painting.jpeg(pixels)).decode(), note, pixels.size, full_size)


def _regions(labels: Any, side: int, note: str) -> Miniature:
    small, buffer = painting.numbered(labels, side), io.BytesIO()
    small.save(buffer, "PNG", compress_level=1)
    return Miniature("regions", base64.b64encode(buffer.getvalue()).decode(), note, small.size, labels.shape[::-1])
