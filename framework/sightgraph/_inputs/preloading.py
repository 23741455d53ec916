"""What `Graph.bind` does once, so that no call does it again: reading, copying and hashing an input."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from .._errors import FormatError
from .._graph.model import Step
from .._values.flatten import OpaqueError, digest
from .._values.freeze import thaw
from .._values.paths import file_digest
from .supply import Entry, File, InMemory, Parsed, Supply, reject
from .values import accept, read


def preload(step: Step, supply: Supply) -> None:
    """A single file is read. Those of a collection are only hashed, since they may not fit in memory."""
    _ = supply.provenance  # While the file is the one that is read.
    supply.entries = {key: _loaded(entry, step, supply.single) for key, entry in supply.entries.items()}


def _loaded(entry: Entry, step: Step, single: bool) -> Entry:
    if isinstance(entry, File) and single:
        try:
            data = Path(entry.path).read_bytes()
            value = read(entry, step.type, data=data)
        except (OSError, FormatError) as error:
            reject(f"`{step.name}` cannot be used: {error}", step.position)
        return File(os.path.abspath(entry.path), entry.format, hashlib.sha256(data).digest(), value)
    with suppress(OSError, FormatError, TypeError, ValueError):  # A run fails that member alone.
        if isinstance(entry, File):
            return File(os.path.abspath(entry.path), entry.format, file_digest(entry.path))
        if isinstance(entry, InMemory | Parsed) and step.type.is_data:
            value = accept(thaw(entry.value), step.type)
            with suppress(OpaqueError):
                return Parsed(value, digest(value))
            return Parsed(value)
    return entry
