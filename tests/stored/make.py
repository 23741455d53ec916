"""Make the files in `0.2.0/`: everything that the docs of that release tell people to save, and what it gave with them.

Run it with that release installed, and name its checkout: python make.py CHECKOUT
The files stand for what users have on disk, so never make them again with a later release.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import PIL.Image
import torch
from transformers import Dinov2Config, Dinov2Model

import sightgraph
from sightgraph_plugins.exemplar.search import background

NETWORK = {"network": "network"}
QUICK_SEARCH = {"search": "selective-search-single"}
WANTED = 3  # The street that every query shows.
CROP = np.s_[12:132, 16:176]


def street(seed):
    """Sky, ground and a jumble of blocks."""
    random = np.random.default_rng(seed)
    image = np.full((144, 192, 3), (120, 170, 240), np.uint8)
    image[random.integers(40, 60) :] = random.integers(40, 110, 3)
    for centre in random.uniform((0, 60), (192, 144), (30, 2)):
        corners = cv2.boxPoints((tuple(centre), tuple(random.uniform(6, 40, 2)), random.uniform(0, 90)))
        cv2.fillPoly(image, [corners.astype(np.int32)], random.integers(0, 200, 3).tolist())
    return image


def shapes(seed):
    """A red disc and a striped blue tile, with their boxes."""
    random = np.random.default_rng(seed)
    image, corners = np.full((96, 144, 3), random.integers(20, 70, 3), np.uint8), []
    for x, y in random.integers(0, (144, 96), (6, 2)).tolist():
        cv2.line(image, (x, y), (x + 12, y + int(random.integers(-9, 9))), random.integers(0, 128, 3).tolist(), 3)
    for name, left in zip(("disc", "tile"), random.permutation([4, 76]), strict=True):
        side, shade = int(random.integers(38, 48)), random.integers(0, 30, 3)
        x, y = int(left + random.integers(16)), int(random.integers(4, 44))
        if name == "disc":
            cv2.circle(image, (x + side // 2, y + side // 2), side // 2, np.add(shade, (220, 80, 40)).tolist(), -1)
        else:
            image[y : y + side, x : x + side] = np.add(shade, (60, 120, 190))
            image[y : y + side : 4, x : x + side] += 30
        corners.append([x, y, x + side, y + side])
    return image, sightgraph.Boxes(corners, 1, ["disc", "tile"])


def ball(seed):
    """The same striped ball in another street, and its mask."""
    image, (rows, columns) = street(seed) // 2, np.mgrid[:144, :192]
    x, y = np.random.default_rng(seed).integers((70, 55), (120, 90))
    mask = np.hypot(columns - x, rows - y) < 40
    image[mask] = np.where(((columns - x) // 8 % 2 == 0)[mask, None], (250, 60, 40), (250, 220, 60))
    return image, mask


def write(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(pixels).save(path, optimize=True)
    return str(path)


def save(graph, *nodes, **arguments):
    """Saves the nodes' results in a folder named after the graph, and gives the arguments that supply them."""
    with TemporaryDirectory() as folder:
        sightgraph.Engine().load(graph).run(arguments, only=nodes, output=folder)
        Path(graph).mkdir(exist_ok=True)
        for name in nodes:
            Path(graph, f"{name}.npz").write_bytes(Path(folder, f"{name}.npz").read_bytes())
    return {name: f"{graph}/{name}.npz" for name in nodes}


def use(name, graph, outputs, arguments):
    """Keeps a call that uses saved files, and the result files that it writes."""
    with TemporaryDirectory() as folder:
        sightgraph.Engine().load(graph).run(arguments, only=outputs, output=folder, report=False)
        for path in Path(folder).rglob("*.*"):
            if path.name != "run.json" and not path.name.startswith("."):
                kept = Path("gave", name, path.relative_to(folder))
                kept.parent.mkdir(parents=True, exist_ok=True)
                kept.write_bytes(path.read_bytes())
    calls = json.loads(Path("calls.json").read_text()) if Path("calls.json").exists() else {}
    calls[name] = {"graph": graph, "only": outputs, "arguments": arguments}
    Path("calls.json").write_text("{\n" + ",\n".join(f'"{key}": {json.dumps(calls[key])}' for key in calls) + "\n}\n")


def network(_):
    torch.manual_seed(0)
    config = Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=2, image_size=28)
    Dinov2Model(config).save_pretrained("network")


