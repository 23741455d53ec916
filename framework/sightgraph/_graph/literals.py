"""From a value as it was written to a value of its declared type."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from .._errors import Fault, GraphError, Position, nearest
from .._nodes.spec import Argument
from .._syntax.tree import Fields, Given, Items, Scalar, Tree, is_null, reference, refuse
from .._values.plain import plain

_INTEGER = re.compile(r"[+-]?[0-9]{1,100}")
_FLOAT = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def convert(tree: Tree, argument: Argument, title: str, look_up: Callable[[Scalar], Any]) -> Any:
    """`look_up` gives the value of a `$name` inside the tree, and `title` names the argument in a fault."""
    # What a scalar looks like counts only if the type takes exactly that, as `Literal[4, 8]` takes 4.
    with suppress(ValueError, TypeError, NotImplementedError):
        looks = json.dumps([_unpacked(tree, _by_looks, look_up)])
        return _anchored(argument.adapter.validate_json(looks, strict=True)[0], tree)
    try:
        return _anchored(argument.validate(_unpacked(tree, _as_text, look_up)), tree)
    except ValidationError as error:
        if str in argument.type.options and isinstance(tree, Items | Fields | Scalar) and tree.text:
            with suppress(ValidationError):  # Text that only looks like a list, or like null.
                return argument.validate(tree.text)
        raise GraphError(_fault(error.errors(), tree, title)) from None


def written_form(value: Any) -> Any:
    """`value` as a graph file would hold it."""

    def escaped(part: Any) -> Any:
        if isinstance(part, list):
            return [escaped(inner) for inner in part]
        if isinstance(part, dict):
            return {key: escaped(inner) for key, inner in part.items()}
        return part.replace("$", "$$") if isinstance(part, str) else part

    return escaped(plain(value))


def as_written(tree: Tree) -> Any:
    """A tree as plain data, with its references left in."""
    if isinstance(tree, Items):
        return [as_written(item) for item in tree.items]
    if isinstance(tree, Fields):
        return {key: as_written(value) for key, value in tree.values.items()}
    if isinstance(tree, Given):
        return written_form(tree.value) if type(tree.value) in (bool, int, float, str, tuple) else None
    looks = _by_looks(tree)
    return tree.text if isinstance(looks, str) or (looks is not None and json.dumps(looks) != tree.text) else looks


def _unpacked(tree: Tree, scalar: Callable[[Scalar], Any], look_up: Callable[[Scalar], Any]) -> Any:
    if isinstance(tree, Items):
        return [_unpacked(item, scalar, look_up) for item in tree.items]
    if isinstance(tree, Fields):
        return {key: _unpacked(value, scalar, look_up) for key, value in tree.values.items()}
    if isinstance(tree, Given):
        return tree.value
    return scalar(tree) if reference(tree) is None else look_up(tree)


def _as_text(scalar: Scalar) -> str | None:
    return None if is_null(scalar) else scalar.text.replace("$$", "$")


def _by_looks(scalar: Scalar) -> Any:
    if scalar.plain:
        if _INTEGER.fullmatch(scalar.text):
            return int(scalar.text)
        if _FLOAT.fullmatch(scalar.text):
            return float(scalar.text)
        if scalar.text.lower() in ("true", "false"):
            return scalar.text.lower() == "true"
    return _as_text(scalar)


def _anchored(value: Any, tree: Tree) -> Any:
    """A path in a graph file is relative to that file. A node only reads, so the path must exist."""
    if isinstance(value, Path):
        path = (tree.position.folder / os.path.expanduser(value)).absolute()
        if not os.path.exists(path):
            refuse("input", f"{path} does not exist", tree.position, "check the path")
        return path
    if type(value) in (list, tuple):
        return type(value)(_anchored(part, tree) for part in value)
    return {key: _anchored(part, tree) for key, part in value.items()} if type(value) is dict else value


def _fault(errors: list[ErrorDetails], tree: Tree, title: str) -> Fault:
    """A union fails once for each of its members. The one that got furthest is the one that was meant."""
    error = max(errors, key=lambda error: (_located(tree, error)[0], not error["type"].endswith("_type")))
    _, position = _located(tree, error)
    given, wanted = error["input"], error["msg"].replace("Input should", "should", 1).partition(", unable")[0]
    shown = f"`{given}`" if isinstance(given, str) else "null" if given is None else f"{given!r:.60}"
    choices = re.findall(r"'([^']*)'", str(error.get("ctx", {}).get("expected", "")))
    if match := nearest(str(given), choices):
        help = f"did you mean `{match}`?"
    elif error["type"] in ("list_type", "tuple_type") and isinstance(given, str):
        help = f"write a list in brackets: `[{given}]`"
    elif error["type"].endswith("_type") and isinstance(given, list):
        help = "to run once for each value, write `{each: [...]}`"
    else:
        help = f"it {wanted}" if wanted.startswith("should") else "give another value"
    detail = f"it {wanted}" if wanted.startswith("should") else wanted
    return Fault("value", f"{title} cannot be {shown}: {detail}", position, help.replace("it should be", "write", 1))


def _located(tree: Tree, error: ErrorDetails) -> tuple[int, Position]:
    depth = 0
    for part in error["loc"][1:]:  # It also holds the names of a union's members, which match nothing.
        if isinstance(tree, Items) and isinstance(part, int) and part < len(tree.items):
            tree, depth = tree.items[part], depth + 1
        elif isinstance(tree, Fields) and part in tree.values:
            if error["loc"][-1] == "[key]":
                return depth + 1, tree.keys[str(part)]
            tree, depth = tree.values[str(part)], depth + 1
    return depth, tree.position
