"""COCO's files, ids and crowds, and its AP as pycocotools gives it."""

import json
import pickle

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from sightgraph import Boxes, Engine, RunError, read_file
from sightgraph._values.flatten import digest
from sightgraph._values.packing import pack, unpack
from sightgraph_plugins import boxes

NAMES = {7: "cup", 2: "7", 30: "never found", 4: "no objects", 11: "unused"}


def random_case(seed):
    """Whole pixels tie overlaps with each other and with thresholds. Some scores tie only as float32."""
    random = np.random.default_rng(seed)
    step = [1, 0.1, None][seed % 3]

    def box():
        numbers = np.array([*random.uniform(0, 8, 2), *random.uniform(6, 14, 2)])
        return (np.rint(numbers / 2) * 2 * step if step else numbers).tolist()

    ids = (1 + random.permutation(120)[:9]).tolist()
    objects, results = [], []
    for place, image in enumerate(ids):
        own = [(box(), int(random.choice([7, 2, 30]))) for _ in range(random.integers(1, 9) if place else 0)]
        for bbox, category in own + own[:1]:
            crowd = {"iscrowd": int(random.random() < 0.2), "area": bbox[2] * bbox[3], "id": len(objects) + 1}
            objects.append({"image_id": image, "category_id": category, "bbox": bbox, **crowd})
        for _ in range({1: 0, 2: 300}.get(place, random.integers(1, 20))):
            category = int(random.choice([7, 2, 4, 99], p=[0.5, 0.4, 0.05, 0.05]))
            bbox = own[random.integers(len(own))][0] if own and random.random() < 0.1 else box()
            score = int(random.integers(1, 9)) / 10 + int(random.integers(2)) * 1e-10
            results.append({"image_id": image, "category_id": category, "bbox": bbox, "score": score})
    truth = {
        "info": {},
        "images": [{"id": image, "file_name": f"{place}.jpg"} for place, image in enumerate(ids)],
        "categories": [{"id": number, "name": name} for number, name in NAMES.items()],
        "annotations": objects,
    }
    return truth, [results[row] for row in random.permutation(len(results))]


def saved(path, document):
    path.write_text(json.dumps(document))
    return path


