"""Parameters that say what the classes are."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from .model import Kind, Parameter

REFERENCE, REFERENCE_NAME, CLASSES = "reference", "ref_name", "classes"
"""Fields of a drawn sample: the label's code, its name, and the classes of the map drawn on."""
UNSURE, NOTE, LABELLER = "unsure", "note", "labeller"
"""What the interpreter adds to a label. UNSURE is 1 or empty, and the label is the best guess."""
SECOND = "2"
"""Ends the names of a second interpreter's fields, as in reference2."""
INTERPRETED = tuple(
    field + ending
    for ending in ("", SECOND)
    for field in (REFERENCE, REFERENCE_NAME, UNSURE, NOTE, LABELLER)
)
"""The fields that hold people's work, which no run can make again."""
TARGET, ZONES_LAYER, ZONES_FIELD = "target_se", "zones", "zone_field"
"""What a sample was drawn for: the standard error, and the name and field of its zones."""

PRODUCTS = {
    "ESA WorldCover": "worldcover",
    "Dynamic World": "dynamic-world",
    "Esri": "esri",
    "CORINE": "corine",
    "CORINE grid codes": "corine-grid",
    "CCI-LC": "cci",
    "GLC_FCS30": "glc-fcs30",
    "GLC2000": "glc2000",
    "CLCD": "clcd",
    "CNLUCC": "cnlucc",
    "MODIS IGBP": "modis-igbp",
    "MCD12Q1": "mcd12q1",
    "MCD12C1": "mcd12c1",
    "NLCD": "nlcd",
    "LUCAS": "lucas",
}
"""The built-in legends, and their files in `core/legends/products`."""
AUTOMATIC = "Automatic"
"""Among the legends of several maps, the entry for one that is to be recognised."""
LEGEND_FILES = ("csv", "xlsx", "ods", "xls", "dbf", "qml", "txt", "clr", "tif", "gpkg")
CLASS_FIELD = Parameter(
    "CLASS_FIELD",
    Kind.FIELD,
    "Class field",
    "Whole numbers, which the map keeps as its codes, or class names.",
    required=True,
    parent="SAMPLES",
    fields_of=("SAMPLES",),  # QGIS's own list is empty for files that only the engine reads
)
LEGEND = Parameter(
    "LEGEND",
    Kind.FILE,
    "Legend of the map",
    f"Built in are {', '.join(PRODUCTS)}. A table has the columns code and name, and optionally "
    "class (the code that it stands for) and colour. Codes of one name or class are merged. "
    "A QGIS style, a colour map or another map serves too.",
    extensions=LEGEND_FILES,
    offered=tuple(PRODUCTS),
)
CLASS_LIST = Parameter(
    "LEGEND",
    Kind.FILE,
    "Class list",
    "The codes, names and colours of your classes: a table, a QGIS style or colour map, an earlier "
    "map, or a name such as CORINE. If empty, they come from the samples' style.",
    extensions=LEGEND_FILES,
    offered=tuple(PRODUCTS),
)


def name_field_of(field: str, fields: Iterable[str]) -> str | None:
    """The field whose name says that it holds the names for a field of class codes."""
    key = _key(field)
    stem = re.sub("(id|code|value|num|nr|no)$", "", key) or "class"
    usual = [key + "name", stem + "name", stem + "label", stem + "info", stem]
    if key == REFERENCE:
        usual = [_key(REFERENCE_NAME), *usual]
    by_key = {_key(other): other for other in fields if _key(other) != key}
    return next((by_key[name] for name in usual if name in by_key), None)


def format_classes(names: Mapping[int, str]) -> str:
    """The text of the field CLASSES, such as "1=Forest; 2=Water"."""
    return "; ".join(f"{code}={name}" for code, name in sorted(names.items()))


def parse_classes(text: str) -> dict[int, str]:
    """The names by code in the field CLASSES. A shapefile may have cut the last one short."""
    entries = re.findall(r"(?:^|; )(-?\d+)=(.+?)(?=; -?\d+=|$)", text)
    if 250 < len(text.encode()) < 255:
        entries = entries[:-1]
    return {int(code): name for code, name in entries}


def _key(field: str) -> str:
    return re.sub(r"[\W_]", "", field.casefold())
