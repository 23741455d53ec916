"""Several tables as one."""

from typing import Any, Literal

import numpy as np

from sightgraph import Many, Table, node

from .columns import Column, Names, blanks, groups, is_text, listed, numbers_of


@node
def join(left: Table, right: Table, *, on: Names, how: Literal["inner", "left"] = "inner") -> Table:
    """Each row of `left` beside every row of `right` that matches it. A name that both use gains `_right`.

    Parameters
    ----------
    on
        The column, or columns, that must match. Text matches the number that it spells, as a key `007` does 7.
    how
        `inner` drops a row of `left` that has no match. `left` keeps it, with NaN or empty text beside it.
    """
    names = listed(on)
    if not names:
        raise ValueError("`on` names no column")
    partners = groups(_comparable(right, left, names), names)
    found: list[list[int]] = [[] for _ in range(len(left))]
    for key, rows in groups(_comparable(left, right, names), names).items():
        for row in rows:
            found[row] = (partners.get(key) if None not in key else None) or ([-1] if how == "left" else [])
    others = np.array([other for matches in found for other in matches], int)
    columns = left[np.repeat(np.arange(len(left)), np.array([len(matches) for matches in found], int))].columns
    for name, values in right.columns.items():
        if name not in names:
            padded = np.concatenate([values, blanks(values, 1)]) if (others < 0).any() else values
            columns[_unused(name, columns, "_right")] = padded[others]
    return Table(columns)


@node
def stack(tables: Many[Table | int | float]) -> Table:
    """All rows, one table after another, led by columns that say where each came from.

    There is such a column for each axis, under its name: an input's holds the keys, and a sweep's the values. It
    gains `_key` if the tables use that name. A column that a table lacks is NaN or empty there. A plain number
    counts as one row of the column `value`.
    """
    parts = {key: part if isinstance(part, Table) else Table({"value": [part]}) for key, part in tables.items()}
    columns = {}
    for name in dict.fromkeys(name for part in parts.values() for name in part.columns):
        present = [part[name] for part in parts.values() if name in part.columns]
        like = next((values for values in present if len(values)), present[0])  # An empty one may be of any type.
        pieces = [part.columns.get(name, blanks(like, len(part))) for part in parts.values() if len(part)]
        columns[name] = np.concatenate(pieces or [like])

    places, lengths = [tables.coordinates(key) for key in parts], [len(part) for part in parts.values()]
    origins = {
        _unused(axis, columns, "_key"): np.repeat([_cell(place.get(axis)) for place in places], lengths)
        for axis in dict.fromkeys(axis for place in places for axis in place)
    }
    return Table(origins | columns)


def _comparable(table: Table, other: Table, names: list[str]) -> Table:
    """The named columns. Text becomes numbers where `other` has numbers."""
    columns = {name: table[name] for name in names}
    for name in names:
        if is_text(columns[name]) and len(other) and not is_text(other[name]):
            columns[name] = numbers_of(table, name)
    return Table(columns)


def _unused(name: str, columns: dict[str, Column], suffix: str) -> str:
    while name in columns:
        name += suffix
    return name


def _cell(value: object) -> Any:
    """A swept value as a number or as text."""
    if isinstance(value, list | tuple):
        return "+".join(map(str, value))
    return value if isinstance(value, int | float | str) else "" if value is None else str(value)
