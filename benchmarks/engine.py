"""The engine's own cost for each node call, beside pipefunc's, on nodes that do next to nothing.

The script runs itself in the peers' environment for pipefunc's half.
"""

import argparse
import json
import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

NODES, ITEMS = 100, 200
CASES = ("a chain, called once", "a chain over a collection", "warm cache, a chain", "warm cache, every node wanted")


def increment(x: int) -> int:
    return x + 1


def microseconds(call: Callable[[], object], calls: int) -> float:
    call()
    return 1e6 * min(timeit.repeat(call, number=1, repeat=max(5, 5000 // calls))) / calls


def ours(cache: str) -> list[float]:
    from sightgraph import Engine, Many

    def chain(length: int, wanted: range, **options: str) -> Callable[..., object]:
        engine = Engine(workers=1, **options)
        engine.register(increment)
        nodes = {f"n{i + 1}": {"use": "host.increment", "x": f"$n{i}"} for i in range(length)}
        outputs = {f"n{i}": f"$n{i}" for i in wanted}
        return engine.load({"inputs": {"n0": "int"}, "nodes": nodes, "outputs": outputs}).run

    one, many = Many({"0": 0}), Many({str(item): item for item in range(ITEMS)})
    last, every = range(NODES, NODES + 1), range(1, NODES + 1)
    return [
        microseconds(partial(chain(NODES, last), n0=one), NODES),
        microseconds(partial(chain(NODES, last), n0=many), NODES * ITEMS),
        microseconds(partial(chain(NODES, last, cache=cache), n0=many), NODES * ITEMS),
        microseconds(partial(chain(NODES, every, cache=cache), n0=many), NODES * ITEMS),
    ]


def theirs(cache: str) -> list[float]:
    from pipefunc import PipeFunc, Pipeline

    def chain(mapped: bool, cached: bool = False) -> Pipeline:
        functions = [
            PipeFunc(
                increment,
                f"n{i + 1}",
                renames={"x": f"n{i}"},
                cache=cached,
                mapspec=f"n{i}[k] -> n{i + 1}[k]" if mapped else None,
            )
            for i in range(NODES)
        ]
        options = {"cache_type": "disk", "cache_kwargs": {"cache_dir": cache, "with_lru_cache": False}}
        return Pipeline(functions, **options if cached else {})

    def mapping(pipeline: Pipeline) -> Callable[[], object]:
        return partial(pipeline.map, {"n0": list(range(ITEMS))}, parallel=False, storage="dict", show_progress=False)

    def calling(pipeline: Pipeline) -> Callable[[], object]:
        return lambda: [pipeline(f"n{NODES}", n0=item) for item in range(ITEMS)]

    def best(cached: bool) -> float:
        ways = (mapping(chain(True, cached)), calling(chain(False, cached)))
        return min(microseconds(way, NODES * ITEMS) for way in ways)

    once = microseconds(partial(chain(False), f"n{NODES}", n0=0), NODES)
    return [once, best(cached=False), best(cached=True), microseconds(mapping(chain(True, True)), NODES * ITEMS)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", type=Path, default=Path(".venv-peers/bin/python"))
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    with TemporaryDirectory() as cache:
        if options.as_peer:
            json.dump(theirs(cache), sys.stdout)
            return
        peer = json.loads(subprocess.check_output([options.peer_python, __file__, "--as-peer"]))
        print(f"{'µs a node call':32}{'Sightgraph':>11}{'pipefunc':>10}{'ratio':>8}")
        for case, own, other in zip(CASES, ours(cache), peer, strict=True):
            print(f"{case:32}{own:11.1f}{other:10.1f}{other / own:7.1f}×")


if __name__ == "__main__":
    main()
