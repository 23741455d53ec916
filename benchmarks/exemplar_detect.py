"""Measure exemplar-detect: its cost as whole commands, what each step adds, its baselines, and mask transfer."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import SIGHTGRAPH, measure
from scipy import ndimage

from sightgraph import Boxes, Engine, Image, Labels, Many, read_file
from sightgraph_plugins import evaluate
from sightgraph_plugins.boxes import iou
from sightgraph_plugins.exemplar import detection
from sightgraph_plugins.exemplar.detection.transfer import detection_mask

THREE = ["bicycle", "bus", "car"]
THINGS = ["aeroplane", "bicycle", "bird", "boat", "car", "cat", "chair", "cow", "dog", "face", "sheep", "sign"]
BASELINES = ["nn", "nn-calibrated", "distance", "dalal-triggs"]
STEPS = [(scoring, False) for scoring in ("raw", "calibrated", "cooccurrence", "aspect", "combined")]


def report(name: str, found: dict[str, Boxes], voc: Path, every: bool = False) -> None:
    truth = {path.stem: read_file(path, Boxes) for path in sorted((voc / "val/annotations").iterdir())}
    learnt = sorted({*THREE, *(label for boxes in found.values() for label in boxes.labels.tolist())})
    table = evaluate.detections(Many(found), Many(truth), classes=learnt).ap
    ap = dict(zip(table["label"].tolist(), table["ap_11_point"].tolist(), strict=True))
    shown = ", ".join(f"{label} {ap[label]:.3f}" for label in (ap if every else THREE))
    three = np.mean([ap[label] for label in THREE])
    print(f"{name}: {shown}; mean of three {three:.3f}, of all {len(ap)} {np.mean(list(ap.values())):.3f}", flush=True)


def training(voc: Path) -> dict[str, Path]:
    return {"train": voc / "train/images", "train_boxes": voc / "train/annotations"}


def time_commands(voc: Path, work: Path) -> None:
    photos, run = voc / "val/images", [SIGHTGRAPH, "run", "exemplar-detect", "--no-cache"]
    inputs = [f"{name}={path}" for name, path in training(voc).items()]
    cost = measure([*run, *inputs, f"image={photos}", f"classes=[{','.join(THREE)}]", "-o", work])
    print(f"training and testing: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB")
    report("default", {path.stem: read_file(path, Boxes) for path in (work / "detections").iterdir()}, voc)
    cost = measure([*run, f"model={work / 'model.npz'}", f"image={photos}", "-j", "1", "-o", work / "again"])
    each, size = cost.seconds / len(list(photos.iterdir())), (work / "model.npz").stat().st_size / 1e6
    print(f"a saved model of {size:.0f} MB on one core: {each:.3f} s a photo, {cost.megabytes:.0f} MB")


def compare_steps(engine: Engine, voc: Path, work: Path, cores: int) -> None:
    """One model of all classes, and one pass over the photos, whose evidence is scored in each way."""
    inputs = [f"{name}={path}" for name, path in training(voc).items()]
    workers = f"-j{cores}"
    cost = measure([SIGHTGRAPH, "run", "exemplar-detect", *inputs, "--only=model", "--no-cache", workers, "-o", work])
    model = read_file(work / "model.npz", detection.Detector)
    print(f"training {len(model.examples)} exemplars: {cost.seconds:.0f} s, {cost.megabytes:.0f} MB", flush=True)
    found: dict[tuple[str, bool], dict[str, Boxes]] = {step: {} for step in [*STEPS, ("combined", True)]}
    graph = engine.load("exemplar-detect", {"model": work / "model.npz"})
    paths = {path.stem: path for path in (voc / "val/images").iterdir()}
    for item in graph.stream(image=voc / "val/images", only="evidence"):
        image, evidence = read_file(paths[item.key], Image), item["evidence"]
        for (scoring, vote), boxes in found.items():
            candidates = detection.rescore_windows(evidence, model, scoring=scoring, vote=vote)
            boxes[item.key] = detection.select_detections(candidates, image).boxes
    for (scoring, vote), boxes in found.items():
        report(scoring + " with voting" * vote, boxes, voc, every=vote)


def compare_baselines(engine: Engine, voc: Path, work: Path) -> None:
    """The features are the same for all, so they are computed once."""
    graph = engine.load("exemplar-detect")
    graph.run(training(voc), classes=THREE, only="training", output=work)
    graph.run(image=voc / "val/images", only="pyramid", output=work)
    for name in BASELINES:
        graph = engine.load(f"exemplar-detect-{name}", {"training": work / "training.npz", "pyramid": work / "pyramid"})
        report(name, dict(graph.run(image=voc / "val/images", only="detections")["detections"]), voc)


def msrc_objects(msrc: Path, key: str) -> tuple[Boxes, list[np.ndarray], Labels]:
    """Each region of a class of things is an object."""
    names = (msrc / "classes.txt").read_text().split()
    classes, regions = (read_file(msrc / folder / f"{key}.png", Labels) for folder in ("labels", "regions"))
    corners, labels, masks = [], [], []
    for number, extent in enumerate(ndimage.find_objects(regions), 1):
        mask = regions == number
        if mask.sum() >= 400 and (label := names[np.bincount(classes[mask]).argmax()]) in THINGS:
            corners.append([extent[1].start, extent[0].start, extent[1].stop, extent[0].stop])
            labels.append(label)
            masks.append(mask)
    return Boxes(corners, labels=labels), masks, regions


def measure_masks(engine: Engine, msrc: Path) -> None:
    """Train on every other photo and test on the rest, both ways round. Each object's best true detection counts."""
    photos = {path.stem: read_file(path, Image) for path in sorted((msrc / "images").iterdir())}
    objects = {key: msrc_objects(msrc, key) for key in photos}
    fits = []
    for fold in (0, 1):
        keys, others = list(photos)[fold::2], list(photos)[1 - fold :: 2]
        result = engine.load("exemplar-detect", {"best.count": 10_000, "best.lowest": None}).run(
            train={key: photos[key] for key in keys},
            train_boxes={key: objects[key][0] for key in keys},
            train_masks={key: objects[key][2] for key in keys},
            image={key: photos[key] for key in others if len(objects[key][0])},
            only=["model", "best"],
        )
        for key, matches in result["best"].items():
            truth, masks, _ = objects[key]
            right = (iou(truth.corners, matches.boxes.corners) >= 0.5) & (truth.labels[:, None] == matches.boxes.labels)
            for rows, mask in zip(right, masks, strict=True):
                for row in np.flatnonzero(rows)[:1]:
                    x0, y0, x1, y1 = matches.boxes.corners[row].astype(int)
                    guesses = np.zeros((3, *mask.shape), bool)
                    guesses[0, y0:y1, x0:x1] = True
                    for guess, refine in zip(guesses[1:], (False, True), strict=True):
                        guess[y0:y1, x0:x1] = detection_mask(matches, row, result["model"], photos[key], refine)
                    fits.append((guesses & mask).sum(axis=(1, 2)) / (guesses | mask).sum(axis=(1, 2)))
    (filled, plain, refined), count = np.mean(fits, axis=0), sum(len(boxes) for boxes, _, _ in objects.values())
    print(
        f"{len(fits)} of {count} objects found: mask IoU {filled:.3f} filled, {plain:.3f} copied, {refined:.3f} refined"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds voc/train and voc/val (images, annotations), and msrc")
    parser.add_argument("part", nargs="?", default="cost", choices=["cost", "steps", "baselines", "masks"])
    parser.add_argument("-j", type=int, default=2, help="busy cores, for all parts but the cost")
    arguments = parser.parse_args()
    voc = arguments.data / "voc"
    with TemporaryDirectory() as folder, Engine(workers=arguments.j) as engine:
        if arguments.part == "cost":
            time_commands(voc, Path(folder))
        elif arguments.part == "steps":
            compare_steps(engine, voc, Path(folder), arguments.j)
        elif arguments.part == "baselines":
            compare_baselines(engine, voc, Path(folder))
        else:
            measure_masks(engine, arguments.data / "msrc")
