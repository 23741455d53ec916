"""Learning from examples."""

from .corpus import Corpus
from .kmeans import fit_kmeans, nearest_centers
from .perceptron import Perceptron
from .svm import LinearSvm, fit_byte_svm, fit_svm, svm_objective
from .topics import Topics, held_out_perplexity, lda, plsa, plsa_rounds, topic_mixtures
from .vectors import unit

__all__ = [
    "Corpus",
    "LinearSvm",
    "Perceptron",
    "Topics",
    "fit_byte_svm",
    "fit_kmeans",
    "fit_svm",
    "held_out_perplexity",
    "lda",
    "nearest_centers",
    "plsa",
    "plsa_rounds",
    "svm_objective",
    "topic_mixtures",
    "unit",
]
