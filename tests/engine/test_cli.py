"""The command line: arguments, messages and exit statuses."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from support.files import environment, photos, python, write

GRAPH = """
    description: Adds to the brightness.
    inputs:
      image: Image
      amounts: {type: "list[int]", default: [1], doc: What to add.}
    nodes:
      level: {use: toy.brightness, image: $image}
      sum: {use: toy.add, x: $level, amount: {each: $amounts}}
      words: {use: toy.settings}
    outputs: {sum: $sum, words: $words}
"""


@pytest.fixture(autouse=True)
def _files(tmp_path):
    write(tmp_path / "g.yaml", GRAPH)
    photos(tmp_path / "[2020] $trip", a=10, b=20)


def test_values_are_read_by_their_types(command, tmp_path):
    write(tmp_path / "[2020] $trip/notes.txt", "")
    arguments = ["image=[2020] $trip", "amounts=[1,02]", "sum.y=100", "words.text=[a: #1]", "words.names=[no,1.0]"]
    done = command("run", "g.yaml", *arguments, "-o", "o", "-j", "1", "--seed", "2", "--no-cache", "--no-report")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "o/sum/b/amounts=2.json").read_text() == "122\n"
    words = json.loads((tmp_path / "o/words.json").read_text())
    assert (words["text"], words["names"]) == ("[a: #1]", ["no", "1.0"])
    assert "other kinds: 1 .txt" in done.stderr
    assert "finished 2 items" in done.stderr


def test_a_mistake_shows_its_line_and_the_fix(command, tmp_path):
    write(tmp_path / "g.yaml", GRAPH.replace("x: $level", "x: $levle"))
    done = command("run", "g.yaml", "image=absent")
    assert done.returncode == 2
    assert done.stderr == (
        "error[reference]: there is no input or node `levle`\n"
        "  at g.yaml:7:26\n"
        "  7 |   sum: {use: toy.add, x: $levle, amount: {each: $amounts}}\n"
        "    |                          ^^^^^^\n"
        "  help: did you mean `$level`?\n\n"
        "error[input]: `image` is given absent, which does not exist\n"
        "  at the command line: image=absent\n"
        "  help: check the path\n"
    )
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run g.yaml", "`image` is missing"),
        ("run g.yaml photo.jpg", "image=photo.jpg"),
        ("run g.yaml imgae=.", "did you mean `image`"),
        ("run g.yaml image=. image=.", "given twice"),
        ("run g.yaml image=", "takes a file"),
        ("run g.yaml image=. sum.amont=1", "did you mean `amount`"),
        ("run g.yaml image=. amounts=5", "`[5]`"),
        ("run g.yaml image=. --only sums", "did you mean `sum`"),
        ("run g.yaml image=. -j 0", "-j"),
        ("run g.yaml --table absent.csv", "cannot read the table"),
        ("run absent.yaml", "cannot read absent.yaml"),
        ("run ./", "cannot read"),
        ("check g.yaml selective-serch", "did you mean `selective-search`"),
        ("describe toy.ad", "did you mean `toy.add`"),
    ],
)
def test_a_wrong_call_exits_with_two(command, arguments, message):
    done = command(*arguments.split())
    assert done.returncode == 2
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_list_and_describe(command):
    assert {"toy.add", "selective-search-fast", "segment"} <= set(command("list").stdout.split())
    node = " ".join(command("describe", "toy.settings").stdout.split())
    assert 'rate float > 0 default 1.0 count int default 0 text str default ""' in node
    graph = " ".join(command("describe", "g.yaml").stdout.split())
    assert "amounts list[int] default [1] What to add." in graph
    assert "sightgraph run g.yaml image=FILE" in graph


def test_help_imports_nothing_heavy(tmp_path):
    imported = python(tmp_path, "-X", "importtime", "-m", "sightgraph", "--help").stderr.split()
    assert "typer" in imported
    assert not {"numpy", "numba", "cv2", "pydantic", "rich"} & set(imported)


def test_a_terminal_gets_a_progress_bar(tmp_path):
    ours, theirs = pty.openpty()
    arguments = [sys.executable, "-m", "sightgraph", "run", "g.yaml", "image=."]
    process = subprocess.Popen(arguments, cwd=tmp_path, env=environment(tmp_path, TERM="xterm"), stderr=theirs)
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while part := os.read(ours, 4096):
            shown += part
    os.close(ours)
    assert process.wait() == 0
    assert b"2/2" in shown


def test_the_demo_prints_where_its_report_is(command, tmp_path):
    done = command("demo")
    assert done.returncode == 0, done.stderr
    report = (tmp_path / done.stderr.rpartition("The report is ")[2].strip()).read_text("utf-8")
    for system in ("Selective search", "Exemplar-SVM", "Scene segmentation", "Object discovery", "Cosegmentation"):
        assert f"{system}: " in report


def test_a_graph_that_is_printed_into_such_a_pipe_is_utf_8(tmp_path):
    words = [sys.executable, "-m", "sightgraph", "describe", "tiny-image-search", "--yaml"]
    done = subprocess.run(words, env=environment(tmp_path, PYTHONIOENCODING="cp1252"), capture_output=True, check=True)
    assert "32×32" in done.stdout.decode()


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
@pytest.mark.parametrize("words", [["list", "nodes"], ["describe", "segment.felzenszwalb"], ["run", "猫.yaml"]])
def test_a_pipe_that_lacks_some_characters_still_gets_the_text(tmp_path, encoding, words):
    env = environment(tmp_path, PYTHONIOENCODING=encoding)
    done = subprocess.run([sys.executable, "-m", "sightgraph", *words], env=env, capture_output=True, check=False)
    assert (done.returncode, b"Traceback" in done.stderr) == (2 * (words[0] == "run"), False)
    assert len(done.stdout or done.stderr) > 20
