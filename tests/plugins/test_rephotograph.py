import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from skimage import data

import sightgraph
from sightgraph_plugins.exemplar.rephotography import Placement, draw_overlay
from sightgraph_plugins.exemplar.rephotography.fitting import fit_affine, fit_correction
from sightgraph_plugins.exemplar.rephotography.patches import SIDE, describe_patches, mutual_matches, nearby_matches
from sightgraph_plugins.exemplar.rephotography.warping import is_view, project, pull_back
from sightgraph_plugins.features.hog import FeatureKind

KIND = FeatureKind("other", 6, 8, 1.0)
UNIT = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
RED = (200, 0, 0)


def patches(cells, side=SIDE):
    return describe_patches(cells.astype(np.float32), KIND, side)


@pytest.mark.parametrize("side", [1, 4, 5])
def test_mutual_matches_agree_with_comparing_whole_patches(random, side):
    first, second = (patches(random.normal(size=(*random.integers(SIDE, 14, 2), 6)), side) for _ in range(2))
    ours, theirs = (
        sliding_window_view(each.cells, (side, side), (0, 1)) * each.gains[..., None, None, None]
        for each in (first, second)
    )
    scores = np.einsum("abcij,decij->abde", ours, theirs)
    best = (scores == scores.max(axis=(0, 1))) & (scores == scores.max(axis=(2, 3), keepdims=True)) & (scores > 0.01)
    centres = np.argwhere(best)[:, [1, 0, 3, 2]] + (side - 1) / 2
    assert np.array_equal(np.hstack(mutual_matches(first, second)), centres)


def test_nearby_matches_find_a_move_to_a_fraction_of_a_cell(random):
    cells, move = cv2.GaussianBlur(random.normal(size=(30, 36, 6)), (0, 0), 1), random.uniform(-2, 2, 2)
    moved = cv2.warpAffine(cells, np.column_stack([np.eye(2), move]), (36, 30))
    source, target = nearby_matches(patches(cells), patches(moved), reach=3)
    assert np.median(target - source, axis=0) == pytest.approx(move, abs=0.1)


def test_an_affine_map_is_found_among_ten_times_as_many_wrong_matches(random):
    source, target = random.uniform(0, 40, (2, 330, 2))
    truth = np.array([[1.05, 0.04, 3], [-0.03, 0.97, -2], [0, 0, 1]])
    target[:30] = project(truth, source[:30])
    support, affine = fit_affine(source, target)
    assert 30 <= support < 36
    assert abs(project(affine, source) - project(truth, source)).max() < 0.7


def test_a_rigid_map_takes_its_width_from_its_height(random):
    source = np.column_stack([random.uniform(9, 11, 40), random.uniform(0, 20, 40)])
    _, affine = fit_affine(source, source * (0.8, 1.1), rigidity=2)
    np.testing.assert_allclose(affine[:2, :2], 1.1 * np.eye(2), atol=0.04)


def test_matches_along_a_line_do_not_bend_the_rest_of_the_picture(random):
    source = np.column_stack([random.uniform(19.5, 20.5, 60), random.uniform(0, 30, 60)])
    correction = fit_correction(source, source + random.normal((1, 0), 0.15, (60, 2)), (30, 40))
    assert abs(project(correction, UNIT * (40, 30)) - UNIT * (40, 30) - (1, 0)).max() < 0.4


def test_mirrored_folded_and_flat_maps_are_not_views():
    tilted, folded = (np.array([[1, 0, 0], [0, 1, 0], [slope, 0, 1]]) for slope in (0.3, -1.5))
    assert is_view(tilted)
    assert is_view(-tilted)
    assert not any(map(is_view, [folded, np.diag([-1.0, 1, 1]), np.diag([0.0, 1, 1])]))


def test_shrinking_warps_do_not_alias():
    stripes = np.zeros((600, 600, 3), np.uint8)
    stripes[:, ::2] = 255
    assert np.ptp(pull_back(stripes, np.eye(3), (70, 70))) < 40


def test_the_overlay_blends_only_where_the_query_lies():
    query, photo = np.full((50, 70, 3), 200, np.uint8), np.full((400, 400, 3), 100, np.uint8)
    overlay = draw_overlay(query, Placement(photo, np.diag([0.5, 0.25, 1]), trusted=True), opacity=0.25)
    assert (overlay[10:90, 10:190] == 125).all()
    assert (overlay[100:] == 100).all()
    assert (overlay[:, 200:] == 100).all()


@pytest.fixture(scope="module")
def graph():
    with sightgraph.Engine(workers=1) as engine:
        yield engine.load("rephotograph")


@pytest.fixture(scope="module")
def photos():
    grey = {name: np.dstack([getattr(data, name)()] * 3) for name in ("camera", "brick", "coins")}
    odd = {"dot": np.zeros((1, 1, 3), np.uint8), "strip": data.coffee()[:4], "flat": np.zeros((90, 90, 3), np.uint8)}
    return {name: getattr(data, name)() for name in ("astronaut", "coffee", "chelsea")} | grey | odd


