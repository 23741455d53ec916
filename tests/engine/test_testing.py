"""`sightgraph.testing` passes a sound node, and each of its checks can fail."""

import itertools
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import cv2
import numpy as np
import pytest
from pydantic import Field

from sightgraph import Boxes, Image, Labels, Many, Map, Mask, Segments, Table, Work, kernel, node
from sightgraph.testing import check_graph, check_node, sample_image
from support.files import install

COUNTER = itertools.count()


@dataclass(frozen=True)
class Rows:
    sums: np.ndarray


class Both(NamedTuple):
    noise: Map
    rows: Many[Rows]


@node
def sound(
    images: Many[Image], mask: Mask, random: np.random.Generator, work: Work, *, gain: float = Field(2, gt=0)
) -> Both:
    rows = work.map(lambda key: Rows(images[key][mask].sum(axis=0) * gain * np.nan), images)
    return Both(random.random(mask.shape), dict(zip(images, rows, strict=True)))


@node
def unseeded(image: Image) -> Rows:
    return Rows(np.random.default_rng().random(3))


@node
def counting(image: Image) -> int:
    return next(COUNTER)


@node
def ordered(image: Image, work: Work) -> list[int]:
    seen = []
    work.map(seen.append, range(3))
    return seen


@node
def writing(image: Image) -> Image:
    image[0] = 0
    return image


@node
def drawing(image: Image) -> Image:
    return cv2.circle(image, (0, 0), 3, (0, 0, 0))


@kernel
def _clear(image):
    image[0, 0, 0] = 0


@node
def compiled(image: Image) -> Image:
    _clear(image)
    return image


@node
def forcing(image: Image) -> int:
    image.setflags(write=True)
    image[0] += 1
    return 0


@node
def dropping(tables: Many[Table]) -> int:
    return len(tables["a"].columns.pop("x"))


@node
def opaque(image: Image) -> object:
    return {1, 2}


@node
def halving(image: Image) -> Map:
    return image[::2, ::2, 0] / 2 + image[1::2, 1::2, 0] / 2


@node
def cornered(labels: Labels) -> int:
    return int(labels[1, 1])


@node
def squeezing(image: Image) -> Map:
    return image[..., 0].squeeze() / 255


@node
def mistyped(image: Image) -> Mask:
    return image


@node
def choosy(image: Image, *, least: Annotated[int, Field(ge=1)]) -> int:
    if min(image.shape[:2]) < least:
        raise ValueError(f"the image needs {least} pixels on each side")
    return 0


FAULTS = [
    (unseeded, "repeatable", r"`result.sums` differs in 3 of 3 values\n  help: .*Generator"),
    (counting, "repeatable", r"`result` was \d+, then \d+"),
    (ordered, "repeatable", r"in another order: `result\[0\]` was 0, then 2"),
    (forcing, "inputs", r"`image` differs in 288 of 20736 values\n  help: .*copy"),
    (dropping, "inputs", r"`tables\['a'\].columns` had 3 members, then 2"),
    (opaque, "cache", "a value of type set cannot be stored"),
    (halving, "sizes", r"height 1 and width 61: ValueError: operands .*test_testing.py:\d+"),
    (cornered, "sizes", "height 1 and width 1: IndexError"),
    (squeezing, "sizes", "its result is wrong: expected Map"),
]


def test_a_sound_node_passes():
    check_node(sound)
    check_node(sound, {"images": [np.zeros((5, 7), np.uint8)]}, mask=np.eye(5, 7, dtype=bool), gain=3)


@pytest.mark.parametrize(("function", "check", "message"), FAULTS, ids=[fault[0].__name__ for fault in FAULTS])
def test_a_fault_fails_its_own_check_alone(function, check, message):
    with pytest.raises(AssertionError, match=rf"^\[{check}\] `{function.__name__}` .*{message}"):
        check_node(function)
    check_node(function, skip=check)


@pytest.mark.parametrize("function", [writing, drawing, compiled])
def test_a_write_is_explained_whichever_library_refuses_it(function):
    with pytest.raises(AssertionError, match=r"^\[inputs\] .*\n  help: .*image.copy\(\)"):
        check_node(function)


def test_the_callers_arrays_survive_a_node_that_changes_them():
    image = sample_image()
    check_node(forcing, image=image, skip="inputs")
    np.testing.assert_array_equal(image, sample_image())


def test_a_refusal_passes_at_odd_sizes_but_not_on_the_given_arguments():
    check_node(choosy, least=40)
    with pytest.raises(AssertionError, match=r"\[call\] .*needs 400 pixels"):
        check_node(choosy, least=400)
    with pytest.raises(AssertionError, match="expected Mask"):
        check_node(mistyped)


def test_boxes_and_segments_shrink_with_their_image():
    def inside(image: Image, boxes: Boxes, segments: Segments) -> None:
        assert segments.mask(0).shape == image.shape[:2]
        assert (boxes.corners <= image.shape[1::-1] * 2).all()

    check_node(inside)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs `least`, for which there is no sample"),
        ({"leest": 1}, "did you mean `least`"),
        ({"least": 0}, "`least` cannot take its value"),
        ({"least": 1, "skip": "size"}, "did you mean `sizes`"),
    ],
)
def test_a_wrong_call_is_not_taken_for_a_faulty_node(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        check_node(choosy, **arguments)


CHAIN = """
    import itertools
    from dataclasses import dataclass
    import numpy as np
    from sightgraph import Image, Many, node

    COUNTER = itertools.count()

    @dataclass(frozen=True)
    class Rows:
        sums: np.ndarray

    @node
    def rows(image: Image) -> Rows:
        return Rows(image.sum(axis=(1, 2)))

    @node
    def pick(rows: Many[Rows], *, row: int = 0, drift: int = 0, clear: bool = False) -> int:
        for each in rows.values() if clear else ():
            each.sums[:] = 0
        return sum(int(each.sums[row]) for each in rows.values()) + drift * next(COUNTER)
"""


@pytest.fixture(params=["Image", "Many[Image]"])
def chain(request, tmp_path, monkeypatch):
    install(tmp_path, "chain", "[sightgraph]\nchain = checked_chain", checked_chain=CHAIN)
    monkeypatch.syspath_prepend(tmp_path)
    nodes = {"rows": {"use": "chain.rows", "image": "$image"}, "pick": {"use": "chain.pick", "rows": "$rows"}}
    return {"inputs": {"image": request.param}, "nodes": nodes, "outputs": {"sum": "$pick"}}


def test_a_sound_graph_gives_its_nodes(chain):
    assert check_graph(chain) == {"chain.rows", "chain.pick"}


@pytest.mark.parametrize(("parameter", "check"), [("row", "sizes"), ("drift", "repeatable"), ("clear", "inputs")])
def test_a_fault_deep_in_a_graph_is_found(chain, parameter, check):
    with pytest.raises(AssertionError, match=rf"^\[{check}\] `chain.pick`"):
        check_graph(chain, {f"pick.{parameter}": 1})
