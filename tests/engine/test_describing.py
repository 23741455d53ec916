"""`list`, `describe --yaml` and `check`."""

import pytest

from sightgraph._cli.library import Library
from sightgraph._cli.listing import listed
from sightgraph._cli.starting import starting_yaml
from support.files import flat, photos, write


@pytest.fixture(scope="module")
def library():
    return Library()


def names(text):
    return {line.split()[0] for line in text.splitlines() if line.startswith("  ")}


def test_a_list_is_narrowed_by_a_plugin_or_by_words():
    assert {name.partition(".")[0] for name in names(listed(["nodes", "flow"]))} == {"flow"}
    assert {"flow.warp", "sift-flow", "flow"} <= names(listed(["flow"]))
    assert names(listed(["graphs", "Selective", "fast mode"])) == {"selective-search-fast"}
    assert listed(["xyzzy"]) == "Nothing installed matches `xyzzy`."


def test_each_graphs_yaml_is_the_same_graph_anywhere(library, engine, tmp_path):
    for name in library.graph_names():
        text = starting_yaml(name)
        assert "extends:" not in text
        copy, original = engine.load(write(tmp_path / "copy.yaml", text)).to_dict(), engine.load(name).to_dict()
        assert copy == original, name
    assert "# The first regions" in starting_yaml("selective-search-fast")


def test_relative_paths_survive_the_move(command, engine, tmp_path):
    photos(tmp_path / "far", a=10)
    write(tmp_path / "far/inner.yaml", "inputs: {image: Image}\noutputs: {same: $image}")
    outer = """
        inputs: {image: {type: Image, default: a.png}}
        nodes: {inner: {use: ./inner.yaml, image: $image}}
        outputs: {same: $inner.same}
    """
    write(tmp_path / "far/outer.yaml", outer)
    copy = write(tmp_path / "copy.yaml", command("describe", "far/outer.yaml", "--yaml").stdout)
    assert (engine.load(copy).run()["same"] == flat(10)).all()


def test_each_nodes_yaml_loads(library, engine, tmp_path):
    for _, plugin in library.plugins():
        for node in plugin.functions:
            engine.load(write(tmp_path / "one.yaml", starting_yaml(f"{plugin.name}.{node}")))


def test_check_reports_a_missing_default_that_a_run_can_replace(command, tmp_path):
    photos(tmp_path, a=10)
    graph = """
        inputs:
          image: {type: Image, default: gone.png}
          more: {type: "Many[Image]", default: [a.png, lost.png]}
        outputs: {same: $image}
    """
    write(tmp_path / "g.yaml", graph)
    done = command("check", "g.yaml")
    assert (done.returncode, done.stdout, done.stderr.count("does not exist")) == (2, "", 2)
    assert "g.yaml:2:" in done.stderr
    assert command("run", "g.yaml", "image=a.png", "--no-report").returncode == 0
    photos(tmp_path, gone=1, lost=2)
    assert command("check", "g.yaml").stdout == "g.yaml: ok\n"
