"""Boxes, clusters, classifiers and topics."""

from dataclasses import asdict
from functools import partial

import cv2
import numpy as np
from pycocotools import mask as coco
from scipy.cluster.vq import vq
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF
from sklearn.metrics import pairwise_distances_argmin
from sklearn.svm import SVC, LinearSVC

from sightgraph import Boxes, Work
from sightgraph_plugins import boxes, features, learn

from .entries import TENFOLD, USUAL, Entry, Race, Size, descriptors, frozen, photo
from .timing import Contrib

TOPICS, PRIOR = 25, 0.5


def _boxes(count: int) -> tuple[Boxes, np.ndarray]:
    """Random boxes, and the same as x, y, width and height."""
    random = np.random.default_rng(count)
    starts, sides = random.uniform(0, 400, (count, 2)), random.uniform(20, 200, (count, 2))
    return Boxes(np.hstack([starts, starts + sides]), random.random(count)), np.hstack([starts, sides])


def iou(size: Size) -> Race:
    (many, many_sides), (few, few_sides) = _boxes(size.of(2000)), _boxes(100)
    peer = partial(coco.iou, many_sides, few_sides, np.zeros(len(few), np.uint8))
    return Race(f"{len(many):,} by 100 boxes", partial(boxes.iou, many.corners, few.corners), {"pycocotools": peer})


def suppress(size: Size) -> Race:
    found, sides = _boxes(size.of(2000))
    peer = partial(cv2.dnn.NMSBoxes, sides, found.scores, 0, 0.5)
    return Race(f"{len(found):,} boxes", partial(boxes.suppress, found), {"OpenCV": peer})


def kmeans(size: Size) -> Race:
    points = descriptors(size)
    peers = {
        "scikit-learn": lambda: KMeans(500, max_iter=10, random_state=0).fit(points).cluster_centers_,
        "scikit-learn, random start": lambda: (
            KMeans(500, init="random", n_init=1, max_iter=10, random_state=0).fit(points).cluster_centers_
        ),
    }
    if size == TENFOLD:  # Its careful start would take many seconds.
        del peers["scikit-learn"]

    def ours() -> np.ndarray:
        return learn.fit_kmeans(points, 500, np.random.default_rng(0), iterations=10)

    def inertia(centers: np.ndarray) -> float:
        return float(np.square(points - centers[learn.nearest_centers(points, centers)]).sum())

    return Race(f"{len(points):,} SIFT, 500 centres, 10 rounds", ours, peers, inertia)


def nearest_centers(size: Size) -> Race:
    points = descriptors(size)
    model = KMeans(1000, init="random", n_init=1, max_iter=2, random_state=0).fit(descriptors(USUAL)[::2, :])
    centers = model.cluster_centers_
    peers = {
        "scikit-learn": partial(model.predict, points),
        "scikit-learn, `pairwise_distances_argmin`": partial(pairwise_distances_argmin, points, centers),
        "scipy": partial(vq, points, centers),
    }
    return Race(f"{len(points):,} SIFT, 1,000 centres", partial(learn.nearest_centers, points, centers), peers)


def _windows(count: int) -> tuple[np.ndarray, np.ndarray]:
    """HOG of 5×5 cells, and whether each is among the brightest tenth."""
    image, random = photo(TENFOLD), np.random.default_rng(0)
    cells = features.hog_cells(image)
    rows, columns = (random.integers(side - 5, size=count) for side in cells.shape[:2])
    windows = np.array([cells[y : y + 5, x : x + 5].ravel() for y, x in zip(rows, columns, strict=True)])
    brightness = image[8 * rows + 20, 8 * columns + 20, 1]
    return windows, brightness >= np.quantile(brightness, 0.9)


