"""The E step that pLSA and LDA share: dividing each document's words among the topics."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightgraph import Work, kernel

from .corpus import Corpus

_LANES = 8  # Topics are padded to a multiple of this, so that loops over them are all vector instructions.
_DOCUMENTS_PER_TASK = 300
_MOST_TASKS = 32  # Each task has a words × topics table of its own.
_LEAST_PRIOR = 1e-9  # Keeps products clear of zero and of denormal numbers, which are slow.


class Assignment:
    """A checked corpus, and how many of each document's words belong to each topic so far."""

    def __init__(self, corpus: Corpus, topics: int, alpha: float, work: Work) -> None:
        self._rows = _fixed(corpus.starts, np.int64), _fixed(corpus.words, np.int32), _fixed(corpus.counts, np.int32)
        self._topics, self._alpha, self._work = topics, np.float32(max(alpha, _LEAST_PRIOR)), work
        self._weights = np.ones((len(corpus), -(-topics // _LANES) * _LANES), np.float32)

    def mixtures(self) -> NDArray[np.float32]:
        """P(topic | document), as documents × topics."""
        weights = self._weights[:, : self._topics]
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def update(self, documents: NDArray[np.intp], chances: NDArray[np.float32], rounds: int) -> NDArray[np.float32]:
        """Refits `documents` to `chances`, P(word | topic), and gives the expected counts. Both are words × topics."""
        table = np.zeros((len(chances), self._weights.shape[1]), np.float32)
        table[:, : self._topics] = chances

        def fit(part: NDArray[np.intp]) -> NDArray[np.float32]:
            credit = np.zeros_like(table)
            _fit_documents(*self._rows, part, table, self._alpha, rounds, self._weights, credit)
            return credit

        tasks = min(max(round(len(documents) / _DOCUMENTS_PER_TASK), 1), _MOST_TASKS)
        total, *others = self._work.map(fit, np.array_split(documents, tasks))
        for credit in others:
            total += credit
        return total[:, : self._topics] * chances


def word_chances(expected: NDArray[np.float32], beta: float) -> NDArray[np.float32]:
    """P(word | topic) from words × topics counts, with `beta` added to each."""
    counts = expected + np.float32(max(beta, _LEAST_PRIOR))
    return np.asarray(counts / counts.sum(axis=0, dtype=np.float64).astype(np.float32))


def _fixed(values: NDArray[Any], dtype: type) -> NDArray[Any]:
    """A read-only view, so that the kernel compiles once."""
    view: NDArray[Any] = np.ascontiguousarray(values, dtype).view()
    view.flags.writeable = False
    return view


@kernel(fastmath=True)
def _fit_documents(
    starts: NDArray[np.int64],
    words: NDArray[np.int32],
    counts: NDArray[np.int32],
    documents: NDArray[np.intp],
    chances: NDArray[np.float32],
    alpha: np.float32,
    rounds: int,
    weights: NDArray[np.float32],
    credit: NDArray[np.float32],
) -> None:
    """Topic t's share of a word w is weights[t] · chances[w, t] over the sum of those products.

    Shares are never stored. The last round adds them to `credit`, short of the factor chances[w, t].
    """
    width = chances.shape[1]
    pull = np.empty(width, np.float32)
    for document in documents:
        for left in range(rounds, 0, -1):
            for topic in range(width):
                pull[topic] = 0
            for entry in range(starts[document], starts[document + 1]):
                word, total = np.uint32(words[entry]), np.float32(0)
                for topic in range(width):
                    total += weights[document, topic] * chances[word, topic]
                ratio = np.float32(counts[entry]) / total
                for topic in range(width):
                    pull[topic] += ratio * chances[word, topic]
                if left == 1:
                    for topic in range(width):
                        credit[word, topic] += ratio * weights[document, topic]
            for topic in range(width):
                weights[document, topic] = alpha + weights[document, topic] * pull[topic]
