"""The results, read back from their files, so that cached and remote ones show like any others."""

import base64
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .._errors import SightgraphError
from .._events import Item
from .._formats import pictures
from .._formats.catalog import formats_of, reader_for
from .._inputs.supply import File
from .._previews import views
from .._previews.markup import Content, Html, part_of, prose, tag
from .._previews.miniatures import Detail, at_most
from .._previews.notebook import group
from .._previews.painting import read_photo
from .._previews.views import View, figure, remark
from .._values.arrays import Image, Map, Mask
from .._values.boxes import Boxes
from .._values.porttype import Fit, PortType
from .._values.table import Table
from .budget import Budget
from .frames import is_image
from .keeper import BROWSERS_SHOW, FIRST_ITEMS, MEMBERS_SHOWN, MOST_ITEMS
from .setting import LARGE, SMALL, Setting

_MOST_BYTES = 8 << 20
_BYTES_FOR_DRAWING = 6 << 20  # The rest is for the photos of later items.
_EMBEDDED_WHOLE = 400 << 10
_LARGEST_HEAD = 1 << 18
_LARGE_PHOTO = 1 << 20
_SLOWER = {".json": 5, ".csv": 0, ".flo": 0.05, ".npz": 0.1}  # Than a picture, for each byte.
_WHOLE_TABLE_SLOWER = 15
_MEDIA_TYPES = {".png": "image/png", ".jpg": "image/jpeg"}
_SHOWN_AS_FILES = PortType.of(Image | Map | Mask)


class Gallery:
    def __init__(self, setting: Setting, budget: Budget, folder: Path, docs: Mapping[str, str]) -> None:
        self._setting = setting
        self._budget = budget
        self._folder = folder
        self._docs = docs
        self._size = 0
        # The outputs whose files a browser shows as they are meant.
        self.pictures = [n for n, stage in setting.stages.items() if _SHOWN_AS_FILES.fit(stage.type) is Fit.ALWAYS]

    def articles(self, items: Sequence[Item], detail: Detail) -> list[bytes]:
        """For as many of the first items as time and room allow. Pictures shrink to make room for the very first."""
        made: list[bytes] = []
        for item in items[:MOST_ITEMS]:
            if self._size > _BYTES_FOR_DRAWING or not self._budget.affords_an_item():
                break
            made.append(self.article(item, detail, described=not made).encode())
            if (waiting := min(len(items), FIRST_ITEMS) - len(made)) > 0:
                room = max(0, _BYTES_FOR_DRAWING - self._size) / waiting / len(made[-1])
                side = min(SMALL.side, max(views.TILE_SIDE, int(detail.side * room**0.5)))
                detail = detail if detail is LARGE else detail._replace(side=side)
        return made

    def article(self, item: Item, detail: Detail, described: bool = True) -> Html:
        names = [name for name in self._docs if item.outputs.get(name) is not None]
        figures, large, started = [], False, time.thread_time()
        for stage, at in self._setting.inputs(names or list(self._setting.stages), item.key) if item.key else ():
            if photo := self._setting.keeper.photo(self._setting.photo(stage), at, lambda _: True):
                figures.append(
                    figure(stage.name, views.Viewer(detail).view(photo._replace(note=f"input, {photo.note}")))
                )
                large |= photo.full_size[0] * photo.full_size[1] > _LARGE_PHOTO
        self._size += sum(map(len, figures))
        read = time.thread_time()
        self._budget.excuse(large * (read - started))
        for name in names:
            doc = prose(self._docs[name]) if described else None
            figures.append(tag("div.result", self._output(name, item.key, item[name], detail, doc), data_result=name))
        self._budget.excuse(large * (time.thread_time() - read))
        return tag(
            "article.large" if detail is LARGE else "article",
            tag("h3", item.key) if item.key else None,
            (tag("p.failure", f"{failure.node}: {failure.cause[:500]}") for failure in item.failures[:3]),
            tag("div.figures", figures),
        )

    def listing(self, item: Item) -> dict[str, Any]:
        """What the script makes an article of, for an item that was not drawn."""
        return {"failed": bool(item.failures), "photos": list(self._photos(item)), "files": list(self._files(item))}

    def _photos(self, item: Item) -> Iterator[tuple[str, str, str]]:
        """The input's name, its file's address, and an address that a browser can show. Either may be empty."""
        keeper = self._setting.keeper
        for stage, at in self._setting.inputs(list(item.outputs or self._setting.stages), item.key):
            entry = keeper.entry(stage, at)
            link = _file_address(entry.path) if isinstance(entry, File) else ""
            if link and not keeper.is_unshowable(stage, at):
                yield stage.name, link, link
            elif self._size < _MOST_BYTES and (photo := keeper.kept(self._setting.photo(stage), at)):
                photo = at_most(photo, views.TILE_SIDE)
                self._size += len(photo.text)
                yield stage.name, link, f"data:image/jpeg;base64,{photo.text}"
            elif entry:
                yield stage.name, link, link if link.lower().endswith(BROWSERS_SHOW) else ""

    def _files(self, item: Item) -> Iterator[tuple[str, str, str]]:
        """The output, the key within it and the address of each."""
        for name, written in item.outputs.items():
            for inner, path in written.items() if isinstance(written, Mapping) else [("", written)]:
                if isinstance(path, Path):
                    yield name, inner, self._address(path)

    def _address(self, path: Path) -> str:
        """Relative, so that the folder can be moved."""
        return quote(os.fsencode("/".join(path.parts[len(self._folder.parts) :])))

    def _output(self, name: str, key: str, written: Path | Mapping[str, Path], detail: Detail, doc: Content) -> Html:
        if isinstance(written, Path):
            return self._figure(name, name, key, written, detail, doc)
        members = [
            self._figure(inner, name, f"{key}/{inner}" if key else inner, path, min(detail, SMALL), None)
            for inner, path in islice(written.items(), MEMBERS_SHOWN)
            if path
        ]
        return group(name, (part_of(MEMBERS_SHOWN, len(written), "result"), doc and (" · ", doc)), members)

    def _figure(self, title: str, output: str, key: str, path: Path, detail: Detail, doc: Content) -> Html:
        try:
            view = self._view(output, key, path, detail)
        except (OSError, SightgraphError) as error:
            view = remark(f"No preview: {error}")
        except Exception:  # A plugin's reader.
            view = self._linked(output, path, "its format cannot be read back")
        self._size += len(view.body)
        return figure(tag("a", title, href=self._address(path)), view, doc)

    def _view(self, output: str, key: str, path: Path, detail: Detail) -> View:
        setting, stage = self._setting, self._setting.stages[output]
        port, place, size = stage.type.member, setting.place(stage.axes, key), path.stat().st_size
        viewer = setting.viewer(stage, place, detail, self._affords)
        at = tuple(place.values())
        kept = setting.keeper.kept(setting.result(output), at) if len(at) == len(stage.axes) else None
        if not self._affords(0 if kept else int(size * _SLOWER.get(path.suffix, 1))):
            return self._linked(output, path, "the report ran out of time or room")
        if is_image(port) and path.suffix in pictures.READABLE and (not kept or _is_embedded(path, size, detail)):
            return _image(path, size, detail)
        if kept and kept.kind != "table":
            return viewer.view(kept)
        format = next(each for each in setting.formats[output] if path.name.endswith(each.suffixes[0]))
        if not format.read and path.suffix in pictures.READABLE:
            format = reader_for(path.name, formats_of(port))
        if not format.read:
            return self._linked(output, path, "its format cannot be read back")
        data, total = path.read_bytes(), None
        sorts_here = Table in port.options and not kept and self._affords(size * _WHOLE_TABLE_SLOWER)
        if format.name == "csv" and {Boxes, Table} & {*port.options} and not sorts_here:
            data, total = _head(data, max(detail.rows, views.BOXES_SHOWN if Boxes in port.options else 0))
        value: Any = format.read(data)
        if not format.collection:
            return viewer.view(value, total, kept)
        members = []
        for inner, member in islice(value.items(), MEMBERS_SHOWN):
            if self._affords(0):
                place = setting.place(stage.axes, f"{inner}/{key}" if key else inner)
                members.append(figure(inner, setting.viewer(stage, place, SMALL, self._affords).view(member)))
        return View(tag("div.figures", members), part_of(len(members), len(value), "item"))

    def _linked(self, output: str, path: Path, why: str) -> View:
        """The browser can fetch a picture that there was no time to embed."""
        address = self._address(path)
        if output in self.pictures and path.suffix in _MEDIA_TYPES:
            image = tag("img", src=address, loading="lazy", alt=path.name)
            return View(tag("div.picture", image), "from the folder", (480, 360))
        return View(tag("p.value", tag("a", f"Open {path.name}", href=address)), f"not drawn, since {why}")

    def _affords(self, size: int) -> bool:
        return self._size < _MOST_BYTES and self._budget.affords(size)


