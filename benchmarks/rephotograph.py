"""How often `rephotograph` finds and aligns the right photo, and how often it trusts a wrong one.

    python benchmarks/rephotograph.py LANDMARKS DISTRACTORS [NAME=VALUE]...

LANDMARKS holds queries/, photos/ and homographies.csv (name, then 9 numbers from query pixels to photo pixels).
DISTRACTORS is a folder of unrelated photos. Any further arguments are passed to the graph.
"""

import csv
import json
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from measuring import SIGHTGRAPH, measure

TOLERANCE = 0.02  # Of the photo's diagonal.


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def swapped_pairs(landmarks, truths, folder):
    """Writes the photos as queries, with each corner moved inwards by up to a fifth. Returns their homographies."""
    random, swapped = np.random.default_rng(1), {}
    folder.mkdir()
    for name, truth in truths.items():
        photo = cv2.imread(landmarks / "photos" / f"{name}.jpg")
        size, unit = photo.shape[1::-1], np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        moved = abs(unit - random.uniform(0, 0.2, (4, 2)))
        tilt = cv2.getPerspectiveTransform(np.float32(unit * size), np.float32(moved * size))
        query = cv2.warpPerspective(photo, tilt, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        cv2.imwrite(folder / f"{name}.jpg", query)
        swapped[name] = np.linalg.inv(truth) @ tilt
    return swapped


def error(found, truth, query, photo):
    """The mean distance at a 3×3 grid of the query's points, as a share of the photo's diagonal."""
    points = np.array([[(x, y) for x in (0.25, 0.5, 0.75) for y in (0.25, 0.5, 0.75)]]) * query.shape[1::-1]
    gaps = cv2.perspectiveTransform(points, found) - cv2.perspectiveTransform(points, truth)
    return np.linalg.norm(gaps, axis=2).mean() / np.hypot(*photo.shape[:2])


def report(title, queries, photos, distractors, truths, out, settings):
    run = [SIGHTGRAPH, "run", "rephotograph", "-j", "1", "--no-cache", "--no-report", "-o", out, *settings]
    measure([*run, f"collection=[{photos},{distractors}]", "--only", "index"])
    cost = measure([*run, f"query={queries}", f"index={out}/index.npz", "--only", "matches", "--only", "homography"])
    right, errors, trusted, others = [], [], [], []
    for name, truth in truths.items():
        rows = read_rows(out / "matches" / f"{name}.csv")
        found = np.array(json.loads((out / "homography" / f"{name}.json").read_text()))
        pair = [cv2.imread(folder / f"{name}.jpg") for folder in (queries, photos)]
        right.append(rows[0]["key"] == name)
        errors.append(error(found, truth, *pair) if right[-1] else np.inf)
        trusted.append(rows[0]["trusted"] == "true")
        others += [row["trusted"] == "true" for row in rows if row["key"] != name]
    aligned = np.array(errors) <= TOLERANCE
    print(
        f"| {title} | {sum(right)} of {len(right)} | {sum(aligned)} | {np.median(errors):.2%} | {sum(trusted)} "
        f"| {sum(trusted & ~aligned)} | {sum(others)} of {len(others)} | {cost.seconds / len(right):.1f} s |"
    )


def main(landmarks, distractors, *settings):
    landmarks, truths = Path(landmarks), {}
    for row in read_rows(landmarks / "homographies.csv"):
        name = row.pop("name")
        truths[name] = np.array(list(row.values()), float).reshape(3, 3)
    print(
        "| Queries | Found first | Aligned | Median error | Trusted | but not aligned | Wrong photos trusted | Time |"
    )
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as name:
        scratch, queries, photos = Path(name), landmarks / "queries", landmarks / "photos"
        report("As given", queries, photos, distractors, truths, scratch / "given", settings)
        swapped = swapped_pairs(landmarks, truths, scratch / "queries")
        report("Swapped and tilted", scratch / "queries", queries, distractors, swapped, scratch / "swapped", settings)


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) > 2 else sys.exit(__doc__)
