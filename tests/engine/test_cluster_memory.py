"""Dask's memory limit, which would kill the one worker that gathers a large collection, is off."""

import logging
import re
import shlex

from distributed.cli.dask_worker import main as dask_worker
from distributed.worker_memory import parse_memory_limit

from support.files import TESTS, python, write


def test_the_documented_worker_has_no_memory_limit():
    (line,) = re.findall(r"^dask worker (.*)", (TESTS.parent / "docs/clusters.md").read_text("utf-8"), re.MULTILINE)
    options = dask_worker.make_context("worker", shlex.split(line, comments=True)).params
    assert parse_memory_limit(options["memory_limit"], options["nthreads"], logger=logging.getLogger()) is None


def test_a_local_worker_has_no_memory_limit(tmp_path):
    program = """
        import sightgraph

        def limit(x: int) -> str:
            import distributed
            return repr(distributed.get_worker().memory_manager.memory_limit)

        if __name__ == "__main__":
            with sightgraph.Engine(1, scheduler="local") as engine:
                engine.register(limit)
                nodes = {"n": {"use": "host.limit", "x": "$x"}}
                print(engine.load({"inputs": {"x": "int"}, "nodes": nodes, "outputs": {"n": "$n"}}).run(x=1)["n"])
    """
    done = python(tmp_path, write(tmp_path / "main.py", program))
    assert done.stdout == "None\n", done.stderr
