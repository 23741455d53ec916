"""Checking each node of a graph on the arguments that it really gets."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from .._engine import Engine
from .._errors import RunError
from .._loaded import Graph
from .._nodes.spec import NodeSpec
from .._values.boxes import Boxes
from .._values.many import Many
from .._values.porttype import PortType
from ._calling import cause, is_refusal, private
from ._nodes import ANY_SIZE, Finding, chosen, completed, failure, findings, report
from ._samples import ODD_SHAPES, has_pixels, is_built_in, resized

Watcher = Callable[[NodeSpec, dict[str, Any]], Any]


def check_graph(
    graph: str | os.PathLike[str] | Mapping[str, Any],
    inputs: Mapping[str, Any] | None = None,
    /,
    *,
    skip: str | Iterable[str] = (),
    **named: Any,
) -> set[str]:
    """Run a graph, and check each of its nodes on the first arguments that it gets. Gives the nodes' names.

    For `sizes`, the graph runs again with its images at odd sizes, so nodes that take other types meet them too.

    Parameters
    ----------
    graph : a name, a path or a dict, as for `Engine.load`.
    inputs, named : values and `NODE.PARAMETER` overrides. An input of a built-in type that is left out gets a sample.
    skip : checks to leave out, as for `check_node`.
    """
    __tracebackhide__ = True
    checks, given = chosen(skip), {**(inputs or {}), **named}
    calls: dict[NodeSpec, dict[str, Any]] = {}
    found: dict[NodeSpec, list[Finding]] = {}

    def record(spec: NodeSpec, arguments: dict[str, Any]) -> Any:
        if spec not in calls:
            calls[spec] = {name: private(value) for name, value in arguments.items() if name in spec.arguments}
        try:
            return spec.call(**arguments)
        except Exception as error:
            found.setdefault(spec, [failure(spec, error)])
            raise

    with Engine(workers=1) as engine:
        loaded = engine.load(graph)
        declared = loaded._document.inputs
        ports = {name: port for name, port in loaded._checked.inputs.items() if not declared[name].get("default")}
        given |= completed(loaded.name, ports, {name: given[name] for name in ports if name in given})
        if (error := _run(loaded, given, record)) and not found:
            raise AssertionError(str(error)) from error
        for spec, arguments in calls.items():
            if spec not in found:
                own = checks if _stands_alone(spec, arguments) else checks - {"sizes"}
                found[spec] = list(findings(spec, arguments, own))
        report(finding for each in found.values() for finding in each)
        if "sizes" in checks:
            report(_sizes(loaded, given))
    return {spec.name for spec in calls}


def _run(graph: Graph, inputs: Mapping[str, Any], watcher: Watcher) -> RunError | None:
    """A run in which `watcher` makes each call. The engine is private to the check, so its nodes can be changed."""
    run = graph.stream(inputs)
    specs = [spec for plugin in graph._registry.loaded() for spec in plugin._specs.values()]
    originals = [spec.call for spec in specs]
    for spec in specs:
        spec.call = partial(_through, watcher, NodeSpec(spec.name, spec.function))
    try:
        run.results()
    except RunError as error:
        return error
    finally:
        for spec, original in zip(specs, originals, strict=True):
            spec.call = original
    return None


def _through(watcher: Watcher, spec: NodeSpec, /, **arguments: Any) -> Any:
    return watcher(spec, arguments)


def _stands_alone(spec: NodeSpec, arguments: Mapping[str, Any]) -> bool:
    """Whether all its data is of built-in types. Any other cannot be resized, and may be made for the first size."""
    types = {name: spec.arguments[name].type for name in arguments}
    return all(is_built_in(value, types[name]) for name, value in arguments.items() if types[name].is_data)


def _sizes(graph: Graph, inputs: Mapping[str, Any]) -> list[Finding]:
    found: dict[str, Finding] = {}
    refusals: set[str] = set()

    def attempt(spec: NodeSpec, arguments: dict[str, Any]) -> Any:
        try:
            return spec.call(**arguments)
        except Exception as error:
            if is_refusal(error, spec):
                refusals.add(str(error))
            else:
                message = f"failed when the graph's images had odd sizes: {cause(error, spec)}"
                found.setdefault(spec.name, Finding(spec.name, "sizes", message, ANY_SIZE))
            raise

    types = {name: argument.type for name, argument in graph._checked.inputs.items() if name in inputs}
    odd = _odd_items(inputs, types) | _odd_members(inputs, types)
    error = _run(graph, {**inputs, **odd}, attempt) if odd else None
    if error and not found:  # What is no refusal is a result that the engine rejected.
        for lost in error.failures:
            if not any(refusal.strip() in lost.cause for refusal in refusals):
                return [Finding(lost.node, "sizes", f"failed on `{lost.item}`: {lost.cause}", ANY_SIZE)]
    return list(found.values())


def _odd_items(inputs: Mapping[str, Any], types: Mapping[str, PortType]) -> dict[str, Any]:
    """The plain inputs as one item for each odd size."""
    plain = {name: inputs[name] for name, type in types.items() if not type.many}
    return _at_odd_sizes({n: v for n, v in plain.items() if has_pixels(v, types[n]) or isinstance(v, Boxes)}, types)


def _odd_members(inputs: Mapping[str, Any], types: Mapping[str, PortType]) -> dict[str, Any]:
    """The collections, joined by their first members at each odd size."""
    whole = {name: inputs[name] for name, type in types.items() if type.many and isinstance(inputs[name], Mapping)}
    firsts = {name: next(iter(members.values())) for name, members in whole.items() if members}
    added = _at_odd_sizes(firsts, {name: types[name].member for name in firsts})
    return {name: Many({**whole[name], **members}) for name, members in added.items()}


def _at_odd_sizes(values: Mapping[str, Any], types: Mapping[str, PortType]) -> dict[str, Many[Any]]:
    if not any(has_pixels(value, types[name]) for name, value in values.items()):
        return {}
    sized = {f"odd-{shape[0]}x{shape[1]}": resized(values, types, shape) for shape in ODD_SHAPES}
    return {name: Many({key: each[name] for key, each in sized.items()}) for name in values}
