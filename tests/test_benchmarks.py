"""The benchmark of graphs keeps up with the bundled graphs."""

import runpy
from pathlib import Path

from sightgraph import Engine


def test_every_bundled_graph_has_a_job_that_names_its_inputs():
    jobs, engine = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/graph_jobs.py"))["all_jobs"](), Engine()
    assert "selective-search" in jobs
    for name, job in jobs.items():
        assert {*job.collection, *job.queries} <= set(engine.load(name).inputs), name
