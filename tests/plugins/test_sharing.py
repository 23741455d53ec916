"""Small functions that several systems share."""

from dataclasses import replace

import pytest

from sightgraph_plugins import features


@pytest.mark.parametrize(
    ("change", "named"),
    [({"cell": 6}, "features with 6-pixel cells"), ({"mirror": ()}, "ones that differ in `mirror`:")],
)
def test_unlike_features_are_refused_by_what_differs(change, named):
    kind = features.hog_kind(8)
    features.require_kind(kind, "the index holds", replace(kind), "the query has")
    with pytest.raises(ValueError, match=f"the index holds .* 8-pixel cells, but the query has .*{named}"):
        features.require_kind(kind, "the index holds", replace(kind, **change), "the query has")
