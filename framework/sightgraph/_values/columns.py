"""What the record types share: one value for each row, and selection of rows."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Rows: TypeAlias = int | slice | list[int] | NDArray[Any]


def column(name: str, values: ArrayLike, dtype: DTypeLike, length: int) -> NDArray[Any]:
    """`values` as one for each of `length` rows. A single value is repeated."""
    array = np.asarray(values, dtype)
    if array.ndim == 0:
        return np.full(length, array)
    if array.shape != (length,):
        raise ValueError(f"`{name}` needs {length} values, one for each row, but has shape {array.shape}")
    return array


def as_many(rows: Rows) -> slice | list[int] | NDArray[Any]:
    """An index that keeps the row axis, so that one row is still a record."""
    return [int(rows)] if isinstance(rows, int | np.integer) else rows
