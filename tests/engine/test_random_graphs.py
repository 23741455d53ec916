"""A random valid graph gives what a plain recursive evaluation gives, calling each node as often."""

import functools
import pickle
import random
import zlib

import cloudpickle
import pytest

import sightgraph
from sightgraph import Many, RunError
from sightgraph._execution.pruning import Pruner

FAILED = None
QUERIES = {"p": 1, "q": 2}
COLLECTION = {"a": 3, "b": 4, "c": 5}


def mix(x: int, y: int, *, salt: int, fragile: bool) -> int:
    value = zlib.crc32(repr((x, y, salt)).encode())
    if fragile and value % 5 == 0:
        raise ValueError("unlucky")
    return value


def fold(values: Many[int], y: int) -> int:
    return zlib.crc32(repr((list(values.items()), y)).encode())


def split(x: int) -> Many[int]:
    return Many({f"k{index}": x + index for index in range(x % 3)})


class Reference:
    """Makes a graph node by node, and evaluates it by the definition of the language."""

    def __init__(self, seed, fragile):
        self.random = random.Random(seed)
        self.order = ["item", "collection"]
        self.parents = {}
        self.sweeps = {}
        self.axes = {"query": {"item"}, "collection": {"collection"}}
        self.nodes = {}
        self.value = functools.cache(self._value)
        for index in range(self.random.randint(2, 9)):
            self._add(f"n{index}", fragile)
        self.outputs = self.random.sample(list(self.nodes), self.random.randint(1, min(3, len(self.nodes))))

    def graph(self):
        inputs = {"query": "int", "collection": "Many[int]"}
        return {"inputs": inputs, "nodes": self.nodes, "outputs": {name: f"${name}" for name in self.outputs}}

    def _add(self, name, fragile):
        x, y = (self.random.choice(list(self.axes)[-4:]) for _ in range(2))
        kind = self.random.choice(["mix", "mix", "fold", "fold", "split"]) if len(self.order) < 6 else "fold"
        if kind == "mix":
            self.axes[name] = self.axes[x] | self.axes[y]
            self.nodes[name] = {"use": "host.mix", "x": f"${x}", "y": f"${y}", "salt": 7, "fragile": fragile}
            if self.random.random() < 0.4:
                self.nodes[name]["salt"] = {"each": [1, 2]}
                self.sweeps[f"{name}.salt"] = ["1", "2"]
                self._new_axis(name, f"{name}.salt")
        elif kind == "split":
            self.axes[name] = set(self.axes[x])
            self.parents[name] = x
            self.nodes[name] = {"use": "host.split", "x": f"${x}"}
            self._new_axis(name, name)
        else:
            kept = {axis for axis in sorted(self.axes[x]) if axis == "item" or self.random.random() < 0.3}
            kept = kept.union(*(self.axes[self.parents[axis]] for axis in kept if axis in self.parents))
            self.axes[name] = kept | self.axes[y]
            self.nodes[name] = {"use": "host.fold", "values": f"${x}", "y": f"${y}", "per": sorted(kept - {"item"})}

    def _new_axis(self, name, axis):
        self.order.append(axis)
        self.axes[name].add(axis)

    def sorted(self, axes):
        return sorted(axes, key=lambda axis: (axis in self.parents, self.order.index(axis)))

    def at(self, name, place):
        return self.value(name, frozenset((axis, place[axis]) for axis in self.axes[name]))

    def members(self, name, axes, place):
        """Each (key, value) along `axes`. Where the keys cannot be had, there is one failed member."""
        if not axes:
            yield [], self.at(name, place)
            return
        axis, *rest = axes
        keys = {"item": QUERIES, "collection": COLLECTION, **self.sweeps}.get(axis)
        if keys is None and (keys := self.at(self.parents[axis], place)) is FAILED:
            yield [], FAILED
            return
        for key in split(keys) if axis in self.parents else keys:
            label = f"{axis}={key}" if axis in self.sweeps else key
            for labels, value in self.members(name, rest, place | {axis: key}):
                yield [label, *labels], value

    def _value(self, name, place):
        place = dict(place)
        if name not in self.nodes:
            return QUERIES[place["item"]] if name == "query" else COLLECTION[place["collection"]]
        node = self.nodes[name]
        if node["use"] == "host.split":
            return split(self.at(node["x"][1:], place))[place[name]]
        y = self.at(node["y"][1:], place)
        if node["use"] == "host.fold":
            source = node["values"][1:]
            along = self.sorted(self.axes[source] - {"item", *node["per"]})
            members = list(self.members(source, along, place))
            good = {"/".join(labels) or "0": value for labels, value in members if value is not FAILED}
            return FAILED if y is FAILED or (members and not good) else fold(Many(good), y)
        x = self.at(node["x"][1:], place)
        try:
            salt = int(place.get(f"{name}.salt", 7))
            return FAILED if FAILED in (x, y) else mix(x, y, salt=salt, fragile=node["fragile"])
        except ValueError:
            return FAILED

    def expected(self, name):
        members = self.members(name, self.sorted(self.axes[name]), {})
        return {"/".join(labels): value for labels, value in members if value is not FAILED}


