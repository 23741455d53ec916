import numpy as np
import pytest
from scipy import ndimage, stats
from skimage.measure import label as connected
from sklearn.decomposition import PCA

import sightgraph
from sightgraph import Table
from sightgraph_plugins import scenes
from sightgraph_plugins.features import FeatureKind, Pyramid
from sightgraph_plugins.features.gist import scene_gist
from sightgraph_plugins.scenes.indexing import GRID
from sightgraph_plugins.scenes.merging import components
from sightgraph_plugins.scenes.patchwork import summed
from sightgraph_plugins.scenes.projection import fit_projection
from sightgraph_plugins.segment import Edges, local_edges, region_graph


def landscape(seed, shape=(96, 128), horizon=0.5):
    """A smooth sky over rough ground, whose colours have nothing to do with each other."""
    random = np.random.default_rng(seed)
    sky = random.uniform((90, 140, 200), (170, 200, 255))
    ground = random.uniform((40, 50, 20), (130, 120, 60)) + random.normal(0, random.uniform(4, 16), (*shape, 1))
    return np.where(np.arange(shape[0])[:, None, None] < horizon * shape[0], sky, ground).clip(0, 255).astype(np.uint8)


def described(image):
    return scenes.describe_scene(image, image, scene_gist(image), scenes.gist_cells(image))


@pytest.fixture(scope="module")
def photos():
    shapes = [(96, 128), (128, 96), (60, 300)]
    odd = {"dot": np.zeros((1, 1, 3), np.uint8), "flat": np.full((80, 90, 3), 99, np.uint8)}
    return {f"p{n:02}": landscape(n, shapes[n % 3]) for n in range(30)} | odd


@pytest.fixture(scope="module")
def index(photos):
    return scenes.build_index({key: described(image) for key, image in photos.items()})


@pytest.fixture(scope="module")
def graph():
    with sightgraph.Engine(workers=2) as engine:
        yield engine.load("scene-segment")


def test_ranks_give_spearmans_coefficient_with_ties(random):
    one, other = rows = random.integers(0, 12, (2, 60)).astype(np.float32)
    assert np.dot(*scenes.unit_ranks(rows)) == pytest.approx(stats.spearmanr(one, other).statistic, abs=1e-5)
    assert not scenes.unit_ranks(np.ones((1, 9), np.float32)).any()


def test_the_stack_is_the_nearest_gists_with_their_distance_in_each_cell(index):
    scene = described(landscape(99))
    stack = scenes.retrieve_stack(scene, index, size=20)
    assert stack.numbers.tolist() == np.abs(index.gists - scene.gist).sum(axis=1).argsort()[:20].tolist()
    gaps = np.abs(index.cells[stack.numbers].astype(int) - scene.cells).reshape(20, GRID**2, -1)
    for found, plain in zip(stack.volume, (gaps[..., :-3].sum(axis=2), gaps[..., -3:] @ [1, 3, 3]), strict=True):
        np.testing.assert_allclose(found, plain.T / plain.mean(), rtol=1e-4)


def test_a_small_collection_is_used_whole_but_for_the_query(index, photos):
    stack = scenes.retrieve_stack(described(photos["p03"].copy()), index, size=5000)
    assert {index.keys[number] for number in stack.numbers} == set(photos) - {"p03"}


def test_projected_cells_are_the_directions_of_half_whitened_principal_components(random):
    cells = (128 + random.normal(size=(600, 4)) * (8, 6, 4, 2) @ random.normal(size=(4, 70))).astype(np.uint8)
    library = PCA(3, svd_solver="full").fit(cells[::3])
    expected = library.transform(cells) / library.explained_variance_**0.25
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    found = (fit_projection([cells], 3)(cells) - 128.0) / 127
    np.testing.assert_allclose(found * np.sign(np.sum(found * expected, axis=0)), expected, atol=0.01)


