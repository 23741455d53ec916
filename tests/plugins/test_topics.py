from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from sightgraph import Engine, Work
from sightgraph_plugins.learn import Corpus, Topics, held_out_perplexity, lda, plsa, plsa_rounds, topic_mixtures
from sightgraph_plugins.learn.expectation import Assignment

BARS = np.vstack([np.eye(5).repeat(5, axis=1), np.tile(np.eye(5), 5)]) / 5
both_models = pytest.mark.parametrize("model", [lda, plsa])


class Backwards(Work):
    def map(self, function, items):
        with ThreadPoolExecutor(3) as pool:
            return list(pool.map(function, list(items)[::-1]))[::-1]


def draw(planted, documents, random, alpha=0.5, length=100):
    mixtures = random.dirichlet([alpha] * len(planted), documents)
    return Corpus.from_dense(random.multinomial(length, mixtures @ planted)), mixtures


def fit(model, corpus, topics, seed=0, work=None, **parameters):
    return model(corpus, np.random.default_rng(seed), work or Work(), topics=topics, **parameters)


def worst_distance(planted, topics):
    """Total variation, with the topics matched one to one."""
    distances = np.abs(planted[:, None] - topics.words).sum(axis=2) / 2
    return distances[linear_sum_assignment(distances)].max()


def test_a_corpus_keeps_its_counts_and_its_empty_documents():
    first, second = [[0, 0, 0], [2, 0, 5], [0, 0, 0]], [[0, 1, 0], [0, 0, 0]]
    corpus = Corpus.concatenate([Corpus.from_dense(part) for part in (first, np.zeros((0, 3)), second)])
    assert len(corpus) == 5
    assert corpus.matrix().toarray().tolist() == first + second
    assert corpus.lengths().tolist() == [0, 7, 0, 1, 0]
    assert (corpus.starts.dtype, corpus.words.dtype, corpus.counts.dtype) == (np.int64, np.int32, np.int32)
    assert len(Corpus.concatenate([])) == 0


@pytest.mark.parametrize("counts", [[[0.5]], [[-1]], [[np.nan]], [[2**31]], [1, 2]])
def test_a_corpus_refuses_what_are_not_counts(counts):
    with pytest.raises(ValueError, match="word counts must be"):
        Corpus.from_dense(counts)


def test_vocabularies_must_agree():
    two, three = Corpus.from_dense([[1, 2]]), Corpus.from_dense([[1, 2, 3]])
    with pytest.raises(ValueError, match="different sizes"):
        Corpus.concatenate([two, three])
    with pytest.raises(ValueError, match="over 2 words, but the documents are over 3"):
        topic_mixtures(three, fit(lda, two, 1))


@pytest.mark.parametrize(
    "damage", [{"vocabulary": 1}, {"words": [-1, 0]}, {"counts": [1, -1]}, {"starts": [0, 3]}, {"starts": [0, 5, 2]}]
)
def test_a_damaged_corpus_is_refused(damage):
    corpus = Corpus.from_dense([[1, 2]])
    damaged = replace(corpus, **{name: np.array(value) for name, value in damage.items()})
    with pytest.raises(ValueError, match="a corpus needs"):
        fit(lda, damaged, 1)
    with pytest.raises(ValueError, match="a corpus needs"):
        topic_mixtures(damaged, fit(lda, corpus, 1))


@pytest.mark.parametrize("topics", [1, 8, 37])
def test_the_kernel_agrees_with_plain_em(topics):
    random = np.random.default_rng(topics)
    counts, words = random.poisson(0.7, (700, 30)), random.dirichlet(np.ones(30), topics)
    weights = np.ones((700, topics))
    for _ in range(3):
        shares = weights[:, :, None] * words
        shares *= (counts / shares.sum(axis=1))[:, None]
        weights = 0.3 + shares.sum(axis=2)

    assignment = Assignment(Corpus.from_dense(counts), topics, 0.3, Work())
    expected = assignment.update(np.arange(700), words.T.astype(np.float32), 3)
    np.testing.assert_allclose(expected.T, shares.sum(axis=0), rtol=1e-4)
    np.testing.assert_allclose(assignment.mixtures(), weights / weights.sum(axis=1, keepdims=True), rtol=1e-4)


@both_models
@pytest.mark.parametrize("seed", range(3))
def test_the_bars_are_recovered(model, seed):
    corpus, _ = draw(BARS, 1000, np.random.default_rng(seed))
    assert worst_distance(BARS, fit(model, corpus, 10, seed)) < 0.15


@both_models
@pytest.mark.parametrize("seed", range(3))
def test_random_topics_are_recovered(model, seed):
    random = np.random.default_rng(seed)
    planted = random.dirichlet([0.1] * 300, 20)
    corpus, _ = draw(planted, 1500, random, alpha=0.1, length=200)
    assert worst_distance(planted, fit(model, corpus, 20, seed)) < 0.2


def test_plsa_never_loses_likelihood():
    random = np.random.default_rng(0)
    counts = random.poisson(random.gamma(0.5, 2, (200, 40)))
    likelihoods = [
        np.sum(counts * np.log(mixtures @ (expected / expected.sum(axis=1, keepdims=True)), dtype=float))
        for expected, mixtures in islice(plsa_rounds(Corpus.from_dense(counts), 6, random, Work()), 60)
    ]
    assert np.diff(likelihoods).min() > -1e-7 * abs(likelihoods[0])  # Rounding in float32.
    assert likelihoods[-1] > likelihoods[0] + 100


