"""Fit tomotopy's LDA on one thread. Runs in the peers' environment: CORPUS.npz TOPICS ALPHA BETA SEED OUT.npz."""

import sys
import time

import numpy as np
import tomotopy


def main(source: str, topics: str, alpha: str, beta: str, seed: str, out: str) -> None:
    corpus = dict(np.load(source))
    model = tomotopy.LDAModel(k=int(topics), alpha=float(alpha), eta=float(beta), seed=int(seed))
    model.optim_interval = 0  # Otherwise it re-estimates alpha.
    names = np.arange(corpus["vocabulary"]).astype(str).astype(object)
    for start, stop in zip(corpus["starts"], corpus["starts"][1:], strict=False):
        if stop > start:
            model.add_doc(names[corpus["words"][start:stop]].repeat(corpus["counts"][start:stop]).tolist())
    wall, cpu = time.perf_counter(), time.process_time()
    model.train(100, workers=1)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu

    words = np.empty((model.k, len(names)))
    for topic, size in enumerate(model.get_count_by_topics()):
        words[topic] = model.eta / (size + model.eta * len(model.used_vocabs))  # For words that it never saw.
        words[topic, list(map(int, model.used_vocabs))] = model.get_topic_word_dist(topic)
    np.savez(out, words=words / words.sum(axis=1, keepdims=True), wall=wall, cpu=cpu)


if __name__ == "__main__":
    main(*sys.argv[1:])
