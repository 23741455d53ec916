"""Fit the networks of `cosegment.foreground_likelihoods`, and write them into the plugin.

Run this again after changing the cues or the features. The same photos give the same weights.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import PIL.Image
from fitting import fit_briefly, for_raw_cues, named_layers
from scipy.ndimage import binary_fill_holes
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

import sightgraph
from sightgraph_plugins.cosegment import Patches, Resemblance, cut_out, match_patches
from sightgraph_plugins.cosegment.arrays import Floats
from sightgraph_plugins.cosegment.foreground.likelihood import (
    LEARNED_WEIGHTS,
    PROBED_WEIGHTS,
    WEIGHTS,
    probed,
    round_cues,
)
from sightgraph_plugins.image import resample, resize
from sightgraph_plugins.learn import Perceptron
from sightgraph_plugins.segment import local_edges, region_means

THINGS = {"cow", "sheep", "horse", "aeroplane", "car", "bicycle", "bird", "cat", "dog", "sign", "boat"}
VEHICLES = {"aeroplane", "bicycle", "boat", "bus", "car", "motorbike", "train"}
HOG = {"use": "features.hog_pyramid", "cell": 4, "per_octave": 3, "smallest": 16}
DEEP = {"use": "deep.features", "cell": 10, "smallest": 16}
ROUNDS, FOLDS = 4, 5
NETWORKS, SAMPLES, NOISE = 3, 150, 0.6
MASKED_WEIGHT = 0.4
Photo = tuple[Path | np.ndarray, np.ndarray]


class Side(NamedTuple):
    patches: Patches
    resemblance: Resemblance
    truth: Floats
    weight: float = 1.0


def masked_pairs(folder: Path) -> Iterator[list[Photo]]:
    with (folder / "pairs.csv").open() as table:
        for row in csv.DictReader(table):
            paths = [folder / row[f"image{side}"] for side in (1, 2)]
            masks = [PIL.Image.open(path.with_name(f"mask{side}.png")) for side, path in enumerate(paths, 1)]
            yield [(path, np.array(mask.convert("L")) > 127) for path, mask in zip(paths, masks, strict=True)]


def labelled_pairs(folder: Path) -> Iterator[list[Photo]]:
    """Photos whose largest kind of thing is the same, two by two."""
    names = (folder / "classes.txt").read_text().splitlines()
    groups = defaultdict(list)
    for path in sorted(folder.glob("images/*.jpg")):
        labels = np.array(PIL.Image.open(folder / "labels" / f"{path.stem}.png"))
        areas = np.bincount(labels.ravel(), minlength=len(names)) * np.isin(names, list(THINGS))
        if areas.max() > 0.04 * labels.size:
            # Wheels and windows count as part of their object.
            groups[areas.argmax()].append((path, binary_fill_holes(labels == areas.argmax())))
    for photos in groups.values():
        yield from map(list, zip(photos[::2], photos[1::2], strict=False))


def boxed_pairs(folder: Path, random: np.random.Generator) -> Iterator[list[Photo]]:
    """Crops around large vehicles, which have many colours and differ in them, with masks guessed from boxes."""
    groups = defaultdict(list)
    for path in sorted(folder.glob("annotations/*.xml")):
        objects = list(ElementTree.parse(path).iterfind("object"))
        for thing in objects:
            name = thing.findtext("name")
            box = np.array([float(thing.findtext(f"bndbox/{side}")) for side in ("xmin", "ymin", "xmax", "ymax")]) - 1
            alone = sum(other.findtext("name") in (name, "person") for other in objects) == 1
            if name in VEHICLES and alone and (box[2:] - box[:2]).min() > 100:
                groups[name].append(guessed_mask(folder / "images" / f"{path.stem}.jpg", box, random))
    for photos in groups.values():
        yield from map(list, zip(photos[::2], photos[1::2], strict=False))


def guessed_mask(path: Path, box: np.ndarray, random: np.random.Generator) -> Photo:
    photo = PIL.Image.open(path).convert("RGB")
    size = np.tile(box[2:] - box[:2], 2)
    crop = (box + size * random.uniform(0.03, 0.3, 4) * (-1, -1, 1, 1)).clip(0, photo.size * 2).round()
    image = resize(np.array(photo.crop(tuple(crop))), longest=320)
    x, y = (
        (np.linspace(crop[axis], crop[axis + 2], image.shape[1 - axis]) - box[axis]) / size[axis] * 2 - 1
        for axis in (0, 1)
    )
    inside = (np.abs(x) < 1) & (np.abs(y)[:, None] < 1)
    prior = (inside / (1 + np.exp(4 * (x**2 + y[:, None] ** 2 - 0.95)))).astype(np.float32)
    mask = cut_out(image, prior, local_edges(image), smoothness=20, color_weight=0.8, threshold=0.5, rounds=3)
    return image, binary_fill_holes(mask)


def close_up(photo: Photo, random: np.random.Generator) -> Photo:
    """A mirrored crop, in which the object is larger, off centre, and often touches the frame."""
    path, mask = photo
    spans = []
    for size, held in zip(mask.shape, np.nonzero(mask), strict=True):
        low, high = np.quantile(held, (0.05, 0.95))
        spans.append(slice(int(low * random.random()), size - int((size - 1 - high) * random.random())))
    return np.array(PIL.Image.open(path).convert("RGB"))[*spans][:, ::-1].copy(), mask[*spans][:, ::-1]


def photo_graph(features: object, longest: int) -> dict[str, object]:
    return {
        "inputs": {"image": "Image", "features": {"type": "Node", "default": features}},
        "nodes": {
            "small": {"use": "cosegment.working_size", "image": "$image", "longest": longest},
            "dense": {"use": "$features", "image": "$small"},
            "own": {"use": "cosegment-patches", "image": "$small"},
        },
        "outputs": {"dense": "$dense", "patches": "$own.patches"},
    }


def sides(found: list[dict], masks: list[np.ndarray], learned: bool = False) -> list[Side]:
    return [
        Side(
            own["patches"],
            match_patches(own["patches"], other["patches"], own["dense"], other["dense"], learned=learned),
            region_means(own["patches"].labels, resample(mask.astype("f4"), own["patches"].labels.shape)).astype("f4"),
        )
        for own, other, mask in zip(found, found[::-1], masks, strict=True)
    ]


def importance(side: Side) -> float:
    """IoU counts a small object as much as a large one."""
    return side.weight * (side.truth @ side.patches.areas + 0.03) ** -0.7


def fit_judge(cues: list[Floats], photos: list[Side], random: np.random.Generator) -> Perceptron:
    """The mean of several networks, each on its own sample. That is one network with all of their units."""
    weights = np.repeat([importance(side) for side in photos], SAMPLES)
    chances = [side.patches.areas / side.patches.areas.sum(dtype=float) for side in photos]
    members = []
    for seed in range(NETWORKS):
        picks = [random.choice(len(shares), SAMPLES, p=shares) for shares in chances]
        rows = np.concatenate([own[pick] for own, pick in zip(cues, picks, strict=True)])
        truth = np.concatenate([side.truth[pick] for side, pick in zip(photos, picks, strict=True)])
        mean, spread = rows.mean(axis=0), rows.std(axis=0) + 1e-6
        # Noise keeps a network from knowing a photo by its cues.
        noisy = (rows - mean) / spread + NOISE * random.standard_normal(rows.shape, np.float32)
        network = MLPClassifier(
            (32,), alpha=0.1, batch_size=512, learning_rate_init=4e-3, max_iter=6, random_state=seed
        )
        fit_briefly(network, noisy, truth > 0.5, weights / weights.mean())
        members.append(for_raw_cues(network.coefs_, network.intercepts_, mean, spread).layers)
    hidden, outputs = zip(*members, strict=True)
    output = np.hstack([*(own[:-1, 0] for own in outputs), sum(own[-1] for own in outputs)]) / NETWORKS
    return Perceptron((np.hstack(hidden), output))


def fit(pairs: list[list[Side]]) -> dict[str, Floats]:
    random, arrays = np.random.default_rng(0), {}
    photos = [side for pair in pairs for side in pair]
    beliefs: list[Floats] = []
    for turn in range(ROUNDS):
        # A photo's partner is at its index with the last bit flipped.
        known = [(beliefs[i], beliefs[i ^ 1]) if beliefs else () for i in range(len(photos))]
        cues = [round_cues(s.patches, photos[i ^ 1].patches, s.resemblance, *known[i]) for i, s in enumerate(photos)]
        judge = fit_judge(cues, photos, random)
        beliefs = [judge.chances(rows) for rows in cues]
        arrays |= named_layers(judge, turn)
    return arrays


def fit_probed(pairs: list[list[Side]], folds: list[int]) -> dict[str, Floats]:
    """A ridge regression from the features to the truth, and networks that also see its score.

    They see each pair's score from a fit without its fold, or they would trust it too much.
    """
    size = pairs[0][0].resemblance.meaning.looks.shape[1] + 1
    moments = np.zeros((FOLDS, size, size + 1))
    for pair, fold in zip(pairs, folds, strict=True):
        for side in pair:
            rows = np.column_stack([side.resemblance.meaning.looks, np.ones_like(side.truth), side.truth])
            moments[fold] += (rows[:, :-1].T * side.patches.areas) @ rows * importance(side)
    total = moments.sum(axis=0)
    probes = [np.linalg.solve(m[:, :-1] + np.eye(size), m[:, -1]).astype(np.float32) for m in (*total - moments, total)]
    scored = [
        [side._replace(resemblance=probed(side.patches, side.resemblance, probes[fold])) for side in pair]
        for pair, fold in zip(pairs, folds, strict=True)
    ]
    return fit(scored) | {"probe": probes[-1]}


def write(pairs: list[list[Side]], masked: int, output: Path, probe: bool) -> None:
    """The first `masked` pairs are followed by their close-ups."""
    # Each masked pair is there twice. At full weight they would teach that a shared object keeps its colours.
    lighter = [[side._replace(weight=MASKED_WEIGHT) for side in pair] for pair in pairs[: 2 * masked]]
    pairs = lighter + pairs[2 * masked :]
    folds = [index // FOLDS % FOLDS for index in (*range(masked), *range(len(pairs) - masked))]
    meaning = pairs[0][0].resemblance.meaning
    with threadpool_limits(1):
        arrays = fit_probed(pairs, folds) if probe else fit(pairs)
    np.savez(output, **arrays, **({"features": meaning.features} if meaning else {}))
    print(f"Fitted on {len(pairs)} pairs: {output}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path, help="a folder with pairs.csv, and mask1.png and mask2.png by each pair")
    parser.add_argument("--labelled", type=Path, help="a folder with images/, labels/ and classes.txt, such as MSRC")
    parser.add_argument("--boxed", type=Path, help="a folder with images/ID.jpg and VOC annotations/ID.xml")
    parser.add_argument("--features", help="the node that gives dense features")
    parser.add_argument("--learned", action="store_true", help="for `cosegment-deep`, with any model")
    parser.add_argument("--probe", action="store_true", help="for `cosegment-deep`, with this model alone")
    parser.add_argument("--model", help="the network, if it is not the default")
    parser.add_argument("--longest", type=int, default=320, help="the working size")
    parser.add_argument("-o", "--output", type=Path)
    options = parser.parse_args()
    learned = options.learned or options.probe
    features = options.features or (DEEP | ({"model": options.model} if options.model else {}) if learned else HOG)
    output = options.output or (PROBED_WEIGHTS if options.probe else LEARNED_WEIGHTS if learned else WEIGHTS)
    random = np.random.default_rng(0)
    photos = list(masked_pairs(options.pairs))
    masked = len(photos)
    photos += [[close_up(photo, random) for photo in pair] for pair in photos]
    photos += labelled_pairs(options.labelled) if options.labelled else []
    photos += boxed_pairs(options.boxed, random) if options.boxed else []
    with sightgraph.Engine() as engine:
        graph = engine.load(photo_graph(features, options.longest))
        pairs = [
            sides([graph.run(image=path) for path, _ in pair], [mask for _, mask in pair], learned) for pair in photos
        ]
    write(pairs, masked, output, options.probe)


if __name__ == "__main__":
    main()
