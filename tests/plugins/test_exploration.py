import csv
import json
import re

import networkx
import numpy as np
import PIL.Image
import pytest
from scipy.spatial.distance import cdist
from skimage import data

import sightgraph
from sightgraph_plugins.exemplar.exploration import PhotoGraph, Similarity, shortest_walk, similarity_table
from sightgraph_plugins.exemplar.exploration.linking import write_graphml
from support.files import python

NAMES = ["d", "a", "<!--<script>&'", "f", "key", "b"]  # From left to right.
STRIDE, WIDTH = 48, 256


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """The results for a pan across one photo."""
    folder = tmp_path_factory.mktemp("explore")
    (folder / "photos").mkdir()
    for frame, name in enumerate(NAMES):
        view = data.astronaut()[100:292, frame * STRIDE :][:, :WIDTH]
        PIL.Image.fromarray(view).save(folder / "photos" / f"{name}.png")
    done = python(folder, "-m", "sightgraph", "run", "explore", "collection=photos", "--no-cache")
    assert done.returncode == 0, done.stderr
    return folder / "out"


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_the_tour_follows_the_pan(out):
    assert [row["key"] for row in rows(out / "tour.csv")] in (NAMES, NAMES[::-1])


def test_each_photo_is_most_like_itself(out):
    matrix = np.array([list(row.values())[1:] for row in rows(out / "similarity.csv")], float)
    assert matrix.shape == (6, 6)
    assert matrix.argmax(axis=1).tolist() == list(range(6))


def test_the_graph_holds_the_pan(out):
    assert networkx.is_path(networkx.read_graphml(out / "graph.graphml"), NAMES)


def test_the_page_aligns_neighbours_keeps_names_as_text_and_needs_no_network(out):
    html = (out / "page.html").read_text()
    assert (html.count("<script"), html.count("<!--"), html.count("://")) == (1, 0, 0)
    photos = json.loads(re.search(r"const photos = (.*);", html)[1])
    boxes = {(a["key"], photos[b["photo"]]["key"]): b["box"] for a in photos for b in a["neighbors"]}
    shift = np.array([1, 0, 1, 0]) * STRIDE / WIDTH
    np.testing.assert_allclose(boxes["d", "a"], np.add([0, 0, 1, 1], shift), atol=0.04)
    np.testing.assert_allclose(boxes["a", "d"], np.add([0, 0, 1, 1], -shift), atol=0.04)


@pytest.mark.parametrize("shapes", [[(50, 60)], [(1, 1), (3, 400), (400, 3), (90, 90)]])
def test_blank_and_tiny_photos_are_toured_too(shapes):
    collection = {str(shape): np.zeros((*shape, 3), np.uint8) for shape in shapes}
    results = sightgraph.Engine().load("explore").run(collection=collection)
    assert sorted(results["tour"]["key"]) == sorted(collection)
    assert networkx.is_connected(results["graph"].to_networkx())
    assert not re.search(r"\bNaN\b|Infinity", results["page"].html)


def test_a_short_shortlist_only_lowers_scores():
    collection = {str(zoom): data.astronaut()[zoom : 512 - zoom, zoom : 512 - zoom] for zoom in (0, 40, 80)}
    full, short = (
        np.array(list(graph.run(collection=collection)["similarity"].columns.values())[1:])
        for graph in (sightgraph.Engine().load("explore", {"pairs.shortlist": count}) for count in (3, 1))
    )
    assert (short <= full + 0.01).all()
    assert (short < full - 1).any()


def test_points_on_a_line_are_walked_in_order(random):
    points = random.random((40, 1))
    steps = np.diff(points[shortest_walk(cdist(points, points)), 0])
    assert (steps > 0).all() or (steps < 0).all()


def test_no_reversal_shortens_the_walk(random):
    points = random.random((25, 2))
    costs = cdist(points, points)
    walk = shortest_walk(costs).tolist()
    assert sorted(walk) == list(range(25))
    others = [walk[:a] + walk[a:b][::-1] + walk[b:] for a in range(25) for b in range(a, 26)]
    assert costs[walk[:-1], walk[1:]].sum() <= min(costs[way[:-1], way[1:]].sum() for way in others) + 1e-5


def test_a_row_of_the_matrix_is_one_template():
    table = similarity_table(Similarity(("a", "key"), np.float32([[1, 2], [3, 4]]), np.zeros((2, 2, 4), np.float16)))
    assert [column[0] for column in table.columns.values()] == ["a", 1, 2]


def test_any_name_gives_valid_graphml():
    graph = PhotoGraph(("bell\a", "é<"), np.array([[0, 1]]), np.float32([2]))
    assert list(networkx.parse_graphml(write_graphml(graph)).edges.data("weight")) == [("bell\\x07", "é<", 2)]
