"""The output folder: names, the record, and what a run may and may not touch."""

import json
import sys
import zlib
from pathlib import Path

import pytest

from sightgraph import GraphError, InputError, Many, RunError
from support.files import flat, photos, results, write

INVERT = "inputs: {image: Image}\nnodes: {dark: {use: toy.invert, image: $image}}\noutputs: {dark: $dark}"


def test_files_are_named_by_output_key_and_sweep(load, tmp_path):
    graph = load("""
        inputs: {image: Image}
        nodes:
          grey: {use: toy.grey, image: $image, gain: {each: [1, 0.5]}}
          texts: {use: toy.settings, text: {each: [a/b]}}
          one: {use: toy.add, x: 1}
        outputs: {grey: $grey, texts: $texts, one: $one}
    """)
    graph.run(image=photos(tmp_path / "in/sub", **{"a.b": 1}).parent, output=tmp_path / "out", seed=3)
    names = [
        "grey/sub/a.b/grey.gain=0.5.png",
        "grey/sub/a.b/grey.gain=1.png",
        "one.json",
        "texts/texts.text=a%2Fb.json",
    ]
    assert list(results(tmp_path / "out")) == names
    record = json.loads((tmp_path / "out/run.json").read_text())
    assert (record["status"], record["seed"], record["failures"]) == ("finished", 3, [])
    assert (record["nodes"]["grey"]["calls"], record["graph"]["nodes"]["one"]["amount"]) == (2, 0)
    assert record["nodes"]["grey"]["seconds"] > 0
    assert {"sightgraph", "python", "numpy"} <= record["versions"].keys()


def test_a_key_never_leads_outside_the_folder(load, tmp_path):
    keys = ["../x", "/abs", "a/../../b", "..", "a\\..\\c", "nul\0"]
    written = load(INVERT).run(image=dict.fromkeys(keys, flat(1)), output=tmp_path / "deep/out")["dark"]
    assert len(results(tmp_path / "deep/out/dark")) == len(results(tmp_path / "deep")) == len(written) == len(keys)


def test_the_runs_own_output_is_not_an_input(load, tmp_path):
    folder = photos(tmp_path / "in", a=1)
    for output in (folder / "out", folder / "out"):
        assert list(load(INVERT).run(image=folder, output=output)["dark"]) == ["a"]
    same = photos(tmp_path / "same", a=1)
    for _ in range(2):
        assert list(load(INVERT).run(image=same, output=same)["dark"]) == ["a"]


def test_inputs_are_never_overwritten_even_if_a_run_wrote_them(load, tmp_path):
    load(INVERT).run(image={"a": flat(1)}, output=tmp_path / "out")
    before = results(tmp_path / "out")
    with pytest.raises(RunError, match="is an input of this run"):
        load(INVERT).run(image=tmp_path / "out/dark", output=tmp_path / "out")
    assert results(tmp_path / "out") == before


def test_files_that_no_run_wrote_are_left_alone(load, tmp_path):
    mine = write(tmp_path / "out/dark/a.png", "precious")
    with pytest.raises(RunError, match="no run wrote is in the way"):
        load(INVERT).run(image={"a": flat(1), "b": flat(2)}, output=tmp_path / "out")
    assert mine.read_text() == "precious"
    record = write(tmp_path / "other/run.json", '{"mine": 1}')
    with pytest.raises(InputError, match="not the record of a run"):
        load(INVERT).run(image=flat(1), output=tmp_path / "other")
    assert list(record.parent.iterdir()) == [record]
    with pytest.raises(InputError, match="cannot write to"):
        load(INVERT).run(image=flat(1), output=record)


def test_a_rerun_replaces_its_own_files_and_sets_aside_those_of_failed_items(load, tmp_path):
    folder = photos(tmp_path / "in", a=1, b=2, c=3)
    load(INVERT).run(image=folder, output=tmp_path / "out")
    before = results(tmp_path / "out")
    photos(folder, a=100)
    (folder / "b.png").write_bytes(b"broken")
    (folder / "c.png").unlink()
    with pytest.raises(RunError):
        load(INVERT).run(image=folder, output=tmp_path / "out")
    after = results(tmp_path / "out")
    assert list(after) == ["dark/a.png", "dark/c.png", "earlier/1/dark/b.png"]
    assert after["dark/a.png"] != before["dark/a.png"]


def test_a_shorter_returned_collection_leaves_no_old_members(load, tmp_path):
    graph = load("inputs: {x: int}\nnodes: {d: {use: toy.digits, x: $x}}\noutputs: {d: $d}")
    for number in (123, 4):
        graph.run(x=Many({"a": number}), output=tmp_path / "out")
    assert results(tmp_path / "out") == {"d/a/d0.json": b"4\n"}


