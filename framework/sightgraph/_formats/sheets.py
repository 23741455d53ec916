"""CSV as people and spreadsheets save it, and as it is safe to hand back to them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from .._errors import FormatError, listing
from .._values.decimals import shortened
from .._values.table import Table

_SEPARATORS = ",;\t|"
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
_INTEGER = re.compile(r"-?(0|[1-9]\d{0,17})")
_IDENTIFIER = re.compile(r"0\d+|\d{19,}")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|[+-]?inf|nan", re.IGNORECASE | re.ASCII)
_PLAIN_NUMBERS = re.compile(r"[0-9.-]*")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")

Row = tuple[int, list[str]]


@dataclass
class Sheet:
    """The text of each column, and the line of each row."""

    columns: dict[str, list[str]]
    lines: list[int]
    separator: str

    def numbers(self, name: str) -> NDArray[np.float64]:
        """A column of finite numbers, with a decimal point or a decimal comma."""
        if _PLAIN_NUMBERS.fullmatch("".join(self.columns[name])):
            with suppress(ValueError):
                return np.array(self.columns[name], np.float64)
        cells = self.with_points(name)
        for line, cell, written in zip(self.lines, cells, self.columns[name], strict=True):
            if not _NUMBER.fullmatch(cell) or not np.isfinite(float(cell)):
                raise FormatError(f"line {line}: `{name}` must be a plain number, but is `{written}`")
        return np.array(cells, np.float64)

    def with_points(self, name: str) -> list[str]:
        """A column with its decimal commas as points. A cell that may hold thousands stays no number."""
        cells = self.columns[name]
        has_commas = any("," in cell for cell in cells)

        def converted(cell: str) -> str:
            if "," in cell:
                ambiguous = self.separator != ";" and _GROUPED.fullmatch(cell)
                return pointed if not ambiguous and _NUMBER.fullmatch(pointed := cell.replace(",", ".")) else cell
            return f"{cell} (a thousands separator?)" if has_commas and _GROUPED.fullmatch(cell) else cell

        return list(map(converted, cells))


def read_sheet(data: bytes, names: Collection[str] = (), required: Collection[str] = ()) -> Sheet:
    """Columns that match `names` but for case and spacing take those names; others keep their own.

    The header is the first row that holds the most of `names`; without names, the first full row.
    """
    try:
        text = data.decode("utf-8-sig")
        split = {separator: _rows(text, separator) for separator in _SEPARATORS if separator in text}
        split = split or {",": _rows(text, ",")}
    except UnicodeDecodeError:
        raise FormatError("it is not UTF-8 text: save it as `CSV UTF-8`") from None
    except csv.Error as error:
        raise FormatError(f"it is not CSV: {error}") from error
    known = {_folded(name): name for name in names}
    headers = {separator: _find_header(rows, known) for separator, rows in split.items()}
    separator = max(headers, key=lambda separator: headers[separator][0])
    if not split[separator]:
        raise FormatError("it has no header row")
    _check_quotes(text, separator)
    (line, header), *body = split[separator][headers[separator][1] :]
    if not known and all(map(_NUMBER.fullmatch, header)):
        raise FormatError(f"line {line} would be the header, but holds only numbers: name each column, in one row")
    titles = [known.get(_folded(title), title) for title in header]
    if missing := [name for name in required if name not in titles]:
        raise FormatError(f"line {line}: the header has no {listing(missing)}, only {listing(header)}")
    if repeated := [title for title, count in Counter(titles).items() if title and count > 1]:
        raise FormatError(f"line {line}: the header names {listing(repeated)} twice")
    for line, cells in body:
        if len(cells) > len(titles):
            raise FormatError(f"line {line} has {len(cells)} cells, but the header names {len(titles)}")
    columns = {
        title: [cells[index] if index < len(cells) else "" for _, cells in body]
        for index, title in enumerate(titles)
        if title
    }
    return Sheet(columns, [line for line, _ in body], separator)


def write_sheet(columns: Mapping[str, NDArray[Any]]) -> bytes:
    """Text that a spreadsheet would run as a formula gets a leading `'`, which `read_sheet` takes off."""
    rows = list(zip(*map(_cells, columns.values()), strict=True))
    if rows and all(values.dtype.kind in "iuf" and np.isfinite(values).all() for values in columns.values()):
        body = to_json(rows)[2:-2].replace(b"],[", b"\n") + b"\n"  # Several times as fast as Python's own `str`.
    else:
        body = "".join([",".join(map(str, row)) + "\n" for row in rows]).encode("utf-8", "backslashreplace")
    return ",".join(map(_as_text, columns)).encode("utf-8", "backslashreplace") + b"\n" + body


def read_table(data: bytes) -> Table:
    sheet = read_sheet(data)
    return Table({name: _typed(sheet, name) for name in sheet.columns})


def write_table(table: Table) -> bytes:
    return write_sheet(table.columns)


def _rows(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    clean = _unguarded if "'" in text else str.strip
    rows = []
    for record in reader:
        cells = list(map(clean, record))
        while cells and not cells[-1]:
            cells.pop()
        if cells and not (reader.line_num == 1 and cells[0].lower().startswith("sep=")):
            rows.append((reader.line_num, cells))
    return rows


def _check_quotes(text: str, separator: str) -> None:
    """An unclosed quote would swallow the rows after it."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True)
    line = 0
    try:
        for _ in reader if '"' in text else ():
            line = reader.line_num
    except csv.Error as error:
        if reader.line_num > line + 1 or "end of data" in str(error):
            raise FormatError(f"line {line + 1} opens a quote that it does not close") from None


