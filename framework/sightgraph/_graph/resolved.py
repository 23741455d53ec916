"""A graph as plain data again, with `extends` and overrides applied. Loading it gives the same graph."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from .._syntax.document import Declaration, Document, Entry, is_path
from .._syntax.tree import Fields, Given, Scalar, Tree, references, text_of
from .._values.paths import paths_in
from .literals import as_written, written_form
from .model import Call, Source, Step
from .scope import Constant, Value

_PLAIN = (bool, int, float, str, list, dict, tuple, PurePath)


def resolved(
    document: Document, settings: dict[str, Entry], steps: list[Step], values: Mapping[str, Value]
) -> dict[str, Any]:
    graph: dict[str, Any] = {
        "description": document.description,
        "inputs": {name: _fields(declared) for name, declared in document.inputs.items()},
        "nodes": {name: _fields(declared) for name, declared in document.nodes.items()},
        "outputs": {name: _fields(declared) for name, declared in document.outputs.items()},
        "set": {},
    }
    for key, (_, tree) in (document.settings | settings).items():
        owner, _, rest = key.partition(".")
        if isinstance(tree, Given) and not isinstance(tree.value, _PLAIN) and tree.value is not None:
            continue  # An array has no written form.
        if key in document.inputs:
            graph["inputs"][key]["default"] = _written(key, tree)
        elif rest and owner in document.nodes:
            graph["nodes"][owner][rest] = _written(rest, tree)
        else:
            graph["set"][key] = _written(key, tree)
    for name in document.inputs:
        if isinstance(value := values[name], Constant) and any(paths_in(value.value)):
            graph["inputs"][name]["default"] = written_form(value.value)
    for step in steps:
        operation = step.operation
        if isinstance(operation, Call) and graph["nodes"].get(step.name, {}).get("use") == operation.spec.name:
            _write_typed(graph["nodes"][step.name], operation, document.nodes[step.name])
        written = operation.written if isinstance(operation, Source) and step.type.is_data else None
        if isinstance(written, Scalar) and step.name in document.inputs:
            graph["inputs"][step.name]["default"] = str((written.position.folder / written.text).absolute())
    return graph


def _write_typed(node: dict[str, Any], call: Call, declared: Declaration) -> None:
    """Literals as their types read them, and the defaults that were in force."""
    for name, value in call.fixed.items():
        tree = declared.get(name)
        if isinstance(value, _PLAIN) and not (tree and any(references(tree))):
            node[name] = written_form(value)


def _fields(declared: Declaration) -> dict[str, Any]:
    return {key: _written(key, entry.value) for key, entry in (declared.fields or {}).items()}


def _written(key: str, tree: Tree) -> Any:
    text = text_of(tree)
    if key.rpartition(".")[2] == "use" and text and is_path(text):
        return str((tree.position.folder / text).absolute())
    if isinstance(tree, Fields):
        return {inner: _written(inner, value) for inner, value in tree.values.items()}
    return as_written(tree)
