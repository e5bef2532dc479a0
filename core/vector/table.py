"""Points from a table with coordinates in its columns."""

import re
from collections.abc import Sequence

import numpy as np
import shapely
from rasterio.crs import CRS

from ..arrays import Array
from ..errors import LandweaveError
from ..raster.grid import parse_crs
from ..tables.reading import BLANKS, Row

COLUMNS = {
    "x": ("easting", "east", "point x", "x coord", "xcoord", "coord x", "utm x"),
    "y": ("northing", "north", "point y", "y coord", "ycoord", "coord y", "utm y"),
    "longitude": ("lon", "long", "lng", "decimal longitude"),
    "latitude": ("lat", "decimal latitude"),
    "epsg": ("crs", "srid", "epsg code"),
}
PAIRS = (("longitude", "latitude"), ("x", "y"))


def table_points(rows: Sequence[Row], crs: str | None) -> tuple[CRS, Array, dict[str, Array]]:
    """The CRS, a point or None for each row, and the other columns."""
    name = rows[0].table
    columns = list(dict.fromkeys(key for row in rows for key in row.cells))
    pair = next(pair for pair in PAIRS if set(pair) <= set(columns))
    xy = np.array([[_coordinate(row, key) for key in pair] for row in rows])
    known = np.isfinite(xy).all(axis=1)
    degrees = (abs(xy) <= (360, 90)).all(axis=1) | ~known
    stated = {_crs_name(row["epsg"]) for row in rows if row["epsg"].casefold() not in BLANKS}
    if len(stated) > 1:
        raise LandweaveError(f"“{name}” has several coordinate systems: use one for all rows.")
    if pair != ("x", "y") and not degrees.all():
        raise rows[int(degrees.argmin())].error(
            "has a longitude or latitude beyond the earth: give degrees"
        )
    if pair == ("x", "y") and not (crs or stated or degrees.all()):
        raise LandweaveError(
            f"“{name}” does not say in which coordinate system its x and y are: add a column "
            "“epsg” with its code, such as 32633, or give longitude and latitude."
        )
    own = parse_crs(crs or next(iter(stated), "EPSG:4326"))
    own = own if pair == ("x", "y") or own.is_geographic else CRS.from_epsg(4326)
    points = np.full(len(rows), None)
    points[known] = shapely.points(xy[known])
    fields = {
        key: np.array([row[key] for row in rows], object) for key in columns if key not in COLUMNS
    }
    return own, points, {key: _typed(values) for key, values in fields.items()}


def _crs_name(text: str) -> str:
    """A spreadsheet may show a code as 32633.0 or 32,633."""
    code = re.fullmatch(r"(?i)(?:epsg)?:? ?(\d+(?:[ ,.]\d{3})?)(?:[.,]00?)?", text)
    return f"EPSG:{re.sub('[ ,.]', '', code[1])}" if code else text


def _coordinate(row: Row, column: str) -> float:
    if row[column].casefold() in BLANKS:
        return np.nan
    return row.decimal(column, "°", r"[1-9]\d\d,\d{3}" if column in ("x", "y") else None)


def _typed(texts: Array) -> Array:
    """Whole numbers as such, also where a spreadsheet wrote 3,0."""
    plain = np.array([re.sub(r"^(-?\d+)[.,]00?$", r"\1", text) for text in texts], object)
    return (
        plain.astype(np.int64)
        if all(re.fullmatch(r"-?\d{1,18}", text) for text in plain)
        else plain
    )
