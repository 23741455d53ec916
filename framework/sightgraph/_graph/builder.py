"""Checks a document and lays it flat. Every fault is found here, before any work."""

import glob
import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from .._errors import Fault, GraphError, Position, listing, nearest, suggestion
from .._formats.catalog import formats_of
from .._formats.format import Format
from .._nodes.spec import Argument
from .._plugins.registry import Plugin, Registry
from .._syntax.document import MAX_NESTING, Declaration, Document, Documents, Entry
from .._syntax.tree import Items, Scalar, kind_of, reference, refuse, text_of
from .._values.arrays import Map
from .._values.porttype import ANYTHING
from .arguments import evaluate
from .assembly import Assembly
from .calls import NodeCall
from .inputs import Caller, Inputs
from .links import OUTPUTS, Part
from .literals import as_written
from .model import ITEM, AxisKind, CheckedGraph, Output, Source, Step, Sweep
from .names import find_node, find_plugin, is_node_name
from .order import in_order
from .resolved import resolved
from .scope import Absent, Bound, Choice, Constant, Outputs, Scope, Value
from .typenames import Node, parse_type


def check(
    document: Document,
    documents: Documents,
    registry: Registry,
    settings: dict[str, Entry],
    provided: Collection[str] | None,
) -> CheckedGraph:
    """`settings` are the caller's overrides, and `provided` names the inputs that the run will give."""
    return _Builder(documents, registry).build(document, settings, provided)


