"""The right view for each type."""

import base64
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from .._values.boxes import Boxes
from .._values.location import Location
from .._values.segments import Segments
from .._values.table import Table
from . import painting, tables
from .markup import Content, Html, counted, shortened, tag
from .painting import Photo
from .preview import Preview

TILE_SIDE = 180
BOXES_SHOWN = 300

_BEST_BOXES = 6
_TILES = 8
_MONTAGE_ROWS = 20
_CORNERS = ("x0", "y0", "x1", "y1")


class View(NamedTuple):
    """`size` is that of a picture."""

    body: Html
    note: str = ""
    size: tuple[int, int] | None = None


@dataclass(frozen=True)
class Viewer:
    """Shows values in their setting.

    Attributes
    ----------
    side : a picture has about as many pixels as a square of this side.
    rows : how much of a table is shown.
    photos : those that the value may lie on, the likeliest first.
    member : a small photo from a searched collection, by its key.
    """

    side: int = 400
    rows: int = 20
    previews: Sequence[Preview] = ()
    photos: Callable[[], Iterable[Photo]] = tuple
    member: Callable[[str], Photo | None] = lambda _: None

    def view(self, value: Any, total: int | None = None) -> View:
        """`total` is the number of rows, if `value` holds only the first. A view that fails says why."""
        try:
            preview = next((each for each in self.previews if isinstance(value, each.type)), None)
            return self._view(preview.show(value) if preview else value, total)
        except Exception as error:
            return remark(f"No preview: {type(error).__name__}: {error}")

    def _view(self, value: Any, total: int | None) -> View:
        match value:
            case np.ndarray() if value.size:
                return self._array(value)
            case Boxes():
                return self._boxes(value, total or len(value))
            case Segments():
                return self._segments(value)
            case Table():
                return self._table(value, total or len(value))
            case Location(latitude, longitude):
                north, east = "NS"[int(latitude < 0)], "EW"[int(longitude < 0)]
                return View(tag("p.value", f"{abs(latitude):.5f}° {north}, {abs(longitude):.5f}° {east}"))
        return View(tables.outline(value))

    def _array(self, array: NDArray[Any]) -> View:
        """Told by dtype and shape, which differ for all the built-in kinds."""
        size = "×".join(map(str, array.shape[1::-1]))
        match array.dtype.name, array.shape:
            case "uint8", (_, _, 3):
                return picture(painting.photo_of(array, self.side).small, size)
            case "bool", (_, _):
                return picture(self._regions(array), f"{np.count_nonzero(array) / array.size:.1%} of {size}")
            case "int32", (_, _):
                return picture(self._regions(array), f"labels {array.min()} to {array.max()}")
            case "float32", (_, _, 2):
                colors, longest = painting.flow_colors(array, self.side)
                return picture(colors, f"hue is direction; up to {longest:.1f} px")
            case "float64", (3, 3):
                rows = (tag("tr", (tag("td.number", tables.brief(cell)) for cell in row)) for row in array)
                return View(tag("div.scroll", tag("table", rows)))
            case "float32" | "float64" | "uint8" | "uint16", (_, _):
                colors, low, high = painting.heat(array, self.side)
                return picture(colors, f"{low:.3g} (dark) to {high:.3g} (light)")
        return View(tables.outline(array))

    def _regions(self, labels: NDArray[Any]) -> PIL.Image.Image:
        photo = next((photo for photo in self.photos() if photo.fits(labels.shape)), None)
        return painting.regions(labels, photo and painting.enlarged(photo, self.side), self.side)

    def _boxes(self, boxes: Boxes, total: int) -> View:
        ranked = len(boxes) > 1 and boxes.scores.min() < boxes.scores.max()
        shown = boxes[: _BEST_BOXES if ranked else BOXES_SHOWN]
        extent = np.nan_to_num(boxes.corners[:, 2:], posinf=0).max(axis=0, initial=1).tolist()
        photo = next(iter(self.photos()), None) or painting.blank(extent[0], extent[1], self.side)
        names = shown.labels.tolist()
        classes = list(dict.fromkeys(names))
        colors = [classes.index(name) if name else index * ranked for index, name in enumerate(names)]
        captions = []
        for index in reversed(range(min(len(shown), 3 * _BEST_BOXES))):
            if names[index]:
                left, top = np.clip(shown.corners[index, :2] / (photo.width, photo.height), 0, 0.93)
                text = shortened(names[index], 60) + (f" {shown.scores[index]:.2f}" if ranked else "")
                style = f"left:{left:.1%};top:{top:.1%};background:rgb{painting.color(colors[index])}"
                captions.append(tag("span.label", text, style=style))
        drawn = painting.outlined(painting.enlarged(photo, self.side), shown.corners, colors)
        return picture(drawn, _part(len(shown), total, "box", "boxes"), captions)

    def _segments(self, segments: Segments) -> View:
        """A montage with a row for each category, if they come from a collection; otherwise over their photo."""
        if not len(segments):
            return remark("No segments")
        if len(set(segments.keys.tolist())) == 1:
            best = min(len(segments), _BEST_BOXES)
            labels = np.zeros(segments.shapes[0], np.int32)
            for index in reversed(range(best)):
                labels[segments.mask(index)] = index + 1
            return picture(self._regions(labels), _part(best, len(segments), "segment"))
        rows, shown = [], 0
        for category in np.unique(segments.categories)[: min(_MONTAGE_ROWS, self.rows // 4)].tolist():
            members = np.flatnonzero(segments.categories == category)
            members = members[np.argsort(-segments.scores[members], kind="stable")[:_TILES]]
            tiles = []
            for index, key in zip(members.tolist(), segments.keys[members].tolist(), strict=True):
                lit = painting.regions(segments.mask(index), self.member(key), TILE_SIDE, tinted=False)
                tiles.append(_tile(lit, key))
            rows.append((tag("p.note", f"category {category}"), tag("div.tiles", tiles)))
            shown += len(tiles)
        return View(tag("div", rows), _part(shown, len(segments), "segment"))

    def _table(self, table: Table, total: int) -> View:
        note = _part(min(len(table), self.rows), total, "row")
        if len(table.columns) > tables.COLUMNS_SHOWN:
            note += ", " + _part(tables.COLUMNS_SHOWN, len(table.columns), "column")
        tiles = list(islice(self._matches(table[: 4 * _TILES]), _TILES)) if "key" in table.columns else []
        grid = tables.grid(table, self.rows)
        return View(tag("div.matches", tag("div.tiles", tiles), grid) if tiles else grid, note)

    def _matches(self, table: Table) -> Iterable[Html]:
        """The photos that the column `key` names, each with its box if it has one."""
        boxed = all(name in table.columns and table[name].dtype.kind in "iuf" for name in _CORNERS)
        for row, key in enumerate(map(str, table["key"].tolist())):
            if photo := self.member(key):
                corners = np.array([[table[name][row] for name in _CORNERS]]) if boxed else np.empty((0, 4))
                yield _tile(painting.outlined(photo, corners, [0] * boxed), f"{row + 1}. {key}")


def picture(pixels: PIL.Image.Image, note: str, over: Content = None) -> View:
    return embedded(painting.jpeg(pixels), "image/jpeg", pixels.size, note, over)


def embedded(data: bytes, media_type: str, size: tuple[int, int], note: str, over: Content = None) -> View:
    """A picture from the bytes of a file that browsers can show."""
    image = tag("img", src=_address(data, media_type), width=size[0], height=size[1], alt=note)
    return View(tag("div.picture.tiny" if max(size) < 100 else "div.picture", image, over), note, size)


def remark(text: str) -> View:
    return View(tag("p.value.note", shortened(text, 300)))


def figure(title: Content, view: View, doc: Content = None) -> Html:
    caption = tag("figcaption", tag("b", title), " ", tag("span.note", view.note), doc and tag("p", doc))
    if not view.size:
        return tag("figure.wide" if 'class="tiles"' in view.body else "figure.text", view.body, caption)
    width, height = view.size
    return tag("figure", view.body, caption, style=f"--ratio:{width / height:.3f};--width:{width}px")


def _tile(pixels: PIL.Image.Image, caption: str) -> Html:
    return tag("div.tile", picture(pixels, caption).body, tag("span.note", caption, title=caption))


def _address(data: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _part(shown: int, total: int, noun: str, plural: str = "") -> str:
    return (f"first {shown:,} of " if shown < total else "") + counted(total, noun, plural)
