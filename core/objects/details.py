"""Smooth class probabilities without crossing edges, and find the lines among them.

Arrays have the shape (layers, rows, columns, images), so that a tile of the map and the squares
around many samples take the same steps. Results are smaller by the radius on each side.
"""

import numpy as np

from ..arrays import Floats, Indices
from ..jit import inlined, kernel
from .smoothing import taps

_DIRECTIONS = 8
_CHUNK = 256  # pixels whose sums stay in the processor's first cache


def smooth_within_edges(probabilities: Floats, guides: Floats, radius: int) -> Floats:
    """Sum a disc of neighbours, weighted by nearness and by likeness (a bilateral filter).

    A neighbour whose `guides` are at a distance of 1 counts a quarter.
    """
    rows, cols = np.mgrid[: 2 * radius + 1, : 2 * radius + 1]
    disc = np.hypot(rows - radius, cols - radius) < radius
    weights, images = np.outer(taps(radius), taps(radius))[disc], probabilities.shape[-1]
    sums = _inner(probabilities, radius)
    shifts = np.c_[rows[disc], cols[disc] * images]
    _bilateral(_rows(probabilities), _rows(guides), shifts, weights, _rows(sums))
    return sums


def line_contrast(probabilities: Floats, radius: int) -> Floats:
    """Measure how much likelier a class is along a line through a pixel than in its square.

    It is never more than the pixel itself shows. Pixels without data must hold zeros.
    """
    angles = np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS
    steps = np.c_[np.sin(angles), np.cos(angles)]
    steps /= np.abs(steps).max(axis=1, keepdims=True)
    lines = np.rint(steps[:, None] * np.arange(-radius, radius + 1)[:, None]).astype(np.int64)
    images, contrast = probabilities.shape[-1], _inner(probabilities, radius)
    _contrast(_rows(probabilities), (lines + radius) * [1, images], images, _rows(contrast))
    return contrast


def _inner(values: Floats, radius: int) -> Floats:
    layers, rows, cols, images = values.shape
    return np.empty((layers, rows - 2 * radius, cols - 2 * radius, images), np.float32)


def _rows(values: Floats) -> Floats:
    layers, rows, cols, images = values.shape
    return np.ascontiguousarray(values).reshape(layers, rows, cols * images)


@kernel
def _bilateral(
    values: Floats, guides: Floats, shifts: Indices, weights: Floats, out: Floats
) -> None:
    classes, height, width = out.shape
    down, across = shifts[len(shifts) // 2]
    sums, likeness = np.empty((classes, _CHUNK), np.float32), np.empty(_CHUNK, np.float32)
    for first in range(0, width, _CHUNK):
        size = min(_CHUNK, width - first)
        for row in range(height):
            sums[:] = 0
            for tap in range(len(weights)):
                other_row, other_col = row + shifts[tap, 0], first + shifts[tap, 1]
                likeness[:] = 1
                for guide in range(len(guides)):
                    here = guides[guide, row + down, first + across :]
                    there = guides[guide, other_row, other_col:]
                    for i in range(size):
                        likeness[i] += (here[i] - there[i]) * (here[i] - there[i])
                weight = weights[tap]
                for i in range(size):
                    likeness[i] = weight / (likeness[i] * likeness[i])
                for label in range(classes):
                    own, source = sums[label], values[label, other_row, other_col:]
                    for i in range(size):
                        own[i] += likeness[i] * source[i]
            for label in range(classes):
                own, target = sums[label], out[label, row, first:]
                for i in range(size):
                    target[i] = own[i]


@kernel
def _contrast(values: Floats, lines: Indices, step: int, out: Floats) -> None:
    classes, height, width = out.shape
    side = lines.shape[1]
    down, across = lines[0, side // 2]
    columns, squares = np.empty(values.shape[2], np.float32), np.empty((classes, width), np.float32)
    along, best = np.empty(width, np.float32), np.empty(width, np.float32)
    total, length = np.empty(width, np.float32), np.float32(side)
    for row in range(height):
        squares[:], total[:] = 0, np.float32(1e-20)
        for label in range(classes):
            columns[:] = 0
            for shift in range(side):
                _add(columns, values[label, row + shift])
            for shift in range(side):
                _add(squares[label], columns[shift * step :])
            _add(total, squares[label])
        for label in range(classes):
            best[:] = 0
            for line in range(len(lines)):
                along[:] = 0
                for at in range(side):
                    _add(along, values[label, row + lines[line, at, 0], lines[line, at, 1] :])
                for i in range(width):
                    best[i] = along[i] if along[i] > best[i] else best[i]
            own, around, target = (
                values[label, row + down, across:],
                squares[label],
                out[label, row],
            )
            for i in range(width):
                mean = best[i] / length
                target[i] = (mean if mean < own[i] else own[i]) - around[i] / total[i]


@inlined
def _add(target: Floats, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += source[i]
