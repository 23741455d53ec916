"""Every hook that a plugin can implement. Mark an implementation with `@sightgraph.hookimpl`.

An implementation names only the arguments that it wants. A module needs no hook to offer its `@node`
functions.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from .._errors import Failure
    from .._events import Item, Progress, Summary
    from .._execution.executor import Executor
    from .._formats.format import Format
    from .._previews.preview import Preview

PROJECT = "sightgraph"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


class Supplying:
    """Asked of a plugin when it is loaded, which is when a graph first names it."""

    @hookspec
    def sightgraph_nodes(self) -> Mapping[str, Callable[..., Any]] | None:
        """More nodes, by name, for those that are made at run time."""

    @hookspec
    def sightgraph_formats(self) -> "Iterable[Format] | None":
        """File formats, for the graphs that use one of this plugin's nodes or types."""

    @hookspec
    def sightgraph_previews(self) -> "Iterable[Preview] | None":
        """How the report and notebooks show this plugin's types, for the graphs that use the plugin."""

    @hookspec
    def sightgraph_graphs(self) -> Mapping[str, Path] | None:
        """Graph files by name. Asked of plugins that a host registers; packages use `sightgraph.graphs`."""

    @hookspec(firstresult=True)
    def sightgraph_executor(self, address: str) -> "Executor | None":
        """An executor for a `scheduler` address, or None to pass. `name://...` asks the plugin `name`."""


class Observing:
    """Called on the thread that started the run. Packages use the entry points `sightgraph.observers`."""

    @hookspec
    def sightgraph_run_started(self, summary: "Summary") -> None:
        """Everything is checked, and no node has run yet."""

    @hookspec
    def sightgraph_progress(self, progress: "Progress") -> None:
        """About ten times a second, and once at the end."""

    @hookspec
    def sightgraph_failed(self, failure: "Failure") -> None:
        """A node raised, or a file could not be read or written."""

    @hookspec
    def sightgraph_item_finished(self, item: "Item") -> None:
        """An item's outputs are all made, or have failed."""

    @hookspec
    def sightgraph_run_finished(self, summary: "Summary") -> None:
        """The run is over, whether it finished or was stopped."""


def manager(*plugins: object) -> pluggy.PluginManager:
    """Raises if a plugin implements a hook that does not exist."""
    managed = pluggy.PluginManager(PROJECT)
    managed.add_hookspecs(Supplying)
    managed.add_hookspecs(Observing)
    for plugin in plugins:
        managed.register(plugin, str(id(plugin)))
    managed.check_pending()
    return managed


class Observers:
    """The observers of one run. With none there is no manager, which takes longer to make than a small run."""

    def __init__(self, observers: Sequence[object]) -> None:
        self._manager = manager(*observers) if observers else None

    def add(self, observer: object) -> None:
        self._manager = self._manager or manager()
        self._manager.register(observer)

    def tell(self, hook: str, **arguments: object) -> None:
        if self._manager:
            getattr(self._manager.hook, hook)(**arguments)
