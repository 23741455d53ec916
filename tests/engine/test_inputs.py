"""Folders, globs, pairs and tables."""

import os

import pytest

from sightgraph import InputError, Location, RunError
from support.files import flat, photos, write

ONE = "inputs: {image: Image}\nnodes: {level: {use: toy.brightness, image: $image}}\noutputs: {level: $level}"
TWO = """
    inputs: {left: Image, right: Image, amount: {type: int, default: 0}}
    nodes:
      a: {use: toy.brightness, image: $left}
      b: {use: toy.brightness, image: $right}
      sum: {use: toy.add, x: $a, y: $b, amount: $amount}
    outputs: {sum: $sum, b: $b}
"""


def test_a_folder_is_searched_recursively_in_key_order(load, tmp_path):
    folder = photos(tmp_path / "in", b=1, **{"a.v2": 2, "é x": 3, ".hidden": 9})
    photos(folder / "sub", c=4)
    photos(folder / ".git", d=9)
    (folder / "b.JPG").write_bytes((folder / "b.png").read_bytes())
    (folder / "linked").symlink_to(photos(tmp_path / "elsewhere", e=5))
    (folder / "sub/loop").symlink_to(folder)
    for name in ("notes.txt", "more.TXT", "README"):
        write(folder / name, "")
    run = load(ONE).stream(image=folder)
    levels = run.results()["level"]
    assert list(levels.items()) == [("a.v2", 2), ("b.JPG", 1), ("b.png", 1), ("linked/e", 5), ("sub/c", 4), ("é x", 3)]
    assert run.summary.skipped == {".txt": 2, "no suffix": 1}


def test_globs_and_lists(load, tmp_path):
    graph = load(ONE)
    photos(tmp_path / "in/x", a=1, b=2)
    photos(tmp_path / "in/y [1]", a=3)
    assert list(graph.run(image=f"{tmp_path}/in/x/*.PNG")["level"]) == ["a", "b"]
    assert list(graph.run(image=f"{tmp_path}/in/**/a.*")["level"]) == ["x/a", "y [1]/a"]
    assert list(graph.run(image=tmp_path / "in/y [1]")["level"]) == ["a"]
    assert list(graph.run(image=[tmp_path / "in/x/b.png", tmp_path / "in/y [1]"])["level"]) == ["a", "b"]
    assert list(graph.run(image=[tmp_path / "in/x", tmp_path / "in/y [1]"])["level"]) == ["x/a", "x/b", "y [1]/a"]
    assert dict(graph.run(image=[flat(7), flat(8)])["level"]) == {"0": 7, "1": 8}
    assert dict(graph.run(image=[])["level"]) == {}
    assert graph.run(image=tmp_path / "in/x/b.png")["level"] == 2


def test_absent_inputs_are_all_reported_before_any_work(load, tmp_path):
    photos(tmp_path / "photos", a=1)
    write(tmp_path / "texts/a.txt", "")
    with pytest.raises(InputError) as caught:
        load(TWO).run(left=tmp_path / "fotos", right=tmp_path / "texts")
    absent, empty = caught.value.faults
    assert absent.help == f"did you mean {tmp_path / 'photos'}?"
    assert "holds no file for `right`, only `.txt`" in empty.message


def test_folders_are_paired_and_a_key_without_a_partner_is_named(load, tmp_path):
    left, right = photos(tmp_path / "l", a=1, b=2), photos(tmp_path / "r", a=10, c=30)
    with pytest.raises(RunError) as caught:
        load(TWO).run(left=left, right=right)
    assert dict(caught.value.results["sum"]) == {"a": 11}
    assert sorted((f.item, f.node, "no partner" in f.cause) for f in caught.value.failures) == [
        ("b", "right", True),
        ("c", "left", True),
    ]
    with pytest.raises(InputError, match="none in common"):
        load(TWO).run(left=left, right=photos(tmp_path / "other", z=1))


def test_a_single_file_is_shared_and_the_first_input_names_the_item(load, tmp_path):
    left, right = photos(tmp_path / "l", a=1, b=2), photos(tmp_path / "r", z=10) / "z.png"
    run = load(TWO).stream(left=left, right=right)
    results = run.results()
    assert (dict(results["sum"]), results["b"], run.summary.nodes["b"].calls) == ({"a": 11, "b": 12}, 10, 1)
    written = load(TWO).run(right=right, left=left / "b.png", output=tmp_path / "out")
    assert written["sum"] == tmp_path / "out/sum/b.json"


