import json

import numpy as np
import PIL.Image
import pytest
from pycocotools import mask as coco
from sklearn.metrics import average_precision_score

from sightgraph import Engine, Segments, Work
from sightgraph_plugins import evaluate

HALVES = np.array([[1, 1, 2, 2]] * 3, np.int32)


def blocks(random, values):
    return random.choice(values, (3, 4)).repeat(3, axis=0).repeat(2, axis=1).astype(np.int32)


def collection(random):
    """Class maps, their regions, and segments whose scores often tie."""
    regions = {f"p{number}": blocks(random, random.choice(9, 4)) for number in range(9)}
    truth = {key: (parts + 1) // 2 for key, parts in regions.items()}
    keys = random.choice(list(truth), 40)
    masks = [(regions[key] == random.choice(regions[key].ravel())) ^ (blocks(random, 6) == 0) for key in keys]
    scores, categories = random.integers(0, 6, 40), random.choice([2, 7, 11], 40, p=[0.6, 0.3, 0.1])
    return Segments.from_masks(masks, keys=keys, scores=scores, categories=categories), truth, regions


def ranking(segments, topic):
    best = {}
    for row in sorted(np.flatnonzero(segments.categories == topic), key=lambda row: -segments.scores[row]):
        best.setdefault(segments.keys[row], segments.mask(row))
    return list(best.items())


def scored(segments, truth, **inputs):
    return Engine().load("evaluate-discovery").run(segments=segments, truth=truth, **inputs)


@pytest.mark.parametrize("with_regions", [False, True])
def test_overlap_follows_its_definition(random, with_regions):
    segments, truth, regions = collection(random)
    classes = evaluate.true_classes(truth, Work())

    def fit(key, mask, number):
        whole = truth[key] == number
        parts = [regions[key] == region for region in set(regions[key][whole])] if with_regions else []
        return max((mask & part).sum() / max((mask | part).sum(), 1) for part in [whole, *parts])

    table = evaluate.topic_overlap(segments, classes, truth, Work(), regions if with_regions else None, top=5)
    for label, topic, overlap in zip(table["label"], table["topic"], table["overlap"], strict=True):
        plain = {t: sum(fit(*found, int(label)) for found in ranking(segments, t)[:5]) / 5 for t in (2, 7, 11)}
        assert overlap == pytest.approx(max(plain.values())) == plain[int(topic)]


def test_retrieval_matches_scikit_learn_less_the_photos_never_listed(random):
    segments, truth, _ = collection(random)

    def plain(topic, number):
        hits = [number in truth[key] for key, _ in ranking(segments, topic)]
        recall = sum(hits) / sum(number in labels for labels in truth.values())
        return recall and recall * average_precision_score(hits, -np.arange(len(hits)))

    table = evaluate.topic_retrieval(segments, evaluate.true_classes(truth, Work()))
    assert table["ap"] == pytest.approx([max(plain(t, int(label)) for t in (2, 7, 11)) for label in table["label"]])


def test_the_graph_reads_files(tmp_path):
    (tmp_path / "truth").mkdir()
    for key, labels in {"a": HALVES, "b": HALVES * 2 - 1}.items():
        PIL.Image.fromarray(labels.astype(np.uint8)).save(tmp_path / "truth" / f"{key}.png")
    code = coco.encode(np.asfortranarray(HALVES == 1, np.uint8))
    entry = {"category_id": 4, "segmentation": {**code, "counts": code["counts"].decode()}}
    (tmp_path / "segments.json").write_text(json.dumps([{**entry, "image_id": key} for key in "ba"]))
    (tmp_path / "names.txt").write_text("void\npolar bear\nice\nseal\nwhale\n\n")
    results = scored(
        tmp_path / "segments.json", tmp_path / "truth", names=tmp_path / "names.txt", ignore=["seal"], top=2
    )
    assert {
        name: results["classes"][name].tolist() for name in ("label", "photos", "overlap", "overlap_topic", "ap")
    } == {
        "label": ["polar bear", "ice", "whale"],
        "photos": [2, 1, 0],
        "overlap": [1, 0, 0],
        "overlap_topic": ["4", "", ""],
        "ap": [1, 0.5, 0],
    }
    summary = [results["summary"][name][0] for name in ("classes", "overlap", "found", "map")]
    assert summary == pytest.approx([3, 1 / 3, 1, 0.5])


def test_regions_credit_one_object_among_several():
    truth, one = {"a": np.ones_like(HALVES)}, Segments.from_masks([HALVES == 1], keys="a")
    assert scored(one, truth, top=1)["summary"]["overlap"] == 0.5
    assert scored(one, truth, top=1, regions={"a": HALVES})["summary"]["overlap"] == 1


def test_no_segments_score_zero():
    summary = scored(Segments(), {"a": HALVES})["summary"]
    assert [summary[name][0] for name in ("classes", "overlap", "found", "map")] == [2, 0, 0, 0]
    assert (summary["images"], summary["missing"]) == (1, 1)


@pytest.mark.parametrize("masks", [[HALVES == 1], [HALVES == 1, HALVES == 0]], ids=["none", "empty"])
def test_a_photo_with_no_segment_or_an_empty_one_is_missed(masks):
    segments = Segments.from_masks(masks, keys=["a", "b"][: len(masks)])
    classes = scored(segments, dict.fromkeys("ab", HALVES), top=2)["classes"]
    assert (classes["overlap"][0], classes["ap"][0]) == (0.5, 0.5)


def test_void_is_no_class_and_is_not_scored():
    truth = {"a": np.int32([[1, 255, 255, 0]])}
    classes = scored(Segments.from_masks([np.bool_([[1, 1, 0, 0]])], keys="a"), truth, top=1)["classes"]
    assert (classes["label"].tolist(), classes["overlap"].tolist()) == (["1"], [1])


@pytest.mark.parametrize(
    ("key", "mask", "regions", "message"),
    [
        ("b", HALVES, None, "`b` has segments but no ground truth"),
        ("a", HALVES.T, None, "3×4 pixels, but its ground truth is 4×3"),
        ("a", HALVES, {"a": HALVES.T}, "regions of the same size"),
        ("a", HALVES, {}, "regions of the same size"),
    ],
)
def test_segments_that_cannot_be_scored_are_refused(key, mask, regions, message):
    segments, truth = Segments.from_masks([mask == 1], keys=key), {"a": HALVES}
    with pytest.raises(ValueError, match=message):
        evaluate.topic_overlap(segments, evaluate.true_classes(truth, Work()), truth, Work(), regions)


@pytest.mark.parametrize(
    ("names", "ignore", "message"),
    [
        ("void\ncow", None, "has class 2, but `names` has no line"),
        ("void\ncaf\xe9", None, "not UTF-8"),
        ("void\ncow\ngrass", ["cows"], "unknown class `cows`"),
        ("void\ncow\ngrass\nsky", ["cow", "grass"], "no pixels of any class"),
    ],
)
def test_classes_that_cannot_be_scored_are_refused(tmp_path, names, ignore, message):
    (tmp_path / "names.txt").write_text(names, "latin-1")
    with pytest.raises(ValueError, match=message):
        evaluate.true_classes({"a": HALVES}, Work(), names=tmp_path / "names.txt", ignore=ignore)
