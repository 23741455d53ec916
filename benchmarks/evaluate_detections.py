"""`evaluate-detections` against the usual pycocotools script, as whole commands on the same generated boxes."""

import argparse
import csv
import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import SIGHTGRAPH, measure

OBJECTS = 7
CASES = [(3, 7), (80, 7), (80, 100)]  # Classes, and detections in each photo.
PEER = """
import sys
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
truth = COCO(sys.argv[1])
scoring = COCOeval(truth, truth.loadRes(sys.argv[2]), "bbox")
scoring.evaluate(); scoring.accumulate(); scoring.summarize()
print(*scoring.stats[:2])
"""


def generate(folder: Path, photos: int, kinds: int, detections: int) -> None:
    """`truth.json`, and the same detections as `results.json` and as `csv/`. About half lie near an object."""
    random = np.random.default_rng(0)
    (folder / "csv").mkdir()
    objects, results = [], []
    for photo in range(1, photos + 1):
        count = 1 + random.poisson(OBJECTS - 1)
        true, classes = random.uniform(10, 300, (count, 4)).round(2), random.integers(1, kinds + 1, count)
        for box, category in zip(true.tolist(), classes.tolist(), strict=True):
            flags = {"id": len(objects) + 1, "area": box[2] * box[3], "iscrowd": int(random.random() < 0.01)}
            objects.append({"image_id": photo, "category_id": category, "bbox": box, **flags})
        chosen, near = random.integers(0, count, detections), random.random(detections) < 0.5
        moved = true[chosen] * random.uniform(0.9, 1.1, (detections, 4))
        boxes = np.where(near[:, None], moved, random.uniform(10, 300, (detections, 4))).round(2).tolist()
        labels = np.where(near, classes[chosen], random.integers(1, kinds + 1, detections)).tolist()
        rows = list(zip(boxes, (random.random(detections) * (1 + near) / 2).round(5).tolist(), labels, strict=True))
        results += [json.dumps({"image_id": photo, "category_id": c, "bbox": box, "score": s}) for box, s, c in rows]
        lines = [f"{x},{y},{x + w:.2f},{y + h:.2f},{score},class {c}\n" for (x, y, w, h), score, c in rows]
        (folder / f"csv/{photo:06}.csv").write_text("x0,y0,x1,y1,score,label\n" + "".join(lines))
    truth = {
        "images": [{"id": photo, "file_name": f"{photo:06}.jpg"} for photo in range(1, photos + 1)],
        "categories": [{"id": number, "name": f"class {number}"} for number in range(1, kinds + 1)],
        "annotations": objects,
    }
    (folder / "truth.json").write_text(json.dumps(truth))
    (folder / "results.json").write_text(f"[{','.join(results)}]")


def compare(folder: Path) -> None:
    peer = measure([sys.executable, "-c", PEER, folder / "truth.json", folder / "results.json"])
    expected = np.array(peer.said.split()[-2:], float)
    print(f"  pycocotools: {peer.seconds:.1f} s, {peer.cpu_seconds:.1f} s of processor, AP {expected[0]:.4f}")
    for name in ("results.json", "csv"):
        inputs, out = [f"truth={folder / 'truth.json'}", f"detections={folder / name}"], folder / f"out-{name}"
        cost = measure([SIGHTGRAPH, "run", "evaluate-detections", *inputs, "-o", out, "--cache", out / ".cache"])
        (summary,) = csv.DictReader((out / "summary.csv").read_text().splitlines())
        difference = np.abs(expected - [float(summary["coco_ap"]), float(summary["coco_ap50"])]).max()
        print(
            f"  {name}: {cost.seconds:.1f} s, {peer.seconds / cost.seconds:.1f}× as fast, "
            f"{peer.cpu_seconds / cost.cpu_seconds:.1f}× by processor time; AP differs by {difference:.0e}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=10_000)
    options = parser.parse_args()
    for classes, detections in CASES:
        with TemporaryDirectory() as temporary:
            generate(Path(temporary), options.photos, classes, detections)
            print(f"{options.photos} photos of {classes} classes, with {detections} detections each")
            compare(Path(temporary))


if __name__ == "__main__":
    main()
