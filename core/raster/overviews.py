"""Overviews from the tiles in hand. GDAL would read the whole file again, on one thread.

They begin at a quarter of the size: one of half would cost three times as much as all the others.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from rasterio.enums import Resampling
from rasterio.io import DatasetWriter
from rasterio.windows import Window

from ..arrays import Array
from .geotiff import created, require_whole
from .grid import TILE, Box, Grid

_FIRST = 4
_LAYOUT = {"GDAL_TIFF_OVR_BLOCKSIZE": TILE, "SPARSE_OK_OVERVIEW": "ON"}


def factors(grid: Grid) -> list[int]:
    return [_FIRST << n for n in range(18) if max(grid.box.shape) > TILE << n]


class Overviews:
    """The largest is gathered in a file beside the output, whose own are filled from it."""

    def __init__(self, path: Path, grid: Grid, threads: int) -> None:
        self._path, self._factors, self._threads = path, factors(grid), threads
        self._gathered = path.with_name(f"overview of {path.name}")
        shape = [-(-size // _FIRST) for size in grid.box.shape]
        self._picked = [
            ((np.arange(few) + 0.5) * size / few).astype(int)
            for few, size in zip(shape, grid.box.shape, strict=True)
        ]
        scale = Affine.scale(grid.width / shape[1], grid.height / shape[0])
        self._grid = Grid(grid.crs, grid.transform @ scale, *shape)

    @contextmanager
    def gathering(self, output: DatasetWriter) -> Iterator[None]:
        """While the output is still empty, which makes laying out its overviews nearly free."""
        # A reopened file gets GDAL's slow default level of any method that has levels.
        method = "PACKBITS" if output.dtypes[0] == "float32" else "LZW"
        with rasterio.Env(**_LAYOUT, COMPRESS_OVERVIEW=method):
            output.build_overviews(self._factors, Resampling.nearest)
        options = {key: output.profile[key] for key in ("count", "dtype", "nodata")}
        with created(self._gathered, self._grid, TILE // _FIRST, "zstd", **options) as self._file:
            yield

    def add(self, part: Box, values: Array) -> None:
        """The values of a box of the output."""
        (top, bottom), (left, right) = (
            np.searchsorted(picked, [start, start + size]).tolist()
            for picked, start, size in zip(self._picked, part[:2], part.shape, strict=True)
        )
        rows, cols = self._picked[0][top:bottom] - part.row, self._picked[1][left:right] - part.col
        if len(rows) and len(cols):
            few = values.take(rows, axis=1).take(cols, axis=2)
            self._file.write(few, window=Window(left, top, len(cols), len(rows)))

    def fill(self) -> None:
        """Once the output is closed."""
        with rasterio.open(self._gathered) as source:
            for level in range(len(self._factors)):
                options = {"overview_level": level, "num_threads": self._threads}
                with rasterio.open(self._path, "r+", **options) as out:
                    down, across = source.height / out.height, source.width / out.width
                    for box in Box(0, 0, *out.shape).split(TILE):
                        row, col, height, width = np.multiply(box, [down, across] * 2)
                        under = Window(col, row, width, height)
                        out.write(source.read(window=under, out_shape=box.shape), window=box.window)
                require_whole(self._path, overview_level=level)
        self._gathered.unlink()
