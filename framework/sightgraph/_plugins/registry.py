"""The plugins and graphs that one engine can name.

Entry points are walked here, because pluggy's own loader imports them all and skips duplicates in silence.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pluggy

from .._errors import PluginError, listing
from .._formats.format import Format
from .._nodes.decorator import is_node
from .._nodes.spec import NodeSpec
from .._previews.preview import Preview
from . import hooks

HOST = "the host program"


@dataclass
class Plugin:
    name: str
    package: str
    namespace: object
    functions: dict[str, Callable[..., Any]] = field(default_factory=dict)
    formats: list[Format] = field(default_factory=list)
    previews: list[Preview] = field(default_factory=list)
    graphs: Mapping[str, Path] = field(default_factory=dict)
    hooks: pluggy.PluginManager = field(default_factory=hooks.manager)
    _specs: dict[str, NodeSpec] = field(default_factory=dict)

    def node(self, name: str) -> NodeSpec:
        """Read on first use, so that a faulty node blocks only the graphs that use it."""
        if name not in self._specs:
            self._specs[name] = NodeSpec(f"{self.name}.{name}", self.functions[name], self.package == HOST)
        return self._specs[name]

    def add(self, name: str, function: Callable[..., Any]) -> None:
        self._specs[name] = NodeSpec(f"{self.name}.{name}", function, hosted=True)
        self.functions[name] = function


class Registry:
    def __init__(self) -> None:
        self._loaded: dict[str, Plugin] = {}
        self._hosted: dict[str, Plugin] = {}
        self._lock = threading.RLock()

    def plugin_names(self) -> list[str]:
        return sorted({*self._offers, *self._hosted})

    def packages_of(self, name: str) -> list[str]:
        return [HOST] if name in self._hosted else sorted(map(_package, self._offers.get(name, [])))

    def loaded(self) -> list[Plugin]:
        return [*self._loaded.values(), *self._hosted.values()]

    def hosted(self) -> list[Plugin]:
        return list(self._hosted.values())

    def plugin(self, name: str) -> Plugin | None:
        """Imports the plugin. None if there is none of that name; PluginError if it cannot be used."""
        with self._lock:
            if name in self._hosted or name not in self._offers:
                return self._hosted.get(name)
            if name not in self._loaded:
                offer, *rivals = self._offers[name]
                if rivals:
                    packages = listing(self.packages_of(name))
                    raise PluginError(f"the packages {packages} both claim the plugin name `{name}`")
                self._loaded[name] = _inspected(Plugin(name, _package(offer), _imported(offer)))
            return self._loaded[name]

    def host(self, name: str, namespace: object = None) -> Plugin:
        """The host program's plugin of this name, made if need be."""
        with self._lock:
            if name in self._offers:
                raise PluginError(f"the plugin name `{name}` belongs to {listing(self.packages_of(name))}")
            if not name.isidentifier():
                raise PluginError(f"`{name}` cannot be a plugin's name: use letters, digits and `_`")
            if namespace is not None:
                self._hosted[name] = _inspected(Plugin(name, HOST, namespace))
            return self._hosted.setdefault(name, Plugin(name, HOST, None))

    def graphs(self) -> dict[str, dict[str, Path]]:
        """For each graph name, its file under each entry point or hosted plugin that offers one."""
        found = defaultdict(dict, {name: dict(files) for name, files in self._packaged_graphs.items()})
        for plugin in self.hosted():
            for name, path in plugin.graphs.items():
                found[name][plugin.name] = Path(path)
        return dict(found)

    @cached_property
    def observers(self) -> tuple[list[object], list[PluginError]]:
        """The installed observers, and why any could not be loaded."""
        working, broken = [], []
        for offer in sorted(entry_points(group="sightgraph.observers"), key=lambda o: o.value):
            try:
                working.append(_imported(offer))
            except PluginError as error:
                broken.append(error)
        return working, broken

    @cached_property
    def _offers(self) -> dict[str, list[EntryPoint]]:
        offers = defaultdict(list)
        for offer in entry_points(group=hooks.PROJECT):
            offers[offer.name].append(offer)
        return dict(offers)

    @cached_property
    def _packaged_graphs(self) -> dict[str, dict[str, Path]]:
        found: dict[str, dict[str, Path]] = defaultdict(dict)
        for offer in entry_points(group="sightgraph.graphs"):
            top, *below = offer.value.partition(":")[0].strip().split(".")  # `offer.module` raises if it is malformed.
            # Of the top package alone, because finding a subpackage imports its parent.
            spec = find_spec(top) if top.isidentifier() else None
            for folder in (spec and spec.submodule_search_locations) or []:
                for path in sorted(Path(folder, *below).glob("*.y*ml")):
                    clashes = offer.name in found[path.stem]
                    found[path.stem][_package(offer).split()[0] if clashes else offer.name] = path
        return found


def _package(offer: EntryPoint) -> str:
    return f"{offer.dist.name} {offer.dist.version}" if offer.dist else offer.module


def _imported(offer: EntryPoint) -> object:
    try:
        return offer.load()
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and error.name:
            cause = f"it needs the package `{error.name}`, which is not installed"
        else:
            cause = f"{type(error).__name__}: {error}"
        raise PluginError(f"plugin `{offer.name}` of {_package(offer)} cannot be loaded: {cause}") from error


def _inspected(plugin: Plugin) -> Plugin:
    try:
        for name in dir(plugin.namespace):
            if not name.startswith("_") and is_node(function := getattr(plugin.namespace, name)):
                plugin.functions[name] = function
        plugin.hooks.register(plugin.namespace)
        plugin.hooks.check_pending()
        for functions in plugin.hooks.hook.sightgraph_nodes():
            plugin.functions.update(functions)
        plugin.formats = [format for formats in plugin.hooks.hook.sightgraph_formats() for format in formats]
        plugin.previews = [preview for previews in plugin.hooks.hook.sightgraph_previews() for preview in previews]
        plugin.graphs = next(iter(plugin.hooks.hook.sightgraph_graphs()), {})
    except Exception as error:
        raise PluginError(f"plugin `{plugin.name}` of {plugin.package} cannot be loaded: {error}") from error
    return plugin
