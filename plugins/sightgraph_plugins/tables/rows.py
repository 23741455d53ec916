"""Choosing and ordering rows and columns."""

from typing import Annotated

import numpy as np
from pydantic import Field

from sightgraph import Table, node

from .columns import Names, is_text, listed, numbers_of


@node
def filter(
    table: Table,
    *,
    column: str,
    min: float | None = None,
    max: float | None = None,
    equals: str | float | bool | list[str | float | bool] | None = None,
    invert: bool = False,
) -> Table:
    """The rows whose value in `column` meets every condition that is given.

    Parameters
    ----------
    min, max
        The least and the greatest value to keep. A missing number meets neither.
    equals
        A value, or a list of values of which any will do.
    invert
        Keep the other rows instead.
    """
    values, kept = table[column], np.ones(len(table), bool)
    for bound, compare in ((min, np.greater_equal), (max, np.less_equal)):
        if bound is not None:  # In a float32 column, 0.7 must meet a bound of 0.7.
            kept &= compare(values if values.dtype.kind == "f" else numbers_of(table, column), bound)
    if equals is not None:
        wanted = [str(value) for value in (equals if isinstance(equals, list) else [equals])]
        if is_text(values):
            kept &= np.isin(values, wanted)
        else:
            numbers = [_number(text, column) for text in wanted]
            kept &= np.isin(values, np.array(numbers, values.dtype if values.dtype.kind == "f" else float))
    return table[~kept if invert else kept]


@node
def sort(
    table: Table, *, by: Names, descending: bool = False, count: Annotated[int, Field(ge=0)] | None = None
) -> Table:
    """The rows in order. Ties keep the order that they had, and missing numbers come last.

    Parameters
    ----------
    by
        A column, or several, of which the first matters most.
    descending
        Put the greatest first.
    count
        Keep only this many rows.
    """
    rows = np.arange(len(table))
    for name in reversed(listed(by)):
        values = table[name][rows]
        ranks = np.unique(values, return_inverse=True)[1]
        rows = rows[np.lexsort([-ranks if descending else ranks, values != values])]
    return table[rows[:count]]


@node
def select(table: Table, *, columns: Names | None = None, rename: dict[str, str] | None = None) -> Table:
    """Some of the table's columns.

    Parameters
    ----------
    columns
        Those to keep, in their new order; all by default.
    rename
        The new name for each old one.
    """
    names, rename = list(table.columns) if columns is None else listed(columns), rename or {}
    for name in rename:
        table[name]  # Refuses a name that is not there.
    chosen = {rename.get(name, name): table[name] for name in names}
    if len(chosen) < len(names):
        raise ValueError("two columns would have the same name")
    return Table(chosen)


def _number(text: str, column: str) -> float:
    try:
        return float({"true": "1", "false": "0"}.get(text.lower(), text))
    except ValueError:
        raise ValueError(f"column `{column}` holds numbers, and `{text}` is not one") from None