def test_one_topic_is_the_smoothed_frequencies():
    corpus = Corpus.from_dense([[3, 0, 1], [2, 0, 2]])
    for topics in fit(lda, corpus, 1, beta=2), fit(plsa, corpus, 1, smoothing=2):
        np.testing.assert_allclose(topics.words, [[7 / 14, 2 / 14, 5 / 14]], rtol=1e-5)


@both_models
def test_new_documents_get_their_mixtures(model):
    random = np.random.default_rng(0)
    planted = random.dirichlet([0.1] * 100, 5)
    topics = fit(model, draw(planted, 500, random)[0], 5)
    corpus, mixtures = draw(planted, 50, random, length=2000)
    order = (planted @ np.log(topics.words.T)).argmax(axis=1)
    assert np.abs(topic_mixtures(corpus, topics)[:, order] - mixtures).mean() < 0.03


def test_mixtures_follow_the_prior():
    words, corpus = np.float32([[1, 1e-9], [1e-9, 1]]), Corpus.from_dense([[8, 0], [0, 0]])
    np.testing.assert_allclose(topic_mixtures(corpus, Topics(words, 1)), [[0.9, 0.1], [0.5, 0.5]], atol=1e-6)
    np.testing.assert_allclose(topic_mixtures(corpus, Topics(words, 0)), [[1, 0], [0.5, 0.5]], atol=1e-6)
    with pytest.raises(ValueError, match="above 0"):
        topic_mixtures(corpus, Topics(np.float32([[0, 1]]), 1))


def test_perplexity_is_the_number_of_likely_words():
    random = np.random.default_rng(0)
    corpus = Corpus.from_dense(random.multinomial(200, BARS.repeat(10, axis=0)))
    blind, bars = Topics(np.full((3, 25), 0.04, np.float32), 0.5), Topics(np.float32(BARS + 1e-9), 0.01)
    assert held_out_perplexity(corpus, blind, random) == pytest.approx(25, rel=1e-5)
    assert held_out_perplexity(corpus, bars, random) == pytest.approx(5, rel=0.02)
    with pytest.raises(ValueError, match="too few words"):
        held_out_perplexity(Corpus.from_dense(np.zeros((2, 25))), bars, random)


def test_perplexity_scores_words_that_the_mixture_has_not_seen():
    random = np.random.default_rng(0)
    noise = Corpus.from_dense(random.multinomial(4, [0.04] * 25, 200))
    memorizer = Topics(np.float32(np.eye(25) + 1e-9), 0.01)
    assert held_out_perplexity(noise, memorizer, random) > 25


@both_models
def test_bytes_depend_on_the_seed_and_not_on_the_workers(model):
    corpus, _ = draw(BARS, 8000, np.random.default_rng(0), length=5)
    alone = fit(model, corpus, 4).words.tobytes()
    assert fit(model, corpus, 4, work=Backwards()).words.tobytes() == alone
    assert fit(model, corpus, 4, seed=1).words.tobytes() != alone


@both_models
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("counts", "count"),
    [([[1]], 1), ([[5, 0, 0]] * 9, 4), ([[0, 0], [1, 0], [0, 0], [0, 1]], 2), ([[2**31 - 1, 0, 0], [0, 1, 0]] * 20, 2)],
)
def test_odd_corpora_give_distributions(model, counts, count):
    corpus = Corpus.from_dense(counts)
    topics = fit(model, corpus, count)
    assert topics.words.shape == (count, corpus.vocabulary)
    assert topics.words.dtype == np.float32
    for table in topics.words, topic_mixtures(corpus, topics):
        assert table.min() > 0
        np.testing.assert_allclose(table.sum(axis=1), 1, rtol=1e-5)
    assert topic_mixtures(Corpus.from_dense(np.zeros((0, corpus.vocabulary))), topics).shape == (0, count)


@both_models
@pytest.mark.parametrize(
    ("counts", "usable"), [([[1, 1], [0, 0], [2, 0]], 2), ([[0, 0]] * 5, 0), (np.zeros((0, 0)), 0)]
)
def test_more_topics_than_documents_is_explained(model, counts, usable):
    with pytest.raises(ValueError, match=rf"more topics \(3\) than segments with words in them \({usable}\)"):
        fit(model, Corpus.from_dense(counts), 3)


GRAPH = """
inputs:
  corpus: learn.Corpus
  model: {type: Node, default: learn.lda}
nodes:
  topics: {use: $model, corpus: $corpus, topics: 10}
  mixtures: {use: learn.topic_mixtures, corpus: $corpus, topics: $topics}
outputs: {topics: $topics, mixtures: $mixtures}
"""


@pytest.mark.parametrize("model", ["learn.lda", "learn.plsa"])
def test_either_model_fits_one_graph(model, tmp_path):
    corpus, _ = draw(BARS, 1000, np.random.default_rng(0))
    (tmp_path / "graph.yaml").write_text(GRAPH)
    with Engine(workers=2) as engine:
        results = engine.load(tmp_path / "graph.yaml").run(corpus=corpus, model=model)
    assert worst_distance(BARS, results["topics"]) < 0.15
    assert results["topics"].alpha == (0.5 if model == "learn.lda" else 0)
    assert results["mixtures"].shape == (1000, 10)
