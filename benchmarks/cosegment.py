"""The accuracy of `cosegment` on pairs with true flows, masks or keypoints, and its cost."""

import argparse
import csv
import tempfile
from pathlib import Path

from measuring import SIGHTGRAPH, measure

import sightgraph


def figures(data: Path, first_photo: Path, out: Path) -> list[str]:
    """Each figure for which the folder holds the truth."""
    judges = [
        ("evaluate-keypoints", "flow", data / "keypoints", data / "keypoints"),
        ("evaluate-flow", "flow", data, first_photo.with_name("flow1.flo")),
        ("evaluate-masks", "mask", data, first_photo.with_name("mask1.png")),
    ]
    found = []
    with sightgraph.Engine() as engine:
        for graph, result, truth, sign in judges:
            if sign.exists():
                results = {f"{result}{side}": out / f"{result}{side}" for side in (1, 2)}
                scores = engine.load(graph).run(pairs=data / "pairs.csv", truth=truth, **results)
                *_, (name, [value]) = scores["summary"].columns.items()
                found.append(f"{name} {value:.3f}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="folders with pairs.csv and the truth")
    parser.add_argument("--graph", default="cosegment")
    parser.add_argument("--jobs", default="1", help="workers for the whole table")
    arguments = parser.parse_args()
    for data in arguments.data:
        with (data / "pairs.csv").open(newline="", encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        with tempfile.TemporaryDirectory() as folder:
            run, out = [SIGHTGRAPH, "run", arguments.graph, "--no-cache", "--no-report", "-o"], Path(folder)
            cost = measure([*run, out / "all", "--table", data / "pairs.csv", "-j", arguments.jobs])
            print(data.name, *figures(data, data / rows[0]["image1"], out / "all"), sep=", ")
            print(f"  the table, -j {arguments.jobs}: {cost.seconds / len(rows):.2f} s a pair, {cost.megabytes:.0f} MB")
            pair = [f"{side}={data / rows[0][side]}" for side in ("image1", "image2")]
            for jobs in "12":
                cost = measure([*run, out / jobs, *pair, "-j", jobs])
                print(f"  one pair with start-up, -j {jobs}: {cost.seconds:.2f} s, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    main()
