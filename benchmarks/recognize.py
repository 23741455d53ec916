"""Train and apply `recognize` as whole commands: time, memory and mAP, and with --steps what each step adds."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import SIGHTGRAPH, Cost, measure

import sightgraph

# Each row of the table adds a step to the one before. A vote among identical boxes changes nothing.
UNREFINED = ["refined.strength=0", "voted.overlap=1", "rescored.weight=0"]
STEPS = {
    "hard negatives": UNREFINED,
    "whole-photo scores": UNREFINED[:2],
    "box regression": UNREFINED[1:2],
}
COUNTS = (30, 100, 300, 2000)


def run(graph: str, out: Path, *arguments: str) -> Cost:
    return measure([SIGHTGRAPH, "run", graph, *arguments, "-o", out, "--no-report"])


def mean_ap(out: Path, truth: Path) -> str:
    graph = sightgraph.Engine().load("evaluate-detections")
    summary = graph.run(detections=out / "detections", truth=truth, only="summary")["summary"]
    return ", ".join(f"{name} {summary[name][0]:.3g}" for name in summary.columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with train/ and val/, each with images/ and annotations/")
    parser.add_argument("--graph", default="recognize")
    parser.add_argument("--steps", action="store_true", help="also leave out steps, and vary the number of proposals")
    options = parser.parse_args()
    graph, train, val = options.graph, options.data / "train", options.data / "val"
    training = [f"train={train / 'images'}", f"train_boxes={train / 'annotations'}"]
    photos, truth = f"image={val / 'images'}", val / "annotations"
    with TemporaryDirectory() as temporary:
        work = Path(temporary)
        cache, model = f"--cache={work / 'cache'}", f"model={work / 'all/model.npz'}"
        cost = run(graph, work / "all", *training, photos, cache)
        print(f"from an empty cache: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB, {mean_ap(work / 'all', truth)}")
        some = sorted((val / "images").iterdir())[:100]
        cost = run(graph, work / "saved", model, f"image=[{','.join(map(str, some))}]", "-j1", "--no-cache")
        print(f"saved model, one core: {cost.seconds / len(some):.3f} s a photo, {cost.megabytes:.0f} MB")
        if options.steps:
            variants = {"first negatives": [*training, "classifiers.rounds=0", *UNREFINED]}
            variants |= {name: [model, *settings] for name, settings in STEPS.items()}
            variants |= {f"{count} proposals": [model, f"scored.count={count}"] for count in COUNTS}
            for name, settings in variants.items():
                run(graph, work / "variant", *settings, photos, cache, "--only=detections")
                print(f"{name}: {mean_ap(work / 'variant', truth)}", flush=True)


if __name__ == "__main__":
    main()
