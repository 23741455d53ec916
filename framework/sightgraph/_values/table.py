"""Named columns of one length."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .columns import Rows, as_many
from .shown import Shown


class MissingColumnError(KeyError, ValueError):
    """A failed look-up to a program, and bad input to a node. A plain KeyError would print its sentence in quotes."""

    __str__ = ValueError.__str__


@dataclass(init=False, eq=False)
class Table(Shown):
    """Named columns of numbers or text. `table["score"]` is a column, and `table[:10]` selects rows."""

    columns: dict[str, NDArray[Any]]

    def __init__(self, columns: Mapping[str, ArrayLike]) -> None:
        self.columns = {name: np.asarray(values) for name, values in columns.items()}
        for name, values in self.columns.items():
            if values.dtype.kind not in "biufU" or values.ndim != 1:
                raise ValueError(f"column `{name}` must be a flat sequence of numbers or of text")
            if len(values) != len(self):
                raise ValueError(f"column `{name}` has {len(values)} rows, but the first has {len(self)}")

    def __len__(self) -> int:
        return next((values.size for values in self.columns.values()), 0)

    @overload
    def __getitem__(self, index: str) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, index: Rows) -> "Table": ...
    def __getitem__(self, index: str | Rows) -> "NDArray[Any] | Table":
        if isinstance(index, str):
            if index not in self.columns:
                raise MissingColumnError(f"the table has no column `{index}`, only {', '.join(self.columns) or 'none'}")
            return self.columns[index]
        return Table({name: values[as_many(index)] for name, values in self.columns.items()})
