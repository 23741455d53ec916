"""What each bundled graph is given when `graphs.py` times it."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

GRAPHS = sorted(path.stem for path in Path(__file__).parents[1].glob("graphs/*.yaml"))


class Job(NamedTuple):
    """`collection` and `queries` say which kind of file in `graph_inputs.py` each input takes.

    Attributes
    ----------
    fewest, short, usual
        How many photos the collection has at those sizes.
    """

    collection: dict[str, str]
    queries: dict[str, str]
    fewest: int
    short: int
    usual: int


def _each(short: int, usual: int, **inputs: str) -> Job:
    return Job(inputs, {}, 1, short, usual)


_SEARCH = Job({"collection": "photos"}, {"query": "photos"}, 12, 100, 800)
_TRAINING = Job({"train": "photos", "train_boxes": "objects"}, {"image": "photos"}, 4, 12, 120)
_PAIRS = {"image1": "photos", "image2": "views"}
_FLOWS = {"pairs": "pairs", "flow1": "flows", "flow2": "flows"}
_SEGMENTED = {"boundaries": "boundaries", "segments": "labels"}

# By patterns of names. The first that fits is taken.
JOBS = {
    "selective-search-quality": _each(4, 20, image="photos"),
    "selective-search*": _each(20, 200, image="photos"),
    "recognize*": _TRAINING,
    "exemplar-detect*": _TRAINING,
    "sketch-search*": _SEARCH._replace(queries={"query": "sketches"}),
    "*-search*": _SEARCH,
    "rephotograph*": _SEARCH,
    "geolocate": _SEARCH._replace(collection={"collection": "photos", "locations": "places"}),
    "explore": Job({"collection": "photos"}, {}, 12, 30, 200),
    "scene-segment*": _SEARCH._replace(collection={"collection": "photos", "labels": "labels"}),
    "discover*": Job({"collection": "photos"}, {}, 12, 40, 300),
    "cosegment*": _each(3, 10, **_PAIRS),
    "sift-flow": _each(3, 10, **_PAIRS),
    "carry": _each(10, 50, flow="flows", points="points", labels="labels"),
    "count-cells": _each(10, 100, image="cells"),
    "crop-proposals": _each(20, 200, image="photos"),
    "local-edges": _each(20, 200, image="photos"),
    "sweep-scale": _each(10, 100, image="photos", truth="labels"),
    "coco-results": _each(100, 800, detections="detections"),
    "evaluate-proposals": _each(100, 800, truth="objects", proposals="detections"),
    "evaluate-detections": _each(100, 800, truth="objects", detections="detections"),
    "evaluate-discovery": _each(40, 300, truth="labels", segments="segments"),
    "evaluate-segments": _each(10, 100, truth="labels", **_SEGMENTED),
    "evaluate-segments-bsds": _each(4, 20, truth="drawings", **_SEGMENTED),
    "evaluate-flow": _each(10, 50, truth="true_flows", **_FLOWS),
    "evaluate-keypoints": _each(10, 50, truth="points", **_FLOWS),
    "evaluate-masks": _each(10, 50, pairs="pairs", mask1="masks", mask2="masks", truth="true_masks"),
    "demo": _each(1, 1),
    "samples": _each(1, 1),
}

# Each is timed as a step of the graph that it is named after.
STEPS = {
    "cosegment-foreground",
    "cosegment-mask",
    "cosegment-patches",
    "recognize-features",
    "recognize-deep-features",
    "recognize-paper-features",
}

FAMILIES = [
    "selective-search",
    "recognize",
    "exemplar-search",
    "exemplar-detect",
    "scene-segment",
    "discover",
    "cosegment",
    "count-cells",
    "evaluate-detections",
]


def all_jobs() -> dict[str, Job]:
    """A job for every bundled graph but the steps of others."""
    jobs = {}
    for graph in sorted(set(GRAPHS) - STEPS):
        fitting = [job for pattern, job in JOBS.items() if fnmatchcase(graph, pattern)]
        if not fitting:
            raise LookupError(f"the graph `{graph}` has no job: add one to {Path(__file__).name}")
        jobs[graph] = fitting[0]
    return jobs
