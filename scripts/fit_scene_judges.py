"""Fit the two networks of `scene-segment`, with photos of a labelled collection as queries against the rest."""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from fitting import for_raw_cues, named_layers
from skimage.measure import label as connected
from sklearn.neural_network import MLPClassifier

import sightgraph
from sightgraph import Image, Labels, read_file
from sightgraph_plugins import scenes
from sightgraph_plugins.evaluate.label_maps import closed_gaps
from sightgraph_plugins.learn import Perceptron
from sightgraph_plugins.scenes.judges import weights_path
from sightgraph_plugins.scenes.matching import match_cues
from sightgraph_plugins.scenes.merging import border_strengths, rounds
from sightgraph_plugins.scenes.patchwork import summed
from sightgraph_plugins.segment import RegionGraph

STEPS = ["projected", "regions", "patchwork"]
EDGE_CUE = -7  # The mean of edge strength times contrast along a border, which merges before there is a network.


class Recipe(NamedTuple):
    """`small_collections` is the share of queries that are matched once more, against a few photos of any kind."""

    graph: str
    match_epochs: int
    small_collections: float


RECIPES = {"gist": Recipe("scene-segment", 14, 0), "learned": Recipe("scene-segment-deep", 40, 0.5)}


class Example(NamedTuple):
    scene: scenes.Scene
    regions: RegionGraph
    patchwork: scenes.Patchwork
    classes: Labels


def read_classes(path: Path) -> Labels:
    """A class map, with the thin unlabelled gaps between polygons closed."""
    return closed_gaps(read_file(path, Labels), 3)


def fit(cues, targets, weights, units: int, epochs: int) -> Perceptron:
    cues, targets, weights = (np.concatenate(parts) for parts in (cues, targets, weights))
    mean, spread = cues.mean(axis=0), cues.std(axis=0) + 1e-6
    cues, network = (cues - mean) / spread, MLPClassifier((units,), alpha=0.02, batch_size=512, random_state=0)
    random, recent = np.random.default_rng(0), []
    for epoch in range(epochs):  # A target between 0 and 1 is a coin that is thrown anew in each epoch.
        rows = random.choice(len(cues), 200_000, p=weights / weights.sum(dtype=float))
        network.partial_fit(cues[rows], random.random(len(rows)) < targets[rows], classes=[False, True])
        if epoch >= epochs // 2:  # The mean of the late weights is steadier than the last.
            recent.append([part.copy() for part in (*network.coefs_, *network.intercepts_)])
    hidden, output, hidden_bias, output_bias = (np.mean(parts, axis=0) for parts in zip(*recent, strict=True))
    return for_raw_cues((hidden, output), (hidden_bias, output_bias), mean, spread)


def border_samples(example: Example, judge, random):
    """Cues met while merging, whether the two sides lie mostly in different objects, and how much that matters."""
    objects = connected(example.classes)
    overlaps = np.zeros((len(example.regions), objects.max() + 2))
    np.add.at(overlaps, (example.regions.labels, objects), 1 / objects.size)
    overlaps = overlaps[:, 1:]
    for step in rounds(example.patchwork, judge):
        pairs = step.patchwork.pairs
        one, other = overlaps.argmax(axis=1)[pairs.T]
        known = overlaps.sum(axis=1) / step.patchwork.sizes
        weights = step.patchwork.sizes[pairs].min(axis=1).astype(float) ** 0.6 * (known[pairs].min(axis=1) > 0.5)
        kept = random.random(len(pairs)) < weights / 0.15
        yield step.cues[kept], (one != other)[kept], weights[kept].clip(0.15)
        overlaps = summed(overlaps, step.groups)


