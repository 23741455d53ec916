from functools import partial

import pytest

import sightgraph
from sightgraph._report import budget
from support import toy
from support.files import python, write


@pytest.fixture
def engine():
    with sightgraph.Engine(workers=2) as engine:
        engine.register_plugin(toy, "toy")
        yield engine


@pytest.fixture
def load(engine, tmp_path):
    """Loads YAML text as `graph.yaml`, with any other graphs beside it."""

    def load(text, overrides=None, **others):
        for name, other in others.items():
            write(tmp_path / f"{name}.yaml", other)
        return engine.load(write(tmp_path / "graph.yaml", text), overrides)

    return load


@pytest.fixture
def command(tmp_path):
    """Runs `sightgraph` in a process of its own, in the test's folder."""
    return partial(python, tmp_path, "-m", "sightgraph")


@pytest.fixture
def graph_of(engine):
    """A graph of one function, whose ports are the inputs."""

    def graph_of(function, **inputs):
        engine.register(function, "host.made")
        node = {"use": "host.made", **{name: f"${name}" for name in inputs}}
        return engine.load({"inputs": inputs, "nodes": {"made": node}, "outputs": {"made": "$made"}})

    return graph_of


@pytest.fixture
def ample_time(monkeypatch):
    """For the report, so that a slow machine draws all that a fast one does."""
    monkeypatch.setattr(budget, "_LEAST", 6.0)


@pytest.fixture(scope="module")
def browser():
    from support.browser import chromium

    with chromium() as browser:
        yield browser