def by_pycocotools(truth, results):
    objects = COCO(truth)
    scoring = COCOeval(objects, objects.loadRes(str(results)), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    return pytest.approx(scoring.stats[:2].tolist(), abs=1e-9)


def summary(graph="evaluate-detections", **inputs):
    table = Engine().load(graph).run(**inputs, only="summary")["summary"]
    return {name: column[-1] for name, column in table.columns.items()}


def coco_ap(truth, detections):
    scores = summary(truth=truth, detections=detections)
    return [scores["coco_ap"], scores["coco_ap50"]]


@pytest.mark.parametrize("seed", range(24))
def test_a_list_of_results_scores_as_in_pycocotools(tmp_path, seed):
    truth, results = (saved(tmp_path / f"{n}.json", each) for n, each in enumerate(random_case(seed)))
    assert coco_ap(truth, results) == by_pycocotools(truth, results)


@pytest.mark.parametrize("seed", range(9))
def test_csv_folders_score_as_in_pycocotools(tmp_path, seed):
    truth, results = random_case(seed)
    for entry in truth["annotations"] + results:
        x, y, width, height = entry["bbox"]
        entry["bbox"] = [x, y, x + width - x, y + height - y]  # What corners can say.
    # Without ids, equal scores rank by key.
    truth["images"] = [{**image, "file_name": f"{image['id']:03}.jpg"} for image in truth["images"]]
    for folder, entries, last in (("truth", truth["annotations"], "iscrowd"), ("found", results, "score")):
        (tmp_path / folder).mkdir()
        files = {image["id"]: [f"x0,y0,x1,y1,label,{last}"] for image in truth["images"]}
        for entry in entries:
            (x, y, width, height), label = entry["bbox"], NAMES.get(entry["category_id"], "other")
            files[entry["image_id"]].append(f"{x},{y},{x + width},{y + height},{label},{entry[last]}")
        for image, lines in files.items():
            (tmp_path / folder / f"{image:03}.csv").write_text("\n".join(lines))
    expected = by_pycocotools(saved(tmp_path / "truth.json", truth), saved(tmp_path / "results.json", results))
    assert coco_ap(tmp_path / "truth.json", tmp_path / "found") == expected
    assert coco_ap(tmp_path / "truth", tmp_path / "found") == expected


NEAR, FAR = [0, 0, 10, 10], [50, 50, 10, 10]
CROSSED = {  # Each photo is named as the other's id, and the class as no id.
    "images": [{"id": 1, "file_name": "2.jpg"}, {"id": 2, "file_name": "1.jpg"}],
    "categories": [{"id": 5, "name": "cup"}],
    "annotations": [{"image_id": 1, "category_id": 5, "bbox": NEAR}, {"image_id": 2, "category_id": 5, "bbox": FAR}],
}


@pytest.mark.parametrize("spelling", [int, float])
@pytest.mark.parametrize(
    ("graph", "port", "score"),
    [("evaluate-detections", "detections", "map_all_point"), ("evaluate-proposals", "proposals", "mabo")],
)
def test_a_list_of_results_pairs_by_id(tmp_path, graph, port, score, spelling):
    def scores(results):
        files = {"truth": saved(tmp_path / "truth.json", CROSSED), port: saved(tmp_path / "results.json", results)}
        found = summary(graph, **files)
        return [found[name] for name in (score, "images", "missing")]

    results = [{**entry, "image_id": spelling(entry["image_id"])} for entry in CROSSED["annotations"]]
    assert scores(results) == [1, 2, 0]
    assert scores(results[:1]) == [0.5, 2, 1]
    assert scores([]) == [0, 2, 2]
    with pytest.raises(RunError, match="`image_id` 3, which the ground truth lacks"):
        scores([*results, {**results[0], "image_id": 3}])


@pytest.mark.parametrize("with_reference", [False, True])
def test_what_coco_results_writes_can_be_scored(tmp_path, with_reference):
    truth = saved(tmp_path / "truth.json", CROSSED)
    inputs = {"detections": truth} | ({"reference": truth} if with_reference else {})
    results = Engine().load("coco-results").run(**inputs, output=tmp_path / "out")["results"]
    assert coco_ap(truth, results) == [1, 1]


def test_a_class_that_the_truth_declares_may_be_asked_for(tmp_path):
    truth = saved(
        tmp_path / "truth.json", CROSSED | {"categories": [{"id": 5, "name": "cup"}, {"id": 6, "name": "jug"}]}
    )
    assert summary(truth=truth, detections=truth, classes=["cup", "jug"])["classes"] == 1


MIXED = Boxes([[0, 0, 9, 9], [10, 0, 19, 9], [20, 0, 29, 9]], ignore=[False, True, False], crowd=[False, False, True])


def flags(found):
    return found.ignore.tolist(), boxes.crowds(found).tolist()


def test_nodes_keep_crowds():
    image = np.zeros((40, 40, 3), np.uint8)
    for kept in (
        boxes.best(MIXED),
        boxes.suppress(MIXED),
        boxes.rescale(MIXED, image, image),
        boxes.from_table(boxes.to_table(MIXED)),
        boxes.join_boxes([Boxes(MIXED.corners[:1]), MIXED[1:]]),
    ):
        assert flags(kept) == ([False, True, True], [False, False, True])


def test_the_cache_and_worker_processes_keep_crowds_and_ids(tmp_path):
    read = read_file(saved(tmp_path / "truth.json", CROSSED), Boxes)["2"]
    for mixed, listed in (unpack(b"".join(pack([MIXED, read]))), pickle.loads(pickle.dumps([MIXED, read]))):
        assert (flags(mixed), listed.source.image_id) == (flags(MIXED), 1)
    assert digest(MIXED) != digest(Boxes(MIXED.corners, ignore=MIXED.ignore))


@pytest.mark.parametrize("format", ["csv", "coco", "npz"])
def test_files_keep_crowds(tmp_path, format):
    graph = tmp_path / "copy.yaml"
    graph.write_text(f"inputs: {{boxes: Boxes}}\noutputs: {{copy: {{from: $boxes, format: {format}}}}}")
    Engine().load(graph).run(boxes={"a": MIXED}, output=tmp_path / "out")
    (path,) = (path for path in (tmp_path / "out").glob("copy*/*" if format != "coco" else "copy.json"))
    read = read_file(path, Boxes)
    assert flags(read["a"] if format == "coco" else read) == flags(MIXED)
