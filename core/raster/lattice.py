"""A smooth function of place, such as a projection, at every pixel for little more than free."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from ..jit import kernel
from .grid import Grid, Window
from .ground import in_space

_STEP = 32


def at_centres(
    function: Callable[[Array, Array], Array], window: Window, tolerance: float
) -> Array:
    """Evaluate a function of rows and columns at pixel centres, as (values, rows, columns).

    It is interpolated between fixed knots, unless that would err by more than the tolerance.
    """
    top, left = window.row // _STEP, window.col // _STEP
    down, across = (max((size + _STEP - 2) // _STEP + 2, 3) for size in window.shape)
    rows, cols = np.mgrid[top : top + down, left : left + across] * _STEP + 0.5
    knots = np.ascontiguousarray(function(rows, cols))
    with np.errstate(invalid="ignore"):
        bend = sum(np.abs(np.diff(knots, 2, axis)).max() for axis in (1, 2)) / 8
    if bend < tolerance:
        return _between(knots, window.row % _STEP, window.col % _STEP, window.height, window.width)
    rows, cols = np.indices(window.shape) + 0.5
    return np.ascontiguousarray(function(rows + window.row, cols + window.col))


def pixels_in_space(grid: Grid, window: Window) -> Array:
    """Convert pixel centres to points in metres, of shape (3, rows, columns)."""
    return at_centres(
        lambda *at: np.moveaxis(in_space(grid, *at), -1, 0), window, grid.metres / 100
    )


@kernel
def _between(knots: Array, top: int, left: int, height: int, width: int) -> Array:
    out = np.empty((len(knots), height, width))
    line = np.empty((knots.shape[2] - 1) * _STEP)
    shares = np.arange(_STEP) / _STEP
    for value in range(len(knots)):
        for row in range(height):
            above, share = (row + top) // _STEP, (row + top) % _STEP / _STEP
            upper, lower = knots[value, above], knots[value, above + 1]
            end = upper[0] + (lower[0] - upper[0]) * share
            for knot in range(1, len(upper)):
                start = end
                end = upper[knot] + (lower[knot] - upper[knot]) * share
                part = line[(knot - 1) * _STEP :]
                for col in range(_STEP):
                    part[col] = start + (end - start) * shares[col]
            target, source = out[value, row], line[left:]
            for col in range(width):
                target[col] = source[col]
    return out
