"""After a failure, work that only failed consumers wait for is skipped, and the rest goes on."""

import pytest

from sightgraph import Engine, Many
from support import toy

MANY = {f"k{number:03}": number for number in range(300)}


def count(values: Many[int], *, refuse: bool) -> int:
    if refuse:
        raise ValueError("mistyped")
    return len(values)


def fit(values: Many[int], size: int) -> int:
    return sum(values.values()) + size


def summary_of(graph, workers=1, cache=None, **inputs):
    with Engine(workers, cache=cache) as engine:
        engine.register_plugin(toy, "toy")
        engine.register(count)
        engine.register(fit)
        run = engine.load(graph).stream(inputs)
        items = list(run)
    return run.summary, {name: node.calls for name, node in run.summary.nodes.items()}, items


def training(**outputs):
    return {
        "inputs": {"train": "Many[int]", "query": "int"},
        "nodes": {
            "checked": {"use": "host.count", "values": "$train", "refuse": True},
            "described": {"use": "toy.add", "x": "$train"},
            "base": {"use": "toy.total", "values": "$described"},
            "encoded": {"use": "toy.add", "x": "$described", "y": "$base"},
            "model": {"use": "host.fit", "values": "$encoded", "size": "$checked"},
            "prepared": {"use": "toy.add", "x": "$query"},
            "found": {"use": "toy.add", "x": "$prepared", "y": "$model"},
        },
        "outputs": {"found": "$found", **outputs},
    }


@pytest.mark.parametrize("workers", [1, 3])
def test_a_failed_check_stops_the_training_and_the_queries(workers):
    summary, calls, items = summary_of(training(), workers, train=MANY, query=Many(MANY))
    assert [failure.node for failure in summary.failures] == ["checked"]
    assert all(item.failures == tuple(summary.failures) for item in items)
    assert summary.failed == 300
    if workers == 1:  # Others go on with their work until the check is done.
        assert calls.get("base", 0) == calls.get("encoded", 0) == 0
        assert calls.get("described", 0) + calls.get("prepared", 0) < 20


def test_what_another_output_needs_is_still_made():
    _, calls, items = summary_of(training(base="$base"), train=MANY, query=1)
    assert [item["base"] for item in items if "base" in item.outputs] == [sum(MANY.values())]
    assert (calls["described"], calls.get("encoded", 0)) == (300, 0)


def test_only_a_failed_items_own_work_is_skipped():
    def calls_of_other(x, y):
        nodes = {
            "shared": {"use": "toy.add", "x": "$n"},
            "check": {"use": "toy.reject", "x": "$shared", "value": 1},
            "side": {"use": "toy.add", "x": "$n"},
            "other": {"use": "toy.add", "x": "$side", "y": "$shared"},
            "sum": {"use": "toy.add", "x": x, "y": y},
        }
        graph = {"inputs": {"n": "int"}, "nodes": nodes, "outputs": {"sum": "$sum"}}
        _, calls, items = summary_of(graph, n=Many({"bad": 1, "good": 2}))
        assert {item.key: item.outputs for item in items} == {"bad": {}, "good": {"sum": 6}}
        return calls["other"]

    # In one of the two orders, the check comes first.
    assert {calls_of_other("$check", "$other"), calls_of_other("$other", "$check")} == {1, 2}


@pytest.mark.parametrize(("x", "y"), [("$total", "$own"), ("$own", "$total")])
def test_each_item_keeps_its_own_cause_when_what_they_share_is_skipped(x, y):
    nodes = {
        "described": {"use": "toy.add", "x": "$train"},
        "total": {"use": "toy.total", "values": "$described"},
        "own": {"use": "toy.reject", "x": "$query", "value": 1},
        "sum": {"use": "toy.add", "x": x, "y": y},
    }
    graph = {"inputs": {"train": "Many[int]", "query": "int"}, "nodes": nodes, "outputs": {"sum": "$sum"}}
    _, calls, items = summary_of(graph, train=MANY, query=Many(dict.fromkeys("abc", 1)))
    assert {item.key: [failure.item for failure in item.failures] for item in items} == {key: [key] for key in "abc"}
    assert not calls.get("total")


def test_skipping_what_items_share_leaves_the_cached_ones_their_results(tmp_path):
    nodes = {
        "described": {"use": "toy.add", "x": "$train"},
        "own": {"use": "toy.reject", "x": "$query", "value": 1},
        "fitted": {"use": "host.fit", "values": "$described", "size": "$own"},
        "other": {"use": "host.fit", "values": "$described", "size": "$query"},
        "sum": {"use": "toy.add", "x": "$fitted", "y": "$other"},
    }
    inputs, given = {"train": "Many[int]", "query": "int"}, {"train": MANY, "query": Many({"bad": 1, "good": 2})}
    summary_of({"inputs": inputs, "nodes": nodes, "outputs": {"fitted": "$fitted"}}, cache=tmp_path, **given)
    # A longer collection keeps the good item waiting until `described` has been skipped.
    nodes["late"], nodes["other"]["values"] = {"use": "toy.add", "x": "$more"}, "$late"
    inputs, given = inputs | {"more": "Many[int]"}, given | {"more": {str(number): 0 for number in range(900)}}
    items = summary_of({"inputs": inputs, "nodes": nodes, "outputs": {"sum": "$sum"}}, cache=tmp_path, **given)[2]
    assert {item.key: item.outputs for item in items} == {"bad": {}, "good": {"sum": sum(MANY.values()) + 4}}


def test_a_collection_that_failed_whole_costs_each_item_a_few_causes():
    nodes = {
        "described": {"use": "toy.reject", "x": "$train", "value": 1},
        "found": {"use": "host.fit", "values": "$described", "size": "$query"},
    }
    graph = {"inputs": {"train": "Many[int]", "query": "int"}, "nodes": nodes, "outputs": {"found": "$found"}}
    summary, _, items = summary_of(graph, train=dict.fromkeys(MANY, 1), query=Many(MANY))
    assert len(summary.failures) == 300
    assert {len(item.failures) for item in items} == {20}