def searches(_):
    background._LARGEST_TILE = 3  # The reach that wide features get. With HOG's own, any index takes 4.7 MB.
    photos = {"collection": {f"street{seed}": street(seed) for seed in range(6)}}
    small = photos | {"size": 128}
    negatives = {"negatives": {f"other{seed}": street(seed) for seed in range(20, 23)}}
    query = {"query": write("photos/street.png", street(WANTED)[CROP])}
    strokes = cv2.dilate(cv2.Canny(street(WANTED), 60, 120), np.ones((2, 2)))
    sketch = {"query": write("photos/sketch.png", 255 - strokes)}
    for twin, given in (("", {}), ("-deep", NETWORK)):
        saved = save(f"exemplar-search{twin}", "index", "negative_index", **small, **negatives, **given)
        use(f"exemplar-search{twin}", f"exemplar-search{twin}", ["matches"], saved | query | given)
        use(f"sketch-search{twin}", f"sketch-search{twin}", ["matches"], {"index": saved["index"]} | sketch | given)
        saved = save(f"rephotograph{twin}", "index", **small, **given, **{"entries.longest": 192})
        use(f"rephotograph{twin}", f"rephotograph{twin}", ["matches", "homography"], saved | query | given)
    use("explore", "explore", ["tour"], {"index": "exemplar-search/index.npz"})
    with TemporaryDirectory() as folder:
        rows = "".join(f"street{seed},{48 + seed / 100},{2 + seed / 100}\n" for seed in range(6))
        (places := Path(folder, "places.csv")).write_text(f"key,latitude,longitude\n{rows}")
        use(
            "geolocate",
            "geolocate",
            ["matches", "location"],
            save("geolocate", "index", **small, locations=places) | query,
        )
    for name in ("tiny-image", "color-histogram", "gist", "bag-of-words"):
        few = {"vocabulary.size": 64} if name == "bag-of-words" else {}
        use(f"{name}-search", f"{name}-search", ["matches"], save(f"{name}-search", "index", **photos, **few) | query)


def scenes(_):
    photos = {f"street{seed}": street(seed) for seed in range(10)}
    query = {"query": write("photos/dusk.png", (street(WANTED) * 0.9).astype(np.uint8))}
    for graph, given in (("scene-segment", {}), ("scene-segment-deep", NETWORK)):
        saved = save(graph, "index", collection=photos, **given)
        use(graph, graph, ["segments", "sources"], saved | given | query)


def detectors(_):
    image, truth = shapes(100)
    photo = {"image": write("photos/shapes.png", image)}
    Path("photos/shapes.json").write_text(json.dumps(dict(zip(truth.labels, truth.corners.tolist(), strict=True))))
    few = {"encoding.words": 8, "encoding.dimensions": 12}
    for graph, count, training, both in [
        ("exemplar-detect", 4, {}, {}),
        ("recognize", 8, few, QUICK_SEARCH),
        ("recognize-paper", 8, few, QUICK_SEARCH),
        ("recognize-deep", 8, {}, QUICK_SEARCH | NETWORK),
    ]:
        images, boxes = ({f"photo{seed}": shapes(seed)[part] for seed in range(count)} for part in (0, 1))
        saved = save(graph, "model", train=images, train_boxes=boxes, **training, **both)
        use(graph, graph, ["detections"], saved | photo | both)


def discoveries(_):
    photos = {f"photo{seed}": shapes(seed)[0] for seed in range(12)}
    few = {"vocabulary.size": 32}
    for graph, nodes, training, both in [
        ("discover", ["vocabulary", "basis", "model"], few | {"basis.dimensions": 12}, {}),
        ("discover-deep", ["basis", "model"], {}, NETWORK),
        ("discover-paper", ["vocabulary", "model"], few, {}),
    ]:
        saved = save(graph, *nodes, collection=photos, topics=4, **training, **both)
        use(graph, graph, ["topic_map"], saved | both | {"collection": "photos/shapes.png"})


def judges(checkout):
    pair = {f"image{side}": write(f"photos/ball{side}.png", ball(100 + side)[0]) for side in (1, 2)}
    write("photos/ball1-mask.png", ball(101)[1])
    with TemporaryDirectory() as folder:
        for seed in range(20):
            for name, pixels in zip(("image", "mask"), ball(seed), strict=True):
                write(f"{folder}/{seed // 2}/{name}{1 + seed % 2}.png", pixels)
        rows = "".join(f"{number}/image1.png,{number}/image2.png\n" for number in range(10))
        Path(folder, "pairs.csv").write_text(f"image1,image2\n{rows}")
        for graph, options, given in (
            ("cosegment", [], {}),
            ("cosegment-deep", ["--probe", "--model", "network"], NETWORK),
        ):
            Path(graph).mkdir(exist_ok=True)
            script = [sys.executable, checkout / "scripts/fit_foreground.py", folder, "-o", f"{graph}/judges.npz"]
            subprocess.run([*script, *options], check=True)
            use(graph, graph, ["mask1"], pair | given | {"foreground.judged.judges": f"{graph}/judges.npz"})


def output_folder(_):
    command = "-m sightgraph run selective-search-single image=photos ranked.limit=5 -o output --no-cache"
    with TemporaryDirectory() as folder:  # run.json records where the photos were.
        for side in (1, 2):
            write(f"{folder}/photos/ball{side}.png", ball(100 + side)[0])
        subprocess.run([sys.executable, *command.split()], cwd=folder, check=True)
        shutil.copytree(f"{folder}/output", "output")


def documented_graphs(checkout):
    Path("graphs").mkdir(exist_ok=True)
    for page in (checkout / "README.md", *checkout.glob("docs/*.md")):
        for number, text in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text("utf-8"), re.DOTALL)):
            Path(f"graphs/{page.stem}-{number}.yaml").write_text(text, "utf-8")


if __name__ == "__main__":
    assert sightgraph.__version__ == "0.2.0"
    checkout, folder = Path(sys.argv[1]).absolute(), Path(__file__).with_name("0.2.0")
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    for step in (network, searches, scenes, detectors, discoveries, judges, output_folder, documented_graphs):
        step(checkout)
