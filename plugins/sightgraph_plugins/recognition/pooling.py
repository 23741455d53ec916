"""A box's vector, at a byte a value, pooled from its photo's codes.

A box reads only the levels at which it holds about `points` cells or fewer. So each costs the same, whatever its
size, and no integral image of words is needed.
"""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sightgraph import kernel

from .encoding import RESIDUAL_UNIT, Encoding, Photo, to_byte

__all__ = ["KNOTS", "UNIT", "box_vectors", "layout_vectors"]

UNIT = 768
"""The length, in bytes, of a cell of a Fisher vector."""

KNOTS = np.append(0, 4e-4 * 1.6 ** np.arange(15)).astype(np.float32)
"""The share of a box's words that each byte of a histogram stands for."""

_KNOT_EDGES = np.append(KNOTS[1] / 4, np.sqrt(KNOTS[1:-1] * KNOTS[2:])).astype(np.float32)
_SHAPE_WAVES = 5
_TEMPLATE_MARGIN = 0.5  # In cells, so that the outer ones straddle the object's outline.


def box_vectors(photo: Photo, corners: NDArray[Any], encoding: Encoding) -> NDArray[np.int8]:
    """A row for each box: a spatial pyramid of `KNOTS` numbers, or Fisher vectors and then `layout_vectors`."""
    boxes, grid, points = _shares(photo, corners), encoding.grid, encoding.points
    depths = [codes.residuals.shape[1] for codes in photo.codes]
    if encoding.method == "words":
        per_word = [sum(side * side for side in range(1, grid + 1))] * len(depths)
        tail: NDArray[np.int8] = np.empty((len(boxes), 0), np.int8)
    else:
        per_word, tail = [(grid * grid + 2) * 2 * depth for depth in depths], layout_vectors(photo, corners, encoding)
    sizes = [len(codebook.centers) for codebook in encoding.codebooks]
    ends = np.cumsum([0, *np.multiply(per_word, sizes)]).tolist()
    vectors = np.empty((len(boxes), ends[-1] + tail.shape[1]), np.int8)
    vectors[:, ends[-1] :] = tail
    for codes, size, depth, part in zip(photo.codes, sizes, depths, pairwise(ends), strict=True):
        shapes, words, residuals = _frozen(codes.shapes), _frozen(codes.words), _frozen(codes.residuals)
        if encoding.method == "words":
            _count_words(shapes, words, boxes, points, grid, size, vectors, part)
        else:
            length = UNIT * (depth / max(depths)) ** 0.25  # Short descriptors say less, and would overflow a byte.
            _pool_fisher(shapes, words, residuals, boxes, points, grid, encoding.ring, length, vectors, part)
    return vectors


def layout_vectors(photo: Photo, corners: NDArray[Any], encoding: Encoding) -> NDArray[np.int8]:
    """A row for each box: its template features on a fixed grid, then its size and place in the photo."""
    boxes, grid, mean = _shares(photo, corners), encoding.template_grid, _frozen(encoding.template_mean)
    template = np.empty((len(boxes), grid * grid * len(mean)), np.int8)
    if photo.template is not None:
        gain = UNIT * encoding.template_weight / (grid * encoding.template_length)
        _pool_template(_frozen(photo.template.shapes), _frozen(photo.template.cells), boxes, grid, mean, gain, template)
    return np.hstack([template, _shape_waves(boxes, photo)])


def _shares(photo: Photo, corners: NDArray[Any]) -> NDArray[np.float64]:
    """Corners as shares of the photo's sides, which hold at every level."""
    return np.array(np.reshape(corners, (-1, 4)) / ([photo.width, photo.height] * 2), np.float64, order="C")


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    """Read-only, so that each kernel compiles once."""
    view = array.view()
    view.flags.writeable = False
    return view


