import tracemalloc

import numpy as np
import pytest
from skimage.color import rgb2lab
from skimage.segmentation import find_boundaries

from sightgraph import Boxes, Engine, Many, Segments, Work
from sightgraph_plugins import boxes, image
from support.files import write


def flat(value, height=40, width=60):
    return np.full((height, width, 3), value, np.uint8)


def left_of(column, height=40, width=60):
    return np.broadcast_to(np.arange(width) < column, (height, width))


class Counted(dict):
    """Photos that note each read."""

    def __init__(self, **photos):
        super().__init__(photos)
        self.reads = []

    def __getitem__(self, key):
        self.reads.append(key)
        return super().__getitem__(key)


def test_the_palette_is_light_and_well_spread():
    lab = rgb2lab(image.palette())
    assert lab[:, 0].min() > 49
    assert np.linalg.norm(lab[:32, None] - lab[:32], axis=2)[np.triu_indices(32, 1)].min() > 20


def test_a_class_keeps_its_colour_whatever_its_rank():
    def colors(labels):
        picture = boxes.draw(flat(0, 80, 200), Boxes([[5, 5, 90, 70], [105, 5, 190, 70]], labels=labels))
        return picture[60, [5, 105]].tolist()

    cat, dog = colors(["cat", "dog"])
    assert cat != dog
    assert colors(["dog", "cat"]) == [dog, cat]
    assert colors(["dog", "dog"]) == [dog, dog]
    assert colors("") == image.palette()[:2].tolist()


def test_borders_match_scikit_image(random):
    labels = random.integers(0, 3, (4, 5)).repeat(4, axis=0).repeat(3, axis=1)
    assert np.array_equal(image.borders(labels), find_boundaries(labels))


def test_labels_are_tinted_and_outlined_at_a_bounded_size():
    labels = np.array([[0, 70]], np.int32)
    picture = image.draw_labels(flat(100, 400, 600), labels, opacity=0.5, clear=None, longest=60)
    assert picture.shape == (40, 60, 3)
    colors = np.array([image.color_of(0), image.color_of(70)])
    assert np.array_equal(picture[20, 29:31], colors)
    assert np.abs(picture[20, [5, 55]] - (colors + 100) / 2).max() <= 0.5
    cleared = image.draw_labels(flat(100), labels, opacity=0.5)
    assert (cleared[:, :30] == 100).all()
    assert np.array_equal(cleared[:, 30:], picture[:, 30:])


def test_a_mask_is_outlined_and_the_rest_dimmed():
    picture = image.draw_mask(flat(100), left_of(20), opacity=0, dim=0.75)
    assert picture[9].tolist() == [[100] * 3] * 19 + [list(image.color_of(0))] * 2 + [[25] * 3] * 39


def test_results_are_restored_with_their_types_and_ranges(random):
    original = flat(0, 31, 47)
    values, labels = random.random((5, 7), np.float32), random.choice(np.int32([3, 70_000]), (5, 7))
    full = image.restore_map(values, original)
    assert values.min() <= full.min() < full.max() <= values.max()
    assert set(image.restore_labels(labels, original).ravel()) == {3, 70_000}
    assert full.shape == image.restore_image(flat(9), original).shape[:2] == (31, 47)
    assert np.array_equal(image.restore_mask(left_of(2, 4, 6), flat(0)), left_of(20))


@pytest.mark.parametrize("caption", ["a-very-long-name-" * 9, "né\udce9\n"], ids=["long", "odd"])
def test_a_caption_stays_under_its_tile(caption):
    bare, captioned = (image.contact_sheet([flat(0)] * 3, 40, 60, 3, ["", text, ""]) for text in ("", caption))
    rows, columns, _ = np.nonzero(bare != captioned)
    assert rows.min() >= 46
    assert 70 <= columns.min() < columns.max() < 134


def test_a_montage_shows_the_best_segment_of_the_best_photos():
    photos = Counted(a=flat(200), b=flat(120), c=flat(80), d=flat(40))
    rows = [("a", 10, 1, 3), ("b", 20, 5, 3), ("a", 30, 2, 3), ("c", 40, 0, 3), ("a", 50, 0, 12)]
    keys, ends, scores, categories = zip(*rows, strict=True)
    masks = [left_of(3 * end, 120, 180) for end in ends]
    segments = Segments.from_masks(masks, keys=keys, scores=scores, categories=categories)

    def sheet(*shown):
        tiles = [image.draw_mask(photos.get(key), left_of(end), opacity=0, dim=0.5) for key, end in shown]
        return image.contact_sheet(tiles, 40, 60, 5, [key for key, _ in shown])

    sheets = image.segment_montages(segments, photos, Work(), count=2, side=60, dim=0.5)
    assert list(sheets) == ["3", "12"]
    assert np.array_equal(sheets["3"], sheet(("b", 20), ("a", 30)))
    assert np.array_equal(sheets["12"], sheet(("a", 50)))
    assert sorted(photos.reads) == ["a", "b"]


def test_a_montage_of_a_large_photo_expands_no_mask():
    photos, half = {"a": flat(90, 3000, 4000)}, Segments([0, 6_000_000, 6_000_000], [0, 3], [3000, 4000], keys="a")
    tracemalloc.start()
    sheet = image.segment_montages(half, photos, Work(), dim=1)["0"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6e6
    assert sheet[80, [50, 150], 0].tolist() == [90, 0]


def test_a_segment_without_its_photo_is_refused():
    with pytest.raises(ValueError, match="`b`, which is not among the photos"):
        image.segment_montages(Segments.from_masks([left_of(9)], keys="b"), {"a": flat(0)}, Work())


def test_montages_in_a_graph_take_one_pixel_or_no_segments(tmp_path):
    text = """
inputs: {segments: Segments, photos: "Many[Image]"}
nodes: {sheets: {use: image.segment_montages, segments: $segments, photos: $photos}}
outputs: {montages: $sheets}
"""
    graph, photos = Engine().load(write(tmp_path / "graph.yaml", text)), {"a": flat(7, 1, 1)}
    dot = Segments.from_masks([np.ones((1, 1), bool)], keys="a", categories=5)
    assert graph.run(segments=dot, photos=photos)["montages"]["5"][100, 100, 0] == 7
    assert not graph.run(segments=Segments(), photos=photos)["montages"]


def test_a_montage_names_every_swept_value():
    def sheet(sigma):
        return image.montage(Many({f"regions.sigma={sigma}/regions.min_size=200/regions.scale=100": flat(9)}), Work())

    assert not np.array_equal(sheet(1), sheet(2))


def test_a_montage_says_how_many_images_it_leaves_out():
    two, three, four = (
        image.montage(Many(dict.fromkeys(keys, flat(9))), Work(), count=2) for keys in ("ab", "abc", "abcd")
    )
    assert np.array_equal(three[: len(two)], two)
    assert not np.array_equal(three, four)
