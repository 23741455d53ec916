"""Results whose type follows from a port or a parameter, and kinds of array that no value can tell apart."""

from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np
import pytest

from sightgraph import Channels, GraphError, Image, Many, Map, PluginError, node, read_file
from sightgraph.testing import check_node, sample_image

Pixels = TypeVar("Pixels", bound=Image | Channels | Map)
Either = TypeVar("Either", Image, Channels)


class Halves(NamedTuple, Generic[Pixels]):
    top: Pixels
    rows: int


@node(returns=lambda order: Image if order == "rgb" else Channels)
def reorder(image: Image, *, order: Literal["rgb", "bgr", "gbr"] = "rgb") -> Image | Channels:
    return image[..., ["rgb".index(letter) for letter in order]]


@node(returns=lambda order: Image)
def freely(image: Image, *, order: str) -> Image | Channels:
    return image


def only_maps(pixels):
    if pixels != {Map}:
        raise ValueError("it takes no colour\ntake one channel first")
    return Map


@node(returns=only_maps)
def picky(pixels: Pixels) -> Any:
    return pixels


def flip(pixels: Pixels) -> Pixels:
    return pixels[::-1]


def maybe(pixels: Either) -> Either | None:
    return pixels


def halve(pixels: Either) -> Halves[Either]:
    return Halves(pixels[: len(pixels) // 2], len(pixels))


def rows(pixels: Pixels) -> Many[Pixels]:
    return {"first": pixels[:1]}


def pile(parts: Many[Pixels]) -> Pixels:
    return np.concatenate(list(parts.values()))


def untyped(image: Image) -> np.ndarray:
    return image


def word(image: Image) -> str:
    return "rgb"


def red(image: Image) -> float:
    return float(image[..., 0].mean())


@pytest.fixture
def graph(engine, load):
    for function in (reorder, freely, picky, flip, maybe, halve, rows, pile, untyped, word, red):
        engine.register(function)

    def graph(*nodes, inputs="", output="$last", **others):
        text = f"inputs: {{image: Image, {inputs}}}\nnodes: {{{', '.join(nodes)}}}\noutputs: {{out: {output}}}"
        return load(text, **others)

    return graph


def type_of(graph):
    return str(graph._checked.outputs["out"].type)


def ordered(order):
    return f"color: {{use: host.reorder, image: $image, order: {order}}}"


@pytest.mark.parametrize(
    ("order", "inputs", "expected"),
    [
        ("rgb", "", "Image"),
        ("bgr", "", "Channels"),
        ("{each: [rgb]}", "", "Image"),
        ("{each: [bgr, gbr]}", "", "Channels"),
        ("{each: [rgb, bgr]}", "", "Image | Channels"),
        ("$order", "order: {type: str, default: rgb}", "Image"),
        ("$order", "order: {type: str, default: null}", "Image"),
        ("$order", "order: {type: str, default: {each: [bgr]}}", "Channels"),
        ("$order", "order: str", "Image | Channels"),
        ("$order", "order: \"Literal['rgb']\"", "Image"),
        ("{each: $orders}", 'orders: "list[str]"', "Image | Channels"),
        ("$word", "", "Image | Channels"),
    ],
)
def test_a_parameter_decides_the_type(graph, order, inputs, expected):
    nodes = ordered(order), "word: {use: host.word, image: $image}"
    assert type_of(graph(*nodes, inputs=inputs, output="$color")) == expected
    reading = *nodes, "last: {use: host.red, image: $color}"
    if expected == "Image":
        assert type_of(graph(*reading, inputs=inputs)) == "float"
    else:
        with pytest.raises(GraphError, match=r"takes Image but is given .*Channels"):
            graph(*reading, inputs=inputs)


def test_the_annotation_stands_if_the_values_cannot_be_listed(graph):
    loaded = graph("word: {use: host.word, image: $image}", "last: {use: host.freely, image: $image, order: $word}")
    assert type_of(loaded) == "Image | Channels"


@pytest.mark.parametrize(("order", "expected"), [("rgb", "Image"), ("bgr", "Channels")])
@pytest.mark.parametrize(
    ("use", "output", "rest"),
    [
        ("host.flip, pixels: $color", "$last", ""),
        ("host.maybe, pixels: $color", "$last", " | None"),
        ("host.halve, pixels: $color", "$last.top", ""),
        ("host.rows, pixels: $color", "$last", ""),
        ("host.pile, parts: $color", "$last", ""),
        ("inner.yaml, value: $color", "$last", ""),
    ],
)
def test_a_type_variable_carries_the_type(graph, order, expected, use, output, rest):
    inner = "inputs: {value: Image | Channels}\nnodes: {f: {use: host.flip, pixels: $value}}\noutputs: {f: $f}"
    loaded = graph(ordered(order), f"last: {{use: {use}}}", output=output, inner=inner)
    assert type_of(loaded) == expected + rest
    assert len(loaded.run(image=sample_image())["out"])


def test_gathered_types_add_up(graph):
    assert type_of(graph(ordered("bgr"), "last: {use: host.pile, parts: [$image, $color]}")) == "Image | Channels"


def test_an_untyped_array_still_passes_for_an_image(graph):
    nodes = "bare: {use: host.untyped, image: $image}", "turned: {use: host.flip, pixels: $bare}"
    image = sample_image()
    assert graph(*nodes, "last: {use: host.red, image: $turned}").run(image=image)["out"] == pytest.approx(red(image))


def test_an_absent_input_keeps_its_type(graph):
    nodes = "turned: {use: host.flip, pixels: $other}", "last: {use: host.red, image: $turned}"
    loaded = graph(*nodes, inputs="other: {type: Image, default: null}", output="$last, same: $image")
    assert list(loaded.run(image=sample_image())) == ["same"]


@pytest.mark.parametrize("use", ["host.red", "inner.yaml"])
def test_the_help_names_the_image_from_before_the_conversion(graph, use):
    inner = "inputs: {image: Image}\noutputs: {same: $image}"
    nodes = "a: {use: host.flip, pixels: $color}", "b: {use: host.flip, pixels: $image}"
    with pytest.raises(GraphError, match=r"needs RGB.* connect `\$image`, the image from before"):
        graph(ordered("bgr"), *nodes, f"last: {{use: {use}, image: $a}}", inner=inner)


def test_a_node_can_refuse_the_types_of_its_ports(graph):
    assert type_of(graph("last: {use: host.picky, pixels: $map}", inputs="map: Map")) == "Map"
    with pytest.raises(GraphError) as caught:
        graph("last: {use: host.picky, pixels: $image}")
    [fault] = caught.value.faults
    assert (fault.message, fault.help) == ("`last`: it takes no colour", "take one channel first")


def test_returns_must_name_the_nodes_own_arguments(engine):
    with pytest.raises(PluginError, match="names `space`, which the node does not take"):
        engine.register(node(returns=lambda space: Image)(lambda image: image), "host.f")


@pytest.mark.parametrize("order", ["bgr", "{each: [bgr, rgb]}"])
@pytest.mark.parametrize(("format", "suffix"), [("png", ".png"), ("jpeg", ".jpg"), ("tiff", ".tiff")])
def test_channels_are_written_and_read_as_they_are(graph, tmp_path, order, format, suffix):
    image = np.full((8, 8, 3), (200, 100, 20), np.uint8)
    graph(ordered(order), output=f"{{from: $color, format: {format}}}").run(image=image, output=tmp_path / "out")
    written = read_file(min((tmp_path / "out").rglob(f"*{suffix}")), Channels)
    np.testing.assert_allclose(written, image[..., ::-1], atol=2 if format == "jpeg" else 0)


def test_channels_have_a_sample_and_are_tried_at_odd_sizes():
    def corner(image: Channels) -> int:
        return int(image[5, 5, 0])

    check_node(flip)
    with pytest.raises(AssertionError, match="failed on pixels of height 1"):
        check_node(corner)
