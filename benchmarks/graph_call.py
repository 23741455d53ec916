"""One timed call of a graph from Python: `graph_call.py GRAPH WORKERS FIRST_INPUTS INPUTS`, with inputs as JSON.

A first call loads the libraries and kernels, as in a program that has been running for a while.
"""

import json
import sys
import time

import sightgraph


def main(name: str, workers: str, *calls: str) -> None:
    with sightgraph.Engine(int(workers)) as engine:
        graph = engine.load(name)
        for inputs in calls:
            wall, cpu = time.perf_counter(), time.process_time()
            for item in graph.stream(json.loads(inputs)):
                if item.failures:
                    sys.exit(str(item.failures[0]))
        print(time.perf_counter() - wall, time.process_time() - cpu)


if __name__ == "__main__":
    main(*sys.argv[1:])
