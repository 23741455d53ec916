"""A folder that earlier runs have used: nothing is lost, and nothing old passes for new."""

import errno
import json
import shutil
import sys
from pathlib import Path

import pytest

from sightgraph import Image, InputError, Many, RunError, hookimpl, read_file
from support import toy
from support.files import flat, photos, results, write

INVERT = "inputs: {image: Image}\nnodes: {dark: {use: toy.invert, image: $image}}\noutputs: {dark: $dark}"
TRAIN = """
    inputs: {train: "Many[Image]", image: Image}
    nodes:
      model: {use: toy.train, examples: $train}
      score: {use: toy.predict, image: $image, model: $model}
    outputs: {model: $model, score: $score}
"""
TWO = """
    inputs: {x: int, y: {type: "int | None", default: null}}
    nodes: {a: {use: toy.add, x: $x}, b: {use: toy.add, x: $y}}
    outputs: {a: $a, b: $b}
"""


def record(folder):
    return json.loads((folder / "run.json").read_text())


@pytest.mark.parametrize("again", [[b"broken"], [flat(9)]], ids=["fails", "makes another"])
def test_an_earlier_model_is_kept_under_a_name_that_the_run_gives(load, tmp_path, again):
    out = tmp_path / "out"
    before = load(TRAIN).run(train=[flat(1)], only="model", output=out)["model"].read_bytes()
    run = load(TRAIN).stream(train=again, only="model", output=out)
    list(run)
    assert run.summary.notes == [f"the earlier model.npz is kept as {out / 'earlier/1/model.npz'}"]
    assert (out / "earlier/1/model.npz").read_bytes() == before
    assert record(out)["moved"] == {"model.npz": "earlier/1/model.npz"}
    assert (out / "model.npz").exists() != bool(run.summary.failures)


def test_a_model_of_a_single_file_is_kept_too(load, engine, tmp_path):
    engine.register(lambda image: toy.train(Many({"one": image})), "host.fit")
    graph = load("inputs: {image: Image}\nnodes: {model: {use: host.fit, image: $image}}\noutputs: {model: $model}")
    before = graph.run(image=flat(1), output=tmp_path / "out")["model"].read_bytes()
    graph.run(image=flat(9), output=tmp_path / "out")
    assert (tmp_path / "out/earlier/1/model/image.npz").read_bytes() == before


def test_each_earlier_model_is_kept_once(load, tmp_path):
    for level in (1, 1, 2, 1, 2, 3):
        load(TRAIN).run(train=[flat(level)], only="model", output=tmp_path)
    kept = {path.parent.name: read_file(path, toy.Model).weights[0] for path in tmp_path.glob("earlier/*/model.npz")}
    assert kept == {"1": 1, "2": 2}


def test_a_model_is_kept_whatever_its_format_but_a_summary_is_replaced(load, tmp_path):
    graph = load("""
        inputs: {train: "Many[int]", x: "Many[int]"}
        nodes:
          model: {use: toy.total, values: $train}
          applied: {use: toy.add, x: $x, y: $model}
          summary: {use: toy.total, values: $applied}
        outputs: {model: $model, summary: $summary}
    """)
    for number in (1, 2):
        graph.run(train=[number], x=[10], output=tmp_path / "out")
    assert results(tmp_path / "out") == {"earlier/1/model.json": b"1\n", "model.json": b"2\n", "summary.json": b"12\n"}


def test_a_supplied_node_is_not_written_again(load, tmp_path):
    graph, out = load(TRAIN), tmp_path / "out"
    own = graph.run(train=[flat(1)], only="model", output=out)["model"].read_bytes()
    other = graph.run(train=[flat(2)], only="model", output=tmp_path / "other")["model"]
    assert list(graph.run(model=other, image=flat(1), output=out)) == ["score"]
    assert (out / "model.npz").read_bytes() == own
    assert graph.run(model=other, image=flat(1))["model"].weights[0] == 2
    with pytest.raises(InputError, match="nothing to make"):
        graph.run(model=other, only="model", output=out)


