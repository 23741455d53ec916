"""The installed nodes and graphs, for the commands that tell of them and run nothing."""

from collections.abc import Iterator
from functools import partial

from .._errors import PluginError
from .._graph.builder import check
from .._graph.model import CheckedGraph
from .._graph.names import find_graph, find_node, is_node_name
from .._nodes.spec import NodeSpec
from .._plugins.registry import Plugin, Registry
from .._syntax.document import Document, Documents
from .._syntax.tree import Fields, Tree, reference, text_of


class Library:
    def __init__(self) -> None:
        self.registry = Registry()
        self.documents = Documents(partial(find_graph, self.registry))

    def plugins(self, names: list[str] | None = None) -> Iterator[tuple[str, Plugin | PluginError]]:
        for name in names or self.registry.plugin_names():
            try:
                if plugin := self.registry.plugin(name):
                    yield name, plugin
            except PluginError as error:
                yield name, error

    def graph_names(self) -> list[str]:
        """With their owners, where packages share a name."""
        graphs = sorted(self.registry.graphs().items())
        return [name if len(files) == 1 else f"{owner}:{name}" for name, files in graphs for owner in sorted(files)]

    def node(self, name: str) -> NodeSpec:
        return find_node(self.registry, name, None)

    def document(self, graph: str) -> Document:
        return self.documents.read(self.documents.file_of(graph))

    def checked(self, graph: str) -> CheckedGraph:
        return check(self.document(graph), self.documents, self.registry, {}, provided=None)

    def used_by(self, document: Document, name: str) -> NodeSpec | Document | None:
        """What a graph's node, or its input of type Node, stands for unless a caller says otherwise."""
        tree = _use_of(document, name)
        if (chooser := reference(tree)) is not None:
            tree = _use_of(document, chooser)
        if tree is None or reference(tree) or not (used := text_of(tree)):
            return None
        return self.node(used) if is_node_name(used) else self.documents.read(self.documents.find(used, tree.position))


def _use_of(document: Document, name: str) -> Tree | None:
    if setting := document.settings.get(f"{name}.use"):
        return setting.value
    if name in document.nodes:
        return document.nodes[name].get("use")
    if name not in document.inputs or text_of(document.inputs[name].get("type")) != "Node":
        return None
    tree = document.settings[name].value if name in document.settings else document.inputs[name].get("default")
    return tree.values.get("use") if isinstance(tree, Fields) else tree
