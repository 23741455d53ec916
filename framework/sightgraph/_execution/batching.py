"""Which tasks go to a worker process together."""

from collections import Counter
from collections.abc import Callable

from .._graph.model import AxisKind
from .._plan.stages import Deliver, Write
from .tasks import Task, Tasks

_TAKEN = 1 << 30  # In place of the number of inputs that a task waits for, so that it never becomes ready.


class Batcher:
    """Called with the scheduler's lock held."""

    def __init__(self, tasks: Tasks, slots: int) -> None:
        self._tasks = tasks
        self._slots = slots

    def around(self, first: Task, ready: list[Task], takes: Callable[[Task], bool]) -> tuple[list[Task], set[Task]]:
        """The tasks of `first`'s item that can run without waiting, and those among them that others need."""
        item = _item(first)
        axes = first.stage.axes[: len(item)]
        # With few items, it is their tasks that must be spread over the workers.
        if not _can_join(first) or not item or 2 * self._tasks.size(axes) < self._slots:
            return [first], {first}

        def joins(task: Task) -> bool:
            return _item(task) == item and _can_join(task) and takes(task)

        pending = list(filter(joins, ready))
        ready[:] = [task for task in ready if task not in pending]
        pending.append(first)
        batch = []
        met: Counter[Task] = Counter()
        while pending:
            batch.append(task := pending.pop())
            for consumer in task.consumers:
                met[consumer] += 1
                if met[consumer] == consumer.waiting and joins(consumer):
                    consumer.waiting = _TAKEN
                    pending.append(consumer)
        inside = set(batch)
        return batch, {t for t in batch if (t.block and t.block.claims) or not inside.issuperset(t.consumers)}


def _item(task: Task) -> list[tuple[object, str]]:
    place = zip(task.stage.axes, task.at, strict=True)
    return [(axis, key) for axis, key in place if axis.kind <= AxisKind.COLLECTION]


def _can_join(task: Task) -> bool:
    if isinstance(task.stage.operation, Write | Deliver):
        return False
    if task.stage.members and task.value is None:  # A gather that has yet to learn its members.
        return False
    return not any(source.gaps for source in task.inputs)  # It goes alone, so that the cache is asked first.
