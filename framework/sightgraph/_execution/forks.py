"""Forked copies of this process, which take whole items off its threads.

Threads lose a fifth of their time in handing over the GIL, however briefly each holds it. A fork inherits the plan and
the loaded plugins, so only values travel. Whatever gathers a collection, or needs a large value, stays on the threads.
"""

import copyreg
import ctypes
import io
import logging
import os
import pickle
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn

from .._graph.model import AxisKind, Source
from .._plan.stages import Plan, Stage
from .._values.boxes import Boxes
from . import jobs
from .cores import library_threads
from .executor import CannotTravel, Result
from .gathered import Gathered, Members
from .held import held_size
from .tasks import Task, Tasks

_ITEMS_A_FORK = 8  # With fewer, loading the kernels again would cost more than it saves.
_HEAVIEST_INPUT = 4 << 20
_MOST_MEMBERS = 256
_PR_SET_PDEATHSIG = 1

_inherited: list[Stage] = []  # Filled only in a fork.


def portable_stages(plan: Plan, tasks: Tasks, workers: int) -> set[Stage]:
    """The stages that forks should take. There are none where forking is not safe."""
    # A fork has none of the other threads, whose locks it would wait for. A model should be loaded only once.
    if workers < 2 or sys.platform != "linux" or len(os.listdir("/proc/self/task")) > 1 or plan.preflights:
        return set()
    # Boxes that no node of their item needs are quicker to read here than to fetch from a fork.
    gathers = [stage.members for stage in plan.stages if stage.members]
    only_read = {
        source
        for source in (edge.source for edge in gathers)
        if isinstance(source.operation, Source)
        and Boxes in source.type.options
        and all(use in gathers for use in source.uses)
    }
    return {
        stage
        for stage in plan.stages
        if tasks.size([axis for axis in stage.axes if axis.kind <= AxisKind.COLLECTION]) >= _ITEMS_A_FORK * workers
        and all(axis.kind is AxisKind.SWEEP for axis in stage.along)
        and not jobs.returns_many(stage)
    } - only_read


class Forks:
    """An executor for one run. A thread waits while its fork works, so the number of busy cores stays the same."""

    def __init__(self, plan: Plan, portable: set[Stage], count: int) -> None:
        numbers = {stage: number for number, stage in enumerate(plan.stages)}
        self._reducers = {**copyreg.dispatch_table, Stage: lambda stage: (_stage, (numbers[stage],))}
        self._portable = portable
        self._processes: dict[Connection, int] = {}
        sys.stdout.flush()
        sys.stderr.flush()
        with suppress(OSError):  # With fewer forks, the threads do the rest.
            for _ in range(count):
                near, far = Pipe()
                with far:
                    if not (process := os.fork()):
                        _serve(far, plan.stages, [near, *self._processes])
                self._processes[near] = process
        self._idle = list(self._processes)

    def slots(self) -> int:
        return len(self._processes)

    def takes(self, task: Task) -> bool:
        if task.stage in self._portable and any(s.done and _weight(s.value) > _HEAVIEST_INPUT for s in task.inputs):
            self._portable.discard(task.stage)
        return task.stage in self._portable

    def run(self, job: Callable[[], Result], stopped: Callable[[], bool]) -> Result:
        message = io.BytesIO()
        pickler = pickle.Pickler(message, protocol=5)  # The first that keeps arrays read-only.
        pickler.dispatch_table = self._reducers
        try:
            pickler.dump(job)
            line = self._idle.pop()
        except Exception:  # A value that cannot be pickled may raise anything.
            self._retire()
        try:
            line.send_bytes(message.getbuffer())
            while isinstance(answer := _loaded(line.recv_bytes()), logging.LogRecord):
                logging.getLogger(answer.name).handle(answer)
        except (EOFError, OSError):
            raise RuntimeError("its process died here or at a later node, by a crash or a lack of memory") from None
        self._idle.append(line)
        if answer is None:
            self._retire()
        result: Result = answer
        return result

    def close(self) -> None:
        """A node that is still running is killed, since nothing waits for its result."""
        for process in self._processes.values():
            os.kill(process, signal.SIGKILL)
        for process in self._processes.values():
            os.waitpid(process, 0)

    def _retire(self) -> NoReturn:
        self._portable.clear()
        raise CannotTravel


def _weight(value: Any) -> float:
    if isinstance(value, Gathered | Members):
        members = value.members if isinstance(value, Gathered) else value.entries
        if len(members) > _MOST_MEMBERS:
            return float("inf")
        return sum(_weight(member if isinstance(value, Gathered) else member[0]) for member in members.values())
    return held_size(value)


def _stage(number: int) -> Stage:
    return _inherited[number]


def _loaded(message: bytes) -> Any:
    try:
        return pickle.loads(message)
    except Exception:
        return None


class _Relay(logging.Handler):
    """Passes the news that a kernel is being compiled to whoever listens in the caller's process."""

    def __init__(self, line: Connection) -> None:
        super().__init__()
        self._line = line

    def emit(self, record: logging.LogRecord) -> None:
        self._line.send(record)


def _serve(line: Connection, stages: Sequence[Stage], others: Sequence[Connection]) -> NoReturn:
    try:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))  # Never outlive a caller that is killed.
        for other in others:
            other.close()
        # The caller hears these too, and winds the run up. SIG_IGN would pass to the programs that nodes start.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        if random := sys.modules.get("numpy.random"):
            random.seed()  # Or every fork would draw the same numbers.
        _inherited[:] = stages
        log = logging.getLogger("sightgraph.kernel")
        log.handlers, log.propagate = [_Relay(line)], False
        log.setLevel(logging.INFO)
        with library_threads.limited():
            while True:
                message = line.recv_bytes()
                try:
                    answer = pickle.dumps(pickle.loads(message)(), protocol=5)
                except Exception:
                    answer = pickle.dumps(None)
                sys.stdout.flush()
                line.send_bytes(answer)
                del answer
    finally:
        os._exit(0)
