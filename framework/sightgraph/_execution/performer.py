"""Does what each kind of stage stands for, and turns an exception into a failure of that task alone."""

import threading
import traceback
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, Protocol

from .._errors import Failure, FormatError, SightgraphError
from .._events import Item, NodeRecord
from .._graph.model import AxisKind, Call, Field, Gather, Join, Pick, Rename, Source, Sweep, key_at
from .._inputs.binding import Bindings
from .._inputs.supply import File
from .._inputs.values import accept
from .._plan.stages import Deliver, Encode, ItemKey, Plan, Stage, Write
from .._values.freeze import thaw
from .._values.many import Many
from . import jobs
from .gathered import Failed, Gathered, Members
from .held import Store, loaded
from .loops import SharedWork
from .scheduler import Scheduler
from .tasks import Task


class Destination(Protocol):
    """Where outputs are written."""

    def write(self, output: str, item: str, key: str, suffix: str, data: bytes) -> object: ...
    def remove_stale(self, output: str, item: str) -> None: ...


class Performer:
    def __init__(
        self,
        plan: Plan,
        bindings: Bindings,
        scheduler: Scheduler,
        store: Store,
        seed: int,
        destination: Destination | None,
    ) -> None:
        self._scheduler = scheduler
        self._store = store
        self._seed = seed
        self._destination = destination
        self._supplies = {step.operation: supply for step, supply in bindings.supplies.items()}
        self._lock = threading.Lock()
        self._records: dict[Stage, NodeRecord] = {}
        self._gathered = {stage.members.source: stage for stage in plan.stages if stage.members}
        self._actions: dict[type, Callable[[Task, Any, list[Any]], Any]] = {
            Source: self._read,
            Sweep: lambda task, sweep, _: sweep.values["".join(task.at)],
            Call: self._call,
            Field: lambda _, field, values: loaded(values[0])[field.index],
            Pick: _pick,
            Rename: lambda _, __, values: values[0],
            Gather: _gather,
            Join: _join,
            ItemKey: lambda task, *_: "".join(task.at),
            Encode: self._encode,
            Write: self._write,
            Deliver: self._deliver,
        }

    def records(self) -> dict[str, NodeRecord]:
        with self._lock:
            return {stage.name: record for stage, record in self._records.items()}

    def remembers(self, stage: Stage) -> bool:
        return False

    def recall(self, task: Task) -> bool:
        return False

    def perform(self, task: Task) -> None:
        stage = task.stage
        operation = stage.operation
        values = [source.value for source in task.inputs]
        for value in values:
            if type(value) is Failed and not isinstance(operation, Gather | Deliver):
                task.value = value
                return
        started = perf_counter()
        try:
            value = self._actions[type(operation)](task, operation, values)
            if task.block or stage in self._gathered:
                value = self._kept(task, value)
            task.value = value
        except BaseException as error:  # A node's `sys.exit` fails its item, like any other exception.
            task.value = self._failed(task, error)
        if type(operation) in (Call, Source, Encode):
            seconds = perf_counter() - started
            with self._lock:
                record = self._records.get(stage) or self._new_record(stage)
                record.calls += 1
                record.seconds += seconds

    def _new_record(self, stage: Stage) -> NodeRecord:
        match stage.operation:
            case Call(spec, fixed):
                record = NodeRecord(spec.name, fixed)
            case Encode(format):
                record = NodeRecord(f"write {format.name}", {})
            case _:
                record = NodeRecord(f"read {stage.type}", {})
        self._records[stage] = record
        return record

    def _failed(self, task: Task, error: BaseException) -> Failed:
        stage = task.stage
        item = key_at(stage.axes, task.at)
        if isinstance(error, SightgraphError):
            failure = Failure(item, stage.name, str(error), stage.position)
        else:
            cause = "".join(traceback.format_exception_only(error)).strip()
            failure = Failure(item, stage.name, cause, stage.position, "".join(traceback.format_exception(error)))
        self._scheduler.events.put(failure)
        return Failed((failure,))

    def _kept(self, task: Task, value: Any) -> Any:
        """Count a value against the budget if it will outlive the item that made it, or is one of many."""
        stage = task.stage
        if stage.members or stage.type.many or isinstance(value, Failed | Members):
            return value
        gather = self._gathered.get(stage)
        waits = task.block and task.block.claims
        lasting = any(axis.kind in (AxisKind.COLLECTION, AxisKind.RETURNED) for axis in stage.axes)
        if not (gather or (waits and lasting)):
            return value
        brief = not waits and bool(gather and all(axis.kind is AxisKind.SWEEP for axis in gather.along))
        reread = None
        if isinstance(stage.operation, Source):
            if not isinstance(entry := self._entry(task, stage.operation), File):
                return value  # The caller holds it anyway.
            reread = partial(jobs.read, entry, stage.type, None)
        return self._store.keep(value, stage.type.options, brief=brief, reread=reread)

    def _entry(self, task: Task, source: Source) -> Any:
        supply = self._supplies[source]
        if supply.single and not any(axis.kind is AxisKind.COLLECTION for axis in task.stage.axes):
            return next(iter(supply.entries.values()))
        return supply.entries.get(task.at[0])

    def _read(self, task: Task, source: Source, _: list[Any]) -> Any:
        entry, type = self._entry(task, source), task.stage.type
        if isinstance(entry, File):
            return jobs.read(entry, type, None)
        if entry is not None:
            return accept(entry.value, type)
        if not type.optional:
            raise FormatError(f"this key has no partner in {self._supplies[source].origin}")
        return None

    def _call(self, task: Task, call: Call, values: list[Any]) -> Any:
        if call.gathers and (failed := self._pair_up(task, values)):
            return failed
        work = SharedWork(self._scheduler, task.stage.name) if call.spec.work_arguments else None
        return jobs.call(call, values, self._seed, work, self._store.keep)

    def _pair_up(self, task: Task, values: list[Any]) -> Failed | None:
        """Replace each gather among `values` by its members. Failed if that leaves one with none."""
        gathers = [value for value in values if isinstance(value, Gathered)]
        for index, value in enumerate(values):
            if isinstance(value, Gathered):
                values[index] = value.without_losses_of(gathers)
                if value.members and not values[index].entries:
                    return Failed(tuple(failure for gather in gathers for failure in gather.failures))
        if lost := {(axes, at) for gather in gathers for axes, places in gather.lost.items() for at in places}:
            with self._lock:
                (self._records.get(task.stage) or self._new_record(task.stage)).dropped += len(lost)
        return None

    def _encode(self, task: Task, encode: Encode, values: list[Any]) -> Any:
        return self._pair_up(task, values) or jobs.encode(encode.format, *values)

    def _write(self, task: Task, write: Write, values: list[Any]) -> object:
        assert self._destination
        axes = task.stage.axes
        item = [key for axis, key in zip(axes, task.at, strict=True) if axis.kind <= AxisKind.COLLECTION]
        # A swept value is one folder deep even if it holds a slash.
        keys = [k.replace("/", "%2F") if a.kind is AxisKind.SWEEP else k for a, k in zip(axes, task.at, strict=True)]
        if (data := loaded(values[0])) is None:
            return None
        return self._destination.write(write.output, "/".join(item), key_at(axes, keys), write.suffix, data)

    def _deliver(self, task: Task, deliver: Deliver, values: list[Any]) -> Item:
        key = "/".join(task.at)
        outputs: dict[str, Any] = {}
        failures: list[Failure] = []
        for name, value in zip(deliver.outputs, values, strict=True):
            if isinstance(value, Gathered):
                members = value.without_losses_of([]).many(thaw)
                outputs[name] = Many(dict(members), {key: members.coordinates(key) for key in members})
            elif not isinstance(value, Failed):
                outputs[name] = thaw(loaded(value))
            own = value.failures if isinstance(value, Gathered | Failed) else ()
            failures += own
            if self._destination and (own or value is None or name in deliver.varying):
                self._destination.remove_stale(name, key)
        return Item(key, outputs, tuple(dict.fromkeys(failures)))


def _pick(task: Task, pick: Pick, values: list[Any]) -> Any:
    place = dict(zip(task.stage.axes, task.at, strict=True))
    key = key_at(pick.axes, [place[axis] for axis in pick.axes])
    if key not in values[0]:
        raise SightgraphError(f"its result has no key `{key}`")
    return values[0][key]


def _gather(task: Task, gather: Gather, values: list[Any]) -> Gathered | Failed:
    stage = task.stage
    if stage.edges and isinstance(origin := values.pop(0), Failed):
        return origin
    gathered = Gathered(gather.axes)
    for place, value in zip(task.value, values, strict=True):
        gathered.add(stage.along, place, value)
    if gathered.lost and not gathered.members:
        return Failed(tuple(dict.fromkeys(gathered.failures)))
    return gathered


def _join(_: Task, join: Join, values: list[Any]) -> Members:
    return Members.joined({name: part.without_losses_of([]) for name, part in zip(join.names, values, strict=True)})
