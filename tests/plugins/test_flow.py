import numpy as np
import pytest
from scipy.ndimage import map_coordinates

import sightgraph
from sightgraph import Table
from sightgraph_plugins import flow as flows
from sightgraph_plugins.flow import UNKNOWN
from support.files import flat, write


def grid(shape):
    return np.dstack(np.indices(shape[:2])[::-1]).astype(np.float32)


def steady(shape, dx, dy):
    return np.full((*shape, 2), (dx, dy), np.float32)


def sampled(values, places):
    return map_coordinates(values.astype(float), [places[..., 1], places[..., 0]], order=1, mode="nearest")


def within(places, shape):
    return ((places >= -0.5) & (places < np.array(shape[1::-1]) - 0.5)).all(axis=-1)


@pytest.fixture
def flow(random):
    return random.normal(0, 3, (9, 14, 2)).astype(np.float32)


def test_restoring_keeps_both_ends_of_each_vector_in_their_places(random):
    small, target, target_original = random.integers(8, 20, (3, 2))
    original = small * random.uniform(1, 4, 2) // 1

    def mapping(shape, into):  # A mirroring with a shear, in shares of each image's sides.
        shares = (grid(tuple(map(int, shape))) + 0.5) / shape[::-1]
        ends = shares @ [[-0.8, 0.1], [0.2, 0.7]] + [0.8, 0.1]
        return (ends * into[::-1] - 0.5 - grid(shares.shape)).astype(np.float32)

    images = (flat(0, map(int, shape)) for shape in (target, original, target_original))
    restored = flows.restore(mapping(small, target), *images)
    np.testing.assert_allclose(restored[2:-2, 2:-2], mapping(original, target_original)[2:-2, 2:-2], atol=1e-3)


def test_no_flow_between_equal_sizes_stays_exactly_none():
    assert not flows.restore(steady((7, 9), 0, 0), flat(0, (7, 9)), flat(0, (50, 61)), flat(0, (50, 61))).any()


@pytest.mark.parametrize("hole", [UNKNOWN, -UNKNOWN, np.nan, np.inf])
def test_unknown_flow_stays_unknown_and_leaks_nowhere(hole):
    flow, large = steady((5, 5), 0, 0), flat(200, (10, 10))
    flow[2, 3, 1] = hole
    gap = ~flows.known(flow)
    assert np.argwhere(gap).tolist() == [[2, 3]]
    restored = flows.restore(flow, flat(0, (5, 5)), large, large)
    assert (restored[3:7, 5:9] == UNKNOWN).all()
    assert np.count_nonzero(restored) == 32
    assert np.array_equal(flows.warp(large, flow)[..., 0], np.where(gap, 0, 200))
    assert np.array_equal(flows.warp_map(np.ones((5, 5), "f4"), flow, fill=-1), np.where(gap, -1, 1))
    assert np.array_equal(flows.carry_labels(np.ones((5, 5), "i4"), flow, fill=9), np.where(gap, 9, 1))
    assert np.array_equal(flows.draw(flow)[..., 0], np.where(gap, 0, 255))
    for pair in (flow, steady((5, 5), 0, 0)), (steady((5, 5), 0, 0), flow):
        assert np.array_equal(flows.round_trip(*pair), np.where(gap, np.inf, 0))
    carried = flows.carry_points(Table({"x": [2, 2.5, np.nan], "y": [2, 2, 0]}), flow)
    np.testing.assert_equal(carried["x"], [2, np.nan, np.nan])


def test_warps_and_labels_match_scipy(flow, random):
    image, ends = random.integers(0, 256, (11, 12, 3), np.uint8), grid(flow.shape) + flow
    inside = within(ends, image.shape)
    expected = np.dstack([sampled(image[..., channel], ends) * inside for channel in range(3)])
    np.testing.assert_allclose(flows.warp(image, flow), expected, atol=0.501)
    np.testing.assert_allclose(flows.warp_map(image[..., 0].astype("f4"), flow), expected[..., 0], atol=1e-3)
    nearest = sampled(image[..., 0], ends.round()) * inside
    assert np.array_equal(flows.carry_labels(image[..., 0].astype("i4"), flow), nearest)


