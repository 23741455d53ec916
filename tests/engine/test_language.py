"""The graph language: axes, `each`, `Many`, subgraphs, presets and swapped parts."""

import json

import pytest

from sightgraph import GraphError, InputError, Many
from support.files import flat, photos, write

SWEEP = """
    inputs:
      x: int
      steps: {type: "list[int]", default: [10, 20]}
    nodes:
      first: {use: toy.add, x: $x, amount: {each: [1, 2]}}
      second: {use: toy.add, x: $first, amount: {each: $steps}}
      sum: {use: toy.total, values: $second}
    outputs: {sum: $sum, second: $second}
"""


def calls(graph, **arguments):
    run = graph.stream(**arguments)
    run.results()
    return {name: node.calls for name, node in run.summary.nodes.items()}


def test_a_node_runs_once_for_each_combination_of_its_axes(load):
    graph = load(SWEEP)
    assert calls(graph, x=Many({"a": 0, "b": 100, "c": 200})) == {"x": 3, "first": 6, "second": 12, "sum": 3}


def test_swept_outputs_are_keyed_by_axis_and_value(load):
    results = load(SWEEP).run(x=0)
    assert results["sum"] == 66
    assert dict(results["second"]) == {
        "first.amount=1/steps=10": 11,
        "first.amount=1/steps=20": 21,
        "first.amount=2/steps=10": 12,
        "first.amount=2/steps=20": 22,
    }
    assert results["second"].coordinates("first.amount=2/steps=10") == {"first.amount": 2, "steps": 10}


def test_two_sweeps_over_one_input_move_together(load):
    graph = load(SWEEP, {"first.amount": {"each": "$steps"}})
    assert dict(graph.run(x=0)["second"]) == {"steps=10": 20, "steps=20": 40}


def test_per_keeps_an_axis_and_survives_its_being_fixed(load):
    graph = load(SWEEP, {"sum.per": ["first.amount"]})
    assert dict(graph.run(x=0)["sum"]) == {"first.amount=1": 32, "first.amount=2": 34}
    assert graph.run({"x": 0, "first.amount": 5})["sum"] == 40


def test_a_plain_input_is_never_gathered(load):
    assert dict(load(SWEEP).run(x=Many({"a": 0, "b": 1}))["sum"]) == {"a": 66, "b": 70}


def test_an_input_can_be_swept_from_outside(load):
    assert dict(load(SWEEP).run(x={"each": [0, 1]})["sum"]) == {"x=0": 66, "x=1": 70}


def test_a_collection_is_prepared_once_for_all_queries(load):
    graph = load("""
        inputs: {query: int, collection: "Many[int]"}
        nodes:
          prepared: {use: toy.add, x: $collection, amount: 1}
          scores: {use: toy.add, x: $query, y: $prepared}
          ranked: {use: toy.listed, values: $scores}
        outputs: {ranked: $ranked}
    """)
    inputs = {"query": Many({"p": 10, "q": 20}), "collection": {"a": 1, "b": 2, "c": 3}}
    assert graph.run(inputs)["ranked"]["q"] == {"a": 22, "b": 23, "c": 24}
    assert calls(graph, **inputs) == {"query": 2, "collection": 3, "prepared": 3, "scores": 6, "ranked": 2}


def test_a_returned_collection_adds_a_ragged_axis(load):
    graph = load("""
        inputs: {numbers: "Many[int]"}
        nodes:
          digits: {use: toy.digits, x: $numbers}
          shifted: {use: toy.add, x: $digits, y: $numbers}
          each_sum: {use: toy.total, values: $shifted, per: [numbers]}
          all: {use: toy.places, values: $shifted}
        outputs: {each_sum: $each_sum, all: $all, digits: $digits}
    """)
    results = graph.run(numbers={"a": 12, "blank": 0, "c": 7})
    assert dict(results["each_sum"]) == {"a": 27, "blank": 0, "c": 14}
    assert list(results["all"]) == ["a/d0", "a/d1", "c/d0"]
    assert results["all"]["a/d1"] == {"numbers": "a", "digits": "d1"}
    assert dict(results["digits"]["a"]) == {"d0": 1, "d1": 2}