def _file_address(path: str) -> str:
    """Absolute, since an input stays where it is when the output folder moves."""
    folder, name = os.path.split(os.path.abspath(path))
    return f"{_folder_address(folder)}/{quote(os.fsencode(name))}"


@lru_cache(maxsize=64)
def _folder_address(folder: str) -> str:
    return Path(folder).as_uri().removesuffix("/")


def _is_embedded(path: Path, size: int, detail: Detail) -> bool:
    """A small file is embedded as it is, which keeps the text of a plot sharp."""
    return detail is LARGE and size <= _EMBEDDED_WHOLE and path.suffix in _MEDIA_TYPES


def _image(path: Path, size: int, detail: Detail) -> View:
    data = path.read_bytes()
    if _is_embedded(path, size, detail):
        with pictures.opened(data) as picture:
            text, note = base64.b64encode(data).decode(), f"{picture.width}×{picture.height}"
            return views.embedded(text, _MEDIA_TYPES[path.suffix], picture.size, note)
    photo = read_photo(data, detail.side)
    return views.picture(photo.small, f"{photo.width}×{photo.height}")


def _head(data: bytes, rows: int) -> tuple[bytes, int | None]:
    """The first rows of a CSV file, and the number of all if that leaves some out."""
    end = 0
    for row in range(rows + 1):
        end = data.find(b"\n", end) + 1
        if not end:
            return data, None
        if end > _LARGEST_HEAD and row:
            break
    while data.count(b'"', 0, end) % 2:  # The line ends inside a cell.
        end = data.index(b"\n", data.index(b'"', end)) + 1
    return (data[:end], sum(part.count(b"\n") for part in data.split(b'"')[::2]) - 1) if data[end:] else (data, None)
