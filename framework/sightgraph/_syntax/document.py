"""The sections of a graph file, with `extends` applied."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from .._errors import Fault, GraphError, Position, suggestion
from .reader import read_file
from .tree import Fields, Scalar, Tree, is_null, kind_of, refuse, text_of

MAX_NESTING = 32

_SECTIONS = ("description", "extends", "inputs", "nodes", "outputs", "set")
_NAME = re.compile(r"\w[\w-]*")
_EXAMPLES = {
    "inputs": "image: Image",
    "nodes": "regions: {use: segment.felzenszwalb, image: $image, scale: 100}",
    "outputs": "regions: $regions",
    "set": "regions.scale: 100",
}


class Entry(NamedTuple):
    """A value, and the position of the name that it was given under."""

    position: Position
    value: Tree


@dataclass
class Declaration:
    """An input, a node or an output in its long form. `fields` is None if it was too wrong to use."""

    position: Position
    fields: dict[str, Entry] | None

    def get(self, key: str) -> Tree | None:
        return self.fields[key].value if self.fields and key in self.fields else None


@dataclass
class Document:
    name: str
    description: str = ""
    inputs: dict[str, Declaration] = field(default_factory=dict)
    nodes: dict[str, Declaration] = field(default_factory=dict)
    outputs: dict[str, Declaration] = field(default_factory=dict)
    settings: dict[str, Entry] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    saved: Collection[str] = ()  # The outputs that are nodes which the caller asked for.

    def with_outputs(self, nodes: Collection[str]) -> "Document":
        """The same graph, with these nodes' results as outputs too."""
        outputs = dict(self.outputs)
        for name in nodes:
            position = self.nodes[name].position
            outputs[name] = Declaration(position, {"from": Entry(position, Scalar(position, f"${name}"))})
        return replace(self, outputs=outputs, saved=nodes)


def entries(fields: Fields) -> dict[str, Entry]:
    return {key: Entry(fields.keys[key], value) for key, value in fields.values.items()}


def is_path(name: str) -> bool:
    return name.lower().endswith((".yaml", ".yml", ".json")) or "/" in name or "\\" in name


class Documents:
    """Reads each graph file once. `locate` finds a graph's file by its name, or raises GraphError."""

    def __init__(self, locate: Callable[[str, Position | None], Path]) -> None:
        self._locate = locate
        self._read: dict[Path, Document] = {}

    def find(self, name: str, named_at: Position | None) -> Path:
        if is_path(name):
            return (named_at.folder if named_at else Path()) / name
        return self._locate(name, named_at)

    def file_of(self, graph: str | os.PathLike[str]) -> Path:
        """The file that a caller means by a name or a path."""
        if isinstance(graph, str) and not is_path(graph) and not os.path.isfile(graph):
            return self._locate(graph, None)
        return Path(os.path.expanduser(graph))

    def read(self, path: Path, named_at: Position | None = None, below: tuple[Path, ...] = ()) -> Document:
        identity = path.absolute()
        if identity not in self._read:
            if path.exists() and path.resolve() in below:
                refuse("cycle", f"{path.name} extends itself", named_at, "extend another graph")
            if len(below) >= MAX_NESTING:
                refuse("limit", f"graphs extend each other past the limit of {MAX_NESTING} deep", named_at)
            faults: list[Fault] = []
            tree = read_file(path, faults, named_at)
            self._read[identity] = self.parse(tree, Document(path.stem, faults=faults), (*below, path.resolve()))
        return self._read[identity]

    def parse(self, tree: Tree, document: Document, below: tuple[Path, ...] = ()) -> Document:
        if not isinstance(tree, Fields):
            message = f"a graph is a mapping, but this is {kind_of(tree)}"
            refuse("structure", message, tree.position, "write the sections `inputs`, `nodes` and `outputs`")
        faults = document.faults
        if not _has_only(tree, _SECTIONS, "a section of a graph", faults):
            raise GraphError(*faults)  # Going on would report every name that the section was to define.
        if base := tree.values.get("extends"):
            if (name := text_of(base)) is None:
                refuse("structure", "`extends` takes a graph's name or path", base.position)
            _inherit(document, self.read(self.find(name, base.position), base.position, below))
        document.description = text_of(tree.values.get("description")) or document.description
        for name, entry in _section(tree, "inputs", faults):
            _replace(document, document.inputs, name, _long_form(entry, "type", faults))
        for name, entry in _section(tree, "nodes", faults):
            _replace(document, document.nodes, name, _node(name, entry, faults))
        for name, entry in _section(tree, "outputs", faults):
            document.outputs[name] = _long_form(entry, "from", faults)
        document.settings.update(_section(tree, "set", faults))
        for name in document.inputs.keys() & document.nodes.keys():
            message = f"`{name}` names both this node and the input at {document.inputs[name].position}"
            faults.append(Fault("duplicate", message, document.nodes.pop(name).position, "rename one of them"))
        if not document.outputs and not faults:
            help = f"add a section `outputs:` with a line such as `{_EXAMPLES['outputs']}`"
            faults.append(Fault("structure", "the graph has no outputs", tree.position, help))
        return document


