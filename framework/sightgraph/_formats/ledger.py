"""Which files of an output folder runs wrote, each with a checksum that tells whether someone has edited it since.

`run.json` holds the list between runs. While a run works, a journal gets each entry before its file is written, so that
the list is right even after the process is killed.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .._errors import FormatError

FORMAT = 1
RECORD, WORKING, JOURNAL, EARLIER = "run.json", ".sightgraph", ".sightgraph/journal", "earlier"

_SET_ASIDE = re.compile(rf"{EARLIER}/\d+/")
_UNSAFE = re.compile(r"[\x00-\x1f\\]" if os.name != "nt" else r'[\x00-\x1f\\:*?"<>|]')


class LaterFormatError(FormatError):
    """A later release wrote the record."""


class Ledger:
    """`files` has the checksums of each file by its output and item, and `graphs` the graph that made each output."""

    def __init__(self) -> None:
        self.files: dict[tuple[str, str], dict[str, tuple[int, ...]]] = defaultdict(dict)
        self.graphs: dict[str, str] = {}

    @classmethod
    def of(cls, folder: Path) -> "Ledger":
        """Empty for a folder that no run has used. Raises FormatError and OSError."""
        ledger, record, journal = cls(), folder / RECORD, folder / JOURNAL
        try:
            if record.is_file():
                ledger._read(json.loads(record.read_bytes()))
        except LaterFormatError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            if not journal.is_file():  # A power cut can spoil the record, and then leaves the journal.
                raise FormatError("is damaged, or is not the record of a run") from None
        for line in journal.read_bytes().splitlines() if journal.is_file() else ():
            with suppress(ValueError, TypeError, AttributeError):  # The last line of a killed run may be cut short.
                ledger._add(*json.loads(line))
        return ledger

    def entries(self) -> Iterator[tuple[str, str, str]]:
        """The output, the item and the name of each file."""
        return ((output, item, name) for (output, item), names in self.files.items() for name in names)

    def line(self, output: str, item: str, name: str) -> bytes:
        """One file's entry in the journal."""
        return json.dumps([output, item, name, self.files[output, item][name]]).encode() + b"\n"

    def _read(self, record: dict[str, Any]) -> None:
        if record.get("format", FORMAT) > FORMAT:
            raise LaterFormatError(f"has format version {record['format']}, but this release reads up to {FORMAT}")
        record["versions"]["sightgraph"]
        made = record.get("files", {}).keys() & record.get("graph", {}).get("outputs", {}).keys()
        self.graphs = dict(record.get("made_by", dict.fromkeys(made, record.get("name", ""))))
        for output, items in record.get("files", {}).items():
            for item, names in items.items():
                for name, checksums in names.items():
                    self._add(output, item, name, checksums)

    def _add(self, output: str, item: str, name: str, checksums: Iterable[int]) -> None:
        if all(part == safe_name(part) for part in name.split("/")):  # A record cannot point outside its folder.
            self.files[output, item][name] = tuple(checksums)


def results_among(names: Collection[str], base: Path, folders: Iterable[str]) -> set[str]:
    """Those of the paths below `base` that runs wrote. `folders` are the starts of paths that lead to a `run.json`."""
    found: set[str] = set()
    for folder in folders:
        with suppress(FormatError, OSError):
            found.update(folder + name for *_, name in Ledger.of(base / folder).entries())
            found.update(name for name in names if name == folder + RECORD or is_set_aside(name, folder))
    return found.intersection(names)


def is_set_aside(name: str, folder: str) -> bool:
    """`folder` is the start of the paths in an output folder."""
    return name.startswith(folder) and bool(_SET_ASIDE.match(name, len(folder)))


def safe_name(part: str) -> str:
    """One level of a key as a file name that stays inside its folder."""
    if part in ("", ".", ".."):
        return part.replace(".", "%2E") or "%00"
    return _UNSAFE.sub(lambda match: quote(match[0], safe=""), part)
