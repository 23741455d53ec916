"""The usual way to do a graph's job with libraries, on one thread: `graph_peers.py GRAPH FOLDER... OUT`.

Each reads the same files as its graph, and writes the same main results.
"""

import sys
from pathlib import Path

import cv2
import numpy as np


def cosegment(first: Path, second: Path, out: Path) -> None:
    """DIS flow in both directions and GrabCut from a central box, at the graph's working size."""
    for path in sorted(first.iterdir()):
        photos = [cv2.imread(str(folder / path.name)) for folder in (first, second)]
        height, width = photos[0].shape[:2]
        size = [round(side * 320 / max(height, width)) for side in (width, height)]
        small = [cv2.resize(photo, size, interpolation=cv2.INTER_AREA) for photo in photos]
        greys = [cv2.cvtColor(photo, cv2.COLOR_BGR2GRAY) for photo in small]
        for own, other in ((0, 1), (1, 0)):
            flow = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM).calc(greys[own], greys[other], None)
            flow = cv2.resize(flow * np.float32(width / size[0]), (width, height))
            box = (size[0] // 10, size[1] // 10, size[0] * 8 // 10, size[1] * 8 // 10)
            states, _, _ = cv2.grabCut(small[own], None, box, None, None, 5, cv2.GC_INIT_WITH_RECT)
            mask = cv2.resize(states % 2 * 255, (width, height), interpolation=cv2.INTER_NEAREST)
            warp = cv2.remap(photos[other], flow, None, cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP)
            cv2.writeOpticalFlow(str(out / f"{path.stem}-flow{own}.flo"), flow)
            cv2.imwrite(str(out / f"{path.stem}-mask{own}.png"), mask)
            cv2.imwrite(str(out / f"{path.stem}-warp{own}.png"), warp)


def count_cells(images: Path, out: Path) -> None:
    """The graph's steps in scikit-image and SciPy."""
    from scipy import ndimage
    from skimage import filters, measure, morphology, segmentation

    shape = ["label", "area", "centroid", "bbox", "equivalent_diameter_area", "perimeter_crofton", "eccentricity"]
    columns = [*shape, "axis_major_length", "axis_minor_length"]
    columns += [f"intensity_{name}" for name in ("mean", "std", "min", "max")]
    for path in sorted(images.iterdir()):
        image = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        even = ndimage.white_tophat(filters.gaussian(ndimage.median_filter(image, 3), 1), 101)
        mask = even > filters.threshold_li(even, initial_guess=filters.threshold_otsu(even))
        mask = morphology.remove_small_objects(morphology.remove_small_holes(mask))
        hills = filters.gaussian(ndimage.distance_transform_edt(mask), 1)
        seeds = measure.label(morphology.h_maxima(hills, 0.3))
        labels = segmentation.watershed(-hills, seeds, connectivity=2, mask=mask)
        table = measure.regionprops_table(labels, image, columns)
        np.savetxt(out / f"{path.stem}.csv", np.column_stack([*table.values()]), "%g", ",", header=",".join(table))
        cv2.imwrite(str(out / f"{path.stem}.png"), labels.astype(np.uint16))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    folders = [*map(Path, sys.argv[2:])]
    folders[-1].mkdir(parents=True, exist_ok=True)
    {"cosegment": cosegment, "count-cells": count_cells}[sys.argv[1]](*folders)