def _inherit(document: Document, base: Document) -> None:
    document.description = base.description
    document.inputs.update(base.inputs)
    document.nodes.update(base.nodes)
    document.outputs.update(base.outputs)
    document.settings.update(base.settings)
    document.faults += base.faults


def _replace(document: Document, section: dict[str, Declaration], name: str, declared: Declaration) -> None:
    if name in section:  # What the base set for the old one does not bind the new one.
        document.settings = {key: e for key, e in document.settings.items() if key.partition(".")[0] != name}
    section[name] = declared


def _section(tree: Fields, section: str, faults: list[Fault]) -> Iterator[tuple[str, Entry]]:
    body = tree.values.get(section)
    if body is None or is_null(body):
        return
    if not isinstance(body, Fields):
        message = f"`{section}` is a mapping of names, but this is {kind_of(body)}"
        help = f"write lines such as `{_EXAMPLES[section]}`"
        raise GraphError(*faults, Fault("structure", message, body.position, help))
    for name, entry in entries(body).items():
        if section == "set" or _NAME.fullmatch(name):
            yield name, entry
        else:
            help = "use letters, digits, `_` and `-`"
            faults.append(Fault("name", f"`{name}` cannot be a name", entry.position, help))


def _long_form(entry: Entry, main: str, faults: list[Fault]) -> Declaration:
    """`x: value` is short for `x: {main: value}`."""
    if not isinstance(entry.value, Fields):
        return Declaration(entry.position, {main: entry})
    allowed = ("type", "default", "doc", "keys", "pinned") if main == "type" else ("from", "format", "doc")
    what = "a field of an input" if main == "type" else "a field of an output"
    complete = _has_only(entry.value, allowed, what, faults)
    if main in entry.value.values:
        return Declaration(entry.position, entries(entry.value))
    if complete:
        faults.append(Fault("structure", f"this has no `{main}`", entry.position, f"add `{main}: ...`"))
    return Declaration(entry.position, None)


def _node(name: str, entry: Entry, faults: list[Fault]) -> Declaration:
    body = entry.value
    if not isinstance(body, Fields):
        message = f"node `{name}` must be a mapping, but is {kind_of(body)}"
        help = f"write `{name}: {{use: {text_of(body) or 'plugin.node'}, ...}}`"
        faults.append(Fault("structure", message, entry.position if is_null(body) else body.position, help))
    elif "use" not in body.values:
        misspelt = next((key for key in body.values if key.lower() in ("use", "uses", "type", "node")), None)
        help = f"rename `{misspelt}` to `use`" if misspelt else "add `use: plugin.node`"
        position = body.keys[misspelt] if misspelt else entry.position
        faults.append(Fault("structure", f"node `{name}` does not say what it uses", position, help))
    else:
        return Declaration(entry.position, entries(body))
    return Declaration(entry.position, None)


def _has_only(fields: Fields, allowed: Collection[str], what: str, faults: list[Fault]) -> bool:
    unknown = [key for key in fields.keys if key not in allowed]
    for key in unknown:
        faults.append(Fault("unknown-key", f"`{key}` is not {what}", fields.keys[key], suggestion(key, allowed)))
    return not unknown
