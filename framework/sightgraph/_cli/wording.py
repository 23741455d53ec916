"""A node's arguments in words, for `describe`, the schema and the node reference."""

import json
import re
from collections.abc import Sequence
from typing import Any

from pydantic import PydanticUserError

from .._nodes.spec import REQUIRED, Argument
from .._values.plain import plain

Row = Sequence[str]

_WIDEST = 36
_BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
_WORDS = {"integer": "int", "number": "float", "string": "str", "boolean": "bool", "null": "null"}


def aligned(rows: Sequence[Row]) -> str:
    """A very long cell overhangs its column, rather than widen it for all."""
    widths = [max((len(c) for c in column if len(c) <= _WIDEST), default=0) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def first_line(text: str | None) -> str:
    return (text or "").strip().partition("\n")[0]


def doc_sections(doc: str) -> dict[str, str]:
    """The sections of a numpydoc docstring by title. What comes before the first has the empty title."""
    parts = ["", *re.split(r"^(\w[\w ]*)\n-{3,}$", doc, flags=re.MULTILINE)]
    return {title: body.strip("\n") for title, body in zip(parts[::2], parts[1::2], strict=True)}


def doc_entries(section: str) -> dict[str, str]:
    """The text for each name in a section of `name, other : text` entries."""
    found: dict[str, str] = {}
    for entry in re.split(r"\n(?=\S)", section):
        if match := re.match(r"(\w+(?:, *\w+)*) *(?::|\n)(.*)", entry, re.DOTALL):
            found |= dict.fromkeys(re.findall(r"\w+", match[1]), " ".join(match[2].split()))
    return found


def default_in_words(value: Any) -> str:
    if value is REQUIRED:
        return "required"
    return "optional" if value is None else f"default {json.dumps(plain(value), ensure_ascii=False)}"


def value_schema(argument: Argument) -> Any:
    """Pydantic's JSON Schema of an argument, with definitions written in place. None if it has none."""
    try:
        schema = argument.adapter.json_schema()
    except PydanticUserError:
        return None

    def inlined(part: Any, within: tuple[str, ...]) -> Any:
        if isinstance(part, list):
            return [inlined(inner, within) for inner in part]
        if not isinstance(part, dict):
            return part
        if isinstance(name := part.get("$ref"), str):
            return {} if name in within else inlined(schema["$defs"][name.rpartition("/")[2]], (*within, name))
        return {key: inlined(inner, within) for key, inner in part.items()}

    return inlined(schema["prefixItems"][0], ())


def choices(schema: Any) -> list[Any]:
    """The values that a schema lists by name."""
    match schema:
        case {"enum": values}:
            return list(values)
        case {"const": value}:
            return [value]
        case {"type": "boolean"}:
            return [True, False]
        case {"anyOf": options}:
            return [value for option in options for value in choices(option)]
    return []


def accepted(argument: Argument) -> str:
    schema = None if argument.is_port else value_schema(argument)
    return str(argument.type) if schema is None else _in_words(schema)


def _in_words(schema: Any) -> str:
    match schema:
        case {"enum": _} | {"const": _}:
            return " | ".join(map(str, choices(schema)))
        case {"anyOf": options}:
            return " | ".join(map(_in_words, options))
        case {"prefixItems": parts}:
            return f"[{', '.join(map(_in_words, parts))}]"
        case {"type": "array"}:
            return f"list[{_in_words(schema.get('items'))}]"
        case {"properties": _, "title": title}:
            return str(title)
        case {"type": "object"}:
            return f"{{name: {_in_words(schema.get('additionalProperties'))}}}"
        case {"type": kind}:
            bounds = (f"{sign} {schema[key]:g}" for key, sign in _BOUNDS.items() if key in schema)
            return " ".join([_WORDS[kind], *bounds])
    return "anything"