def test_keys_refills_an_axis(load):
    graph = load("""
        inputs: {numbers: "Many[int]"}
        nodes:
          centred: {use: toy.centred, values: $numbers, keys: numbers}
          both: {use: toy.add, x: $numbers, y: $centred}
        outputs: {both: $both}
    """)
    assert dict(graph.run(numbers={"a": 5, "b": 7})["both"]) == {"a": 5, "b": 9}


def test_a_many_port_joins_a_list_of_results(load):
    graph = load(SWEEP, {"sum.use": "toy.listed", "sum.values": ["$first", "$x"]})
    assert graph.run(x=5)["sum"] == {"first/first.amount=1": 6, "first/first.amount=2": 7, "x": 5}


def test_named_outputs_and_a_parameter_from_a_node(load):
    graph = load("""
        inputs: {x: int}
        nodes:
          parts: {use: toy.divide, x: $x}
          sum: {use: toy.add, x: $parts.quotient, amount: $parts.remainder}
        outputs: {sum: $sum}
    """)
    assert graph.run(x=47) == {"sum": 11}


def test_a_graph_is_a_node_and_gathers_only_its_own_axes(load):
    graph = load(
        """
        inputs: {x: int}
        nodes:
          shifted: {use: toy.add, x: $x, amount: {each: [0, 100]}}
          inner: {use: ./sweep.yaml, x: $shifted, steps: [10]}
        outputs: {sum: $inner.sum}
        """,
        sweep=SWEEP,
    )
    assert dict(graph.run(x=0)["sum"]) == {"shifted.amount=0": 23, "shifted.amount=100": 223}
    assert graph.run({"x": 0, "shifted.amount": 0, "inner.first.amount": 7})["sum"] == 17


def test_a_subgraph_can_cross_a_collection_with_itself(load):
    graph = load(
        """
        inputs: {numbers: "Many[int]"}
        nodes:
          digits: {use: toy.digits, x: $numbers}
          near: {use: ./search.yaml, query: $digits, collection: $digits}
        outputs: {near: $near}
        """,
        search="""
        inputs: {query: int, collection: "Many[int]"}
        nodes:
          scores: {use: toy.add, x: $query, y: $collection}
          ranked: {use: toy.listed, values: $scores}
        outputs: {ranked: $ranked}
        """,
    )
    assert graph.run(numbers={"a": 12, "b": 5})["near"]["b"]["d0"] == {"a/d0": 6, "a/d1": 7, "b/d0": 10}


def test_a_subgraph_keeps_paired_collections_paired(load):
    pairs = """
        inputs: {left: "Many[int]", right: {type: "Many[int]", keys: left}}
        nodes: {sum: {use: toy.add, x: $left, y: $right}, all: {use: toy.listed, values: $sum}}
        outputs: {all: $all}
    """
    outer = """
        inputs: {a: "Many[int]", b: {type: "Many[int]", keys: a}}
        nodes: {inner: {use: pairs.yaml, left: $a, right: $b}}
        outputs: {all: $inner}
    """
    assert load(outer, pairs=pairs).run(a={"p": 1, "q": 2}, b={"q": 20, "p": 10}) == {"all": {"p": 11, "q": 22}}
    with pytest.raises(GraphError, match="must have the same keys"):
        load(outer.replace(", keys: a", ""))


def test_presets_override_in_order(load):
    base = "extends: sweep.yaml\nset: {steps: [1], first.amount: 2}"
    graph = load("extends: base.yaml\nset: {first.amount: 3}", sweep=SWEEP, base=base)
    assert graph.run(x=0)["sum"] == 4
    assert graph.run(x=0, steps=[5, 6])["sum"] == 17


def test_an_input_of_type_node_swaps_a_part(load):
    graph = load(
        """
        inputs:
          x: int
          step: {type: Node, default: {use: toy.add, amount: 1}}
        nodes:
          once: {use: $step, x: $x}
          twice: {use: $step, x: $once}
        outputs: {y: $twice}
        """,
        double="inputs: {x: int}\nnodes: {y: {use: toy.add, x: $x, y: $x}}\noutputs: {y: $y}",
    )
    assert graph.run(x=3)["y"] == 5
    assert graph.run(x=3, step="toy.add")["y"] == 3
    assert graph.run({"x": 3, "step.amount": 10})["y"] == 23
    swept = graph.run(x=0, step={"use": "toy.add", "amount": {"each": [1, 2]}})["y"]
    assert dict(swept) == {"step.amount=1": 2, "step.amount=2": 4}
    assert load("extends: first.yaml\nset: {step: double.yaml}", first=json.dumps(graph.to_dict())).run(x=3)["y"] == 12