def _svm_race(ours: object, vectors: np.ndarray, positive: np.ndarray, cost: float) -> Race:
    unit = max(1, float(vectors.max()))  # liblinear regularises the bias, as a feature of this size.

    def liblinear() -> learn.LinearSvm:
        model = LinearSVC(C=cost, loss="hinge", dual=True, tol=0.1, intercept_scaling=unit, random_state=0)
        model.fit(vectors, positive)
        return learn.LinearSvm(model.coef_[0], model.intercept_[0], np.empty(0))

    def objective(svm: learn.LinearSvm) -> float:
        return learn.svm_objective(svm.weights, svm.bias, vectors, positive, cost)

    given = f"{len(vectors):,}×{vectors.shape[1]}"
    return Race(given, partial(ours, vectors, positive, cost), {"liblinear": liblinear}, objective)


def svm(size: Size) -> Race:
    return _svm_race(learn.fit_svm, *_windows(size.of(2000)), 0.1)


def byte_svm(size: Size) -> Race:
    windows, positive = _windows(size.of(2000))
    return _svm_race(learn.fit_byte_svm, (200 * (windows - windows.mean(axis=0))).astype(np.int8), positive, 2.5e-6)


def intersection_svm(size: Size) -> Race:
    windows, positive = _windows(round(2000 * size.factor**0.5))  # The peer's time grows as the square.
    steps = (16 * windows).astype(np.int8).clip(0, 7)

    def libsvm() -> SVC:
        unary = (steps[..., None] > np.arange(7)).reshape(len(steps), -1).astype(np.float32)
        return SVC(C=0.001, kernel="precomputed", tol=0.1).fit(unary @ unary.T, positive)

    ours = partial(learn.fit_byte_svm, steps, positive, 0.001, knots=np.arange(8))
    return Race(f"{len(steps):,}×{steps.shape[1]}", ours, {"libsvm": libsvm})


def _corpus(count: int, seed: int) -> learn.Corpus:
    """Documents of 300 words, drawn from LDA's own model."""
    topics, random = np.random.default_rng(0).dirichlet(np.full(1000, 0.03), TOPICS), np.random.default_rng(seed)
    return learn.Corpus.from_dense(random.multinomial(300, random.dirichlet(np.full(TOPICS, 0.1), count) @ topics))


def _topic_race(model: object, corpus: learn.Corpus, peers: dict) -> Race:
    def ours() -> np.ndarray:
        return model(corpus, np.random.default_rng(0), Work(), topics=TOPICS).words

    def perplexity(words: np.ndarray) -> float:
        return learn.held_out_perplexity(_corpus(200, 2), learn.Topics(words, PRIOR), np.random.default_rng(0))

    return Race(f"{len(corpus):,} documents", ours, peers, perplexity)


def lda(size: Size) -> Race:
    corpus = _corpus(size.of(1000), 1)
    return _topic_race(learn.lda, corpus, {"tomotopy": Contrib("lda", asdict(corpus), TOPICS, PRIOR, PRIOR, 0)})


def plsa(size: Size) -> Race:
    corpus = _corpus(size.of(1000), 1)
    counts = csr_array((corpus.counts.astype(np.float32), corpus.words, corpus.starts), (len(corpus), 1000))

    def factorize() -> np.ndarray:  # This loss has pLSA's optima.
        model = NMF(TOPICS, init="random", solver="mu", beta_loss="kullback-leibler", max_iter=50, random_state=0)
        words = model.fit(counts).components_ + 1e-4
        return frozen(words / words.sum(axis=1, keepdims=True))

    return _topic_race(learn.plsa, corpus, {"scikit-learn": factorize})


ENTRIES = [
    Entry("`boxes.iou`", iou),
    Entry("`boxes.suppress`", suppress),
    Entry("`learn.fit_kmeans`", kmeans, slow=True),
    Entry("`learn.nearest_centers`", nearest_centers),
    Entry("`learn.fit_svm`", svm),
    Entry("`learn.fit_byte_svm`", byte_svm),
    Entry("`learn.fit_byte_svm`, intersection kernel", intersection_svm, slow=True),
    Entry("`learn.lda`", lda, slow=True),
    Entry("`learn.plsa`", plsa, slow=True),
]
