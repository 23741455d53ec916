"""The short cuts that large photos and training sets take give what the plain ways give."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import numpy as np
import pytest

from sightgraph import Engine
from sightgraph._execution import evaluator
from sightgraph_plugins.image.shapes import _opened
from sightgraph_plugins.recognition import shelf


@pytest.mark.parametrize("seed", range(20))
def test_opening_in_steps_is_opening_by_the_whole_square(seed):
    random = np.random.default_rng(seed)
    values, radius = random.random(random.integers(1, 150, 2), np.float32), int(random.integers(1, 60))
    whole = cv2.morphologyEx(values, cv2.MORPH_OPEN, np.ones((2 * radius + 1,) * 2, np.uint8))
    assert np.array_equal(_opened(values, radius), whole)


@pytest.mark.parametrize("in_memory", [100, 10**6])
def test_a_shelf_gives_back_its_vectors_and_reuses_vacated_places(monkeypatch, in_memory):
    monkeypatch.setattr(shelf, "_IN_MEMORY", in_memory)
    vectors = np.random.default_rng(0).integers(-128, 128, (60, 33), np.int8)
    with closing(shelf.Shelf()) as kept, ThreadPoolExecutor(3) as threads:
        places = np.concatenate([*threads.map(kept.put, np.split(vectors[:40], [0, 1, 9, 30]))])
        kept.vacate(places[:15])
        places = np.append(places[15:], kept.put(vectors[40:]))
        assert places.max() == 44
        assert np.array_equal(kept.get(places[::-1]), vectors[15:][::-1])


def test_discover_decodes_each_photo_once_though_none_fits_in_memory(monkeypatch, tmp_path):
    for number, photo in enumerate(np.random.default_rng(0).integers(0, 256, (12, 60, 80, 3), np.uint8)):
        cv2.imwrite(str(tmp_path / f"{number}.png"), photo)
    reads, read = [], evaluator.read
    monkeypatch.setattr(evaluator, "read", lambda *arguments: reads.append(arguments) or read(*arguments))
    found = Engine(1, memory=1).load("discover").run(collection=tmp_path, topics=2, size=40, only="topic_map")
    assert {labels.shape for labels in found["topic_map"].values()} == {(60, 80)}
    assert len(reads) == 12