def fit_borders(examples: list[Example]) -> Perceptron:
    """The second pass learns from the regions that the first network makes."""
    random = np.random.default_rng(0)
    samples = [s for example in examples[::6] for s in border_samples(example, lambda c: c[:, EDGE_CUE], random)]
    judge = fit(*zip(*samples, strict=True), units=32, epochs=3)
    samples += [sample for example in examples for sample in border_samples(example, judge.chances, random)]
    return fit(*zip(*samples, strict=True), units=48, epochs=10)


def match_samples(
    example: Example, judge: Perceptron, index: scenes.SceneIndex, classes, small_collections: float, random
):
    """Each segment's cues for each photo, the share where their classes differ, and how much that matters."""
    hierarchy = scenes.Hierarchy(example.regions, border_strengths(example.patchwork, judge.chances))
    segments = hierarchy.joined(hierarchy.strengths < 0.5)[example.regions.labels]
    stack = scenes.retrieve_stack(example.scene, index, size=example.patchwork.distances.shape[2])
    yield from stack_samples(example, segments, stack, index, classes)
    if random.random() < small_collections:
        few = np.unique(random.integers(len(index.keys), size=random.integers(20, 60)))
        arrays = {name: getattr(index, name)[few] for name in ("fingerprints", "gists", "textures", "cells")}
        small = replace(index, **arrays)
        yield from stack_samples(example, segments, scenes.retrieve_stack(example.scene, small), small, classes[few])


def stack_samples(example: Example, segments: Labels, stack: scenes.Stack, index: scenes.SceneIndex, classes):
    ours, theirs = example.classes[2::4, 2::4], classes[stack.numbers]
    for segment, cues in enumerate(match_cues(segments, example.scene, stack, index)):
        inside = (segments[2::4, 2::4] == segment) & (ours > 0)
        if inside.mean() > 0.01:
            likely = np.argsort(cues[:, :17].mean(axis=1))
            kept = np.append(likely[:100], likely[100::12])
            yield cues[kept], (theirs[kept][:, inside] != ours[inside]).mean(axis=1), np.full(len(kept), inside.mean())


def prepare(base: str, collection: Path, index: scenes.SceneIndex, keys, folder: Path) -> list[Example]:
    outputs = ", ".join(f"{name}_: ${name}" for name in STEPS)
    (folder / "steps.yaml").write_text(f"extends: {base}\noutputs: {{{outputs}}}\n")
    with sightgraph.Engine(workers=1) as engine:
        graph, examples = engine.load(folder / "steps.yaml"), []
        for key in keys:
            query = read_file(collection / f"images/{key}.jpg", Image)
            found = graph.run(query=query, index=index, only=[f"{name}_" for name in STEPS])
            classes = read_classes(collection / f"labels/{key}.png")
            examples.append(Example(*(found[f"{name}_"] for name in STEPS), classes))
    return examples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection", type=Path, help="a folder with images/*.jpg and labels/*.png, all 256×256")
    parser.add_argument("--every", type=int, default=2, help="one photo in this many serves as a query")
    parser.add_argument("--family", choices=RECIPES, default="gist", help="`learned` fits those of scene-segment-deep")
    options = parser.parse_args()
    recipe, random = RECIPES[options.family], np.random.default_rng(0)
    with sightgraph.Engine(workers=1) as engine:
        index = engine.load(recipe.graph).run(collection=options.collection / "images", only="index")["index"]
    with TemporaryDirectory() as folder:
        examples = prepare(recipe.graph, options.collection, index, index.keys[:: options.every], Path(folder))
    borders = fit_borders(examples)
    np.savez(weights_path("borders", options.family), **named_layers(borders))
    classes = np.array([read_classes(options.collection / f"labels/{key}.png")[2::4, 2::4] for key in index.keys], "u1")
    samples = [
        sample
        for example in examples
        for sample in match_samples(example, borders, index, classes, recipe.small_collections, random)
    ]
    del examples
    np.savez(
        weights_path("matches", options.family),
        **named_layers(fit(*zip(*samples, strict=True), units=64, epochs=recipe.match_epochs)),
    )


if __name__ == "__main__":
    main()
