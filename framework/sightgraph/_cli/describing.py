"""`sightgraph describe`."""

import shlex

from .._graph.names import is_node_name
from .._graph.typenames import Node
from .._nodes.spec import REQUIRED, Argument, NodeSpec
from .library import Library
from .wording import Row, accepted, aligned, default_in_words


def described(name: str) -> str:
    library = Library()
    return _node(library.node(name)) if is_node_name(name) else _graph(library, name)


def _node(spec: NodeSpec) -> str:
    arguments = spec.arguments.values()
    needed = [f"{a.name}: {f'${a.name}' if a.is_port else 'VALUE'}" for a in arguments if a.default is REQUIRED]
    return _sections(
        f"{spec.name}\n\n{spec.doc}",
        Ports=[(a.name, accepted(a), default_in_words(a.default)) for a in arguments if a.is_port],
        Parameters=[(a.name, accepted(a), default_in_words(a.default)) for a in arguments if not a.is_port],
        Outputs=[(name, str(type)) for name, type in spec.outputs.items()] or [(str(spec.result),)],
        Example=[
            (f"result: {{{', '.join([f'use: {spec.name}', *needed])}}}",),
            (f"sightgraph describe {spec.name} --yaml > mine.yaml",),
        ],
    )


def _graph(library: Library, name: str) -> str:
    document, graph = library.document(name), library.checked(name)
    written = graph.resolved()
    inputs = written["inputs"]
    needed = [f"{key}={_placeholder(graph.inputs[key])}" for key, fields in inputs.items() if "default" not in fields]
    return _sections(
        f"{document.name}\n\n{document.description}",
        Inputs=[
            (key, fields["type"], default_in_words(fields.get("default", REQUIRED)), str(fields.get("doc", "")).strip())
            for key, fields in inputs.items()
        ],
        Nodes=[(key, fields["use"]) for key, fields in written["nodes"].items()],
        Outputs=[
            (key, str(output.type), output.format.name, str(written["outputs"][key].get("doc", "")))
            for key, output in graph.outputs.items()
        ],
        Example=[
            (" ".join(["sightgraph run", shlex.quote(name), *needed, "-o out"]),),
            (f"sightgraph describe {shlex.quote(name)} --yaml > my-{shlex.quote(document.name)}.yaml",),
        ],
    )


def _placeholder(argument: Argument) -> str:
    if argument.annotation is Node:
        return "NODE"
    return "FOLDER" if argument.type.many else "FILE" if argument.type.is_data else "VALUE"


def _sections(heading: str, **sections: list[Row]) -> str:
    return "\n\n".join([heading.strip(), *(f"{title}:\n{aligned(rows)}" for title, rows in sections.items() if rows)])