def _find_header(rows: list[Row], known: Mapping[str, str]) -> tuple[tuple[int, ...], int]:
    """How convincing the best header is, and its index."""
    head = [cells for _, cells in rows[:50]]
    if not head:
        return (0,), 0
    matches = [len({_folded(cell) for cell in cells if not cell[:1].isdigit()} & known.keys()) for cells in head]
    if max(matches):
        index = matches.index(max(matches))
    else:
        widths = Counter(map(len, head))
        usual = max(widths, key=lambda width: (widths[width], width))
        index = next(i for i, cells in enumerate(head) if len(cells) >= usual)
    width = len(head[index])
    return (matches[index], width > 1, sum(len(cells) == width for cells in head), width), index


@lru_cache(maxsize=256)  # A folder can hold thousands of files with one header.
def _folded(title: str) -> str:
    return re.sub(r"[\s_-]+", "_", title.casefold())


def _typed(sheet: Sheet, name: str) -> NDArray[Any]:
    cells = sheet.columns[name]
    if name.casefold() != "key" and any(cells) and not any(map(_IDENTIFIER.fullmatch, cells)):
        if all(map(_INTEGER.fullmatch, cells)):
            return np.array(cells, np.int64)
        if all(cell.lower() in ("true", "false") for cell in cells):
            return np.array([cell.lower() == "true" for cell in cells])
        numbers = [cell or "nan" for cell in sheet.with_points(name)]
        if all(map(_NUMBER.fullmatch, numbers)):
            return np.array(numbers, np.float64)
    return np.array(cells, np.str_)


def _cells(values: NDArray[Any]) -> list[Any]:
    if values.dtype.kind == "U":
        return [_as_text(cell) for cell in values.tolist()]
    if values.dtype.kind == "b":
        return ["true" if cell else "false" for cell in values.tolist()]
    cells: list[Any] = (shortened(values) if values.dtype == np.float32 else values).tolist()
    return cells


def _as_text(cell: str) -> str:
    if _FORMULA.match(cell):
        cell = "'" + cell
    # Quoted for every separator, or a spreadsheet set to another one would start a cell inside the text.
    return '"' + cell.replace('"', '""') + '"' if re.search(r'[,;\t|"\r\n]', cell) else cell


def _unguarded(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
