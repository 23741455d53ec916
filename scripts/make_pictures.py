"""Make the pictures in docs/pictures, from the demo and from the README's graph."""

import re
from pathlib import Path

import PIL.Image
import yaml

import sightgraph
from sightgraph_plugins.image import contact_sheet, resize
from sightgraph_plugins.samples import photo

ROOT = Path(__file__).parents[1]


def save(name: str, tiles: list[sightgraph.Image], per_row: int = 3) -> None:
    height, width = tiles[0].shape[:2]
    sheet = contact_sheet(tiles, height, width, per_row) if len(tiles) > 1 else tiles[0]
    PIL.Image.fromarray(resize(sheet, longest=1000)).save(ROOT / "docs/pictures" / f"{name}.jpg", quality=80)


def main() -> None:
    with sightgraph.Engine() as engine:
        graph = re.findall(r"```yaml\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)[0]
        save("regions", list(engine.load(yaml.safe_load(graph)).run(image=photo(name="coffee"))["picture"].values()))
        demo = engine.load("demo").run()
    save("selective-search", [demo["proposals"]])
    save("exemplar-search", [demo["matches"]])
    save("scene-segment", [demo["segments"]])
    save("discover", list(demo["topics"].values())[:4], per_row=2)
    save("cosegment", [demo["object1"], demo["object2"], demo["warped"]])


if __name__ == "__main__":
    main()
