"""What happens around a task in the caller's process: the cache, the memory budget, and the run's records."""

import os
from collections import deque
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any, Protocol

from .._cache.memory import MISS, Memory
from .._errors import Failure, SightgraphError
from .._events import NodeRecord
from .._graph.model import AxisKind, Call, Source
from .._inputs.binding import Bindings
from .._inputs.supply import Entry, File, InMemory, Unusable
from .._inputs.values import read
from .._plan.stages import Deliver, Encode, Plan, Stage, Write
from .._values.freeze import thaw
from . import delivery, jobs
from .evaluator import Evaluator, Reading, fail, gaps_above
from .gathered import Failed, Members
from .held import Store, loaded
from .loops import SharedWork
from .scheduler import Scheduler
from .tasks import Task

_DIGEST_SIZE = 32


class Sampler(Protocol):
    """Is shown the finished tasks of the stages that it wants, on any worker."""

    def wants(self, stage: Stage) -> bool: ...
    def take(self, task: Task) -> None: ...


class Keeper(Protocol):
    """Keeps something small of some tasks' values. That is made by `shrinker`, in whichever process has the value."""

    def shrinker(self, task: Task) -> Callable[[Any], object] | None: ...
    def keep(self, task: Task, made: Any) -> None: ...


class Performer:
    def __init__(
        self,
        plan: Plan,
        bindings: Bindings,
        scheduler: Scheduler,
        store: Store,
        memory: Memory | None,
        seed: int,
        destination: delivery.Destination | None,
        sampler: Sampler | None = None,
        keeper: Keeper | None = None,
    ) -> None:
        self.keeper = keeper
        self._sampler = sampler
        self._bindings = bindings
        self._scheduler = scheduler
        self._store = store
        self._memory = memory
        self._log: deque[tuple[Stage, float | None, float, int]] = deque()  # No time: the cache answered.
        self._records: dict[Stage, NodeRecord] = {}
        self._gathers = {stage.members.source: stage for stage in plan.stages if stage.members}
        self._evaluator = Evaluator(seed, store.keep, partial(SharedWork, scheduler))
        self._evaluator.actions[Write] = partial(delivery.write, destination)
        self._evaluator.actions[Deliver] = partial(delivery.deliver, destination)

    def records(self) -> dict[str, NodeRecord]:
        """Brought up to date here, by the one thread that asks, so that workers need no lock to add to them."""
        for _ in range(len(self._log)):
            stage, seconds, startup, dropped = self._log.popleft()
            if type(stage.operation) in (Call, Source, Encode):
                record = self._records.get(stage) or self._record(stage)
                if seconds is None:
                    record.cached += 1
                else:
                    record.calls += 1
                    record.seconds += seconds
                    record.startup_seconds += startup
                    record.dropped += dropped
        return {stage.name: record for stage, record in self._records.items()}

    def remembers(self, stage: Stage) -> bool:
        return self._memory is not None and self._memory.may_hold(stage)

    def recall(self, task: Task) -> bool:
        assert self._memory
        stage = task.stage
        started = perf_counter()
        value = self._memory.get(stage, task.at, task.gaps, stage.type.options)
        if value is MISS:
            return False
        try:
            if self._store.shared or jobs.returns_many(stage):
                value = jobs.map_result(stage, value, self._store.keep, members_only=not self._store.shared)
        except (OSError, SightgraphError):  # There is no room to spill it. Making it again will say so.
            return False
        task.value = value
        task.cost = (perf_counter() - started) / stage.fan_out
        self._log.append((stage, None, 0, 0))
        self._sample(task)
        if stage in self._gathers or (task.block and task.block.claims):
            self._hold(task)
        return True

    def perform(self, task: Task) -> None:
        if not ((self._memory or not task.inputs) and self.prepare(task)):
            self.conclude(task, self._evaluator.evaluate(task))

    def prepare(self, task: Task) -> bool:
        """True if that already gave the task its value."""
        stage = task.stage
        if type(stage.operation) is Source:
            task.value = self._reading(task, stage.operation)
        elif self._memory:
            task.gaps = gaps_above(task)
            # Only now is it known which members the gathers above went without.
            return bool(task.gaps) and self._memory.may_hold(stage) and self.recall(task)
        return False

    def conclude(self, task: Task, failure: Failure | None) -> None:
        stage = task.stage
        if failure:
            self._scheduler.events.put(failure)
        if task.seconds:
            self._log.append((stage, task.seconds, task.startup, task.dropped))
        if type(task.value) is not Failed and task.value is not MISS:
            self._sample(task)
            if self._memory:
                self._remember(task, self._memory)
            if task.block or stage in self._gathers:
                self._hold(task)

    def samples(self, stage: Stage) -> bool:
        return self._sampler is not None and self._sampler.wants(stage)

    def _sample(self, task: Task) -> None:
        if self.keeper and (shrink := self.keeper.shrinker(task)):
            self.keeper.keep(task, shrink(task.value))
        if self._sampler and self._sampler.wants(task.stage):
            self._sampler.take(task)

    def _remember(self, task: Task, memory: Memory) -> None:
        stage = task.stage
        if not memory.covers(stage):
            return
        size = jobs.result_size(stage, task.value)
        if jobs.returns_many(stage) and size > self._store.budget:  # It is spilled, and would not fit in memory whole.
            return
        if memory.wants(stage, task.cost * stage.fan_out, size):
            memory.put(stage, task.at, task.gaps, jobs.map_result(stage, task.value, lambda part, _: loaded(part)))
            task.cost = 0

    def _record(self, stage: Stage) -> NodeRecord:
        operation = stage.operation
        if isinstance(operation, Call):
            record = NodeRecord(operation.spec.name, operation.fixed)
        elif isinstance(operation, Encode):
            record = NodeRecord(f"write {operation.format.name}", {})
        else:
            record = NodeRecord(f"read {stage.type}", {})
        return self._records.setdefault(stage, record)

    def _hold(self, task: Task) -> None:
        """Count a value against the budget if it will outlive the item that made it, or is one of many."""
        stage = task.stage
        gather = self._gathers.get(stage)
        waits = task.block and task.block.claims
        lasting = waits and any(axis.kind in (AxisKind.COLLECTION, AxisKind.RETURNED) for axis in stage.axes)
        if not (gather or lasting) or stage.members or jobs.returns_many(stage) or isinstance(task.value, Members):
            return
        brief = not lasting and bool(gather and all(axis.kind is AxisKind.SWEEP for axis in gather.along))
        reread = None
        if isinstance(stage.operation, Source):
            if isinstance(self._entry(task, stage.operation), File):
                entry, digest, _ = self._reading(task, stage.operation)
                assert isinstance(entry, File)
                reread = partial(read, entry, stage.type, digest)
            elif not self._memory:
                return  # The caller holds it anyway.
        try:
            task.value = self._store.keep(task.value, stage.type.options, brief=brief, reread=reread)
        except (OSError, SightgraphError) as error:
            self._scheduler.events.put(fail(task, error))

    def _entry(self, task: Task, source: Source) -> Entry | None:
        supply = self._bindings.supply_of(source)
        return supply.entries.get(supply.key_for(task.stage.axes, "".join(task.at)))

    def _reading(self, task: Task, source: Source) -> Reading:
        supply, key, entry = self._bindings.supply_of(source), "".join(task.at), self._entry(task, source)
        if isinstance(entry, File) and self._store.shared:  # A worker may be in another folder.
            entry = File(os.path.abspath(entry.path), entry.format, entry.digest)
        if not (self._memory and (leaf := self._memory.keys.files.get(task.stage))):
            return Reading(entry, None, supply.origin)
        if isinstance(entry, InMemory):  # Copied, since the caller can write to its arrays while the run goes on.
            entry = InMemory(thaw(entry.value))
            if self._memory.keys.value_digest(entry.value, task.stage) != leaf.at(key):
                entry = Unusable("the caller changed it during the run")
        return Reading(entry, leaf.at(key)[:_DIGEST_SIZE], supply.origin)
