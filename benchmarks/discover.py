"""Score `discover` and the paper's variants over three seeds, and time it as the collection grows."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import SIGHTGRAPH, measure
from PIL import Image

import sightgraph

ONE, NONE, PLSA = {"scales": [100], "cuts": [5]}, {"scales": [50], "cuts": [1]}, {"fit": "learn.plsa"}
VARIANTS = {
    "`discover`": ("discover", {}),
    "`discover-paper-mixed`": ("discover-paper-mixed", {}),
    "`discover-paper`: 12 segmentations, LDA": ("discover-paper", {}),
    "12 segmentations, pLSA": ("discover-paper", PLSA),
    "one segmentation, LDA": ("discover-paper", ONE),
    "one segmentation, pLSA": ("discover-paper", ONE | PLSA),
    "none, LDA": ("discover-paper", NONE),
    "none, pLSA": ("discover-paper", NONE | PLSA),
}


def compare(msrc: Path, cache: str) -> None:
    print("| Method | Overlap | Classes found | Retrieval AP |\n|---|---|---|---|")
    with sightgraph.Engine(cache=cache) as engine:
        for title, (graph, options) in VARIANTS.items():
            rows = []
            for seed in range(3):
                # AP needs every photo in every topic's list.
                settings = {"collection": msrc / "images", "ranked.count": 10_000, **options}
                segments = engine.load(graph).run(settings, seed=seed, only="segments")["segments"]
                summary = engine.load("evaluate-discovery").run(
                    segments=segments,
                    truth=msrc / "labels",
                    regions=msrc / "regions",
                    names=msrc / "classes.txt",
                    ignore=["horse", "mountain"],
                )["summary"]
                rows.append([summary[column][0] for column in ("overlap", "found", "map")])
            (overlap, found, ap), spread = np.mean(rows, axis=0), np.std(rows, axis=0, ddof=1)
            print(
                f"| {title} | {overlap:.3f} ± {spread[0]:.3f} | {found:.1f} | {ap:.2f} ± {spread[2]:.2f} |", flush=True
            )


def time_growth(msrc: Path, scratch: Path) -> None:
    (scratch / "many").mkdir()
    for path in (msrc / "images").iterdir():
        for cut in range(10):  # Each copy has its own pixels, or the cache would know it.
            photo = Image.open(path)
            photo.crop((cut, 0, *photo.size)).save(scratch / "many" / f"{path.stem}-{cut}.jpg", quality=90)
    print("| Command | Time | Memory |\n|---|---|---|")
    for title, cache, *arguments in [
        ("`discover`", "a", "discover", f"collection={msrc / 'images'}"),
        ("then with `topics=30`", "a", "discover", f"collection={msrc / 'images'}", "topics=30"),
        ("ten times the photos", "b", "discover", f"collection={scratch / 'many'}"),
        ("`discover-paper`", "c", "discover-paper", f"collection={msrc / 'images'}"),
    ]:
        cost = measure(
            [SIGHTGRAPH, "run", *arguments, "-j", "1", "-o", scratch / cache, "--cache", scratch / f"{cache}~"]
        )
        print(f"| {title} | {cost.seconds:.1f} s | {cost.megabytes:,.0f} MB |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("msrc", type=Path, help="a folder with images/, labels/, regions/ and classes.txt")
    parser.add_argument("part", choices=["accuracy", "speed"])
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if options.part == "accuracy":
            compare(options.msrc, scratch)
        else:
            time_growth(options.msrc, Path(scratch))


if __name__ == "__main__":
    main()
