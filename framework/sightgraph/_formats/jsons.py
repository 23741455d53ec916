"""JSON in general, and the small types that are held in it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from .._errors import FormatError
from .._values.arrays import Homography
from .._values.plain import plain


def read_json(data: bytes) -> Any:
    try:
        return json.loads(data)
    except RecursionError:
        raise FormatError("the JSON is nested too deeply") from None
    except ValueError as error:
        raise FormatError(f"it is not valid JSON: {error}") from error


def write_json(value: Any) -> bytes:
    try:
        return json.dumps(value, allow_nan=False, default=_from_numpy).encode() + b"\n"
    except (TypeError, ValueError) as error:
        raise FormatError(f"JSON cannot hold this: {error}; write it with `format: npz`") from error


@contextmanager
def shaped_as(what: str) -> Iterator[None]:
    """For code that walks parsed JSON: a wrong shape becomes a FormatError that says what was expected."""
    try:
        yield
    except FormatError:
        raise
    except KeyError as error:
        raise FormatError(f"it is not {what}: {error} is missing") from error
    except (TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
        raise FormatError(f"it is not {what}: {error}") from error


def read_homography(data: bytes) -> Homography:
    with shaped_as("a homography"):
        matrix = np.array(read_json(data), np.float64)
    if matrix.shape != (3, 3) or not np.isfinite(matrix).all():
        raise FormatError("a homography is three rows of three numbers")
    return matrix


def _from_numpy(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return plain(value)
    raise TypeError(f"a value of type {type(value).__name__}")
