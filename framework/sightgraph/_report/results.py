"""What a run gives its caller, such that a notebook shows it as pictures."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

from .._events import Item
from .._inputs.binding import Bindings
from .._inputs.supply import File
from .._plan.stages import Plan
from .._previews.preview import Preview


class Presenter:
    """Does no work until a notebook asks."""

    def __init__(self, plan: Plan, bindings: Bindings, previews: Sequence[Preview]) -> None:
        self._plan = plan
        self._previews = previews
        # Outside a notebook, results must not keep the caller's arrays alive.
        self._supplies = {
            step: supply
            for step, supply in bindings.supplies.items()
            if "IPython" in sys.modules or isinstance(next(iter(supply.entries.values()), None), File)
        }

    def html(self, item: Item) -> str:
        from .._previews.markup import tag
        from .._previews.notebook import cell, figures
        from .setting import Setting

        setting = Setting(self._plan, self._supplies, self._previews)

        def shown(name: str, value: Any) -> str:
            if name not in setting.stages:  # The caller added it.
                return figures(str(name), value)
            return figures(name, value, item.key, lambda key: setting.viewer(name, key, side=400, rows=20))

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
