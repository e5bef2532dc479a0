"""Smooth class probabilities without crossing edges, and find the lines among them.

Arrays have the shape (layers, rows, columns, images), so that a tile of the map and the squares
around many samples take the same steps. Results are smaller by the radius on each side.
"""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Indices
from ..jit import kernel
from ..lanes import LANES, every, full, load, multiply_add, runs, store, widened
from .smoothing import taps

_DIRECTIONS = 8


def smooth_within_edges(probabilities: Floats, guides: Floats, radius: int) -> Floats:
    """Sum a disc of neighbours, weighted by nearness and by likeness (a bilateral filter).

    A neighbour whose `guides` are at a distance of 1 counts a quarter.
    """
    rows, cols = np.mgrid[: 2 * radius + 1, : 2 * radius + 1]
    disc = np.hypot(rows - radius, cols - radius) < radius
    weights, images = np.outer(taps(radius), taps(radius))[disc], probabilities.shape[-1]
    shifts = np.c_[rows[disc], cols[disc] * images]
    return _filtered(_bilateral, [probabilities, guides], radius, shifts, weights)


def line_contrast(probabilities: Floats, radius: int, least: float = -1) -> Floats:
    """Measure how much likelier a class is along a line through a pixel than in its square.

    It is never more than the pixel itself shows, nor less than `least`. Pixels without data must
    hold zeros.
    """
    angles = np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS
    steps = np.c_[np.sin(angles), np.cos(angles)]
    steps /= np.abs(steps).max(axis=1, keepdims=True)
    lines = np.rint(steps[:, None] * np.arange(-radius, radius + 1)[:, None]).astype(np.int64)
    images = probabilities.shape[-1]
    shifts = (lines + radius) * [1, images]
    return _filtered(_contrast, [probabilities], radius, shifts, images, float(least))


def _filtered(
    function: Callable[..., None], inputs: list[Floats], radius: int, *settings: object
) -> Floats:
    """Run a kernel on rows in which the images' pixels take turns."""
    layers, rows, cols, images = inputs[0].shape
    rim = 2 * radius * images
    wide = [widened(own.reshape(len(own), rows, cols * images), rim) for own in inputs]
    out = np.empty((layers, rows - 2 * radius, wide[0].shape[-1] - rim), np.float32)
    function(*wide, *settings, out)
    inner = np.ascontiguousarray(out[..., : cols * images - rim])
    return inner.reshape(layers, rows - 2 * radius, cols - 2 * radius, images)


@kernel
def _bilateral(
    values: Floats, guides: Floats, shifts: Indices, weights: Floats, out: Floats
) -> None:
    classes, height, width = out.shape
    down, across = shifts[len(shifts) // 2]
    likeness, here = runs(len(weights)), runs(len(guides))
    for row in range(height):
        for first in range(0, width, LANES):
            col = min(first, width - LANES)
            for guide in range(len(guides)):
                store(here, (guide, 0), load(guides, (guide, row + down, col + across)))
            for tap in range(len(weights)):
                apart = full(1)
                for guide in range(len(guides)):
                    there = load(guides, (guide, row + shifts[tap, 0], col + shifts[tap, 1]))
                    step = load(here, (guide, 0)) - there
                    apart = multiply_add(step, step, apart)
                store(likeness, (tap, 0), full(weights[tap]) / (apart * apart))
            for one in range(0, classes, 2):  # two at a time keep the processor busy
                two, first_sum, second_sum = min(one + 1, classes - 1), full(0), full(0)
                for tap in range(len(weights)):
                    weight, y, x = (
                        load(likeness, (tap, 0)),
                        row + shifts[tap, 0],
                        col + shifts[tap, 1],
                    )
                    first_sum = multiply_add(weight, load(values, (one, y, x)), first_sum)
                    second_sum = multiply_add(weight, load(values, (two, y, x)), second_sum)
                store(out, (one, row, col), first_sum)
                store(out, (two, row, col), second_sum)


@kernel
def _contrast(values: Floats, lines: Indices, step: int, least: float, out: Floats) -> None:
    classes, height, width = out.shape
    side, wide = lines.shape[1], values.shape[2]
    down, across = lines[0, side // 2]
    columns, squares = np.empty((classes, wide), np.float32), runs(classes)
    for row in range(height):
        for label in range(classes):
            for first in range(0, wide, LANES):
                col, column = min(first, wide - LANES), full(0)
                for shift in range(side):
                    column += load(values, (label, row + shift, col))
                store(columns, (label, col), column)
        for first in range(0, width, LANES):
            col, total = min(first, width - LANES), full(1e-20)
            for label in range(classes):
                square = full(0)
                for shift in range(side):
                    square += load(columns, (label, col + shift * step))
                store(squares, (label, 0), square)
                total += square
            for label in range(classes):
                own = load(values, (label, row + down, col + across))
                around, best = load(squares, (label, 0)) / total, full(0)
                if not every(own - around <= full(least)):  # else no line could matter
                    for line in range(len(lines)):
                        along = full(0)
                        for at in range(side):
                            there = label, row + lines[line, at, 0], col + lines[line, at, 1]
                            along += load(values, there)
                        best = max(along, best)
                contrast = min(best / full(side), own) - around
                store(out, (label, row, col), max(contrast, full(least)))
