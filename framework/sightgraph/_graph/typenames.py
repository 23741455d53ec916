"""The types of a graph's inputs, from text such as `Many[Image]` or `list[float]`."""

import ast
import functools
import operator
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import numpy as np

from .._errors import suggestion
from .._plugins.registry import Plugin
from .._syntax.tree import Tree, kind_of, refuse, text_of
from .._values.arrays import Channels, Flow, Homography, Image, Labels, Map, Mask
from .._values.boxes import Boxes
from .._values.location import Location
from .._values.many import Many
from .._values.porttype import PortType
from .._values.segments import Segments
from .._values.table import Table

_MAX_LENGTH = 200


class Node:
    """The type of an input whose value is a node or a graph to use."""


TYPES: dict[str, Any] = {
    "Image": Image,
    "Channels": Channels,
    "Map": Map,
    "Mask": Mask,
    "Labels": Labels,
    "Flow": Flow,
    "Homography": Homography,
    **{kind.__name__: kind for kind in (Boxes, Segments, Location, Table, Node, Path, np.ndarray)},
    **{kind.__name__: kind for kind in (int, float, bool, str, list, tuple, dict, Many)},
    "Literal": Literal,
    "Any": Any,
}


def parse_type(tree: Tree, plugin_named: Callable[[str], Plugin]) -> Any:
    """The annotation that the text stands for. It is looked up name by name, and never evaluated."""
    text = text_of(tree)
    example = 'write a type such as Image, "Many[Boxes]", float, "list[str]" or plugin.TypeName'
    if text is None or len(text) > _MAX_LENGTH:
        refuse("type", f"expected a type, but this is {kind_of(tree)}", tree.position, example)

    def annotation(part: ast.expr, outermost: bool = False) -> Any:
        match part:
            case ast.Name(name):
                if name not in TYPES:
                    refuse("type", f"there is no type `{name}`", tree.position, suggestion(name, TYPES))
                return TYPES[name]
            case ast.Attribute(ast.Name(plugin), name):
                namespace = plugin_named(plugin).namespace
                types = [n for n in dir(namespace) if n[0].isupper() and callable(getattr(namespace, n))]
                if name not in types:
                    message = f"plugin `{plugin}` has no type `{name}`"
                    refuse("type", message, tree.position, suggestion(name, types, f"{plugin}."))
                return getattr(namespace, name)
            case ast.Constant(value) if value is None or value is ...:
                return value
            case ast.BinOp(left, ast.BitOr(), right):
                return functools.reduce(operator.or_, [annotation(left), annotation(right)])
            case ast.Subscript(ast.Name("Literal"), choices):
                return Literal[ast.literal_eval(choices)]
            case ast.Subscript(ast.Name(name) as generic, inner) if outermost or name != "Many":
                parts = inner.elts if isinstance(inner, ast.Tuple) else [inner]
                return annotation(generic)[tuple(map(annotation, parts))]
        raise SyntaxError

    try:
        found = annotation(ast.parse(text.strip(), mode="eval").body, outermost=True)
        PortType.of(found)
    except (SyntaxError, TypeError, ValueError):
        refuse("type", f"`{text}` is not a type", tree.position, example)
    return found
