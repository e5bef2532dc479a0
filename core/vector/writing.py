"""Write a vector layer."""

import sqlite3
import struct
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.crs import CRS

from ..arrays import Array
from ..errors import LandweaveError
from ..feedback import Feedback
from ..outputs import explaining_failure
from ..raster.grid import reprojected

_DEGREES = CRS.from_epsg(4326)
_SHAPEFILE_TEXT, _SHAPEFILE_NAME = 254, 10  # bytes


def write_vectors(
    path: Path,
    shapes: Array,
    kind: str,
    crs: CRS,
    fields: Mapping[str, Array],
    *,
    append: bool = False,
    ids: Array | None = None,
    feedback: Feedback | None = None,
) -> None:
    """Write a layer, and see that it reads back.

    Masked values become nulls. Only a GeoPackage can keep feature ids. Text that is too long for a
    shapefile is cut if there is a `feedback` to say so, and else refused.
    """
    if path.suffix.lower() == ".shp":
        _check_shapefile_text(path, fields, feedback)
    options = {}
    if ids is not None and path.suffix.lower() == ".gpkg":
        own = next((name for name in fields if name.casefold() == "fid"), None)
        if not own or not np.array_equal(fields[own], ids):
            own = "feature_id" if own else "fid"
        usable = (np.diff(np.sort(ids), prepend=-1) > 0).all()  # unsaved ones are negative
        fields = {**({own: ids} if usable else {}), **fields}
        options["FID"] = own
    if path.suffix.lower() == ".gpkg":
        options["GEOMETRY_NAME"] = "geom"
        while options["GEOMETRY_NAME"] in map(str.casefold, fields):
            options["GEOMETRY_NAME"] += "_"
    if path.suffix.lower() == ".geojson":  # the format has no way to hold most other CRSs
        shapes, crs = reprojected(shapes, crs, _DEGREES), _DEGREES
        options["RFC7946"] = "YES"
        options["COORDINATE_PRECISION"] = "9"
    write_layer(
        path,
        shapely.to_wkb(shapes),
        fields,
        geometry_type=kind,
        crs=crs.to_wkt(),
        layer_options=options,
        append=append,
    )


def write_layer(
    path: Path,
    wkb: Array | None,
    fields: Mapping[str, Array],
    layer: str | None = None,
    **options: Any,
) -> None:
    """Write through GDAL, which only logs a write that fails as it closes, and read back."""
    columns = list(fields.values())
    with explaining_failure(path, DataSourceError, DataLayerError, sqlite3.Error, struct.error):
        count = len(columns[0] if wkb is None else wkb)
        if options.get("append") and path.exists():
            count += _count(path, layer)
        pyogrio.raw.write(
            path,
            wkb,
            [np.ma.getdata(column) for column in columns],
            list(fields),
            field_mask=[np.ma.getmask(c) if np.ma.is_masked(c) else None for c in columns],
            layer=layer,
            encoding="UTF-8",
            **options,
        )
        is_whole = _WHOLE.get(path.suffix.lower(), lambda _: True)
        if _count(path, layer) != count or not is_whole(path):
            raise OSError("it does not read back")


def _count(path: Path, layer: str | None) -> int:
    return int(pyogrio.read_info(path, layer, force_feature_count=True)["features"])


def _is_whole_shapefile(path: Path) -> bool:
    """Whether each part is as long as its header says, and none is missing."""

    def header(end: str) -> tuple[bytes, int]:
        with (part := path.with_suffix(end)).open("rb") as file:
            return file.read(28), part.stat().st_size

    for start, size in map(header, (".shp", ".shx")):
        if 2 * struct.unpack_from(">I", start, 24)[0] != size:
            return False
    start, size = header(".dbf")
    rows, first, width = struct.unpack_from("<IHH", start, 4)
    return (
        rows == _count(path, None)
        and size - (first + rows * width) in (0, 1)  # it may end with a mark
        and path.with_suffix(".cpg").read_bytes() == b"UTF-8"
        and path.with_suffix(".prj").read_bytes().endswith(b"]")
    )


def _is_whole_geopackage(path: Path) -> bool:
    """Whether each layer of shapes has its index, which GDAL writes last."""
    with closing(sqlite3.connect(path)) as package:
        tables = {name for (name,) in package.execute("SELECT name FROM sqlite_master")}
        layers = package.execute("SELECT table_name, column_name FROM gpkg_geometry_columns")
        return all(f"rtree_{table}_{column}" in tables for table, column in layers)


_WHOLE = {".shp": _is_whole_shapefile, ".gpkg": _is_whole_geopackage}


def _check_shapefile_text(
    path: Path, fields: Mapping[str, Array], feedback: Feedback | None
) -> None:
    long = {
        name: sum(isinstance(v, str) and len(v.encode()) > _SHAPEFILE_TEXT for v in column.tolist())
        for name, column in fields.items()
        if column.dtype.kind in "OU"
    }
    if listed := ", ".join(f"{count:,} in “{name}”" for name, count in long.items() if count):
        problem = f"Texts of over {_SHAPEFILE_TEXT} bytes are too long for a shapefile ({listed})"
        if not feedback:
            raise LandweaveError(f"{problem}: choose a GeoPackage in place of “{path.name}”.")
        feedback.warn(f"{problem}, and are cut in “{path.name}”. A GeoPackage keeps them whole.")
    if feedback and (names := [name for name in fields if len(name.encode()) > _SHAPEFILE_NAME]):
        feedback.warn(
            f"A shapefile's field names have at most {_SHAPEFILE_NAME} letters, so these are "
            f"shortened in “{path.name}”: {', '.join(names)}."
        )
