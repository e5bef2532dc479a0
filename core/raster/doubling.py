"""Resample onto pixels of half the size, as from Sentinel-2's 20 m to its 10 m.

It gives GDAL's numbers in a fraction of the time.
"""

from __future__ import annotations

from ..arrays import Array, Floats
from .grid import Grid, Window


def halves_in(source: Grid, target: Grid) -> Window | None:
    """Find the target among the source's halved pixels, if it is there and clear of the edge."""
    a, b = source.transform, target.transform
    if not (source.north_up and target.north_up and (a.a, a.e) == (2 * b.a, 2 * b.e)):
        return None
    row, col = (b.f - a.f) / b.e, (b.c - a.c) / b.a
    if not (row.is_integer() and col.is_integer() and source.crs == target.crs):
        return None
    window = Window(int(row), int(col), target.height, target.width)
    inner = Window(0, 0, 2 * source.height, 2 * source.width).pad(-1)
    return window if window.clip(inner) == window else None


def nearest(values: Array, window: Window, out: Array) -> None:
    """Repeat each value."""
    rows, cols = window.within(Window(0, 0, 0, 0))
    out[...] = values.repeat(2, -1)[..., cols].repeat(2, -2)[..., rows, :]


def bilinear(values: Floats, window: Window, out: Floats) -> None:
    """Interpolate bands that have no gaps."""
    from .doubling_kernel import interpolate

    for plane, result in zip(values, out, strict=True):
        interpolate(plane, window.row, window.col, result)
