"""What a run gives its caller, such that a notebook shows it as pictures."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from .._cache.memory import Memory
from .._events import Item
from .._inputs.binding import Bindings
from .._inputs.supply import File
from .._plan.stages import Plan, Stage
from .._previews.preview import Preview

if TYPE_CHECKING:
    from .keeper import Keeper
    from .setting import Setting


class Presenter:
    """Outside a notebook, it does no work until it is asked."""

    def __init__(self, plan: Plan, bindings: Bindings, previews: Sequence[Preview]) -> None:
        self._plan = plan
        self._previews = previews
        self._keys = bindings.keys
        self._setting: Setting | None = None
        self._in_notebook = "IPython" in sys.modules
        # Outside a notebook, results must not keep the caller's arrays alive.
        self._supplies = {
            step: supply
            for step, supply in bindings.supplies.items()
            if self._in_notebook or isinstance(next(iter(supply.entries.values()), None), File)
        }

    def keeper(self, memory: Memory | None, seed: int) -> "Keeper | None":
        """In a notebook, what keeps small copies of the images that results are found in."""
        if not self._in_notebook:
            return None
        from .setting import Setting

        self._setting = Setting(self._plan, self._supplies, self._keys, self._previews, memory, seed)
        self._setting.watch_outputs(in_files=False)
        return self._setting.keeper

    def html(self, item: Item) -> str:
        from .._previews.markup import tag
        from .._previews.notebook import cell, figures
        from .._previews.views import NOTEBOOK, Viewer
        from .setting import Setting

        setting = self._setting or Setting(self._plan, self._supplies, self._keys, self._previews)

        def viewer(stage: Stage, key: str) -> Viewer:
            return replace(setting.viewer(stage, setting.place(stage.axes, key), NOTEBOOK), sorts=False)

        def shown(name: str, value: Any) -> str:
            if name not in setting.stages:  # The caller added it.
                return figures(str(name), value)
            return figures(name, value, item.key, partial(viewer, setting.stages[name]))

        return cell(
            tag("p", tag("b", item.key)) if item.key else None,
            (tag("p.failure", str(failure)) for failure in item.failures[:10]),
            tag("div.figures", (shown(name, value) for name, value in item.outputs.items())),
        )


class Results(dict[str, Any]):
    """Outputs by name. A pickle of it is a plain dict."""

    def __init__(self, outputs: Iterable[tuple[str, Any]] = (), presenter: Presenter | None = None) -> None:
        super().__init__(outputs)
        self._presenter = presenter

    def _repr_html_(self) -> str | None:
        return self._presenter.html(Item("", self)) if self._presenter else None

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)
