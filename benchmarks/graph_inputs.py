"""Every kind of input that the bundled graphs take, made from photos with boxes.

The truth is only roughly right, so it serves for timing and not for scoring.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

LARGE = (4000, 3000)
CORNERS = ("xmin", "ymin", "xmax", "ymax")


@dataclass
class Photo:
    """Past the folder's end the photos come round again, `trim` pixels smaller, so that the cache knows none."""

    key: str
    path: Path
    trim: int
    large: bool

    @cached_property
    def original(self) -> np.ndarray:
        return cv2.imread(str(self.path))

    @cached_property
    def pixels(self) -> np.ndarray:
        if self.large:  # With a sensor's noise, without which it would decode and compress too easily.
            noise = self.random().integers(0, 8, (*LARGE[::-1], 3), np.uint8)
            return cv2.add(cv2.resize(self.original, LARGE, interpolation=cv2.INTER_CUBIC), noise)
        return self.original[: -self.trim or None, : -self.trim or None]

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[:2]

    @cached_property
    def annotation(self) -> ElementTree.Element:
        root = ElementTree.parse(self.path.parents[1] / "annotations" / f"{self.path.stem}.xml").getroot()
        if self.large:
            for name, factor in zip(CORNERS, [*np.divide(LARGE, self.original.shape[1::-1])] * 2, strict=True):
                for corner in root.iter(name):
                    corner.text = str(round(float(corner.text) * factor))
        return root

    @property
    def objects(self) -> list[tuple[str, np.ndarray]]:
        return [
            (thing.findtext("name"), np.array([float(thing.findtext(f"bndbox/{name}")) for name in CORNERS]))
            for thing in self.annotation.findall("object")
        ]

    @property
    def labels(self) -> np.ndarray:
        """An ellipse in each box, on a ground of class 1."""
        labels = np.ones(self.shape, np.uint8)
        for name, (x0, y0, x1, y1) in self.objects:
            cv2.ellipse(
                labels, (((x0 + x1) / 2, (y0 + y1) / 2), (x1 - x0, y1 - y0), 0), 2 + sum(name.encode()) % 20, -1
            )
        return labels

    @property
    def outlines(self) -> np.ndarray:
        return cv2.Canny(self.labels, 1, 1)

    def random(self) -> np.random.Generator:
        return np.random.default_rng(list(self.key.encode()))


def _picture(path: Path, pixels: np.ndarray) -> None:
    cv2.imwrite(str(path), pixels)


def _table(path: Path, header: str, rows: Iterable[Iterable[object]]) -> None:
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")


def _view(path: Path, photo: Photo) -> None:
    height, width = photo.shape
    turn = cv2.getRotationMatrix2D((width / 3, height / 2), 8, 1.2)
    _picture(path, cv2.warpAffine(photo.pixels[..., ::-1], turn, (width, height), borderMode=cv2.BORDER_REFLECT))


def _sketch(path: Path, photo: Photo) -> None:
    lines = cv2.Canny(cv2.GaussianBlur(photo.original, (0, 0), 3), 20, 50)
    _picture(path, cv2.resize(255 - cv2.dilate(lines, None), photo.shape[::-1]))


