"""Tables as HTML, and values that have no picture as text."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._values.freeze import field_names
from .._values.table import Table
from .markup import Html, part_of, shortened, tag

_COLUMNS_SHOWN = 24
_PARTS_SHOWN = 16
_CELLS_A_ROW = 60  # What a table may embed, for each row that it shows.
_FEWEST_SORTED = 10
_DIGITS = re.compile(r"\d+")


def grid(table: Table, rows: int, sorts: bool = True) -> Html:
    """The first rows and columns. If it `sorts`, each heading lists the rows at both ends of its column, in order.

    Those rows are embedded too, hidden until they are asked for.
    """
    columns = dict(islice(table.columns.items(), _COLUMNS_SHOWN))
    count, cells = rows, rows * _CELLS_A_ROW
    if len(table) * len(columns) > cells and len(table) > rows:
        count = min(rows, max(_FEWEST_SORTED, cells // (2 * len(columns) ** 2)))
    titles, embedded = [], {*range(min(rows, len(table)))}
    for name, values in columns.items():
        ends = dict(zip(("data_ascending", "data_descending"), _ends(values, count), strict=True)) if sorts else {}
        embedded.update(*ends.values())
        lists = {key: " ".join(map(str, end)) for key, end in ends.items()}
        titles.append(tag("th.number" if values.dtype.kind in "iuf" else "th", name, **lists))
    order = sorted(embedded)
    lines = zip(order, *(map(_cell, values[order].tolist()) for values in columns.values()), strict=True)
    body = (tag("tr", Html("".join(line)), data_row=row, hidden="" if row >= rows else None) for row, *line in lines)
    return sortable(titles, body, sorts)


def extent(table: Table, rows: int, total: int) -> str:
    """How much of a table of `total` rows `grid` shows."""
    cut = len(table.columns) > _COLUMNS_SHOWN
    columns = [part_of(_COLUMNS_SHOWN, len(table.columns), "column")] * cut
    return ", ".join([part_of(min(len(table), rows), total, "row"), *columns])


def sortable(titles: Sequence[Html], rows: Iterable[Html], whole: bool = True) -> Html:
    """Only a `whole` table sorts, since the top of a part is not the top of all."""
    parts = tag("thead", tag("tr", titles)), tag("tbody", rows)
    return tag("div.scroll", tag("table.sortable" if whole else "table", parts))


def fields(values: Mapping[str, Any]) -> Html:
    """Names beside short accounts of their values."""
    return tag("dl", ((tag("dt", str(name)), tag("dd", brief(value))) for name, value in values.items()))


def outline(value: Any) -> Html:
    """The parts of a dataclass or a mapping, or else the value itself."""
    if names := field_names(type(value)):
        return fields({name: getattr(value, name) for name in names})
    if isinstance(value, Mapping) and value:
        return fields({key: value[key] for key in islice(value, _PARTS_SHOWN)})
    return tag("p.value", brief(value))


def brief(value: Any, depth: int = 2) -> str:
    """A line about a value, whatever its size."""
    match value:
        case np.generic():
            return brief(value.item())
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.5g}" if abs(value) < 1 else f"{value:.0f}" if 1e7 <= abs(value) < 1e15 else f"{value:.7g}"
        case int() | str() | PurePath():
            return shortened(str(value), 400)
        case np.ndarray() if value.size > _PARTS_SHOWN or not depth:
            return f"{'×'.join(map(str, value.shape))} {value.dtype}"
        case np.ndarray():
            return brief(value.tolist(), depth)
        case list() | tuple() | dict():
            if not depth or len(value) > _PARTS_SHOWN:
                return f"{type(value).__name__} of {len(value):,}"
            if isinstance(value, dict):
                return "{" + ", ".join(f"{key}: {brief(part, depth - 1)}" for key, part in value.items()) + "}"
            return "[" + ", ".join(brief(part, depth - 1) for part in value) + "]"
    if depth and (names := field_names(type(value))):
        parts = ", ".join(f"{name}: {brief(getattr(value, name), depth - 1)}" for name in names)
        return f"{type(value).__name__}({shortened(parts, 120)})"
    return type(value).__name__


def _cell(value: Any) -> str:
    return tag("td.text", brief(value)) if isinstance(value, str | bool) else f"<td>{brief(value)}</td>"


def _ends(values: NDArray[Any], count: int) -> Iterator[list[int]]:
    """The first rows in rising order, and then in falling. NaN and empty text come last in both."""
    if values.dtype.kind == "U":
        texts, places = np.unique(values, return_inverse=True)
        natural = [_DIGITS.sub(lambda digits: digits[0].zfill(20), text.casefold()) for text in texts.tolist()]
        ranks = np.argsort(sorted(range(len(texts)), key=natural.__getitem__))
        values = np.where(texts == "", np.nan, ranks)[places]
    for keys in values, -values if values.dtype.kind == "f" else ~values:
        near = np.arange(len(keys))
        if len(keys) > count:
            near = near[~(keys > np.partition(keys, count - 1)[count - 1])]
        yield near[np.argsort(keys[near], kind="stable")[:count]].tolist()
