"""What an input holds at each key, before anything is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn, TypeAlias

from .._errors import Fault, InputError, Position
from .._formats.format import Format
from .._graph.model import Axis, AxisKind


class File(NamedTuple):
    path: str
    format: Format


class InMemory(NamedTuple):
    value: Any


class Unusable(NamedTuple):
    cause: str


Entry: TypeAlias = File | InMemory | Unusable


@dataclass
class Supply:
    """`single` marks one file or value, as against a collection that happens to have one member."""

    entries: dict[str, Entry]
    origin: str
    single: bool = False

    def key_for(self, axes: Sequence[Axis], key: str) -> str:
        """A single file serves every item, whatever the item is called."""
        if self.single and not any(axis.kind is AxisKind.COLLECTION for axis in axes):
            return next(iter(self.entries))
        return key


def reject(message: str, position: Position | None, help: str = "") -> NoReturn:
    raise InputError(Fault("input", message, position, help))
