"""What the table nodes share. A missing number is NaN, and missing text is empty."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightgraph import Table

Column = NDArray[Any]
Names = str | list[str]


def listed(names: Names | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def is_text(values: Column) -> bool:
    return values.dtype.kind == "U"


def numbers_of(table: Table, name: str) -> NDArray[np.float64]:
    values = table[name]
    if is_text(values):
        try:
            return np.array([float(text or "nan") for text in values.tolist()])
        except ValueError:
            raise ValueError(f"column `{name}` holds text, not numbers") from None
    return values.astype(float)


def blanks(like: Column, length: int) -> Column:
    return np.full(length, "" if is_text(like) else np.nan)


def groups(table: Table, names: Sequence[str]) -> dict[tuple[Any, ...], list[int]]:
    """The rows that share their values in these columns, in order of appearance. NaN is listed as None."""
    if not names:
        return {(): list(range(len(table)))}
    rows: dict[tuple[Any, ...], list[int]] = {}
    for row, values in enumerate(zip(*(table[name].tolist() for name in names), strict=True)):
        rows.setdefault(tuple(value if value == value else None for value in values), []).append(row)
    return rows
