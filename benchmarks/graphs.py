"""Time the bundled graphs, and print a Markdown table of wall time, CPU time and peak memory.

A command starts with an empty result cache, and its time includes start-up, decoding, hashing, writing and the
report. A call from Python is on a graph that has run before: it reads the same files, and returns values.

The sizes:
  small     one photo, and the smallest sensible collection for a graph that needs one
  large     the same, but the photo and the collection's first have 12 megapixels
  short     a short collection
  phone     the same, with 12 megapixels in every photo
  usual     the usual collection
  tenfold   ten times that
A graph with queries gets one at the first two sizes, and four at the others.

Everything at every size takes hours. --quick runs one graph of each family as a command at the first three sizes,
from Python at `small`, and beside its peer at `short`.
"""

import argparse
import json
import multiprocessing
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory

from graph_inputs import make
from graph_jobs import FAMILIES, Job, all_jobs
from measuring import SIGHTGRAPH, Cost, measure

HERE = Path(__file__).parent
SIZES = ["small", "large", "short", "phone", "usual", "tenfold"]
WAYS = ["command", "python", "peer"]
OPENCV_MODES = {"selective-search": "fast", "selective-search-fast": "fast", "selective-search-quality": "quality"}
PEERS = dict.fromkeys(OPENCV_MODES, "OpenCV") | {"cosegment": "DIS + GrabCut", "count-cells": "scikit-image"}


def photo_count(job: Job, size: str) -> int:
    counts = {"short": job.short, "phone": job.short, "usual": job.usual, "tenfold": 10 * job.usual}
    return counts.get(size, job.fewest)


class Bench:
    def __init__(self, data: Path, scratch: Path, peer_python: Path) -> None:
        self.data, self.scratch, self.peer_python = data, scratch, peer_python
        self.made: dict[tuple[str, range, int], Path] = {}
        # In another process, since a command's peak memory starts at its parent's.
        self.maker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))

    def inputs(self, job: Job, size: str) -> dict[str, str]:
        """The collection is from the start of the data, and the queries from its end."""
        queries = range(-1 if size in ("small", "large") else -4, 0)
        parts = [(job.collection, range(photo_count(job, size))), (job.queries, queries)]
        return {
            name: str(self._files(kind, numbers, {"large": 1, "phone": len(numbers)}.get(size, 0)))
            for kinds, numbers in parts
            for name, kind in kinds.items()
        }

    def command(self, graph: str, inputs: dict[str, str], workers: int, **environment: str) -> Cost:
        out = self._empty_folder()
        arguments = [f"{name}={path}" for name, path in inputs.items()]
        flags = ["-o", out / "out", "--cache", out / "cache", "-j", str(workers)]
        return measure([SIGHTGRAPH, "run", graph, *arguments, *flags], **environment)

    def compiled_command(self, graph: str, inputs: dict[str, str], workers: int) -> Cost:
        cost = self.command(graph, inputs, workers)
        return self.command(graph, inputs, workers) if "Compiling" in cost.said else cost

    def call(self, graph: str, first: dict[str, str], inputs: dict[str, str], workers: int) -> Cost:
        cost = measure([sys.executable, HERE / "graph_call.py", graph, str(workers), *map(json.dumps, (first, inputs))])
        seconds, cpu_seconds = map(float, cost.said.split()[-2:])
        return cost._replace(seconds=seconds, cpu_seconds=cpu_seconds)

    def peer(self, graph: str, inputs: dict[str, str]) -> Cost:
        if graph in OPENCV_MODES:
            program = [self.peer_python, HERE / "selective_search_opencv.py", OPENCV_MODES[graph]]
        else:
            program = [sys.executable, HERE / "graph_peers.py", graph]
        return measure([*program, *inputs.values(), self._empty_folder()], OMP_NUM_THREADS="1")

    def _files(self, kind: str, numbers: range, large: int) -> Path:
        if (kind, numbers, large) not in self.made:
            making = self.maker.submit(make, kind, self.data, numbers, large, self.scratch / str(len(self.made)))
            self.made[kind, numbers, large] = making.result()
        return self.made[kind, numbers, large]

    def _empty_folder(self) -> Path:
        shutil.rmtree(self.scratch / "run", ignore_errors=True)
        return self.scratch / "run"