@pytest.fixture(scope="module")
def index(graph, photos):
    return graph.run(collection=photos, only="index")["index"]


def old_print(photo, random, size=(420, 330)):
    """A cropped, tilted, faded and grainy view, and the homography from it to the photo."""
    corners = abs(UNIT - random.uniform(0.03, 0.15, (4, 2))) * photo.shape[1::-1]
    corners[:, 1] *= min(1, photo.shape[1] / photo.shape[0] * size[1] / size[0])
    truth = cv2.getPerspectiveTransform(np.float32(UNIT * size), np.float32(corners))
    grey = cv2.warpPerspective(photo[..., 2], truth, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP) / 255
    faded = 60 + 150 * np.sqrt(cv2.GaussianBlur(grey, (0, 0), 1)) + random.normal(0, 4, grey.shape)
    return np.uint8(faded[..., None] * (1, 0.9, 0.7)), truth


def error(found, truth, query):
    points = (0.25 + 0.5 * UNIT) * query.shape[1::-1]
    return np.linalg.norm(project(found, points) - project(truth, points), axis=1).max()


@pytest.mark.parametrize("name", ["astronaut", "coffee", "camera"])
def test_an_old_print_is_found_aligned_and_trusted(graph, photos, index, name):
    query, truth = old_print(photos[name], np.random.default_rng(0))
    result = graph.run(query=query, index=index)
    matches = result["matches"]
    assert matches["key"][0] == name
    assert matches["trusted"].tolist() == [True] + [False] * (len(photos) - 1)
    assert error(result["homography"], truth, query) < 2
    outline = project(truth, UNIT * query.shape[1::-1])
    window = [matches[side][0] for side in ("x0", "y0", "x1", "y1")]
    assert window == pytest.approx([*outline.min(axis=0), *outline.max(axis=0)], abs=8)
    assert result["overlay"].shape == photos[name].shape
    assert tuple(result["overlay"][0, 0]) != RED


def test_large_pictures_give_a_homography_between_their_own_pixels(graph, photos):
    query, truth = old_print(photos["coffee"], np.random.default_rng(1))
    query, photo = cv2.resize(query, None, fx=9, fy=9), cv2.resize(photos["coffee"], None, fx=7, fy=7)
    result = graph.run(query=query, collection={"large": photo})
    truth = np.diag([7, 7, 1]) @ truth @ np.diag([1 / 9, 1 / 9, 1])
    assert error(result["homography"], truth, query) < 2 * 7
    assert max(result["overlay"].shape) == 800


def test_a_box_chooses_what_is_aligned(graph, photos, index):
    query = np.hstack([photos["astronaut"][:400, :400], photos["coffee"][:, 100:500]])
    result = graph.run(query=query, index=index, box=[400, 0, 800, 400])
    assert result["matches"]["key"][0] == "coffee"
    assert project(result["homography"], np.array([[600.0, 200]]))[0] == pytest.approx([300, 200], abs=1)


@pytest.mark.parametrize("shape", [(300, 400), (3, 3), (4, 900), (900, 4)])
def test_a_query_with_no_match_is_marked_and_does_not_fail(graph, index, shape):
    query = cv2.resize(data.rocket(), shape[::-1], interpolation=cv2.INTER_AREA)
    result = graph.run(query=query, index=index)
    assert not result["matches"]["trusted"].any()
    assert np.isfinite(result["homography"]).all()
    assert tuple(result["overlay"][0, 0]) == tuple(result["picture"][0, 0]) == RED


@pytest.mark.parametrize("name", ["dot", "strip", "flat"])
def test_a_collection_with_nothing_to_align_is_doubtful(graph, photos, name):
    result = graph.run(query=photos["coffee"], collection={name: photos[name]})
    assert result["matches"]["trusted"].tolist() == [False]


@pytest.mark.parametrize(("arguments", "rows"), [({"tried.usual": 2, "count": 4}, 4), ({"shortlist": 3}, 3)])
def test_only_a_shortlist_that_is_given_cuts_the_matches(graph, photos, index, arguments, rows):
    assert len(graph.run(arguments, query=photos["coffee"], index=index, only="matches")["matches"]) == rows


def test_mirror_images_are_refused(graph, photos, index):
    with pytest.raises(sightgraph.SightgraphError, match="`flips` cannot be"):
        graph.run(query=photos["coffee"], index=index, flips=True)


def test_a_blank_query_is_named(graph, photos, index):
    with pytest.raises(sightgraph.SightgraphError, match="blank"):
        graph.run(query=photos["flat"], index=index)


def test_other_features_can_be_swapped_in(photos):
    query, truth = old_print(photos["coffee"], np.random.default_rng(2))
    with sightgraph.Engine(workers=1) as engine:
        coarser = engine.load("rephotograph", {"features": {"use": "features.hog_pyramid", "cell": 12}})
        result = coarser.run(query=query, collection={name: photos[name] for name in ("camera", "coffee")})
    assert error(result["homography"], truth, query) < 2