def _cells(path: Path, photo: Photo) -> None:
    """A cell for every 4,000 pixels, at 16 bits."""
    random, light = photo.random(), np.full(photo.shape, 1500, np.float32)
    for _ in range(light.size // 4000):
        centre = random.integers(photo.shape[::-1]).tolist()
        cv2.circle(light, centre, int(random.integers(7, 14)), random.uniform(6000, 12000), -1)
    noise = 150 * random.standard_normal(light.shape, np.float32)
    _picture(path, (cv2.GaussianBlur(light, (0, 0), 1.5) + noise).astype(np.uint16))


def _detections(path: Path, photo: Photo) -> None:
    random, objects = photo.random(), photo.objects
    rows = []
    for number in range(200):
        name, box = objects[number % len(objects)]
        moved = box + random.uniform(-0.4, 0.4, 4) * np.tile(box[2:] - box[:2], 2)
        rows.append([*moved.round(1), round(random.random(), 5), name])
    _table(path, "x0,y0,x1,y1,score,label", rows)


def _flow(path: Path, photo: Photo) -> None:
    coarse = photo.random().normal(0, max(photo.shape) / 50, (4, 4, 2)).astype(np.float32)
    cv2.writeOpticalFlow(str(path), cv2.resize(coarse, photo.shape[::-1]))


def _drawings(path: Path, photo: Photo) -> None:
    from scipy.io import savemat

    people = np.full((1, 5), {"Segmentation": photo.labels, "Boundaries": photo.outlines // 255})
    savemat(path, {"groundTruth": people}, do_compression=True)


def _segments(photo: Photo) -> Iterator[dict[str, object]]:
    labels = photo.labels.T.ravel()
    for label in np.unique(labels).tolist():
        changes = np.flatnonzero(np.diff(labels == label, prepend=False))
        mask = {"size": photo.shape, "counts": np.diff([0, *changes, len(labels)]).tolist()}
        yield {"image_id": photo.key, "category_id": label, "score": photo.random().random(), "segmentation": mask}


def _mask(path: Path, photo: Photo) -> None:
    _picture(path, (photo.labels > 1) * np.uint8(255))


# The files that each photo gives, and what writes one.
_FOLDERS = {
    "photos": (["{}.jpg"], lambda path, photo: _picture(path, photo.pixels)),
    "views": (["{}.jpg"], _view),
    "sketches": (["{}.png"], _sketch),
    "cells": (["{}.tiff"], _cells),
    "objects": (["{}.xml"], lambda path, photo: path.write_bytes(ElementTree.tostring(photo.annotation))),
    "detections": (["{}.csv"], _detections),
    "labels": (["{}.png"], lambda path, photo: _picture(path, photo.labels)),
    "boundaries": (["{}.png"], lambda path, photo: _picture(path, cv2.Canny(photo.pixels, 100, 300) // 2)),
    "drawings": (["{}.mat"], _drawings),
    "masks": (["{}.png"], _mask),
    "true_masks": (["{}/mask1.png", "{}/mask2.png"], _mask),
    "flows": (["{}.flo"], _flow),
    "true_flows": (["{}/flow1.flo", "{}/flow2.flo"], _flow),
    "points": (["{}.csv"], lambda path, photo: _table(path, "x,y", photo.random().random((10, 2)) * photo.shape[::-1])),
}


def make(kind: str, data: Path, numbers: range, large: int, folder: Path) -> Path:
    """The file or folder of one kind for these photos of `data`. The first `large` have 12 megapixels."""
    paths = sorted((data / "images").glob("*.jpg"))
    photos = (
        Photo(f"photo{number:05}", paths[number % len(paths)], max(number, 0) // len(paths), place < large)
        for place, number in enumerate(numbers)
    )
    folder.mkdir(parents=True, exist_ok=True)
    if kind == "places":
        rows = ([photo.key, *photo.random().uniform(50, 51, 2)] for photo in photos)
        _table(made := folder / "places.csv", "key,latitude,longitude", rows)
    elif kind == "pairs":
        rows = ([photo.key, f"{photo.key}.jpg", f"{photo.key}.jpg"] for photo in photos)
        _table(made := folder / "pairs.csv", "name,image1,image2", rows)
    elif kind == "segments":
        (made := folder / "segments.json").write_text(json.dumps([one for photo in photos for one in _segments(photo)]))
    else:
        made, (names, write) = folder / kind, _FOLDERS[kind]
        for photo in photos:
            for path in (made / name.format(photo.key) for name in names):
                path.parent.mkdir(parents=True, exist_ok=True)
                write(path, photo)
    return made
