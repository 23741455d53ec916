"""The output folder. A run changes only files that a run wrote, and never one of its own inputs.

`run.json` lists the files that runs have written, each with a checksum that tells whether someone has edited it
since. While a run works, the list lives in a journal that gets each entry before the file is written,
so that it is right even after the process is killed.
"""

import hashlib
import json
import os
import re
import shutil
import threading
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock, Timeout

from .._atomic import write_whole
from .._errors import Cancelled, SightgraphError
from .._inputs.supply import reject, unspellable

RECORD = "run.json"

_UNSAFE = re.compile(r"[\x00-\x1f\\]" if os.name != "nt" else r'[\x00-\x1f\\:*?"<>|]')
_ELSEWHERE = "give another folder with `-o`"


class OutputFolder:
    def __init__(self, path: Path, input_files: Callable[[], Iterable[str]]) -> None:
        self.path = path
        self._input_files = input_files
        self._working = path / ".sightgraph"
        self.scratch = self._working / "scratch"
        self._owned: dict[tuple[str, str], dict[str, tuple[int, ...]]] = defaultdict(dict)
        self._written: set[str] = set()
        self._writing = 0
        self._closed = False
        self._changed = threading.Condition()

    def open(self) -> None:
        """Raises InputError if the folder cannot be used."""
        journal = self._working / "journal"
        self._lock = FileLock(self._working / "lock", blocking=False, thread_local=False)
        try:
            self._read_record()  # Before anything is made, so that a folder that is refused stays as it was.
            self._working.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
            self._read_record()
            shutil.rmtree(self.scratch, ignore_errors=True)
            for line in journal.read_bytes().splitlines() if journal.exists() else ():
                with suppress(ValueError, TypeError):  # The last line of a killed run may be cut short.
                    self._own(*json.loads(line))
            owned = ((*place, *entry) for place, files in self._owned.items() for entry in files.items())
            lines = [_journal_line(*entry) for entry in owned]
            write_whole(str(journal), f"{journal}.partial", lines)
            self._journal = journal.open("ab", buffering=0)
        except Timeout:
            reject(f"another run is writing to {self.path}", None, f"wait for it, or {_ELSEWHERE}")
        except OSError as error:
            self._lock.release()
            reject(f"cannot write to {self.path}: {error.strerror}", None, _ELSEWHERE)

    def write(self, output: str, item: str, key: str, suffix: str, data: bytes) -> Path:
        name = "/".join([output, *map(_safe, key.split("/"))] if key else [output]) + suffix
        path = os.path.join(self.path, name)
        if cause := unspellable(name):
            raise SightgraphError(f"cannot write {path}: {cause}")
        with self._changed:
            if self._closed:
                raise Cancelled("the run was stopped")
            if name in self._written:
                raise SightgraphError(f"two results would both be written to {path}")
            self._written.add(name)
            self._writing += 1
        try:
            self._put(output, item, name, path, data)
        except OSError as error:
            with self._changed:
                self._written.remove(name)
            raise SightgraphError(f"cannot write {path}: {error.strerror}") from None
        finally:
            with self._changed:
                self._writing -= 1
                self._changed.notify()
        return Path(path)

    def remove_stale(self, output: str, item: str) -> None:
        """Remove what earlier runs wrote for this item and this run did not."""
        with self._changed:
            for name in self._owned.get((output, item), {}).keys() - self._written if not self._closed else ():
                with suppress(OSError, UnicodeEncodeError):
                    path = self.path / name
                    if zlib.crc32(path.read_bytes()) in self._owned[output, item][name] and not self._is_input(path):
                        path.unlink()

    def left_over(self) -> list[str]:
        """The files of earlier runs that lie among this run's results, such as those of a photo that is gone."""
        with self._changed:
            outputs = {output for (output, _), names in self._owned.items() if not self._written.isdisjoint(names)}
            owned = {name for (output, _), names in self._owned.items() if output in outputs for name in names}
            return sorted(name for name in owned - self._written if os.path.lexists(self.path / name))

    def write_record(self, record: dict[str, Any]) -> None:
        text = json.dumps(record, indent=1).encode() + b"\n"
        write_whole(str(self.path / RECORD), str(self.path / f".{RECORD}.partial"), [text])

    def close(self, record: dict[str, Any]) -> None:
        """If `run.json` cannot be written, this raises OSError and the journal stays for the next run."""
        with self._changed:
            self._closed = True
            self._changed.wait_for(lambda: not self._writing, timeout=0.5)
            files: dict[str, dict[str, object]] = defaultdict(dict)
            for (output, item), names in sorted(self._owned.items()):
                if present := sorted(n for n in names if n in self._written or os.path.lexists(self.path / n)):
                    files[output][item] = {name: names[name] for name in present}
        try:
            self._journal.close()
            self.write_record(record | {"files": files})
            shutil.rmtree(self._working, ignore_errors=True)
        finally:
            self._lock.release()

    def _put(self, output: str, item: str, name: str, path: str, data: bytes) -> None:
        checksum, known = zlib.crc32(data), self._owned.get((output, item), {}).get(name, ())
        present = Path(path).read_bytes() if os.path.isfile(path) else None
        if present != data and os.path.lexists(path):
            if self._is_input(path):
                raise FileExistsError(0, f"it is an input of this run; {_ELSEWHERE}")
            if not known or present is None:
                raise FileExistsError(0, f"a file that no run wrote is in the way; move it, or {_ELSEWHERE}")
            cut_short = data.startswith(present) and not present.endswith(b"\n")  # As by a power cut.
            if zlib.crc32(present) not in known and not cut_short:
                raise FileExistsError(0, f"it was edited after a run wrote it; move or delete it, or {_ELSEWHERE}")
        if checksum not in known:
            with self._changed:  # Until the rename, the file may hold either.
                self._journal.write(_journal_line(output, item, name, (*known, checksum)))
                self._owned[output, item][name] = (*known, checksum)
        if present != data:
            # The same name in every run, so that the next one clears what a killed one left.
            temporary = f".{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}.partial"
            write_whole(path, os.path.join(os.path.dirname(path), temporary), [data])
        with self._changed:
            self._owned[output, item][name] = (checksum,)

    def _read_record(self) -> None:
        path = self.path / RECORD
        if not path.is_file():
            return
        try:
            record = json.loads(path.read_bytes())
            record["versions"]["sightgraph"]
            for output, items in record.get("files", {}).items():
                for item, names in items.items():
                    for name, checksums in names.items():
                        self._own(output, item, name, checksums)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            reject(
                f"{path} is not the record of a run, and would be overwritten",
                None,
                f"move it, or {_ELSEWHERE}",
            )

    def _own(self, output: str, item: str, name: str, checksums: Iterable[int]) -> None:
        if all(part == _safe(part) for part in name.split("/")):  # A record cannot point outside its folder.
            self._owned[output, item][name] = tuple(checksums)

    def _is_input(self, path: str | Path) -> bool:
        return _identity(path) in self._input_identities

    @cached_property
    def _input_identities(self) -> set[tuple[int, int] | None]:
        return set(map(_identity, self._input_files())) - {None}


def _safe(part: str) -> str:
    """One level of a key as a file name that stays inside its folder."""
    if part in ("", ".", ".."):
        return part.replace(".", "%2E") or "%00"
    return _UNSAFE.sub(lambda match: quote(match[0], safe=""), part)


def _identity(path: str | Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _journal_line(output: str, item: str, name: str, checksums: tuple[int, ...]) -> bytes:
    return json.dumps([output, item, name, checksums]).encode() + b"\n"
