"""What a function refers to by name. Kernels and the cache both need to know when that changes."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from types import CodeType, ModuleType
from typing import Any


def referenced(function: Any, enters: Callable[[ModuleType], bool]) -> Iterator[Any]:
    """The globals that `function` names, and what it names in those modules among them that it `enters`."""
    names = _names(function.__code__)
    scopes = [function.__globals__]
    for scope in scopes:
        for value in (scope[name] for name in names if name in scope):
            yield value
            if isinstance(value, ModuleType) and enters(value) and not any(vars(value) is seen for seen in scopes):
                scopes.append(vars(value))


def nested(code: CodeType) -> Iterator[CodeType]:
    """`code`, and the functions and comprehensions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


@lru_cache(maxsize=4096)
def _names(code: CodeType) -> list[str]:
    return sorted({name for inner in nested(code) for name in inner.co_names})