@pytest.mark.parametrize("edit", [lambda data: data[:-3], lambda data: data[:1], lambda data: data + b"mine"])
def test_any_edit_of_a_result_is_kept(load, tmp_path, edit):
    graph = load("nodes: {a: {use: toy.squares, x: 9}}\noutputs: {a: $a}")
    path = graph.run(output=tmp_path / "out")["a"]
    path.write_bytes(edited := edit(path.read_bytes()))
    with pytest.raises(RunError, match="was edited"):
        graph.run(output=tmp_path / "out")
    assert path.read_bytes() == edited


def test_a_run_deletes_only_its_own_working_files(command, tmp_path):
    mine = [write(tmp_path / ".sightgraph" / name, "mine") for name in ("notes.txt", "scratch/notes.txt")]
    write(photos(tmp_path / "in", a=1).parent / "graph.yaml", INVERT)
    runs = [command("run", "graph.yaml", "image=in", "-o", ".", "--cache", ".sightgraph") for _ in range(2)]
    assert [(run.returncode, "from the cache" in run.stderr) for run in runs] == [(0, False), (0, True)]
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert sorted(path.name for path in (tmp_path / ".sightgraph").iterdir()) == ["entries", "notes.txt", "scratch"]


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text('{"format": 1, "na')])
def test_a_lost_record_gives_one_message_with_a_way_on(command, tmp_path, damage):
    write(photos(tmp_path / "in", a=1, b=2, c=3).parent / "graph.yaml", INVERT)
    command("run", "graph.yaml", "image=in")
    before = results(tmp_path / "out")
    damage(tmp_path / "out/run.json")
    photos(tmp_path / "in", a=4, b=5, c=6)
    for _ in range(2):
        done = command("run", "graph.yaml", "image=in")
        assert (done.returncode > 0, done.stderr.count("error"), "another folder with `-o`" in done.stderr) == (1, 1, 1)
        assert results(tmp_path / "out") == before


def test_the_journal_stands_in_for_a_record_that_a_power_cut_emptied(load, tmp_path):
    out = tmp_path / "out"
    for _ in load(INVERT).stream(image={"a": flat(1)}, output=out):
        shutil.copytree(out, tmp_path / "cut")
    (tmp_path / "cut/run.json").write_bytes(b"")
    written = load(INVERT).run(image={"a": flat(5)}, output=tmp_path / "cut")["dark"]["a"]
    assert read_file(written, Image).max() == 250


def test_a_record_of_a_later_format_is_refused_by_name(load, tmp_path):
    later = write(tmp_path / "out/run.json", '{"format": 2}')
    with pytest.raises(InputError, match=r"run\.json has format version 2(.|\n)*upgrade"):
        load(INVERT).run(image=flat(1), output=tmp_path / "out")
    assert (list(later.parent.iterdir()), later.read_text()) == ([later], '{"format": 2}')


def test_files_of_an_earlier_run_are_named_as_such(load, tmp_path):
    load(TWO).run(x=1, y=2, output=tmp_path / "out")
    for _ in range(2):
        load(TWO).run(x=3, y=4, only="a", output=tmp_path / "out")
        assert record(tmp_path / "out")["from_earlier_runs"] == ["b.json"]
        assert record(tmp_path / "out")["notes"] == [f"{tmp_path / 'out'} also holds results of earlier runs: `b.json`"]
    load(TWO).run(x=3, y=4, output=tmp_path / "out")
    assert record(tmp_path / "out")["from_earlier_runs"] == record(tmp_path / "out")["notes"] == []


