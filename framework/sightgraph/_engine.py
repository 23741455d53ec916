"""The object that programs embed. The command line goes through it too."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from ._cache.disk import DEFAULT_SIZE, DiskCache, default_folder
from ._errors import PluginError, Position
from ._execution.cores import Cores, available_cores
from ._graph.names import find_graph
from ._loaded import Graph
from ._plugins.registry import Registry
from ._resources import Resources
from ._syntax.document import Document, Documents
from ._syntax.tree import from_python

DEFAULT_MEMORY = 512 << 20

Function = TypeVar("Function", bound=Callable[..., Any])


class Engine:
    """Loads graphs and runs them. Any number of threads may use one engine at once.

    Parameters
    ----------
    workers : the number of busy cores, over all of this engine's runs. The default is all of them.
    cache : a folder for the cache, or True for the user's own. The default is no cache.
    cache_size : its limit in bytes.
    scheduler : the address of a Dask scheduler, `local` for a Dask cluster on this machine, `processes` to fork
        workers where that is safe and quicker, or `threads`, the default.
    memory : bytes that each run may use for values that it needs again. Beyond that they spill to disk.
    scratch : where they spill. The default is the output folder if there is one, else the temporary folder.
    """

    def __init__(
        self,
        workers: int | None = None,
        *,
        cache: str | os.PathLike[str] | bool | None = None,
        cache_size: int = DEFAULT_SIZE,
        scheduler: str | None = None,
        memory: int = DEFAULT_MEMORY,
        scratch: str | os.PathLike[str] | None = None,
    ) -> None:
        if workers is not None and workers < 1:
            raise ValueError(f"`workers` must be at least 1, but is {workers}")
        self._registry = Registry()
        self._resources = Resources(
            self._registry,
            Cores(workers or available_cores()),
            memory,
            Path(scratch) if scratch else None,
            DiskCache(default_folder() if cache is True else Path(cache), cache_size) if cache else None,
            None if scheduler in ("threads", "processes") else scheduler,
            scheduler == "processes",
        )

    def load(
        self, graph: str | os.PathLike[str] | Mapping[str, Any], overrides: Mapping[str, Any] | None = None
    ) -> Graph:
        """Check a graph, given by its name, by its path or as a dict. Raises GraphError with every fault.

        `overrides` are those of a graph's `set:` section, such as `{"color.space": "hsv"}`.
        """
        documents = Documents(partial(find_graph, self._registry))
        if isinstance(graph, Mapping):
            document = documents.parse(from_python(dict(graph), Position("<dict>"), references=True), Document("graph"))
        else:
            document = documents.read(documents.file_of(graph))
        return Graph(document, documents, self._resources, overrides or {})

    def register(self, function: Function, name: str | None = None) -> Function:
        """Offer a function as a node of this engine: `host.its_name`, or `name` as `plugin.node`."""
        plugin, _, own = (name or getattr(function, "__name__", "")).rpartition(".")
        if not own.isidentifier():
            raise PluginError(f"`{own}` cannot be a node's name: give `name` as `plugin.node`")
        self._registry.host(plugin or "host").add(own, function)
        return function

    def register_plugin(self, plugin: object, name: str) -> None:
        """Offer the `@node` functions and the hooks of a module or an object, as an entry point would."""
        self._registry.host(name, plugin)

    def close(self) -> None:
        """Cancel this engine's runs, and let go of its cluster."""
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
