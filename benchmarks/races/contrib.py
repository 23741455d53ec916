"""The peers that have an environment of their own. It reads a pickled call, and writes its time and result."""

import pickle
import sys
import time

import cv2
import numpy as np

from .timing import Timed, fastest


def felzenszwalb(patience: float, image: np.ndarray, scale: int) -> Timed:
    segmenter = cv2.ximgproc.segmentation.createGraphSegmentation(0.8, scale, scale)
    return fastest(lambda: segmenter.processImage(image), patience)


def slic(patience: float, image: np.ndarray, side: int, iterations: int) -> Timed:
    def segment() -> np.ndarray:
        lab = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2Lab), (0, 0), 0.8)
        superpixels = cv2.ximgproc.createSuperpixelSLIC(lab, cv2.ximgproc.SLIC, side, 25)
        superpixels.iterate(iterations)
        superpixels.enforceLabelConnectivity(30)
        return superpixels.getLabels()

    return fastest(segment, patience)


def hog(patience: float, image: np.ndarray) -> Timed:
    height, width = (side // 8 * 8 for side in image.shape[:2])
    descriptor, whole_cells = cv2.HOGDescriptor((width, height), (16, 16), (8, 8), (8, 8), 9), image[:height, :width]
    return fastest(lambda: descriptor.compute(whole_cells), patience)


def lda(patience: float, corpus: dict, topics: int, alpha: float, beta: float, seed: int) -> Timed:
    """100 Gibbs sweeps, once. The result is each topic's distribution over words."""
    import tomotopy

    model = tomotopy.LDAModel(k=topics, alpha=alpha, eta=beta, seed=seed)
    model.optim_interval = 0  # Otherwise it re-estimates alpha.
    names = np.arange(corpus["vocabulary"]).astype(str).astype(object)
    for start, stop in zip(corpus["starts"], corpus["starts"][1:], strict=False):
        if stop > start:
            model.add_doc(names[corpus["words"][start:stop]].repeat(corpus["counts"][start:stop]).tolist())
    started = time.process_time()
    model.train(100, workers=1)
    seconds = time.process_time() - started

    words = np.empty((model.k, len(names)), np.float32)
    for topic, size in enumerate(model.get_count_by_topics()):
        words[topic] = model.eta / (size + model.eta * len(model.used_vocabs))  # For words that it never saw.
        words[topic, list(map(int, model.used_vocabs))] = model.get_topic_word_dist(topic)
    return Timed(seconds, words / words.sum(axis=1, keepdims=True))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    name, arguments, patience = pickle.load(sys.stdin.buffer)
    pickle.dump(globals()[name](patience, *arguments), sys.stdout.buffer)
