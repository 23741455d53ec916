"""The `@node` mark."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_MARK = "__sightgraph_node__"


def node(function: Function) -> Function:
    """Offer a function as a node. It stays a plain function, and can be called without the engine.

    Positional arguments are ports and keyword-only ones are parameters. An argument annotated with
    `numpy.random.Generator` or `Work` is supplied by the engine. A `NamedTuple` return gives named outputs.
    """
    setattr(function, _MARK, True)
    return function


def is_node(candidate: object) -> bool:
    return callable(candidate) and getattr(candidate, _MARK, False) is True
