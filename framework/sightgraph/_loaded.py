"""A loaded graph, and how a call's arguments become a run."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._errors import Fault, InputError, Position, listing, suggestion
from ._events import Progress, Summary
from ._graph.builder import check
from ._graph.model import CheckedGraph, Source, Step
from ._graph.provenance import UNKNOWN
from ._graph.typenames import Node
from ._inputs.binding import Bindings, bind, supply_for
from ._inputs.preloading import preload
from ._inputs.supplied import faults_of_call, inherited, unchecked
from ._inputs.supply import Supply, reject
from ._inputs.table import Column, read_columns
from ._plan.planner import plan
from ._plan.stages import Plan
from ._resources import Resources
from ._run import ProgressCallback, Run
from ._syntax.document import Document, Documents, Entry
from ._syntax.spelling import spelt
from ._syntax.tree import from_python, is_null
from ._values.many import Many

_VARIANTS_KEPT = 8


@dataclass
class _Variant:
    """The graph as checked for one set of given inputs and overrides, and the plans made from it."""

    graph: CheckedGraph
    plans: dict[object, Plan] = field(default_factory=dict)
    sound: set[tuple[str, ...]] = field(default_factory=set)  # The wanted outputs for which the call has no fault.
    _sources: dict[tuple[str, ...], list[Step]] = field(default_factory=dict)

    def sources_for(self, outputs: tuple[str, ...]) -> list[Step]:
        if outputs not in self._sources:
            self._sources[outputs] = [
                step for step in self.graph.needed_for(outputs) if isinstance(step.operation, Source)
            ]
        return self._sources[outputs]


class Graph:
    """A checked graph, from `Engine.load`. It can be run many times, and from several threads at once."""

    def __init__(
        self,
        document: Document,
        documents: Documents,
        resources: Resources,
        overrides: Mapping[str, Any],
    ) -> None:
        self._document = document
        self._documents = documents
        self._registry = resources.registry
        self._resources = resources
        self._settings = _entries(overrides, references=True)
        self._checked = check(document, documents, self._registry, self._settings, provided=None)
        self._variants: dict[object, _Variant] = {}
        self._bound: dict[str, Any] = {}  # The inputs that only feed it. Whatever else is bound joins `_settings`.
        self._preloaded: dict[str, Supply] = {}
        self._defaults = {
            name: spelt(tree)
            for name, declared in document.inputs.items()
            if (tree := document.settings[name].value if name in document.settings else declared.get("default"))
        }

    @property
    def name(self) -> str:
        return self._document.name

    @property
    def description(self) -> str:
        return self._document.description

    @property
    def inputs(self) -> dict[str, str]:
        """Each input's type."""
        return {name: str(argument.type) for name, argument in self._checked.inputs.items()}

    @property
    def outputs(self) -> dict[str, str]:
        """Each output's type."""
        return {name: str(output.type) for name, output in self._checked.outputs.items()}

    def to_dict(self) -> dict[str, Any]:
        """The graph with `extends` and overrides applied, as JSON could hold it. `Engine.load` takes it back."""
        return self._checked.resolved()

    def bind(self, inputs: Mapping[str, Any] | None = None, **named: Any) -> "Graph":
        """A graph whose calls all have these arguments, which are read, checked and hashed once, here.

        Later changes to a bound file or array do not reach it. A call can still give another value.
        """
        arguments = {**(inputs or {}), **named}
        given = {key: value for key, value in arguments.items() if self._is_supply(key, value)}
        overrides = {key: value for key, value in arguments.items() if key not in given}
        graph = copy(self)
        graph._settings = self._settings | _entries(overrides, references=False)
        graph._checked = check(self._document, self._documents, self._registry, graph._settings, provided=None)
        graph._variants, graph._bound = {}, {k: v for k, v in self._bound.items() if k not in arguments} | given
        checked = graph._variant(frozenset(graph._bound), {}, ()).graph
        graph._preloaded = self._still_bound(checked, arguments)
        sources = [step for step in checked.steps if isinstance(step.operation, Source)]
        for step in (step for step in sources if arguments.get(_origin(step)) is not None):
            graph._preloaded[step.name] = supply_for(step, graph._bound, checked.formats, self._avoided())
            preload(step, graph._preloaded[step.name])
        supplies = {step: graph._preloaded[step.name] for step in sources if step.name in graph._preloaded}
        # No node is needed yet, so a call can still give the settings that a model must be applied with.
        if faults := faults_of_call(checked, list(supplies), _positions(arguments), supplies):
            raise InputError(*faults)
        return graph

    def run(self, inputs: Mapping[str, Any] | None = None, **arguments: Any) -> dict[str, Any]:
        """Run to the end, and give each output by name. It takes the arguments of `stream`.

        An output is one value if each input was one, and otherwise a `Many` by key. If any item fails, the
        others still run, and `RunError` then holds both the failures and the results.
        """
        return self.stream(inputs, **arguments).results()

    def stream(
        self,
        inputs: Mapping[str, Any] | None = None,
        *,
        only: str | Iterable[str] | None = None,
        seed: int = 0,
        output: str | os.PathLike[str] | None = None,
        report: bool = True,
        table: str | os.PathLike[str] | None = None,
        progress: Callable[[Progress], object] | None = None,
        cancel: threading.Event | None = None,
        observers: Iterable[object] = (),
        **named: Any,
    ) -> Run:
        """Check the call, and give a `Run` that yields each item as it finishes.

        Parameters
        ----------
        inputs, named : inputs by name, `NODE.PARAMETER` overrides, and `NODE` results. An input takes a
            value, a path (of a file, a folder or a glob), or a list or a mapping of those as a collection.
        only : the outputs, or the nodes' results, to make. The default is all.
        output : a folder. Results are then written there, and paths take their place.
        report : whether that folder also gets `report.html`.
        table : a CSV file with a row for each item and a column for each input.
        progress : called with a `Progress` about ten times a second, on the calling thread.
        cancel : setting this event stops the run.
        observers : objects that implement the observing hooks.
        """
        own = {**(inputs or {}), **named}
        arguments = self._bound | own
        notes = [str(error) for error in self._registry.observers[1]]
        if table is not None:
            columns, remarks = read_columns(Path(table), self._document.inputs)
            for name in columns.keys() & {*arguments, *self._settings.keys() - self._valued()}:
                reject(f"`{name}` is given both in the table and beside it", None, "remove one of them")
            arguments |= columns
            notes += remarks
        given = {key: value for key, value in arguments.items() if self._is_supply(key, value)}
        names = [only] if isinstance(only, str) else list(dict.fromkeys(only or ()))
        saved = tuple(name for name in names if name in self._document.nodes and name not in self._document.outputs)
        overrides = {key: value for key, value in arguments.items() if key not in given}
        variant = self._variant(frozenset(given), overrides, saved)
        graph = variant.graph
        folder = None if output is None else Path(os.path.expanduser(output))
        wanted = _wanted(graph, names, to_files=folder is not None)
        avoided = self._avoided(*(folder / name for name in ("", *graph.outputs) if folder))
        preloaded = self._still_bound(graph, own)
        bindings = self._bind(variant, wanted, given, arguments, avoided, preloaded)
        notes += unchecked(bindings.supplies)
        if kept := inherited(graph, bindings.supplies):
            notes += [f"`{name}` is {value}, as it was when the supplied file was made" for name, value in kept.items()]
            variant = self._variant(frozenset(given), overrides | kept, saved)
            graph, bindings = variant.graph, self._bind(variant, wanted, given, arguments, avoided, preloaded)
        shape = (wanted, bindings.shared, folder is not None, bindings.single)
        if shape not in variant.plans:
            variant.plans[shape] = plan(graph, *shape)
        origins = {step.name: supply.origin for step, supply in bindings.supplies.items()}
        summary = Summary(
            graph=self.name,
            resolved=graph.resolved,
            inputs=origins,
            plugins={plugin.name: plugin.package for plugin in graph.plugins},
            output=folder,
            seed=int(seed),
            workers=self._resources.cores.count,
            skipped=bindings.skipped,
            notes=notes + bindings.notes,
            arguments={key: spelt(entry.value) for key, entry in self._settings.items()}
            | {key: origins[key] if key in given and key in origins else spelt(v) for key, v in arguments.items()}
            | {f"--{key}": spelt(value) for key, value in (("only", names), ("table", table)) if value},
            defaults=self._defaults,
        )
        watching = [
            *self._registry.observers[0],
            *(p.namespace for p in self._registry.hosted() if p.namespace),
        ]
        watching += [*observers, *([ProgressCallback(progress)] if progress else [])]
        previews = [preview for plugin in (*self._registry.hosted(), *graph.plugins) for preview in plugin.previews]
        return Run(
            variant.plans[shape], bindings, summary, self._resources, watching, cancel, previews, report, not names
        )

    def _bind(
        self,
        variant: _Variant,
        wanted: tuple[str, ...],
        given: Mapping[str, Any],
        arguments: Mapping[str, Any],
        avoided: list[str],
        preloaded: Mapping[str, Supply],
    ) -> Bindings:
        graph, bindings, faults = variant.graph, Bindings(), list[Fault]()
        try:
            bindings = bind(variant.sources_for(wanted), given, graph.formats, avoided, preloaded)
        except InputError as error:
            faults += error.faults
        if wanted not in variant.sound:
            positions = _positions(arguments)
            # A graph that was loaded with settings for training can still be given a model in a later call.
            if graph.links.supplied.keys() <= self._checked.links.supplied.keys():
                positions |= {key: entry.position for key, entry in self._settings.items() if not is_null(entry.value)}
            faults += faults_of_call(graph, graph.needed_for(wanted), positions, bindings.supplies)
            if not (faults or graph.links.supplied):
                variant.sound.add(wanted)
        if faults:
            raise InputError(*faults)
        return bindings

    def _still_bound(self, graph: CheckedGraph, arguments: Mapping[str, Any]) -> dict[str, Supply]:
        """What was bound, but for the inputs that `arguments` give anew."""
        steps = (step for step in graph.steps if step.name in self._preloaded) if self._preloaded else ()
        return {step.name: self._preloaded[step.name] for step in steps if _origin(step) not in arguments}

    def _avoided(self, *written: Path) -> list[str]:
        """The folders that are passed over in a search for inputs."""
        cache = self._resources.cache
        return [os.path.realpath(folder) for folder in (*written, *([cache.folder] if cache else []))]

    def _valued(self) -> set[str]:
        """The inputs whose values are written out. For those, an override fills a table's empty cells."""
        return {name for name, argument in self._checked.inputs.items() if not argument.type.is_data}

    def _is_supply(self, key: str, value: object) -> bool:
        """Whether an argument only feeds the graph, and so needs no new check of it."""
        argument = self._checked.inputs.get(key)
        if argument is None or value is None:
            return False
        if argument.annotation is Node:
            if isinstance(value, Column | Many):
                reject(
                    f"`{key}` chooses a node, so it cannot differ from item to item",
                    None,
                    "run once for each",
                )
            return False
        return argument.type.is_data or isinstance(value, Column | Many)

    def _variant(self, provided: frozenset[str], overrides: Mapping[str, Any], saved: tuple[str, ...]) -> _Variant:
        key = (provided, saved, repr(overrides), os.getcwd()) if _is_simple(dict(overrides)) else None
        if variant := self._variants.get(key):
            return variant
        # A string in a call is only ever text: it may have come from the host's own users.
        settings = self._settings | _entries(overrides, references=False)
        document = self._document.with_outputs(saved)
        variant = _Variant(check(document, self._documents, self._registry, settings, provided))
        if key:
            recent = list(self._variants.items())[-_VARIANTS_KEPT:]
            self._variants = dict([*recent, (key, variant)])  # Replaced whole, since other threads read it.
        return variant

    def __repr__(self) -> str:
        return f"<Graph {self.name}: {', '.join(self.inputs)} → {', '.join(self.outputs)}>"