def test_keys_pairs_collections_and_notes_the_unpaired(load):
    graph = load("""
        inputs: {left: "Many[int]", right: {type: "Many[int]", keys: left}}
        nodes: {keys: {use: toy.paired, left: $left, right: $right}}
        outputs: {keys: $keys}
    """)
    run = graph.stream(left={"a": 1, "b": 2}, right={"c": 3, "a": 1})
    with pytest.raises(RunError, match=r"`b` failed at `right`.*no partner") as caught:
        run.results()
    assert caught.value.results == {"keys": [["a"], ["a"]]}
    assert "`c`" in run.summary.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "name,left,right,amount\nx,in/a.png,in/b.png,100\ny,in/b.png,in/b.png,\n",
        "\ufeffPairs\r\n\r\nName;Left;RIGHT;Amount;Note\r\n"
        "x; in/a.png;in/b.png;100;ok\r\n;;\r\ny;in/b.png;in/b.png\r\n",
    ],
)
def test_a_table_gives_one_item_for_each_row(load, tmp_path, text):
    photos(tmp_path / "data/in", a=1, b=2)
    (tmp_path / "data/pairs.csv").write_bytes(text.encode())
    assert dict(load(TWO).run(table=tmp_path / "data/pairs.csv")["sum"]) == {"x": 103, "y": 4}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,left,right\nx,a.png,a.png\nx,a.png,a.png", r"also on line 2\n.*t\.csv:3"),
        ("name,left,right\nx,a.png,b.png", r"b\.png, which does not exist\n.*t\.csv:2"),
        ("name,left,right,amount\nx,a.png,a.png,many", "valid integer"),
        ("name,left,rigth\nx,a.png,a.png", "did you mean `right`"),
        ("name,left\nx,a.png", "`right` is missing"),
        ("name,left,right\n", "no rows"),
        ("a,b\n1,2", "no column"),
    ],
)
def test_a_wrong_table_is_explained(load, tmp_path, text, cause):
    photos(tmp_path, a=1)
    with pytest.raises(InputError, match=cause):
        load(TWO).run(table=write(tmp_path / "t.csv", text))


def test_a_number_with_thousands_is_quoted_as_it_was_written(load, tmp_path):
    with pytest.raises(InputError, match=r"cannot be `1,200\.25`"):
        load("inputs: {x: float}\noutputs: {x: $x}").run(table=write(tmp_path / "t.csv", 'name,x\na,"1,200.25"'))


def test_odd_names_and_special_files(load, tmp_path, monkeypatch):
    monkeypatch.chdir(photos(tmp_path / "in", **{"~tmp": 1}))
    os.mkfifo("pipe.png")
    graph = load(ONE)
    assert graph.run(image="~tmp.png")["level"] == graph.run(image=".")["level"]["~tmp"] == 1
    for wrong, cause in [("", "empty path"), ({1: flat(1), "1": flat(2)}, "same as text")]:
        with pytest.raises(InputError, match=cause):
            graph.run(image=wrong)


def test_a_generator_may_reuse_its_buffer(load):
    def frames(buffer):
        for buffer[:] in (1, 2, 3):
            yield buffer

    assert list(load(ONE).run(image=frames(flat(0)))["level"].values()) == [1, 2, 3]


def test_an_empty_cell_fails_its_row(load, tmp_path):
    photos(tmp_path, a=1)
    with pytest.raises(RunError, match="`y` failed at `right`: its cell is empty, on line 3"):
        load(TWO).run(table=write(tmp_path / "t.csv", "name,left,right\nx,a.png,a.png\ny,a.png,"))


def test_accents_pair_up_however_they_are_composed(load, tmp_path):
    split, whole = "cafe\u0301", "caf\u00e9"
    left, right = photos(tmp_path / "l", **{split: 1}), photos(tmp_path / "r", **{whole: 10})
    assert dict(load(TWO).run(left=left, right=right)["sum"]) == {split: 11}
    graph = load("""
        inputs: {image: "Many[Image]", place: {type: "Many[Location]", keys: image}}
        nodes: {keys: {use: toy.listed, values: $place}}
        outputs: {keys: $keys}
    """)
    run = graph.stream(image=left, place=write(tmp_path / "t.csv", f"key,latitude,longitude\n{whole},1,2"))
    assert (run.results()["keys"], run.summary.notes) == ({split: Location(1, 2)}, [])
