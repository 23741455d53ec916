"""The key of a task, made without running or even listing the tasks above it.

A stage's signature hashes its code, its parameters and the signatures of its inputs. What is left to differ
between its tasks are the leaves above it: input files, swept values and keys. A task's key hashes the
signature with each leaf at the task's place, or with the whole leaf where a gather lies between them.
"""

import hashlib
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from .._errors import Cancelled
from .._graph.model import Axis, AxisKind, Call, Field, Gather, Join, Pick, Source, Sweep
from .._inputs.binding import Bindings
from .._inputs.supply import Entry, File, Unusable
from .._inputs.values import accept
from .._plan.stages import At, Edge, Encode, ItemKey, Plan, Stage
from .._values.flatten import OpaqueError, digest
from .._values.paths import file_digest, files_below
from .._values.plain import plain
from .code import LoadedCode
from .packages import Packages, last_touch

_ABSENT, _UNREADABLE = b"absent", b"unreadable"


class Leaf:
    """Something that differs along at most one axis. Each digest is worked out once."""

    def __init__(self, keys: Callable[[], list[str]], digest_at: Callable[[str], bytes]) -> None:
        self._keys = keys
        self._digest_at = digest_at
        self._digests: dict[str, bytes] = {}
        self._whole: bytes | None = None
        self._lock = threading.Lock()

    def at(self, key: str) -> bytes:
        return self._digests.get(key) or self._digests.setdefault(key, self._digest_at(key))

    def whole(self) -> bytes:
        with self._lock:
            if self._whole is None:
                self._whole = _hashed(*((key, self.at(key)) for key in self._keys()))
            return self._whole


@dataclass
class Recipe:
    """Each leaf goes with the place of its axis among the stage's, or with None if it is taken whole."""

    signature: bytes
    leaves: list[tuple[Leaf, int | None]]

    def key(self, at: At, gaps: bytes) -> bytes:
        parts = [leaf.whole() if place is None else leaf.at(at[place]) for leaf, place in self.leaves]
        return hashlib.sha256(b"".join([self.signature, *parts, gaps])).digest()


