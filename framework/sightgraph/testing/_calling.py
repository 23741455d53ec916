"""Calling one node as a run would, while watching what it does to its arguments."""

import copy
import dis
import traceback
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from .._execution import jobs
from .._execution.cores import library_threads
from .._graph.model import Call
from .._nodes.spec import NodeSpec
from .._nodes.work import Item, Result, Work
from .._values.freeze import freeze, thaw
from .._values.many import Many
from ._comparing import difference


class Backwards(Work):
    """Takes the items last to first, as several workers might."""

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return super().map(function, list(items)[::-1])[::-1]


def private(value: Any) -> Any:
    """A frozen copy that shares no array with `value`."""
    if isinstance(value, Many):
        return Many({key: private(value[key]) for key in value}, {key: value.coordinates(key) for key in value})
    return freeze(thaw(value))


def call(spec: NodeSpec, arguments: Mapping[str, Any], work: Work | None = None) -> tuple[Any, list[str]]:
    """The checked result, with named outputs as a dict; and how the node changed its arguments."""
    changes: list[str] = []

    def watched(**given: Any) -> Any:
        given |= {name: private(given[name]) for name in arguments}
        result = spec.call(**given)
        changes.extend(filter(None, (difference(private(arguments[name]), given[name], name) for name in arguments)))
        return result

    double = copy.copy(spec)
    double.call = watched
    with library_threads.limited():
        library_threads.apply()
        result = jobs.call(Call(double, dict(arguments), ()), [], 0, work, lambda value, _: value)
    return private(dict(zip(spec.outputs, result, strict=True)) if spec.outputs else result), changes


def is_refusal(error: BaseException, spec: NodeSpec) -> bool:
    """Whether the node's own package raised this ValueError on purpose. numpy's are accidents."""
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    if not (trace and isinstance(error, ValueError) and str(error)):
        return False
    frame = trace.tb_frame
    own = frame.f_globals.get("__name__", "").partition(".")[0] == spec.function.__module__.partition(".")[0]
    return own and frame.f_code.co_code[trace.tb_lasti] == dis.opmap["RAISE_VARARGS"]


def cause(error: BaseException, spec: NodeSpec) -> str:
    """The error, and the last line of the node's own package that it passed."""
    package = spec.function.__module__.partition(".")[0]
    places = [
        f" ({frame.f_code.co_filename}:{line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] == package
    ]
    return f"{type(error).__name__}: {' '.join(str(error).split()):.300}{''.join(places[-1:])}"
