"""The job that a worker process runs: some tasks, one after another."""

import os
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import PIL.Image

from .._cache.code import LoadedCode
from .._cache.packages import Packages
from .._cache.worth import Price
from .._errors import ExecutorError, Failure, SightgraphError
from .._graph.model import Call
from .._nodes import startup
from .._nodes.spec import NodeSpec
from .._nodes.work import Work
from .._values.flatten import OpaqueError, flatten
from .._values.packing import size_of
from . import jobs
from .cores import library_threads
from .evaluator import Evaluator, fail, gaps_above
from .executor import CannotTravel
from .gathered import Failed
from .held import is_held, spill
from .tasks import Task

_LARGEST_MESSAGE = 1 << 20  # A larger value goes by way of the shared scratch folder.
_LARGEST_ANSWER = 100 << 20  # A fork's results are all in memory at once, and several times over as they travel.


class Order(NamedTuple):
    """Places are among the batch's tasks. `price` is None if the cache has no use for the result.

    What `shrink` makes of the result comes back even if the result stays behind.
    """

    place: int
    inputs: list[int]
    returns: bool
    price: Price | None
    shrink: Callable[[Any], object] | None


class Outcome(NamedTuple):
    value: tuple[Any, ...]  # Empty if it stays behind.
    measures: tuple[float, float, float, bytes, int]
    failure: Failure | None
    shrunk: object = None


@dataclass
class Batch:
    """As a fork of the caller's process runs it."""

    tasks: list[Task]
    orders: list[Order]
    seed: int
    _answered: int = field(default=0, init=False)

    def __call__(self) -> list[Outcome]:
        last_uses = {place: order for order in self.orders for place in order.inputs}
        tasks = [task.detached(task.stage) for task in self.tasks]  # An executor may run a job again.
        evaluator = Evaluator(self.seed, self._sendable, lambda _: Work())
        outcomes, modules = [], 0
        startup.listen_to_numba()
        with library_threads.limited():
            for order in self.orders:
                if modules != len(sys.modules):
                    modules = len(sys.modules)
                    library_threads.apply()
                task = tasks[order.place]
                task.inputs = [tasks[place] for place in order.inputs]
                task.gaps = gaps_above(task)
                outcomes.append(self._outcome(task, evaluator.evaluate(task), order))
                for place in order.inputs:
                    if last_uses[place] is order:
                        tasks[place].value = None
        evaluator.actions.clear()  # They refer back to it, and this batch's values would wait for the collector.
        return outcomes

    def _outcome(self, task: Task, failure: Failure | None, order: Order) -> Outcome:
        stage, value = task.stage, tuple[Any, ...]()
        measures = task.seconds, task.startup, task.cost, task.gaps, task.dropped
        if not isinstance(task.value, Failed):
            try:
                self._check(task)
                cached = order.price is not None and order.price.is_met(
                    task.cost * stage.fan_out, jobs.result_size(stage, task.value)
                )
                task.cost *= not cached
                if order.returns or cached:
                    value = (jobs.map_result(stage, task.value, self._sendable),)
            except SightgraphError as error:
                failure = fail(task, error)
        if isinstance(task.value, Failed):
            return Outcome((task.value,), measures, failure)
        return Outcome(value, measures, None, order.shrink and order.shrink(task.value))

    def _check(self, task: Task) -> None:
        pass

    def _sendable(self, value: Any, expected: tuple[object, ...]) -> Any:
        self._answered += size_of(value)
        if self._answered > _LARGEST_ANSWER:
            raise CannotTravel
        return value


@dataclass
class ClusterBatch(Batch):
    """`codes` are the digests of the nodes as the caller has them. `scratch` starts the names of spilled files."""

    codes: list[tuple[NodeSpec, bytes]]
    scratch: str
    pixel_limit: int | None

    def __call__(self) -> list[Outcome]:
        for spec, expected in self.codes:
            if _loaded_code(spec.function) != expected:
                raise ExecutorError(f"a worker has other code for `{spec.name}`: install the same, and restart it")
        if not os.path.isdir(folder := os.path.dirname(self.scratch)):
            raise ExecutorError(f"a worker cannot see {folder}: workers must share the file system")
        PIL.Image.MAX_IMAGE_PIXELS = self.pixel_limit
        return super().__call__()

    def _check(self, task: Task) -> None:
        if isinstance(task.stage.operation, Call):
            _check_travels(task.stage.operation.spec, task.value)

    def _sendable(self, value: Any, expected: tuple[object, ...]) -> Any:
        if is_held(value) or size_of(value) <= _LARGEST_MESSAGE:
            return value
        try:
            return spill(value, f"{self.scratch}-{os.urandom(8).hex()}", expected, owner=False)
        except OpaqueError:
            return value


def _check_travels(spec: NodeSpec, result: Any) -> None:
    """Checked for every result, so that whether a graph works does not depend on how its tasks were batched."""
    for name, value in zip(spec.outputs, result, strict=True) if spec.outputs else [("result", result)]:
        try:
            flatten(value)
        except OpaqueError:
            try:
                pickle.dumps(value)
            except Exception:
                kind = type(value).__qualname__
                raise SightgraphError(f"its output `{name}` is a {kind}, which cannot leave a worker process") from None


_packages = lru_cache(Packages)


@lru_cache(maxsize=256)
def _loaded_code(function: Any) -> bytes:
    return LoadedCode(function, _packages(), state=False).digest
