"""`--only model`, and `model=FILE` later."""

import io
import itertools
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import sightgraph
from sightgraph import Boxes, FormatError, GraphError, RunError, Segments, Table, read_file
from sightgraph._formats import npz
from support import toy
from support.files import flat, photos, write

GRAPH = """
    inputs: {train: "Many[Image]", image: Image}
    nodes:
      model: {use: toy.train, examples: $train}
      score: {use: toy.predict, image: $image, model: $model}
    outputs: {model: $model, score: $score}
"""


def test_a_saved_model_is_applied_without_its_training_data(command, tmp_path):
    write(tmp_path / "g.yaml", GRAPH)
    photos(tmp_path / "train", a=1, b=3)
    photos(tmp_path / "new", c=10)
    assert command("run", "g.yaml", "train=train", "--only", "model").returncode == 0
    assert command("run", "g.yaml", "model=out/model.npz", "image=new/c.png").returncode == 0
    assert (tmp_path / "out/score/c.json").read_text() == "60.0\n"


def test_a_result_can_be_supplied_at_any_depth_and_from_python(load, tmp_path):
    outer = (
        "inputs: {train: 'Many[Image]', image: Image}\nnodes: {inner: {use: inner.yaml, train: $train, image: $image}}"
    )
    graph = load(outer + "\noutputs: {score: $inner.score}", inner=GRAPH)
    assert graph.run({"image": flat(1), "inner.model": toy.Model(np.ones(3), "ones")}) == {"score": 3.0}


def test_a_folder_supplies_a_result_for_each_item(load, tmp_path):
    graph = load("""
        inputs: {image: Image}
        nodes: {dark: {use: toy.invert, image: $image}, level: {use: toy.brightness, image: $dark}}
        outputs: {level: $level}
    """)
    assert dict(graph.run(dark=photos(tmp_path / "dark", a=1, b=2))["level"]) == {"a": 1, "b": 2}


def test_a_swept_result_cannot_be_supplied(load):
    with pytest.raises(GraphError, match="cannot be supplied"):
        load("nodes: {a: {use: toy.add, x: {each: [1, 2]}}}\noutputs: {a: $a}", {"a": "a.json"})


@dataclass
class Everything:
    """What the fixture of format version 1 holds. It was saved from a module that no longer exists."""

    model: toy.Model
    boxes: Boxes
    segments: Segments
    table: Table
    parts: dict
    added_later: int = 7


def test_format_version_1_opens_whole():
    saved = read_file(Path(__file__).parent / "fixtures/version-1.npz", Everything)
    np.testing.assert_equal(vars(saved.model), {"weights": [0.5, -1.0, 2.0], "name": "né", "bias": 0.25})
    assert (saved.boxes.corners.tolist(), saved.boxes.labels.tolist()) == ([[1, 2, 3, 4]], ["cat"])
    assert (saved.boxes.scores.tolist(), saved.boxes.ignore.tolist()) == ([0.5], [True])
    assert (saved.segments.mask(0).tolist(), saved.segments.keys.tolist()) == ([[True, False], [False, True]], ["a"])
    np.testing.assert_equal(saved.table.columns, {"key": ["a", "b"], "n": [1, 2]})
    assert saved.parts == {"list": [1, None, True], 2: (b"\0\xff", np.float32(1.5), float("inf"))}
    assert (type(saved.parts[2][1]), saved.added_later) == (np.float32, 7)


def archive(version, value, **arrays):
    buffer = io.BytesIO()
    np.savez(buffer, outline=np.array(json.dumps({"sightgraph": version, "value": value}).encode()), **arrays)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (archive(2, None), "format version 2.*upgrade"),
        (archive(1, {"array": 0}, **{"0": np.array([print], object)}), "allow_pickle"),
        (archive(1, {"record": "Popen", "module": "subprocess", "fields": {}}), "not what is expected"),
        (archive(1, {"record": "Model", "module": "support.toy", "fields": {"x": 1}}), "another version"),
        (npz.write_npz(Boxes()), "expected Model, but got a value of type Boxes"),
        (npz.write_npz(toy.Model(np.ones(3), ""))[:-40], "damaged"),
    ],
    ids=["newer", "pickle", "foreign", "changed", "other type", "truncated"],
)
def test_a_wrong_file_names_its_cause(load, tmp_path, data, cause):
    (tmp_path / "model.npz").write_bytes(data)
    with pytest.raises(RunError, match=cause):
        load(GRAPH).run(image=flat(1), model=tmp_path / "model.npz")


def test_a_plain_npz_is_not_taken_for_a_result(tmp_path):
    np.savez(tmp_path / "a.npz", weights=np.ones(3))
    with pytest.raises(FormatError, match="not a result saved by Sightgraph"):
        read_file(tmp_path / "a.npz", toy.Model)


def test_only_saves_a_node_that_is_not_an_output(load, tmp_path):
    graph = load(GRAPH.replace("{model: $model, score", "{score"))
    saved = graph.run(train=[flat(2)], only="model", output=tmp_path / "out")["model"]
    assert graph.run(model=saved, image=flat(1)) == {"score": 6.0}


def test_saved_arrays_load_without_a_copy_and_numpy_opens_them_too():
    data = npz.write_npz(["odd length", np.arange(3, dtype=np.uint8), np.arange(1000.0).reshape(10, 100)])
    array = npz.read_npz(data)[2]
    assert (array.flags.aligned, np.shares_memory(array, np.frombuffer(data, np.uint8))) == (True, True)
    assert np.array_equal(np.load(io.BytesIO(data))["1"], array)
    with pytest.raises(FormatError, match="damaged"):
        npz.read_npz(data[:3000] + b"flip" + data[3004:])


def test_no_single_damaged_byte_of_a_saved_result_escapes_as_another_error():
    data, refused = npz.write_npz(np.arange(3)), 0
    for place, value in itertools.product(range(len(data)), (1, 0x28, 0xFF)):
        try:
            assert npz.read_npz(data[:place] + bytes([value]) + data[place + 1 :]).tolist() == [0, 1, 2]
        except sightgraph.FormatError:
            refused += 1
    assert refused > len(data)
