"""A class map's patches: merging the small ones, and writing them as polygons."""

import math
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import shapely
from rasterio.features import shapes

from ..errors import LandweaveError
from ..legends.legend import Legend
from ..raster.grid import Box, Grid
from ..raster.ground import pixel_areas, polygon_areas, uniform_area
from ..vector.writing import write_vectors


def gdal_bindings() -> Any:
    """GDAL's own, as rasterio's sieve would hold the whole map in memory."""
    try:
        from osgeo import gdal
    except ImportError:
        raise LandweaveError("MIN_AREA needs the Python package gdal: install it.") from None
    gdal.UseExceptions()
    return gdal


def merge_small(source: Path, target: Path, grid: Grid, hectares: float) -> None:
    """Give each patch under this area to its largest neighbour. In both files, 0 is nodata.

    GDAL goes through the file line by line, so a patch may be of any size.
    """
    middle = Box(grid.height // 2, grid.width // 2, 1, 1)
    pixels = math.ceil(
        1e4 * hectares / (uniform_area(grid) or pixel_areas(grid, middle)[0, 0]) - 1e-9
    )
    gdal = gdal_bindings()
    with gdal.Open(str(source)) as labels:
        layout = ["COMPRESS=ZSTD", "ZSTD_LEVEL=1", "BIGTIFF=IF_SAFER"]
        band, size = labels.GetRasterBand(1), (grid.width, grid.height, 1)
        with gdal.GetDriverByName("GTiff").Create(str(target), *size, band.DataType, layout) as out:
            out.SetGeoTransform(labels.GetGeoTransform())
            out.SetProjection(labels.GetProjection())
            gdal.SieveFilter(band, band.GetMaskBand(), out.GetRasterBand(1), min(pixels, 2**31 - 1))


def write_polygons(source: Path, target: Path, legend: Legend) -> None:
    """One polygon for each patch of pixels that share an edge."""
    with rasterio.open(source) as classes:
        grid = Grid(classes.crs, classes.transform, classes.height, classes.width)
        found = (pair for pair in shapes(rasterio.band(classes, 1)) if pair[1] != legend.nodata)
        for turn, batch in enumerate(batched(found, 50_000)):
            polygons = np.array([shapely.geometry.shape(outline) for outline, _ in batch])
            codes = np.array([code for _, code in batch], np.int32)
            rows = [legend.categories[position] for position in legend.positions(codes)]
            fields = {
                "class": codes,
                "class_name": np.array([row.name for row in rows], object),
                "colour": np.array([row.colour for row in rows], object),
                "area_ha": polygon_areas(polygons, grid) / 1e4,
            }
            write_vectors(target, polygons, "Polygon", grid.crs, fields, append=turn > 0)
