"""Write a vector layer."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from rasterio.crs import CRS

from ..arrays import Array
from ..errors import LandweaveError
from ..feedback import Feedback
from ..raster.grid import reprojected
from ..tables.ogr import write_layer

_DEGREES = CRS.from_epsg(4326)
_SHAPEFILE_TEXT, _SHAPEFILE_NAME = 254, 10  # bytes


def write_vectors(
    path: Path, shapes: Array, kind: str, crs: CRS, fields: Mapping[str, Array], **options: Any
) -> None:
    """Write geometries as a layer, with the options of `write_wkb`."""
    write_wkb(path, shapely.to_wkb(shapes), kind, crs, fields, **options)


def write_wkb(
    path: Path,
    wkb: Array,
    kind: str,
    crs: CRS,
    fields: Mapping[str, Array],
    *,
    append: bool = False,
    ids: Array | None = None,
    feedback: Feedback | None = None,
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Write a layer, and see that it reads back.

    Masked values become nulls. Only a GeoPackage can keep feature ids and `metadata`. Text that is
    too long for a shapefile is cut if there is a `feedback` to say so, and else refused.
    """
    if path.suffix.lower() == ".shp":
        _check_shapefile_text(path, fields, feedback)
    options = {}
    if ids is not None and path.suffix.lower() == ".gpkg":
        id_field = next((name for name in fields if name.casefold() == "fid"), None)
        if not id_field or not np.array_equal(fields[id_field], ids):
            id_field = "feature_id" if id_field else "fid"
        usable = (np.diff(np.sort(ids), prepend=-1) > 0).all()  # unsaved ones are negative
        fields = {**({id_field: ids} if usable else {}), **fields}
        options["FID"] = id_field
    if path.suffix.lower() == ".gpkg":
        options["GEOMETRY_NAME"] = "geom"
        while options["GEOMETRY_NAME"] in map(str.casefold, fields):
            options["GEOMETRY_NAME"] += "_"
    if path.suffix.lower() == ".geojson":  # the format has no way to hold most other CRSs
        wkb, crs = shapely.to_wkb(reprojected(shapely.from_wkb(wkb), crs, _DEGREES)), _DEGREES
        options["RFC7946"] = "YES"
        options["COORDINATE_PRECISION"] = "9"
    write_layer(
        path,
        wkb,
        fields,
        geometry_type=kind,
        crs=crs.to_wkt(),
        layer_options=options,
        append=append,
        layer_metadata=metadata if metadata and path.suffix.lower() == ".gpkg" else None,
    )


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