def _shape_waves(boxes: NDArray[np.float64], photo: Photo) -> NDArray[np.int8]:
    """Products of cosines, of which a linear SVM can make any smooth preference for size, shape and place."""
    sides = np.maximum(boxes[:, 2:] - boxes[:, :2], 1e-3)
    size = 1 + np.log(sides.prod(axis=1)) / 7
    aspect = 0.5 + np.log(sides[:, 0] * photo.width / (sides[:, 1] * photo.height)) / 4
    x, y = ((boxes[:, :2] + boxes[:, 2:]) / 2).T
    waves = np.cos(np.pi * np.clip([size, aspect, np.abs(2 * x - 1), y], 0, 1)[..., None] * np.arange(_SHAPE_WAVES))
    products = [(waves[a, :, :, None] * waves[b, :, None]).reshape(-1, _SHAPE_WAVES**2) for a, b in ((0, 1), (2, 3))]
    return np.asarray(np.rint(np.hstack([127 * products[0], 64 * products[1]])), np.int8)


@kernel
def _span(start: float, end: float, count: int) -> tuple[int, int]:
    """Of `count` cells over 0..1, the range whose centres lie from `start` up to `end`."""
    return min(max(math.ceil(start * count - 0.5), 0), count), min(max(math.ceil(end * count - 0.5), 0), count)


@kernel
def _first_level(shapes: NDArray[np.int32], box: NDArray[np.float64], points: float) -> tuple[int, int]:
    """The finest level at which the box holds at most `points` cells, or else the last, and where its cells start."""
    area, level, start = (box[2] - box[0]) * (box[3] - box[1]), 0, 0
    while level < len(shapes) - 1 and area * shapes[level, 0] * shapes[level, 1] > points:
        level, start = level + 1, start + shapes[level, 0] * shapes[level, 1]
    return level, start


@kernel
def _grid_cell(box: NDArray[np.float64], grid: int, cell: int, rows: int, columns: int) -> tuple[int, int, int, int]:
    """The rows and columns of a level that lie in one cell of a grid over the box."""
    down, along, width, height = cell // grid, cell % grid, (box[2] - box[0]) / grid, (box[3] - box[1]) / grid
    top, bottom = _span(box[1] + down * height, box[1] + (down + 1) * height, rows)
    left, right = _span(box[0] + along * width, box[0] + (along + 1) * width, columns)
    return top, bottom, left, right


@kernel(fastmath=True)
def _count_words(
    shapes: NDArray[np.int32],
    words: NDArray[np.int32],
    boxes: NDArray[np.float64],
    points: int,
    finest: int,
    size: int,
    out: NDArray[np.int8],
    part: tuple[int, int],
) -> None:
    counts = np.empty(part[1] - part[0], np.int32)
    for number, box in enumerate(boxes):
        counts[:] = 0
        first, start = _first_level(shapes, box, points)
        for level in range(first, len(shapes)):
            rows, columns, offset = shapes[level, 0], shapes[level, 1], 0
            for grid in range(1, finest + 1):
                for cell in range(grid * grid):
                    top, bottom, left, right = _grid_cell(box, grid, cell, rows, columns)
                    for row in range(top, bottom):
                        for point in range(start + row * columns + left, start + row * columns + right):
                            counts[np.uint64(offset + words[np.uint64(point)])] += 1
                    offset += size
            start += rows * columns
        gain, target = np.float32(1 / max(1, counts[:size].sum())), out[number][part[0] : part[1]]
        for i in range(len(counts)):
            share, knot = np.float32(counts[i]) * gain, np.int8(0)
            for edge in range(len(_KNOT_EDGES)):
                knot = np.int8(knot + (share > _KNOT_EDGES[edge]))
            target[i] = knot


@kernel(fastmath=True, inline="always")
def _add_moments(
    words: NDArray[np.int32], residuals: NDArray[np.int8], start: int, end: int, sums: NDArray[np.float32], cell: int
) -> None:
    """Adds each residual r, and (r² − 1)/√2, to its word's sums."""
    square, shift = np.float32(0.5**0.5 / RESIDUAL_UNIT), np.float32(0.5**0.5 * RESIDUAL_UNIT)
    depth = np.uint64(residuals.shape[1])
    for point in range(np.uint64(start), np.uint64(end)):
        first = np.uint64(words[point]) * np.uint64(2) * depth
        for i in range(depth):
            value = np.float32(residuals[point, i])
            sums[cell, first + i] += value
            sums[cell, first + depth + i] += value * value * square - shift


