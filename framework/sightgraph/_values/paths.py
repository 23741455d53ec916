"""Parameters that name files."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel


def paths_in(value: Any) -> Iterator[Path]:
    """The paths in a parameter's value."""
    if isinstance(value, Path):
        yield value
    elif isinstance(value, list | tuple | set | dict | BaseModel):
        for part in dict(value).values() if isinstance(value, dict | BaseModel) else value:
            yield from paths_in(part)


def file_digest(path: str | Path) -> bytes:
    with open(path, "rb", buffering=0) as file:
        hashed = hashlib.sha256()
        while block := file.read(1 << 16):  # `hashlib.file_digest` clears a large buffer for each file.
            hashed.update(block)
        return hashed.digest()


def files_below(path: Path) -> Iterator[str]:
    """The file itself, or those in a folder, with links followed."""
    if path.is_file():
        yield str(path)
    seen = set()
    for folder, folders, files in os.walk(path, followlinks=True):
        real = os.path.realpath(folder)
        folders[:] = [] if real in seen else sorted(folders)
        if real not in seen:
            yield from filter(os.path.isfile, (os.path.join(folder, file) for file in sorted(files)))
        seen.add(real)
