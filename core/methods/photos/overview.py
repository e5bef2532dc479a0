"""A picture of the map around the photos, for the report."""

from typing import Any

import numpy as np
from affine import Affine

from ...arrays import Array, Mask
from ...assess.picture import png_address
from ...legends.legend import Legend
from ...raster.grid import Grid, project
from .cells import flat_crs
from .maps import NONE, PhotoMap
from .table import WGS84

_WIDTH, _HEIGHT = 760, 480


def overview(mapped: PhotoMap, legend: Legend, places: Array, agrees: Mask) -> dict[str, Any]:
    """Picture the map around the photos.

    With each spot's column, row and agreement. Those that disagree come last, to lie on top.
    """
    crs = flat_crs(mapped.source.grid, places)
    x, y = project(places[:, 0], places[:, 1], WGS84, crs)
    step = max(1.2 * np.ptp(x) / _WIDTH, 1.2 * np.ptp(y) / _HEIGHT, mapped.source.grid.metres / 20)
    west = (x.min() + x.max() - step * _WIDTH) / 2
    north = (y.min() + y.max() + step * _HEIGHT) / 2
    grid = Grid(crs, Affine(step, 0, west, 0, -step, north), _HEIGHT, _WIDTH)
    centres = grid.xy(*(np.indices(grid.window.shape).reshape(2, -1) + 0.5))
    labels = mapped.labels(*mapped.source.at_places(*centres, crs)).reshape(grid.window.shape)
    rows, cols = grid.rowcol(x, y)
    dots = np.unique(np.c_[agrees, cols, rows].round().astype(int), axis=0)[::-1]
    return {
        "address": png_address(np.where(labels == NONE, len(legend), labels), legend),
        "width": _WIDTH,
        "height": _HEIGHT,
        "kilometres": step * _WIDTH / 1000,
        "dots": dots,
    }
