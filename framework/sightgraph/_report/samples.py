"""One sample of what each node made. It is drawn at once, so that no value lives longer for the report's sake."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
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
from .._previews.painting import Photo, photo_of
from .._previews.preview import Preview
from .._previews.views import Viewer, figure, remark
from .budget import Budget
from .setting import above, is_photo

_SIDE, _ROWS = 280, 8
_SHARE = 0.45  # Of the budget. The rest is for the gallery.
_LARGEST_LOADED = 40 << 20
_PLACES_TRIED = 16  # The task that was sampled is among the first few.


class Samples:
    """A `Sampler`. `figures` has each stage's sample."""

    def __init__(self, plan: Plan, previews: Sequence[Preview], budget: Budget) -> None:
        self._wanted = {stage for stage in plan.stages if isinstance(stage.operation, Call | Source)}
        self.figures: dict[Stage, Html] = {}
        self._previews = previews
        self._budget = budget
        self._places: dict[Stage, At] = {}
        self._photos: dict[Stage, tuple[At, Photo]] = {}

    def wants(self, stage: Stage) -> bool:
        return stage in self._wanted and self._budget.left(_SHARE) > 0

    def take(self, task: Task) -> None:
        try:
            self._wanted.remove(task.stage)
        except KeyError:  # Another worker was first.
            return
        with self._budget.spending(), suppress(OSError, ValueError, ArithmeticError, SightgraphError):
            if photo := _photo(task):
                self._photos[task.stage] = task.at, photo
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
        viewer = Viewer(_SIDE, _ROWS, self._previews, lambda: self._photos_under(task))
        key, value, operation = key_at(task.stage.axes, task.at), _at_hand(task.value), task.stage.operation
        parts = {key: value}
        if isinstance(value, tuple) and isinstance(operation, Call) and operation.spec.outputs:
            parts = {f"{name} {key}": part for name, part in zip(operation.spec.outputs, value, strict=True)}
        elif isinstance(value, dict) and returns_many(task.stage):
            parts = {f"{key}/{name}".lstrip("/"): part for name, part in islice(value.items(), 2)}
        return joined(
            figure(title, remark("Too large to sample") if is_held(part := _at_hand(held)) else viewer.view(part))
            for title, held in parts.items()
        )

    def _photos_under(self, task: Task) -> Iterator[Photo]:
        """The node's own images, or else the nearest one above it, if that was sampled for the same item."""
        yield from filter(None, map(_photo, task.inputs))
        nearest = next((stage for stage in above(task.stage)[1:] if is_photo(stage)), None)
        if nearest in self._photos:
            at, photo = self._photos[nearest]
            place = dict(zip(task.stage.axes, task.at, strict=True))
            if tuple(map(place.get, nearest.axes)) == at:
                yield photo


def _photo(task: Task) -> Photo | None:
    if is_photo(task.stage) and getattr(pixels := _at_hand(task.value), "ndim", 0) >= 2 and pixels.size:
        return photo_of(pixels, _SIDE)
    return None


def _at_hand(value: Any) -> Any:
    """The value itself, unless it is too large to fetch from disk."""
    return value if isinstance(value, Spilled) and value.size > _LARGEST_LOADED else loaded(value)


def _key(memory: Memory, stage: Stage, at: At) -> bytes:
    """Of the item's inputs and names, and the same for each value of a sweep."""
    names = at[: sum(axis.kind is not AxisKind.SWEEP for axis in stage.axes)]
    sweeps = [(axis.name, *axis.values) for axis in stage.axes[len(names) :]]
    salt = hashlib.sha256(ascii(("sample", __version__, names, sweeps)).encode()).digest()
    return memory.keys.recipes[stage].key((*names, *(sweep[1] for sweep in sweeps)), salt)
