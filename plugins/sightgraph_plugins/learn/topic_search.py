"""Finding topics by stochastic EM, from a start that avoids the worst local optima."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from sightgraph import Work

from .corpus import Corpus
from .expectation import Assignment, word_chances

_SURPLUS = 1.5  # The start has this many times the topics asked for.
_STAGES, _PASSES_PER_STAGE = 4, 2
_BATCHES = 16
_DOCUMENTS_PER_TOPIC = 8  # In a batch, at least. With fewer, topics starve by chance.
_STEP = 0.7  # A batch's weight against all earlier ones.
_ROUNDS, _FIRST_ROUNDS = 4, 9  # On each visit to a document, and on the first, when its mixture is still even.


@dataclass
class TopicSearch:
    """The steps of a fit. Topics pass between them as words × topics expected counts."""

    corpus: Corpus
    topics: int
    alpha: float
    beta: float
    random: np.random.Generator
    work: Work

    def __post_init__(self) -> None:
        self.corpus.check()
        self.lengths = self.corpus.lengths()
        self.documents = np.flatnonzero(self.lengths)
        if self.topics > len(self.documents):
            raise ValueError(
                f"there are more topics ({self.topics}) than segments with words in them ({len(self.documents)}): "
                "ask for fewer topics, or give more images"
            )

    def start(self) -> NDArray[np.float32]:
        """Fits too many topics, and merges them in stages.

        EM alone often ends with one true topic split in two and two others sharing one. Spare topics cure the
        sharing, and merging cures the splits.
        """
        expected = self._seeds(min(int(_SURPLUS * self.topics), len(self.documents)))
        for count in np.linspace(expected.shape[1], self.topics, _STAGES + 1)[1:].round():
            expected, assignment = self.improve(expected, _PASSES_PER_STAGE)
            expected = _merged(expected, assignment.mixtures()[self.documents], int(count))
        return expected

    def improve(self, expected: NDArray[np.float32], passes: int) -> tuple[NDArray[np.float32], Assignment]:
        """Moves `expected` towards each batch's own counts, scaled up to the size of the corpus."""
        assignment = Assignment(self.corpus, expected.shape[1], self.alpha, self.work)
        total, visits = self.lengths.sum(), 0
        for batch in islice(self._batches(expected.shape[1]), passes * _BATCHES):
            rounds = _FIRST_ROUNDS if visits < len(self.documents) else _ROUNDS
            seen = assignment.update(batch, word_chances(expected, self.beta), rounds)
            expected = (1 - _STEP) * expected + float(_STEP * total / self.lengths[batch].sum()) * seen
            visits += len(batch)
        return expected, assignment

    def _seeds(self, count: int) -> NDArray[np.float32]:
        """Each topic is half a random document and half noise, which tells equal documents apart."""
        corpus = self.corpus
        seeds = self.random.uniform(0.5, 1.5, (corpus.vocabulary, count)) / corpus.vocabulary
        for topic, document in enumerate(self.random.choice(self.documents, count, replace=False)):
            entries = slice(corpus.starts[document], corpus.starts[document + 1])
            seeds[corpus.words[entries], topic] += corpus.counts[entries] / self.lengths[document]
        return np.asarray(seeds * (self.lengths.sum() / seeds.sum()), np.float32)

    def _batches(self, topics: int) -> Iterator[NDArray[np.intp]]:
        """Pass after pass over the documents, each in a new order."""
        count = min(max(len(self.documents) // (_DOCUMENTS_PER_TOPIC * topics), 1), _BATCHES)
        while True:
            for batch in np.array_split(self.random.permutation(self.documents), count):
                yield np.sort(batch)


def _merged(expected: NDArray[np.float32], mixtures: NDArray[np.float32], count: int) -> NDArray[np.float32]:
    """Joins the two topics whose shares of the documents correlate most, until `count` are left.

    The halves of a split topic occur together, but may have few words in common.
    """
    centred = mixtures - mixtures.mean(axis=0, dtype=np.float64)
    covariance = np.einsum("ds,dt->st", centred, centred)  # Unlike BLAS, the same on any number of threads.
    expected = expected.copy()
    while len(covariance) > count:
        spread = np.sqrt(np.maximum(covariance.diagonal(), 1e-30))
        correlation = covariance / np.outer(spread, spread)
        np.fill_diagonal(correlation, -np.inf)
        kept, gone = divmod(int(correlation.argmax()), len(correlation))
        expected[:, kept] += expected[:, gone]
        covariance[kept] += covariance[gone]
        covariance[:, kept] += covariance[:, gone]
        expected = np.delete(expected, gone, axis=1)
        covariance = np.delete(np.delete(covariance, gone, axis=0), gone, axis=1)
    return expected
