import pytest

from support.checked import SEARCHING, assert_all_nodes_pass


@pytest.mark.parametrize("graph", SEARCHING)
def test_every_node_of_the_graph_passes_the_checks(graph):
    assert_all_nodes_pass(graph)
