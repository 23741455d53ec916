"""Forks take the items of a large run, and change no result."""

import json
import os
import signal
import sys
import time
from pathlib import Path

import pytest

from support.files import TESTS, install, photos, python, results, start, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

PLUGIN = """
import os, pathlib, subprocess, threading, time
import numpy.random
from sightgraph import Image, Many, node

SEEN = []
if os.environ.get("THREADED"):
    threading.Thread(target=time.sleep, args=[100], daemon=True).start()

@node
def level(image: Image, *, crash: int = -1, seconds: float = 0) -> int:
    pathlib.Path(f"pid-{os.getpid()}").touch()
    if image.flat[0] == crash:
        os._exit(1)
    assert not image.flags.writeable
    time.sleep(seconds)
    return int(image.flat[0])

@node
def ended(image: Image) -> int:
    program = subprocess.Popen(["sleep", "0.2"])
    program.terminate()
    return program.wait()

@node
def noise(image: Image) -> float:
    time.sleep(0.01)
    return numpy.random.rand()

@node
def large(image: Image, *, number: int) -> numpy.ndarray:
    pathlib.Path(f"parent-{os.getppid()}").touch()
    return numpy.zeros(60 << 20, numpy.uint8)[: image.flat[0] + 1]

@node
def length(array: numpy.ndarray) -> int:
    return len(array)

@node
def count(values: Many[object]) -> int:
    return len(values)

@node
def copied(image: Image, *, total: int) -> Image:
    import gc, weakref
    gc.disable()
    SEEN.append(weakref.ref(image))
    assert sum(earlier() is not None for earlier in SEEN) == 1
    return image.copy()

@node
def locked(image: Image) -> object:
    return threading.Lock(), int(image.flat[0])

@node
def unlock(pairs: Many[object]) -> int:
    return sum(number for _, number in pairs.values())
"""
GRAPH = """
inputs: {image: "Many[Image]"}
nodes:
  level: {use: busy.level, image: $image}
  sum: {use: toy.total, values: $level}
  again: {use: toy.add, x: $level, amount: $sum}
outputs: {again: $again}
"""
RUN = ["run", "g.yaml", "image=in", "-j", "2"]


@pytest.fixture(autouse=True)
def project(tmp_path):
    install(tmp_path / "site", "busy", "[sightgraph]\nbusy = busy", busy=PLUGIN)
    write(tmp_path / "g.yaml", GRAPH)
    photos(tmp_path / "in", **{f"p{level}": level for level in range(20)})


def processes(folder):
    return [int(path.name[4:]) for path in folder.glob("pid-*")]


@pytest.mark.parametrize(
    ("options", "variables", "count"), [([], {}, 2), (["--scheduler", "threads"], {}, 1), ([], {"THREADED": "1"}, 1)]
)
def test_it_forks_only_where_that_is_wanted_and_safe(command, tmp_path, options, variables, count):
    assert command(*RUN, "level.seconds=0.01", *options, **variables).returncode == 0
    assert len(processes(tmp_path)) == count
    assert {name: int(text) for name, text in results(tmp_path / "out").items()} == {
        f"again/p{level}.json": 190 + level for level in range(20)
    }
    command(*RUN, "level.seconds=0.01", "again.amount=1", *options, **variables)
    assert json.loads((tmp_path / "out/run.json").read_text())["nodes"]["level"]["calls"] == 0


def test_a_value_that_cannot_be_pickled_stays_on_threads(command, tmp_path):
    nodes = "{locked: {use: busy.locked, image: $image}, sum: {use: busy.unlock, pairs: $locked}}"
    write(tmp_path / "g.yaml", f'inputs: {{image: "Many[Image]"}}\nnodes: {nodes}\noutputs: {{sum: $sum}}')
    assert command(*RUN).returncode == 0
    assert int(results(tmp_path / "out")["sum.json"]) == 190


def test_a_fork_leaves_signals_and_random_numbers_as_on_threads(command, tmp_path):
    nodes = "{ended: {use: busy.ended, image: $image}, noise: {use: busy.noise, image: $image}}"
    write(tmp_path / "g.yaml", f"inputs: {{image: Image}}\nnodes: {nodes}\noutputs: {{ended: $ended, noise: $noise}}")
    assert command(*RUN).returncode == 0
    found = results(tmp_path / "out")
    assert {int(found[f"ended/p{level}.json"]) for level in range(20)} == {-signal.SIGTERM}
    assert len({found[f"noise/p{level}.json"] for level in range(20)}) == 20


@pytest.mark.parametrize(("gathered", "on_threads"), [("length", False), ("large", True)])
def test_large_values_stay_in_forks_unless_they_must_all_come_back(command, tmp_path, gathered, on_threads):
    graph = f"""
        inputs: {{image: "Many[Image]"}}
        nodes:
          large: {{use: busy.large, image: $image, number: {{each: [1, 2]}}}}
          length: {{use: busy.length, array: $large}}
          count: {{use: busy.count, values: ${gathered}}}
        outputs: {{count: $count}}
    """
    write(tmp_path / "g.yaml", graph)
    assert command(*RUN, "--no-cache").returncode == 0
    assert sum(map(int, results(tmp_path / "out").values())) == 40
    assert (tmp_path / f"parent-{os.getpid()}").exists() == on_threads


def test_a_fork_lets_go_of_each_items_values(command, tmp_path):
    late = "  late: {use: busy.copied, image: $image, total: $sum}\noutputs: {late: $late}"
    write(tmp_path / "g.yaml", GRAPH.replace("outputs: {again: $again}", late))
    done = command(*RUN, "--no-cache")
    assert done.returncode == 0, done.stderr


def test_a_crash_fails_its_own_item(command, tmp_path):
    done = command(*RUN, "level.crash=7")
    assert (done.returncode, "`p7` failed at `level`" in done.stderr, "died" in done.stderr) == (1, True, True)
    assert len(results(tmp_path / "out")) == 19


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_no_fork_outlives_its_run(tmp_path, number):
    process = start(tmp_path, *RUN, "level.seconds=3600")
    while len(processes(tmp_path)) < 2:
        assert process.poll() is None
        time.sleep(0.02)
    process.send_signal(number)
    assert "Traceback" not in process.communicate(timeout=60)[1]  # It returns when every holder of stderr is gone.


def test_random_graphs_give_the_same_in_forks(tmp_path):
    program = f"""
        import runpy
        from sightgraph._execution import forks

        forks._ITEMS_A_FORK, jobs, send = 1, [], forks.Forks.run
        forks.Forks.run = lambda *arguments: jobs.append(1) or send(*arguments)
        tests = runpy.run_path({str(Path(TESTS, "engine/test_random_graphs.py"))!r})
        for seed in range(60):
            reference = tests["Reference"](seed, fragile=seed % 2 == 0)
            for cache in (None, "cache", "cache") if seed % 4 < 2 else (None,):
                tests["run"](reference, workers=2, scheduler="processes", cache=cache)
        assert len(jobs) > 100, len(jobs)
    """
    done = python(tmp_path, write(tmp_path / "program.py", program), OPENBLAS_NUM_THREADS="1")
    assert done.returncode == 0, done.stderr
