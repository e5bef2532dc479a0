"""GDAL's warper, for grids that may run past 180 degrees."""

from typing import Any

import numpy as np
from affine import Affine
from rasterio.enums import Resampling
from rasterio.warp import reproject

from ..arrays import Array
from . import doubling
from .grid import Grid


def warp(values: Array, source: Grid, out: Array, target: Grid, **options: Any) -> None:
    """Resample values into `out`, which stays as it is where the source has none."""
    if _doubled(values, source, out, target, options):
        return
    for east in _turns(source, target):
        reproject(
            values,
            out,
            src_transform=Affine.translation(east, 0) @ source.transform,
            src_crs=source.crs,
            dst_transform=target.transform,
            dst_crs=target.crs,
            init_dest_nodata=False,
            **options,
        )


def _doubled(
    values: Array, source: Grid, out: Array, target: Grid, options: dict[str, Any]
) -> bool:
    """Take the quick way onto pixels of half the size, where it fits."""
    if options.get("src_nodata") is not None or not (window := doubling.halves_in(source, target)):
        return False
    if not options:
        doubling.nearest(values, window, out)
        return True
    is_plain = options.get("resampling") == Resampling.bilinear and values.dtype == np.float32
    if is_plain and values.ndim == 3:
        doubling.bilinear(values, window, out)
        return True
    return False


def _turns(source: Grid, target: Grid) -> list[float]:
    """List the moves in x under which GDAL finds all of the source, as it may not wrap x."""
    if not (turn := source.period):
        return [0]
    grids = (source, target) if source.crs == target.crs else (source,)
    farthest = max(abs(x) for grid in grids for x in grid.bounds[::2])
    return [-turn, turn, 0] if farthest > turn * 0.500001 else [0]
