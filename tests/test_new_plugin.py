"""`sightgraph new-plugin`, from the command to a node in a bundled graph."""

import os
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distributions
from pathlib import Path

import numpy as np
import PIL.Image
import pytest

import sightgraph
from sightgraph._cli.scaffolding import create_plugin
from sightgraph.testing import sample_image
from support.files import python, write


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A folder with a photo, and an environment that sees this one's packages but takes installs itself."""
    home = tmp_path_factory.mktemp("author")
    venv.create(home / "env", symlinks=os.name != "nt")
    write(site(home) / "outer.pth", f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n")
    PIL.Image.fromarray(sample_image()).save(home / "photo.png")
    assert "cd night-light" in run(home, "sightgraph", "new-plugin", "night-light")
    run(home, "pip", "install", "--no-index", "--no-build-isolation", "--no-cache-dir", "./night-light[test]")
    return home


def site(home, part="purelib"):
    return Path(sysconfig.get_path(part, "venv", {"base": home / "env"}))


def run(home, *arguments):
    command = [site(home, "scripts") / "python", "-m", *arguments]
    env = os.environ | {"SIGHTGRAPH_CACHE": str(home / "cache"), "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    done = subprocess.run(command, cwd=home, env=env, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_its_own_tests_pass(home):
    assert "3 passed" in run(home, "pytest", "night-light")


def test_its_node_replaces_one_of_a_bundled_graph(home):
    swap = ["drawn.use=night_light.spotlight", "drawn.dim=1", "drawn.count=0"]
    run(home, "sightgraph", "run", "selective-search", "image=photo.png", *swap, "-o", "out")
    [picture] = (home / "out").glob("picture*/*.jpg")
    assert np.asarray(PIL.Image.open(picture)).max() == 0


def test_pip_is_never_asked_for_sightgraph(home):
    [package] = distributions(path=[str(site(home))])
    assert package.name == "sightgraph-night-light"
    assert not [need for need in package.requires if "sightgraph" in need.lower()]


def test_its_code_is_tidy(tmp_path):
    create_plugin("tidy", tmp_path)
    for command in (["check"], ["format", "--check"]):
        subprocess.run([sys.executable, "-m", "ruff", *command, "--no-cache"], cwd=tmp_path / "tidy", check=True)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        *(
            (name, "cannot be a plugin's name")
            for name in ("", "2d", "Tint", "a.b", "a b", "a/b", "..", "a-", "a" * 41)
        ),
        ("image", "belongs to a plugin of `sightgraph "),
        ("selective-search", "belongs to a plugin of `sightgraph "),
        ("host", "belongs to the nodes that a program registers"),
        ("plugins", "belongs to the installed package `sightgraph_plugins`"),
    ],
)
def test_an_unfit_name_is_refused(name, message, tmp_path):
    with pytest.raises(sightgraph.GraphError, match=message):
        create_plugin(name, tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_an_existing_folder_is_left_alone(tmp_path):
    kept = write(tmp_path / "tint/README.md", "mine")
    done = python(tmp_path, "-m", "sightgraph", "new-plugin", "tint")
    assert (done.returncode, list(kept.parent.iterdir()), kept.read_text()) == (2, [kept], "mine")
    assert done.stderr.startswith("error[new-plugin]: `tint` exists already")


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    with pytest.raises(sightgraph.GraphError, match=r"cannot write `.*tint`"):
        create_plugin("tint", tmp_path / "absent")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("def (:", "SyntaxError: invalid syntax (nodes.py, line 1)"),
        ("import absent_package", "it needs the package `absent_package`"),
        ("raise SystemExit('no licence')", "SystemExit: no licence"),
    ],
)
def test_once_broken_it_is_listed_with_its_cause_and_stops_nothing_else(home, line, cause):
    nodes = site(home) / "sightgraph_night_light/nodes.py"
    source = nodes.read_text()
    nodes.write_text(f"{line}\n{source}")
    try:
        rows = {row.split()[0]: row for row in run(home, "sightgraph", "list", "plugins").splitlines()}
        run(home, "sightgraph", "run", "selective-search", "image=photo.png", "-o", "other")
    finally:
        nodes.write_text(source)
    assert [name for name, row in rows.items() if "broken" in row] == ["night_light"]
    assert cause in rows["night_light"]
