"""A small picture of a class map, for the report."""

import base64

import numpy as np
from rasterio.io import MemoryFile

from ..legends.colours import rgb
from ..legends.legend import Legend
from ..raster.classmap import ClassMap

_LONGEST_SIDE = 1000


def picture(classes: ClassMap, legend: Legend) -> dict[str, object]:
    """A PNG as a data address, with the map's true width and height in metres."""
    grid = classes.grid
    shrink = max(max(grid.box.shape) / _LONGEST_SIDE, 1)
    shape = max(round(grid.height / shrink), 1), max(round(grid.width / shrink), 1)
    codes, valid = classes.raster.read_stored(grid.box, classes.band, shape)
    labels = legend.positions(codes).clip(max=len(legend) - 1)
    labels[~valid | (legend.codes[labels] != codes)] = len(legend)
    colours = [(*rgb(category.colour), 255) for category in legend]
    with MemoryFile() as file:
        with file.open("PNG", shape[1], shape[0], 1, dtype="uint8") as png:
            png.write(labels.astype(np.uint8), 1)
            png.write_colormap(1, dict(enumerate([*colours, (255, 255, 255, 0)])))
        address = "data:image/png;base64," + base64.b64encode(file.read()).decode()
    across, down = grid.steps[:, grid.height // 2]
    return {"address": address, "width": across * grid.width, "height": down * grid.height}
