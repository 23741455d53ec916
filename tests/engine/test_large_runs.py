"""Failures, memory, interruptions and crashes: what matters when a run is long."""

import errno
import json
import os
import random
import shutil
import signal
import time
import tracemalloc

import numpy as np
import PIL.Image
import pytest

from sightgraph import Engine, Image, Many, RunError, _atomic
from support import toy
from support.files import flat, install, photos, results, start, write

FRAGILE = """
    inputs: {photos: "Many[Image]"}
    nodes:
      level: {use: toy.brightness, image: $photos}
      kept: {use: toy.reject, x: $level, value: 4}
      both: {use: toy.paired, left: $level, right: $kept}
    outputs: {kept: $kept, both: $both}
"""
SLOW = """
    import time
    import numpy as np
    from sightgraph import Image, node

    @node
    def noise(image: Image, random: np.random.Generator, *, seconds: float = 0) -> Image:
        open("started", "w").close()
        time.sleep(seconds)
        return random.integers(0, 255, (300, 300, 3), np.uint8)
"""
MEGABYTE = 1 << 20


def test_a_failed_item_stops_only_what_depends_on_it_alone(command, tmp_path):
    folder = photos(tmp_path / "in", a=1, b=2, c=3, d=4, e=5)
    (folder / "c.png").write_bytes((folder / "c.png").read_bytes()[:45])
    done = command("run", write(tmp_path / "g.yaml", FRAGILE), "photos=in")
    assert done.returncode == 1
    assert results(tmp_path / "out") == {
        "both.json": b'[["a", "b", "e"], ["a", "b", "e"]]\n',
        **{f"kept/{key}.json": b"%d\n" % level for key, level in {"a": 1, "b": 2, "e": 5}.items()},
    }
    assert "`c` failed at `photos`: cannot read in/c.png: the image is damaged" in done.stderr
    assert "`d` failed at `kept`: ValueError: 4 is unlucky" in done.stderr
    assert "`both` went on without 2 failed members" in done.stderr
    assert "Traceback" not in done.stderr
    failures = json.loads((tmp_path / "out/run.json").read_text())["failures"]
    assert [(failure["item"], failure["node"]) for failure in failures] == [("c", "photos"), ("d", "kept")]
    assert "in reject" in failures[1]["traceback"]