@pytest.mark.parametrize(
    ("name", "text", "arguments", "expected"),
    [
        ("graph", TWO, {}, ["a.json", "earlier/1/b.json"]),
        ("graph", TWO.replace(", b: $b}", "}"), {}, ["a.json", "earlier/1/b.json"]),
        ("preset", TWO.replace(", b: $b}", "}"), {}, ["a.json", "earlier/1/b.json"]),
        (
            "graph",
            TWO.replace("b: $b}", "b: {from: $b, format: npz}}"),
            {"y": 2},
            ["a.json", "b.npz", "earlier/1/b.json"],
        ),
        ("other", TWO.replace("{a: $a, b: $b}", "{c: $a}"), {}, ["a.json", "b.json", "c.json"]),
        ("graph", TWO.replace("{a: $a, b: $b}", "{c: $a}"), {}, ["a.json", "b.json", "c.json"]),
    ],
    ids=["input left out", "output removed", "smaller graph", "other format", "other graph", "other graph, same name"],
)
def test_what_a_full_run_no_longer_makes_is_set_aside(load, engine, tmp_path, name, text, arguments, expected):
    load(TWO).run(x=1, y=2, output=tmp_path / "out")
    engine.load(write(tmp_path / f"next/{name}.yaml", text)).run(x=3, output=tmp_path / "out", **arguments)
    assert list(results(tmp_path / "out")) == expected


def test_calls_with_no_output_in_common_can_share_a_folder(load, tmp_path):
    graph = load(TWO.replace("x: int,", 'x: {type: "int | None", default: null},'))
    for arguments in ({"x": 1}, {"y": 2}):
        graph.run(arguments, output=tmp_path / "out")
    assert list(results(tmp_path / "out")) == ["a.json", "b.json"]


def test_only_the_items_that_a_run_makes_lose_their_other_outputs(load, tmp_path):
    both = INVERT.replace("{dark: $dark}", "{dark: $dark, copy: $image}")
    load(both).run(image={key: flat(1) for key in "abc"}, output=tmp_path / "out")
    load(INVERT).stream(image={"a": flat(1), "b": b"broken"}, output=tmp_path / "out").wait()
    assert [name for name in results(tmp_path / "out") if "copy" in name] == [
        "copy/b.png",
        "copy/c.png",
        "earlier/1/copy/a.png",
    ]


def test_a_node_that_was_saved_stays_through_full_runs(load, tmp_path):
    graph = load(TWO.replace(", b: $b}", "}"))
    for arguments in ({"y": 2, "only": "b"}, {"x": 1}, {"x": 1}):
        graph.run(**arguments, output=tmp_path / "out")
    assert list(results(tmp_path / "out")) == ["a.json", "b.json"]


def test_only_numbered_folders_hold_what_was_set_aside(load, tmp_path):
    folder = photos(tmp_path / "in", a=1)
    photos(folder / "earlier", b=1)
    load(INVERT).run(image=folder / "a.png", output=folder)
    assert list(load(INVERT).run(image=folder)["dark"]) == ["a", "earlier/b"]


def test_what_was_set_aside_is_not_read_with_the_results(load, tmp_path):
    for graph in (INVERT.replace("{dark: $dark}", "{dark: $dark, copy: $image}"), INVERT):
        load(graph).run(image={"a": flat(1)}, output=tmp_path / "out")
    assert list(load(INVERT).run(image=tmp_path / "out")["dark"]) == ["dark/a"]


def test_a_caller_that_streams_may_remove_each_result(load, tmp_path):
    run = load(INVERT).stream(image={key: flat(1) for key in "abc"}, output=tmp_path / "out")
    for item in run:
        item["dark"].unlink()
    assert (run.summary.done, run.summary.failures) == (3, [])


def test_one_deleted_result_fails_a_run_that_is_awaited(load, tmp_path):
    class Remover:
        @hookimpl
        def sightgraph_item_finished(self, item):
            item["dark"].unlink()

    summary = load(INVERT).stream(image=flat(1), output=tmp_path / "out", observers=[Remover()]).wait()
    assert ["deleted during the run" in failure.cause for failure in summary.failures] == [True]