def test_a_record_cannot_claim_files_outside_its_folder(load, tmp_path):
    outside = write(tmp_path / "precious.txt", "precious")
    files = {"dark": {"a": dict.fromkeys(["../precious.txt", str(outside)], (zlib.crc32(b"precious"),))}}
    write(tmp_path / "out/run.json", json.dumps({"versions": {"sightgraph": "0"}, "files": files}))
    with pytest.raises(RunError):
        load(INVERT).run(image={"a": b"broken"}, output=tmp_path / "out")
    assert outside.exists()


def test_two_runs_cannot_share_a_folder_at_once(load, tmp_path):
    graph = load(INVERT)
    for _ in graph.stream(image=flat(1), output=tmp_path / "out"):
        with pytest.raises(InputError, match="another run"):
            graph.run(image=flat(1), output=tmp_path / "out")
    assert graph.run(image=flat(1), output=tmp_path / "out")["dark"].exists()


def test_a_result_that_the_user_edited_is_neither_replaced_nor_removed(load, tmp_path):
    written = load(INVERT).run(image={key: flat(1) for key in "abc"}, output=tmp_path / "out")["dark"]
    for key in "ab":
        written[key].write_text("mine")
    written["c"].write_bytes(b"")
    with pytest.raises(RunError) as caught:
        load(INVERT).run(image={"a": flat(1), "b": b"broken", "c": flat(1)}, output=tmp_path / "out")
    assert {f.item: "edited" in f.cause for f in caught.value.failures} == {"a": True, "b": False}
    assert [written[key].read_bytes()[:4] for key in "abc"] == [b"mine", b"mine", b"\x89PNG"]


def test_identical_files_are_taken_over_when_the_record_is_lost(load, tmp_path):
    load(INVERT).run(image={"a": flat(1)}, output=tmp_path / "out")
    (tmp_path / "out/run.json").unlink()
    for level in (1, 2):
        assert load(INVERT).run(image={"a": flat(level)}, output=tmp_path / "out")["dark"]["a"].exists()


def test_path_parameters_are_inputs_too(load, engine, tmp_path, monkeypatch):
    @engine.register
    def joined(*, files: list[Path]) -> str:
        return "".join(file.read_text() for file in files)

    text = "nodes: {v: {use: host.joined, files: [NAME]}}\noutputs: {v: $v}"
    write(tmp_path / "words.txt", "words")
    monkeypatch.chdir(write(tmp_path / "elsewhere/words.txt", "other").parent)
    graph = load(text.replace("NAME", "words.txt"))
    assert graph.run() == engine.load(graph.to_dict()).run() == {"v": "words"}
    graph.run(output=tmp_path / "out")
    with pytest.raises(RunError, match="is an input of this run"):
        load(text.replace("NAME", "out/v.json")).run(output=tmp_path / "out")
    with pytest.raises(GraphError, match=r"absent\.txt does not exist"):
        load(text.replace("NAME", "absent.txt"))
    assert list(graph.run({"v.files": {"each": [["words.txt"]]}})["v"].values()) == ["other"]


def test_names_from_a_table_or_an_annotation_file_stay_inside_too(load, tmp_path):
    photos(tmp_path / "data", a=1)
    table = write(tmp_path / "data/t.csv", f"name,image\n../../x,a.png\n{tmp_path}/y,a.png")
    coco = write(tmp_path / "data/c.json", json.dumps({"images": [{"id": 1, "file_name": "..\\..\\z.jpg"}]}))
    load(INVERT).run(table=table, output=tmp_path / "deep/out")
    load("inputs: {boxes: Boxes}\noutputs: {boxes: $boxes}").run(boxes=coco, output=tmp_path / "deep/out")
    assert len([*results(tmp_path / "deep/out/dark"), *results(tmp_path / "deep/out/boxes")]) == 3
    assert len(results(tmp_path / "deep")) == 3


def test_results_of_inputs_that_are_gone_are_kept_and_noted(load, tmp_path):
    def notes(graph, keys):
        load(graph).run(image=dict.fromkeys(keys, flat(1)), output=tmp_path / "out")
        return json.loads((tmp_path / "out/run.json").read_text())["notes"]

    assert notes(INVERT, "ab") == notes(INVERT, "ab") == []
    assert notes(INVERT, "a") == [f"{tmp_path / 'out'} also holds results of earlier runs: `dark/b.png`"]
    (tmp_path / "out/dark/b.png").unlink()
    assert notes(INVERT, "a") == []


@pytest.mark.skipif(sys.platform != "linux", reason="file names are always Unicode elsewhere")
@pytest.mark.parametrize(("row", "status"), [("é,a.png", 1), ("e,é.png", 2)])
def test_a_name_that_the_locale_cannot_spell_is_explained(command, tmp_path, row, status):
    write(photos(tmp_path, a=1, é=2) / "t.csv", f"name,image\n{row}\nplain,a.png")
    graph = write(tmp_path / "graph.yaml", INVERT)
    done = command("run", graph, "--table", "t.csv", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert (done.returncode, "PYTHONUTF8=1" in done.stderr, "Error" in done.stderr) == (status, True, False)
