"""The graph of photos that resemble each other."""

import io
import re
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Table, loading, node

from .similarity import Similarity

if TYPE_CHECKING:
    import networkx

_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True, eq=False)
class PhotoGraph:
    """Undirected links between photos, as E×2 places in `keys`, and the similarity of each."""

    keys: tuple[str, ...]
    links: NDArray[np.intp]
    weights: NDArray[np.float32]

    def to_networkx(self) -> "networkx.Graph":
        """Nodes are keys, and each edge has a `weight`."""
        with loading():
            import networkx

        graph = networkx.Graph()
        graph.add_nodes_from(self.keys)
        for (first, second), weight in zip(self.links.tolist(), self.weights.tolist(), strict=True):
            graph.add_edge(self.keys[first], self.keys[second], weight=round(weight, 3))
        return graph


@node
def link_photos(
    similarity: Similarity, tour: Table | None = None, *, neighbors: Annotated[int, Field(ge=1)] = 6
) -> PhotoGraph:
    """Links each two photos that are among each other's best, and each photo to its very best.

    Parameters
    ----------
    tour
        Its steps are linked too, so that every photo can be reached from every other.
    neighbors
        How many of a photo's best are considered.
    """
    affinity, photos = similarity.affinity(), np.arange(len(similarity.keys))
    np.fill_diagonal(affinity, -np.inf)
    best = np.array([np.argsort(-row, kind="stable")[:neighbors].copy() for row in affinity])
    linked = np.zeros(affinity.shape, bool)
    linked[photos[:, None], best] = True
    linked &= linked.T
    linked[photos, best[:, 0]] = True
    if tour is not None:
        numbers = {key: number for number, key in enumerate(similarity.keys)}
        for first, second in pairwise(tour["key"]):
            linked[numbers[first], numbers[second]] = True
    links = np.argwhere(np.triu(linked | linked.T, 1))
    return PhotoGraph(similarity.keys, links, affinity[links[:, 0], links[:, 1]])


def write_graphml(graph: PhotoGraph) -> bytes:
    """A character that XML cannot hold is written as its Python escape."""
    with loading():
        import networkx

    named = networkx.relabel_nodes(graph.to_networkx(), lambda key: _NOT_XML.sub(lambda c: ascii(c[0])[1:-1], key))
    file = io.BytesIO()
    networkx.write_graphml_xml(named, file)
    return file.getvalue()
