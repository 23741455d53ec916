"""`graph.bind`: arguments that are read, checked and hashed once."""

import re
import shutil

import numpy as np
import pytest

from sightgraph import Engine, InputError, RunError
from sightgraph._cache import keys
from support import toy
from support.files import flat, photos, write

GRAPH = """
    inputs: {train: "Many[Image]", image: Image, gain: {type: float, default: 1}}
    nodes:
      model: {use: toy.train, examples: $train}
      score: {use: toy.predict, image: $image, model: $model}
      grey: {use: toy.grey, image: $image, gain: $gain}
    outputs: {score: $score, grey: $grey}
"""


@pytest.fixture(params=[False, True], ids=["no cache", "cache"])
def graph(request, tmp_path):
    with Engine(2, cache=request.param and tmp_path / "cache") as engine:
        engine.register_plugin(toy, "toy")
        yield engine.load(write(tmp_path / "graph.yaml", GRAPH))


def saved(graph, level, folder):
    return graph.run(train=[flat(level)], only="model", output=folder)["model"]


def score(graph, **arguments):
    return graph.run(arguments, image=flat(9), only="score")["score"]


def test_a_bound_model_is_read_once(graph, tmp_path):
    model = saved(graph, 2, tmp_path / "saved")
    expected, bound = score(graph, model=model), graph.bind(model=model)
    saved(graph, 5, tmp_path / "saved")
    assert score(bound) == expected != score(graph, model=model) == score(bound, model=model)
    shutil.rmtree(tmp_path / "saved")
    assert bound.stream(image=flat(9), only="score").wait().notes == []
    assert score(bound) == expected


def test_bound_arrays_are_copied_and_hashed_once(graph, monkeypatch):
    train = [flat(2), flat(4)]
    expected, bound = score(graph, train=train), graph.bind(train=train)
    train[0][:] = 200
    hashed, digest = [], keys.digest
    monkeypatch.setattr(keys, "digest", lambda value: hashed.append(np.max(value)) or digest(value))
    assert score(bound) == expected
    assert set(hashed) <= {9}


def test_a_bound_folder_is_listed_once_and_a_changed_photo_fails(graph, tmp_path, monkeypatch):
    photos(tmp_path / "train", a=2, b=4)
    monkeypatch.chdir(tmp_path)
    bound = graph.bind(train="train")
    monkeypatch.chdir("/")
    photos(tmp_path / "train", c=100)
    other = graph.bind(train=tmp_path / "train")
    assert score(bound) == score(graph, train=[flat(2), flat(4)])
    photos(tmp_path / "train", c=50)
    with pytest.raises(RunError, match=r"c\.png: it changed since it was bound"):
        score(other)


def test_a_replaced_photo_reaches_neither_a_rereading_input_nor_the_report(load, tmp_path):
    graph = load("inputs: {image: Image, grey: {type: Map, default: $image}}\noutputs: {image: $image, grey: $grey}")
    photo = photos(tmp_path / "in", a=51) / "a.png"
    bound = graph.bind(image=photo)

    def pictures(folder):
        bound.run(output=tmp_path / folder)
        return set(re.findall(r"/9j/[\w+/]+", (tmp_path / folder / "report.html").read_text("utf-8")))

    before = pictures("before")
    photos(tmp_path / "in", a=255)
    assert bound.run()["grey"].max() == pytest.approx(0.2)
    assert bound.run(image=photo)["grey"].max() == 1
    assert pictures("after") == before != set()


def test_a_bound_folder_still_counts_what_it_passed_over(graph, tmp_path):
    write(photos(tmp_path / "train", a=2) / "notes.pdf", "")
    bound = graph.bind(train=tmp_path / "train")
    assert [bound.stream(image=flat(1)).summary.skipped for _ in range(2)] == [{".pdf": 1}] * 2


def test_a_value_that_cannot_be_hashed_is_copied_too(load):
    model = toy.Model(np.ones(3), object())
    bound = load("inputs: {model: toy.Model}\noutputs: {model: $model}").bind(model=model)
    for array in vars(model).values():
        if isinstance(array, np.ndarray):
            array[:] = 5
    assert next(iter(vars(bound.run()["model"]).values())).tolist() == [1, 1, 1]


def test_binding_leaves_the_graph_alone_and_can_be_repeated(graph):
    first = graph.bind(gain=2, image=flat(10))
    second = first.bind(gain=3)
    greys = [each.run(only="grey")["grey"].max() for each in (first, second, first.bind(image=flat(20)))]
    plain = graph.run(image=flat(10), only="grey")["grey"].max()
    assert greys == pytest.approx([2 * plain, 3 * plain, 4 * plain])
    assert second.run(gain=1, only="grey")["grey"].max() == plain


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "absent.npz"}, "does not exist"),
        ({"model": "broken.npz"}, "cannot read"),
        ({"model": "saved/model.npz", "train": [flat(1)]}, "`train` would have no effect"),
    ],
)
def test_faults_are_raised_on_binding(graph, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    saved(graph, 2, "saved")
    write(tmp_path / "broken.npz", "text")
    with pytest.raises(InputError, match=message):
        graph.bind(arguments)
