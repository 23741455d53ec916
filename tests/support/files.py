"""Files, plugins and commands for tests."""

import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import numpy as np
import PIL.Image

TESTS = Path(__file__).parents[1]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
    return path


def flat(level, shape=(4, 6)):
    return np.full((*shape, 3), level, np.uint8)


def photos(folder, **levels):
    """A flat PNG for each name."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, level in levels.items():
        PIL.Image.fromarray(flat(level)).save(folder / f"{name}.png")
    return folder


def install(site, package, entry_points, **modules):
    """What pip would leave in `site` for a package with these entry points and modules."""
    write(site / f"{package}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    write(site / f"{package}-1.0.dist-info/entry_points.txt", entry_points)
    for name, source in modules.items():
        write(site / f"{name.replace('__', '/', 1)}.py", source)


def environment(folder, **variables):
    """For a process that sees the toy plugin and whatever is installed in `folder/site`."""
    install(folder / "site", "toy_nodes", "[sightgraph]\ntoy = support.toy\n")
    paths = os.pathsep.join([str(folder / "site"), str(TESTS)])
    own = {"PYTHONPATH": paths, "PYTHONDONTWRITEBYTECODE": "1", "SIGHTGRAPH_CACHE": str(folder / "default-cache")}
    return os.environ | own | variables


def python(folder, *arguments, **variables):
    command = [sys.executable, *map(str, arguments)]
    env = environment(folder, **variables)
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=300, check=False)


def start(folder, *arguments):
    command = [sys.executable, "-m", "sightgraph", *map(str, arguments)]
    return subprocess.Popen(command, cwd=folder, env=environment(folder), stderr=subprocess.PIPE, text=True)


def results(folder):
    """The bytes of every file in an output folder, but for the record and the report of the run."""
    files = (
        path for path in sorted(folder.rglob("*")) if path.is_file() and path.name not in ("run.json", "report.html")
    )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
