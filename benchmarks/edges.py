"""The local edge detector's accuracy on a BSDS folder."""

import argparse
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from sightgraph import Many, Work
from sightgraph_plugins.evaluate import bsds_boundaries
from sightgraph_plugins.evaluate.drawings import read_bsds
from sightgraph_plugins.segment import local_edges


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with images/ID.jpg and groundTruth/ID.mat")
    parser.add_argument("--thresholds", type=int, default=99)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    truth = {path.stem: read_bsds(path.read_bytes()) for path in sorted(options.data.glob("groundTruth/*.mat"))}
    photos = {key: cv2.imread(str(options.data / "images" / f"{key}.jpg"))[..., ::-1].copy() for key in truth}
    maps = Many({key: local_edges(photo).strength for key, photo in photos.items()})

    keys = list(truth)
    for name, half in {"held out": keys[1::2], "fitted on": keys[::2]}.items():  # As scripts/fit_edges.py splits.
        drawings = Many({key: truth[key] for key in half})
        summary, _ = bsds_boundaries(maps, drawings, Work(), thresholds=options.thresholds)
        print(f"{len(half)} photos {name}:", *(f"{n.upper()} {summary[n][0]:.3f}" for n in ("ods", "ois", "ap")))


if __name__ == "__main__":
    main()
