"""A real Dask scheduler and two worker processes, on loopback."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import distributed
import numpy as np
import PIL.Image
import pytest

from sightgraph._execution import cluster
from support.files import environment, install, photos, python, results, write

PLUGIN = """
    import os
    import signal
    from typing import NamedTuple
    from sightgraph import Image, Many, node

    class Opened(NamedTuple):
        count: int
        log: object

    @node
    def handle(x: int) -> Opened:
        return Opened(1, open(__file__))

    @node
    def big(image: Image) -> Image:
        return image.repeat(150, 0).repeat(150, 1)

    @node
    def process(x: int) -> int:
        return os.getpid()

    @node
    def crash_once(x: int, *, mark: str) -> int:
        if x == 3 and not os.path.exists(mark):
            open(mark, "w").close()
            os.kill(os.getpid(), signal.SIGKILL)
        return x

    @node
    def version() -> int:
        return 1
"""
GRAPH = """
    inputs: {train: "Many[Image]", image: Image}
    nodes:
      large: {use: remote.big, image: $train}
      model: {use: toy.train, examples: $large}
      score: {use: toy.predict, image: $image, model: $model}
      level: {use: toy.brightness, image: $image}
      kept: {use: toy.reject, x: $level, value: 5}
      noisy: {use: toy.noisy, x: $kept, spread: {each: [10, 1000]}}
    outputs: {model: $model, score: $score, noisy: $noisy, large: $large}
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("cluster")
    install(home / "site", "remote", "[sightgraph]\nremote = remote", remote=PLUGIN)
    write(home / "g.yaml", GRAPH)
    photos(home / "in", **{f"p{level}": level for level in range(12)})
    return home


