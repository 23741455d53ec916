"""Fit the network of `segment.local_edges` on every other photo of a BSDS folder, and write it into the plugin.

Run this again after changing the cues. The same photos give the same weights.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from fitting import fit_briefly, for_raw_cues, named_layers
from numpy.typing import NDArray
from sklearn.neural_network import MLPRegressor

from sightgraph import Image
from sightgraph_plugins.evaluate.drawings import read_bsds
from sightgraph_plugins.image import blur, to_uint8
from sightgraph_plugins.segment.edge_cues import edge_cues
from sightgraph_plugins.segment.edges import WEIGHTS

Floats = NDArray[np.float32]


def variants(path: Path, random: np.random.Generator) -> list[Image]:
    """The photo, and a copy with vivid, turned hues and flat lightness, since few photos have edges of colour alone."""
    photo = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)
    light, a, b = cv2.split(cv2.cvtColor(photo.astype(np.float32) / 255, cv2.COLOR_RGB2Lab))
    chroma = (a + 1j * b) * random.uniform(1, 3) * np.exp(2j * np.pi * random.random())
    lab = np.dstack([55 + (light - 55) * random.uniform(0, 0.5), chroma.real, chroma.imag])
    return [photo, to_uint8(cv2.cvtColor(lab.astype(np.float32), cv2.COLOR_Lab2RGB))]


def sample(photo: Image, truth: Path, random: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    """Cues, the share of people who drew a boundary about there, and weights."""
    cues = edge_cues(photo)
    drawn = 3 * blur(read_bsds(truth.read_bytes()).boundaries.mean(axis=0), 1.2)  # A line's crest is then 1.
    # BSDS marks the pixel above and to the left of a boundary: move its lines back by half a pixel.
    drawn = cv2.blur(drawn, (2, 2))
    chances = np.where(drawn > 0.1, 0.3, 0.06).astype(np.float32)
    kept = random.random(drawn.shape) < chances
    return cues[kept], drawn[kept], 1 / chances[kept]


def fit(cues: Floats, drawn: Floats, weights: Floats) -> dict[str, Floats]:
    mean, spread = cues.mean(axis=0, dtype=float), cues.std(axis=0, dtype=float)
    network = MLPRegressor(
        loss="poisson",
        hidden_layer_sizes=(16,),
        alpha=0.1,
        batch_size=1024,
        learning_rate_init=2e-3,
        max_iter=12,
        random_state=0,
    )
    fit_briefly(network, (cues - mean) / spread, drawn, weights / weights.mean())
    return named_layers(for_raw_cues(network.coefs_, network.intercepts_, mean, spread))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with images/ID.jpg and groundTruth/ID.mat")
    parser.add_argument("-o", "--output", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    random = np.random.default_rng(0)
    truths = sorted(options.data.glob("groundTruth/*.mat"))[::2]
    if not truths:
        parser.error(f"{options.data / 'groundTruth'} holds no .mat files")
    samples = [
        sample(photo, truth, random)
        for truth in truths
        for photo in variants(options.data / "images" / f"{truth.stem}.jpg", random)
    ]
    np.savez(options.output, **fit(*map(np.concatenate, zip(*samples, strict=True))))
    print(f"Fitted on {len(truths)} photos: {options.output}")


if __name__ == "__main__":
    main()
