"""What a close-up shows beside the map: an image, another map, or shapes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from rasterio.features import rasterize

from ..arrays import Array, Bytes, Floats
from ..legends.colours import rgb
from ..legends.legend import Legend
from ..raster.aligned import Aligned
from ..raster.grid import Grid, Window
from ..raster.source import Source
from .closeups import Backdrop
from .picture import coloured
from .warped import NONE, WarpedClassMap

type Channels = Sequence[tuple[Source, int]]
"""The bands that are shown as red, green and blue, or one that is shown as grey."""


def image_backdrop(name: str, views: Sequence[Channels]) -> Backdrop:
    """Show in each window the first of the views that have fewest gaps there."""

    def draw(grid: Grid, window: Window) -> Bytes:
        read = [
            np.concatenate([Aligned(source, grid).read(window, [band]) for source, band in view])
            for view in views
        ]
        return _stretched(min(read, key=lambda values: np.isnan(values).any(axis=0).sum()))

    return Backdrop(name, draw)


def map_backdrop(name: str, placed: WarpedClassMap, legend: Legend) -> Backdrop:
    """Show a map whose labels are positions in `legend`."""

    def draw(grid: Grid, window: Window) -> Bytes:
        labels = replace(placed, grid=grid).labels(window)
        return coloured(np.where(labels == NONE, len(legend), labels), legend)

    return Backdrop(name, draw)


def shapes_backdrop(name: str, layers: Sequence[tuple[Array, str]]) -> Backdrop:
    """Draw geometries in the map's CRS, each set in its colour and over the earlier ones."""

    def draw(grid: Grid, window: Window) -> Bytes:
        part, rgba = grid.crop(window), np.full((4, *window.shape), 255, np.uint8)
        for shapes, colour in layers:
            if len(near := shapes[shapely.intersects(shapes, part.frame)]):
                covered = rasterize(near, window.shape, transform=part.transform) > 0
                rgba[:3, covered] = np.c_[list(rgb(colour))]
        return rgba

    return Backdrop(name, draw)


def _stretched(values: Floats) -> Bytes:
    valid = ~np.isnan(values).any(axis=0)
    rgba = np.zeros((4, *valid.shape), np.uint8)
    if valid.any():
        low, high = np.quantile(values[:, valid], [0.01, 0.99], axis=1)[..., None]
        shares = ((values[:, valid] - low) / np.where(high > low, high - low, 1)).clip(0, 1)
        rgba[:3, valid], rgba[3, valid] = 255 * shares**0.8, 255
    return rgba