@pytest.fixture(scope="module")
def address(home, tmp_path_factory):
    dask = partial(
        subprocess.Popen, cwd=tmp_path_factory.mktemp("elsewhere"), env=environment(home), stderr=subprocess.DEVNULL
    )
    common = ["--scheduler-file", home / "scheduler.json", "--host", "127.0.0.1", "--no-dashboard"]
    common += ["--dashboard-address", "127.0.0.1:0"]
    processes = [
        dask([sys.executable, "-m", "distributed.cli.dask_scheduler", *common, "--port", "0"]),
        dask([sys.executable, "-m", "distributed.cli.dask_worker", *common, "--nworkers", "2", "--nthreads", "1"]),
    ]
    try:
        with distributed.Client(scheduler_file=home / "scheduler.json", timeout=60, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address
    finally:
        for process in reversed(processes):
            process.terminate()
            process.wait()


@pytest.fixture
def run(home, tmp_path):
    def run(name, *arguments):
        done = python(home, "-m", "sightgraph", "run", *arguments, "-o", tmp_path / name)
        assert "Traceback" not in done.stderr
        return done, results(tmp_path / name)

    return run


def test_results_and_failures_are_the_same_on_a_cluster(run, address, tmp_path):
    arguments = ["g.yaml", "train=in", "image=in"]
    _, expected = run("threads", *arguments, "--no-cache")
    for name in ("cold", "warm"):
        done, found = run(name, *arguments, "--scheduler", address, "--cache", tmp_path / "cache")
        assert (done.returncode, found) == (1, expected)
        assert "`p5` failed at `kept`: ValueError: 5 is unlucky" in done.stderr
    assert "model" not in json.loads((tmp_path / "warm/run.json").read_text())["nodes"]


def test_selective_search_gives_the_same_bytes_everywhere(run, address, tmp_path):
    (tmp_path / "photos").mkdir()
    for seed in range(3):
        pixels = np.random.default_rng(seed).integers(0, 255, (15, 20, 3), np.uint8).repeat(9, 0).repeat(9, 1)
        PIL.Image.fromarray(pixels).save(tmp_path / f"photos/{seed}.jpg")
    arguments = ["selective-search", f"image={tmp_path / 'photos'}"]
    _, expected = run("one", *arguments, "-j", "1", "--no-cache")
    assert len(expected) == 6
    assert run("cluster", *arguments, "--no-cache", "--scheduler", address)[1] == expected
    for name in ("cold", "warm"):
        assert run(name, *arguments, "-j", "3", "--cache", tmp_path / "cache")[1] == expected


def test_both_workers_are_used(run, address, tmp_path):
    text = f"nodes: {{p: {{use: remote.process, x: {{each: {list(range(40))}}}}}}}\noutputs: {{p: $p}}"
    _, found = run("out", write(tmp_path / "g.yaml", text), "--scheduler", address, "--no-cache")
    assert len(set(found.values())) == 2


def test_a_value_that_cannot_travel_names_its_node_output_and_type(run, address, tmp_path):
    graph = write(tmp_path / "g.yaml", "nodes: {h: {use: remote.handle, x: 1}}\noutputs: {count: $h.count}")
    done, _ = run("out", graph, "--scheduler", address)
    assert done.returncode == 1
    assert "failed at `h`: its output `log` is a TextIOWrapper" in done.stderr


def test_a_killed_worker_costs_no_result(run, address, tmp_path):
    arguments = ["g.yaml", "image=in", "--only", "noisy", "--no-cache"]
    crashing = write(
        tmp_path / "g.yaml", GRAPH.replace("toy.reject", "remote.crash_once").replace("value: 5", "mark: x")
    )
    done, found = run("out", crashing, *arguments[1:], f"kept.mark={tmp_path / 'mark'}", "--scheduler", address)
    assert (done.returncode, (tmp_path / "mark").exists()) == (0, True)
    assert found == run("clean", *arguments, "kept.value=-1")[1]


def test_a_worker_with_old_code_is_refused(address, home, tmp_path):
    graph = write(tmp_path / "g.yaml", "nodes: {v: {use: remote.version}}\noutputs: {v: $v}")
    install(tmp_path / "site", "remote", "[sightgraph]\nremote = remote", remote=PLUGIN.replace("return 1", "return 2"))
    done = python(tmp_path, "-m", "sightgraph", "run", graph, "--scheduler", address)
    assert (done.returncode, "a worker has other code for `remote.version`" in done.stderr) == (2, True)


def test_local_workers_start_cleanly_after_the_host_ran_a_parallel_kernel(tmp_path):
    program = """
        import os
        import numba, sightgraph

        @numba.njit(parallel=True)
        def total(n):
            result = 0
            for i in numba.prange(n):
                result += i
            return result

        def where(x: int) -> list:
            return [x + 1, os.getpid()]

        if __name__ == "__main__":
            assert total(10) == 45
            with sightgraph.Engine(2, scheduler="local") as engine:
                engine.register(where)
                nodes = {"n": {"use": "host.where", "x": "$x"}}
                found = engine.load({"inputs": {"x": "int"}, "nodes": nodes, "outputs": {"n": "$n"}}).run(x=1)["n"]
            print(found[0], found[1] != os.getpid())
    """
    done = python(tmp_path, write(tmp_path / "main.py", program))
    assert (done.stdout, done.stderr) == ("2 True\n", "")


def test_a_wrong_address_and_a_missing_extra_are_explained(run, tmp_path):
    done, _ = run("out", "g.yaml", "image=in", "--only", "noisy", "--scheduler", "nonsense://")
    assert (done.returncode, "cannot reach a Dask scheduler" in done.stderr) == (2, True)
    write(tmp_path / "site/distributed.py", "raise ImportError")
    graph = write(tmp_path / "g.yaml", "nodes: {a: {use: toy.add, x: 1}}\noutputs: {a: $a}")
    assert ".[dask]" in python(tmp_path, "-m", "sightgraph", "run", graph, "--scheduler", "local").stderr
    assert not os.path.exists(tmp_path / "out")


def test_an_address_where_nothing_answers_is_explained(tmp_path):
    program = "import sightgraph._execution.cluster as c, sightgraph.__main__ as m; c._CONNECT_SECONDS = 0.3; m.main()"
    graph = write(tmp_path / "g.yaml", "nodes: {a: {use: toy.add, x: 1}}\noutputs: {a: $a}")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = python(tmp_path, "-c", program, "run", graph, "--scheduler", f"127.0.0.1:{closed.getsockname()[1]}")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "cannot reach a Dask scheduler" in done.stderr


def test_no_result_is_lost_when_waiting_times_out_as_it_arrives(address, monkeypatch):
    monkeypatch.setattr(cluster, "_POLL", 0.0005)
    executor = cluster.DaskExecutor(address, 2)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(lambda n: executor.run(partial(abs, -n), lambda: False), range(300)))
    finally:
        executor.close()
    assert found == list(range(300))
