"""Small inputs on which the bundled graphs reach their nodes, for `sightgraph.testing`."""

from functools import cache

import numpy as np
from skimage import data

from sightgraph import Engine, Location, Segments, Table
from sightgraph._graph.model import Call
from sightgraph.testing import check_graph
from sightgraph_plugins.evaluate import Drawings
from sightgraph_plugins.image import resize

from .shapes import training

PHOTOS = {name: resize(getattr(data, name)(), longest=96) for name in ("astronaut", "coffee", "chelsea", "rocket")}
TURNED = {f"{name}-{turns}": np.rot90(photo, turns) for name, photo in PHOTOS.items() for turns in range(3)}
HALVES = np.repeat([[1, 2]], 48, axis=1).repeat(72, axis=0)
SEGMENTS = Segments.from_masks([HALVES == 1, HALVES == 2], keys="a", categories=[1, 2])
POINTS = Table({"x": [5.0, 40, 70], "y": [8.0, 60, 30]})

_SEARCH = {"query": PHOTOS["coffee"], "collection": PHOTOS, "size": 96}
_SCENES = _SEARCH | {"collection": TURNED, "labels": {key: 1 + (photo[..., 0] > 99) for key, photo in TURNED.items()}}
_TOPICS = {"collection": PHOTOS, "topics": 2, "size": 96}
_TRAINING = training(4)
_RECOGNIZE = _TRAINING | {"search": "selective-search-single"}
_WORDS = {"encoding.words": 12, "encoding.dimensions": 16}
_DETECT = _TRAINING | {
    "train_masks": {key: (photo[..., 0] > 120).astype(np.int32) for key, photo in _TRAINING["train"].items()},
    "train_tags": {key: Table({"pose": ["Left", "Right"]}) for key in _TRAINING["train"]},
    "size": 144,
    "framing.cells": 40,
    "screens.keep": 40,
}
_PAIRS = {"pairs": Table({"name": ["a"], "image1": ["p.png"], "image2": ["q.png"]})}
_SEGMENTED = {"boundaries": {"a": np.eye(72, 96)}, "segments": {"a": HALVES}}


def _graph(inputs, **nodes):
    return {"inputs": inputs, "nodes": nodes, "outputs": {name: f"${name}" for name in nodes}}


# For nodes that take a plugin's own types, and that no bundled graph uses.
OWN_GRAPHS = {
    "mrf": _graph(
        {"image": "Image", "map": "Map", "maps": "Many[Map]", "regions": "Labels"},
        binary={"use": "mrf.binary_costs", "probability": "$map"},
        pixels={"use": "mrf.pixel_energy", "costs": "$binary", "image": "$image"},
        coarse={"use": "mrf.region_energy", "energy": "$pixels", "regions": "$regions"},
        mask={"use": "mrf.best_mask", "energy": "$coarse"},
        labels={"use": "mrf.best_labels", "energy": "$pixels"},
    ),
}

SEARCHING = {
    "exemplar-search": _SEARCH | {"negatives": TURNED},
    "exemplar-search-hog": _SEARCH,
    "sketch-search": _SEARCH,
    "sketch-search-deep": _SEARCH,
    "rephotograph": _SEARCH,
    "geolocate": _SEARCH | {"locations": {key: Location(n, n) for n, key in enumerate(PHOTOS)}},
    "explore": {"collection": PHOTOS, "size": 96},
    "bag-of-words-search": _SEARCH,
    "gist-search": _SEARCH,
    "exemplar-detect": _DETECT,
    "exemplar-detect-distance": _DETECT,
    "exemplar-detect-dalal-triggs": _DETECT,
    "scene-segment": _SCENES,
    "scene-segment-deep": _SCENES,
}
SEGMENTING = {
    "selective-search": {},
    "selective-search-fast": {},
    "selective-search-masks": {},
    "selective-search-levels": {},
    "recognize": _RECOGNIZE | _WORDS,
    "recognize-paper": _RECOGNIZE | _WORDS,
    "recognize-deep": _RECOGNIZE,
    "cosegment": {"longest": 64},
    "cosegment-deep": {"longest": 64},
    "discover": _TOPICS,
    "discover-paper-mixed": _TOPICS | {"scales": [40], "cuts": [3]},
    "discover-paper": _TOPICS | {"scales": [40], "cuts": [3], "fit": "learn.plsa"},
}
BLOCKS = {
    "mrf": {},
    "count-cells": {},
    "crop-proposals": {},
    "sweep-scale": {},
    "local-edges": {},
    "sift-flow": {},
    "carry": {"points": POINTS, "labels": HALVES},
    "coco-results": {},
    "evaluate-proposals": {},
    "evaluate-detections": {},
    "evaluate-flow": _PAIRS | {"truth": {f"a/flow{side}": np.ones((72, 96, 2)) for side in (1, 2)}},
    "evaluate-masks": _PAIRS | {"truth": {f"a/mask{side}": np.equal(HALVES, side) for side in (1, 2)}},
    "evaluate-keypoints": _PAIRS | {"truth": {"p": POINTS, "q": POINTS}},
    "evaluate-segments": _SEGMENTED | {"truth": {"a": HALVES}},
    "evaluate-segments-bsds": _SEGMENTED | {"truth": {"a": Drawings(np.int32([HALVES]), np.eye(72, 96)[None] > 0)}},
    "evaluate-discovery": {"segments": SEGMENTS, "truth": {"a": HALVES}},
}
GRAPHS = SEARCHING | SEGMENTING | BLOCKS


@cache
def nodes_of(name):
    """The nodes that the graph's outputs need, found without running it."""
    choices = {key: value for key, value in GRAPHS[name].items() if isinstance(value, str)}
    checked = Engine().load(OWN_GRAPHS.get(name, name), choices)._checked
    steps = checked.needed_for(tuple(output for output, made in checked.outputs.items() if made.step))
    return {step.operation.spec.name for step in steps if isinstance(step.operation, Call)}


def assert_all_nodes_pass(name):
    assert check_graph(OWN_GRAPHS.get(name, name), GRAPHS[name]) >= nodes_of(name)
