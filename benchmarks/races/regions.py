"""Cutting an image into regions, and describing them."""

from functools import partial

import cv2
import maxflow
import numpy as np
from maxflow import fastmin
from scipy import ndimage
from skimage import segmentation
from skimage.measure import regionprops_table
from sklearn.cluster import k_means
from sklearn.manifold import spectral_embedding

from sightgraph_plugins import features, measure, mrf, segment
from sightgraph_plugins.image import convert, gradient_magnitude, resize, to_map

from .entries import LARGE, SMALL, Entry, Race, Size, frozen, labels, photo
from .timing import Contrib


def felzenszwalb(size: Size) -> Race:
    image = photo(size)
    peers = {"OpenCV, with half the edges": Contrib("felzenszwalb", image, 100)}
    if size != LARGE:  # It would take a minute.
        peers["scikit-image"] = partial(segmentation.felzenszwalb, image, 100, 0.8, 100)
    return Race(str(size), partial(segment.felzenszwalb, image, scale=100), peers)


def slic(size: Size) -> Race:
    image = photo(size)

    def scikit_image() -> np.ndarray:
        lab = cv2.GaussianBlur(convert(image, space="lab"), (0, 0), 0.8).astype(np.float32)
        return segmentation.slic(lab, lab[..., 0].size // 15**2, 0.12, max_num_iter=4, convert2lab=False)

    peers = {"OpenCV": Contrib("slic", image, 15, 4), "scikit-image": scikit_image}
    return Race(str(size), partial(segment.slic, image), peers)


def region_graph(size: Size) -> Race:
    regions = labels(size)

    def with_scipy() -> tuple:  # scikit-image's RAG calls Python for each pixel.
        count, codes = np.int64(regions.max() + 1), []
        for near, far in (regions[:, :-1], regions[:, 1:]), (regions[:-1], regions[1:]):
            differ = near != far
            near, far = near[differ], far[differ]
            codes.append(np.minimum(near, far) * count + np.maximum(near, far))
        pairs = np.unique(np.concatenate(codes), return_inverse=True)
        return np.bincount(regions.ravel()), ndimage.find_objects(regions), pairs

    return Race(str(size), partial(segment.region_graph, regions), {"scipy": with_scipy})


def properties(size: Size) -> Race:
    regions, values = labels(size), frozen(to_map(photo(size)))
    names = ["area", "centroid", "bbox", "perimeter_crofton", "axis_major_length", "axis_minor_length", "eccentricity"]
    names += [f"intensity_{name}" for name in ("mean", "std", "min", "max")]
    peer = partial(regionprops_table, regions, values, names)
    return Race(f"{regions.max()} regions", partial(measure.regions, regions, values), {"scikit-image": peer})


def watershed(size: Size) -> Race:
    relief = frozen(gradient_magnitude(photo(size), sigma=2))
    seeds = np.zeros(size.shape, np.int32)
    seeds[::30, ::30].flat = np.arange(seeds[::30, ::30].size) + 1
    peers = {"scikit-image, which it calls": lambda: segmentation.watershed(relief.copy(), seeds, connectivity=2)}
    return Race(str(size), partial(segment.watershed, relief, seeds), peers)


def _histograms(regions: np.ndarray, codes: list[np.ndarray], bins: int) -> dict:
    """Peers that count each plane of `codes` by region."""
    count = int(regions.max()) + 1

    def with_numpy() -> list:
        starts = regions.ravel() * np.intp(bins)
        return [np.bincount(starts + plane.ravel(), minlength=count * bins) for plane in codes]

    def with_opencv() -> list:
        rows, ranges = regions.astype(np.uint16), [0, count, 0, bins]
        return [cv2.calcHist([rows, plane.astype(np.uint16)], [0, 1], None, [count, bins], ranges) for plane in codes]

    return {"numpy": with_numpy, "OpenCV": with_opencv}


def color_histograms(size: Size) -> Race:
    image, regions = photo(size), labels(size)
    peers = _histograms(regions, cv2.split(cv2.convertScaleAbs(image, alpha=24 / 255)), 25)
    return Race(str(size), partial(features.color_histograms, image, regions), peers)


def texture_histograms(size: Size) -> Race:
    texture, regions = features.texture_bins(photo(size)), labels(size)
    peers = _histograms(regions, [plane for codes in texture.codes for plane in cv2.split(codes)], 19)
    return Race(str(size), partial(features.texture_histograms, texture, regions), peers)


def _small_photo(size: Size) -> np.ndarray:
    """Normalized cuts work on small copies."""
    return frozen(resize(photo(size), longest=round(150 * size.factor**0.5)))


def normalized_cuts(size: Size) -> Race:
    image = _small_photo(size)
    affinities = segment.contour_affinities(segment.contour_energy(image))
    matrix = affinities.to_sparse().astype(np.float64)

    def ours() -> np.ndarray:
        return segment.normalized_cuts(segment.cut_spectrum(segment.contour_energy(image), count=7), segments=7)

    def scikit_learn() -> np.ndarray:
        options = {"eigen_solver": "lobpcg", "eigen_tol": 1e-3, "drop_first": False, "random_state": 0}
        return k_means(spectral_embedding(matrix, n_components=7, **options), 7, random_state=0)[1]

    def cut(found: np.ndarray) -> float:
        return segment.cut_value(affinities, found.reshape(image.shape[:2]))

    return Race(f"{image.shape[1]}×{image.shape[0]}, 7 segments", ours, {"scikit-learn": scikit_learn}, cut)


def stencil_product(size: Size) -> Race:
    stencil = segment.contour_affinities(segment.contour_energy(_small_photo(size)))
    matrix, vectors = stencil.to_sparse(), np.random.default_rng(0).random((7, stencil.length), np.float32)
    columns = stencil.pixels(vectors).reshape(7, -1).T.copy()
    given = f"{stencil.width}×{stencil.height}, 7 vectors"
    return Race(given, partial(stencil.multiply, vectors), {"scipy": lambda: matrix @ columns})


def _color_costs(size: Size, count: int) -> np.ndarray:
    """Each pixel's distance from `count` of the photo's colours, from dark to light."""
    pixels = photo(SMALL).reshape(-1, 3) / 255
    colors = [part.mean(axis=0) for part in np.array_split(pixels[np.argsort(pixels.sum(axis=1))], count)]
    return np.dstack([np.linalg.norm(photo(size) / 255 - color, axis=2) for color in colors])


def _potts_race(size: Size, unary: np.ndarray, ours: object, peer: object) -> Race:
    def energy(found: np.ndarray) -> float:
        return mrf.energy(found.ravel().astype(np.int32), *mrf.grid_terms(unary, 0.3, 0.3))

    return Race(f"{size}, {unary.shape[2]} labels", partial(ours, unary, 0.3, 0.3), {"PyMaxflow": peer}, energy)


def binary_cut(size: Size) -> Race:
    unary = _color_costs(size, 2)

    def pymaxflow() -> np.ndarray:
        graph = maxflow.GraphFloat(unary[..., 0].size, unary.size)
        nodes = graph.add_grid_nodes(size.shape)
        graph.add_grid_edges(nodes, 0.3, np.array([[0, 0, 0], [0, 0, 1], [0, 1, 0]]), symmetric=True)
        graph.add_grid_tedges(nodes, unary[..., 1], unary[..., 0])
        graph.maxflow()
        return graph.get_grid_segments(nodes)

    return _potts_race(size, unary, mrf.cut_grid, pymaxflow)


def expansion(size: Size) -> Race:
    unary = _color_costs(size, 6)
    return _potts_race(size, unary, mrf.expand_grid, partial(fastmin.aexpansion_grid, unary, 0.3 * (1 - np.eye(6))))


def swaps(size: Size) -> Race:
    unary = _color_costs(size, 6)
    return _potts_race(size, unary, mrf.swap_grid, partial(fastmin.abswap_grid, unary, 0.3 * (1 - np.eye(6))))


ENTRIES = [
    Entry("`segment.felzenszwalb`", felzenszwalb, LARGE, slow=True),
    Entry("`segment.slic`", slic, LARGE, slow=True),
    Entry("`segment.region_graph`", region_graph),
    Entry("`segment.watershed`", watershed, slow=True),
    Entry("`measure.regions`", properties, slow=True),
    Entry("`features.color_histograms`", color_histograms),
    Entry("`features.texture_histograms`", texture_histograms),
    Entry("`segment.normalized_cuts`, all steps", normalized_cuts, slow=True),
    Entry("`segment.Stencil.multiply`", stencil_product),
    Entry("`mrf.cut_grid`", binary_cut),
    Entry("`mrf.expand_grid`", expansion, slow=True),
    Entry("`mrf.swap_grid`", swaps, slow=True),
]