def rows(bench: Bench, graph: str, job: Job, options: argparse.Namespace) -> Iterator[tuple[str, str, list[Cost]]]:
    """For each size and way of running, the cost at each number of workers."""
    small = bench.inputs(job, "small")
    if options.compile:
        costs = []
        for workers in options.jobs:
            with TemporaryDirectory(dir=bench.scratch) as kernels:
                costs.append(bench.command(graph, small, workers, NUMBA_CACHE_DIR=kernels))
        yield "small", "command, compiling", costs
    for size in options.sizes if job.collection else options.sizes[:1]:
        inputs = bench.inputs(job, size)
        if "command" in options.ways:
            yield size, "command", [bench.compiled_command(graph, inputs, workers) for workers in options.jobs]
        if "python" in options.ways and (size == "small" or not options.quick):
            counts = options.jobs[:1] if options.quick else options.jobs
            yield size, "Python", [bench.call(graph, small, inputs, workers) for workers in counts]
        # OpenCV's search needs minutes for a large photo, and would need hours for the longest collections.
        too_slow = graph in OPENCV_MODES and size in ("large", "phone", "tenfold")
        if "peer" in options.ways and graph in PEERS and not too_slow and (size == "short" or not options.quick):
            yield size, PEERS[graph], [bench.peer(graph, inputs)]


def print_table(bench: Bench, jobs: dict[str, Job], options: argparse.Namespace) -> None:
    def line(*cells: object) -> None:
        print("|", " | ".join(map(str, cells)), "|", flush=True)

    figures = [title for workers in options.jobs for title in (f"-j {workers}: wall s", "CPU s", "MB")]
    line(*(titles := ["Graph", "Size", "Photos", "Run as", *figures, "Gain from cores"]))
    line(*["---"] * len(titles))
    for graph, job in jobs.items():
        for size, way, costs in rows(bench, graph, job, options):
            cells = [cell for c in costs for cell in (f"{c.seconds:.2f}", f"{c.cpu_seconds:.2f}", round(c.megabytes))]
            cells += [""] * (len(figures) - len(cells))
            gain = f"{costs[0].seconds / costs[-1].seconds:.2f}×" if len(costs) > 1 else ""
            line(f"`{graph}`", size, photo_count(job, size) if job.collection else "", way, *cells, gain)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with images/ and annotations/, as in PASCAL VOC")
    parser.add_argument("--graphs", nargs="+", metavar="NAME", help="names, or patterns such as '*-deep'")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, help="by default all but short")
    parser.add_argument("--jobs", nargs="+", type=int, default=[1, 2], metavar="N", help="numbers of workers")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--compile", action="store_true", help="also run from an empty cache of kernels")
    parser.add_argument("--quick", action="store_true", help="under three minutes, as described above")
    parser.add_argument("--peer-python", type=Path, default=Path(".venv-peers/bin/python"), help="with OpenCV contrib")
    options = parser.parse_args()
    options.sizes = options.sizes or (SIZES[:3] if options.quick else [size for size in SIZES if size != "short"])

    known, jobs = all_jobs(), {}
    for pattern in options.graphs or (FAMILIES if options.quick else ["*"]):
        if not (fitting := {graph: job for graph, job in known.items() if fnmatchcase(graph, pattern)}):
            parser.error(f"no graph with a job is called `{pattern}`")
        jobs |= fitting
    if not any((options.data / "images").glob("*.jpg")) or not (options.data / "annotations").is_dir():
        parser.error(f"{options.data} needs images/ with .jpg files, and annotations/")
    if "peer" in options.ways and jobs.keys() & OPENCV_MODES and not options.peer_python.exists():
        parser.error(f"{options.peer_python} does not exist: run `make bench`, give --peer-python, or set --ways")

    with TemporaryDirectory() as scratch:
        print_table(Bench(options.data, Path(scratch), options.peer_python), jobs, options)


if __name__ == "__main__":
    main()
