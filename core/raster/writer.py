"""Raster outputs: what their bands hold, and writing them tile by tile."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from rasterio._err import CPLE_BaseError
from rasterio.enums import ColorInterp
from rasterio.errors import RasterioError
from rasterio.io import DatasetWriter

from ..arrays import Array
from ..legends.legend import Legend
from ..legends.stored import store_legend
from ..outputs import explaining_failure
from .geotiff import created
from .grid import TILE, Window
from .overviews import add_overviews
from .region import Region

_RGB = ("red", "green", "blue")

type Write = Callable[[Window, Array], None]


@dataclass(frozen=True)
class Bands:
    """What a raster output holds: measurements, or with a legend, one band of class codes."""

    names: Sequence[str]
    legend: Legend | None = None
    tags: Mapping[str, str] = field(default_factory=dict)
    numbered: bool = False
    """Whether it holds the numbers of objects, from 1."""
    scratch: bool = False
    """Whether only this job reads it, so that it needs no overviews."""

    @property
    def dtype(self) -> str:
        return self.legend.dtype if self.legend else "int32" if self.numbered else "float32"

    @property
    def nodata(self) -> float:
        return self.legend.nodata if self.legend else 0 if self.numbered else np.nan

    def blank(self, shape: tuple[int, int]) -> Array:
        return np.full((len(self.names), *shape), self.nodata, self.dtype)


@contextmanager
def writing(path: Path, region: Region, bands: Bands, threads: int) -> Iterator[Write]:
    """Create a raster, and give the function that writes a region's tiles, in any order."""
    grid = region.output
    # Class maps are handed on, so they get the method that every program reads.
    compress = "deflate" if bands.legend else "zstd"
    kind = {"count": len(bands.names), "dtype": bands.dtype, "nodata": bands.nodata}

    def write(tile: Window, values: Array) -> None:
        part = tile.clip(region.window)
        values = values[:, *part.within(tile)]
        part = part.shift(-region.window.row, -region.window.col)
        with _explained(path):
            dataset.write(values, window=part.for_rasterio)

    with ExitStack() as files:
        with _explained(path):
            dataset = files.enter_context(
                created(path, grid, TILE, compress, num_threads=threads, **kind)
            )
            _describe(dataset, bands)
        yield write
        with _explained(path):
            files.close()
            if not bands.scratch:
                add_overviews(path, threads)


def _describe(dataset: DatasetWriter, bands: Bands) -> None:
    dataset.descriptions = tuple(bands.names)
    dataset.update_tags(TIFFTAG_SOFTWARE="Landweave", **bands.tags)
    roles = [name.rpartition(" ")[2] for name in bands.names]
    if bands.legend:
        store_legend(dataset, bands.legend)
    elif set(_RGB) <= set(roles):  # so that a composite opens in true colour
        shown = {roles.index(role): ColorInterp[role] for role in _RGB}
        dataset.colorinterp = [shown.get(at, ColorInterp.undefined) for at in range(len(roles))]


def _explained(path: Path) -> AbstractContextManager[None]:
    return explaining_failure(path, RasterioError, CPLE_BaseError)
