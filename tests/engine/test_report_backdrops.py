"""Results are drawn on the image that they were found in, or on none."""

import re
import sys
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import PIL.Image
import pytest

import sightgraph
from sightgraph import Boxes, Image, Many, Mask, Segments, Table
from sightgraph._graph.model import Call
from sightgraph._report.frames import Frames
from sightgraph._report.setting import Setting
from support.files import install, write
from support.reports import filled, gallery_of, near, pictures

pytestmark = pytest.mark.usefixtures("ample_time")

RED, BLUE, GREEN, OUTLINE = (200, 0, 0), (0, 0, 200), (0, 200, 0), (255, 196, 0)
NODES = """
import numpy as np
from sightgraph import Boxes, Image, Mask, node

@node
def red(image: Image) -> Mask:
    return image[..., 0] > 150

@node
def around(mask: Mask) -> Boxes:
    rows, columns = np.nonzero(mask)
    return Boxes([[columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]])

@node
def other_way_up(image: Image) -> Image:
    return image[::-1]

@node
def untyped(image):
    return image[::-1]

@node
def halves(image: Image) -> Boxes:
    return Boxes([[0, 0, 200, 100], [20, 10, 130, 200]])
"""
IMAGES = {
    "resized": "seen: {use: image.resize, image: $image, width: 150, height: 150}",
    "mirrored": "seen: {use: image.mirror_image, image: $image}",
    "turned": "seen: {use: own.other_way_up, image: $image}",
    "untyped": "seen: {use: own.untyped, image: $image}",
    "swept": "seen: {use: image.resize, image: $image, width: {each: [120, 200]}}",
    "crops": "cuts: {use: own.halves, image: $image}, seen: {use: boxes.crop, image: $image, boxes: $cuts}",
}


def scene(shift=0):
    """One red patch, in the top left quarter."""
    image = filled(BLUE, (200, 300))
    image[20 + shift : 80 + shift, 30:110] = RED
    return image


def finding(image):
    return f"""
        inputs: {{image: Image}}
        nodes: {{{image}, mask: {{use: own.red, image: $seen}}, boxes: {{use: own.around, mask: $mask}}}}
        outputs: {{mask: $mask, boxes: $boxes}}
    """


def own_nodes():
    exec(NODES, namespace := {"__name__": "own"})
    return SimpleNamespace(**namespace)


@pytest.fixture(autouse=True)
def own(engine):
    engine.register_plugin(own_nodes(), "own")


def of_output(html, name):
    parts = html.split(f'data-result="{name}"')[1:]
    return [picture for part in parts for picture in pictures(re.split("data-result|</article", part)[0])]


def is_boxed(picture):
    """Whether the outline goes round the red patch."""
    outline, red = (np.argwhere(np.abs(picture - color).max(2) < 60) for color in (OUTLINE, RED))
    return bool(len(red)) and all(np.abs(end(outline, 0) - end(red, 0)).max() < 6 for end in (np.min, np.max))


def is_tinted(picture):
    """Whether the tint lies on red and the rest on blue, with no tinted blue and no dimmed red."""
    share = [(np.abs(picture - color).max(2) < 30).mean() for color in ((223, 82, 0), (0, 0, 116))]
    return min(share) > 0.05 and sum(share) > 0.9


def check(html, count):
    boxes, masks = of_output(html, "boxes"), of_output(html, "mask")
    assert (len(boxes), len(masks)) == (count, count)
    assert all(map(is_boxed, boxes))
    assert all(map(is_tinted, masks))


@pytest.mark.parametrize("kind", IMAGES)
def test_results_lie_on_their_image_in_the_gallery_the_samples_and_a_notebook(load, tmp_path, monkeypatch, kind):
    graph, count = load(finding(IMAGES[kind])), 4 if kind in ("swept", "crops") else 2
    images = {"a": scene(), "in/b": scene(15)}
    graph.run(image=images, output=tmp_path)
    check(gallery_of(tmp_path), count)
    panels = (tmp_path / "report.html").read_text("utf-8").split("data-panel=")
    for name, is_right in ("boxes", is_boxed), ("mask", is_tinted):
        (sample,) = pictures(next(panel for panel in panels if panel.startswith(f'"{name}"')))
        assert is_right(sample)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace())
    for shown in graph.run(image=images, only="boxes"), graph.run(image=scene(), only="boxes"):
        assert {is_boxed(picture) for picture in pictures(shown._repr_html_())} == {True}


