"""The output folder. A run changes only files that a run wrote and nobody has edited, and never one of its own inputs.

Earlier results that it neither replaces nor may leave beside its own go to `earlier/N`, as does any model or index.
"""

import filecmp
import hashlib
import json
import os
import shutil
import threading
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from .._atomic import write_whole
from .._errors import Cancelled, FormatError, SightgraphError
from .._formats.ledger import EARLIER, JOURNAL, RECORD, WORKING, LaterFormatError, Ledger, safe_name
from .._inputs.supply import reject, unspellable

REPORT = "report"

_ELSEWHERE = "give another folder with `-o`"


class OutputFolder:
    """One run's use of a folder.

    Attributes
    ----------
    moved : the new path of each file that was set aside, by its name.
    unlisted : the names of files that are in the way of results, and that `run.json` does not list.
    obstruction : the one message for all of those.
    """

    def __init__(
        self,
        path: Path,
        graph: str | None,
        models: Collection[str],
        single: Collection[str],
        input_files: Callable[[], Iterable[str]],
    ) -> None:
        """`graph` is None if the run makes only some of its outputs. `single` has its item, if it has but one."""
        self.path = path
        self.scratch = path / WORKING / "scratch"
        self.moved: dict[str, Path] = {}
        self.unlisted: list[str] = []
        self.obstruction = ""
        self._graph = graph
        self._models = models
        self._single = single
        self._input_files = input_files
        self._written: set[str] = set()
        self._writing = 0
        self._closed = False
        self._changed = threading.Condition()

    def open(self) -> None:
        """Raises InputError if the folder cannot be used."""
        journal = self.path / JOURNAL
        self._lock = FileLock(self.path / WORKING / "lock", blocking=False, thread_local=False, fallback_to_soft=False)
        try:
            Ledger.of(self.path)  # Before anything is made, so that a folder that is refused stays as it was.
            journal.parent.mkdir(parents=True, exist_ok=True)
            self._acquire()
            self._ledger = ledger = Ledger.of(self.path)
            self._clear_scratch()
            write_whole(str(journal), f"{journal}.partial", [ledger.line(*entry) for entry in ledger.entries()])
            self._journal = journal.open("ab", buffering=0)
        except Timeout:
            reject(f"another run is writing to {self.path}", None, f"wait for it, or {_ELSEWHERE}")
        except (FormatError, OSError) as error:
            self._lock.release()
            if isinstance(error, OSError):
                reject(f"cannot write to {self.path}: {error.strerror}", None, _ELSEWHERE)
            later = isinstance(error, LaterFormatError)
            way_on = "upgrade Sightgraph" if later else "move it away together with any earlier results"
            reject(f"{self.path / RECORD} {error}", None, f"{way_on}, or {_ELSEWHERE}")

    def write(self, output: str, item: str, key: str, suffix: str, data: bytes) -> Path:
        name = "/".join([output, *map(safe_name, key.split("/"))] if key else [output]) + suffix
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
        except (OSError, SightgraphError) as error:
            with self._changed:
                self._written.remove(name)
            if isinstance(error, OSError):
                raise SightgraphError(f"cannot write {path}: {error.strerror}") from None
            raise
        finally:
            with self._changed:
                self._writing -= 1
                self._changed.notify()
        return Path(path)

    def remove_stale(self, output: str, item: str, *, replaced: bool) -> None:
        """Set aside what earlier runs wrote for this item and this run did not, or delete it if it is `replaced`."""
        with self._changed:
            for name in self._ledger.files.get((output, item), {}).keys() - self._written if not self._closed else ():
                with suppress(OSError, UnicodeEncodeError):
                    path = self.path / name
                    is_edited = zlib.crc32(path.read_bytes()) not in self._ledger.files[output, item][name]
                    if is_edited or self._is_input(path):
                        continue
                    if replaced and not self._is_model(output, item, name):
                        path.unlink()
                    else:
                        self._set_aside(name)
                    self._prune(name)

    def retire_others(self, made: Collection[str]) -> None:
        """Set aside what an earlier run of the same job made, and a full run no longer does. Models stay.

        A graph did the same job if it made all of these outputs, or has this one's name and made any.
        """
        if self._graph is None:
            return
        graphs = self._ledger.graphs
        redone = {item for _, item, name in self._ledger.entries() if name in self._written}
        makers = {graphs.get(output) for output in made}
        kin = makers if len(makers) == 1 else makers & {self._graph}
        for (output, item), names in list(self._ledger.files.items()):
            retired = output not in (*made, REPORT) and graphs.get(output, "") in kin
            retired &= item in redone or bool(redone and not item)
            if retired and not any(self._is_model(output, item, name) for name in names):
                self.remove_stale(output, item, replaced=False)

    def left_over(self) -> list[str]:
        """The files of earlier runs that are still there."""
        with self._changed:
            names = {name for *_, name in self._ledger.entries()} - self._written
        return sorted(name for name in names if os.path.lexists(self.path / name))

    def losses(self, results: bool) -> list[str]:
        """What someone has deleted of this run's journal and folders, and of its `results`."""
        names = [*sorted(self._written if results else {name.rpartition("/")[0] for name in self._written}), JOURNAL]
        return [name for name in names if not os.path.lexists(os.path.join(self.path, name))]

    def wrote(self, path: str) -> bool:
        """Whether a file is this run's own work."""
        name = Path(os.path.relpath(os.path.realpath(path), os.path.realpath(self.path))).as_posix()
        own = name in self._written or name == RECORD or name.startswith((f"{WORKING}/", f"{EARLIER}/"))
        return own or name.endswith(".partial")

    def write_record(self, record: dict[str, Any]) -> None:
        text = json.dumps(record | {"made_by": self._ledger.graphs}, indent=1).encode() + b"\n"
        write_whole(str(self.path / RECORD), str(self.path / f".{RECORD}.partial"), [text])

    def close(self, record: dict[str, Any]) -> None:
        """If `run.json` cannot be written, this raises OSError and the journal stays for the next run."""
        with self._changed:
            self._closed = True
            self._changed.wait_for(lambda: not self._writing, timeout=0.5)
            files: dict[str, dict[str, object]] = defaultdict(dict)
            graphs = self._ledger.graphs
            for (output, item), names in sorted(self._ledger.files.items()):
                if present := sorted(n for n in names if n in self._written or os.path.lexists(self.path / n)):
                    files[output][item] = {name: names[name] for name in present}
                if self._graph is not None and not self._written.isdisjoint(names):
                    graphs[output] = self._graph
            self._ledger.graphs = {output: graphs[output] for output in files if output in graphs}
        try:
            self._journal.close()
            self.write_record(record | {"files": files})
            self._clear_scratch()
            (self.path / JOURNAL).unlink(missing_ok=True)
        finally:
            with suppress(OSError):  # While it is held, so that no other run has locked it.
                os.unlink(self._lock.lock_file)
            self._lock.release()
        self._prune(JOURNAL)

    def _acquire(self) -> None:
        try:
            self._lock.acquire()
        except Timeout:
            raise
        except OSError:  # Some file systems have no locks. A folder that cannot be written fails at the journal.
            pass

    def _put(self, output: str, item: str, name: str, path: str, data: bytes) -> None:
        checksum, known = zlib.crc32(data), self._ledger.files.get((output, item), {}).get(name, ())
        present = Path(path).read_bytes() if os.path.isfile(path) else None
        if present != data and os.path.lexists(path):
            if self._is_input(path):
                raise FileExistsError(0, f"it is an input of this run; {_ELSEWHERE}")
            if not known or present is None:
                raise self._obstructed(name, path)
            if present and zlib.crc32(present) not in known:  # An empty file is what a power cut leaves.
                raise FileExistsError(0, f"it was edited after a run wrote it; move or delete it, or {_ELSEWHERE}")
            if present and self._is_model(output, item, name):
                with self._changed:
                    self._set_aside(name)
        if checksum not in known:
            with self._changed:  # Until the rename, the file may hold either.
                self._ledger.files[output, item][name] = (*known, checksum)
                self._journal.write(self._ledger.line(output, item, name))
        if present != data:
            # The same name in every run, so that the next one clears what a killed one left.
            temporary = f".{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}.partial"
            write_whole(path, os.path.join(os.path.dirname(path), temporary), [data])
        with self._changed:
            self._ledger.files[output, item][name] = (checksum,)

    def _obstructed(self, name: str, path: str) -> SightgraphError:
        message = (
            f"cannot write {path}: a file that no run wrote is in the way, or {RECORD} was lost. "
            f"Move it and any other earlier results out of {self.path}, or {_ELSEWHERE}"
        )
        with self._changed:
            self.unlisted.append(name)
            self.obstruction = self.obstruction or message
        return SightgraphError(self.obstruction)

    def _set_aside(self, name: str) -> None:
        path = self.path / name
        copies = (folder / name for folder in self._earlier_folders if (folder / name).is_file())
        target = next((copy for copy in copies if filecmp.cmp(copy, path, shallow=False)), self._aside / name)
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
        self.moved[name] = target

    @cached_property
    def _earlier_folders(self) -> list[Path]:
        return sorted((self.path / EARLIER).glob("[0-9]*"))

    @cached_property
    def _aside(self) -> Path:
        return next(path for n in count(1) if not os.path.lexists(path := self.path / EARLIER / str(n)))

    def _prune(self, name: str) -> None:
        """Remove the folders that a file has left empty, unless a result may be on its way into them."""
        with suppress(OSError):
            for folder in Path(name).parents[:-1] if not self._writing else ():
                (self.path / folder).rmdir()

    def _clear_scratch(self) -> None:
        for folder in self.scratch.glob("sightgraph-*"):
            shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            self.scratch.rmdir()

    def _is_model(self, output: str, item: str, name: str) -> bool:
        """Or an index. It may have taken hours, and its data may be gone."""
        return (name.endswith(".npz") and item in ("", *self._single)) or (output in self._models and not item)

    def _is_input(self, path: str | Path) -> bool:
        return _identity(path) in self._input_identities

    @cached_property
    def _input_identities(self) -> set[tuple[int, int] | None]:
        return set(map(_identity, self._input_files())) - {None}


def _identity(path: str | Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
