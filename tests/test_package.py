"""The docs' examples run, a wheel holds the whole product, and its requirements are true."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement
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
CAPPED = ("numba", "pillow")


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


def requirements():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    return {each.name: each for each in map(Requirement, project["dependencies"] + extras["dask"] + extras["deep"])}


def bounds():
    return {name: {part.operator: part.version for part in each.specifier} for name, each in requirements().items()}


def test_each_required_library_has_a_floor_and_only_those_with_private_parts_in_use_have_a_cap():
    operators = {name: sorted(clause.operator for clause in each.specifier) for name, each in requirements().items()}
    assert operators == {name: ["<", ">="] if name in CAPPED else [">="] for name in operators}


@pytest.mark.parametrize("name", CAPPED)
def test_a_cap_admits_the_installed_release_and_is_in_the_docs(name):
    assert version(name) in requirements()[name].specifier
    assert f"| {name} | {bounds()[name]['<']} |" in (ROOT / "docs/installing.md").read_text("utf-8").lower()


def test_the_floors_script_holds_each_library_at_its_floor(tmp_path):
    lines = python(tmp_path, ROOT / "scripts/floors.py").stdout.splitlines()
    assert {f"{name}=={each['>=']}" for name, each in bounds().items()} <= set(lines)


@pytest.mark.parametrize(
    ("version", "platform", "machine", "has_wheel"),
    [
        ("3.11", "linux", "x86_64", True),
        ("3.13", "darwin", "arm64", True),
        ("3.13", "darwin", "x86_64", True),
        ("3.13", "win32", "AMD64", True),
        ("3.14", "linux", "x86_64", False),
        ("3.14", "darwin", "arm64", False),
        ("3.11", "linux", "aarch64", False),
        ("3.13", "win32", "ARM64", False),
    ],
)
def test_pymaxflow_is_required_only_where_it_has_wheels(version, platform, machine, has_wheel):
    host = {"python_version": version, "sys_platform": platform, "platform_machine": machine}
    assert requirements()["pymaxflow"].marker.evaluate(host) == has_wheel


@pytest.mark.parametrize(("alias", "library"), [("cv2", "cv2"), ("np", "numpy"), ("ndimage", "scipy.ndimage")])
def test_each_required_library_has_the_names_that_the_source_uses(alias, library):
    """On the floors, this also covers the code that their quick tests never reach."""
    source = "".join(path.read_text("utf-8") for folder in PACKAGES for path in (ROOT / folder).rglob("*.py"))
    names = set(re.findall(rf"\b{alias}\.(\w+)", source))
    assert names
    assert [name for name in names if not hasattr(import_module(library), name)] == []
