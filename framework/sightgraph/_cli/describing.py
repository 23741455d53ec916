"""`sightgraph describe`."""

import json
from typing import Any

from pydantic import PydanticUserError

from .._engine import Engine
from .._graph.names import find_node, is_node_name
from .._loaded import Graph
from .._nodes.spec import REQUIRED, Argument, NodeSpec
from .._plugins.registry import Registry
from .._values.plain import plain
from .listing import Row, aligned

_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_WORDS = {"integer": "int", "number": "float", "string": "str", "boolean": "bool", "null": "null"}


def described(name: str) -> str:
    return _node(find_node(Registry(), name, None)) if is_node_name(name) else _graph(Engine().load(name), name)


def _node(spec: NodeSpec) -> str:
    arguments = spec.arguments.values()
    return _sections(
        f"{spec.name}\n\n{spec.doc}",
        Ports=[(a.name, str(a.type), _default(a.default)) for a in arguments if a.is_port],
        Parameters=[(a.name, _accepted(a), _default(a.default)) for a in arguments if not a.is_port],
        Outputs=[(name, str(type)) for name, type in spec.outputs.items()] or [(str(spec.result),)],
    )


def _graph(graph: Graph, name: str) -> str:
    written = graph.to_dict()
    inputs = written["inputs"]
    needed = [
        f"{key}={'FILE' if fields['type'][0].isupper() else 'VALUE'}"
        for key, fields in inputs.items()
        if "default" not in fields
    ]
    return _sections(
        f"{graph.name}\n\n{graph.description}",
        Inputs=[
            (
                key,
                fields["type"],
                _default(fields.get("default", REQUIRED)),
                str(fields.get("doc", "")).strip(),
            )
            for key, fields in inputs.items()
        ],
        Nodes=[(key, fields["use"]) for key, fields in written["nodes"].items()],
        Outputs=[(key, type, str(written["outputs"][key].get("doc", ""))) for key, type in graph.outputs.items()],
        Example=[(" ".join(["sightgraph run", name, *needed, "-o out"]),)],
    )


def _sections(heading: str, **sections: list[Row]) -> str:
    return "\n\n".join([heading.strip(), *(f"{title}:\n{aligned(rows)}" for title, rows in sections.items() if rows)])


def _default(value: Any) -> str:
    if value is REQUIRED:
        return "required"
    return "optional" if value is None else f"default {json.dumps(plain(value), ensure_ascii=False)}"


def _accepted(argument: Argument) -> str:
    try:
        schema = argument.adapter.json_schema()
    except PydanticUserError:
        return str(argument.type)
    return _in_words(schema["prefixItems"][0], schema.get("$defs", {}))


def _in_words(schema: Any, definitions: dict[str, Any]) -> str:
    match schema:
        case {"$ref": reference}:
            target = definitions[reference.rpartition("/")[2]]
            return _in_words(target, definitions) if "enum" in target else str(target["title"])
        case {"enum": choices}:
            return " | ".join(map(str, choices))
        case {"const": value}:
            return str(value)
        case {"anyOf": options}:
            return " | ".join(_in_words(option, definitions) for option in options)
        case {"prefixItems": parts}:
            return f"[{', '.join(_in_words(part, definitions) for part in parts)}]"
        case {"type": "array"}:
            return f"list[{_in_words(schema.get('items'), definitions)}]"
        case {"type": "object"}:
            return f"{{name: {_in_words(schema.get('additionalProperties'), definitions)}}}"
        case {"type": kind}:
            return " ".join(
                [_WORDS[kind], *(f"{sign} {schema[key]:g}" for key, sign in _BOUNDS.items() if key in schema)]
            )
    return "anything"
