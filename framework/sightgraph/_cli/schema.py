"""`sightgraph schema`: a JSON Schema of graph files, in draft 7, which editors know best.

It should accept whatever `check` does. So it follows the engine in reading `1e-3` as a number and `5` as text where
the type asks for that, and leaves wiring to `check`.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from .._errors import GraphError, PluginError
from .._formats.catalog import BUILT_IN
from .._graph.typenames import TYPES, Node
from .._nodes.spec import REQUIRED, Argument, NodeSpec
from .._plugins.registry import Plugin
from .._syntax.document import Document
from .._syntax.tree import is_null, text_of
from .._values.plain import plain
from .library import Library
from .wording import accepted, choices, doc_entries, doc_sections, first_line, value_schema

Schema = dict[str, Any]


def _defined(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _text(pattern: str) -> Schema:
    return {"type": "string", "pattern": pattern}


_REFERENCE = _defined("reference")
_PATH = _text(r"[/\\]|\.([yY][aA]?[mM][lL]|[jJ][sS][oO][nN])$")
_SCALAR: Schema = {"type": ["string", "number", "boolean"]}
_DOC: Schema = {"type": ["string", "number", "boolean", "null"], "description": "Shown by `sightgraph describe`."}
_SPELLINGS = {  # What YAML parsers may leave as text, or as a number, and the engine still converts.
    "integer": _text(r"^[+-]?[0-9]+$"),
    "number": _text(r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"),
    "boolean": {
        "anyOf": [_text(r"^([Yy]es|[Nn]o|[Oo]n|[Oo]ff|true|false)$"), {"type": "integer", "minimum": 0, "maximum": 1}]
    },
    "string": _SCALAR,
}
_PER = {"type": ["array", "string"], "items": {"type": "string"}, "description": "The axes that are not gathered."}
_KEYS = {"type": "string", "description": "The axis that the returned collection refills."}


def graph_schema() -> tuple[Schema, list[str]]:
    """The schema, and why any plugin, node or graph is not in it."""
    writer = _Writer()
    return writer.whole(), writer.left_out


class _Writer:
    def __init__(self) -> None:
        self.left_out: list[str] = []
        self._library = Library()
        self._plugins: list[Plugin] = []
        self._nodes: dict[str, Schema] = {}
        self._graphs: dict[str, Schema] = {}
        self._presets: list[Schema] = []
        for _, plugin in self._library.plugins():
            if isinstance(plugin, PluginError):
                self.left_out.append(str(plugin))
            else:
                self._add_plugin(plugin)
        for name in self._library.graph_names():
            try:
                self._add_graph(name)
            except GraphError as error:
                self.left_out.append(f"graph `{name}`: {error.faults[0].message}")

    def whole(self) -> Schema:
        owned = _text(rf"^[^:]+:{_one_of(name.rpartition(':')[2] for name in self._graphs)}$")
        node = {
            "type": "object",
            "required": ["use"],
            "properties": {"use": _defined("use")},
            "allOf": self._calls(),
        }
        output = {"from": _REFERENCE, "format": self._formats(), "doc": _DOC}
        input = {
            "type": _defined("type"),
            "default": {"description": "A value, a path or `$other`. `null` makes the input optional."},
            "keys": {"type": "string", "description": "The `Many` input that this one is paired with."},
            "pinned": {"type": "boolean", "description": "`false` lets it differ from what made a saved model."},
            "doc": _DOC,
        }
        return {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": "Sightgraph graph",
            **_closed(
                {
                    "description": _DOC,
                    "extends": {"description": "The graph that this one starts from.", "allOf": [_defined("graph")]},
                    "inputs": _section(
                        "What the graph takes.", {"anyOf": [_defined("type"), _closed(input, ["type"])]}
                    ),
                    "nodes": _section("The steps, in any order.", node),
                    "outputs": _section("What the graph gives.", {"anyOf": [_REFERENCE, _closed(output, ["from"])]}),
                    "set": {"type": ["object", "null"], "description": "Overrides: INPUT, NODE.PARAMETER or NODE."},
                }
            ),
            "if": {"required": ["extends"]},
            "then": {"allOf": self._presets or [{}]},
            "else": {"required": ["outputs"], "properties": {"outputs": {"type": "object", "minProperties": 1}}},
            "definitions": {
                "reference": {
                    **_text(r"^\$[^$]"),
                    "patternErrorMessage": "Write `$name` for an input or a node's result.",
                },
                "type": self._types(),
                "graph": {"anyOf": [*_named(self._graphs), owned, _PATH]},
                "use": {"anyOf": [*_named(self._nodes), _defined("graph"), _REFERENCE]},
                **{f"as-{kind}": spelling for kind, spelling in _SPELLINGS.items()},
            },
        }

    def _add_plugin(self, plugin: Plugin) -> None:
        self._plugins.append(plugin)
        for name in plugin.functions:
            try:
                spec = plugin.node(name)
            except PluginError as error:
                self.left_out.append(str(error))
                continue
            docs = doc_entries(doc_sections(spec.doc).get("Parameters", ""))
            arguments = {key: _argument(a, docs.get(key, "")) for key, a in spec.arguments.items()}
            arguments |= {"per": _PER} if any(a.type.many for a in spec.arguments.values()) else {}
            arguments |= {"keys": _KEYS} if spec.returns_many else {}
            needed = [key for key, argument in spec.arguments.items() if argument.default is REQUIRED]
            self._nodes[spec.name] = {"description": first_line(spec.doc), **_closed({"use": {}, **arguments}, needed)}

    def _add_graph(self, name: str) -> None:
        document, inputs = self._library.document(name), self._library.checked(name).inputs
        arguments, needed = {}, []
        for key, declared in document.inputs.items():
            default = declared.get("default")
            arguments[key] = _argument(inputs[key], text_of(declared.get("doc")) or "", optional=is_null(default))
            needed += [key] if default is None and key not in document.settings else []
        inside = _one_of([*document.inputs, *document.nodes])
        self._graphs[name] = {
            "description": first_line(document.description),
            **_closed({"use": {}, "per": _PER, **arguments}, needed),
            "patternProperties": {rf"^{inside}(\.|$)": {}},
        }
        # A preset may replace any part of its base, so its overrides are offered, and only their owners are checked.
        offered: Schema = {"properties": {key: {} for key in [*document.inputs, *self._parameters(document)]}}
        known = {"propertyNames": {"pattern": rf"^{inside}(\.|$)"}}
        adds = {"anyOf": [{"required": ["inputs"]}, {"required": ["nodes"]}]}
        then = {"properties": {"set": offered}, "if": adds, "else": {"properties": {"set": known}}}
        self._presets.append(_when("extends", {"const": name}, then))

    def _parameters(self, document: Document) -> list[str]:
        found = []
        for name in document.nodes:
            with suppress(GraphError):
                if isinstance(used := self._library.used_by(document, name), NodeSpec):
                    found += [f"{name}.{key}" for key, argument in used.arguments.items() if not argument.is_port]
        return found

    def _calls(self) -> list[Schema]:
        """The arguments that go with each `use`. Grouping by plugin spares a validator most of the comparisons."""
        groups: dict[str, list[Schema]] = {}
        for name, call in (self._nodes | self._graphs).items():
            pattern = f"^{_one_of([name.partition('.')[0]])}\\." if name in self._nodes else r"^[^.]*$"
            groups.setdefault(pattern, []).append(_when("use", {"const": name}, call))
        return [_when("use", _text(pattern), {"allOf": calls}) for pattern, calls in groups.items()] or [{}]

    def _types(self) -> Schema:
        generic = ("Many", "Literal")
        names = [name for name in TYPES if name not in generic]
        names += [f"Many[{name}]" for name in names if name[0].isupper() and name != "Node"]
        for plugin in self._plugins:
            held = {name: getattr(plugin.namespace, name) for name in dir(plugin.namespace) if name[0].isupper()}
            names += [f"{plugin.name}.{name}" for name, value in held.items() if isinstance(value, type)]
        plugins = _one_of(plugin.name for plugin in self._plugins)
        word = rf"{_one_of([*TYPES, 'None'])}\b|{plugins}\.[A-Z]\w*\b|'[^']*'|\"[^\"]*\"|True|False|[-0-9\[\],|. ]"
        return {"anyOf": [{"enum": names}, _text(f"^({word})+$")]}

    def _formats(self) -> Schema:
        writers = [f for f in (*BUILT_IN, *(f for plugin in self._plugins for f in plugin.formats)) if f.write]
        names = sorted({"npz", *(f.name for f in writers), *(s[1:] for f in writers for s in f.suffixes[:2])})
        return {"anyOf": [{"enum": names}, _text(f"^{_one_of(name.upper() for name in names)}$")]}


def _argument(argument: Argument, doc: str, optional: bool = False) -> Schema:
    forms = [_REFERENCE, *([{"type": "null"}] if optional or argument.type.optional else [])]
    if argument.annotation is Node:
        forms += [_defined("use"), {"type": "object", "required": ["use"], "properties": {"use": _defined("use")}}]
    elif argument.type.many:
        forms.append({"type": "array", "items": _REFERENCE})
    elif not (argument.is_port and argument.type.is_data):
        value = _written(value_schema(argument))
        each = {"anyOf": [_REFERENCE, {"type": "array", "minItems": 1, "items": value}]}
        forms = [value, *forms[1:], _closed({"each": each}, ["each"])]
    schema: Schema = {"description": f"{accepted(argument)}: {doc}" if doc else accepted(argument), "anyOf": forms}
    if argument.default is not REQUIRED and not argument.is_port:
        schema["default"] = plain(argument.default)
    return schema


def _written(schema: Any) -> Any:
    """A value's schema, widened to the ways in which a graph file can write it."""
    if not isinstance(schema, dict):
        return schema is not False
    if "anyOf" in schema or "oneOf" in schema:
        return {"anyOf": [_written(option) for option in schema.get("anyOf") or schema["oneOf"]]}
    own = {key: part for key, part in schema.items() if key not in ("title", "format", "prefixItems", "uniqueItems")}
    for key in own.keys() & {"items", "additionalProperties"}:
        own[key] = _written(own[key])
    if "prefixItems" in schema:
        own["items"] = [_written(part) for part in schema["prefixItems"]]
    if "properties" in schema:
        own["properties"] = {name: _written(part) for name, part in schema["properties"].items()}
    forms = [own, _REFERENCE]
    if "enum" in schema or "const" in schema:
        if numbers := [int(value) for value in choices(schema) if isinstance(value, str) and value.isdecimal()]:
            forms.append({"enum": numbers})
    elif schema.get("type") in _SPELLINGS:
        forms.append(_defined(f"as-{schema['type']}"))
    return {"anyOf": forms}


def _closed(properties: Schema, required: list[str] | None = None) -> Schema:
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return schema | {"required": required} if required else schema


def _section(description: str, entry: Schema) -> Schema:
    # `\w` means only ASCII to an editor, and the engine takes any letter.
    names = {"pattern": r"^[\w\u0080-\uffff][\w\u0080-\uffff-]*$"}
    return {
        "type": ["object", "null"],
        "description": description,
        "propertyNames": names,
        "additionalProperties": entry,
    }


def _when(key: str, value: Schema, then: Schema) -> Schema:
    return {"if": {"required": [key], "properties": {key: value}}, "then": then}


def _named(calls: dict[str, Schema]) -> list[Schema]:
    """Editors show each of `enumDescriptions` beside its name."""
    descriptions = [call["description"] for call in calls.values()]
    return [{"enum": list(calls), "enumDescriptions": descriptions}] if calls else []


def _one_of(words: Iterable[str]) -> str:
    """Not by `re.escape`, whose `\\-` JavaScript refuses."""
    return "(" + "|".join(re.sub(r"[.^$*+?()[\]{}|\\]", r"\\\g<0>", word) for word in words) + ")"
