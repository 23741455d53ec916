"""The results, read back from their files, so that cached and remote ones show like any others."""

import os
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from .._errors import SightgraphError
from .._events import Item
from .._formats import pictures
from .._formats.catalog import formats_of, reader_for
from .._previews import views
from .._previews.markup import Content, Html, counted, prose, tag
from .._previews.notebook import group
from .._previews.painting import read_photo
from .._previews.views import View, figure, remark
from .budget import Budget
from .setting import IMAGE, Setting

_MOST_ITEMS, _MOST_BYTES = 100, 8 << 20
_MEMBERS = 24
_EMBEDDED_WHOLE = 400 << 10
_LARGEST_HEAD = 1 << 18
_SLOWER = {".json": 5, ".csv": 0, ".flo": 0.05, ".npz": 0.1}  # Than a picture, for each byte.
_MEDIA_TYPES = {".png": "image/png", ".jpg": "image/jpeg"}


class Detail(NamedTuple):
    """The side of pictures, and the rows of tables."""

    side: int
    rows: int


LARGE, SMALL = Detail(800, 500), Detail(380, 30)


class Gallery:
    def __init__(self, setting: Setting, budget: Budget, folder: Path, docs: Mapping[str, str]) -> None:
        self._setting = setting
        self._budget = budget
        self._folder = folder
        self._docs = docs
        self._size = 0

    def articles(self, items: Sequence[Item], detail: Detail) -> list[bytes]:
        """For as many of the first items as time and room allow, and always for one."""
        made: list[bytes] = []
        for item in items[:_MOST_ITEMS]:
            if made and not self._affords(0):
                break
            made.append(self.article(item, detail, described=not made).encode())
        return made

    def article(self, item: Item, detail: Detail, described: bool = True) -> Html:
        names = [name for name in self._docs if item.outputs.get(name) is not None]
        figures = [
            figure(name, views.picture(photo.small, f"input, {photo.width}×{photo.height}"))
            for name, photo in self._setting.inputs(names or list(self._setting.stages), item.key, detail.side)
            if item.key
        ]
        self._size += sum(map(len, figures))
        for name in names:
            doc = prose(self._docs[name]) if described else None
            figures.append(tag("div.result", self._output(name, item.key, item[name], detail, doc), data_result=name))
        return tag(
            "article.large" if detail is LARGE else "article",
            tag("h3", item.key) if item.key else None,
            (tag("p.failure", f"{failure.node}: {failure.cause[:500]}") for failure in item.failures[:3]),
            tag("div.figures", figures),
        )

    def address(self, path: Path) -> str:
        """Relative, so that the folder can be moved."""
        return quote(os.fsencode("/".join(path.parts[len(self._folder.parts) :])))

    def _output(self, name: str, key: str, written: Path | Mapping[str, Path], detail: Detail, doc: Content) -> Html:
        if isinstance(written, Path):
            return self._figure(name, name, key, written, detail, doc)
        members = [
            self._figure(inner, name, f"{key}/{inner}" if key else inner, path, SMALL, None)
            for inner, path in islice(written.items(), _MEMBERS)
            if path
        ]
        note = f"first {_MEMBERS} of " * (len(written) > _MEMBERS) + counted(len(written), "result")
        return group(name, (note, doc and (" · ", doc)), members)

    def _figure(self, title: str, output: str, key: str, path: Path, detail: Detail, doc: Content) -> Html:
        try:
            view = self._view(output, key, path, detail)
        except (OSError, SightgraphError) as error:
            view = remark(f"No preview: {error}")
        except Exception:  # A plugin's reader.
            view = self._linked(output, path)
        self._size += len(view.body)
        return figure(tag("a", title, href=self.address(path)), view, doc)

    def _view(self, output: str, key: str, path: Path, detail: Detail) -> View:
        port, format = self._setting.stages[output].type.member, self._setting.formats[output]
        size = path.stat().st_size
        if not self._affords(int(size * _SLOWER.get(path.suffix, 1))):
            return self._linked(output, path)
        if IMAGE in port.options and path.suffix in pictures.READABLE:
            return _image(path, size, detail)
        if not format.read and path.suffix in pictures.READABLE:
            format = reader_for(path.name, formats_of(port))
        if not format.read:
            return self._linked(output, path)
        data, total = path.read_bytes(), None
        if format.name == "csv":
            data, total = _head(data, max(detail.rows, views.BOXES_SHOWN))
        value: Any = format.read(data)
        if not format.collection:
            return self._setting.viewer(output, key, *detail).view(value, total)
        members = (
            figure(inner, self._setting.viewer(output, inner, *SMALL).view(member))
            for inner, member in islice(value.items(), _MEMBERS)
            if self._affords(0)
        )
        return View(tag("div.figures", members), counted(len(value), "item"))

    def _linked(self, output: str, path: Path) -> View:
        """The browser can fetch a picture that there was no time to embed."""
        address = self.address(path)
        if IMAGE in self._setting.stages[output].type.options and path.suffix in _MEDIA_TYPES:
            return View(tag("div.picture", tag("img", src=address, loading="lazy", alt=path.name)), size=(480, 360))
        return View(tag("p.value", tag("a", f"Open {path.name}", href=address)))

    def _affords(self, size: int) -> bool:
        return self._size < _MOST_BYTES and self._budget.affords(size)


def _image(path: Path, size: int, detail: Detail) -> View:
    """A small file is embedded as it is, which keeps the text of a plot sharp."""
    data = path.read_bytes()
    if detail is LARGE and size <= _EMBEDDED_WHOLE and path.suffix in _MEDIA_TYPES:
        with pictures.opened(data) as picture:
            return views.embedded(data, _MEDIA_TYPES[path.suffix], picture.size, f"{picture.width}×{picture.height}")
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
