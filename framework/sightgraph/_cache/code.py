"""A digest of a function as it is loaded, with everything that it refers to.

Files alone are not enough: a notebook's function has none, and a process goes on running the code that it
imported after the file is edited.
"""

import dis
import hashlib
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from functools import cached_property, lru_cache, partial, partialmethod
from types import (
    BuiltinFunctionType,
    CodeType,
    DynamicClassAttribute,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from .._references import nested, referenced
from .._values.flatten import OpaqueError, digest
from .packages import Packages

_MACHINERY = ("__", "_abc_", "_member_", "_value2", "_unhashable", "_hashable")  # Of classes, ABCs and enums.
_ANNOTATORS = ("__annotate__", "__annotate_func__")  # They hold their class's whole namespace.
_CONSTANTS = (bool, int, float, complex, str, bytes, type(None), np.generic, range)


class LoadedCode:
    """`modules` are the top-level modules that the function reaches.

    With `state`, the lists, dicts, arrays and objects that it refers to count too. That is for a host's
    functions: a plugin's are filled by its own files, and may be memos that change as it works.
    """

    def __init__(self, function: Callable[..., Any], packages: Packages, state: bool) -> None:
        self.modules: set[str] = set()
        self._packages = packages
        self._state = state
        self._hashed = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}
        self._pending: list[Any] = [function]
        while self._pending:
            self._visit(self._pending.pop())
        self.digest = self._hashed.digest()

    def _note(self, *parts: object) -> None:
        self._hashed.update(repr(parts).encode())

    def _is_own(self, module: str | None) -> bool:
        top = (module or "__main__").partition(".")[0]
        self.modules.add(top)
        return top != "sightgraph" and self._packages.is_own(top)

    def _visit(self, value: Any) -> None:
        if isinstance(value, (*_CONSTANTS, tuple)) and type(value).__module__ not in ("builtins", "numpy"):
            self._pending.append(type(value))  # A NamedTuple or an IntEnum has fields and methods.
        if isinstance(value, _CONSTANTS) and not isinstance(value, Enum):
            return self._note(value)
        if isinstance(value, tuple) and not isinstance(value, Enum):
            self._note("tuple", len(value))
            return self._pending.extend(value)
        if id(value) in self._seen:
            return self._note("again", self._seen[id(value)][0])
        self._seen[id(value)] = len(self._seen), value
        if isinstance(value, ModuleType):
            self._is_own(value.__name__)
            return self._note(value.__name__)
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, type):
            return self._class(value)
        if (parts := _wrapped(value)) is not None:
            return self._pending.extend(parts)
        return self._object(value)

    def _class(self, kind: type) -> None:
        self._note(kind.__qualname__)
        if not self._is_own(kind.__module__):
            return
        members = {
            name: member
            for name, member in vars(kind).items()
            if name not in _ANNOTATORS and (callable(member) or _wrapped(member) or not name.startswith(_MACHINERY))
        }
        if issubclass(kind, Enum):
            members |= kind.__members__
        self._note(*members, *getattr(kind, "__dataclass_fields__", ()))
        self._pending += [*kind.__bases__, *members.values(), *self._annotated(kind)]

    def _annotated(self, owner: Any) -> list[type]:
        """The classes in a host's annotations. A parameter becomes one of them without the code naming it."""
        if not self._state:
            return []
        try:
            hints = list(get_type_hints(owner).values())
        except Exception:  # Written as text, they can fail as any code can.
            return []
        for hint in hints:
            hints += [*get_args(hint), *filter(None, [get_origin(hint)])]
        return [hint for hint in hints if isinstance(hint, type) and hint.__module__ != "builtins"]

    def _function(self, function: FunctionType) -> None:
        self._note(function.__qualname__)
        if self._is_own(function.__globals__.get("__name__")):
            code, imports = _code(function.__code__)
            self._note(code)
            self.modules.update(imports)
            self._pending += self._annotated(function)
            self._pending += [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
            self._pending += [part for name, part in vars(function).items() if not name.startswith("__")]
            self._pending += referenced(function, lambda module: self._is_own(module.__name__))
        for cell in function.__closure__ or ():  # Even in a library's function: it may be a decorator's wrapper.
            with suppress(ValueError):  # A cell that is not filled yet.
                self._pending.append(cell.cell_contents)

    def _object(self, value: Any) -> None:
        if type(value) in (list, dict):
            parts = [part for pair in value.items() for part in pair] if type(value) is dict else value
            self._note(type(value).__name__, len(parts) if self._state else None)
            self._pending += parts if self._state else [part for part in parts if callable(part)]
            return
        self._pending.append(type(value))
        if isinstance(value, Enum):
            self._pending += [part for name, part in vars(value).items() if name != "_inverted_"]  # A Flag's memo.
        elif isinstance(value, MemberDescriptorType | GetSetDescriptorType):
            self._note(value.__name__)
        elif isinstance(value, frozenset) or (self._state and isinstance(value, set)):
            self._note(sorted(map(repr, value)))
        elif self._state:
            self._note(_state_of(value))


def _wrapped(value: Any) -> list[Any] | None:
    """What a callable stands for, if it only stands for something else."""
    if isinstance(value, partial | partialmethod):
        return [value.func, value.args, tuple(sorted(value.keywords.items()))]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, BuiltinFunctionType):
        return [value.__qualname__, value.__self__]
    if isinstance(value, property | DynamicClassAttribute):
        return [value.fget, value.fset]
    if isinstance(value, classmethod | staticmethod):
        return [value.__func__]
    if isinstance(value, cached_property):
        return [value.func]
    inner = getattr(value, "__dict__", {}).get("__wrapped__")  # Kernels and memos.
    return None if inner is None else [inner]


def _state_of(value: Any) -> bytes:
    with suppress(OpaqueError):
        return digest(value)
    try:
        return hashlib.sha256(pickle.dumps(value)).digest()  # Hashed, and never loaded.
    except Exception:
        raise OpaqueError(f"it refers to a {type(value).__qualname__}, which the cache cannot look inside") from None


@lru_cache(maxsize=4096)
def _code(code: CodeType) -> tuple[bytes, frozenset[str]]:
    """A digest that leaves out file names and line numbers, and the modules that the code imports."""
    hashed = hashlib.sha256(sys.version.encode())
    imports = set()
    for inner in nested(code):
        constants = [
            sorted(map(repr, c)) if isinstance(c, frozenset) else c
            for c in inner.co_consts
            if not isinstance(c, CodeType)
        ]
        hashed.update(repr((inner.co_code, constants, inner.co_names, inner.co_varnames)).encode())
        if dis.opmap["IMPORT_NAME"] in inner.co_code[::2]:
            imports |= {
                step.argval.partition(".")[0] for step in dis.get_instructions(inner) if step.opname == "IMPORT_NAME"
            }
    return hashed.digest(), frozenset(imports)
