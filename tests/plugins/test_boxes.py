import numpy as np
import pytest
from pycocotools import mask as coco

from sightgraph import Boxes
from sightgraph_plugins.boxes import distinct_rows, draw, iou, rescale, suppress


def random_corners(random, count):
    starts = random.integers(0, 20, (count, 2))
    return np.hstack([starts, starts + random.integers(1, 25, (count, 2))])


def blank(height, width):
    return np.zeros((height, width, 3), np.uint8)


def test_iou_matches_coco(random):
    first, second = random_corners(random, 7), random_corners(random, 50)
    sized = [np.hstack([c[:, :2], c[:, 2:] - c[:, :2]]).astype(float) for c in (first, second)]
    np.testing.assert_allclose(iou(first, second), coco.iou(*sized, [0] * 50), atol=1e-6)


def test_iou_of_nothing():
    assert iou([], [[0, 0, 1, 1]]).shape == (0, 1)
    assert iou([[0, 0, 1, 1]], []).shape == (1, 0)
    assert iou([[2, 2, 2, 2]], [[2, 2, 2, 2]]) == 0


def plain_suppress(boxes, overlap, penalty):
    overlaps = iou(boxes.corners, boxes.corners) * (boxes.labels[:, None] == boxes.labels)
    left, taken, scores = list(range(len(boxes))), [], []
    while left:
        closest = overlaps[:, taken].max(axis=1, initial=0).astype(float)
        lowered = boxes.scores - penalty * closest * closest
        best = max(left, key=lambda row: lowered[row])
        taken.append(best)
        scores.append(lowered[best])
        left = [row for row in left if row != best and overlaps[row, best] <= np.float32(overlap)]
    return taken, scores


@pytest.mark.parametrize(("overlap", "penalty"), [(0.5, 0), (0, 0), (1, 4), (0.7, 2)])
@pytest.mark.parametrize("labels", [["cat"], ["cat", "dog"]])
def test_suppress_matches_the_plain_version(random, overlap, penalty, labels):
    boxes = Boxes(random_corners(random, 80), random.integers(-3, 4, 80), random.choice(labels, 80))
    rows, scores = plain_suppress(boxes, overlap, penalty)
    for limit in (None, 5, 0):
        kept = suppress(boxes, overlap=overlap, penalty=penalty, limit=limit)
        np.testing.assert_array_equal(kept.corners, boxes.corners[rows[:limit]])
        np.testing.assert_array_equal(kept.labels, boxes.labels[rows[:limit]])
        np.testing.assert_allclose(kept.scores, scores[:limit], atol=1e-6)


def test_suppress_accepts_no_boxes_and_refuses_nan():
    assert suppress(Boxes()).corners.shape == (0, 4)
    with pytest.raises(ValueError, match="NaN"):
        suppress(Boxes([[0, 0, 1, 1]], np.nan))


def test_rescale_scales_each_axis_and_keeps_the_rest():
    moved = rescale(Boxes([[1, 2, 10, 5]], 0.5, "cat"), blank(5, 10), blank(15, 20))
    assert (moved.corners.tolist(), moved.scores, moved.labels) == ([[2, 6, 20, 15]], 0.5, "cat")


def test_shrunken_boxes_keep_a_pixel_inside_the_image(random):
    x0, y0, x1, y1 = rescale(Boxes(random_corners(random, 99)), blank(30, 30), blank(2, 3)).corners.T
    assert ((x0 >= 0) & (x0 < x1) & (x1 <= 3) & (y0 >= 0) & (y0 < y1) & (y1 <= 2)).all()


@pytest.mark.parametrize("unit", [1, 65536, 0.25, -1])
def test_distinct_rows(random, unit):
    corners = random.integers(0, 3, (200, 4)) * unit
    first, copies = distinct_rows(corners)
    assert sorted(first) == sorted(np.unique(corners, axis=0, return_index=True)[1])
    np.testing.assert_array_equal(corners[first][copies], corners)


def test_draw_outlines_the_first_boxes_at_a_bounded_size():
    picture = draw(blank(400, 800), Boxes([[40, 40, 400, 360], [600, 40, 760, 360]]), count=1, longest=200)
    assert picture.shape == (100, 200, 3)
    assert picture[50, 10].any()
    assert not picture[50, 15:95].any()
    assert not picture[:, 105:].any()


def test_draw_shows_all_unranked_boxes_and_the_best_of_ranked_ones():
    corners = [[50 * place, 10, 50 * place + 40, 90] for place in range(9)]

    def shown(scores):
        return draw(blank(100, 450), Boxes(corners, scores))[60, ::50].any(axis=1).tolist()

    assert shown(1) == [True] * 9
    assert shown(np.arange(9)) == [False] * 3 + [True] * 6
