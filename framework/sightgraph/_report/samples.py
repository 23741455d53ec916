"""One sample of what each node made. It is drawn at once, so that no value lives longer for the report's sake."""

import hashlib
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from .. import __version__
from .._cache.memory import Memory
from .._errors import SightgraphError
from .._execution.held import Spilled, is_held, loaded
from .._execution.jobs import returns_many
from .._execution.tasks import Task, Tasks
from .._graph.model import AxisKind, Call, Source, key_at
from .._plan.stages import At, Plan, Stage
from .._previews.markup import Html, joined
from .._previews.miniatures import Detail
from .._previews.views import View, figure, remark
from .budget import Budget, decoding_time
from .frames import parts_of
from .setting import Setting

_DETAIL = Detail(280, 8)
SHARE = 0.45  # Of the budget. The rest is for the gallery.
_LARGEST_LOADED = 40 << 20
_PLACES_TRIED = 16  # The task that was sampled is among the first few.


class Samples:
    """A `Sampler`. `figures` has each stage's sample."""

    def __init__(self, plan: Plan, setting: Setting, budget: Budget) -> None:
        self._wanted = {stage for stage in plan.stages if isinstance(stage.operation, Call | Source)}
        self.figures: dict[Stage, Html] = {}
        self._setting = setting
        self._budget = budget
        self._places: dict[Stage, At] = {}
        for stage in self._wanted:
            for part in parts_of(stage):
                setting.watch(stage, part, partial(self.wants, stage))

    def wants(self, stage: Stage) -> bool:
        return stage in self._wanted and self._budget.left(SHARE) > 0

    def take(self, task: Task) -> None:
        try:
            self._wanted.remove(task.stage)
        except KeyError:  # Another worker was first.
            return
        with self._budget.spending(), suppress(OSError, ValueError, ArithmeticError, SightgraphError):
            self.figures[task.stage] = self._figures(task)
            if not task.gaps:
                self._places[task.stage] = task.at

    def share(self, memory: Memory, tasks: Tasks) -> None:
        """Keep samples in the cache, and take from it those of nodes that a cached result made needless."""
        with self._budget.spending():
            for stage in [stage for stage in memory.keys.recipes if stage.known == len(stage.axes)]:
                if stage in self._places:
                    memory.put_text(_key(memory, stage, self._places[stage]), str(self.figures[stage]))
                elif stage in self._wanted:
                    places = tasks.places([axis for axis in stage.axes if axis.kind is not AxisKind.SWEEP])
                    texts = (memory.get_text(_key(memory, stage, at)) for at in islice(places, _PLACES_TRIED))
                    if text := next(filter(None, texts), None):
                        self.figures[stage] = Html(text)

    def _figures(self, task: Task) -> Html:
        stage, operation = task.stage, task.stage.operation
        key, value = key_at(stage.axes, task.at), _at_hand(task.value)
        parts: dict[str, tuple[Any, int | None]] = {key: (value, None)}
        if isinstance(value, tuple) and isinstance(operation, Call) and operation.spec.outputs:
            parts = {f"{name} {key}": (value[part], part) for part, name in enumerate(operation.spec.outputs)}
        elif isinstance(value, dict) and returns_many(stage):
            parts = {f"{key}/{name}".lstrip("/"): (member, None) for name, member in islice(value.items(), 2)}
        return joined(figure(title, self._view(task, _at_hand(held), part)) for title, (held, part) in parts.items())

    def _view(self, task: Task, value: Any, part: int | None) -> View:
        if is_held(value):
            return remark("Too large to sample")
        place = dict(zip(task.stage.axes, task.at, strict=True))
        return self._setting.viewer(task.stage, place, _DETAIL, self._affords, part).view(value)

    def _affords(self, size: int) -> bool:
        return self._budget.left(SHARE) > decoding_time(size)


def _at_hand(value: Any) -> Any:
    """The value itself, unless it is too large to fetch from disk."""
    return value if isinstance(value, Spilled) and value.size > _LARGEST_LOADED else loaded(value)


def _key(memory: Memory, stage: Stage, at: At) -> bytes:
    """Of the item's inputs and names, and the same for each value of a sweep."""
    names = at[: sum(axis.kind is not AxisKind.SWEEP for axis in stage.axes)]
    sweeps = [(axis.name, *axis.values) for axis in stage.axes[len(names) :]]
    salt = hashlib.sha256(ascii(("sample", __version__, names, sweeps)).encode()).digest()
    return memory.keys.recipes[stage].key((*names, *(sweep[1] for sweep in sweeps)), salt)
