"""Tables as HTML, and values that have no picture as text."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import PurePath
from typing import Any

import numpy as np

from .._values.freeze import field_names
from .._values.table import Table
from .markup import Html, shortened, tag

COLUMNS_SHOWN = 24
_PARTS_SHOWN = 16


def grid(table: Table, rows: int) -> Html:
    """The first rows and columns. A rounded number keeps its full value, by which it sorts."""
    columns = dict(islice(table.columns.items(), COLUMNS_SHOWN))
    cells = [[_cell(value) for value in values[:rows].tolist()] for values in columns.values()]
    titles = [tag("th.number" if values.dtype.kind in "iuf" else "th", name) for name, values in columns.items()]
    return sortable(titles, (tag("tr", row) for row in zip(*cells, strict=True)))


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


def _cell(value: Any) -> Html:
    if isinstance(value, str | bool):
        return tag("td", brief(value))
    text = brief(value)
    return tag("td.number", text, data_value=None if float(text) == value else value)
