"""The engine inside another program."""

import gc
import io
import pickle
import socket
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import PIL.Image
import pytest

from sightgraph import Cancelled, Engine, GraphError, Many, RunError, Work
from support.files import TESTS, flat, python, write

ADD = "inputs: {x: int}\nnodes: {y: {use: toy.reject, x: $x, value: -1}}\noutputs: {y: $y}"
HOST = """
    import logging, random, signal, sys, threading, warnings
    import cv2, numba, numpy as np, PIL.Image, scipy.linalg, threadpoolctl

    def threads():
        return cv2.getNumThreads(), sorted((i["filepath"], i["num_threads"]) for i in threadpoolctl.threadpool_info())

    def state():
        root = logging.getLogger()
        return (
            root.level, list(root.handlers), sys.excepthook, threading.excepthook, list(warnings.filters),
            random.getstate(), np.random.get_state()[1].tolist(), signal.getsignal(signal.SIGINT),
            PIL.Image.MAX_IMAGE_PIXELS, threads(), dict(__import__("os").environ),
        )

    logging.basicConfig(level=logging.WARNING)
    cv2.setNumThreads(3)
    threadpoolctl.threadpool_limits(2)
    before = state()
    import sightgraph

    def inside() -> list:
        count, libraries = threads()
        return [count, *(count for _, count in libraries)]

    with sightgraph.Engine(workers=2) as engine:
        engine.register(inside)
        probe = engine.load({"nodes": {"n": {"use": "host.inside"}}, "outputs": {"n": "$n"}})
        image = np.random.default_rng(0).integers(0, 255, (15, 20, 3), np.uint8).repeat(8, 0).repeat(8, 1)
        for item in engine.load("selective-search").stream(image=image):
            assert len(item["proposals"][:10]) == 10
            assert set(probe.run()["n"]) == {1}
            assert threads()[0] == 1, "one run ended, but another is active"
    for old, new in zip(before, state()):
        assert old == new, (old, new)
    assert threading.active_count() == 1
"""


def test_the_host_is_left_as_it_was_and_nothing_is_printed(tmp_path):
    done = python(tmp_path, write(tmp_path / "host.py", HOST))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert not (tmp_path / "default-cache").exists()


def test_engines_share_no_nodes(engine):
    engine.register(lambda: 1, "mine.one")
    graph = {"nodes": {"n": {"use": "mine.one"}}, "outputs": {"n": "$n"}}
    assert engine.load(graph).run() == {"n": 1}
    with pytest.raises(GraphError, match="no plugin `mine`"):
        Engine().load(graph)


def test_items_are_yielded_with_their_failures_and_progress_is_reported(load):
    reports = []
    run = load(ADD).stream(x=Many({"a": 1, "b": -1}), progress=lambda p: reports.append((p, threading.get_ident())))
    items = {item.key: item for item in run}
    assert (items["a"]["y"], items["b"].outputs) == (1, {})
    [failure] = items["b"].failures
    assert (failure.item, failure.node, failure.position.line) == ("b", "y", 2)
    last, thread = reports[-1]
    assert (last.done, last.total, last.failed, thread) == (2, 2, 1, threading.get_ident())


def test_errors_survive_pickling(load):
    for error_type, call in [(RunError, lambda: load(ADD).run(x=-1)), (GraphError, lambda: load(ADD).run(z=1))]:
        with pytest.raises(error_type) as caught:
            call()
        assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize("way", ["event", "run", "engine"])
def test_a_run_can_be_cancelled_inside_a_long_loop(engine, way):
    cancel, ended, activities = threading.Event(), threading.Event(), []

    @engine.register
    def endless(work: Work) -> list:
        try:
            return work.map(lambda _: ended.wait(0.001), range(10**9))
        finally:
            ended.set()

    def watch(progress):
        activities.extend(progress.activities)
        if activities:
            {"event": cancel.set, "run": run.cancel, "engine": engine.close}[way]()

    graph = engine.load({"nodes": {"n": {"use": "host.endless"}}, "outputs": {"n": "$n"}})
    run = graph.stream(cancel=cancel, progress=watch)
    with pytest.raises(Cancelled):
        run.results()
    assert ended.wait(60)
    assert (activities[0].node, activities[0].total, run.summary.status) == ("n", 10**9, "stopped")


def test_leaving_the_loop_stops_the_run(load):
    run = load(ADD).stream(x=Many({str(number): number for number in range(1000)}))
    for _ in run:
        break
    assert run.summary.status == "stopped"


def test_threads_share_one_graph_and_its_cores(engine):
    busy, peaks = set(), []

    @engine.register
    def double(x: int) -> int:
        busy.add(x)
        threading.Event().wait(0.001)
        peaks.append(len(busy))
        busy.remove(x)
        return 2 * x

    graph = engine.load(
        {"inputs": {"x": "int"}, "nodes": {"y": {"use": "host.double", "x": "$x"}}, "outputs": {"y": "$y"}}
    )
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda x: graph.run(x=x)["y"], range(200))) == list(range(0, 400, 2))
    assert max(peaks) <= 2


def test_memory_is_steady_over_many_calls_without_the_collector(load):
    graph = load("""
        inputs: {image: Image, gain: float}
        nodes: {grey: {use: toy.grey, image: $image, gain: $gain}, all: {use: toy.places, values: $grey}}
        outputs: {grey: $grey, all: $all}
    """)

    def call(times):
        for number in range(times):
            graph.run(image=flat(1, (300, 300)), gain=number)

    tracemalloc.start()
    gc.disable()
    try:
        call(20)
        gc.collect()
        before = tracemalloc.get_traced_memory()[0]
        call(100)
        # The arrays alone would be 60 MB, if they waited for the collector.
        assert tracemalloc.get_traced_memory()[0] - before < 15 << 20
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] - before < 200_000
    finally:
        gc.enable()
        tracemalloc.stop()


def test_the_example_server_answers_a_photo(tmp_path):
    encoded = io.BytesIO()
    pixels = np.random.default_rng(0).integers(0, 255, (6, 8, 3), np.uint8).repeat(30, 0).repeat(30, 1)
    PIL.Image.fromarray(pixels).save(encoded, "JPEG")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        arguments = ["server:app", "--app-dir", str(TESTS.parent / "examples"), "--fd", str(listener.fileno())]
        server = subprocess.Popen([sys.executable, "-m", "uvicorn", *arguments], pass_fds=[listener.fileno()])
        try:
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client, ThreadPoolExecutor(3) as pool:
                uploads = [encoded.getvalue(), encoded.getvalue(), b"/etc/passwd"]
                first, second, bad = pool.map(
                    lambda data: client.post("/proposals?top=5", files={"photo": data}), uploads
                )
        finally:
            server.terminate()
            server.wait()
    assert first.json() == second.json()
    assert [0 <= box["box"][0] < box["box"][2] <= 240 for box in first.json()] == [True] * 5
    assert (bad.status_code, "not an image" in bad.text) == (422, True)


def test_a_node_can_run_a_graph_on_its_own_engine():
    engine = Engine(workers=1)
    engine.register(lambda: 1, "host.one")
    inner = engine.load({"nodes": {"n": {"use": "host.one"}}, "outputs": {"n": "$n"}})
    engine.register(lambda: inner.run()["n"] + 1, "host.two")
    assert engine.load({"nodes": {"n": {"use": "host.two"}}, "outputs": {"n": "$n"}}).run() == {"n": 2}