@pytest.mark.parametrize("reported", [True, False])
def test_a_cached_run_draws_the_same(tmp_path, reported):
    calls = []

    def counted(image: Image) -> Image:
        calls.append(1)
        return image[::-1, 10:]

    with sightgraph.Engine(cache=tmp_path / "cache") as engine:
        nodes = own_nodes()
        for function in counted, nodes.red, nodes.around:
            engine.register(function, f"own.{function.__name__}")
        graph = engine.load(write(tmp_path / "g.yaml", finding("seen: {use: own.counted, image: $image}")))
        graph.run(image={"a": scene(), "b": scene(15)}, output=tmp_path / "first", report=reported)
        calls.clear()
        run = graph.stream(image={"a": scene(), "b": scene(15)}, output=tmp_path / "out")
        run.results()
    assert not any(node.calls for node in run.summary.nodes.values())
    assert not (reported and calls)
    check(gallery_of(tmp_path / "out"), 2)


@pytest.mark.parametrize("options", ["-j 2", "-j 1 --scheduler local"], ids=["forks", "dask"])
def test_other_processes_send_back_the_images(command, tmp_path, options):
    install(tmp_path / "site", "own_nodes", "[sightgraph]\nown = own_nodes\n", own_nodes=NODES)
    (tmp_path / "in").mkdir()
    for shift in range(16):
        PIL.Image.fromarray(scene(shift)).save(tmp_path / f"in/{shift}.png")
    write(tmp_path / "g.yaml", finding("seen: {use: own.other_way_up, image: $image}"))
    ample = "from sightgraph._report import budget; budget._LEAST = 6\n"
    write(tmp_path / "site/own_nodes.py", NODES + ample)
    done = command("run", "g.yaml", "image=in", "--no-cache", *options.split())
    assert done.returncode == 0, done.stderr
    check(gallery_of(tmp_path / "out"), 16)


def test_results_that_are_brought_back_lie_on_the_photo(load, tmp_path):
    inner = finding("seen: {use: image.resize, image: $image, width: 150, height: 150}")
    graph = """
        inputs: {image: Image, other: Image}
        nodes:
          left: {use: image.mirror_image, image: $image}
          found: {use: ./inner.yaml, image: $left}
          plain: {use: ./inner.yaml, image: $image}
          full: {use: image.restore_mask, mask: $found.mask, original: $left}
          mask: {use: image.mirror_mask, mask: $full}
          boxes: {use: boxes.rescale, boxes: $plain.boxes, source: $other, target: $image}
        outputs: {mask: $mask, boxes: $boxes}
    """
    load(graph, inner=inner).run(image=scene(), other=filled(GREEN, (150, 150)), output=tmp_path)
    check(html := gallery_of(tmp_path), 1)
    assert of_output(html, "mask")[0].shape == of_output(html, "boxes")[0].shape == (200, 300, 3)


def test_what_is_found_in_a_map_that_was_moved_lies_on_that_map(load, tmp_path):
    graph = """
        inputs: {image: Map}
        nodes:
          left: {use: image.mirror_map, values: $image}
          mask: {use: toy.bands, values: $left}
        outputs: {mask: $mask}
    """
    load(graph).run(image=np.float32(scene()[..., 0] / 700), output=tmp_path)
    (drawn,) = of_output(gallery_of(tmp_path), "mask")
    assert near(drawn[50, 230], (255, 230, 148))
    assert near(drawn[50, 70], (0, 0, 0))


class Turned(NamedTuple):
    image: Image
    mask: Mask


def test_a_result_lies_on_the_image_that_is_returned_with_it(engine, load, tmp_path):
    @engine.register
    def augment(image: Image) -> Turned:
        return Turned(image[::-1], image[::-1, :, 0] > 150)

    graph = load("inputs: {image: Image}\nnodes: {n: {use: host.augment, image: $image}}\noutputs: {mask: $n.mask}")
    graph.run(image=scene(), output=tmp_path)
    assert is_tinted(*of_output(gallery_of(tmp_path), "mask"))


def pair(left: Image, right: Image) -> Mask:
    return right[..., 0] > 150


def middle(image: Image) -> Mask:
    return image[10:-10, 15:-15, 0] > 150


def joined(masks: Many[Mask]) -> Mask:
    return next(iter(masks.values()))


