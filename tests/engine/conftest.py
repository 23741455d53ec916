from functools import partial

import pytest

import sightgraph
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
