"""Running tasks in other processes. The tasks of one item travel together, since each trip costs milliseconds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import PIL.Image

from .._cache.code import LoadedCode
from .._cache.memory import MISS, Memory
from .._cache.packages import Packages
from .._errors import Cancelled, ExecutorError
from .._graph.model import Call, Source
from .._nodes.spec import NodeSpec
from .._plan.stages import Encode, Stage
from . import jobs
from .batch import Batch, ClusterBatch, Order
from .evaluator import fail
from .executor import CannotTravel, Executor
from .gathered import Failed
from .held import Spilled, Store
from .performer import Performer
from .scheduler import Scheduler
from .tasks import Task


@dataclass
class RemotePerformer:
    """Sends the tasks that it `takes` to an executor. `pack` makes a job of copies of them, and their orders."""

    local: Performer
    executor: Executor
    scheduler: Scheduler
    memory: Memory | None
    takes: Callable[[Task], bool]
    pack: Callable[[list[Task], list[Order]], Batch]

    def perform(self, tasks: Sequence[Task], needed: set[Task]) -> None:
        """`tasks` are in an order in which they can run. Only the `needed` must have their values here after."""
        if not any(map(_is_job, tasks)):
            for task in tasks:
                self.local.perform(task)
            return
        if len(tasks) == 1 and self.local.prepare(tasks[0]):
            return
        # What only picks or gathers values is done again here, so that no value comes back twice.
        redone = set()
        for task in reversed(tasks):
            if task in needed and not _is_job(task):
                redone.add(task)
                needed.update(task.inputs)
        try:
            outcomes = self.executor.run(self._batch(tasks, needed), lambda: self.scheduler.stopped)
        except (ExecutorError, Cancelled):
            raise
        except CannotTravel:
            for task in tasks:
                self.local.perform(task)
            return
        except Exception as error:  # The worker died, or the batch could not be sent.
            blamed = next((task for task in tasks if isinstance(task.stage.operation, Call)), tasks[0])
            self.scheduler.events.put(fail(blamed, error))
            for task in tasks:
                task.value = blamed.value
            return
        for task, outcome in zip(tasks, outcomes, strict=True):
            if task in redone:
                self.local.perform(task)
                continue
            task.seconds, task.startup, task.cost, task.gaps, task.dropped = outcome.measures
            task.value = outcome.value[0] if outcome.value else MISS
            if outcome.value and not isinstance(task.value, Failed):
                jobs.map_result(task.stage, task.value, _adopt)
            if outcome.shrunk and self.local.keeper:
                self.local.keeper.keep(task, outcome.shrunk)
            self.local.conclude(task, outcome.failure)

    def _batch(self, tasks: Sequence[Task], needed: set[Task]) -> Batch:
        places: dict[Task, int] = {}
        steps = []
        sampled: set[Stage] = set()  # One value of a sweep is enough.
        for task in tasks:
            if not task.inputs:
                self.local.prepare(task)
            *sources, own = (places.setdefault(each, len(places)) for each in (*task.inputs, task))
            is_sample = task.stage not in sampled and self.local.samples(task.stage)
            sampled.add(task.stage)
            returns = _is_job(task) and (task in needed or jobs.returns_many(task.stage) or is_sample)
            price = self.memory.price(task.stage) if self.memory else None
            shrink = self.local.keeper.shrinker(task) if self.local.keeper else None
            steps.append(Order(own, sources, returns, price, shrink))
        return self.pack([task.detached(task.stage) for task in places], steps)


class ClusterPacker:
    """A cluster's workers know nothing of the run, so each job carries its own stages."""

    def __init__(self, store: Store, seed: int, packages: Packages) -> None:
        self._store = store
        self._seed = seed
        self._packages = packages
        self._codes: dict[NodeSpec, bytes] = {}
        self._stages: dict[Stage, Stage] = {}

    def __call__(self, tasks: list[Task], orders: list[Order]) -> Batch:
        operations = (tasks[order.place].stage.operation for order in orders)
        specs = {operation.spec for operation in operations if isinstance(operation, Call)}
        for spec in specs - self._codes.keys():
            self._codes[spec] = LoadedCode(spec.function, self._packages, state=False).digest
        for task in tasks:
            task.stage = self._bare(task.stage)
        codes = [(spec, self._codes[spec]) for spec in specs]
        return ClusterBatch(tasks, orders, self._seed, codes, self._store.new_path(), PIL.Image.MAX_IMAGE_PIXELS)

    def _bare(self, stage: Stage) -> Stage:
        if stage not in self._stages:
            self._stages[stage] = replace(stage, edges=[], members=None, uses=[])
        return self._stages[stage]


def _is_job(task: Task) -> bool:
    return isinstance(task.stage.operation, Call | Source | Encode)


def _adopt(value: Any, _: object) -> None:
    if isinstance(value, Spilled):
        value.owner = True
