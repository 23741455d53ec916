"""Query expansion: a search's best matches stand in for the query."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from pydantic import Field

from sightgraph import node

from .framing import Exemplar
from .indexing import Index
from .scanning import Hits, window_features
from .templates import Template


@node
def expand_query(
    exemplar: Exemplar,
    template: Template,
    hits: Hits,
    index: Index,
    *,
    photos: Annotated[int, Field(ge=1)] = 10,
    share: Annotated[float, Field(ge=0, le=1)] = 0.6,
) -> Exemplar:
    """The query blended with the average of its best windows. A drawing so learns how its subject looks in photos.

    Parameters
    ----------
    photos
        How many photos give their best window. At most a twentieth of the collection does, since few photos of a
        small one can be right.
    share
        The windows' share of the blend, once they depart as far from the average photo as the query does.

    References
    ----------
    Chum et al., "Total Recall: Automatic Query Expansion with a Generative Feature Model for Object Retrieval",
    ICCV 2007.
    """
    if not (best := hits.best_of_each_photo(index)[: min(photos, len(index) // 20)]):
        return exemplar
    found, asked = window_features(template, index, best).mean(axis=0), exemplar.views - template.mean
    found *= np.linalg.norm(asked[0]) / max(np.linalg.norm(found), np.float32(1e-9))
    return replace(exemplar, views=template.mean + np.float32(1 - share) * asked + np.float32(share) * found)
