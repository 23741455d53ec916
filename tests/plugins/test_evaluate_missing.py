"""In every graph, a result that is missing or cannot be read scores 0 and is counted."""

import io
import struct
from typing import NamedTuple

import numpy as np
import PIL.Image
import pytest

from sightgraph import Boxes, Engine, Table
from sightgraph_plugins.evaluate import Drawings


def png(pixels):
    file = io.BytesIO()
    PIL.Image.fromarray(np.uint8(pixels)).save(file, "PNG")
    return file.getvalue()


class Case(NamedTuple):
    """`result` is the content of a perfect result for either of the items `a` and `b`."""

    graph: str
    ports: list[str]
    suffix: str
    result: bytes
    inputs: dict
    output: str
    score: str
    half: float = 0.5
    count: str = "images"


HALVES = np.tile(np.repeat(np.int32([1, 2]), 10), (20, 1))
LINE = np.diff(HALVES, prepend=1) > 0
BOX = b"x0,y0,x1,y1,label\n0,0,9,9,cup\n"
FLO = b"PIEH" + struct.pack("<ii", 20, 20) + bytes(20 * 20 * 8)
PAIRS = Table({"name": ["a", "b"], "image1": ["a/p.jpg", "b/p.jpg"], "image2": ["a/q.jpg", "b/q.jpg"]})
CUPS = {"truth": dict.fromkeys("ab", Boxes([[0, 0, 9, 9]], labels="cup"))}
CLASSES = {"truth": dict.fromkeys("ab", HALVES)}
DRAWN = {"truth": dict.fromkeys("ab", Drawings(HALVES[None], LINE[None]))}


def of_pairs(graph, port, suffix, result, score, kind, truth):
    inputs = {"pairs": PAIRS, "truth": {f"{name}/{kind}{side}": truth for name in "ab" for side in "12"}}
    return Case(graph, [f"{port}1", f"{port}2"], suffix, result, inputs, "summary", score, count="pairs")


CASES = [
    Case("evaluate-detections", ["detections"], "csv", BOX, CUPS, "summary", "map_all_point"),
    Case("evaluate-proposals", ["proposals"], "csv", BOX, CUPS, "summary", "mabo"),
    Case("evaluate-segments", ["segments"], "png", png(HALVES), CLASSES, "covering", "covering"),
    Case("evaluate-segments", ["boundaries"], "png", png(LINE * 255), CLASSES, "summary", "ois", 2 / 3),
    Case("evaluate-segments-bsds", ["segments"], "png", png(HALVES), DRAWN, "covering", "covering"),
    Case("evaluate-segments-bsds", ["boundaries"], "png", png(LINE * 255), DRAWN, "summary", "ods", 2 / 3),
    of_pairs("evaluate-flow", "flow", "flo", FLO, "accuracy", "flow", np.zeros((20, 20, 2), np.float32)),
    of_pairs("evaluate-masks", "mask", "png", png(LINE), "iou", "mask", LINE),
    of_pairs("evaluate-keypoints", "flow", "flo", FLO, "pck", "keypoints", Table({"x": [1, 9], "y": [1, 9]})),
]


def figures(case, folder, files):
    """The score, if any, and how many items it covers and lacks. A file that is not sound is cut short."""
    folder.mkdir()
    for key, sound in files.items():
        (folder / f"{key}.{case.suffix}").write_bytes(case.result if sound else case.result[:6])
    inputs = case.inputs | dict.fromkeys(case.ports, folder)
    run = Engine().load(case.graph).stream(**inputs, only=case.output)
    (item,) = run
    assert bool(run.summary.failures) != all(files.values())
    return [table[name][-1] for table in item.outputs.values() for name in (case.score, case.count, "missing")]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.graph}-{case.ports[0]}")
def test_a_missing_or_failed_result_scores_zero(tmp_path, case):
    assert figures(case, tmp_path / "whole", {"a": True, "b": True}) == [1, 2, 0]
    assert figures(case, tmp_path / "stray", {"a": True, "b": True, "c": True}) == [1, 2, 0]
    assert figures(case, tmp_path / "missing", {"a": True}) == pytest.approx([case.half, 2, 1])
    assert figures(case, tmp_path / "failed", {"a": True, "b": False}) == pytest.approx([case.half, 2, 1])
    assert figures(case, tmp_path / "all failed", {"a": False, "b": False}) == []
    assert figures(case, tmp_path / "empty", {}) == [0, 2, 2]


def test_a_truth_that_cannot_be_read_is_a_failure_and_is_not_covered(tmp_path):
    (tmp_path / "a.csv").write_bytes(BOX)
    (tmp_path / "b.csv").write_bytes(BOX[:6])
    run = Engine().load("evaluate-detections").stream(truth=tmp_path, detections=CUPS["truth"], only="summary")
    (item,) = run
    assert [failure.item for failure in run.summary.failures] == ["b"]
    assert [item.outputs["summary"][name][0] for name in ("images", "missing", "without_truth")] == [1, 0, 1]
