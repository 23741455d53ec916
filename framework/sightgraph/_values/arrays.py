"""Port types that are plain numpy arrays. x runs right and y down, from 0."""

from dataclasses import dataclass
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class ArrayKind:
    """Marks an array annotation as a port type of its own. A `None` in `shape` is any length."""

    name: str
    dtype: str
    shape: tuple[int | None, ...]

    def cast(self, array: NDArray[Any]) -> NDArray[Any] | None:
        """`array` as this kind, or None. Floats may be rounded, and labels narrowed where they all fit."""
        if array.ndim != len(self.shape):
            return None
        for side, expected in zip(array.shape, self.shape, strict=False):
            if expected and side != expected:
                return None
        if array.dtype == self.dtype:
            return array
        if array.dtype.kind == np.dtype(self.dtype).kind == "f":
            try:
                with np.errstate(over="raise"):
                    return array.astype(self.dtype)
            except FloatingPointError:
                return None
        if array.dtype.kind in "iu" and self.dtype == "int32":
            narrowed = array.astype(self.dtype)
            return narrowed if np.array_equal(narrowed, array) else None
        return None

    def looks_like(self, other: object) -> bool:
        """Whether `other` is another kind that has the same arrays, so that no value can tell which it is."""
        return isinstance(other, ArrayKind) and other != self and (other.dtype, other.shape) == (self.dtype, self.shape)

    @property
    def annotation(self) -> Any:
        return Annotated[NDArray[np.dtype(self.dtype).type], self]  # type: ignore[misc]

    def __str__(self) -> str:
        sides = [str(side or free) for side, free in zip(self.shape, "HWD", strict=False)]
        return f"{self.name} ({'×'.join(sides)} {self.dtype})"


Image: TypeAlias = Annotated[NDArray[np.uint8], ArrayKind("Image", "uint8", (None, None, 3))]
# An image in another colour space than RGB, such as HSV.
Channels: TypeAlias = Annotated[NDArray[np.uint8], ArrayKind("Channels", "uint8", (None, None, 3))]
Map: TypeAlias = Annotated[NDArray[np.float32], ArrayKind("Map", "float32", (None, None))]
Mask: TypeAlias = Annotated[NDArray[np.bool_], ArrayKind("Mask", "bool", (None, None))]
Labels: TypeAlias = Annotated[NDArray[np.int32], ArrayKind("Labels", "int32", (None, None))]
Flow: TypeAlias = Annotated[NDArray[np.float32], ArrayKind("Flow", "float32", (None, None, 2))]
Homography: TypeAlias = Annotated[NDArray[np.float64], ArrayKind("Homography", "float64", (3, 3))]
