"""Write a vector layer."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError
from rasterio.crs import CRS

from ..arrays import Array
from ..errors import LandweaveError
from ..raster.grid import reprojected

_DEGREES = CRS.from_epsg(4326)


def write_vectors(
    path: Path,
    shapes: Array,
    kind: str,
    crs: CRS,
    fields: Mapping[str, Array],
    *,
    append: bool = False,
    ids: Array | None = None,
) -> None:
    """Masked values become nulls. Only a GeoPackage can keep feature ids."""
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
    try:
        pyogrio.raw.write(
            path,
            shapely.to_wkb(shapes),
            [np.ma.getdata(column) for column in fields.values()],
            list(fields),
            field_mask=[
                np.ma.getmask(column) if np.ma.is_masked(column) else None
                for column in fields.values()
            ],
            geometry_type=kind,
            crs=crs.to_wkt(),
            encoding="UTF-8",
            layer_options=options,
            append=append,
        )
    except (DataSourceError, DataLayerError) as error:
        raise LandweaveError(
            f"“{path.name}” could not be written ({error}): free some disk space, or choose a "
            "GeoPackage."
        ) from None
