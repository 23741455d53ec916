"""`sightgraph list`."""

import inspect
import shutil
import sys
from collections.abc import Iterable, Iterator

from .._errors import GraphError, PluginError
from .._plugins.registry import Plugin
from .library import Library
from .wording import Row, aligned, first_line

KINDS = ("nodes", "graphs", "plugins")

_MORE = "`sightgraph list WORD` searches these, and `sightgraph describe NAME` shows one."


def listed(words: list[str]) -> str:
    """`words` may start with a kind. A row must hold all the others, and a plugin's name keeps just its nodes."""
    kinds = words[:1] if words and words[0] in KINDS else KINDS
    sought = [word.lower() for word in words[len(kinds) == 1 :]]
    library = Library()
    named = [name for name in library.registry.plugin_names() if name.lower() in sought]

    def table(rows: Iterable[Row]) -> str:
        return _fitted(aligned([row for row in rows if all(word in " ".join(row).lower() for word in sought)]))

    sections = {}
    if "nodes" in kinds and words:
        tables = (table(rows) for rows in _nodes(library, named))
        sections["Nodes"] = "\n\n".join(filter(None, tables))
    elif "nodes" in kinds:
        sections["Nodes"] = _in_columns(list(_nodes(library, named)))
    if "graphs" in kinds:
        sections["Graphs"] = table(_graphs(library))
    if "plugins" in kinds:
        sections["Plugins"] = table(_plugins(library, named))
    found = [f"{title}:\n{text}" for title, text in sections.items() if text]
    return "\n\n".join(found if words else [*found, _MORE]) or f"Nothing installed matches `{' '.join(words)}`."


def _fitted(text: str) -> str:
    """On a terminal, a row that would wrap is cut short. Causes of faults stay whole."""
    if not sys.stdout.isatty():
        return text
    width = shutil.get_terminal_size().columns
    lines = text.splitlines()
    return "\n".join(line if len(line) <= width or "broken: " in line else line[: width - 1] + "…" for line in lines)


def _in_columns(plugins: list[list[Row]]) -> str:
    """The names alone, with each plugin on lines of its own."""
    longest = max((len(name) for rows in plugins for name, _ in rows), default=0)
    across = max(1, shutil.get_terminal_size((120, 24)).columns // (longest + 2))
    lines = []
    for rows in plugins:
        names = [f"{name}  {text}" if name.endswith("*") else name.ljust(longest) for name, text in rows]
        lines += ["  " + "  ".join(names[at : at + across]).rstrip() for at in range(0, len(names), across)]
    return "\n".join(lines)


def _nodes(library: Library, named: list[str]) -> Iterator[list[Row]]:
    """Each plugin's rows."""
    for name, plugin in library.plugins(named):
        if isinstance(plugin, PluginError):
            yield [(f"{name}.*", f"broken: {plugin}")]
        else:
            yield [(f"{name}.{node}", first_line(inspect.getdoc(f))) for node, f in plugin.functions.items()]


def _plugins(library: Library, named: list[str]) -> Iterator[Row]:
    for name, plugin in library.plugins(named):
        yield name, ", ".join(library.registry.packages_of(name)), " ".join(_state(plugin).split())


def _state(plugin: Plugin | PluginError) -> str:
    if isinstance(plugin, PluginError):
        return f"broken: {plugin}"
    try:
        return f"nodes: {len([plugin.node(name) for name in plugin.functions])}"
    except PluginError as error:
        return f"partly broken: {error}"


def _graphs(library: Library) -> Iterator[Row]:
    for name in library.graph_names():
        try:
            yield name, first_line(library.documents.read(library.documents.find(name, None)).description)
        except GraphError as error:
            yield name, f"broken: {error.faults[0].message}"
