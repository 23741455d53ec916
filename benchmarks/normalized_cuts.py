"""Normalized cuts over a grid of sizes and segment counts, against scikit-learn's spectral clustering.

python benchmarks/normalized_cuts.py msrc/images [--photos 10]

scikit-learn is given the same affinities ready made, and a loose tolerance. Its multigrid solver needs pyamg.
Its default solver, ARPACK, is left out: it factorises the matrix, which is many times slower again.
"""

import argparse
import time
import warnings
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from scipy.sparse import csr_array
from sklearn.cluster import k_means, spectral_clustering
from sklearn.manifold import spectral_embedding
from threadpoolctl import threadpool_limits

from sightgraph_plugins import segment
from sightgraph_plugins.image import resize

SIZES, SEGMENTS = (50, 100, 150), (3, 5, 7, 9)
OPTIONS = {"eigen_tol": 1e-3, "random_state": 0}


def ours(image: np.ndarray, **options: float) -> list[np.ndarray]:
    spectrum = segment.cut_spectrum(segment.contour_energy(image), count=max(SEGMENTS), **options)
    return [segment.normalized_cuts(spectrum, segments=count) for count in SEGMENTS]


def clustering(matrix: csr_array, solver: str, labeller: str) -> list[np.ndarray]:
    return [
        spectral_clustering(matrix, n_clusters=count, eigen_solver=solver, assign_labels=labeller, **OPTIONS)
        for count in SEGMENTS
    ]


def one_embedding(matrix: csr_array) -> list[np.ndarray]:
    points = spectral_embedding(matrix, n_components=max(SEGMENTS), eigen_solver="lobpcg", drop_first=False, **OPTIONS)
    return [k_means(points[:, :count], count, n_init=10, random_state=0)[1] for count in SEGMENTS]


def methods(image: np.ndarray, matrix: csr_array, every: bool) -> dict[str, Callable[[], list[np.ndarray]]]:
    settings = [("lobpcg", "kmeans")]
    if every:
        settings += [("lobpcg", "discretize"), ("lobpcg", "cluster_qr")]
        settings += [("amg", "kmeans")] if find_spec("pyamg") else []
    return {
        "Sightgraph": partial(ours, image),
        "Sightgraph, `regularization: 1`": partial(ours, image, regularization=1),
        "scikit-learn, one `lobpcg` embedding for all K, `kmeans`": partial(one_embedding, matrix),
    } | {f"scikit-learn, `{a}`, `{b}`": partial(clustering, matrix, a, b) for a, b in settings}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--photos", type=int, default=10, help="how many, spread evenly through the folder")
    parser.add_argument("--every-solver", action="store_true", help="also time scikit-learn's other settings")
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.iterdir())
    paths = paths[:: max(1, len(paths) // arguments.photos)][: arguments.photos]
    warnings.simplefilter("ignore")  # scikit-learn warns of every disconnected graph.
    ours(np.zeros((30, 30, 3), np.uint8))  # Loads the kernels.

    seconds, cuts, specks = defaultdict(float), defaultdict(list), defaultdict(list)
    for path in paths:
        for size in SIZES:
            image = resize(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), longest=size)
            affinities = segment.contour_affinities(segment.contour_energy(image))
            matrix = affinities.to_sparse().astype(np.float64)
            for name, method in methods(image, matrix, arguments.every_solver).items():
                start = time.process_time()
                results = method()
                seconds[name] += time.process_time() - start
                for labels in results:
                    cuts[name].append(segment.cut_value(affinities, labels.reshape(image.shape[:2])))
                    specks[name].extend(np.unique_counts(labels).counts < labels.size / 200)

    print("| Method | Time a photo | Against Sightgraph | Mean cut | Specks |\n|---|---|---|---|---|")
    for name, total in seconds.items():
        print(
            f"| {name} | {1000 * total / len(paths):,.0f} ms | {total / seconds['Sightgraph']:.1f}× "
            f"| {np.mean(cuts[name]):.3f} | {np.mean(specks[name]):.0%} |"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
