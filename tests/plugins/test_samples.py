from typing import get_args

import numpy as np
import pytest
from skimage import data

import sightgraph
from sightgraph_plugins import samples
from sightgraph_plugins.samples.originals import Name


@pytest.mark.parametrize("name", sorted(set(get_args(Name)) - {"horse"}))
def test_a_photo_is_scikit_images(name):
    np.testing.assert_array_equal(samples.photo(name=name)[..., 0], np.atleast_3d(getattr(data, name)())[..., 0])


def test_the_demo_finds_what_its_collages_hold():
    with sightgraph.Engine() as engine:
        demo = engine.load("demo").to_dict()
        demo["outputs"] |= {"found": "$search.matches", "kinds": "$discovered.segments", "mask": "$paired.mask1"}
        results = engine.load(demo).run()
    assert {int(key) % 4 for key in results["found"]["key"][:9]} == {0}  # Every fourth collage holds the cat.
    kinds = results["kinds"]
    pure = [{int(key) % 4 for key in kinds.keys[kinds.categories == topic][:6]} for topic in range(1, 7)]
    assert len(set().union(*(things for things in pure if len(things) == 1))) >= 3
    assert 0.04 < results["mask"].mean() < 0.2