def test_values_that_a_sweep_no_longer_has_are_set_aside(load, tmp_path):
    graph = load("inputs: {xs: 'list[int]'}\nnodes: {a: {use: toy.add, x: {each: $xs}}}\noutputs: {a: $a}")
    for values in ([1, 2], [2, 3]):
        graph.run(xs=values, output=tmp_path / "out")
    assert list(results(tmp_path / "out")) == ["a/xs=2.json", "a/xs=3.json", "earlier/1/a/xs=1.json"]


@pytest.mark.parametrize("given", [".", "**/*.png"])
@pytest.mark.parametrize("first", ["out1", "deep/er/out1", "."])
def test_earlier_results_are_not_read_as_photos(load, tmp_path, first, given):
    folder = photos(tmp_path / "in", a=1)
    load(INVERT).run(image=folder, output=folder / first)
    load(INVERT.replace("{dark: $dark}", "{dark: {from: $dark, format: tiff}}")).run(
        image=folder, output=folder / first
    )
    run = load(INVERT).stream(image=folder / given, output=folder / "out2")
    assert [item.key for item in run] == ["a"]
    assert "passed over results of earlier runs" in run.summary.notes[0]


@pytest.mark.parametrize("given", ["runs/one/dark", "runs/one", "runs/*/dark/*.png", "runs"])
def test_results_are_read_when_nothing_else_is_meant(load, tmp_path, given):
    load(INVERT).run(image={"a": flat(1)}, output=tmp_path / "runs/one")
    assert [image.max() for image in load(INVERT).run(image=tmp_path / given)["dark"].values()] == [1]


@pytest.mark.parametrize("deleted", ["out", "out/dark"])
def test_results_that_are_deleted_during_the_run_fail_it(load, tmp_path, deleted):
    run = load(INVERT).stream(image={key: flat(1) for key in "abc"}, output=tmp_path / "out")
    for number, _ in enumerate(run):
        if number == 2:
            shutil.rmtree(tmp_path / deleted)
    assert ["deleted during the run" in failure.cause for failure in run.summary.failures] == [True]
    assert len(record(tmp_path / "out")["failures"]) == 1


@pytest.mark.parametrize(
    ("given", "change"),
    [
        ("words/a.txt", lambda folder: write(folder / "a.txt", "longer")),
        ("words", lambda folder: write(folder / "a.txt", "longer")),
        ("words", lambda folder: write(folder / "b.txt", "new")),
        ("words", lambda folder: (folder / "a.txt").unlink()),
    ],
    ids=["file", "edited", "added", "removed"],
)
@pytest.mark.parametrize("wrap", [str, lambda path: Many({"a": path})], ids=["parameter", "for each item"])
def test_a_path_that_changes_during_the_run_fails_it(load, engine, tmp_path, given, change, wrap):
    @engine.register
    def meddle(*, path: Path) -> int:
        change(tmp_path / "words")
        return 0

    write(tmp_path / "words/a.txt", "old")
    graph = load("inputs: {path: Path}\nnodes: {n: {use: host.meddle, path: $path}}\noutputs: {n: $n}")
    with pytest.raises(RunError, match=r"\.txt changed during the run"):
        graph.run(path=wrap(tmp_path / given))


def test_a_runs_own_files_are_no_change_to_a_path(command, tmp_path):
    write(tmp_path / "graph.yaml", "nodes: {n: {use: toy.is_folder, path: .}}\noutputs: {n: $n}")
    done = command("run", "graph.yaml", "--cache", "cache")
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="it has no flock")
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_can_hold_the_output(load, tmp_path, monkeypatch, recwarn, code):
    def flock(*_):
        raise OSError(code, "no locks here")

    monkeypatch.setattr("fcntl.flock", flock)
    load(INVERT).run(image={"a": flat(1)}, output=tmp_path / "out")
    assert (list(results(tmp_path / "out")), recwarn.list) == (["dark/a.png"], [])
