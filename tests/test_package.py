"""The docs' examples run, and a wheel holds the whole product."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from skimage.data import coffee

import sightgraph
from support.files import python, write

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PACKAGES = {
    "framework/sightgraph": "sightgraph",
    "plugins/sightgraph_plugins": "sightgraph_plugins",
    "graphs": "sightgraph_graphs",
}


def examples(language):
    blocks = [(page, re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)) for page in PAGES]
    return [pytest.param(text, id=f"{page.stem}-{n}") for page, texts in blocks for n, text in enumerate(texts)]


@pytest.mark.parametrize("text", examples("yaml"))
def test_a_graph_in_the_docs_runs(text, tmp_path):
    graph = sightgraph.Engine().load(write(tmp_path / "graph.yaml", text))
    assert graph.run(image=coffee()[::4, ::4]).keys() == graph.outputs.keys()


@pytest.mark.parametrize("text", examples("python"))
def test_a_program_in_the_docs_runs(text, tmp_path):
    done = python(tmp_path, write(tmp_path / "example.py", text))
    assert (done.returncode, done.stderr) == (0, "")


def test_the_tutorial_works_from_top_to_bottom(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("SIGHTGRAPH_CACHE", str(tmp_path / ".cache"))
    text = (ROOT / "docs/tutorial.md").read_text("utf-8")
    said = ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "yaml":
            write(tmp_path / block.split()[1], block)  # Its first line is a comment with its name.
        elif language == "sh":
            done = subprocess.run(["bash", "-ec", block], cwd=tmp_path, capture_output=True, text=True)
            said = done.stderr
            assert done.returncode == 0 or "# fails" in block, said
        elif language == "text":
            assert block in said
    assert [name for name in re.findall(r"`(out/[^`*]+)`", text) if not (tmp_path / name).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_in_the_docs_name_real_inputs_and_nodes(page):
    engine, text = sightgraph.Engine(), page.read_text("utf-8").replace("\\\n", " ")
    for name, rest in re.findall(r"sightgraph run (?!tint)([a-z-]+) ([^`#\n]*)", text):
        graph = engine.load(name).to_dict()
        named = {re.split(r"[.=]", word)[0] for word in shlex.split(rest) if "=" in word}
        assert named <= {*graph["inputs"], *graph["nodes"]}, name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_a_wheel_holds_every_file_of_the_three_packages(tmp_path):
    expected = set()
    for folder, package in PACKAGES.items():
        copy = shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
        expected |= {f"{package}/{path.relative_to(copy).as_posix()}" for path in copy.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=tmp_path, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
