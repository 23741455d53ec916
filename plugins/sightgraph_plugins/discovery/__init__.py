"""Object discovery: the kinds of thing in an unlabelled collection, with their outlines."""

from .descriptions import Description, describe_content, describe_layout, describe_place
from .documents import count_words, divergence_scores, gather_documents
from .embedding import Basis, Points, embed_segments, fit_basis, join_descriptions
from .groups import Groups, find_groups, likeness_scores
from .merging import merge_regions
from .pool import Pool, join_pools, to_pool
from .ranking import Candidates, Scores, rank_segments, suppress_copies, topic_map
from .wholeness import keep_whole

__all__ = [
    "Basis",
    "Candidates",
    "Description",
    "Groups",
    "Points",
    "Pool",
    "Scores",
    "count_words",
    "describe_content",
    "describe_layout",
    "describe_place",
    "divergence_scores",
    "embed_segments",
    "find_groups",
    "fit_basis",
    "gather_documents",
    "join_descriptions",
    "join_pools",
    "keep_whole",
    "likeness_scores",
    "merge_regions",
    "rank_segments",
    "suppress_copies",
    "to_pool",
    "topic_map",
]