def test_optional_inputs_skip_what_needs_them(load):
    graph = load("""
        inputs:
          x: int
          extra: {type: Image, default: null}
        nodes:
          level: {use: toy.brightness, image: $extra}
          sum: {use: toy.add, x: $x, y: $level}
        outputs: {sum: $sum, level: $level}
    """)
    assert graph.run(x=1) == {"sum": 1}
    assert graph.run(x=1, extra=flat(9)) == {"sum": 10, "level": 9}
    with pytest.raises(InputError, match="needs an optional input"):
        graph.run(x=1, only="level")


def test_a_default_reads_another_inputs_files_as_its_own_type(load, tmp_path):
    graph = load("""
        inputs:
          photos: "Many[Image]"
          maps: {type: "Many[Map]", keys: photos, default: $photos}
        outputs: {maps: $maps}
    """)
    maps = graph.run(photos=photos(tmp_path / "in", a=255, b=0))["maps"]
    assert {key: float(value.max()) for key, value in maps.items()} == {"a": 1.0, "b": 0.0}
    assert graph.run(photos=tmp_path / "in", maps=photos(tmp_path / "other", a=0, b=0))["maps"]["a"].max() == 0


def test_what_no_wanted_output_needs_is_skipped(load):
    graph = load("""
        inputs: {x: int, y: int}
        nodes: {a: {use: toy.add, x: $x}, b: {use: toy.add, x: $y}}
        outputs: {a: $a, b: $b}
    """)
    assert calls(graph, x=1, only="a") == {"a": 1}
    with pytest.raises(InputError, match="`y` is missing"):
        graph.run(x=1)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("rate: 2e-4", 2e-4),
        ("rate: 3", 3.0),
        ("count: 010", 10),
        ("text: no", "no"),
        ("text: 010", "010"),
        ("text: 1e3", "1e3"),
        ("text: null", "null"),
        ("text: $$5 or $$6", "$5 or $6"),
        ("flag: no", False),
        ("flag: Yes", True),
        ("neighbours: 8", 8),
        ("names: [no, 1.10]", ["no", "1.10"]),
        ("either: 4", 4),
        ("either: '4'", "4"),
        ("limit: null", None),
    ],
)
def test_a_scalar_means_what_its_type_says_before_and_after_a_round_trip(load, engine, written, expected):
    graph = load(f"nodes:\n  s:\n    use: toy.settings\n    {written}\noutputs: {{s: $s}}")
    for version in (graph, engine.load(json.loads(json.dumps(graph.to_dict())))):
        value = version.run()["s"][written.partition(":")[0]]
        assert (value, type(value)) == (expected, type(expected))


def test_a_string_in_a_call_is_never_a_reference(load):
    graph = load("inputs: {t: str}\nnodes: {s: {use: toy.settings, text: $t}}\noutputs: {s: $s}")
    assert graph.run(t="$s")["s"]["text"] == "$s"


def test_anchors_and_merge_keys_work(load):
    graph = load("""
        inputs: {x: int}
        nodes:
          a: &step {use: toy.add, x: $x, amount: 2}
          b: {<<: *step, x: $a}
        outputs: {b: $b}
    """)
    assert graph.run(x=1) == {"b": 5}


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_a_graph_saved_on_another_system_loads(engine, tmp_path, ending):
    path = write(tmp_path / "Graph.YML", SWEEP)
    path.write_bytes(("---\n" + path.read_text() + "\n\n").replace("\n", ending).encode("utf-8-sig"))
    assert engine.load(str(path)).run(x=0)["sum"] == 66


def test_a_chain_of_a_thousand_nodes(engine):
    nodes = {f"n{i}": {"use": "toy.add", "x": f"$n{i - 1}", "amount": 1} for i in range(1000, 0, -1)}
    graph = engine.load({"inputs": {"n0": "int"}, "nodes": nodes, "outputs": {"y": "$n1000"}})
    assert graph.run(n0=0) == {"y": 1000}