@kernel(fastmath=True)
def _pool_fisher(
    shapes: NDArray[np.int32],
    words: NDArray[np.int32],
    residuals: NDArray[np.int8],
    boxes: NDArray[np.float64],
    points: int,
    grid: int,
    ring: float,
    length: float,
    out: NDArray[np.int8],
    part: tuple[int, int],
) -> None:
    """The grid's cells, the whole box and the ring: each as signed square roots, scaled to `length`."""
    whole, around = grid * grid, grid * grid + 1
    sums = np.empty((around + 1, (part[1] - part[0]) // (around + 1)), np.float32)
    for number, box in enumerate(boxes):
        sums[:] = 0
        first, start = _first_level(shapes, box, points)
        ring_first, _ = _first_level(shapes, box, points / 2)
        dx, dy = ring * (box[2] - box[0]), ring * (box[3] - box[1])
        for level in range(first, len(shapes)):
            rows, columns = shapes[level, 0], shapes[level, 1]
            for cell in range(whole):
                top, bottom, left, right = _grid_cell(box, grid, cell, rows, columns)
                for line in range(start + top * columns, start + bottom * columns, columns):
                    _add_moments(words, residuals, line + left, line + right, sums, cell)
            if level >= ring_first:
                top, bottom, left, right = _grid_cell(box, 1, 0, rows, columns)
                above, below = _span(box[1] - dy, box[3] + dy, rows)
                before, after = _span(box[0] - dx, box[2] + dx, columns)
                for row in range(above, below):
                    line, resume = start + row * columns, right if top <= row < bottom else left
                    _add_moments(words, residuals, line + before, line + left, sums, around)
                    _add_moments(words, residuals, line + resume, line + after, sums, around)
            start += rows * columns
        cells, total = out[number][part[0] : part[1]].reshape(sums.shape), sums[whole]
        for cell in range(whole):
            source = sums[cell]
            for i in range(len(total)):
                total[i] += source[i]
        for cell in range(len(sums)):
            _store_roots(sums[cell], length, cells[cell])


@kernel(fastmath=True)
def _store_roots(values: NDArray[np.float32], length: float, out: NDArray[np.int8]) -> None:
    total = np.float32(1e-6)
    for i in range(len(values)):
        total += abs(values[i])
    gain = np.float32(length) / np.sqrt(total)
    for i in range(len(values)):
        root = np.sqrt(abs(values[i])) * gain
        out[i] = to_byte(root if values[i] > 0 else -root)


@kernel(fastmath=True)
def _pool_template(
    shapes: NDArray[np.int32],
    cells: NDArray[np.uint8],
    boxes: NDArray[np.float64],
    grid: int,
    mean: NDArray[np.float32],
    gain: float,
    out: NDArray[np.int8],
) -> None:
    """Resamples, with a tent filter, the level whose cells are nearest in size. Outside the photo lies the mean."""
    total, inner = np.empty(len(mean), np.float32), grid - 2 * _TEMPLATE_MARGIN
    for number, box in enumerate(boxes):
        level, start = _first_level(shapes, box, 1.5 * inner * inner)
        rows, columns, target = shapes[level, 0], shapes[level, 1], out[number].reshape(grid * grid, len(mean))
        width, height = (box[2] - box[0]) * columns / inner, (box[3] - box[1]) * rows / inner
        reach_x, reach_y = max(width, 1.0), max(height, 1.0)
        for cell in range(grid * grid):
            x = box[0] * columns + (cell % grid + 0.5 - _TEMPLATE_MARGIN) * width - 0.5
            y = box[1] * rows + (cell // grid + 0.5 - _TEMPLATE_MARGIN) * height - 0.5
            total[:], weights = 0, np.float32(1e-9)
            for row in range(math.ceil(y - reach_y), math.ceil(y + reach_y)):
                for column in range(math.ceil(x - reach_x), math.ceil(x + reach_x)):
                    weight = np.float32((1 - abs(row - y) / reach_y) * (1 - abs(column - x) / reach_x))
                    weights += weight
                    if 0 <= row < rows and 0 <= column < columns:
                        source = np.uint64(start + row * columns + column)
                        for i in range(len(mean)):
                            total[i] += weight * (np.float32(cells[source, i]) - mean[i])
            scale = np.float32(gain / weights)
            for i in range(len(mean)):
                target[cell, i] = to_byte(total[i] * scale)