def flattened(value, key=""):
    if not isinstance(value, Many):
        return {key.strip("/"): value}
    return {k: v for inner in value for k, v in flattened(value[inner], f"{key}/{inner}").items()}


class Pickling:
    """An executor that sends jobs and results through pickle, as a cluster does, but within this process."""

    @sightgraph.hookimpl
    def sightgraph_executor(self, address):
        return self

    def slots(self):
        return 2

    def run(self, job, stopped):
        return pickle.loads(cloudpickle.dumps(pickle.loads(cloudpickle.dumps(job))()))

    def close(self):
        pass


def run(reference, **options):
    with sightgraph.Engine(**options) as engine:
        engine.register_plugin(Pickling(), "pickling")
        for function in (mix, fold, split):
            engine.register(function)
        started = engine.load(reference.graph()).stream(query=Many(QUERIES), collection=COLLECTION)
        try:
            results = started.results()
        except RunError as error:
            results = error.results
    for name in reference.outputs:
        assert (flattened(results[name]) if name in results else {}) == reference.expected(name), reference.graph()
    # Whatever is still counted here would be held until the end of a long run.
    assert not started._tasks._blocks, reference.graph()
    return started.summary


def failures_of(summary):
    return sorted(map(str, summary.failures))


@pytest.fixture
def pruning(seed, monkeypatch):
    """Work that no longer has a use is skipped, and so may or may not get to fail. Without that, runs must agree."""
    if seed % 8 < 4:
        monkeypatch.setattr(Pruner, "cause_to_skip", lambda *_: None)
    return seed % 8 >= 4


@pytest.mark.parametrize("seed", range(150))
def test_random_graphs_agree_with_plain_evaluation(seed):
    reference = Reference(seed, fragile=False)
    summary = run(reference, workers=1 + seed % 3)
    for name, node in summary.nodes.items():
        if node.use in ("host.mix", "host.fold"):
            assert node.calls <= len(reference.expected(name))


@pytest.mark.parametrize("seed", range(150))
def test_failures_spread_as_in_plain_evaluation(seed, monkeypatch):
    summary = run(Reference(seed, fragile=True), workers=1 + seed % 3)
    monkeypatch.setattr(Pruner, "cause_to_skip", lambda *_: None)
    every = failures_of(run(Reference(seed, fragile=True), workers=1))
    assert {*failures_of(summary)} <= {*every}
    assert bool(summary.failures) == bool(every)
    assert len({(failure.item, failure.node) for failure in summary.failures}) == len(summary.failures)


@pytest.mark.parametrize("seed", range(100))
def test_the_cache_changes_no_result_however_much_of_it_is_left(seed, tmp_path, pruning):
    reference = Reference(seed, fragile=seed % 2 == 0)
    cold = run(reference, cache=tmp_path)
    warm = run(reference, cache=tmp_path)
    assert bool(warm.failures) == bool(cold.failures) if pruning else failures_of(warm) == failures_of(cold)
    assert cold.failures or not any(node.calls for node in warm.nodes.values() if node.use.startswith("host."))
    for path in sorted(tmp_path.glob("entries/*/*")):
        if reference.random.random() < 0.3:
            path.unlink()
    run(reference, cache=tmp_path)
    run(Reference(seed + 1, fragile=reference.random.random() < 0.5), cache=tmp_path)


@pytest.mark.parametrize("seed", range(100))
def test_an_executor_changes_no_result(seed, tmp_path, pruning):
    reference = Reference(seed, fragile=seed % 2 == 0)
    expected = failures_of(run(reference))
    for cache in (None, tmp_path, tmp_path) if seed % 4 < 2 else (None,):
        found = failures_of(run(reference, scheduler="pickling", cache=cache))
        assert bool(found) == bool(expected) if pruning else found == expected
