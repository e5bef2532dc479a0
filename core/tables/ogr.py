"""Write a table, with or without shapes, through GDAL, and see that it reads back."""

import sqlite3
import struct
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from ..arrays import Array
from ..outputs import explaining_failure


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
    """Tell whether each part is as long as its header says, and none is missing."""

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
    """Tell whether each layer of shapes has its index, which GDAL writes last."""
    with closing(sqlite3.connect(path)) as package:
        tables = {name for (name,) in package.execute("SELECT name FROM sqlite_master")}
        layers = package.execute("SELECT table_name, column_name FROM gpkg_geometry_columns")
        return all(f"rtree_{table}_{column}" in tables for table, column in layers)


_WHOLE = {".shp": _is_whole_shapefile, ".gpkg": _is_whole_geopackage}
