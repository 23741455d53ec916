"""The `@node` mark."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, overload

Function = TypeVar("Function", bound=Callable[..., Any])
Preflight = Callable[..., str | None]
Returns = Callable[..., Any]

_MARK, _PREFLIGHT, _RETURNS = "__sightgraph_node__", "__sightgraph_preflight__", "__sightgraph_returns__"


@overload
def node(function: Function, /) -> Function: ...
@overload
def node(*, preflight: Preflight | None = None, returns: Returns | None = None) -> Callable[[Function], Function]: ...
def node(function: Any = None, /, *, preflight: Any = None, returns: Any = None) -> Any:
    """Offer a function as a node. It stays a plain function, and can be called without the engine.

    Positional arguments are ports and keyword-only ones are parameters. An argument annotated with
    `numpy.random.Generator` or `Work` is supplied by the engine. A `NamedTuple` return gives named outputs.

    `preflight` is called before a run that needs the node, with the parameters that it names. It raises ValueError
    to refuse the run. What it returns, such as a model's revision, joins the node's cache key.

    A `TypeVar` carries a port's type to the result. Where the result's type follows from more than that, `returns`
    gives it when the graph is checked. It is called with the arguments that it names: a parameter's value, once for
    each that it may have, and the set of types that a port is given. It raises ValueError to refuse them, with any
    help on a second line. If a parameter's values cannot be listed, the return annotation stands.
    """
    if function is None:
        return partial(node, preflight=preflight, returns=returns)
    setattr(function, _MARK, True)
    if preflight:
        setattr(function, _PREFLIGHT, preflight)
    if returns:
        setattr(function, _RETURNS, returns)
    return function


def is_node(candidate: object) -> bool:
    return callable(candidate) and getattr(candidate, _MARK, False) is True


def preflight_of(function: object) -> Preflight | None:
    return getattr(function, _PREFLIGHT, None)


def returns_of(function: object) -> Returns | None:
    return getattr(function, _RETURNS, None)
