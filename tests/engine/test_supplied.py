"""A supplied node: the arguments that it makes useless, the settings that it must keep, and saving without loss."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from sightgraph import Boxes, Engine, Image, InputError, Labels, Many, Map, Table, node
from sightgraph._formats import npz
from support import toy
from support.files import flat, photos, write

GRAPH = """
    inputs:
      train: Many[Image]
      image: Image
      gain: {type: float, default: 1}
      rounds: {type: int, default: 1}
      name: {type: str, default: all, pinned: false}
      prepare: {type: Node, default: host.lift}
    nodes:
      lifted: {use: $prepare, image: $train, gain: $gain}
      model: {use: host.fit, examples: $lifted, rounds: $rounds, name: $name}
      query: {use: $prepare, image: $image, gain: $gain}
      score: {use: host.apply, image: $query, model: $model, name: $name}
    outputs: {score: $score}
"""
STACKED = """
    inputs: {photos: "Many[Image]"}
    nodes:
      lifted: {use: host.lift, image: $photos}
      mean: {use: toy.train, examples: $lifted}
      centred: {use: host.centre, image: $lifted, mean: $mean}
      model: {use: toy.train, examples: $centred}
      score: {use: toy.predict, image: $centred, model: $model}
    outputs: {score: $score}
"""


def lift(image: Image, *, gain: float = 1, offset: int = 0, table: Path | None = None) -> Image:
    return (image * gain + offset).astype(np.uint8)


def fit(examples: Many[Image], *, rounds: int, name: str, seed: int = 0) -> toy.Model:
    return toy.train(examples)


def apply(image: Image, model: toy.Model, *, name: str) -> float:
    return toy.predict(image, model)


def centre(image: Image, mean: toy.Model) -> Image:
    return (image + 100 - mean.weights).astype(np.uint8)


@pytest.fixture(autouse=True)
def _nodes(engine):
    for function in (lift, fit, apply, centre):
        engine.register(function)
    engine.register(lambda image, *, gain=1: image, "host.same")


@pytest.fixture
def saved(load, tmp_path):
    def saved(settings=(), graph=GRAPH):
        return load(graph).run(dict(settings), train=[flat(2)], only="model", output=tmp_path / "saved")["model"]

    return saved


def refusals(graph, arguments):
    with pytest.raises(InputError) as caught:
        graph.run(arguments)
    return [fault.message for fault in caught.value.faults]


@pytest.mark.parametrize("in_memory", [False, True])
def test_each_argument_that_a_supplied_node_makes_useless_is_named(load, saved, in_memory):
    model = toy.Model(np.ones(3), "") if in_memory else saved()
    useless = {"train": "no-such-folder", "rounds": 2, "model.seed": 1, "lifted.offset": 1}
    messages = refusals(load(GRAPH), {"model": model, "image": flat(1), "name": "cats", **useless})
    assert messages == [f"`{name}` would have no effect, because `model` is supplied" for name in useless]


def test_so_it_is_on_the_command_line_and_inside_a_subgraph(command, load, saved, tmp_path):
    write(tmp_path / "g.yaml", "inputs: {x: int}\nnodes: {a: {use: toy.add, x: $x}}\noutputs: {b: $a}")
    done = command("run", "g.yaml", f"a={write(tmp_path / 'a.json', '1')}", "x=5", "--only", "b")
    assert done.returncode == 2
    outer = """
        inputs: {photos: "Many[Image]", image: Image, effort: {type: int, default: 1}}
        nodes: {inner: {use: inner.yaml, train: $photos, image: $image, rounds: $effort}}
        outputs: {score: $inner.score}
    """
    arguments = {"inner.model": saved(), "image": flat(1), "photos": [flat(1)], "effort": 2, "inner.gain": 3}
    assert [message.split("`")[1::2] for message in refusals(load(outer, inner=GRAPH), arguments)] == [
        ["photos", "inner.model"],
        ["effort", "inner.model"],
        ["inner.model", "inner.gain=1.0", "inner.gain=3.0"],
    ]


def test_settings_that_made_it_may_be_repeated_or_stay_loaded(load, saved):
    model = saved({"rounds": 2, "model.seed": 1})
    assert load(GRAPH).run({"model.seed": 1}, model=model, image=flat(1), rounds=2) == {"score": 6}
    assert load(GRAPH, {"rounds": 7}).run(model=model, image=flat(1)) == {"score": 6}


def test_a_collection_that_no_output_needs_is_skipped(load):
    graph = load("inputs: {xs: 'Many[int]'}\nnodes: {a: {use: toy.add, x: 1}}\noutputs: {a: $a}")
    assert graph.run(xs={"one": 1}) == {"a": 1}


def test_a_setting_of_a_node_that_no_output_needs_is_refused(load):
    graph = load("nodes: {a: {use: toy.add, x: 1}, spare: {use: toy.add, x: 1}}\noutputs: {a: $a}")
    assert refusals(graph, {"spare.x": 2}) == ["`spare.x` would have no effect, because no output needs `spare`"]
    assert graph.run({"spare.x": 2}, only="spare") == {"spare": 2}


@pytest.mark.parametrize(
    ("then", "now", "named"),
    [
        ({"gain": 2}, {}, ["gain=2.0", "gain=1.0"]),
        ({}, {"gain": 2}, ["gain=1.0", "gain=2.0"]),
        ({}, {"prepare.offset": 3}, ["prepare.offset=0", "prepare.offset=3"]),
        ({"prepare": {"use": "host.lift", "offset": 3}}, {}, ["prepare.offset=3", "prepare.offset=0"]),
        ({}, {"prepare": "host.same"}, ["prepare=host.lift", "prepare=host.same"]),
    ],
)
def test_a_model_refuses_other_settings_by_name(load, saved, then, now, named):
    model = saved(then)
    [message] = refusals(load(GRAPH), {"model": model, "image": flat(1), **now})
    assert message.split("`")[1::2] == ["model", *named]
    assert "score" in load(GRAPH).run(then, model=model, image=flat(1))


@pytest.mark.parametrize("now", [{"name": "cats"}, {"prepare.offset": 0}, {"gain": 1}])
def test_an_unpinned_input_may_differ_and_a_default_may_be_spelt_out(load, saved, now):
    assert load(GRAPH).run(now, model=saved(), image=flat(1)) == {"score": 6}


def test_an_unpinned_number_that_the_call_leaves_out_is_the_models(load, saved):
    loose = GRAPH.replace("type: float, default: 1", "type: float, default: 1, pinned: false")
    applied = {"model": saved({"gain": 2}, loose), "image": flat(1)}
    graph = load(loose)
    assert graph.run(applied) == graph.run(applied, gain=2) != graph.run(applied, gain=1)
    assert graph.stream(applied).summary.notes == ["`gain` is 2.0, as it was when the supplied file was made"]


def test_a_subgraph_inherits_too_and_a_preset_does_not(load, saved):
    loose = GRAPH.replace("type: float, default: 1", "type: float, default: 1, pinned: false")
    model, image = saved({"gain": 2}, loose), flat(1)
    inherited, given = (load(loose).run(gain, model=model, image=image) for gain in ({}, {"gain": 3}))
    outer = """
        inputs: {train: "Many[Image]", image: Image}
        nodes: {inner: {use: inner.yaml, train: $train, image: $image}}
        outputs: {score: $inner.score}
    """
    assert load(outer, inner=loose).run({"inner.model": model}, image=image) == inherited
    assert load("extends: base.yaml\nset: {gain: 3}", base=loose).run(model=model, image=image) == given != inherited


def test_a_preset_refuses_a_model_of_another_variant_but_not_its_callers_own_choice(load, saved, tmp_path):
    preset = load("extends: base.yaml\nset: {model.rounds: 5}", base=GRAPH)
    assert "made with `model.rounds=1`" in refusals(preset, {"model": saved(), "image": flat(1)})[0]
    own = preset.run({"model.rounds": 7}, train=[flat(2)], only="model", output=tmp_path / "own")["model"]
    assert "score" in preset.run(model=own, image=flat(1))


def test_bound_files_keep_their_records(load, saved, tmp_path):
    bound = load(GRAPH).bind(model=saved({"gain": 2}))
    shutil.rmtree(tmp_path / "saved")
    assert "made with `gain=2.0`" in refusals(bound, {"image": flat(1)})[0]
    assert "score" in bound.run(image=flat(1), gain=2)

    graph = load(STACKED)
    one, two = (graph.run(photos=[flat(n)], only=["mean", "model"], output=tmp_path / str(n)) for n in (1, 2))
    assert graph.bind(one).run(photos=[flat(5)])["score"]
    with pytest.raises(InputError, match="on top of another `mean`"):
        graph.bind(model=one["model"], mean=two["mean"]).run(photos=[flat(5)])


def test_a_file_with_no_record_is_noted(load, tmp_path):
    (model := tmp_path / "old.npz").write_bytes(npz.write_npz(toy.Model(np.ones(3), "")))
    [note] = load(GRAPH).stream(model=model, image=flat(1)).summary.notes
    assert "old.npz does not record its settings" in note


def test_each_model_of_a_sweep_records_its_own_value(load, saved):
    for gain, model in zip((2, 3), saved({"gain": {"each": [2, 3]}}).values(), strict=True):
        [message] = refusals(load(GRAPH), {"model": model, "image": flat(1)})
        assert f"made with `gain={gain}.0`" in message


def test_every_row_of_a_table_must_fit_the_model(load, saved, tmp_path):
    photos(tmp_path, a=1, b=2)
    model = saved({"gain": 2})
    assert load(GRAPH).run(model=model, table=write(tmp_path / "t.csv", "image,gain\na.png,2\nb.png,2"))["score"]
    with pytest.raises(InputError, match=r"made with `gain=2\.0`, but this run has `gain=7\.0`"):
        load(GRAPH).run(model=model, table=write(tmp_path / "t.csv", "image,gain\na.png,2\nb.png,7"))


def test_a_model_of_a_single_file_records_its_settings(load, engine, tmp_path):
    engine.register(lambda examples, *, rounds, name: toy.train(Many({"one": examples})), "host.one")
    graph = load(GRAPH.replace("Many[Image]", "Image").replace("host.fit", "host.one"))
    model = graph.run(train=flat(2), gain=2, only="model", output=tmp_path / "out")["model"]
    assert "made with `gain=2.0`" in refusals(graph, {"model": model, "image": flat(1)})[0]


def test_a_base_that_cannot_be_saved_is_fitted_again(load, tmp_path):
    outer = """
        inputs: {photos: "Many[Image]"}
        nodes: {inner: {use: inner.yaml, photos: $photos}}
        outputs: {score: $inner.score, model: $inner.model}
    """
    graph, given = load(outer, inner=STACKED.replace("outputs: {", "outputs: {model: $model, ")), {"photos": [flat(2)]}
    model = graph.run(given, only="model", output=tmp_path / "out")["model"]
    assert dict(graph.run(given | {"inner.model": model})["score"]) == dict(graph.run(given)["score"])


def test_an_input_that_reaches_only_unpinned_ones_may_differ_too(load, tmp_path):
    outer = """
        inputs: {train: "Many[Image]", image: Image, wanted: str}
        nodes: {inner: {use: inner.yaml, train: $train, image: $image, name: $wanted}}
        outputs: {model: $inner.model, score: $inner.score}
    """
    graph = load(outer, inner=GRAPH.replace("outputs: {", "outputs: {model: $model, "))
    model = graph.run(train=[flat(2)], wanted="all", only="model", output=tmp_path / "out")["model"]
    assert graph.run({"inner.model": model}, image=flat(1), wanted="cats")["score"] == 6


def test_a_file_counts_by_its_content(load, saved, tmp_path):
    model = saved({"prepare.table": write(tmp_path / "a.txt", "one")})
    load(GRAPH).run({"prepare.table": write(tmp_path / "b.txt", "one")}, model=model, image=flat(1))
    arguments = {"prepare.table": write(tmp_path / "a.txt", "two"), "model": model, "image": flat(1)}
    assert "prepare.table" in refusals(load(GRAPH), arguments)[0]


def test_a_network_counts_by_what_its_preflight_finds(load, engine, saved):
    @node(preflight=lambda network, device: f"{network.lower()}\n{device}")
    def learned(image: Image, *, gain: float, network: str = "small", device: str = "gpu") -> Image:
        return image

    engine.register(learned)
    graph = GRAPH.replace("default: host.lift", "default: host.learned")
    applied = {"model": saved(graph=graph), "image": flat(1)}
    assert load(graph).run(applied | {"prepare.network": "SMALL", "prepare.device": "cpu"}) == {"score": 6}
    assert "prepare.network=small" in refusals(load(graph), applied | {"prepare.network": "large"})[0]


def test_a_file_without_a_record_is_taken_on_trust(load, tmp_path):
    (tmp_path / "old.npz").write_bytes(npz.write_npz(toy.Model(np.ones(3), "")))
    assert load(GRAPH).run(model=tmp_path / "old.npz", image=flat(1), gain=2) == {"score": 6}


def test_the_cache_gives_no_file_with_another_record(tmp_path):
    with Engine(cache=tmp_path / "cache") as engine:
        engine.register_plugin(toy, "toy")
        for name in ("first", "second"):
            nodes = {name: {"use": "toy.train", "examples": "$train"}}
            graph = engine.load({"inputs": {"train": "Many[Image]"}, "nodes": nodes, "outputs": {"m": f"${name}"}})
            path = graph.run(train=[flat(1)], output=tmp_path / name)["m"]
            assert npz.read_provenance(str(path))["node"] == name


def test_a_model_is_used_only_with_what_it_was_fitted_on_top_of(load, tmp_path):
    graph = load(STACKED)
    one, two = (graph.run(photos=[flat(n)], only=["mean", "model"], output=tmp_path / str(n)) for n in (1, 2))
    new = {"photos": [flat(5)]}
    assert dict(graph.run(new | one)["score"]) == {"0": 3 * 104 * 100}
    assert "on top of `mean`, which this run would fit anew" in refusals(graph, new | {"model": one["model"]})[0]
    assert "on top of another `mean`" in refusals(graph, new | one | {"mean": two["mean"]})[0]
    assert "`lifted.offset=0`" in refusals(graph, new | one | {"lifted.offset": 1})[0]
    # One that is fitted later, on a supplied base, goes with that.
    later = graph.run(new, mean=two["mean"], only="model", output=tmp_path / "later")
    assert "score" in graph.run(new | two | later)


EXACT = {
    "map": (Map, np.float32([[0.1234567, 0.5]]), ".tiff"),
    "map beyond 0..1": (Map, np.float32([[-3.25, 1e9]]), ".tiff"),
    "image": (Image, flat(3), ".png"),
    "labels": (Labels, np.int32([[0, 7]]), ".png"),
    "many labels": (Labels, np.int32([[-1, 70000]]), ".tiff"),
    "table": (Table, Table({"a": [1, 2], "b": [0.1, np.nan], "c": ["x", "y"]}), ".csv"),
    "numbers as text": (Table, Table({"a": ["1", "2"]}), ".npz"),
    "boxes": (Boxes, Boxes([[0, 0, 1.5, 1], [1, 1, 2, 2]], [2, 1]), ".csv"),
    "boxes in another order": (Boxes, Boxes([[0, 0, 1, 1], [1, 1, 2, 2]], [1, 2]), ".npz"),
    "dict": (dict, {"a": [1, 0.5]}, ".json"),
    "dict with a tuple": (dict, {1: (2, 3)}, ".npz"),
}


@pytest.mark.parametrize("case", EXACT)
def test_a_node_that_is_no_output_is_saved_without_loss(load, engine, tmp_path, case):
    kind, value, suffix = EXACT[case]
    plain = next(other for same, other, _ in EXACT.values() if same is kind)
    values = [value, plain]

    @engine.register
    def make(x: int) -> kind:
        return values[x]

    graph = load("inputs: {x: int}\nnodes: {made: {use: host.make, x: $x}}\noutputs: {back: $made}")
    written = graph.run(x=Many({"a": 0, "b": 1}), only="made", output=tmp_path / "out")["made"]
    assert written["a"].suffix == suffix
    back = graph.run(made=shutil.copytree(tmp_path / "out/made", tmp_path / "copy"))["back"]
    np.testing.assert_equal(
        [getattr(v, "__dict__", v) for v in back.values()], [getattr(v, "__dict__", v) for v in values]
    )


def test_the_help_for_a_missing_optional_input_names_no_choice_of_node(load):
    graph = load("""
        inputs: {photo: {type: Image, default: null}, prepare: {type: Node, default: host.lift}}
        nodes: {lifted: {use: $prepare, image: $photo}}
        outputs: {lifted: $lifted}
    """)
    with pytest.raises(InputError) as caught:
        graph.run()
    assert caught.value.faults[0].help == "give one of `photo`"
