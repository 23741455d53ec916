"""Six-label alpha-expansion on 500×375 pixels, against PyMaxflow's `aexpansion_grid`.

python benchmarks/mrf.py
"""

import time
from collections.abc import Callable, Iterator

import cv2
import numpy as np
from maxflow.fastmin import aexpansion_grid
from skimage import data

from sightgraph_plugins import mrf

WIDTH, HEIGHT, LABELS = 500, 375, 6


def problems() -> Iterator[tuple[str, np.ndarray, float]]:
    """A name, unary costs and a Potts weight."""
    random = np.random.default_rng(0)
    for name, weight in (("chelsea", 0.1), ("coffee", 0.3), ("astronaut", 1.0)):
        photo = cv2.resize(getattr(data, name)(), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA) / 255
        by_brightness = photo.reshape(-1, 3)[np.argsort(photo.sum(axis=2), axis=None)]
        colors = np.array([part.mean(axis=0) for part in np.array_split(by_brightness, LABELS)])
        yield f"colours of {name}", np.linalg.norm(photo[:, :, None] - colors, axis=3), weight
    truth = random.integers(LABELS, size=(HEIGHT // 25, WIDTH // 25)).repeat(25, axis=0).repeat(25, axis=1)
    yield "noisy squares", random.normal(1 - np.eye(LABELS)[truth], 1), 1.0
    yield "pure noise", random.random((HEIGHT, WIDTH, LABELS)), 0.2


def timed(solve: Callable[..., np.ndarray], *arguments: object) -> tuple[float, np.ndarray]:
    start = time.process_time()
    labels = solve(*arguments)
    return time.process_time() - start, labels


def main() -> None:
    mrf.expand_grid(np.ones((2, 2, 2)), 1, 1)  # Loads the kernels.
    print("| Problem | Weight | Ours | PyMaxflow | Speed-up | Energy, ours over theirs |\n|---|---|---|---|---|---|")
    for name, unary, weight in problems():
        ours, our_labels = timed(mrf.expand_grid, unary, weight, weight)
        theirs, their_labels = timed(aexpansion_grid, unary, weight * (1 - np.eye(LABELS)))
        terms = mrf.grid_terms(unary, weight, weight)
        ratio = mrf.energy(our_labels.ravel(), *terms) / mrf.energy(their_labels.ravel(), *terms)
        print(f"| {name} | {weight} | {ours:.2f} s | {theirs:.2f} s | {theirs / ours:.1f}× | {ratio:.5f} |", flush=True)


if __name__ == "__main__":
    main()
