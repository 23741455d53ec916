"""Running tasks in other processes. The tasks of one item travel together, since each trip costs milliseconds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import PIL.Image

from .._cache.code import LoadedCode
from .._cache.memory import MISS, Memory
from .._cache.packages import Packages
from .._cache.worth import Price
from .._errors import Cancelled, ExecutorError
from .._graph.model import Call, Source
from .._nodes.spec import NodeSpec
from .._plan.stages import Encode, Stage
from . import jobs
from .batch import Batch, Order
from .evaluator import fail
from .executor import Executor
from .gathered import Failed
from .held import Spilled, Store
from .performer import Performer
from .scheduler import Scheduler
from .tasks import Task


class RemotePerformer:
    def __init__(
        self,
        local: Performer,
        executor: Executor,
        scheduler: Scheduler,
        store: Store,
        memory: Memory | None,
        seed: int,
        packages: Packages,
    ) -> None:
        self._local = local
        self._executor = executor
        self._scheduler = scheduler
        self._store = store
        self._memory = memory
        self._seed = seed
        self._packages = packages
        self._codes: dict[NodeSpec, bytes] = {}
        self._stages: dict[Stage, Stage] = {}

    def perform(self, tasks: Sequence[Task], needed: set[Task]) -> None:
        """`tasks` are in an order in which they can run. Only the `needed` must have their values here after."""
        if not any(map(_is_job, tasks)):
            for task in tasks:
                self._local.perform(task)
            return
        if len(tasks) == 1 and self._local.prepare(tasks[0]):
            return
        # What only picks or gathers values is done again here, so that no value comes back twice.
        redone = set()
        for task in reversed(tasks):
            if task in needed and not _is_job(task):
                redone.add(task)
                needed.update(task.inputs)
        try:
            outcomes = self._executor.run(self._batch(tasks, needed), lambda: self._scheduler.stopped)
        except (ExecutorError, Cancelled):
            raise
        except Exception as error:  # The worker died, or the batch could not be sent.
            blamed = next((task for task in tasks if isinstance(task.stage.operation, Call)), tasks[0])
            self._scheduler.events.put(fail(blamed, error))
            for task in tasks:
                task.value = blamed.value
            return
        for task, outcome in zip(tasks, outcomes, strict=True):
            if task in redone:
                self._local.perform(task)
                continue
            task.seconds, task.cost, task.gaps, task.dropped = outcome.measures
            task.value = outcome.value[0] if outcome.value else MISS
            if outcome.value and not isinstance(task.value, Failed):
                jobs.map_result(task.stage, task.value, _adopt)
            self._local.conclude(task, outcome.failure)

    def _batch(self, tasks: Sequence[Task], needed: set[Task]) -> Batch:
        places: dict[Task, int] = {}
        steps = []
        for task in tasks:
            if not task.inputs:
                self._local.prepare(task)
            *sources, own = (places.setdefault(each, len(places)) for each in (*task.inputs, task))
            returns = _is_job(task) and (
                task in needed or jobs.returns_many(task.stage) or self._local.samples(task.stage)
            )
            steps.append(Order(own, sources, returns, self._keeping(task.stage)))
        specs = {task.stage.operation.spec for task in tasks if isinstance(task.stage.operation, Call)}
        for spec in specs - self._codes.keys():
            self._codes[spec] = LoadedCode(spec.function, self._packages, state=False).digest
        copies = [task.detached(self._bare(task.stage)) for task in places]
        codes = [(spec, self._codes[spec]) for spec in specs]
        return Batch(copies, steps, codes, self._seed, self._store.new_path(), PIL.Image.MAX_IMAGE_PIXELS)

    def _keeping(self, stage: Stage) -> Price | None:
        """None if the cache has no use for the stage's results."""
        return self._memory.prices[stage] if self._memory and self._memory.covers(stage) else None

    def _bare(self, stage: Stage) -> Stage:
        if stage not in self._stages:
            self._stages[stage] = replace(stage, edges=[], members=None, uses=[])
        return self._stages[stage]


def _is_job(task: Task) -> bool:
    return isinstance(task.stage.operation, Call | Source | Encode)


def _adopt(value: Any, _: object) -> None:
    if isinstance(value, Spilled):
        value.owner = True