@pytest.mark.parametrize(
    ("nodes", "why"),
    [
        ("m: {use: own.red, image: $a}, n: {use: image.mirror_mask, mask: $m}", "<code>n</code> moves it"),
        ("n: {use: host.pair, left: $a, right: $b}", "<code>n</code> is given several images"),
        ("n: {use: host.middle, image: $a}", "its size is not that of its image"),
        (
            "s: {use: image.mirror_image, image: $a, mirrored: {each: [true, false]}}, "
            "m: {use: own.red, image: $s}, n: {use: host.joined, masks: $m}",
            "it does not come from one image",
        ),
    ],
)
def test_where_the_image_is_not_known_it_says_why(engine, load, tmp_path, nodes, why):
    for function in pair, middle, joined:
        engine.register(function)
    graph = load(f"inputs: {{a: Image, b: {{type: Image, default: null}}}}\nnodes: {{{nodes}}}\noutputs: {{n: $n}}")
    graph.run(a=scene(), b=scene(15) if "$b" in nodes else None, output=tmp_path)
    assert f"on no photo, since {why}" in gallery_of(tmp_path)
    assert near(of_output(gallery_of(tmp_path), "n")[0][-5, 150], (0, 0, 0))


def test_channels_are_shown_apart_and_nothing_is_drawn_on_them(engine, load, tmp_path):
    @engine.register
    def hue(image: sightgraph.Channels) -> Mask:
        return image[..., 0] < 10

    graph = """
        inputs: {image: Image}
        nodes: {hsv: {use: image.convert, image: $image, space: hsv}, mask: {use: host.hue, image: $hsv}}
        outputs: {hsv: $hsv, mask: $mask}
    """
    load(graph).run(image=scene(), output=tmp_path)
    (planes,), (mask,) = (of_output(gallery_of(tmp_path), name) for name in ("hsv", "mask"))
    assert planes.shape == (200, 900, 3)
    assert np.ptp(planes, axis=2).max() < 3
    assert is_tinted(mask)


def matches(images: Many[Image]) -> Table:
    rows, columns = np.nonzero(images["b"][..., 0] > 150)
    corners = {"x0": [columns.min()], "y0": [rows.min()], "x1": [columns.max()], "y1": [rows.max()]}
    return Table({"key": ["b"], **corners})


def outlines(images: Many[Image]) -> Segments:
    return Segments.from_masks([image[..., 0] > 150 for image in images.values()], keys=list(images))


def gathered(engine, load, tmp_path, function):
    engine.register(function, "host.search")
    graph = """
        inputs: {all: "Many[Image]"}
        nodes: {seen: {use: own.other_way_up, image: $all}, n: {use: host.search, images: $seen}}
        outputs: {n: $n}
    """
    load(graph).run(all={"a": scene(), "b": scene(15)}, output=tmp_path)
    return of_output(gallery_of(tmp_path), "n")


def test_a_match_s_box_lies_on_the_image_that_was_searched(engine, load, tmp_path):
    assert is_boxed(*gathered(engine, load, tmp_path, matches))


def test_segments_lie_on_the_images_that_were_searched(engine, load, tmp_path):
    assert [near(tile[105, 50], RED) for tile in gathered(engine, load, tmp_path, outlines)] == [True, True]


def test_one_file_of_many_boxes_has_each_on_its_image(load, tmp_path):
    graph = finding(IMAGES["turned"]).replace("boxes: $boxes}", "boxes: {from: $boxes, format: coco}}")
    load(graph).run(image={"a": scene(), "b": scene(15)}, output=tmp_path)
    check(gallery_of(tmp_path), 2)


def test_boxes_alone_say_why_they_have_no_photo():
    assert "on no photo, since" in Boxes([[0, 0, 5, 5]])._repr_html_()


@pytest.mark.parametrize(
    ("name", "photos"),
    [
        ("selective-search-masks", {"proposals": "image", "masks": "image"}),
        ("recognize", {"detections": "image"}),
        ("exemplar-detect", {"detections": "image", "masks": "image", "related": "image"}),
        ("cosegment", {"mask1": "image1", "mask2": "image2"}),
        ("scene-segment", {"segments": "query"}),
        ("count-cells", {"labels": "image"}),
        ("discover", {"topic_map": "collection"}),
        ("crop-proposals", {"boxes": "image"}),
    ],
)
def test_the_bundled_graphs_results_lie_on_their_photos(engine, name, photos):
    graph = engine.load(name)
    values = {"Image": scene(), "Many[Image]": [scene()], "Many[Map]": [np.zeros((9, 9))], "Many[Boxes]": [Boxes()]}
    given = {name: values[type] for name, type in graph.inputs.items() if type in values}
    plan = graph.stream(given)._plan
    setting, frames = Setting(plan, {}, {}, ()), Frames(plan)
    for output, photo in photos.items():
        (frame,) = frames.of(setting.stages[output])
        assert (frame.stage.name, isinstance(frame.stage.operation, Call)) == (photo, False)
