"""A class map's patches: merging the small ones, and writing them as polygons."""

import math
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import batched, chain
from pathlib import Path

import numpy as np
import pyogrio
import rasterio
import shapely
from rasterio.errors import RasterioError
from rasterio.features import shapes

from ..arrays import Array, Bytes
from ..feedback import Feedback
from ..legends.legend import Legend
from ..outputs import explaining_failure
from ..raster.geotiff import created
from ..raster.grid import Grid, Window
from ..raster.ground import pixel_areas, polygon_areas, uniform_area
from ..raster.source import rows_cached
from ..vector.writing import write_vectors

_BATCH = 50_000
_ROWS = 256  # in a strip of the sieve, and in a block of its file


def merge_small(
    source: Path, target: Path, grid: Grid, hectares: float, feedback: Feedback
) -> None:
    """Give each patch under this area to its largest neighbour. In both files, 0 is nodata."""
    from .sieve import sieved  # the only part that needs numba

    middle = Window(grid.height // 2, grid.width // 2, 1, 1)
    pixels = math.ceil(
        1e4 * hectares / (uniform_area(grid) or pixel_areas(grid, middle)[0, 0]) - 1e-9
    )
    strips = [
        Window(row, 0, _ROWS, grid.width).clip(grid.window) for row in range(0, grid.height, _ROWS)
    ]
    layout = {"count": 1, "dtype": "uint8", "nodata": 0}
    with (
        explaining_failure(target, RasterioError),
        rows_cached(grid.width),
        rasterio.open(source) as labels,
        created(target, grid, _ROWS, "zstd", **layout) as out,
    ):

        def read(window: Window) -> Bytes:
            feedback.check()
            return labels.read(1, window=window.for_rasterio, out_dtype="uint8")

        for strip, merged in zip(strips, sieved(read, strips, pixels), strict=True):
            out.write(merged, 1, window=strip.for_rasterio)


def traced(
    dataset: rasterio.DatasetReader, scratch: Path | None = None
) -> Iterator[tuple[Array, Array]]:
    """Trace each patch of pixels that share an edge, in batches of polygons and their values.

    rasterio holds every outline until the last is found. For a map that we wrote, give a folder as
    `scratch`: GDAL's own bindings, which the engine has, then keep them in a file there.
    """
    if scratch and find_spec("osgeo"):
        return _traced_on_disk(dataset, scratch / "outlines.gpkg")
    return _traced_in_memory(dataset)


def _traced_on_disk(dataset: rasterio.DatasetReader, path: Path) -> Iterator[tuple[Array, Array]]:
    from osgeo import gdal, ogr

    with (
        explaining_failure(path, RuntimeError),
        rows_cached(dataset.width),
        gdal.ExceptionMgr(),
        ogr.ExceptionMgr(),
        gdal.Open(dataset.name) as labels,
        gdal.GetDriverByName("GPKG").Create(str(path), 0, 0, 0, gdal.GDT_Unknown) as package,
    ):
        layer = package.CreateLayer("outlines", None, ogr.wkbPolygon, ["SPATIAL_INDEX=NO"])
        layer.CreateField(ogr.FieldDefn("value", ogr.OFTInteger))
        package.StartTransaction()
        gdal.Polygonize(labels.GetRasterBand(1), None, layer, 0)
        package.CommitTransaction()
        count = layer.GetFeatureCount()
    for start in range(0, count, _BATCH):
        where = f"fid > {start} AND fid <= {start + _BATCH}"
        _, _, wkb, (values,) = pyogrio.raw.read(path, where=where)
        if (kept := values != dataset.nodata).any():
            yield shapely.from_wkb(wkb[kept]), values[kept]
    path.unlink()


def _traced_in_memory(dataset: rasterio.DatasetReader) -> Iterator[tuple[Array, Array]]:
    outlines = (
        pair
        for pair in shapes(rasterio.band(dataset, 1))
        if pair[1] != dataset.nodata and math.isfinite(pair[1])
    )
    for batch in batched(outlines, _BATCH):
        rings = [ring for outline, _ in batch for ring in outline["coordinates"]]
        corners = np.array(list(chain.from_iterable(rings)))
        closed = shapely.linearrings(
            corners, indices=np.repeat(range(len(rings)), list(map(len, rings)))
        )
        owners = np.repeat(range(len(batch)), [len(outline["coordinates"]) for outline, _ in batch])
        yield shapely.polygons(closed, indices=owners), np.array([v for _, v in batch], np.int32)


def write_polygons(source: Path, target: Path, legend: Legend, scratch: Path) -> None:
    with rasterio.open(source) as classes:
        grid = Grid(classes.crs, classes.transform, classes.height, classes.width)
        for turn, (polygons, codes) in enumerate(traced(classes, scratch)):
            rows = [legend.categories[position] for position in legend.positions(codes)]
            fields = {
                "class": codes,
                "class_name": np.array([row.name for row in rows], object),
                "colour": np.array([row.colour for row in rows], object),
                "area_ha": polygon_areas(polygons, grid) / 1e4,
            }
            write_vectors(target, polygons, "Polygon", grid.crs, fields, append=turn > 0)