def _origin(step: Step) -> str:
    """Its name, or that of the input whose files it reads as its own type."""
    return _origin(like) if isinstance(step.operation, Source) and (like := step.operation.like) else step.name


def _positions(arguments: Mapping[str, Any]) -> dict[str, Position]:
    return {key: Position("the call", text=key) for key, value in arguments.items() if value is not None}


def _is_simple(value: object, depth: int = 4) -> bool:
    """Whether its repr says all that there is to it."""
    if type(value) in (list, dict) and isinstance(value, list | dict):
        parts = value.values() if isinstance(value, dict) else value
        return depth > 0 and all(_is_simple(part, depth - 1) for part in parts)
    return value is None or type(value) in (bool, int, float, str)


def _entries(values: Mapping[str, Any], *, references: bool) -> dict[str, Entry]:
    def entry(position: Position, value: Any) -> Entry:
        if isinstance(value, Entry):  # From the command line.
            return value
        return Entry(position, from_python(value, position, references=references))

    return {key: entry(Position("the call", text=key), value) for key, value in values.items()}


def _wanted(graph: CheckedGraph, only: list[str], to_files: bool) -> tuple[str, ...]:
    for name in only:
        if name not in graph.outputs:
            reject(f"the graph has no output `{name}`", None, suggestion(name, graph.outputs))
    possible = [name for name in only or graph.outputs if graph.outputs[name].step]
    if not possible or len(possible) < len(only):
        name = next(name for name in only or graph.outputs if name not in possible)
        values = graph.links.inputs
        unknown = (key for key in graph.inputs if values[key] is UNKNOWN or values[key] is None)
        optional = [key for key in unknown if graph.inputs[key].annotation is not Node]
        message = f"the output `{name}` needs an optional input that was not given"
        reject(message, graph.outputs[name].position, f"give one of {listing(optional)}" if optional else "")
    made = [name for name in possible if not (to_files and (step := graph.outputs[name].step) and step.is_supplied)]
    if not made:
        reject(f"`{possible[0]}` is supplied, so there is nothing to make", None, "leave it out to make it anew")
    return tuple(made)
