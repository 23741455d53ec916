"""Gives every input that a run needs its entries, and every input axis its keys."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from .._errors import Fault, FormatError, GraphError, InputError, Position, listing
from .._formats.catalog import formats_of
from .._formats.format import Format
from .._graph.literals import convert
from .._graph.model import ITEM, Axis, Source, Step
from .._nodes.spec import Argument
from .._syntax.reader import read_argument
from .._syntax.tree import Fields, Given, Items, Scalar, Tree, kind_of
from .._values.freeze import thaw
from .files import FileFinder
from .supply import Entry, File, InMemory, Supply, Unusable, reject
from .table import Column
from .values import accept


@dataclass
class Bindings:
    """`shared` are the plain inputs with one value for all items. `single` says that all of them had one."""

    supplies: dict[Step, Supply] = field(default_factory=dict)
    keys: dict[Axis, Sequence[str]] = field(default_factory=dict)
    shared: frozenset[Step] = frozenset()
    single: bool = False
    skipped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    def supply_of(self, source: Source) -> Supply:
        return next(supply for step, supply in self.supplies.items() if step.operation is source)

    def files(self) -> Iterator[str]:
        for supply in self.supplies.values():
            yield supply.origin  # A table, or a file that holds a whole collection.
            yield from (entry.path for entry in supply.entries.values() if isinstance(entry, File))


def bind(
    needed: Sequence[Step],
    given: Mapping[str, object],
    formats: Sequence[Format],
    avoided: Collection[str],
    preloaded: Mapping[str, Supply],
) -> Bindings:
    """`given` holds what the call gives to inputs by name. Raises InputError with every fault."""
    binder = _Binder(given, formats, avoided)
    binder.bindings.supplies |= {step: copy(preloaded[step.name]) for step in needed if step.name in preloaded}
    for supply in binder.bindings.supplies.values():
        binder.bindings.skipped += supply.skipped
        binder.bindings.notes += supply.notes
    sources = {step: step.operation for step in needed if isinstance(step.operation, Source)}
    faults: list[Fault] = []
    for step in sources:
        try:
            binder.supply(step)
        except GraphError as error:
            faults += error.faults
    if faults:
        raise InputError(*dict.fromkeys(faults))
    bindings = binder.bindings
    _key_items({step: source for step, source in sources.items() if step.axes == (ITEM,)}, bindings)
    for step, source in sources.items():
        if step.axes != (ITEM,):
            _key_collection(step, source, binder)
    return bindings


def supply_for(step: Step, given: Mapping[str, object], formats: Sequence[Format], avoided: Collection[str]) -> Supply:
    """One input by itself, with no pairing."""
    binder = _Binder(given, formats, avoided)
    supply = binder.supply(step)
    if isinstance(step.operation, Source) and not step.operation.like:
        supply.skipped, supply.notes = binder.bindings.skipped, binder.bindings.notes
    return supply


def _key_items(sources: dict[Step, Source], bindings: Bindings) -> None:
    """Collections are paired by key, and a key that one of them lacks fails as an item."""
    supplies = bindings.supplies
    collections = {step: supplies[step] for step in sources if not supplies[step].single}
    if collections:
        first, *others = collections
        for other in others:
            _pair(first, other, bindings)
        bindings.keys[ITEM] = list({key: None for supply in collections.values() for key in supply.entries})
        bindings.shared = frozenset(sources.keys() - collections.keys())
    else:
        namers = [step for step, source in sources.items() if not source.supplied]
        bindings.keys[ITEM] = list(supplies[namers[0]].entries) if namers else []
        bindings.shared = frozenset(sources.keys() - set(namers))
        bindings.single = True


def _key_collection(step: Step, source: Source, binder: "_Binder") -> None:
    bindings = binder.bindings
    entries = bindings.supplies[step].entries
    leader = source.follows
    while leader and isinstance(leader.operation, Source) and leader.operation.follows:
        leader = leader.operation.follows
    if leader and binder.is_given(leader):
        keys = binder.supply(leader).entries
        _pair(leader, step, bindings)
        if extra := [key for key in bindings.supplies[step].entries if key not in keys]:
            bindings.notes.append(f"these keys of `{step.name}` have no partner in `{leader.name}`: {listing(extra)}")
        entries = keys
    for axis in step.axes:
        bindings.keys.setdefault(axis.root, list(entries))


def _pair(first: Step, second: Step, bindings: Bindings) -> None:
    bindings.supplies[second].spell_like(bindings.supplies[first].entries)
    ours, theirs = bindings.supplies[first].entries, bindings.supplies[second].entries
    if ours and not ours.keys() & theirs.keys() and (theirs or not _is_sparse(second)):
        message = (
            f"`{first.name}` and `{second.name}` are paired by key, but have none in common: "
            f"one has {listing(ours, 3)}, and the other {listing(theirs, 3) or 'nothing'}"
        )
        reject(message, second.position, "give paired files the same name but for the suffix, or use a table")


def _is_sparse(step: Step) -> bool:
    """Whether it is of a type `Many[X | None]`, and so may lack any member, or all."""
    return step.type.optional and step.axes != (ITEM,)


class _Binder:
    def __init__(self, given: Mapping[str, object], formats: Sequence[Format], avoided: Collection[str]) -> None:
        self.bindings = Bindings()
        self._given = given
        self._formats = formats
        self._avoided = avoided

    def is_given(self, step: Step) -> bool:
        source = step.operation
        return isinstance(source, Source) and bool(source.name in self._given or source.written or source.like)

    def supply(self, step: Step) -> Supply:
        if step not in self.bindings.supplies:
            assert isinstance(step.operation, Source)
            self.bindings.supplies[step] = self._supply(step, step.operation)
        return self.bindings.supplies[step]

    def _supply(self, step: Step, source: Source) -> Supply:
        if source.like:
            return self._reread(step, source.like)
        if not self.is_given(step):
            example = "FILE` or a folder" if step.type.is_data and not source.undecided else "VALUE`"
            reject(f"the input `{step.name}` is missing", step.position, f"give `{step.name}={example}")
        value = self._given.get(source.name, source.written)
        if isinstance(value, Column):
            return self._column(step, source, value)
        position = step.position
        if not step.type.is_data and isinstance(value, Items | Fields) and step.axes != (ITEM,):
            members = value.values if isinstance(value, Fields) else dict(enumerate(value.items))
            return Supply({str(key): _converted(tree, step) for key, tree in members.items()}, "values")
        if isinstance(value, Scalar | Items | Fields | Given):
            position = value.position
            value = _paths_in(value, step.name)
        finder = self._finder(step, position)
        if isinstance(value, Iterator):
            value = [thaw(member) for member in value]  # It may yield one buffer again and again.
        if isinstance(value, Mapping) and len(set(map(str, value))) < len(value):
            reject(f"two keys of `{step.name}` are the same as text", position, "use strings as keys")
        if not step.type.is_data and not source.supplied and isinstance(value, Mapping | list | tuple):
            pairs = value.items() if isinstance(value, Mapping) else enumerate(value)
            return Supply({str(key): _validated(member, step) for key, member in pairs}, "values")
        if any(isinstance(path, str) and not path for path in (value if isinstance(value, list | tuple) else [value])):
            reject(f"`{step.name}` is given an empty path", position, "write `.` for the working folder")
        if isinstance(value, str | os.PathLike):
            return finder.find([Path(os.path.expanduser(value))])
        if isinstance(value, list | tuple) and value and all(isinstance(v, str | os.PathLike) for v in value):
            return finder.find([Path(os.path.expanduser(path)) for path in value])
        if step.type.is_data and type(value) in (list, tuple):
            value = dict(enumerate(value))  # type: ignore[arg-type]
        if step.type.is_data and isinstance(value, Mapping):
            return Supply({str(key): _member(member, finder) for key, member in value.items()}, "values")
        try:
            return Supply({step.name: InMemory(accept(value, step.type))}, "a value", single=True)
        except (TypeError, FormatError) as error:
            reject(f"`{step.name}` cannot be used: {error}", position)

    def _finder(self, step: Step, position: Position | None) -> FileFinder:
        formats = formats_of(step.type, self._formats)
        skipped, notes = self.bindings.skipped, self.bindings.notes
        return FileFinder(
            step.name, formats, position, self._avoided, skipped, notes, step.is_supplied, _is_sparse(step)
        )

    def _reread(self, step: Step, other: Step) -> Supply:
        supply = self.supply(other)
        finder = self._finder(step, step.position)
        entries: dict[str, Entry] = {}
        for key, entry in supply.entries.items():
            if not isinstance(entry, File):
                message = f"`{step.name}` is read from the files of `{other.name}`, which is not given as files"
                reject(message, step.position, f"give `{step.name}` too")
            entries[key] = finder.entry(entry.path)
        return Supply(entries, supply.origin, supply.single)

    def _column(self, step: Step, source: Source, column: Column) -> Supply:
        entries: dict[str, Entry] = {}
        faults: list[Fault] = []
        texts = column.sheet.with_points(step.name) if float in step.type.options else column.sheet.columns[step.name]
        for (key, position), text in zip(column.rows.items(), texts, strict=True):
            try:
                if step.type.is_data and text:
                    entries[key] = _member(
                        column.path.parent / Path(os.path.expanduser(text)), self._finder(step, position)
                    )
                elif not step.type.is_data and (text or source.written):
                    tree = read_argument(text, position) if text else source.written
                    assert tree
                    entries[key] = _converted(tree, step)
                else:
                    empty = Unusable(f"its cell is empty, on line {position.line} of {column.path}")
                    entries[key] = InMemory(None) if step.type.optional else empty
            except GraphError as error:
                faults += error.faults
        if faults:
            raise InputError(*faults)
        return Supply(entries, str(column.path))


def _paths_in(tree: Tree, name: str) -> object:
    """The path or paths that a graph file or the command line gives; a Python value as it is."""
    if isinstance(tree, Given):
        return tree.value
    if isinstance(tree, Items) and not (tree.text and os.path.exists(tree.text)):
        return [_paths_in(item, name) for item in tree.items]
    if not tree.text:
        reject(
            f"`{name}` takes a file, a folder or a glob, but this is {kind_of(tree)}",
            tree.position,
            "give a path",
        )
    return tree.position.folder / Path(os.path.expanduser(tree.text))


def _member(value: object, finder: FileFinder) -> Entry:
    if not isinstance(value, str | os.PathLike):
        return InMemory(value)
    return finder.existing(Path(value))


def _converted(tree: Tree, step: Step) -> Entry:
    return InMemory(convert(tree, _argument(step), f"`{step.name}`", lambda scalar: scalar.text))


@lru_cache(maxsize=1)  # The cells of a column come one after another, and an adapter is slow to make.
def _argument(step: Step) -> Argument:
    return Argument(step.name, step.type.annotation)


def _validated(value: Any, step: Step) -> Entry:
    try:
        return InMemory(_argument(step).validate(value))
    except ValidationError as error:
        reject(f"`{step.name}` cannot hold {value!r:.60}: {error.errors()[0]['msg']}", step.position)
