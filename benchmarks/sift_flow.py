"""The `sift-flow` graph's accuracy on pairs with true flows or keypoints, and its cost on one core."""

import argparse
import tempfile
from pathlib import Path

from measuring import SIGHTGRAPH, measure

import sightgraph


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="folders with pairs.csv, and true flows or keypoints/")
    for data in parser.parse_args().data:
        with tempfile.TemporaryDirectory() as folder, sightgraph.Engine() as engine:
            out, table, keypoints = Path(folder), data / "pairs.csv", data / "keypoints"
            cost = measure([SIGHTGRAPH, "run", "sift-flow", "--table", table, "-o", out, "-j", "1", "--no-cache"])
            graph, truth = ("evaluate-keypoints", keypoints) if keypoints.is_dir() else ("evaluate-flow", data)
            scores = engine.load(graph).run(pairs=table, flow1=out / "flow1", flow2=out / "flow2", truth=truth)
            (_, [pairs]), (name, [value]) = scores["summary"].columns.items()
            print(f"{data.name}: {name} {value:.3f}, {cost.seconds / pairs:.2f} s a pair, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
