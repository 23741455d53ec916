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
from .topic_search import TopicSearch

__all__ = ["Topics", "held_out_perplexity", "lda", "plsa", "plsa_rounds", "topic_mixtures"]

Count: TypeAlias = Annotated[int, Field(ge=1)]
Prior: TypeAlias = Annotated[float, Field(gt=0, le=1e6)]

_SETTLING_PASSES = 4
_ROUNDS_PER_DOCUMENT = 2  # For each update of the topics from the whole corpus.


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
    passes: Count = 12,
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
        Passes over the corpus after the start, in 16 batches each. A corpus too small for so many batches is passed
        over more often, so that the topics are updated as many times.

    Notes
    -----
    Inference is stochastic collapsed variational Bayes (SCVB0), not Gibbs sampling. It costs one step for each
    distinct word of a document, however often that occurs. A document's words are updated together, and the last
    few updates use the whole corpus, to remove the noise of the batches. To avoid poor local optima, the fit starts
    with half as many topics again, and merges those that occur together.

    References
    ----------
    Blei, Ng and Jordan, "Latent Dirichlet Allocation", JMLR 2003.
    Foulds, Boyles, DuBois, Smyth and Welling, "Stochastic Collapsed Variational Bayesian Inference for Latent
    Dirichlet Allocation", KDD 2013.
    """
    search = TopicSearch(corpus, topics, alpha, beta, random, work)
    expected, assignment = search.improve(search.start(), passes)
    for _ in range(_SETTLING_PASSES):
        expected = assignment.update(search.documents, word_chances(expected, beta), _ROUNDS_PER_DOCUMENT)
    return Topics(word_chances(expected, beta).T.copy(), alpha)


@node
def plsa(
    corpus: Corpus,
    random: np.random.Generator,
    work: Work,
    *,
    topics: Count,
    smoothing: Prior = 0.1,
    rounds: Count = 50,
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
    EM starts as `lda` does, from merged topics, but with no priors. Each round updates the documents' mixtures
    twice and the topics once.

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
    search = TopicSearch(corpus, topics, 0, 0, random, work)
    chances, assignment = word_chances(search.start(), 0), Assignment(corpus, topics, 0, work)
    while True:
        expected = assignment.update(search.documents, chances, _ROUNDS_PER_DOCUMENT)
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
    corpus.check()
    if not (topics.words.ndim == 2 and topics.words.size and np.all((topics.words > 0) & (topics.words <= 1))):
        raise ValueError("topics must be a table of topics × words, with every chance above 0 and at most 1")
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
