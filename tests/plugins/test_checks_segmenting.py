import pytest

from support.checked import SEGMENTING, assert_all_nodes_pass


@pytest.mark.parametrize("graph", SEGMENTING)
def test_every_node_of_the_graph_passes_the_checks(graph):
    assert_all_nodes_pass(graph)
