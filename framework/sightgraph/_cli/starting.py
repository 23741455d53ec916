"""`sightgraph describe --yaml`: a graph file that works wherever it is saved."""

from collections.abc import Iterator
from pathlib import Path
from types import NoneType
from typing import Any

import yaml

from .._graph.literals import written_form
from .._graph.names import is_node_name
from .._graph.typenames import TYPES
from .._nodes.spec import REQUIRED, Argument, NodeSpec
from .._syntax.reader import read_file
from .._syntax.tree import Fields
from .._values.porttype import PortType
from .library import Library
from .wording import first_line


def starting_yaml(name: str) -> str:
    library = Library()
    if is_node_name(name):
        return _dumped(_around(library, library.node(name)))
    graph, document, file = library.checked(name).resolved(), library.document(name), library.documents.file_of(name)
    for node, fields in graph["nodes"].items():  # Leave out the defaults that nobody wrote.
        declared = document.nodes[node].fields or {}
        graph["nodes"][node] = {k: v for k, v in fields.items() if k in declared or f"{node}.{k}" in document.settings}
    tree = read_file(file, [], None)
    is_preset = isinstance(tree, Fields) and "extends" in tree.values
    if is_preset or any(Path(text).is_relative_to(file.parent.absolute()) for text in _texts(graph)):
        return _dumped(graph)
    return file.read_text("utf-8-sig")  # With its comments.


def _texts(written: Any) -> Iterator[str]:
    if isinstance(written, list | dict):
        for part in written.values() if isinstance(written, dict) else written:
            yield from _texts(part)
    elif isinstance(written, str):
        yield written


def _around(library: Library, spec: NodeSpec) -> dict[str, Any]:
    """A graph of one node, with an input for each argument that it needs and the other parameters written out."""
    needed = {name: a for name, a in spec.arguments.items() if a.default is REQUIRED}
    optional = {name: a for name, a in spec.arguments.items() if name not in needed and not a.is_port}
    own = spec.name.partition(".")[2]
    while own in needed:
        own += "_result"
    node = {"use": spec.name} | {name: f"${name}" for name in needed}
    return {
        "description": first_line(spec.doc),
        "inputs": {name: {"type": _type_name(library, argument)} for name, argument in needed.items()},
        "nodes": {own: node | {name: written_form(argument.default) for name, argument in optional.items()}},
        "outputs": {field: {"from": f"${own}.{field}"} for field in spec.outputs} or {"result": {"from": f"${own}"}},
    }


def _type_name(library: Library, argument: Argument) -> str:
    """As a graph's input would declare it. Of a union, the first type."""
    option = next((option for option in argument.type.options if option is not NoneType), object)
    names = [name for name, known in TYPES.items() if name != "Literal" and PortType.of(known) == PortType((option,))]
    if not names and isinstance(option, type):
        plugins = [(name, p.namespace) for name, p in library.plugins() if not isinstance(p, Exception)]
        plugins.sort(key=lambda plugin: plugin[0] not in option.__module__.split("."))
        names = [
            f"{name}.{option.__name__}" for name, held in plugins if getattr(held, option.__name__, None) is option
        ]
    name = next(iter(names), "Any")
    return f"Many[{name}]" if argument.type.many else name


def _dumped(graph: dict[str, Any]) -> str:
    for section, main in (("inputs", "type"), ("outputs", "from")):
        graph[section] = {name: f[main] if list(f) == [main] else f for name, f in graph[section].items()}
    lines = []
    for section, body in graph.items():
        if isinstance(body, str) and body:
            lines.append(f"{section}: {_flow(body)}")
        elif body:
            lines.append(f"{section}:")
            for name, value in body.items():
                line = f"  {_flow(name)}: {_flow(value)}"
                if len(line) > 120 and isinstance(value, dict):
                    line = "\n".join([f"  {_flow(name)}:", *(f"    {_flow(k)}: {_flow(v)}" for k, v in value.items())])
                lines.append(line)
    return "\n".join(lines)


def _flow(value: Any) -> str:
    return yaml.safe_dump([value], default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6)[1:-2]
