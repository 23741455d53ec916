"""Values as they were written. Scalars stay text until a declared type converts them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn, TypeAlias

from .._errors import Fault, GraphError, Position

MAX_DEPTH = 32
MAX_VALUES = 200_000

_NULL = ("", "~", "null", "Null", "NULL")


@dataclass(slots=True)
class Scalar:
    """`plain` text was written without quotes, so it may stand for a number, a truth value or null."""

    position: Position
    text: str
    plain: bool = True


@dataclass(slots=True)
class Given:
    """A Python value, taken as it is."""

    position: Position
    value: Any


@dataclass(slots=True)
class Items:
    position: Position
    items: list["Tree"] = field(default_factory=list)
    text: str | None = None  # A whole command-line value, which may be a path that only looks like a list.


@dataclass(slots=True)
class Fields:
    position: Position
    values: dict[str, "Tree"] = field(default_factory=dict)
    keys: dict[str, Position] = field(default_factory=dict)
    text: str | None = None


Tree: TypeAlias = Scalar | Given | Items | Fields


def refuse(code: str, message: str, position: Position | None, help: str = "") -> NoReturn:
    raise GraphError(Fault(code, message, position, help))


def check_limits(depth: int, count: int, position: Position) -> None:
    if depth > MAX_DEPTH:
        refuse("limit", f"values are nested deeper than the limit of {MAX_DEPTH}", position, "flatten them")
    if count > MAX_VALUES:
        message = f"the graph expands to more than the limit of {MAX_VALUES:,} values"
        refuse("limit", message, position, "pass large data as an input, and repeat less through aliases")


def from_python(value: Any, position: Position, *, references: bool) -> Tree:
    """A tree of dicts and lists. Without `references`, a string that starts with `$` is only a string."""
    count = 0

    def convert(value: Any, position: Position, depth: int) -> Tree:
        nonlocal count
        count += 1
        check_limits(depth, count, position)

        def below(key: object) -> Position:
            return replace(position, text=f"{position.text}.{key}".lstrip("."))

        if isinstance(value, str) and references:
            return Scalar(position, value, plain=False)
        if type(value) is list:
            return Items(position, [convert(part, below(i), depth + 1) for i, part in enumerate(value)])
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            values = {key: convert(part, below(key), depth + 1) for key, part in value.items()}
            return Fields(position, values, {key: below(key) for key in value})
        return Given(position, value)

    return convert(value, position, 0)


def text_of(tree: Tree | None) -> str | None:
    """The text of a scalar; None for null and for anything that is not text."""
    if isinstance(tree, Given):
        return tree.value if isinstance(tree.value, str) else None
    return tree.text if isinstance(tree, Scalar) and not is_null(tree) else None


def is_null(tree: Tree | None) -> bool:
    if isinstance(tree, Given):
        return tree.value is None
    return isinstance(tree, Scalar) and tree.plain and tree.text in _NULL


def reference(tree: Tree | None) -> str | None:
    """`name.field`, if the tree is `$name.field`."""
    if isinstance(tree, Scalar) and re.match(r"\$(?!\$)", tree.text):
        return tree.text[1:]
    return None


def references(tree: Tree) -> Iterator[tuple[str, Position]]:
    if (name := reference(tree)) is not None:
        yield name, tree.position
    elif isinstance(tree, Items | Fields):
        for part in tree.items if isinstance(tree, Items) else tree.values.values():
            yield from references(part)


def kind_of(tree: Tree) -> str:
    if is_null(tree):
        return "empty"
    if isinstance(tree, Scalar):
        return f"the text `{tree.text[:40]}`"
    if isinstance(tree, Given):
        return f"a value of type {type(tree.value).__name__}"
    return "a list" if isinstance(tree, Items) else "a mapping"


def size_of(tree: Tree) -> int:
    if isinstance(tree, Items | Fields):
        return 1 + sum(map(size_of, tree.items if isinstance(tree, Items) else tree.values.values()))
    return 1
