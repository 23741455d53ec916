"""Fit the ranker of the `selective-search` graph, and write it into the plugin.

Run this again after changing the cues or the graph's trees. The same photos give the same weights.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from fitting import fit_briefly, for_raw_cues
from numpy.typing import NDArray
from sklearn.neural_network import MLPRegressor

import sightgraph
from sightgraph_plugins.boxes import iou
from sightgraph_plugins.learn import Perceptron
from sightgraph_plugins.recognition import mirror_boxes
from sightgraph_plugins.selective_search import Candidates
from sightgraph_plugins.selective_search.ranker import WEIGHTS

GRAPH = {
    "extends": "selective-search",
    "inputs": {"truth": "Boxes"},
    "nodes": {
        "objects": {"use": "boxes.rescale", "boxes": "$truth", "source": "$image", "target": "$small"},
    },
    "outputs": {"photo": "$small", "objects": "$objects", "candidates": "$candidates"},
}
WORTHLESS_OVERLAP = 0.3
SHARE_OF_MISSES = 0.15  # Most candidates miss every object, so a weighted sample stands for them.


class Examples(NamedTuple):
    cues: NDArray[np.float32]
    worth: NDArray[np.float32]
    weights: NDArray[np.float32]


def candidates_and_objects(data: Path) -> Iterator[tuple[Candidates, sightgraph.Boxes]]:
    """For each photo, and for its mirror image."""
    with sightgraph.Engine() as engine:
        run = partial(engine.load(GRAPH).run, only=list(GRAPH["outputs"]))
        for annotation in sorted(data.glob("annotations/*.xml")):
            plain = run(image=data / "images" / f"{annotation.stem}.jpg", truth=annotation)
            mirrored = mirror_boxes(plain["objects"], plain["photo"])
            for result in (plain, run(image=plain["photo"][:, ::-1].copy(), truth=mirrored)):
                yield result["candidates"], result["objects"]


def sample(candidates: Candidates, objects: sightgraph.Boxes, random: np.random.Generator) -> Examples:
    overlaps = iou(objects.corners, candidates.corners).max(axis=0, initial=0)
    worth = (overlaps - WORTHLESS_OVERLAP).clip(0) ** 2  # Squared, to tell tight boxes from fair ones.
    chances = np.where(overlaps > 0.5, 1, SHARE_OF_MISSES).astype(np.float32)
    kept = random.random(len(chances)) < chances
    return Examples(candidates.cues[kept], worth[kept], 1 / chances[kept])


def fit(examples: Examples) -> Perceptron:
    """Poisson regression, so that the network's output is the logarithm of the expected worth."""
    cues, worth, weights = examples
    mean, spread = cues.mean(axis=0, dtype=float), cues.std(axis=0, dtype=float) + 1e-6
    network = MLPRegressor(
        loss="poisson",
        hidden_layer_sizes=(64, 32),
        alpha=1e-3,
        batch_size=2048,
        learning_rate_init=1e-3,
        max_iter=6,
        random_state=0,
    )
    fit_briefly(network, (cues - mean) / spread, worth / np.average(worth, weights=weights), weights)
    return for_raw_cues(network.coefs_, network.intercepts_, mean, spread)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with images/ID.jpg and VOC annotations/ID.xml")
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    random = np.random.default_rng(0)
    samples = [sample(*pair, random) for pair in candidates_and_objects(options.data)]
    if not samples:
        parser.error(f"{options.data / 'annotations'} holds no .xml files")
    examples = Examples(*map(np.concatenate, zip(*samples, strict=True)))
    np.savez(options.output, *fit(examples).layers)
    print(f"Fitted on {len(examples.cues):,} boxes from {len(samples) // 2:,} photos: {options.output}")


if __name__ == "__main__":
    main()
