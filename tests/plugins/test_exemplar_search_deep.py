import cv2
import numpy as np
import pytest
from skimage import data

import sightgraph
from sightgraph_plugins.boxes import iou
from sightgraph_plugins.image import resize


@pytest.fixture(scope="module")
def engine():
    with sightgraph.Engine(workers=2) as engine:
        yield engine


@pytest.fixture(scope="module")
def photos():
    photos = {name: resize(getattr(data, name)(), longest=300) for name in ("astronaut", "coffee", "chelsea", "rocket")}
    odd = {"dot": np.zeros((1, 1, 3), np.uint8), "strip": photos["coffee"][:4]}
    return photos | odd | {"motorcycle": resize(data.stereo_motorcycle()[0], longest=300)}


@pytest.fixture(scope="module")
def index(engine, photos, tmp_path_factory):
    """One saved index serves all three presets."""
    folder = tmp_path_factory.mktemp("index")
    engine.load("rephotograph-deep").run(collection=photos, only="index", output=folder)
    return folder / "index.npz"


def faded(photo):
    return np.dstack([cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) // 2 + 60] * 3)


def test_a_faded_and_mirrored_box_is_found_with_its_window(engine, photos, index):
    query = faded(photos["astronaut"][:, ::-1].copy())
    result = engine.load("exemplar-search-deep").run(query=query, index=index, box=[70, 10, 260, 200])
    best = result["matches"]
    assert best["key"][0] == "astronaut"
    assert best["flipped"][0]
    window = [best[side][0] for side in ("x0", "y0", "x1", "y1")]
    assert iou(np.array([window]), np.array([[40, 10, 230, 200]])) > 0.7
    assert result["uniqueness"].shape == query.shape[:2]


def test_a_drawing_of_a_cat_finds_the_cat(engine, index):
    paper = np.full((220, 220, 3), 255, np.uint8)
    head = [[45, 90], [40, 25], [85, 60], [135, 60], [180, 25], [175, 90], [180, 140], [145, 185], [75, 185], [40, 140]]
    nose = [[100, 132], [120, 132], [110, 145]]
    cv2.polylines(paper, [np.array(head), np.array(nose)], True, (0, 0, 0), 2)
    for side in (-1, 1):
        cv2.ellipse(paper, (110 + 30 * side, 105), (15, 10), 0, 0, 360, (0, 0, 0), 2)
        cv2.ellipse(paper, (110 + 30 * side, 105), (3, 9), 0, 0, 360, (0, 0, 0), -1)
        for rise in (-15, 0, 15):
            cv2.line(paper, (110 + 22 * side, 145 + rise // 3), (110 + 100 * side, 145 + rise), (0, 0, 0), 2)
    assert engine.load("sketch-search-deep").run(query=paper, index=index)["matches"]["key"][0] == "chelsea"


def test_a_tilted_print_is_aligned_with_its_photo(engine, photos, index):
    truth = np.array([[0.95, 0.06, 20], [-0.04, 0.92, 22], [1e-4, 0, 1]])
    query = cv2.warpPerspective(faded(photos["motorcycle"]), truth, (260, 170), flags=cv2.WARP_INVERSE_MAP | 1)
    result = engine.load("rephotograph-deep").run(query=query, index=index, count=2)
    assert result["matches"]["key"][0] == "motorcycle"
    assert result["matches"]["trusted"].tolist() == [True, False]
    points = np.array([[[40.0, 30], [220, 30], [220, 140], [40, 140]]])
    found, wanted = (cv2.perspectiveTransform(points, each) for each in (result["homography"], truth))
    assert abs(found - wanted).max() < 1.5