class Keys:
    """`recipes` lacks the stages that cannot have a key, and `notes` says why."""

    def __init__(
        self,
        plan: Plan,
        bindings: Bindings,
        seed: int,
        packages: Packages,
        versions: Mapping[Stage, str | None],
        stopped: Callable[[], bool],
    ) -> None:
        self.recipes: dict[Stage, Recipe] = {}
        self.files: dict[Stage, Leaf] = {}
        self.notes: list[str] = []
        self._bindings = bindings
        self._seed = seed
        self._packages = packages
        self._versions = versions
        self._stopped = stopped
        self._touches: dict[str, tuple[int, ...]] = {}
        self._codes: dict[int, bytes] = {}
        self._modules: dict[tuple[str, bool], bytes] = {}
        for stage in plan.stages:
            if all(edge.source in self.recipes for edge in stage.all_edges):
                try:
                    self.recipes[stage] = self._recipe(stage)
                except OpaqueError as error:
                    self.notes.append(f"`{stage.name}` and what follows it are not cached: {error}")

    def forget(self) -> None:
        """Leaves refer back to this object, so the run's inputs would otherwise wait for the collector."""
        self.recipes, self.files = {}, {}

    @property
    def path_count(self) -> int:
        return len(self._touches)

    def paths_unchanged(self) -> bool:
        """Whether the files that parameters name are still those that the keys were made from."""
        try:
            return all(last_touch(path) == touch for path, touch in list(self._touches.items()))
        except OSError:
            return False

    def value_digest(self, value: Any, stage: Stage) -> bytes:
        """Of an input that the caller gives as a value."""
        try:
            return digest(value)
        except OpaqueError:
            try:
                value = accept(value, stage.type)  # A Pillow image is an array by the time that a node sees it.
            except (TypeError, ValueError):
                return _UNREADABLE
            return self._written(value)

    def _written(self, value: Any) -> bytes:
        """Of a parameter. A path stands for what is there, since the node will read it."""
        if type(value) in (bool, int, float, str, type(None)):
            return _hashed(value)
        try:
            return digest(value)
        except OpaqueError:
            return _hashed(type(value).__qualname__, plain(value, self._contents))

    def _contents(self, path: object) -> object:
        if not isinstance(path, Path):
            raise OpaqueError(f"the cache cannot look inside a value of type {type(path).__qualname__}")
        try:
            files = list(files_below(path))
            for file in [str(path), *files] if files else []:
                self._touches.setdefault(file, last_touch(file))
            return [str(path), *((file, file_digest(file).hex()) for file in files)]
        except OSError as error:
            raise OpaqueError(f"cannot read {error.filename}") from error

    def _recipe(self, stage: Stage) -> Recipe:
        own, own_leaves = self._own(stage)
        leaves = {leaf: number for number, leaf in enumerate(own_leaves)}
        wiring = []
        for edge in stage.all_edges:
            source = self.recipes[edge.source]
            places = _places(edge, stage)
            reached = [
                (leaf, None if at is None or places[at] >= len(stage.axes) else places[at])
                for leaf, at in source.leaves
            ]
            wiring.append((source.signature, places, [leaves.setdefault(leaf, len(leaves)) for leaf in reached]))
        return Recipe(_hashed(type(stage.operation).__name__, own, wiring), list(leaves))

    def _own(self, stage: Stage) -> tuple[object, list[tuple[Leaf, int | None]]]:
        """What the stage itself adds to its signature, and its own leaves."""
        place = 0 if stage.axes else None
        keys = partial(self._keys_on, stage.axes[0] if stage.axes else None)
        match stage.operation:
            case Call() as call:
                if (version := self._versions.get(stage, "")) is None:
                    raise OpaqueError("what it loads is not known before the run")
                return (self._call(call), version), []
            case Source() as source:
                self.files[stage] = Leaf(keys, self._source(stage, source))
                return (str(stage.type), self._installed({"sightgraph"}, True)), [(self.files[stage], place)]
            case Sweep(values):
                digests = {key: self._written(value) for key, value in values.items()}
                return None, [(Leaf(keys, digests.__getitem__), place)]
            case Pick(axes):
                return None, [(Leaf(partial(self._keys_on, a), _hashed), stage.axes.index(a)) for a in axes]
            case ItemKey():
                return None, [(Leaf(keys, _hashed), place)]
            case Gather(axes):
                return [(axis.name, axis.kind.name) for axis in axes], []
            case Encode(format, fallbacks, provenance):
                writers = [(each.name, self._code(each.write, hosted=False)) for each in (format, *fallbacks)]
                saved = provenance and [
                    provenance.node,
                    provenance.bases,
                    provenance.preset,
                    self._written(provenance.settings.values),
                    [*provenance.settings.swept],
                ]
                return (writers, saved), []
            case Field(index):
                return index, []
            case Join(names):
                return names, []
        return None, []

    def _keys_on(self, axis: Axis | None) -> list[str]:
        if axis is None:
            return [""]
        if axis.kind is AxisKind.RETURNED:  # Its keys follow from the node that returns them.
            return []
        return list(axis.values if axis.kind is AxisKind.SWEEP else self._bindings.keys[axis.root])

    def _call(self, call: Call) -> object:
        spec = call.spec
        fixed = {name: self._written(value) for name, value in call.fixed.items()}
        wires = [(wire.name, wire.many) for wire in call.wires]
        seed = self._seed if spec.random_arguments else None
        return spec.name, self._code(spec.function, spec.hosted), fixed, wires, seed

    def _code(self, function: Any, hosted: bool) -> bytes:
        if id(function) not in self._codes:
            loaded = LoadedCode(function, self._packages, state=hosted)
            self._codes[id(function)] = loaded.digest + self._installed({"sightgraph", *loaded.modules}, not hosted)
        return self._codes[id(function)]

    def _installed(self, modules: set[str], with_data: bool) -> bytes:
        parts = []
        for module in sorted(modules):
            if (module, with_data) not in self._modules:
                self._modules[module, with_data] = self._packages.digest([module], with_data)
            parts.append(self._modules[module, with_data])
        return _hashed(*parts)

    def _source(self, stage: Stage, source: Source) -> Callable[[str], bytes]:
        supply = self._bindings.supply_of(source)
        readers = {id(e.format): e.format for e in supply.entries.values() if isinstance(e, File)}
        formats = {n: _hashed(f.name, self._code(f.read, hosted=False)) for n, f in readers.items()}

        def digest_of(entry: Entry | None) -> bytes:
            if self._stopped():
                raise Cancelled("the run was stopped")
            if entry is None:
                return _ABSENT
            if isinstance(entry, Unusable):
                return _UNREADABLE
            if not isinstance(entry, File):
                return getattr(entry, "digest", None) or self.value_digest(entry.value, stage)
            try:
                return (entry.digest or file_digest(entry.path)) + formats[id(entry.format)]
            except OSError:  # Reading it fails too, and failures are not cached.
                return _UNREADABLE

        values = {key: digest_of(entry) for key, entry in supply.entries.items() if not isinstance(entry, File)}

        def digest_at(key: str) -> bytes:
            key = supply.key_for(stage.axes, key)
            return values.get(key) or digest_of(supply.entries.get(key))

        return digest_at


def _places(edge: Edge, stage: Stage) -> tuple[int, ...]:
    """For each axis of the edge's source, its place among the consumer's axes and then the gathered ones."""
    places: Any = tuple(range(len(stage.axes) + (len(stage.along) if edge is stage.members else 0)))
    return tuple(edge.project(places) if edge.project else places)  # type: ignore[arg-type]


def _hashed(*parts: object) -> bytes:
    return hashlib.sha256(repr(parts).encode()).digest()
