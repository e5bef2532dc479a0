"""GeoDataFrames, as samples and as results. geopandas is imported only on use."""

from __future__ import annotations

import sys
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely
from rasterio.crs import CRS

from ..arrays import Array
from ..assess.assessment import ScoredSamples
from ..catalogue import Layer
from ..errors import LandweaveError
from ..vector.layer import Vectors
from .session import FilePath, argument, require_packages

if TYPE_CHECKING:
    from geopandas import GeoDataFrame


def as_vectors(given: FilePath | GeoDataFrame, name: str) -> Vectors:
    """Read a file or a GeoDataFrame. The ids of a frame's features are their positions, from 0."""
    if isinstance(given, str | PathLike):
        return Vectors.read(argument("SAMPLES", given))
    geopandas = sys.modules.get("geopandas")
    if not (geopandas and isinstance(given, geopandas.GeoDataFrame)):
        raise LandweaveError(
            f"“{name}” cannot be a {type(given).__name__}: give a path or a GeoDataFrame."
        )
    if given.active_geometry_name not in given.columns or given.empty:
        raise LandweaveError(f"“{name}” has no geometries: add some points or polygons.")
    if not given.crs:
        raise LandweaveError(f"“{name}” has no coordinate system: set it with set_crs.")
    geometries = shapely.force_2d(given.geometry.to_numpy())
    geometries[shapely.is_empty(geometries)] = None
    columns = given.drop(columns=given.active_geometry_name).items()
    fields = {str(field): _values(column) for field, column in columns}
    crs = CRS.from_user_input(given.crs)
    return Vectors(Layer("", name), crs, geometries, np.arange(len(given)), fields)


def _values(column: Any) -> Array:
    """Give a column as a file's reader would: numbers with NaN, or else objects with None."""
    if column.dtype.kind in "iuf" and column.hasnans:
        return column.to_numpy(float, na_value=np.nan)
    if column.dtype.kind in "biuf" and not column.hasnans:
        return column.to_numpy()
    return np.where(column.isna(), np.array(None), column.astype(object))


def as_frame(scored: ScoredSamples) -> GeoDataFrame:
    """List each tested sample with its feature, its own class and the predicted one."""
    require_packages("geopandas")
    import geopandas

    samples, legend = scored.samples, scored.legend
    names = np.array(legend.names, object)
    columns = {
        "feature": scored.vectors.ids[samples.features],
        "reference": samples.codes,
        "reference_name": names[legend.positions(samples.codes)],
        "predicted": scored.mapped,
        "predicted_name": names[legend.positions(scored.mapped)],
        "correct": scored.mapped == samples.codes,
    }
    points = shapely.points(samples.x, samples.y)
    return geopandas.GeoDataFrame(columns, geometry=points, crs=scored.grid.crs.to_wkt())
