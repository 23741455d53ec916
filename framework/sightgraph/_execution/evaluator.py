"""Works out the value of one task from the values of its inputs. It can do so in any process."""

import hashlib
import traceback
from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any, NamedTuple

from .._errors import Failure, FormatError, SightgraphError
from .._graph.model import AxisKind, Call, Field, Gather, Join, Pick, Rename, Source, Sweep, key_at
from .._inputs.supply import Entry, File, Unusable
from .._inputs.values import accept, read
from .._nodes.startup import clock
from .._nodes.work import Work
from .._plan.stages import Deliver, Encode, ItemKey
from . import jobs
from .encoding import encoded
from .gathered import Failed, Gathered, Members
from .held import loaded
from .tasks import Task

Action = Callable[[Task, Any, list[Any]], Any]


class Reading(NamedTuple):
    """The value that a source's task starts with. `digest` is what the cache's keys were made from."""

    entry: Entry | None
    digest: bytes | None
    origin: str


class Evaluator:
    """`actions` has one for each operation that needs nothing of the caller's process."""

    def __init__(self, seed: int, keep: jobs.Keep, work: Callable[[str], Work]) -> None:
        self._seed = seed
        self._keep = keep
        self._work = work
        self.actions: dict[type, Action] = {
            Source: _read,
            Sweep: lambda task, sweep, _: sweep.values["".join(task.at)],
            Call: self._call,
            Field: lambda _, field, values: loaded(values[0])[field.index],
            Pick: _pick,
            Rename: lambda _, __, values: values[0],
            Gather: _gather,
            Join: _join,
            ItemKey: lambda task, *_: "".join(task.at),
            Encode: _encode,
        }

    def evaluate(self, task: Task) -> Failure | None:
        """Sets the task's value, time, cost and gaps. Gives the failure, if it starts at this task."""
        operation = task.stage.operation
        values = []
        for source in task.inputs:
            values.append(value := source.value)
            task.cost += source.cost
            if type(value) is Failed and not isinstance(operation, Gather | Deliver):
                task.value = value
                return None
        started, startup = perf_counter(), clock.seconds
        try:
            task.value = self.actions[type(operation)](task, operation, values)
        except BaseException as error:  # A node's `sys.exit` fails its item, like any other exception.
            return fail(task, error)
        finally:
            task.startup = clock.seconds - startup
            task.seconds = perf_counter() - started - task.startup
        task.cost = (task.cost + task.seconds + task.startup) / task.stage.fan_out
        return None

    def _call(self, task: Task, call: Call, values: list[Any]) -> Any:
        if call.gathers and (failed := _pair_up(task, values, call.keeps_failed)):
            return failed
        work = self._work(task.stage.name) if call.spec.work_arguments else None
        return jobs.call(call, values, self._seed, work, self._keep)


def fail(task: Task, error: BaseException) -> Failure:
    stage = task.stage
    cause, trace = str(error), ""
    if not isinstance(error, SightgraphError):
        cause = "".join(traceback.format_exception_only(error)).strip()
        trace = "".join(traceback.format_exception(error))
    failure = Failure(key_at(stage.axes, task.at), stage.name, cause, stage.position, trace)
    task.value = Failed((failure,))
    return failure


def gaps_above(task: Task) -> bytes:
    """Tells a result that gathers made without some members from the whole one, and from other partial ones."""
    gaps = [
        (index, b"failed" if type(source.value) is Failed else source.gaps)
        for index, source in enumerate(task.inputs)
        if source.gaps or type(source.value) is Failed
    ]
    return hashlib.sha256(repr(gaps).encode()).digest() if gaps else b""


def _read(task: Task, *_: object) -> Any:
    (entry, digest, origin), type = task.value, task.stage.type
    if isinstance(entry, File):
        return read(entry, type, digest)
    if isinstance(entry, Unusable):
        raise FormatError(entry.cause)
    if entry is not None:
        return accept(entry.value, type)
    if not type.optional:
        raise FormatError(f"this key has no partner in {origin}")
    return None


def _pair_up(task: Task, values: list[Any], keeps_failed: Sequence[int] = ()) -> Failed | None:
    """Replace each gather among `values` by its members. Failed if that leaves one with none."""
    gathers = [value for value in values if isinstance(value, Gathered)]
    for index in keeps_failed:
        if isinstance(values[index], Gathered):
            values[index] = values[index].with_none_for_failed()
    partners = [value for value in values if isinstance(value, Gathered)]
    for index, value in enumerate(values):
        if isinstance(value, Gathered):
            values[index] = value.without_losses_of(partners)
            if value.members and not values[index].entries:
                return Failed.by(failure for gather in gathers for failure in gather.failures)
    task.dropped = len({(axes, at) for gather in partners for axes, places in gather.lost.items() for at in places})
    return None


def _encode(task: Task, encode: Encode, values: list[Any]) -> Any:
    return _pair_up(task, values) or encoded(encode, task.at, *values)


def _pick(task: Task, pick: Pick, values: list[Any]) -> Any:
    place = dict(zip(task.stage.axes, task.at, strict=True))
    key = key_at(pick.axes, [place[axis] for axis in pick.axes])
    if key not in values[0]:
        raise SightgraphError(f"its result has no key `{key}`: the node left it out, or it failed earlier")
    return values[0][key]


def _gather(task: Task, gather: Gather, values: list[Any]) -> Gathered | Failed:
    along = task.stage.along
    if along and along[0].kind is AxisKind.RETURNED and isinstance(origin := values.pop(0), Failed):
        return origin
    gathered = Gathered(gather.axes)
    for place, value in zip(task.value, values, strict=True):
        gathered.add(along, place, value)
    if gathered.lost and not gathered.members:
        return Failed.by(gathered.failures)
    return gathered


def _join(_: Task, join: Join, values: list[Any]) -> Members:
    return Members.joined({name: part.without_losses_of([]) for name, part in zip(join.names, values, strict=True)})
