"""The last stages of a plan, which run in the caller's process: writing files, and handing over items."""

from typing import Any, Protocol

from .._errors import Failure
from .._events import Item
from .._graph.model import AxisKind, key_at
from .._plan.stages import Deliver, Write
from .._values.freeze import thaw
from .._values.many import Many
from .gathered import Failed, Gathered
from .held import loaded
from .tasks import Task


class Destination(Protocol):
    """Where outputs are written."""

    def write(self, output: str, item: str, key: str, suffix: str, data: bytes) -> object: ...
    def remove_stale(self, output: str, item: str, *, replaced: bool) -> None: ...


def write(destination: Destination | None, task: Task, operation: Write, values: list[Any]) -> object:
    assert destination
    if (data := loaded(values[0])) is None:
        return None
    suffix, data = data if isinstance(data, tuple) else (operation.suffix, data)
    place = list(zip(task.stage.axes, task.at, strict=True))
    item = "/".join(key for axis, key in place if axis.kind <= AxisKind.COLLECTION)
    # A swept value is one level deep even if it holds a slash.
    keys = [key.replace("/", "%2F") if axis.kind is AxisKind.SWEEP else key for axis, key in place]
    return destination.write(operation.output, item, key_at(task.stage.axes, keys), suffix, data)


def deliver(destination: Destination | None, task: Task, operation: Deliver, values: list[Any]) -> Item:
    key = "/".join(task.at)
    outputs: dict[str, Any] = {}
    failures: list[Failure] = []
    for name, value in zip(operation.outputs, values, strict=True):
        if isinstance(value, Gathered):
            members = value.without_losses_of([]).many(thaw)
            outputs[name] = Many(dict(members), {key: members.coordinates(key) for key in members})
        elif not isinstance(value, Failed):
            outputs[name] = thaw(loaded(value))
        own = value.failures if isinstance(value, Gathered | Failed) else ()
        failures += own
        if destination:
            destination.remove_stale(name, key, replaced=not own and (value is None or name in operation.varying))
    return Item(key, outputs, tuple(dict.fromkeys(failures)))
