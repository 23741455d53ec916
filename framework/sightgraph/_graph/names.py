"""What the name after `use:` stands for, and what was probably meant if it stands for nothing."""

from pathlib import Path

from .._errors import PluginError, Position, listing, nearest, suggestion
from .._nodes.spec import NodeSpec
from .._plugins.registry import Plugin, Registry
from .._syntax.document import is_path
from .._syntax.tree import refuse


def is_node_name(name: str) -> bool:
    return "." in name and not is_path(name)


def find_plugin(registry: Registry, name: str, position: Position | None, member: str = "") -> Plugin:
    try:
        plugin = registry.plugin(name)
    except PluginError as error:
        refuse(
            "plugin",
            str(error),
            position,
            "repair or remove that package; `sightgraph list plugins` shows all",
        )
    if plugin is None:
        match = nearest(name, registry.plugin_names())
        help = f"did you mean `{match}{member}`?" if match else "install it; `sightgraph list plugins` shows all"
        refuse("unknown-plugin", f"there is no plugin `{name}`", position, help)
    return plugin


def find_node(registry: Registry, name: str, position: Position | None) -> NodeSpec:
    owner, _, member = name.partition(".")
    plugin = find_plugin(registry, owner, position, f".{member}")
    if member not in plugin.functions:
        help = suggestion(member, plugin.functions, f"{owner}.")
        refuse("unknown-node", f"there is no node `{name}`", position, help)
    try:
        return plugin.node(member)
    except PluginError as error:
        refuse("plugin", str(error), position, f"repair the node in {plugin.package}")


def find_graph(registry: Registry, name: str, position: Position | None) -> Path:
    """`owner:name` picks among graphs of one name."""
    graphs = registry.graphs()
    owner, _, bare = name.rpartition(":")
    files = {key: path for key, path in graphs.get(bare, {}).items() if owner in ("", key)}
    if len(files) > 1:
        help = f"write one of {listing(f'{key}:{bare}' for key in sorted(files))}"
        refuse("ambiguous", f"several packages offer a graph `{name}`", position, help)
    if not files:
        nodes = [f"{plugin.name}.{name}" for plugin in registry.loaded() if name in plugin.functions]
        match = next(iter(nodes), None) or nearest(bare, graphs)
        help = "a node is written `plugin.node` and a file `./name.yaml`; `sightgraph list` shows what is installed"
        refuse(
            "unknown-graph",
            f"there is no graph or node `{name}`",
            position,
            f"did you mean `{match}`?" if match else help,
        )
    return next(iter(files.values()))
