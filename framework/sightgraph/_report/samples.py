"""One sample of what each node made. It is drawn at once, so that no value lives longer for the report's sake."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from .._errors import SightgraphError
from .._execution.held import Spilled, is_held, loaded
from .._execution.jobs import returns_many
from .._execution.tasks import Task
from .._graph.model import Call, Source, key_at
from .._plan.stages import Plan, Stage
from .._previews.markup import Html, joined
from .._previews.painting import Photo, photo_of
from .._previews.preview import Preview
from .._previews.views import Viewer, figure, remark
from .budget import Budget
from .setting import is_photo

_SIDE, _ROWS = 240, 8
_SHARE = 0.45  # Of the budget. The rest is for the gallery.
_LARGEST_LOADED = 40 << 20


class Samples:
    """A `Sampler`. `figures` has each stage's sample."""

    def __init__(self, plan: Plan, previews: Sequence[Preview], budget: Budget) -> None:
        self.figures: dict[Stage, Html] = {}
        self._previews = previews
        self._budget = budget
        self.wanted = {stage for stage in plan.stages if isinstance(stage.operation, Call | Source)}

    def take(self, task: Task) -> None:
        if self._budget.left(_SHARE) <= 0:
            return
        self.wanted.discard(task.stage)
        with self._budget.spending(), suppress(OSError, SightgraphError):
            self.figures[task.stage] = self._figures(task)

    def _figures(self, task: Task) -> Html:
        def photos() -> Iterator[Photo]:
            for source in task.inputs:
                if is_photo(source.stage) and hasattr(pixels := _at_hand(source.value), "shape"):
                    yield photo_of(pixels, _SIDE)

        viewer = Viewer(_SIDE, _ROWS, self._previews, photos)
        key, value = key_at(task.stage.axes, task.at), _at_hand(task.value)
        if isinstance(value, dict) and returns_many(task.stage):
            parts = {f"{key}/{name}".lstrip("/"): part for name, part in list(value.items())[:2]}
        elif isinstance(value, tuple) and (names := _output_names(task.stage)):
            parts = {f"{name} {key}": part for name, part in zip(names, value, strict=True)}
        else:
            parts = {key: value}
        return joined(
            figure(title, remark("Too large to sample") if is_held(part := _at_hand(held)) else viewer.view(part))
            for title, held in parts.items()
        )


def _at_hand(value: Any) -> Any:
    """The value itself, unless it is too large to fetch from disk."""
    if isinstance(value, Spilled) and value.size > _LARGEST_LOADED:
        return value
    return loaded(value)


def _output_names(stage: Stage) -> Sequence[str]:
    return list(stage.operation.spec.outputs) if isinstance(stage.operation, Call) else ()