@pytest.mark.parametrize("shape", [(2, 70_000), (70_000, 2)])
def test_sides_too_long_for_opencv_leave_no_seams(shape):
    random = np.random.default_rng(0)
    values = random.integers(0, 256, shape).astype(np.float32)
    flow = (random.integers(-8, 9, (*shape, 2)) / 4).astype(np.float32)
    ends = grid(shape) + flow
    inside = within(ends, shape)
    np.testing.assert_allclose(flows.warp_map(values, flow), sampled(values, ends) * inside, atol=1e-3)
    nearest = np.where(inside, sampled(values, np.floor(ends + 0.5)), -1)
    assert np.array_equal(flows.carry_labels(values.astype("i4"), flow, fill=-1), nearest)
    assert np.array_equal(flows.warp(flat(9, shape), flow)[..., 2], 9 * inside)


def test_the_round_trip_matches_scipy(flow, random):
    back = random.normal(0, 3, (11, 12, 2)).astype(np.float32)
    ends = (grid(flow.shape) + flow).clip(0, [11, 10])
    home = ends + np.dstack([sampled(back[..., part], ends) for part in (0, 1)])
    expected = np.linalg.norm(home - grid(flow.shape), axis=2)
    np.testing.assert_allclose(flows.round_trip(flow, back), expected, atol=1e-4)


@pytest.mark.parametrize("nearest", [False, True])
def test_points_move_by_the_flow_where_they_are(flow, random, nearest):
    start = random.uniform(-2, 16, (30, 2))
    carried = flows.carry_points(Table({"part": range(30), "Y": start[:, 1], "X": start[:, 0]}), flow, nearest=nearest)
    moves = np.stack([sampled(flow[..., part], start.round() if nearest else start) for part in (0, 1)], axis=1)
    np.testing.assert_allclose(flows.positions(carried), start + moves, atol=1e-4)
    assert list(carried.columns) == ["part", "Y", "X"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": [1], "row": [2]}, "no column `y`, only `x`, `row`"),
        ({"x": ["1", "NA"], "y": [2, 3]}, "point 2 has `NA` for `x`"),
        ({"x": ["1,234"], "y": [2]}, "thousands or decimals"),
    ],
)
def test_a_table_without_points_is_refused(columns, message):
    with pytest.raises(ValueError, match=message):
        flows.carry_points(Table(columns), steady((3, 3), 0, 0))


def test_a_picture_shows_direction_and_length():
    flow = np.array([[[4, 0], [-4, 0], [2, 0], [0, 0], [0, 0]]], np.float32)
    picture = flows.draw(flow, np.array([[True] * 4 + [False]]), reach=4)
    assert picture[0].tolist() == [[255, 0, 0], [0, 255, 255], [255, 128, 128], [255] * 3, [102] * 3]
    assert flows.draw(steady((30, 2000), 1, 1), longest=100).shape == (2, 100, 3)


def test_the_graph_carries_points_and_labels_from_files(tmp_path):
    (tmp_path / "a.flo").write_bytes(b"PIEH" + np.array([3, 2], "<i4").tobytes() + steady((2, 3), 1, 0.25).tobytes())
    points = write(tmp_path / "a.csv", "part;x;y\nnose;0,5;1\ntail;;\n")
    graph = sightgraph.Engine().load("carry")
    graph.run(flow=tmp_path / "a.flo", points=points, output=tmp_path / "out")
    assert (tmp_path / "out/points/a.csv").read_text() == "part,x,y\nnose,1.5,1.25\ntail,nan,nan\n"
    labels = graph.run(flow=tmp_path / "a.flo", labels=np.array([[1, 2, 3], [4, 5, 6]]))["labels"]
    assert labels.tolist() == [[2, 3, 0], [5, 6, 0]]
    assert len(graph.run(flow=tmp_path / "a.flo", points=write(tmp_path / "none.csv", "x,y\n"))["points"]) == 0


def test_a_round_trip_does_not_depend_on_where_memory_lies():
    random = np.random.default_rng(0)
    field, litter, results = random.normal(0, 3, (72, 127, 2)).astype(np.float32), [], set()
    for _ in range(60):
        litter.append(np.empty(random.integers(1000, 40_000), np.uint8))
        results.add(flows.round_trip(field, -field).tobytes())
    assert len(results) == 1
