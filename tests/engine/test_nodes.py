"""What a node can count on: frozen inputs, checked results, seeds and `Work`."""

import threading
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pytest

import sightgraph
from sightgraph import Boxes, Engine, Image, Many, Map, PluginError, RunError, Work
from support import toy
from support.files import flat


def single(engine, function, **arguments):
    engine.register(function, "host.f")
    return engine.load({"nodes": {"f": {"use": "host.f", **arguments}}, "outputs": {"f": "$f"}})


@dataclass
class Record:
    pixels: np.ndarray
    notes: list


def test_a_node_cannot_change_what_another_sees(engine):
    @engine.register
    def make(image: Image) -> Record:
        return Record(image[::2], ["original"])

    @engine.register
    def scribble(record: Record, *, extra: list[int]) -> int:
        record.notes.append("changed")
        extra.append(1)
        assert len(extra) == 1
        pixels, record.pixels = record.pixels, None
        pixels[:] = 0
        return 0

    @engine.register
    def look(record: Record) -> list:
        return [int(record.pixels.min()), record.pixels.flags.c_contiguous, record.notes]

    nodes = {
        "a": {"use": "host.make", "image": "$image"},
        **{name: {"use": "host.scribble", "record": "$a", "extra": []} for name in ("before", "after")},
        "c": {"use": "host.look", "record": "$a"},
    }
    outputs = {name: f"${name}" for name in ("before", "c", "after")}
    with pytest.raises(RunError) as caught:
        engine.load({"inputs": {"image": "Image"}, "nodes": nodes, "outputs": outputs}).run(image=[flat(7)] * 2)
    assert {(f.node, "read-only" in f.cause) for f in caught.value.failures} == {("before", True), ("after", True)}
    assert list(caught.value.results["c"].values()) == [[7, True, ["original"]]] * 2


def test_the_callers_arrays_are_its_own(load):
    given = flat(1)
    returned = load("inputs: {image: Image}\noutputs: {image: $image}").run(image=given)["image"]
    returned[:] = 9
    given[0] = 2
    assert (given[1:] == 1).all()
    assert (returned == 9).all()


def test_a_result_of_the_wrong_type_fails_under_its_nodes_name(engine):
    def colour() -> Image:
        return np.zeros((2, 2))

    with pytest.raises(RunError, match=r"at `f`.*expected Image \(H×W×3 uint8\), but got a float64 array"):
        single(engine, colour).run()


def test_floats_are_rounded_to_a_map_and_empty_values_flow_on(engine):
    def ones() -> Map:
        return np.ones((2, 3)).T

    def count(boxes: Boxes, /) -> int:
        return np.int64(len(boxes[:10]))

    assert single(engine, ones).run()["f"].dtype == np.float32
    assert single(engine, count, boxes=Boxes()).run() == {"f": 0}


def test_a_node_that_exits_fails_only_its_item(engine):
    def leave():
        raise SystemExit(3)

    with pytest.raises(RunError, match="SystemExit: 3"):
        single(engine, leave).run()


@pytest.mark.parametrize(("function", "cause"), [(lambda *x: 0, "needs a name"), (lambda per: 0, "reserve")])
def test_a_signature_that_cannot_be_a_node_is_refused(engine, function, cause):
    with pytest.raises(PluginError, match=cause):
        engine.register(function, "host.f")


def test_randomness_depends_on_seed_parameters_and_values_alone():
    def draw(workers, values, seed=0, name="n", **parameters):
        with Engine(workers) as engine:
            engine.register_plugin(toy, "toy")
            nodes = {name: {"use": "toy.noisy", "x": "$x", **parameters}}
            graph = engine.load({"inputs": {"x": "int"}, "nodes": nodes, "outputs": {"n": f"${name}"}})
            return dict(graph.run(x=Many(values), seed=seed)["n"])

    first = draw(1, {"a": 0, "b": 1})
    assert first["b"] - 1 != first["a"]
    assert draw(4, {"z": 1, "y": 0}, name="renamed") == {"z": first["b"], "y": first["a"]}
    assert draw(1, {"a": 0}, seed=1)["a"] != first["a"]
    assert draw(1, {"a": 0}, spread=10**9 + 1)["a"] != first["a"]


def test_work_map_is_ordered_and_uses_idle_workers(engine):
    both = threading.Barrier(2, timeout=30)

    def loop(work: Work) -> list:
        def square(number):
            if number < 2:
                both.wait()
            return sum(work.map(lambda _: number, range(number)))

        return work.map(square, iter(range(20)))

    assert single(engine, loop).run()["f"] == Work().map(lambda n: n * n, range(20))


def test_work_map_raises_the_first_error(engine):
    def loop(work: Work) -> list:
        return work.map(lambda number: {0: 0, 1: 1}[number], range(50))

    with pytest.raises(RunError, match="KeyError: 2"):
        single(engine, loop).run()


def test_one_items_sweep_uses_every_core_and_no_more(engine):
    pair, busy, peaks = threading.Barrier(2, timeout=30), set(), []

    def meet(*, n: int) -> int:
        busy.add(n)
        pair.wait()
        peaks.append(len(busy))
        pair.wait()
        busy.remove(n)
        return n

    assert len(single(engine, meet, n={"each": list(range(6))}).run()["f"]) == 6
    assert set(peaks) == {2}


def test_the_public_names_are_all_there():
    assert all(getattr(sightgraph, name) for name in sightgraph.__all__)
    with open(sightgraph.__file__, encoding="utf-8") as source:
        typed = {line.split()[-1] for line in source if line.startswith("    from .")}
    assert typed == set(sightgraph.__all__)


def test_a_default_dict_is_each_consumers_own(engine):
    engine.register(lambda: defaultdict(int), "host.make")
    engine.register(lambda counts: [len(counts), counts["new"]], "host.read")
    nodes = {"made": {"use": "host.make"}, **{name: {"use": "host.read", "counts": "$made"} for name in "ab"}}
    assert engine.load({"nodes": nodes, "outputs": {"a": "$a", "b": "$b"}}).run() == {"a": [0, 0], "b": [0, 0]}


def test_a_float_too_large_for_a_map_is_an_error(engine):
    def huge() -> Map:
        return np.full((1, 1), 1e300)

    with pytest.raises(RunError, match="expected Map"):
        single(engine, huge).run()
