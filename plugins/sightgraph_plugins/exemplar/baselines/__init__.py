"""Searching by one vector for each whole photo: the methods that the Exemplar-SVM is compared with."""

from .nearest import VectorEntry, VectorIndex, build_vector_index, index_vocabulary, rank_vectors, vector_entry
from .vectors import color_counts, query_crops, tiny_image

__all__ = [
    "VectorEntry",
    "VectorIndex",
    "build_vector_index",
    "color_counts",
    "index_vocabulary",
    "query_crops",
    "rank_vectors",
    "tiny_image",
    "vector_entry",
]
