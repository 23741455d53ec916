"""One run of a graph. Workers do the tasks; the thread that iterates hears of them and tells the observers."""

import queue
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Self

from ._cache.keys import Keys
from ._cache.memory import Memory
from ._errors import Cancelled, Failure, InputError, RunError, listing
from ._events import Item, Progress, Summary
from ._execution.batch import Batch
from ._execution.cores import Cores, library_threads
from ._execution.forks import Forks, portable_stages
from ._execution.held import Store
from ._execution.performer import Performer
from ._execution.remote import ClusterPacker, RemotePerformer
from ._execution.scheduler import Scheduler
from ._execution.tasks import Task, Tasks
from ._graph.model import ITEM
from ._inputs.binding import Bindings
from ._inputs.supply import InMemory
from ._inputs.watching import Watch, changed_during_run
from ._nodes import startup
from ._output.folder import OutputFolder
from ._output.record import Recorder, remarks
from ._plan.preflight import preflight
from ._plan.stages import At, Deliver, Plan, Stage
from ._plugins import hooks
from ._previews.preview import Preview
from ._report.results import Presenter, Results
from ._resources import Resources
from ._values.many import Many
from ._values.paths import paths_in

_TICK = 0.1
_PATIENCE = 0.5


class Run:
    """Iterate over it to do the work and get each `Item` as it finishes. Leaving early stops the run.

    `summary` is kept up to date as it goes.
    """

    def __init__(
        self,
        plan: Plan,
        bindings: Bindings,
        summary: Summary,
        resources: Resources,
        observers: Sequence[object],
        cancel: threading.Event | None,
        previews: Sequence[Preview] = (),
        report: bool = False,
        full: bool = False,
    ) -> None:
        self.summary = summary
        self._plan = plan
        self._bindings = bindings
        self._resources = resources
        self._observers = observers
        self._previews = previews
        self._reports = report
        self._full = full  # Whether it makes all the outputs that it can.
        self._presenter = Presenter(plan, bindings, previews)
        self._versions = preflight(plan)
        self._cancelled = threading.Event()
        self._signals = [self._cancelled, resources.closed, *([cancel] if cancel else [])]
        self._tasks = Tasks(bindings.keys)
        self._counted = max(plan.roots, key=lambda root: (self._tasks.size(root.axes), len(root.axes)))
        self._deliveries: weakref.ref[Generator[Task]] | None = None
        self._awaited = False  # Whether files are used only at the end. A caller that streams may move each away.
        summary.total = self._tasks.size(self._counted.axes)

    def cancel(self) -> None:
        """Stop the run, from any thread. The thread that iterates gets `Cancelled`."""
        self._cancelled.set()

    def __iter__(self) -> Iterator[Item]:
        return (task.value.shown_by(self._presenter.html) for task in self._start())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()
        if deliveries := self._deliveries and self._deliveries():
            deliveries.close()

    def wait(self) -> Summary:
        """Run to the end, and keep no results. Failures are in the summary."""
        self._awaited = True
        deque(self._start(), maxlen=0)
        return self.summary

    def results(self) -> dict[str, Any]:
        """Run to the end. An output with a collection's axis is a `Many` by key. Raises RunError on a failure."""
        found: dict[Stage, dict[At, Item]] = {root: {} for root in self._plan.roots}
        self._awaited = True
        for task in self._start():
            found[task.stage][task.at] = task.value
        results = Results(presenter=self._presenter)
        for root, items in found.items():
            assert isinstance(root.operation, Deliver)
            skip = int(self._bindings.single and ITEM in root.axes)
            for name in root.operation.outputs:
                places = (at for at in self._tasks.places(root.axes) if name in items[at].outputs)
                values = {"/".join(at[skip:]): items[at][name] for at in places}
                if len(root.axes) > skip:
                    results[name] = Many(values)
                elif values:
                    results[name] = values[""]
        if self.summary.failures:
            raise RunError(self.summary.failures, results)
        return results

    def _start(self) -> Generator[Task]:
        if self._deliveries:
            raise RuntimeError("a run can be iterated only once")
        deliveries = self._deliver()
        # Weakly, so that a loop that is left early closes the generator, and with it the run.
        self._deliveries = weakref.ref(deliveries)
        return deliveries

    def _deliver(self) -> Generator[Task]:
        # First of all, so that a fork inherits no thread, and no lock on the output folder.
        workers = self._resources.cores.count
        if self._resources.may_fork and (portable := portable_stages(self._plan, self._tasks, workers)):
            with closing(Forks(self._plan, portable, workers)) as forks:
                yield from self._deliver_with(forks)
        else:
            yield from self._deliver_with(None)

    def _deliver_with(self, forks: Forks | None) -> Generator[Task]:
        summary, resources, seed = self.summary, self._resources, self.summary.seed
        self._started = time.monotonic()
        observers = hooks.Observers(self._observers)
        executor = resources.executor()
        # Two threads for each slot of a cluster, so that its next job is waiting when one ends.
        workers = 2 * executor.slots() if executor else resources.cores.count
        summary.workers = workers // 2 if executor else workers
        cores = Cores(workers) if executor else resources.cores
        if cores.is_held_here():  # A node runs this graph, and would wait for ever for the core that it holds.
            cores, workers = Cores(1), 1
        scheduler = Scheduler(self._plan, self._tasks, workers, cores)
        watch = Watch(self._paths())
        memory = None
        if resources.cache:
            keys = Keys(self._plan, self._bindings, seed, resources.packages, self._versions, lambda: scheduler.stopped)
            memory = Memory(resources.cache, keys, self._plan, summary.notes)
        folder = samples = keeper = None
        if summary.output is not None:
            folder = OutputFolder(
                summary.output,
                summary.graph if self._full else None,
                self._plan.models,
                self._bindings.keys[ITEM] if self._bindings.single else (),
                lambda: chain(self._bindings.files(), watch.files()),
            )
            folder.open()
            observers.add(Recorder(folder))
            if self._reports:
                from ._report.observer import Reporter

                observers.add(reporter := Reporter(folder, self._plan, self._bindings, self._previews, memory, seed))
                samples, keeper = reporter.samples, reporter.keeper
        else:
            keeper = self._presenter.keeper(memory, seed)
        self._tell = observers.tell
        store = Store(resources.memory, resources.scratch or (folder.scratch if folder else None), bool(executor))
        performer = Performer(self._plan, self._bindings, scheduler, store, memory, seed, folder, samples, keeper)
        remote = None
        if executor:
            pack = ClusterPacker(store, seed, resources.packages)
            remote = RemotePerformer(performer, executor, scheduler, memory, lambda _: True, pack)
        elif forks:
            remote = RemotePerformer(performer, forks, scheduler, memory, forks.takes, partial(Batch, seed=seed))
        with ExitStack() as stack:
            if memory and (folder or not keeper):  # A notebook asks the cache for images after the run.
                stack.callback(memory.close)
            stack.callback(self._finish, scheduler, performer, folder)
            stack.callback(store.close)
            if memory:
                stack.callback(memory.settle)
            stack.enter_context(library_threads.limited())
            startup.listen_to_numba()
            stack.callback(scheduler.stop, _PATIENCE)
            self._tell("sightgraph_run_started", summary=summary)
            scheduler.start(performer, remote, recalls=bool(memory))
            yield from self._listen(scheduler, performer, folder)
            for failure in self._disturbances(watch, folder):
                self._fail(failure)
            if folder:
                folder.retire_others(self._plan.outputs)
            if samples and memory:
                samples.share(memory, self._tasks)
            summary.status = "finished"

    def _paths(self) -> Iterator[tuple[str, Path]]:
        yield from self._plan.paths
        for step, supply in self._bindings.supplies.items():
            for entry in supply.entries.values() if not step.type.is_data else ():
                yield from ((step.name, path) for path in paths_in(entry.value if isinstance(entry, InMemory) else ()))

    def _disturbances(self, watch: Watch, folder: OutputFolder | None) -> Iterator[Failure]:
        """What changed under the run."""
        cache = self._resources.cache

        def own(file: str) -> bool:
            return bool(
                (cache and Path(file).is_relative_to(cache.folder / "entries")) or (folder and folder.wrote(file))
            )

        yield from watch.failures(own)
        try:
            for stage, version in preflight(self._plan).items():
                if version != self._versions[stage]:
                    yield changed_during_run(stage.name, "what it loads")
        except InputError as error:
            yield Failure("", "preflight", error.faults[0].message)
        if folder and (names := folder.losses(results=self._awaited)):
            yield Failure("", "output", f"files in {folder.path} were deleted during the run: {listing(names, 3)}")

    def _fail(self, failure: Failure) -> None:
        self.summary.failures.append(failure)
        self._tell("sightgraph_failed", failure=failure)

    def _listen(self, scheduler: Scheduler, performer: Performer, folder: OutputFolder | None) -> Iterator[Task]:
        summary, obstructed = self.summary, False
        remaining = sum(self._tasks.size(root.axes) for root in self._plan.roots)
        next_tick = self._started + _TICK
        while remaining:
            if any(signal.is_set() for signal in self._signals):
                raise Cancelled("the run was stopped")
            if time.monotonic() >= next_tick:
                self._report(scheduler, performer)
                next_tick = time.monotonic() + _TICK
            try:
                event = scheduler.events.get(timeout=_TICK)
            except queue.Empty:
                continue
            if isinstance(event, BaseException):
                raise event
            if isinstance(event, Failure):
                obstructs = bool(folder and event.cause == folder.obstruction)
                if not (obstructs and obstructed):  # A lost record puts a file in the way of every item.
                    self._fail(event)
                obstructed |= obstructs
                continue
            remaining -= 1
            scheduler.taken(event)
            if event.stage is self._counted:
                summary.done += 1
                summary.failed += bool(event.value.failures)
            self._tell("sightgraph_item_finished", item=event.value)
            yield event

    def _report(self, scheduler: Scheduler, performer: Performer) -> None:
        summary = self.summary
        summary.seconds = time.monotonic() - self._started
        summary.nodes = performer.records()
        activities = scheduler.activities() if summary.status == "running" else ()
        progress = Progress(summary.done, summary.total, summary.failed, summary.seconds, activities)
        self._tell("sightgraph_progress", progress=progress)

    def _finish(self, scheduler: Scheduler, performer: Performer, folder: OutputFolder | None) -> None:
        if self.summary.status == "running":
            self.summary.status = "stopped"
        try:
            self.summary.notes += remarks(folder, self._reports) if folder else ()
            self._report(scheduler, performer)
        finally:
            self._tell("sightgraph_run_finished", summary=self.summary)


class ProgressCallback:
    """An observer that calls one function."""

    def __init__(self, callback: Callable[[Progress], object]) -> None:
        self._callback = callback

    @hooks.hookimpl
    def sightgraph_progress(self, progress: Progress) -> None:
        self._callback(progress)
