"""The description of a file format, for the engine's own formats and for plugins'."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .._values.porttype import PortType


@dataclass(frozen=True)
class Format:
    """How values of one type are read from a file's bytes, written to them, or both.

    Attributes
    ----------
    name : what an output's `format:` says.
    type : the annotation of the values, such as `Image` or a dataclass.
    suffixes : in lower case, with the dot. The first is the one written.
    read, write : they raise `FormatError` for what they cannot take. Nothing is ever clipped to fit.
    collection : one file holds a whole collection, so `read` gives and `write` takes a mapping by key.
    keyed : the file names its own item, so `write` takes the item's key as a second argument.
    marker : bytes that tell a collection's file from those of other formats with its suffix.
    """

    name: str
    type: Any
    suffixes: tuple[str, ...]
    read: Callable[[bytes], Any] | None = None
    write: Callable[..., bytes] | None = None
    collection: bool = False
    keyed: bool = False
    marker: bytes = b""

    @cached_property
    def port(self) -> PortType:
        return PortType.of(self.type)
