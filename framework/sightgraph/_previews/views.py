"""The right view for each type."""

import base64
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import PIL.Image

from .._values.boxes import Boxes
from .._values.location import Location
from .._values.segments import Segments
from .._values.table import Table
from . import painting, tables
from .markup import Content, Html, part_of, prose, shortened, tag
from .miniatures import Detail, Look, Miniature, at_most, miniature
from .painting import Photo
from .preview import Preview

TILE_SIDE = 180
BOXES_SHOWN = 300
NOTEBOOK = Detail(400, 20)

_BEST_BOXES = 6
_TILES = 8
_MONTAGE_ROWS = 20
_CORNERS = ("x0", "y0", "x1", "y1")

Photos: TypeAlias = Sequence[Photo] | str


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
    photos : the images that the value may have been found in, the likeliest first, or why none is known.
    member : the same for a key of a searched collection, and empty for any other key. It gives the input photo,
        unless it is told that something is to be drawn on it.
    key : the item that the value belongs to.
    sorts : whether the page has a script, to sort tables.
    """

    detail: Detail = NOTEBOOK
    previews: Sequence[Preview] = ()
    photos: Callable[[], Photos] = lambda: "a value alone does not know its image"
    member: Callable[[str, bool], Photos] = lambda *_: ()
    look: Look = "value"
    key: str = ""
    sorts: bool = True

    def view(self, value: Any, total: int | None = None, kept: Miniature | None = None) -> View:
        """A view that fails says why.

        `total` is the number of rows, if `value` holds only the first. `kept` was made from all of such a table.
        """
        try:
            preview = next((each for each in self.previews if isinstance(value, each.type)), None)
            return self._view(preview.show(value) if preview else value, total, kept)
        except Exception as error:
            return remark(f"No preview: {type(error).__name__}: {error}")

    def _view(self, value: Any, total: int | None, kept: Miniature | None) -> View:
        match value:
            case Miniature("regions"):
                photo, why = _chosen(self.photos(), value.full_size)
                drawn = painting.regions(value.opened(), photo and painting.enlarged(photo, self.detail.side))
                return picture(drawn, value.note + why)
            case Miniature():
                fitted = at_most(value, self.detail.side)
                return embedded(fitted.text, "image/jpeg", fitted.size, fitted.note)
            case np.ndarray() if small := miniature(value, self.detail, self.look):
                return self._view(small, None, None)
            case np.ndarray(shape=(3, 3)):
                rows = (tag("tr", (tag("td.number", tables.brief(cell)) for cell in row)) for row in value)
                return View(tag("div.scroll", tag("table", rows)))
            case Boxes():
                return self._boxes(value, total or len(value))
            case Segments():
                return self._segments(value)
            case Table():
                return self._table(value, total or len(value), kept)
            case Location(latitude, longitude):
                north, east = "NS"[int(latitude < 0)], "EW"[int(longitude < 0)]
                return View(tag("p.value", f"{abs(latitude):.5f}° {north}, {abs(longitude):.5f}° {east}"))
        return View(tables.outline(value))

    def _boxes(self, boxes: Boxes, total: int) -> View:
        ranked = len(boxes) > 1 and boxes.scores.min() < boxes.scores.max()
        shown = boxes[: _BEST_BOXES if ranked else BOXES_SHOWN]
        extent = np.nan_to_num(boxes.corners[:, 2:], posinf=0).max(axis=0, initial=1).tolist()
        photo, why = _chosen(self.photos())
        photo = photo or painting.blank(extent[0], extent[1], self.detail.side)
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
        drawn = painting.outlined(painting.enlarged(photo, self.detail.side), shown.corners, colors)
        return picture(drawn, part_of(len(shown), total, "box", "boxes") + why, captions)

    def _segments(self, segments: Segments) -> View:
        """A montage with a row for each category, if they come from a collection; otherwise over their image."""
        if not len(segments):
            return remark("No segments")
        first, *others = set(segments.keys.tolist())
        if not others and (first in ("", self.key) or not self.member(first, True)):
            best = min(len(segments), _BEST_BOXES)
            labels = np.zeros(segments.shapes[0], np.int32)
            for index in reversed(range(best)):
                labels[segments.mask(index)] = index + 1
            small = miniature(labels, self.detail)
            return self._view(small and small._replace(note=part_of(best, len(segments), "segment")), None, None)
        rows, shown, whys = [], 0, []
        for category in np.unique(segments.categories)[: min(_MONTAGE_ROWS, self.detail.rows // 4)].tolist():
            members = np.flatnonzero(segments.categories == category)
            members = members[np.argsort(-segments.scores[members], kind="stable")[:_TILES]]
            tiles = []
            for index, key in zip(members.tolist(), segments.keys[members].tolist(), strict=True):
                mask = segments.mask(index)
                photo, why = _chosen(self.member(key, True) or "its key names no input", mask.shape[::-1])
                tiles.append(_tile(painting.regions(painting.numbered(mask, TILE_SIDE), photo, tinted=False), key))
                whys.append(why)
            rows.append((tag("p.note", f"category {category}"), tag("div.tiles", tiles)))
            shown += len(tiles)
        return View(tag("div", rows), part_of(shown, len(segments), "segment") + max(whys, default=""))

    def _table(self, table: Table, total: int, kept: Miniature | None) -> View:
        if kept:
            grid, note = Html(kept.text), kept.note
        else:
            grid = tables.grid(table, self.detail.rows, self.sorts and total == len(table))
            note = tables.extent(table, self.detail.rows, total) + ", too long to sort here" * (total > len(table))
        matches = list(islice(self._matches(table[: 4 * _TILES]), _TILES)) if "key" in table.columns else []
        if tiles := [tile for tile, _ in matches if tile]:
            grid = tag("div.matches", tag("div.tiles", tiles), grid)
        return View(grid, note + max((why for _, why in matches), default=""))

    def _matches(self, table: Table) -> Iterable[tuple[Html | None, str]]:
        """The photos that the column `key` names, each with its box if it has one, or why it is not shown."""
        boxed = all(name in table.columns and table[name].dtype.kind in "iuf" for name in _CORNERS)
        for row, key in enumerate(map(str, table["key"].tolist())):
            if photos := self.member(key, boxed):
                photo, why = _chosen(photos)
                corners = np.array([[table[name][row] for name in _CORNERS]]) if boxed else np.empty((0, 4))
                yield photo and _tile(painting.outlined(photo, corners, [0] * boxed), f"{row + 1}. {key}"), why


def _chosen(photos: Photos, size: tuple[int, ...] | None = None) -> tuple[Photo | None, str]:
    """The image to draw on, or else the end of a note that says why there is none. Boxes have no `size` to tell by."""
    if not isinstance(photos, str):
        fitting = [photo for photo in photos if (photo.width, photo.height) == (size or photos[0][1:])]
        if fitting and (size or len(fitting) == len(photos)):
            return fitting[0], ""
        photos = "its size is not that of its image" if size else "it comes from images of several sizes"
    return None, f"; on no photo, since {photos}"


def picture(pixels: PIL.Image.Image, note: str, over: Content = None) -> View:
    return embedded(base64.b64encode(painting.jpeg(pixels)).decode(), "image/jpeg", pixels.size, note, over)


def embedded(text: str, media_type: str, size: tuple[int, int], note: str, over: Content = None) -> View:
    """A picture from a file that browsers can show, in base64."""
    image = tag("img", src=f"data:{media_type};base64,{text}", width=size[0], height=size[1], alt=note)
    return View(tag("div.picture.tiny" if max(size) < 100 else "div.picture", image, over), note, size)


def remark(text: str) -> View:
    return View(tag("p.value.note", shortened(text, 300)))


def figure(title: Content, view: View, doc: Content = None) -> Html:
    caption = tag("figcaption", tag("b", title), " ", tag("span.note", prose(view.note)), doc and tag("p", doc))
    if not view.size:
        return tag("figure.wide" if 'class="tiles"' in view.body else "figure.text", view.body, caption)
    width, height = view.size
    return tag("figure", view.body, caption, style=f"--ratio:{width / height:.3f};--width:{width}px")


def _tile(pixels: PIL.Image.Image, caption: str) -> Html:
    return tag("div.tile", picture(pixels, caption).body, tag("span.note", caption, title=caption))
