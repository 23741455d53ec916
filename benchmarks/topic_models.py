"""Time LDA and pLSA beside tomotopy's 100 Gibbs sweeps, on one thread, and score each on held-out photos.

The documents are Felzenszwalb segments at several scales, and the words are dense SIFT.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from races.timing import Contrib
from skimage import data as samples
from threadpoolctl import threadpool_limits

from sightgraph import Work
from sightgraph_plugins import features, learn, segment

TOPICS, ALPHA, BETA = 25, 0.5, 0.5
VOCABULARY, STEP = 1000, 4
SCALES = [100, 150, 220, 330, 500, 750]


def read_photos(folder: Path | None) -> list[np.ndarray]:
    """The photos of a folder, or else crops of scikit-image's samples."""
    if folder is None:
        originals = [samples.astronaut(), samples.coffee(), samples.chelsea(), samples.rocket()]
        corners = np.random.default_rng(0).integers(0, (88, 132), (296, 2))
        return [originals[i % 4][y : y + 213, x : x + 320].copy() for i, (y, x) in enumerate(corners)]
    photos = [Image.open(path).convert("RGB") for path in sorted(folder.glob("*.jpg"))]
    if len(photos) < 10:
        raise SystemExit(f"{folder} holds fewer than 10 .jpg files")
    for photo in photos:
        photo.thumbnail((320, 320))
    return [np.asarray(photo) for photo in photos]


def build_corpora(photos: list[np.ndarray]) -> tuple[learn.Corpus, learn.Corpus]:
    """The segments to train on, and those of every tenth photo to test on."""
    random = np.random.default_rng(0)
    descriptors = [features.dense_sift(photo, step=STEP).descriptors.reshape(-1, 128) for photo in photos]
    sample = np.concatenate([rows[random.integers(len(rows), size=200)] for rows in descriptors])
    centers = learn.fit_kmeans(sample, VOCABULARY, random, iterations=8)
    parts = [], []
    for index, (photo, rows) in enumerate(zip(photos, descriptors, strict=True)):
        words = learn.nearest_centers(rows, centers)
        graph = segment.pixel_graph(photo)
        for scale in SCALES:
            labels = segment.felzenszwalb(graph, scale=scale, min_size=900)[::STEP, ::STEP].ravel() - 1
            counts = np.bincount(labels * VOCABULARY + words, minlength=(labels.max() + 1) * VOCABULARY)
            parts[index % 10 == 9].append(learn.Corpus.from_dense(counts.reshape(-1, VOCABULARY)))
    return learn.Corpus.concatenate(parts[0]), learn.Corpus.concatenate(parts[1])


def fit_ours(model: Callable, corpus: learn.Corpus, seed: int) -> tuple[np.ndarray, float]:
    start = time.process_time()
    topics = model(corpus, np.random.default_rng(seed), Work(), topics=TOPICS)
    return topics.words, time.process_time() - start


def fit_tomotopy(python: Path, corpus: learn.Corpus, seed: int) -> tuple[np.ndarray, float]:
    cpu, words = Contrib("lda", asdict(corpus), TOPICS, ALPHA, BETA, seed).run(python, 0)
    return words, cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", nargs="?", type=Path, help="a folder of .jpg photos")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--peer-python", type=Path, default=Path(".venv-peers/bin/python"))
    options = parser.parse_args()
    if not options.peer_python.exists():
        parser.error(f"{options.peer_python} does not exist: run `make bench`, or give --peer-python")

    train, test = build_corpora(read_photos(options.images))
    print(f"{len(train):,} segments, {train.counts.sum():,} words, {len(train.counts):,} non-zero counts")
    lda = partial(learn.lda, alpha=ALPHA, beta=BETA)
    fit_ours(partial(lda, passes=1), train, 0)  # Compiles the kernel.
    fitters = {
        "learn.lda": partial(fit_ours, lda),
        "learn.plsa": partial(fit_ours, learn.plsa),
        "tomotopy": partial(fit_tomotopy, options.peer_python),
    }
    print(f"{'':12}{'seed':>5}{'CPU':>10}{'perplexity':>12}")
    for name, fit in fitters.items():
        for seed in range(options.seeds):
            words, cpu = fit(train, seed)
            score = learn.held_out_perplexity(test, learn.Topics(words, ALPHA), np.random.default_rng(0))
            print(f"{name:12}{seed:5}{cpu:8.2f} s{score:12.1f}", flush=True)

    for copies in (1, 10):
        corpus = learn.Corpus.concatenate([train] * copies)
        tracemalloc.start()
        _, cpu = fit_ours(lda, corpus, 0)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"learn.lda on {len(corpus):,} segments: CPU {cpu:.2f} s, {peak:.0f} MB beside the corpus")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
