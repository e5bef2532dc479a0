"""A small picture of a class map, for the report."""

import base64

import numpy as np
from rasterio.io import MemoryFile

from ..arrays import Array, Bytes
from ..legends.colours import rgb
from ..legends.legend import Legend
from .maps import Map

_LONGEST_SIDE = 1000


def picture(shown: Map, legend: Legend) -> dict[str, object]:
    """Draw a PNG as a data address, with the metres of its width, its height and a scale bar."""
    grid = shown.source.grid
    shrink = max(max(grid.window.shape) / _LONGEST_SIDE, 1)
    shape = max(round(grid.height / shrink), 1), max(round(grid.width / shrink), 1)
    codes, valid = shown.source.shrunk(shape)
    labels = np.where(valid, shown.translate(codes, legend.codes), len(legend))
    across, down = grid.steps[:, grid.height // 2]
    address = png_address(labels, legend)
    width, height = across * grid.width, down * grid.height
    power = 10 ** np.floor(np.log10(width / 4))
    bar = max(step * power for step in (1, 2, 5) if step * power <= width / 4 + 1e-9)
    return {"address": address, "width": width, "height": height, "bar": bar}


def png_address(labels: Array, legend: Legend) -> str:
    return rgba_address(coloured(labels, legend))


def coloured(labels: Array, legend: Legend) -> Bytes:
    """Give red, green, blue and alpha. The position after the legend's last is transparent."""
    colours = np.array(
        [*((*rgb(category.colour), 255) for category in legend), (0, 0, 0, 0)], np.uint8
    )
    return colours.T[:, labels]


def rgba_address(rgba: Bytes) -> str:
    """Give a PNG as a data address."""
    with MemoryFile() as file:
        with file.open("PNG", *rgba.shape[:0:-1], 4, dtype="uint8") as png:
            png.write(rgba)
        return "data:image/png;base64," + base64.b64encode(file.read()).decode()
