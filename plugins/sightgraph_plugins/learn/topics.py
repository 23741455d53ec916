"""Topic models: pLSA and LDA."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Annotated, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sightgraph import Work, node

from .corpus import Corpus
from .expectation import Assignment, word_chances

__all__ = ["Topics", "held_out_perplexity", "lda", "plsa", "plsa_rounds", "topic_mixtures"]

Count: TypeAlias = Annotated[int, Field(ge=1)]
Prior: TypeAlias = Annotated[float, Field(gt=0, le=1e6)]

_BATCHES = 16
_DOCUMENTS_PER_TOPIC = 8  # In a batch, at least. With fewer, topics starve by chance.
_STEP = 0.5
_ROUNDS_PER_VISIT = 2


@dataclass(frozen=True, eq=False)
class Topics:
    """What `lda` or `plsa` has learnt.

    Attributes
    ----------
    words : topics × vocabulary float32
        P(word | topic). Each row sums to 1 and is positive everywhere.
    alpha
        The count that each topic is given in a document before its words are seen. It is 0 for pLSA.
    """

    words: NDArray[np.float32]
    alpha: float

    def __len__(self) -> int:
        return len(self.words)


@node
def lda(
    corpus: Corpus,
    random: np.random.Generator,
    work: Work,
    *,
    topics: Count,
    alpha: Prior = 0.5,
    beta: Prior = 0.5,
    passes: Count = 20,
) -> Topics:
    """Latent Dirichlet allocation: topics such that each document is a mixture of a few.

    Parameters
    ----------
    topics
        How many to find.
    alpha
        The Dirichlet prior on a document's topics. Smaller values favour documents of one topic.
    beta
        The Dirichlet prior on a topic's words. Larger values give smoother topics.
    passes
        How often each document is visited. A corpus too small for 16 batches is visited more often, so that the
        topics are updated as many times.

    Notes
    -----
    Inference is stochastic collapsed variational Bayes (SCVB0), not Gibbs sampling. It costs one step for each
    distinct word of a document, however often that occurs. A document's words are updated together, and a last
    pass over the whole corpus removes the noise of the batches.

    References
    ----------
    Blei, Ng and Jordan, "Latent Dirichlet Allocation", JMLR 2003.
    Foulds, Boyles, DuBois, Smyth and Welling, "Stochastic Collapsed Variational Bayesian Inference for Latent
    Dirichlet Allocation", KDD 2013.
    """
    assignment, lengths = Assignment(corpus, topics, alpha, work), corpus.lengths()
    documents = _usable(corpus, topics)
    expected = assignment.update(documents, _first_chances(corpus, documents, topics, random), _ROUNDS_PER_VISIT)
    total = lengths.sum()
    for batch in islice(_batches(documents, topics, random), passes * _BATCHES):
        seen = assignment.update(batch, word_chances(expected, beta), _ROUNDS_PER_VISIT)
        expected = (1 - _STEP) * expected + float(_STEP * total / lengths[batch].sum()) * seen
    expected = assignment.update(documents, word_chances(expected, beta), _ROUNDS_PER_VISIT)
    return Topics(word_chances(expected, beta).T.copy(), alpha)


@node
def plsa(
    corpus: Corpus,
    random: np.random.Generator,
    work: Work,
    *,
    topics: Count,
    smoothing: Prior = 0.1,
    rounds: Count = 100,
) -> Topics:
    """Probabilistic latent semantic analysis: the topics under which the corpus is most likely, by EM.

    Parameters
    ----------
    topics
        How many to find.
    smoothing
        Added at the end to each topic's count of each word, so that no word is impossible.
    rounds
        Rounds of EM. None lowers the likelihood.

    Notes
    -----
    Each round updates the documents' mixtures twice and the topics once.

    References
    ----------
    Hofmann, "Unsupervised Learning by Probabilistic Latent Semantic Analysis", Machine Learning 2001.
    """
    expected, _ = next(islice(plsa_rounds(corpus, topics, random, work), rounds - 1, None))
    return Topics(word_chances(expected.T, smoothing).T.copy(), 0.0)


def plsa_rounds(
    corpus: Corpus, topics: int, random: np.random.Generator, work: Work
) -> Iterator[tuple[NDArray[np.float32], NDArray[np.float32]]]:
    """After each round of EM, without end: topics × words expected counts, and documents × topics mixtures."""
    assignment = Assignment(corpus, topics, 0, work)
    documents = _usable(corpus, topics)
    chances = _first_chances(corpus, documents, topics, random)
    while True:
        expected = assignment.update(documents, chances, _ROUNDS_PER_VISIT)
        chances = word_chances(expected, 0)
        yield expected.T, assignment.mixtures()


@node
def topic_mixtures(
    corpus: Corpus, topics: Topics, work: Work | None = None, *, rounds: Count = 50
) -> NDArray[np.float32]:
    """P(topic | document) with the topics held fixed, as documents × topics. The documents may be new ones.

    An empty document gets equal shares.

    Parameters
    ----------
    rounds
        Rounds of EM for each document.
    """
    if topics.words.shape[1] != corpus.vocabulary:
        raise ValueError(
            f"the topics are over {topics.words.shape[1]} words, but the documents are over {corpus.vocabulary}: "
            "use the vocabulary that the topics were fitted with"
        )
    assignment = Assignment(corpus, len(topics), topics.alpha, work or Work())
    assignment.update(np.arange(len(corpus)), topics.words.T, rounds)
    return assignment.mixtures()


def held_out_perplexity(corpus: Corpus, topics: Topics, random: np.random.Generator) -> float:
    """How well `topics` predict documents that they were not fitted to. Lower is better.

    A random half of each document's words gives its mixture, and the result is exp(−mean ln P(word)) over the other
    half. A blind guess scores the size of the vocabulary.

    References
    ----------
    Wallach, Murray, Salakhutdinov and Mimno, "Evaluation Methods for Topic Models", ICML 2009.
    """
    hidden = random.binomial(corpus.counts, 0.5).astype(np.int32)
    if not hidden.any():
        raise ValueError("the documents have too few words to measure perplexity")
    mixtures = topic_mixtures(replace(corpus, counts=corpus.counts - hidden), topics)
    likelihood = sum(
        hidden[start:stop] @ np.log(mixture @ topics.words[:, corpus.words[start:stop]], dtype=np.float64)
        for mixture, (start, stop) in zip(mixtures, pairwise(corpus.starts), strict=True)
    )
    return float(np.exp(-likelihood / hidden.sum()))


def _usable(corpus: Corpus, topics: int) -> NDArray[np.intp]:
    """The documents that have words."""
    documents = np.flatnonzero(corpus.lengths())
    if topics > len(documents):
        raise ValueError(
            f"there are more topics ({topics}) than segments with words in them ({len(documents)}): "
            "ask for fewer topics, or give more images"
        )
    return documents


def _batches(documents: NDArray[np.intp], topics: int, random: np.random.Generator) -> Iterator[NDArray[np.intp]]:
    """Pass after pass over `documents`, each in a new order."""
    count = min(max(len(documents) // (_DOCUMENTS_PER_TOPIC * topics), 1), _BATCHES)
    while True:
        for batch in np.array_split(random.permutation(documents), count):
            yield np.sort(batch)


def _first_chances(
    corpus: Corpus, documents: NDArray[np.intp], topics: int, random: np.random.Generator
) -> NDArray[np.float32]:
    """Random topics, as words × topics."""
    return word_chances(random.gamma(10, size=(corpus.vocabulary, topics)).astype(np.float32), 0)
