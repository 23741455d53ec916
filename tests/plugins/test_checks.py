"""Every bundled node passes `sightgraph.testing`: within one of `GRAPHS`, or else on its own."""

import re
from pathlib import Path

import numpy as np
import pytest

import sightgraph_plugins
from sightgraph import Table, Work
from sightgraph._plugins.registry import Registry
from sightgraph.testing import check_graph, check_node
from sightgraph_plugins.evaluate import Drawings
from sightgraph_plugins.learn import Corpus, plsa
from support.checked import BLOCKS, GRAPHS, assert_all_nodes_pass, nodes_of

_REGISTRY = Registry()
BUNDLED = {
    f"{name}.{node}": function
    for name in _REGISTRY.plugin_names()
    if _REGISTRY.packages_of(name)[0].startswith("sightgraph ")
    for node, function in _REGISTRY.plugin(name).functions.items()
}
IN_GRAPHS = set().union(*map(nodes_of, GRAPHS))
ALONE = sorted(BUNDLED.keys() - IN_GRAPHS)

# What the samples cannot supply.
_CORPUS = Corpus.from_dense(np.arange(24).reshape(4, 6) % 5)
ARGUMENTS = {
    "boxes.from_table": {"table": Table({"x0": [1], "y0": [2], "x1": [5], "y1": [7]})},
    "image.morphology": {"operation": "open"},
    "image.resize_map": {"longest": 40},
    "learn.topic_mixtures": {"corpus": _CORPUS, "topics": plsa(_CORPUS, np.random.default_rng(0), Work(), topics=2)},
    "tables.filter": {"column": "x", "min": 30},
    "tables.histogram": {"column": "x"},
    "tables.join": {"on": ["label"]},
    "tables.sort": {"by": ["x"]},
}


@pytest.mark.parametrize("graph", BLOCKS)
def test_every_node_of_the_graph_passes_the_checks(graph):
    assert_all_nodes_pass(graph)


@pytest.mark.parametrize("name", ALONE)
def test_every_other_node_passes_the_checks(name):
    check_node(BUNDLED[name], ARGUMENTS.get(name))


@pytest.mark.parametrize("shape", [(1, 2), (2, 3), (83, 2), (37, 53)], ids=str)
def test_drawings_of_odd_sizes_are_scored(shape):
    """The checks cannot resize a plugin's own type when it is an input of the graph."""
    lines = np.eye(*shape)
    truth = Drawings(np.ones((1, *shape), np.int32), lines[None] > 0)
    check_graph("evaluate-segments-bsds", truth={"a": truth}, boundaries={"a": lines}, skip="sizes")


def test_no_node_in_the_source_is_left_out():
    root = Path(sightgraph_plugins.__file__).parent
    written = {
        f"{path.relative_to(root).parts[0]}.{name}"
        for path in root.rglob("*.py")
        for name in re.findall(r"^@node\b.*?^def (\w+)", path.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    }
    assert written == IN_GRAPHS | set(ALONE)
