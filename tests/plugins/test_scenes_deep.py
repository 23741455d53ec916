import numpy as np
from skimage import data

import sightgraph
from sightgraph_plugins.image import resample


def test_each_half_is_matched_by_the_photos_that_show_its_material(tmp_path):
    random = np.random.default_rng(0)
    materials = {"brick": data.brick(), "grass": data.grass(), "gravel": data.gravel(), "moon": data.moon()}

    def photo(*names):
        corners = random.integers(0, 256, (2, 2))
        halves = [materials[name][y : y + 128, x : x + 256] for name, (y, x) in zip(names, corners, strict=True)]
        return resample(np.dstack([np.vstack(halves)] * 3), (128, 128))

    # No photo has both of the query's materials in their places.
    pairs = [(top, bottom) for top in materials for bottom in materials if (top, bottom) != ("brick", "grass")]
    with sightgraph.Engine(workers=1) as engine:
        graph = engine.load("scene-segment-deep")
        graph.run(collection={"-".join(pair): photo(*pair) for pair in pairs}, size=128, only="index", output=tmp_path)
        found = graph.run(query=photo("brick", "grass"), size=128, index=tmp_path / "index.npz")
    segments, sources = found["segments"], found["sources"]
    top, bottom = (str(sources["key"][sources["segment"] == segments[y, 64]][0]) for y in (24, 104))
    assert top.startswith("brick")
    assert bottom.endswith("grass")
