"""Features from a table with coordinates, or shapes as text, in its columns."""

import re
from collections.abc import Sequence

import numpy as np
import shapely
from rasterio.crs import CRS

from ..arrays import Array
from ..errors import LandweaveError
from ..legends.legend import whole_number
from ..raster.grid import parse_crs
from ..tables.reading import BLANKS, Row

_SHAPES = ("wkt", "wkt_geom", "geometry", "geom", "the_geom", ".geo")
COLUMNS = {
    "x": (
        "easting",
        "east",
        "point x",
        "x coord",
        "xcoord",
        "coord x",
        "utm x",
        "location x",
        "x coordinate",
    ),
    "y": (
        "northing",
        "north",
        "point y",
        "y coord",
        "ycoord",
        "coord y",
        "utm y",
        "location y",
        "y coordinate",
    ),
    "longitude": ("lon", "long", "lng", "decimal longitude"),
    "latitude": ("lat", "decimal latitude"),
    "epsg": ("crs", "srid", "epsg code", "location srs"),
    "center_lon": (),
    "center_lat": (),
    **dict.fromkeys(_SHAPES, ()),
}
PLACES = (
    ("longitude", "latitude"),
    ("x", "y"),
    *((column,) for column in _SHAPES),
    ("center_lon", "center_lat"),
)
"""The sets of columns that can give a row's place. The first that a table has is used."""
_COORDINATES = ("x", "y", "longitude", "latitude", "epsg")


def table_features(rows: Sequence[Row], crs: str | None) -> tuple[CRS, Array, dict[str, Array]]:
    """Read rows as features: the CRS, a geometry or None for each, and the other columns."""
    name = rows[0].table
    columns = list(rows[0].cells)
    place = next(place for place in PLACES if set(place) <= set(columns))
    stated = {
        _crs_name(text) for text in {row["epsg"] for row in rows} if text.casefold() not in BLANKS
    }
    if len(place) == 2:
        shapes = _points(rows, place)
    else:
        shapes, prefixes = _shapes(rows, place[0])
        stated |= prefixes
    in_degrees = len(place) == 2 and place != ("x", "y")
    beyond = (abs(shapely.bounds(shapes)) > (360, 90, 360, 90)).any(axis=1)
    if len(stated) > 1:
        raise LandweaveError(f"“{name}” has several coordinate systems: use one for all rows.")
    table_crs = parse_crs(crs or next(iter(stated), "EPSG:4326"))
    if in_degrees and not table_crs.is_geographic:
        table_crs = CRS.from_epsg(4326)
    if beyond.any() and not (in_degrees or crs or stated):
        raise LandweaveError(
            f"“{name}” does not say in which coordinate system its places are: add a column "
            "“epsg” with its code, such as 32633, or give longitude and latitude."
        )
    if beyond.any() and table_crs.is_geographic:
        raise rows[int(beyond.argmax())].error(
            "has a longitude or latitude beyond the earth: give degrees"
        )
    others = [key for key in columns if key not in (*_COORDINATES, *place)]
    return table_crs, shapes, {key: _typed([row[key] for row in rows]) for key in others}


def _points(rows: Sequence[Row], pair: Sequence[str]) -> Array:
    xy = np.array([[_coordinate(row, key) for key in pair] for row in rows])
    known = np.isfinite(xy).all(axis=1)
    points = np.full(len(rows), None)
    points[known] = shapely.points(xy[known])
    return points


def _shapes(rows: Sequence[Row], column: str) -> tuple[Array, set[str]]:
    """Parse WKT or GeoJSON, and the coordinate systems that PostGIS puts before WKT."""
    shapes, stated = np.full(len(rows), None), set()
    for at, row in enumerate(rows):
        text = row[column]
        if text.casefold() in BLANKS:
            continue
        if prefix := re.match(r"(?i)SRID=(\d+);", text):
            stated.add(f"EPSG:{prefix[1]}")
            text = text[prefix.end() :]
        try:
            shapes[at] = shapely.from_geojson(text) if text[:1] == "{" else shapely.from_wkt(text)
        except (shapely.errors.GEOSException, NotImplementedError):
            raise row.error(
                f"has “{text[:40]}” as its {column}: write a whole shape as WKT, such as "
                "POINT (14.5 46.1)"
            ) from None
    shapes[shapely.is_empty(shapes)] = None
    return shapely.force_2d(shapes), stated


def _crs_name(text: str) -> str:
    """Tidy the name of a CRS, whose code a spreadsheet may show as 32633.0 or 32,633."""
    code = re.fullmatch(r"(?i)(?:epsg)?:? ?(\d+(?:[ ,.]\d{3})?)(?:[.,]00?)?", text)
    return f"EPSG:{re.sub('[ ,.]', '', code[1])}" if code else text


def _coordinate(row: Row, column: str) -> float:
    if row[column].casefold() in BLANKS:
        return np.nan
    return row.decimal(column, "°", r"[1-9]\d\d,\d{3}" if column in ("x", "y") else None)


def _typed(texts: list[str]) -> Array:
    """Whole numbers as such, also where a spreadsheet wrote 3,0. But 0201 stays text."""
    numbers = {text: whole_number(text) for text in set(texts)}
    if None not in numbers.values():
        return np.array([numbers[text] for text in texts], np.int64)
    plain = {text: re.sub(r"^(-?\d+)[.,]00?$", r"\1", text) for text in numbers}
    return np.array([plain[text] for text in texts], object)
