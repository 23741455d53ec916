"""Decides what runs next, on threads that take turns at one lock.

Work is pulled from the outputs. A feed hands out the members of a collection a few at a time, and only when
a worker has nothing else to do; ready tasks are taken last in, first out. So a run goes depth first, and
holds a bounded number of items however large the collection is.
"""

import queue
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from .._errors import Failure
from .._events import Activity
from .._graph.model import AxisKind, Gather, Source
from .._plan.stages import At, Plan, Stage
from .._values.arrays import ArrayKind
from .._values.porttype import ANYTHING
from .batching import Batcher
from .cores import Cores, library_threads
from .gathered import Failed
from .loops import Loop
from .pruning import Pruner
from .tasks import Task, Tasks

_MIN_WINDOW = 8
_TO_RECALL = -1  # In place of the number of inputs that a task waits for.


class Performer(Protocol):
    """Does the work of tasks. It is called without the lock, from any worker."""

    def remembers(self, stage: Stage) -> bool: ...
    def recall(self, task: Task) -> bool: ...
    def perform(self, task: Task) -> None: ...


class Remote(Protocol):
    @property
    def takes(self) -> Callable[[Task], bool]: ...
    def perform(self, tasks: list[Task], needed: set[Task]) -> None: ...


class Feed:
    """The members that a gather has yet to ask for."""

    __slots__ = ("early", "issued", "places", "task", "total")

    def __init__(self, task: Task, places: Iterator[At], total: int) -> None:
        self.task = task
        self.places = places
        self.total = total
        self.issued = 0
        # Annotations are soon read, and a node that checks them can spare the work on their photos.
        source = task.stage.members and task.stage.members.source
        is_input = source and isinstance(source.operation, Source)
        self.early = bool(source and is_input and not any(isinstance(o, ArrayKind) for o in source.type.options))


