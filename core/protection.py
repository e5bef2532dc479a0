"""What no output may replace: work that no run can make again."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from .catalogue.classes import INTERPRETED, NOTE, REFERENCE, TARGET, ZONES_FIELD, ZONES_LAYER
from .errors import LandweaveError
from .text import plural

_LAYER_FILES = (".gpkg", ".shp", ".geojson", ".json", ".csv", ".xlsx")
_PACKAGE_TABLES = ("gpkg_", "rtree_", "sqlite_", "layer_styles")
_PLACES = {"design", "stratum", "x", "longitude", "lon", "wkt"}
_SAMPLE_FIELDS = {
    *("id", "reference", "ref_name", "map", "classes", "design", "stratum", "total_ha"),
    *("strat_name", "strat_ha", "strat_px", "strat_n", "zone", TARGET, ZONES_LAYER, ZONES_FIELD),
}


def refuse_users_work(name: str, target: Path, draft: Path | None = None) -> None:
    """Refuse the output `name` if its file holds labels, checked photos, other layers or a project.

    Polygons with classes carry their input's fields. Their labels are judged once there is a
    `draft`, and are safe if it has them too.
    """
    if target.suffix.lower() not in _LAYER_FILES or not target.is_file():
        return
    if target.suffix.lower() == ".gpkg" and (others := _other_contents(target)):
        raise LandweaveError(
            f"{name} would replace “{target.name}” with {others}: choose a new file."
        )
    fields = _fields(target)
    if {"file", "checked"} <= fields.keys() and (checked := _filled(target, [fields["checked"]])):
        raise LandweaveError(
            f"{name} would replace “{target.name}”, in which you have checked "
            f"{plural(len(checked), 'photo')}: choose another name."
        )
    labelled = _label_fields(fields)
    copies_fields = any(field.startswith("share_") for field in fields)
    if not labelled or (copies_fields and draft is None):
        return
    labels = _filled(target, labelled)
    if labels and not (copies_fields and draft and labels == _filled(draft, labelled)):
        raise LandweaveError(
            f"{name} would replace “{target.name}”, which holds a sample with labels: choose a "
            "new file."
        )


def _other_contents(package: Path) -> str:
    """Name what a GeoPackage holds besides the one layer that an output would write."""
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(package)) as database:
        rows = database.execute("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
        tables = [table for (table,) in rows if not table.startswith(_PACKAGE_TABLES)]
        if "qgis_projects" in tables:
            return "the QGIS project in it"
        if others := [table for table in tables if table != package.stem]:
            return f"its layers {', '.join(others[:5])}"
        if database.execute(
            "SELECT 1 FROM gpkg_contents WHERE data_type LIKE '%tiles' OR "
            "data_type LIKE '%coverage'"
        ).fetchone():
            return "the raster in it"
    return ""


def _fields(path: Path) -> dict[str, str]:
    """Give a layer's field names by their lower case. What is no layer has none."""
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    try:
        info = pyogrio.read_info(path, layer=0)
    except (DataSourceError, DataLayerError, UnicodeError):
        return {}
    fields = {field.casefold(): field for field in info["fields"]}
    return fields if info["geometry_type"] or _PLACES & fields.keys() else {}


def _label_fields(fields: dict[str, str]) -> list[str]:
    """Give the interpreters' fields, and in a drawn sample also any field that the user added."""
    drawn = {"design", "stratum"} <= fields.keys()
    interpreted = {*INTERPRETED} if REFERENCE in fields else {*INTERPRETED} - {NOTE}
    return [
        field
        for key, field in fields.items()
        if key in interpreted or (drawn and key not in _SAMPLE_FIELDS)
    ]


def _filled(path: Path, fields: list[str]) -> list[str]:
    """Give the values of these fields that are not empty."""
    import pyogrio

    # Only whether there is text matters, and in Latin-1 any bytes are text.
    encoding = "ISO-8859-1" if path.suffix.lower() in (".shp", ".csv") else None
    columns = pyogrio.raw.read(path, 0, encoding, fields, read_geometry=False)[3]
    values = (value for column in columns for value in column.tolist())
    return [text for v in values if v is not None and v == v and (text := str(v).strip())]