@pytest.mark.parametrize("spread", [1, 200])
def test_wide_features_are_projected_and_choose_the_stack(random, spread):
    def wide(cells):
        image, shapes = landscape(0) + np.uint8(len(made)), np.array([[3, 5]], np.int32)
        features = Pyramid(FeatureKind("wide", 100, 16, 1 / 255), shapes, cells)
        made.append(scenes.describe_scene(image, image, scene_gist(image), features))
        return made[-1]

    made, grids = [], random.integers(0, spread, (12, 15, 100), np.uint8)
    index = scenes.build_index({str(number): wide(cells) for number, cells in enumerate(grids)}, channels=3)
    assert index.cells.shape == (12, GRID, GRID, 3 + 3)
    query = wide(grids[7])
    projected = scenes.project_scene(query, index)
    assert np.array_equal(projected.cells[..., :-3], index.cells[7, ..., :-3])
    assert scenes.retrieve_stack(projected, index).numbers[0] == (7 if spread > 1 else 0)
    with pytest.raises(ValueError, match="project_scene"):
        scenes.retrieve_stack(query, index)


def test_too_small_a_collection_is_refused(photos):
    few = {key: described(photos[key]) for key in list(photos)[:10]}
    with pytest.raises(ValueError, match="at least 10 photos besides the query, but has 9"):
        scenes.retrieve_stack(few["p00"], scenes.build_index(few))
    with pytest.raises(ValueError, match="at least 10 photos, but has 1"):
        scenes.build_index({"only": few["p00"]})


@pytest.mark.parametrize("angle", [0, np.pi / 4, np.pi / 2, 3 * np.pi / 4])
def test_contrast_is_high_only_along_the_line_between_two_independent_parts(angle):
    y, x = np.indices((GRID, GRID)).reshape(2, -1, 1) - (GRID - 1) / 2
    sides = np.random.default_rng(0).random((2, 400), np.float32)
    volume = np.where(y * np.cos(angle) > x * np.sin(angle), *sides)
    stack, blank = scenes.Stack(np.arange(400), np.stack([volume, volume])), np.zeros((48, 48), np.float32)
    along, across = (
        scenes.side_contrast(stack, Edges(strength=blank, soft=blank, orientation=blank + np.float32(turn % np.pi)))
        for turn in (angle, angle + np.pi / 2)
    )
    assert along[23:25, 23:25].mean() > 0.25
    assert across[23:25, 23:25].mean() < 0.05


def test_sums_and_components_match_plain_versions(random):
    values, groups, expected = random.random((50, 2, 3)), random.permutation(50) % 7, np.zeros((7, 2, 3))
    np.add.at(expected, groups, values)
    np.testing.assert_allclose(summed(values, groups), expected, rtol=1e-5)
    pairs, reach = random.integers(0, 20, (14, 2), np.int32), np.eye(20)
    reach[pairs[:, 0], pairs[:, 1]] = reach[pairs[:, 1], pairs[:, 0]] = 1
    parts = components(20, pairs)
    assert np.array_equal(parts[:, None] == parts, np.linalg.matrix_power(reach, 20) > 0)


def test_merged_regions_measure_as_the_larger_ones_do(index):
    image = landscape(50)
    scene, edges = described(image), local_edges(image)
    stack, (y, x) = scenes.retrieve_stack(scene, index), np.indices(image.shape[:2])
    fine, groups = y // 48 * 4 + x // 32, np.array([0, 0, 1, 1, 2, 2, 2, 2])
    before, after = (
        scenes.measure_regions(image, region_graph(labels), edges, edges.soft, scene, stack, index)
        for labels in (fine, groups[fine])
    )
    merged, _ = before.merged(groups)
    np.testing.assert_allclose(merged.distances, after.distances, rtol=1e-3)
    np.testing.assert_allclose(merged.looks, after.looks, rtol=1e-3, atol=1e-6)
    assert merged.borders[:, 0] == pytest.approx(after.borders[np.lexsort(after.pairs.T[::-1]), 0], rel=1e-4)


