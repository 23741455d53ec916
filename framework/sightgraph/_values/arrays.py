"""Port types that are plain numpy arrays. x runs right and y down, from 0."""

from dataclasses import dataclass
from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class ArrayKind:
    """Marks an array annotation as a port type of its own. A `None` in `shape` is any length."""

    name: str
    dtype: str
    shape: tuple[int | None, ...]

    def __str__(self) -> str:
        sides = [str(side or free) for side, free in zip(self.shape, "HWD", strict=False)]
        return f"{self.name} ({'×'.join(sides)} {self.dtype})"


Image: TypeAlias = Annotated[NDArray[np.uint8], ArrayKind("Image", "uint8", (None, None, 3))]
Map: TypeAlias = Annotated[NDArray[np.float32], ArrayKind("Map", "float32", (None, None))]
Mask: TypeAlias = Annotated[NDArray[np.bool_], ArrayKind("Mask", "bool", (None, None))]
Labels: TypeAlias = Annotated[NDArray[np.int32], ArrayKind("Labels", "int32", (None, None))]
Flow: TypeAlias = Annotated[NDArray[np.float32], ArrayKind("Flow", "float32", (None, None, 2))]
Homography: TypeAlias = Annotated[NDArray[np.float64], ArrayKind("Homography", "float64", (3, 3))]
