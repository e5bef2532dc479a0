"""Add overviews to a finished GeoTIFF.

They begin at a quarter of the size: one of half would cost three times as much as all the others.
"""

from pathlib import Path

import rasterio
from rasterio.enums import Resampling

from .geotiff import require_whole
from .grid import TILE

_FIRST = 4


def add_overviews(path: Path, threads: int) -> None:
    """Let GDAL build them, unless the raster is one tile."""
    with rasterio.open(path) as written:
        factors = [_FIRST << n for n in range(18) if max(written.shape) > TILE << n]
        # A reopened file gets GDAL's slow default level of any method that has levels.
        method = "PACKBITS" if written.dtypes[0] == "float32" else "LZW"
    if not factors:
        return
    settings = {"GDAL_TIFF_OVR_BLOCKSIZE": TILE, "COMPRESS_OVERVIEW": method}
    with rasterio.Env(**settings), rasterio.open(path, "r+", num_threads=threads) as out:
        out.build_overviews(factors, Resampling.nearest)
    for level in range(len(factors)):
        require_whole(path, overview_level=level)