class _Builder:
    def __init__(self, documents: Documents, registry: Registry) -> None:
        self._documents = documents
        self._registry = registry
        self._assembly = Assembly()
        self._plugins = {plugin.name: plugin for plugin in registry.hosted()}
        self._open_files: list[Path] = []

    def build(self, document: Document, settings: dict[str, Entry], provided: Collection[str] | None) -> CheckedGraph:
        scope = Scope(document, mapped={ITEM})
        values = self._graph(scope, scope.bind(settings), None, provided)
        plugins = [plugin for _, plugin in sorted(self._plugins.items())]
        formats = [format for plugin in plugins for format in plugin.formats]
        outputs = {}
        for name, declared in document.outputs.items():
            with self._assembly.collecting():
                outputs[name] = self._output(name, declared, values[name], formats, name in document.saved)
                self._assembly.links.reads[OUTPUTS].update(
                    *map(Bound.reads, scope.bind(declared.fields or {}).values())
                )
        if self._assembly.faults:
            faults = [*self._assembly.faults, *absent_files(self._assembly.steps)]
            raise GraphError(*sorted(dict.fromkeys(faults), key=_reading_order))
        self._assembly.links.preset = {key: as_written(entry.value) for key, entry in document.settings.items()}
        steps = self._assembly.steps
        written = partial(resolved, document, settings, steps, scope.values)
        return CheckedGraph(steps, scope.inputs, outputs, plugins, formats, written, self._assembly.links)

    def _graph(
        self,
        scope: Scope,
        given: dict[str, Bound],
        caller: Caller | None,
        provided: Collection[str] | None = (),
    ) -> dict[str, Value]:
        document, assembly = scope.document, self._assembly
        assembly.faults += document.faults
        given = scope.bind(document.settings) | given
        overrides = self._by_owner(scope, given)
        Inputs(assembly, scope, given, caller, provided).bind(
            lambda tree: parse_type(tree, partial(self._plugin, position=tree.position))
        )
        for name in document.inputs:
            for key, bound in overrides[name].items():
                if not isinstance(scope.values[name], Choice | None):
                    message = f"the input `{name}` has no part `{key}`"
                    assembly.faults.append(Fault("unknown-argument", message, bound.position, f"set `{name}` whole"))
        arguments = {name: scope.bind(node.fields or {}) | overrides[name] for name, node in document.nodes.items()}
        needs = {}
        for name, node in document.nodes.items():
            assembly.count(node.position, nodes=1)
            bounds = [*arguments[name].values(), *([given[name]] if name in given else [])]
            needs[name] = [need for bound in bounds for need in scope.references_in(bound)]
        for name in in_order(needs, scope, assembly):
            value = None
            with assembly.collecting():
                built = self._node(scope, name, arguments[name]) if document.nodes[name].fields else None
                value = self._supplied(scope, name, built, given[name]) if name in given else built
            scope.values[name] = value
        outputs: dict[str, Value] = dict.fromkeys(document.outputs)
        for name, declared in document.outputs.items():
            with assembly.collecting():
                outputs[name] = _result(declared, scope)
        return outputs

    def _by_owner(self, scope: Scope, given: dict[str, Bound]) -> dict[str, dict[str, Bound]]:
        """What is given as `owner.rest`, by the input or node that it is for."""
        document = scope.document
        overrides: dict[str, dict[str, Bound]] = defaultdict(dict)
        for key, bound in given.items():
            owner, dot, rest = key.partition(".")
            if owner not in document.inputs and owner not in document.nodes:
                names = [*document.inputs, *document.nodes]
                match = nearest(owner, names)
                help = f"did you mean `{match}{dot}{rest}`?" if match else suggestion(owner, names)
                message = f"graph `{document.name}` has no input or node `{owner}`"
                self._assembly.faults.append(Fault("unknown-argument", message, bound.position, help))
                if match and not dot and match not in given:
                    scope.values[match] = None  # So that it is not also reported as missing.
            elif dot:
                overrides[owner][rest] = bound
        return overrides

    def _node(self, scope: Scope, name: str, given: dict[str, Bound]) -> Value:
        position = scope.document.nodes[name].position
        use = given.pop("use")
        links, full_name = self._assembly.links, scope.prefix + name
        links.reads[full_name] |= use.reads()
        if (path := reference(use.tree)) is not None:
            choice = use.scope.look_up(path, use.tree.position)
            if isinstance(choice, Absent):
                return Absent(ANYTHING)
            if isinstance(choice, Step) and choice.type.annotation is Node:
                return self._assembly.add(name, Sweep({}), [choice], choice.axes, ANYTHING, position)
            if not isinstance(choice, Choice):
                refuse(
                    "port-type",
                    f"`${path}` is not an input of type Node",
                    use.tree.position,
                    "give it `type: Node`",
                )
            direct = {key: b for key, b in given.items() if key not in (scope.document.nodes[name].fields or {})}
            written = {key: as_written(bound.tree) for key, bound in choice.arguments.items()}
            written["use"] = Path(str(written["use"])).name  # A graph's file can move.
            own = frozenset(direct) | (given.keys() - choice.arguments.keys())
            links.parts[full_name] = Part(use.scope.prefix + path, own, written)
            return self._node(scope, name, given | choice.arguments | direct)
        where = use.tree.position
        if not (used := text_of(use.tree)):
            refuse(
                "structure",
                f"`use` takes a name, but this is {kind_of(use.tree)}",
                where,
                "write `use: plugin.node`",
            )
        if is_node_name(used):
            spec = find_node(self._registry, used, where)
            self._plugin(used.partition(".")[0], where)
            for key, bound in given.items():
                links.feeds[f"{full_name}.{key}"] = bound.reads()
                links.reads[full_name] |= bound.reads()
            return NodeCall(self._assembly, scope, name, spec, position).build(given)
        return self._subgraph(scope, name, self._documents.find(used, where), where, given)

    def _subgraph(self, outer: Scope, name: str, path: Path, where: Position, given: dict[str, Bound]) -> Value:
        document = self._documents.read(path, where)
        identity = path.resolve()
        if identity in self._open_files:
            message = f"graph `{document.name}` uses itself, so it would expand without limit"
            refuse("cycle", message, where, "a graph has no loops: iterate inside a node")
        if len(self._open_files) >= MAX_NESTING:
            refuse("limit", f"graphs are nested deeper than the limit of {MAX_NESTING}", where, "nest fewer")
        scope = Scope(document, f"{outer.prefix}{name}.", set(outer.mapped))
        caller = Caller(outer, outer.document.nodes[name].position, given.pop("per", None))
        self._open_files.append(identity)
        try:
            outputs = self._graph(scope, given, caller)
        finally:
            self._open_files.pop()
        for inner, axes in scope.axes.items():
            outer.axes.setdefault(f"{name}.{inner}", axes)
        return Outputs(outputs)

    def _supplied(self, scope: Scope, name: str, built: Value, bound: Bound) -> Value:
        """`NODE=FILE`: the caller gives the node's result, so the node does not run."""
        position = bound.tree.position
        if isinstance(built, Outputs) and len(built.values) == 1:
            [(field, only)] = built.values.items()
            return Outputs({field: self._supplied(scope, name, only, bound)})
        if built is None:
            return None
        if not isinstance(built, Step | Absent):
            message = f"`{scope.prefix}{name}` has several outputs, so one file cannot stand for it"
            refuse("supply", message, position, f"to set a parameter, write `{name}.PARAMETER`")
        if reference(bound.tree) is not None:
            self._assembly.links.reads[scope.prefix + name] |= bound.reads()
            argument = Argument(name, built.type.annotation, is_port=built.type.is_data)
            return evaluate(self._assembly, bound, argument, name, scope)
        axes = built.axes if isinstance(built, Step) else ()
        if len(axes) > 1 or any(axis.kind > AxisKind.COLLECTION for axis in axes):
            along = listing(axis.name for axis in axes if axis is not ITEM)
            message = f"`{scope.prefix}{name}` has a result for each value of {along}, so it cannot be supplied"
            refuse("supply", message, position, f"supply a node that gathers these, or set `{name}.PARAMETER`")
        source = Source(scope.prefix + name, bound.tree, supplied=True)
        self._assembly.links.supplied[source.name] = built.name if isinstance(built, Step) else source.name
        return self._assembly.add(source.name, source, [], axes, built.type, position)

    def _plugin(self, name: str, position: Position) -> Plugin:
        return self._plugins.setdefault(name, find_plugin(self._registry, name, position))

    def _output(self, name: str, declared: Declaration, value: Value, added: list[Format], exact: bool) -> Output:
        position = declared.position
        if value is None:
            raise GraphError
        if isinstance(value, Constant):
            value = self._assembly.constant(name, value.value, position)
        if not isinstance(value, Step | Absent):
            refuse("port-type", f"the output `{name}` is a Node, not a value", position, "name a node's result")
        writers = [format for format in formats_of(value.type, added) if format.write]
        if wanted := declared.get("format"):
            text = (text_of(wanted) or "").lower()
            named = [f for f in writers if text == f.name] or [f for f in writers if f".{text}" in f.suffixes[:2]]
            if not named and value.type != ANYTHING:
                help = suggestion(text, [format.name for format in writers])
                refuse("format", f"{value.type} cannot be written as `{text}`", wanted.position, help)
            writers = named or writers
        if exact:  # PNG rounds a map, and a file for a whole collection cannot stand in for one item's.
            writers = [f for f in writers if f.read or f.name == "tiff"]
            writers = [f for f in writers if not f.collection and (f.name, f.type) != ("png", Map)]
        if name == "run" and writers[0].suffixes[0] == ".json":
            refuse("name", "an output called `run` could take the place of run.json", position, "rename it")
        step = value if isinstance(value, Step) else None
        return Output(step, value.type, writers[0], position, tuple(writers[1:]) if exact else ())


def _result(declared: Declaration, scope: Scope) -> Value:
    if (tree := declared.get("from")) is None:
        return None
    if (path := reference(tree)) is None:
        match = nearest((text_of(tree) or "").partition(".")[0], scope.values)
        help = f"did you mean `${match}`?" if match else "write `$name` for an input or a node's result"
        refuse("reference", f"an output names a result, but this is {kind_of(tree)}", tree.position, help)
    return scope.look_up(path, tree.position)


def absent_files(steps: list[Step]) -> Iterator[Fault]:
    """The files written for inputs that plainly do not exist. Alone they are no fault, since a call may give others."""
    for step in steps:
        written = step.operation.written if isinstance(step.operation, Source) and step.type.is_data else None
        for tree in written.items if isinstance(written, Items) and written.text is None else [written]:
            if isinstance(tree, Scalar) and not glob.has_magic(tree.text):
                path = tree.position.folder / os.path.expanduser(tree.text)
                if not os.path.exists(path):
                    message = f"`{step.name}` is given {path}, which does not exist"
                    yield Fault("input", message, tree.position, "check the path")


def _reading_order(fault: Fault) -> tuple[str, int, int]:
    position = fault.position or Position("")
    return position.file, position.line, position.column
