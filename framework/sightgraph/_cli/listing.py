"""`sightgraph list`."""

import inspect
from collections.abc import Iterator, Sequence
from functools import partial

from .._errors import GraphError, PluginError
from .._graph.names import find_graph
from .._plugins.registry import Plugin, Registry
from .._syntax.document import Documents

Row = Sequence[str]


def listed(kind: str) -> str:
    rows = {"nodes": _nodes, "graphs": _graphs, "plugins": _plugins}[kind](Registry())
    return f"{kind.capitalize()}:\n{aligned(list(rows))}"


def aligned(rows: Sequence[Row]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _first_line(text: str | None) -> str:
    return (text or "").strip().partition("\n")[0]


def _loaded(registry: Registry) -> Iterator[tuple[str, Plugin | PluginError]]:
    for name in registry.plugin_names():
        try:
            if plugin := registry.plugin(name):
                yield name, plugin
        except PluginError as error:
            yield name, error


def _nodes(registry: Registry) -> Iterator[Row]:
    for name, plugin in _loaded(registry):
        if isinstance(plugin, PluginError):
            yield f"{name}.*", f"broken: {plugin}"
        else:
            yield from ((f"{name}.{node}", _first_line(inspect.getdoc(f))) for node, f in plugin.functions.items())


def _plugins(registry: Registry) -> Iterator[Row]:
    for name, plugin in _loaded(registry):
        state = f"broken: {plugin}" if isinstance(plugin, PluginError) else f"nodes: {len(plugin.functions)}"
        yield name, ", ".join(registry.packages_of(name)), state


def _graphs(registry: Registry) -> Iterator[Row]:
    documents = Documents(partial(find_graph, registry))
    for name, files in sorted(registry.graphs().items()):
        for owner, path in sorted(files.items()):
            try:
                description = _first_line(documents.read(path).description)
            except GraphError as error:
                description = f"broken: {error.faults[0].message}"
            yield (name if len(files) == 1 else f"{owner}:{name}"), description