def big(x: int) -> Image:
    return np.full((MEGABYTE // 3 // 512, 512, 3), x % 256, np.uint8)


def twice(images: Many[Image]) -> list:
    return [sum(int(image[0, 0, 0]) for image in images.values()) for _ in range(2)]


def pages(x: int) -> Many[Image]:
    class Lazy(dict):
        def __getitem__(self, key):
            return big(int(key))

    return Many(Lazy.fromkeys(map(str, range(x))))


def peak_megabytes(nodes, outputs, type, inputs, **options):
    with Engine(2, **options) as engine:
        engine.register_plugin(toy, "toy")
        for function in (big, twice, pages):
            engine.register(function)
        graph = engine.load({"inputs": {"x": type}, "nodes": nodes, "outputs": {name: f"${name}" for name in outputs}})
        tracemalloc.start()
        try:
            found = graph.run(x=inputs)
            return tracemalloc.get_traced_memory()[1] / MEGABYTE, found
        finally:
            tracemalloc.stop()


NUMBERS = Many({str(number): number for number in range(150)})
BIG = {"big": {"use": "host.big", "x": "$x"}, "dark": {"use": "toy.invert", "image": "$big"}}


def test_mapping_holds_a_few_items_however_many_there_are():
    nodes = BIG | {"level": {"use": "toy.brightness", "image": "$dark"}}
    assert peak_megabytes(nodes, ["level"], "int", NUMBERS)[0] < 12


def test_a_long_chain_holds_a_few_values():
    nodes = {"n0": BIG["big"]} | {f"n{i + 1}": {"use": "toy.invert", "image": f"$n{i}"} for i in range(100)}
    assert peak_megabytes(nodes, ["n100"], "int", 1)[0] < 8


def test_what_two_gathers_share_is_not_kept_for_the_whole_collection():
    nodes = BIG | {
        **{name: {"use": "toy.brightness", "image": source} for name, source in {"a": "$big", "b": "$dark"}.items()},
        **{f"{name}s": {"use": "toy.total", "values": f"${name}"} for name in "ab"},
    }
    assert peak_megabytes(nodes, ["as", "bs"], "Many[int]", NUMBERS)[0] < 16


@pytest.mark.parametrize("with_cache", [False, True])
def test_a_gather_larger_than_the_budget_spills_and_cleans_up(tmp_path, with_cache):
    nodes = {"big": BIG["big"], "sums": {"use": "host.twice", "images": "$big"}}
    options = {"memory": 10 * MEGABYTE, "scratch": tmp_path / "scratch", "cache": with_cache and tmp_path / "cache"}
    for numbers in (NUMBERS, Many({**NUMBERS, "more": 0})):
        peak, found = peak_megabytes(nodes, ["sums"], "Many[int]", numbers, **options)
        assert (peak < 25, found["sums"]) == (True, [sum(range(150))] * 2)
        assert list((tmp_path / "scratch").iterdir()) == []


def test_a_returned_collection_larger_than_the_budget_spills(tmp_path):
    nodes = {"pages": {"use": "host.pages", "x": "$x"}, "sums": {"use": "host.twice", "images": "$pages"}}
    peak, found = peak_megabytes(nodes, ["sums"], "int", 150, memory=10 * MEGABYTE, cache=tmp_path)
    assert (peak < 25, found["sums"]) == (True, [sum(range(150))] * 2)


def test_gathered_files_are_read_again_rather_than_copied(tmp_path):
    for number in range(40):
        PIL.Image.fromarray(big(number)).save(tmp_path / f"{number}.png")
    nodes = {"sums": {"use": "host.twice", "images": "$x"}}
    peak, found = peak_megabytes(nodes, ["sums"], "Many[Image]", tmp_path, memory=MEGABYTE, scratch=tmp_path / "s")
    assert (peak < 15, found["sums"], (tmp_path / "s").exists()) == (True, [sum(range(40))] * 2, False)


def test_the_first_item_comes_before_the_rest_are_started(load):
    graph = load("inputs: {x: int}\nnodes: {y: {use: toy.add, x: $x}}\noutputs: {y: $y}")
    with graph.stream(x=Many({str(number): number for number in range(5000)})) as run:
        next(iter(run))
    assert run.summary.nodes["y"].calls < 50


@pytest.fixture
def slow(tmp_path):
    install(tmp_path / "site", "slow", "[sightgraph]\nslow = slow", slow=SLOW)
    write(tmp_path / "g.yaml", "inputs: {image: Image}\nnodes: {n: {use: slow.noise, image: $image}}\noutputs: {n: $n}")
    photos(tmp_path / "in", **{f"p{number}": number for number in range(80)})
    return ["run", "g.yaml", "image=in"]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_does_not_wait_for_a_running_node(slow, tmp_path, number):
    process = start(tmp_path, *slow, "n.seconds=3600")
    wait_for((tmp_path / "started").exists)
    assert json.loads((tmp_path / "out/run.json").read_text())["status"] == "running"
    process.send_signal(number)
    _, errors = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in errors) == (128 + number, False)
    assert json.loads((tmp_path / "out/run.json").read_text())["status"] == "stopped"
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["report.html", "run.json"]


def test_after_kills_at_random_moments_the_next_run_gives_the_clean_bytes(slow, command, tmp_path):
    command(*slow, "-o", "clean", "--no-cache", "-j", "1")
    clean = results(tmp_path / "clean")
    chance = random.Random(0)
    for seed in (1, 2, 0, 1, 0):
        (tmp_path / "started").unlink(missing_ok=True)
        process = start(tmp_path, *slow, "--seed", seed, "n.seconds=0.001")
        wait_for(lambda process=process: (tmp_path / "started").exists() or process.poll() is not None)
        time.sleep(chance.uniform(0, 0.15))
        process.kill()
        process.communicate()
        for path in (tmp_path / "out").glob("n/[!.]*"):
            PIL.Image.open(path).load()
    command(*slow, "-o", "clean", "--no-cache", "n.seconds=0.001")
    assert results(tmp_path / "clean") != clean  # A parameter is part of the seed.
    assert command(*slow, "n.seconds=0.001").returncode == 0
    assert results(tmp_path / "out") == results(tmp_path / "clean")


def test_two_runs_can_share_one_cache(slow, command, tmp_path):
    processes = [start(tmp_path, *slow, "-o", name, "--cache-size", "8MB") for name in ("one", "two")]
    assert [("note: the run went on" in p.communicate()[1], p.returncode) for p in processes] == [(False, 0)] * 2
    command(*slow, "-o", "warm")
    command(*slow, "-o", "clean", "--no-cache", "-j", "1")
    assert [results(tmp_path / name) for name in ("one", "two", "warm")] == [results(tmp_path / "clean")] * 3


def test_a_full_disk_leaves_no_part_of_a_result(load, tmp_path, monkeypatch):
    def fill_up(path, parts, write=_atomic._write):
        if "dark" not in path:
            return write(path, parts)
        write(path, [parts[0][:20]])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    graph = load("inputs: {image: Image}\nnodes: {dark: {use: toy.invert, image: $image}}\noutputs: {dark: $dark}")
    graph.run(image={"a": flat(9)}, output=tmp_path / "out")
    with monkeypatch.context() as patch:
        patch.setattr(_atomic, "_write", fill_up)
        with pytest.raises(RunError, match="No space left"):
            graph.run(image={"a": flat(1), "b": flat(2)}, output=tmp_path / "out")
    assert list(results(tmp_path / "out")) == ["earlier/1/dark/a.png"]
    shutil.rmtree(tmp_path / "out/earlier")
    for name in ("out", "clean"):
        graph.run(image={"a": flat(1), "b": flat(2)}, output=tmp_path / name)
    assert results(tmp_path / "out") == results(tmp_path / "clean")
