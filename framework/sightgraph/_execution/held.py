"""Values that a run needs again: in memory up to a budget, and in the scratch folder beyond it."""

import itertools
import os
import shutil
import tempfile
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from .._errors import SightgraphError
from .._values.flatten import OpaqueError
from .._values.packing import pack, size_of, unpack

# A value this small takes less room in memory than its file would.
_ALWAYS_IN_MEMORY = 512


class Held(ABC):
    """Stands in for a value."""

    __slots__ = ()

    @abstractmethod
    def load(self) -> Any: ...


def loaded(value: Any) -> Any:
    return value.load() if type(value) in _KINDS else value


class Resident(Held):
    """In memory, and counted against the budget for as long as anything refers to it."""

    __slots__ = ("_freed", "_value", "size")

    def __init__(self, value: Any, size: int, freed: list[int]) -> None:
        self._value = value
        self.size = size
        self._freed = freed

    def load(self) -> Any:
        return self._value

    def __del__(self) -> None:
        self._freed.append(self.size)  # No lock: this can run on a thread that already holds it.

    def __reduce__(self) -> tuple[Any, ...]:
        return Resident, (self._value, 0, [])


class Spilled(Held):
    """In a scratch file. The `owner` removes it once nothing refers to it; copies sent to workers do not."""

    __slots__ = ("expected", "owner", "path", "size")

    def __init__(self, path: str, expected: tuple[object, ...], size: int, owner: bool = False) -> None:
        self.size = size
        self.path = path
        self.expected = expected
        self.owner = owner

    def load(self) -> Any:
        return unpack(Path(self.path).read_bytes(), self.expected)

    def __del__(self) -> None:
        if self.owner:
            with suppress(OSError):
                os.unlink(self.path)

    def __reduce__(self) -> tuple[Any, ...]:
        return Spilled, (self.path, self.expected, self.size)


class Reread(Held):
    """An input, which its own file holds already."""

    __slots__ = ("_read",)

    def __init__(self, read: Callable[[], Any]) -> None:
        self._read = read

    def load(self) -> Any:
        return self._read()


_KINDS = frozenset({Resident, Spilled, Reread})


def is_held(value: Any) -> bool:
    return type(value) in _KINDS


def held_size(value: Any) -> int:
    return value.size if isinstance(value, Resident | Spilled) else size_of(value)


def spill(value: Any, path: str, expected: tuple[object, ...], owner: bool) -> Spilled:
    parts = pack(value)
    spilled = Spilled(path, expected, sum(map(len, parts)), owner)
    try:
        with open(path, "wb") as file:
            file.writelines(parts)
    except OSError as error:
        raise SightgraphError(f"cannot write to the scratch folder {os.path.dirname(path)}: {error.strerror}") from None
    return spilled


class Store:
    """The first values stay in memory and later ones spill, which is the best order for repeated walks.

    A `shared` store serves worker processes, so it puts everything where they can read it.
    """

    def __init__(self, budget: int, parent: Path | None, shared: bool) -> None:
        self.shared = shared
        self.budget = budget
        self._parent = parent
        self._folder: str | None = None
        self._closed = False
        self._used = 0
        self._freed: list[int] = []
        self._numbers = itertools.count()
        self._lock = threading.Lock()

    def keep(
        self,
        value: Any,
        expected: tuple[object, ...],
        *,
        brief: bool = False,
        reread: Callable[[], Any] | None = None,
    ) -> Any:
        """A `brief` value lives for one item. It has headroom, so that a full budget slows no later item."""
        if is_held(value) or (size := size_of(value)) <= _ALWAYS_IN_MEMORY:
            return value
        with self._lock:
            while self._freed:
                self._used -= self._freed.pop()
            if not self.shared and self._used + size <= self.budget * (1.5 if brief else 1):
                self._used += size
                return Resident(value, size, self._freed)
        if reread:
            return Reread(reread)
        try:
            return spill(value, self.new_path(), expected, owner=True)
        except OpaqueError:
            return value

    def new_path(self) -> str:
        with self._lock:
            if self._closed:
                raise OSError("the run is over")
            if self._folder is None:
                if self._parent:
                    self._parent.mkdir(parents=True, exist_ok=True)
                self._folder = os.path.abspath(tempfile.mkdtemp(prefix="sightgraph-", dir=self._parent))
            return os.path.join(self._folder, str(next(self._numbers)))

    def close(self) -> None:
        with self._lock:
            self._closed = True
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)
