"""A tiled, compressed GeoTIFF that is known to be whole once it is closed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import rasterio
from rasterio.io import DatasetWriter

from .grid import Grid


@contextmanager
def created(
    path: Path, grid: Grid, block: int, compress: str, **options: Any
) -> Iterator[DatasetWriter]:
    layout = {"tiled": True, "blockxsize": block, "blockysize": block, "interleave": "band"}
    packing = {"compress": compress, "zlevel": 1, "zstd_level": 1}
    place = {"crs": grid.crs, "transform": grid.transform}
    with rasterio.open(
        path,
        "w",
        "GTiff",
        grid.width,
        grid.height,
        bigtiff="if_safer",
        **layout | place | packing | options,
    ) as dataset:
        yield dataset
    require_whole(path)


def require_whole(path: Path, **options: int) -> None:
    """Check that every block arrived, as GDAL only logs a write that fails while it closes."""
    size = path.stat().st_size
    with rasterio.open(path, **options) as written:
        for band in written.indexes:
            for (row, col), _ in written.block_windows(band):
                start, length = (
                    int(written.get_tag_item(f"BLOCK_{of}_{col}_{row}", "TIFF", band) or 0)
                    for of in ("OFFSET", "SIZE")
                )
                if not length or start + length > size:
                    raise OSError("the file ends early")
