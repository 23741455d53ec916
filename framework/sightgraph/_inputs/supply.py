"""What an input holds at each key, before anything is read."""

import os
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn, TypeAlias
from unicodedata import normalize

from .._errors import Fault, InputError, Position
from .._formats.format import Format
from .._graph.model import Axis, AxisKind


class File(NamedTuple):
    path: str
    format: Format


class InMemory(NamedTuple):
    value: Any


class Parsed(NamedTuple):
    """A member of a file that holds a collection. Nothing else refers to it, so it need not be copied or watched."""

    value: Any


class Unusable(NamedTuple):
    cause: str


Entry: TypeAlias = File | InMemory | Parsed | Unusable


@dataclass
class Supply:
    """`single` marks one file or value, as against a collection that happens to have one member."""

    entries: dict[str, Entry]
    origin: str
    single: bool = False

    def key_for(self, axes: Sequence[Axis], key: str) -> str:
        """A single file serves every item, whatever the item is called."""
        if self.single and not any(axis.kind is AxisKind.COLLECTION for axis in axes):
            return next(iter(self.entries))
        return key

    def spell_like(self, keys: Collection[str]) -> None:
        """A Mac names files with `é` as two characters, and most tools write it as one. Such keys are partners."""
        if lacking := {normalize("NFC", key): key for key in keys if key not in self.entries}:
            self.entries = {
                key if key in keys else lacking.pop(normalize("NFC", key), key): entry
                for key, entry in self.entries.items()
            }


def unspellable(name: str) -> str | None:
    """Why this process can have no file of that name, as under an ASCII locale."""
    try:
        os.fsencode(name)
    except UnicodeEncodeError:
        encoding = sys.getfilesystemencoding()
        way_out = "" if encoding == "utf-8" else "; set PYTHONUTF8=1"
        return f"file names are {encoding} here, which cannot spell it{way_out}"
    return None


def reject(message: str, position: Position | None, help: str = "") -> NoReturn:
    raise InputError(Fault("input", message, position, help))