class Scheduler:
    """`events` receives each delivered task, and any error of the engine's own."""

    def __init__(self, plan: Plan, tasks: Tasks, workers: int, cores: Cores) -> None:
        self.events: queue.SimpleQueue[Task | Failure | BaseException] = queue.SimpleQueue()
        self.stopped = False
        self._plan = plan
        self._tasks = tasks
        self._workers = workers
        self._cores = cores
        self._window = max(_MIN_WINDOW, 2 * workers)
        self._lock = threading.Lock()
        self._wake = threading.Condition(self._lock)
        self._threads: list[threading.Thread] = []
        self._idle = 0
        self._unopened: list[Task] = []
        self._unrecalled: list[Task] = []
        self._ready: list[Task] = []
        self._feeds: list[Feed] = []
        self._loops: list[Loop] = []
        self._batcher = Batcher(tasks, workers)
        self._pruner = Pruner(plan, tasks)
        self._callers: dict[Stage, Task] = {}

    def start(self, performer: Performer, remote: Remote | None, recalls: bool) -> None:
        self._performers: tuple[Performer, Remote | None] | None = performer, remote
        self._remembers = performer.remembers if recalls else None
        with self._lock:
            for root in self._plan.roots:
                # The caller is a gather too: it takes every delivery, and its feed waits until it has.
                stage = Stage(root.name, Gather(root.axes), (), ANYTHING, None, along=root.axes)
                self._callers[root] = Task(stage, ())
                self._feed(self._callers[root], self._tasks.places(root.axes), self._tasks.size(root.axes))
            self._rouse()

    def stop(self, patience: float) -> None:
        """No task starts after this. One that is running gets `patience` seconds, and is then left behind."""
        with self._lock:
            self.stopped = True
            self._performers = self._remembers = None  # They refer back here, and hold the run's inputs.
            self._wake.notify_all()
        for thread in self._threads:
            thread.join(patience / len(self._threads))

    def taken(self, delivery: Task) -> None:
        with self._lock:
            self._callers[delivery.stage].waiting -= 1
            if self._has_work():
                self._rouse()

    def offer(self, loop: Loop) -> None:
        with self._lock:
            self._loops.append(loop)
            self._rouse()

    def withdraw(self, loop: Loop) -> None:
        with self._lock:
            self._loops.remove(loop)

    def activities(self) -> tuple[Activity, ...]:
        with self._lock:
            gathers = [feed for feed in self._feeds if feed.task.stage.members]
            fed = [Activity(f.task.stage.name, f.issued - f.task.waiting + 1, f.total) for f in gathers]
            return (*fed, *(loop.activity() for loop in self._loops))

    def _rouse(self) -> None:
        if self._idle:
            self._idle -= 1
            self._wake.notify()
        elif len(self._threads) < self._workers and not self.stopped:
            # A daemon, because a compiled kernel cannot be interrupted and must not keep the process alive.
            self._threads.append(threading.Thread(target=self._work, name="sightgraph", daemon=True))
            self._threads[-1].start()

    def _work(self) -> None:
        self._cores.acquire()
        try:
            if performers := self._performers:
                self._serve(*performers)
        except BaseException as error:
            self.events.put(error)
        finally:
            self._cores.release()

    def _serve(self, performer: Performer, remote: Remote | None) -> None:
        """A worker holds a core from task to task, and gives it up only when it is idle or another run waits."""
        cores, modules = self._cores, 0
        finished: Sequence[Task] = ()
        missed: Task | None = None
        while True:
            if cores.waiting:
                cores.release()
                cores.acquire()
            with self._lock:
                for task in finished:
                    self._settle(task)
                if missed:
                    self._open(missed)
                finished, missed, batch = (), None, None
                if self.stopped:
                    return
                if (job := self._next()) is None:
                    cores.release()
                    self._idle += 1
                    self._wake.wait()
                else:
                    if remote and type(job) is Task and job.waiting != _TO_RECALL and remote.takes(job):
                        batch, needed = self._batcher.around(job, self._ready, remote.takes)
                    if (self._idle or len(self._threads) < self._workers) and self._has_work():
                        self._rouse()
            if job is None:
                cores.acquire()
                continue
            if modules != len(sys.modules):
                modules = len(sys.modules)
                library_threads.apply()
            if isinstance(job, Loop):
                job.step()
            elif job.waiting == _TO_RECALL:
                finished, missed = ((job,), None) if performer.recall(job) else ((), job)
            elif remote and batch:
                remote.perform(finished := batch, needed)
            else:
                finished = (self._perform_chain(performer, job),)

    def _perform_chain(self, performer: Performer, task: Task) -> Task:
        """Go on to a consumer that needs nothing else, without the lock: no other thread can reach either task."""
        cores, modules = self._cores, len(sys.modules)
        performer.perform(task)
        while task.stage.chained and not (self.stopped or cores.waiting) and modules == len(sys.modules):
            task = task.consumers.pop()
            performer.perform(task)
            task.inputs.clear()
        return task

    def _has_work(self) -> bool:
        return bool(
            self._ready
            or self._unrecalled
            or (self._feeds and any(feed.task.waiting <= self._window for feed in self._feeds))
            or (self._loops and any(loop.open for loop in self._loops))
        )

    def _next(self) -> Task | Loop | None:
        while True:
            while self._unopened:
                task = self._unopened.pop()
                if self._remembers and self._remembers(task.stage) and not self._pruner.cause_to_skip(task):
                    task.waiting = _TO_RECALL
                    self._unrecalled.append(task)
                else:
                    self._open(task)
            if self._unrecalled:
                return self._unrecalled.pop()
            if self._ready:
                task = self._ready.pop()
                if not (cause := self._pruner.cause_to_skip(task)):
                    return task
                task.value = cause
                self._settle(task, skipped=True)
                continue
            with_room = [feed for feed in self._feeds if feed.task.waiting <= self._window]
            if not with_room:
                return next((loop for loop in self._loops if loop.open), None)
            with_room = [feed for feed in with_room if feed.early] or with_room
            # Feeds over one collection move in step, so that what they share is soon freed.
            least = min(feed.issued for feed in with_room)
            for feed in with_room:
                if feed.issued == least:
                    self._advance(feed)

    def _open(self, task: Task) -> None:
        """Ask for the task's inputs."""
        stage = task.stage
        task.waiting = 0
        while len(stage.edges) == 1 and (above := stage.edges[0].source).chained:  # The short way up a chain.
            source = Task(above, task.at)
            source.consumers.append(task)
            task.inputs.append(source)
            task.waiting = 1
            if self._remembers:
                self._unopened.append(source)
                return
            task, stage = source, above
        for edge in stage.edges:
            self._need(task, self._tasks.ask(edge, task.at, self._unopened))
        if not stage.members and stage.lingers:
            self._tasks.finish_asking(task)
        if not task.waiting:
            self._satisfied(task)

    def _need(self, task: Task, source: Task) -> None:
        task.inputs.append(source)
        if not source.done:
            task.waiting += 1
            source.consumers.append(task)
        elif type(source.value) is Failed:
            self._pruner.doom(task, source.value)

    def _satisfied(self, task: Task) -> None:
        """All that the task has asked for is there."""
        stage = task.stage
        if not stage.members or task.value is not None:
            self._ready.append(task)
            return
        # A gather's value is first the list of its members' places.
        task.value = []
        if not stage.edges:
            self._feed(task, self._tasks.places(stage.along), self._tasks.size(stage.along))
        else:
            keys = task.inputs[0].value if isinstance(task.inputs[0].value, dict) else {}
            self._feed(task, ((key,) for key in keys), len(keys))

    def _feed(self, task: Task, places: Iterator[At], total: int) -> None:
        task.waiting += 1
        feed = Feed(task, places, total)
        self._feeds.append(feed)
        if not total:
            self._close(feed)
        elif task.stage.members and all(axis.kind is AxisKind.SWEEP for axis in task.stage.along):
            for _ in range(total):  # A sweep is small, and its members share most of their inputs.
                self._advance(feed)

    def _advance(self, feed: Feed) -> None:
        task, place = feed.task, next(feed.places)
        feed.issued += 1
        if task.stage.members:
            task.value.append(place)
            self._need(task, self._tasks.ask(task.stage.members, task.at + place, self._unopened))
        else:
            task.waiting += 1
            self._unopened.append(Task(next(r for r, t in self._callers.items() if t is task), place))
        if feed.issued == feed.total:
            self._close(feed)

    def _close(self, feed: Feed) -> None:
        self._feeds.remove(feed)
        task = feed.task
        if task.stage.members:
            self._tasks.finish_asking(task)
            task.waiting -= 1
            if not task.waiting:
                self._ready.append(task)

    def _settle(self, task: Task, skipped: bool = False) -> None:
        if task.waiting == _TO_RECALL:
            self._tasks.waive(task)
        task.done = True
        self._pruner.settled(task, skipped)
        task.inputs.clear()
        for consumer in task.consumers:
            consumer.waiting -= 1
            if not consumer.waiting:
                self._satisfied(consumer)
        task.consumers.clear()
        if not task.stage.uses:
            self.events.put(task)
