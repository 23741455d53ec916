"""What an input holds at each key, before anything is read."""

import os
import sys
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, NoReturn, TypeAlias
from unicodedata import normalize

from .._errors import Fault, InputError, Position
from .._formats import npz
from .._formats.format import Format
from .._graph.model import Axis, AxisKind
from .._values.flatten import flatten


class File(NamedTuple):
    """Once it is bound to a graph, it has its `digest`. A single one then has its `value` too."""

    path: str
    format: Format
    digest: bytes | None = None
    value: Any = None


class InMemory(NamedTuple):
    value: Any


class Parsed(NamedTuple):
    """A value that nothing else refers to, so it need not be copied or watched: a member of a COCO file, say."""

    value: Any
    digest: bytes | None = None


class Unusable(NamedTuple):
    cause: str


Entry: TypeAlias = File | InMemory | Parsed | Unusable


@dataclass
class Supply:
    """`single` marks one file or value, as against a collection that happens to have one member."""

    entries: dict[str, Entry]
    origin: str
    single: bool = False
    skipped: Counter[str] = field(default_factory=Counter)  # These two are set only once it is bound.
    notes: Sequence[str] = ()

    @cached_property
    def saved(self) -> str | None:
        """Its path, if it is one `.npz` file."""
        entry = next(iter(self.entries.values())) if self.single else None
        return entry.path if isinstance(entry, File) and entry.format.name == "npz" else None

    @cached_property
    def provenance(self) -> dict[str, Any]:
        return npz.read_provenance(self.saved) if self.saved else {}

    def fingerprint(self) -> str | None:
        """Of the value that is `saved`."""
        entry = next(iter(self.entries.values()), None)
        if not (self.saved and isinstance(entry, File)):
            return None
        return npz.read_fingerprint(self.saved) if entry.value is None else npz.fingerprint(flatten(entry.value)[1])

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