def test_the_mrf_smooths_over_weak_borders_and_has_an_outlier_state():
    regions = region_graph(np.arange(4, dtype=np.int32).repeat(4)[None].repeat(16, axis=0))
    hierarchy = scenes.Hierarchy(regions, np.array([0, 1, 1], np.float32))
    groups = scenes.Groups(regions.labels, np.array([[0.9, 0], [0.5, 0.6], [0, 0.9], [0.1, 0.1]], np.float32))
    assert scenes.label_regions(groups, hierarchy)[0, ::4].tolist() == [1, 1, 2, 0]
    assert scenes.label_regions(groups, hierarchy, smoothness=0)[0, ::4].tolist() == [1, 2, 2, 0]
    assert scenes.cut_segments(np.ones((16, 16), np.int32), hierarchy)[0, ::4].tolist() == [1, 1, 2, 3]


def test_matches_vote_for_classes_and_unlabelled_pixels_do_not():
    segments, sources = np.array([[1, 2]]), Table({"segment": [1, 1, 1, 2], "key": ["a", "b", "lacking", "a"]})
    labels = {"a": np.zeros((4, 4), np.int32), "b": np.array([[7, 7, 9, 9]], np.int32)}
    assert scenes.transfer_labels(segments, sources, labels).tolist() == [[7, 0]]
    with pytest.raises(ValueError, match="no match has a label map"):
        scenes.transfer_labels(segments, sources, {"other": labels["b"]})


def test_the_graph_finds_the_horizon_and_labels_do_not_change_it(graph, photos):
    query = landscape(77, (300, 400))
    halves = np.array([[3], [5]], np.int32)
    plain = graph.run(query=query, collection=photos)
    found = graph.run(query=query, collection=photos, labels=dict.fromkeys(photos, halves))
    segments = found["segments"]
    assert np.array_equal(segments, plain["segments"])
    assert "classes" not in plain
    assert np.mean(found["classes"] == halves.repeat(150, axis=0)) > 0.95
    assert np.mean(segments == segments[[20, 280], 200, None].repeat(150, axis=0)) > 0.9
    assert connected(segments).max() == segments.max()
    assert abs(found["boundaries"].sum(axis=1).argmax() - 150) <= 3
    assert set(found["sources"]["segment"]) == set(np.unique(segments))
    assert (np.diff(found["sources"]["distance"].reshape(-1, 10)) >= 0).all()
    assert np.abs(ndimage.uniform_filter(found["composite"] - query.astype(float), (9, 9, 1))).mean() < 30


def test_a_saved_index_needs_no_collection(graph, photos, tmp_path):
    graph.run(collection=photos, only="index", output=tmp_path)
    saved = graph.run(query=photos["p04"], index=tmp_path / "index.npz")
    assert np.array_equal(saved["composite"], graph.run(query=photos["p04"], collection=photos)["composite"])
    assert "p04" not in saved["sources"]["key"]


def test_features_can_be_swapped_but_must_match_the_index(graph, photos, index):
    found = graph.run(query=landscape(77), collection=photos, features="features.hog_pyramid")
    assert found["segments"][5, 5] != found["segments"][-5, -5]
    with pytest.raises(sightgraph.SightgraphError, match="give both the same `features`"):
        graph.run(query=landscape(77), index=index, features="features.hog_pyramid")


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (300, 3), (64, 64)])
@pytest.mark.parametrize("noise", [1, 256])
def test_blank_and_tiny_queries(graph, index, shape, noise):
    found = graph.run(query=np.random.default_rng(0).integers(0, noise, (*shape, 3), np.uint8), index=index)
    assert found["segments"].shape == found["boundaries"].shape == found["composite"].shape[:2] == shape
    assert np.isfinite(found["sources"]["distance"]).all()
    assert found["boundaries"].min() >= 0
