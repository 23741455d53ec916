"""Checks for plugin authors. They raise AssertionError, so they work under any test runner.

`repeatable`  the same arguments give the same bytes, in whatever order `Work` runs its items
`inputs`      the node leaves its arguments as they were
`cache`       the result can be stored, and comes back the same
`sizes`       images of odd sizes give a result, or a ValueError of the node's own
"""

from ._graphs import check_graph
from ._nodes import check_node
from ._samples import sample_image

__all__ = ["check_graph", "check_node", "sample_image"]
