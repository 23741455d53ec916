"""The `@node` mark."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, overload

Function = TypeVar("Function", bound=Callable[..., Any])
Preflight = Callable[..., str | None]

_MARK, _PREFLIGHT = "__sightgraph_node__", "__sightgraph_preflight__"


@overload
def node(function: Function, /) -> Function: ...
@overload
def node(*, preflight: Preflight) -> Callable[[Function], Function]: ...
def node(function: Any = None, /, *, preflight: Any = None) -> Any:
    """Offer a function as a node. It stays a plain function, and can be called without the engine.

    Positional arguments are ports and keyword-only ones are parameters. An argument annotated with
    `numpy.random.Generator` or `Work` is supplied by the engine. A `NamedTuple` return gives named outputs.

    `preflight` is called before a run that needs the node, with the parameters that it names. It raises ValueError
    to refuse the run. What it returns, such as a model's revision, joins the node's cache key.
    """
    if function is None:
        return partial(node, preflight=preflight)
    setattr(function, _MARK, True)
    if preflight:
        setattr(function, _PREFLIGHT, preflight)
    return function


def is_node(candidate: object) -> bool:
    return callable(candidate) and getattr(candidate, _MARK, False) is True


def preflight_of(function: object) -> Preflight | None:
    return getattr(function, _PREFLIGHT, None)
