"""The paper's route to topics: segments as documents, ranked by KL divergence."""

from typing import Annotated

import numpy as np
from pydantic import Field

from sightgraph import Many, node
from sightgraph_plugins.features import Words
from sightgraph_plugins.learn import Corpus, Topics

from .pool import Pool
from .ranking import Scores
from .tallies import tally


@node
def count_words(pool: Pool, words: Many[Words], *, fewest: Annotated[int, Field(ge=0)] = 10) -> Corpus:
    """A document for each segment, with the counts of the words in it.

    Parameters
    ----------
    words
        One or more kinds, such as `[$sift_words, $color_words]`. Their vocabularies are laid end to end.
    fewest
        A segment with fewer words gets an empty document, and is never ranked.

    Notes
    -----
    A word on a segment's border counts by the share of its block inside, and each total is rounded.
    """
    shares = [tally(pool.atoms, kind) * np.float32(kind.labels.size / pool.atoms.size) for kind in words.values()]
    counts = pool.sums(np.hstack(shares)).round()
    counts[counts.sum(axis=1) < fewest] = 0
    return Corpus.from_dense(counts)


@node
def gather_documents(documents: Many[Corpus]) -> Corpus:
    """The documents of all photos."""
    return Corpus.concatenate(list(documents.values()))


@node
def divergence_scores(documents: Corpus, topics: Topics) -> Scores:
    """Minus the KL divergence of each topic's words from each segment's: −Σ p ln(p / φ), with p the segment's.

    References
    ----------
    Russell, Efros, Sivic, Freeman and Zisserman, "Using Multiple Segmentations to Discover Objects and their Extent
    in Image Collections", CVPR 2006.
    """
    if documents.vocabulary != topics.words.shape[1]:
        raise ValueError("the topics were fitted with another vocabulary")
    lengths = documents.lengths()
    shares = (documents.matrix().toarray() / lengths.clip(1)[:, None]).astype(np.float32)
    entropies = -(shares * np.log(shares.clip(1e-30))).sum(axis=1)
    return Scores(np.where(lengths > 0, np.log(topics.words) @ shares.T + entropies, -np.inf).astype(np.float32))
