"""The kernels of the five systems that a library could stand in for."""

from functools import partial

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, maximum_bipartite_matching
from scipy.spatial import KDTree
from scipy.stats import rankdata

from sightgraph_plugins import features
from sightgraph_plugins.discovery.tallies import tally
from sightgraph_plugins.evaluate.matching import matched_pixels
from sightgraph_plugins.exemplar.exploration.touring import shortest_walk
from sightgraph_plugins.exemplar.rephotography.patches import describe_patches, mutual_matches
from sightgraph_plugins.exemplar.search.scanning import correlate
from sightgraph_plugins.scenes.merging import components
from sightgraph_plugins.scenes.patchwork import summed
from sightgraph_plugins.scenes.stacks import unit_ranks

from .entries import Entry, Race, Size, labels, photo


def window_scores(size: Size) -> Race:
    grid = features.hog_cells(photo(size))
    weights = np.random.default_rng(0).normal(size=(2, 10, 10, 31)).astype(np.float32)

    def with_blas() -> np.ndarray:
        """Each row of a window meets each row of the templates once, and the rows are then added up."""
        strips = sliding_window_view(grid.reshape(len(grid), -1), 310, axis=1)[:, ::31]
        products = (weights.reshape(20, 310) @ strips.reshape(-1, 310).T).reshape(2, 10, len(grid), -1)
        return sum(products[:, row, row : row + len(grid) - 9] for row in range(10))

    def opencv() -> list:
        planes = cv2.split(grid)
        return [sum(cv2.filter2D(planes[c], -1, template[..., c]) for c in range(31)) for template in weights]

    ours = partial(correlate, grid, weights.reshape(2, -1), 10, 10)
    return Race(f"HOG of {size}, 2 templates", ours, {"numpy": with_blas, "OpenCV": opencv})


def patch_matches(size: Size) -> Race:
    cells = features.hog_cells(photo(size))
    first, second = (describe_patches(grid, features.hog_kind(), 5) for grid in (cells[:30, :40], cells))

    def with_blas() -> tuple:
        ours, theirs = (
            sliding_window_view(side.cells, (5, 5), (0, 1)).reshape(side.gains.size, -1) * side.gains.reshape(-1, 1)
            for side in (first, second)
        )
        scores = ours @ theirs.T
        return scores.argmax(axis=1), scores.max(axis=0)

    return Race(f"HOG of {size}", partial(mutual_matches, first, second), {"numpy": with_blas})


def walk(size: Size) -> Race:
    import networkx

    points = np.random.default_rng(0).random((round(300 * size.factor**0.5), 8), np.float32)
    costs = np.linalg.norm(points[:, None] - points, axis=2)

    def greedy() -> list:
        return networkx.approximation.greedy_tsp(networkx.from_numpy_array(costs))[:-1]

    def length(order: list) -> float:
        return float(costs[order[:-1], order[1:]].sum())

    return Race(f"{len(points)} photos", partial(shortest_walk, costs), {"networkx": greedy}, length)


def boundary_pairs(size: Size) -> Race:
    found, drawn = (cv2.Canny(cv2.GaussianBlur(photo(size), (0, 0), sigma), 40, 120) > 0 for sigma in (1.5, 2.5))

    def with_scipy() -> np.ndarray:
        ours, theirs = KDTree(np.argwhere(found)), KDTree(np.argwhere(drawn))
        return maximum_bipartite_matching(theirs.sparse_distance_matrix(ours, 4.5, output_type="coo_matrix").tocsr())

    return Race(str(size), partial(matched_pixels, found, drawn[None], 4.5), {"scipy": with_scipy})


def word_counts(size: Size) -> Race:
    regions, words = labels(size), features.color_words(photo(size))

    def with_numpy() -> np.ndarray:
        spread = cv2.resize(words.labels, size.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        return np.bincount((regions * words.size + spread).ravel(), minlength=(regions.max() + 1) * words.size)

    return Race(str(size), partial(tally, regions, words), {"numpy": with_numpy})


def connected_sets(size: Size) -> Race:
    count = size.of(1000)
    pairs = np.random.default_rng(0).integers(count, size=(count // 2, 2), dtype=np.int32)

    def with_scipy() -> tuple:
        return connected_components(csr_array((np.ones(len(pairs)), pairs.T), (count, count)), directed=False)

    return Race(f"{count:,} regions", partial(components, count, pairs), {"scipy": with_scipy})


def group_sums(size: Size) -> Race:
    count, random = size.of(1000), np.random.default_rng(0)
    values, groups = random.random((count, 200), np.float32), random.integers(count // 2, size=count)

    def with_scipy() -> np.ndarray:
        return csr_array((np.ones(count, np.float32), groups, np.arange(count + 1))).T @ values

    return Race(f"{count:,}×200", partial(summed, values, groups), {"scipy": with_scipy})


def ranks(size: Size) -> Race:
    values = np.random.default_rng(0).random((size.of(1000), 200), np.float32)
    return Race(f"{len(values):,}×200", partial(unit_ranks, values), {"scipy": partial(rankdata, values, axis=1)})


ENTRIES = [
    Entry("exemplar: `correlate`", window_scores),
    Entry("exemplar: `mutual_matches`", patch_matches),
    Entry("exemplar: `shortest_walk`", walk, slow=True),
    Entry("evaluate: `matched_pixels`", boundary_pairs),
    Entry("discovery: `tally`", word_counts),
    Entry("scenes: `components`", connected_sets),
    Entry("scenes: `summed`", group_sums),
    Entry("scenes: `unit_ranks`", ranks),
]
