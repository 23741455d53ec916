"""Compiling, importing and loading are recorded apart from a node's own time."""

import json
import threading

import pytest

import sightgraph
from sightgraph._execution import evaluator, loops
from sightgraph._nodes import startup
from support.files import install, photos, write

PLUGIN = """
from sightgraph import Image, loading, node
from sightgraph._execution import evaluator
from sightgraph._nodes import startup

class Time:
    now = 0.0

def read():
    Time.now += 1e-9
    return Time.now

evaluator.perf_counter = startup.perf_counter = read  # Only these nodes move the clock.

@node
def compiles(image: Image) -> int:
    with loading():
        import numba
        from numba.extending import overload

    def slow_to_compile():
        pass

    @overload(slow_to_compile)
    def typed():
        Time.now += 100
        return lambda: 1

    Time.now += 1
    return numba.njit(lambda: slow_to_compile())() if image.flat[0] == 0 else 1

@node
def imports(x: int) -> int:
    with loading():
        import slow_to_import
    Time.now += 1
    return x

@node
def loads(x: int) -> int:
    with loading(), loading():
        Time.now += 100
    Time.now += 1
    return x
"""
GRAPH = """
    inputs: {image: Image}
    nodes:
      compiles: {use: slow.compiles, image: $image}
      imports: {use: slow.imports, x: $compiles}
      loads: {use: slow.loads, x: $imports}
    outputs: {loads: $loads}
"""


@pytest.mark.parametrize("options", ["-j 1", "-j 2", "-j 1 --scheduler local"], ids=["threads", "forks", "dask"])
def test_a_node_s_time_leaves_out_its_start_up(command, tmp_path, options):
    modules = {"slow_nodes": PLUGIN, "slow_to_import": "import slow_nodes\nslow_nodes.Time.now += 100"}
    install(tmp_path / "site", "slow_nodes", "[sightgraph]\nslow = slow_nodes\n", **modules)
    photos(tmp_path / "in", **{f"p{level}": level for level in range(16)})
    write(tmp_path / "g.yaml", GRAPH)
    done = command("run", "g.yaml", "image=in", "--no-cache", *options.split())
    assert "nodes took 48.0 s, and compiling and loading" in done.stderr
    nodes = json.loads((tmp_path / "out/run.json").read_text())["nodes"]
    for name in "compiles", "imports", "loads":
        assert round(nodes[name]["seconds"]) == 16
        assert nodes[name]["startup_seconds"] >= 100
    assert "16 calls · 16.0 s · 27 min compiling and loading" in (tmp_path / "out/report.html").read_text("utf-8")


@pytest.fixture
def time(monkeypatch):
    """A clock that only the test moves."""
    ticks = []

    def read():
        ticks.append(1e-9)
        return sum(ticks)

    for module in evaluator, startup, loops:
        monkeypatch.setattr(module, "perf_counter", read)
    return ticks


def record_of(engine, function):
    engine.register(function, "host.made")
    run = engine.load({"nodes": {"made": {"use": "host.made"}}, "outputs": {"made": "$made"}}).stream()
    run.results()
    return round(run.summary.nodes["made"].seconds), round(run.summary.nodes["made"].startup_seconds)


def test_waiting_for_another_thread_s_compiler_is_start_up(engine, time):
    import numba
    from numba.core import compiler_lock, event

    held, asked = threading.Event(), threading.Event()

    class Asked(event.Listener):
        def on_start(self, _):
            asked.set()

        def on_end(self, _):
            pass

    def compile_something_else():
        with compiler_lock.global_compiler_lock:
            held.set()
            asked.wait(60)
            time.append(100)

    def waits() -> int:
        kernel = numba.njit(lambda: 1)
        threading.Thread(target=compile_something_else).start()
        held.wait(60)
        with event.install_listener("numba:compiler_lock", Asked()):
            return kernel()

    assert record_of(engine, waits) == (0, 100)


def test_waiting_for_a_helper_that_loads_is_start_up(engine, time, monkeypatch):
    both, waiting = threading.Barrier(2, timeout=60), threading.Event()
    read = loops.perf_counter
    monkeypatch.setattr(loops, "perf_counter", lambda: (read(), waiting.set())[0])

    def spreads(work: sightgraph.Work) -> int:
        owner = threading.current_thread()

        def step(_):
            both.wait()
            if threading.current_thread() is not owner:
                with sightgraph.loading():
                    waiting.wait(60)
                    time.append(100)

        return len(work.map(step, range(2)))

    assert record_of(engine, spreads) == (0, 100)
