"""Learning from examples."""

from .kmeans import fit_kmeans, nearest_centers
from .svm import LinearSvm, fit_byte_svm, fit_svm, svm_objective

__all__ = ["LinearSvm", "fit_byte_svm", "fit_kmeans", "fit_svm", "nearest_centers", "svm_objective"]
