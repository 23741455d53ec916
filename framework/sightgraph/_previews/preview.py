"""How a plugin shows a type of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Preview:
    """How values of one class are shown in the report and in notebooks.

    Attributes
    ----------
    type : a class, such as a dataclass.
    show : turns a value into one that has a view already, such as an `Image`, `Boxes`, a `Table` or text.
        It can be called on any thread, and should take milliseconds.
    """

    type: type
    show: Callable[[Any], Any]
