"""Dead-task elimination: after a failure, work that only failed consumers wait for is skipped."""

from .._graph.model import AxisKind, Gather
from .._plan.stages import Deliver, Plan, Stage
from .gathered import Failed
from .tasks import Task, Tasks


class Pruner:
    """Called with the scheduler's lock held. A task or a stage is doomed once it is sure to fail."""

    def __init__(self, plan: Plan, tasks: Tasks) -> None:
        self._plan = plan
        self._tasks = tasks
        self._doomed_tasks: dict[Task, Failed] = {}
        self._doomed_stages: dict[Stage, Failed] = {}
        self._dead_stages: dict[Stage, Failed] = {}

    def settled(self, task: Task, skipped: bool) -> None:
        """A `skipped` task did not fail itself, so what the cache holds of its other consumers is still good."""
        if type(task.value) is Failed:
            self._doomed_tasks.pop(task, None)
            for consumer in task.consumers:
                self.doom(consumer, task.value)
            if not (skipped or task.stage.axes or task.stage in self._doomed_stages):
                self._doom_stage(task.stage, task.value)

    def doom(self, task: Task, cause: Failed) -> None:
        """One of the task's inputs has failed."""
        pending = [task]
        for each in pending:
            if not _goes_on(each.stage) and each not in self._doomed_tasks:
                self._doomed_tasks[each] = cause
                pending += each.consumers

    def cause_to_skip(self, task: Task) -> Failed | None:
        """The failure that leaves no use for the task's value, if there is one."""
        if cause := self._doomed_tasks.get(task) or self._dead_stages.get(task.stage):
            return cause
        if not self._doomed_tasks:
            return None
        pending, seen = [task], {task}
        while pending:
            each = pending.pop()
            if not each.consumers or (each.block and each.block.claims):  # It is delivered, or may be asked for again.
                return None
            for consumer in each.consumers:
                if consumer in self._doomed_tasks:
                    cause = self._doomed_tasks[consumer]
                elif consumer not in seen:
                    seen.add(consumer)
                    pending.append(consumer)
        return cause

    def _doom_stage(self, failed: Stage, cause: Failed) -> None:
        """What all items share has failed. This also reaches the tasks that nothing has asked for yet."""
        doomed = self._doomed_stages
        doomed[failed] = cause
        for stage in self._plan.stages:
            if stage.members:  # With no members, a gather succeeds.
                known = all(axis.kind is not AxisKind.RETURNED for axis in stage.along)
                sources = [stage.members.source] if known and self._tasks.size(stage.along) else []
            else:
                sources = [] if _goes_on(stage) else [edge.source for edge in stage.edges]
            if any(source in doomed for source in sources):
                doomed.setdefault(stage, cause)
        live = set(self._plan.roots)
        for stage in reversed(self._plan.stages):
            if stage not in live:
                self._dead_stages.setdefault(stage, cause)
            elif stage not in doomed:
                live.update(edge.source for edge in stage.all_edges)


def _goes_on(stage: Stage) -> bool:
    """Whether it can do without an input that fails."""
    return isinstance(stage.operation, Gather | Deliver)
