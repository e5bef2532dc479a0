"""The rows of a LEGEND, from a table, a QGIS style or colour map, or an earlier map."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

import rasterio
from rasterio.errors import RasterioError

from ..catalogue import Layer
from ..catalogue.values import exists, is_table
from ..errors import LandweaveError
from ..tables.reading import Row, read_table
from ..tables.sheets import MAX_BYTES, read_text
from .legend import Legend, class_name, name_key, tidy, whole_number
from .stored import stored_legend
from .styles import Entry, Style, parse_colour_map, parse_style, style_of

# Several columns may hold a code, or a name. The first of them that a table has is used.
_CODES = {
    "code": ("value", "map code", "pixel value"),
    "class value": (),
    "class id": (),
    "grid code": (),
    "id": (),
}
_NAMES = {"name": ("class name", "label"), "label3": (), "land cover": (), "description": ()}
_COLUMNS = {
    **_CODES,
    **_NAMES,
    "class": ("class code", "new code"),
    "alias": ("product name",),
    "colour": ("color",),
    "rgb": (),
    "hex": (),
    "red": ("r",),
    "green": ("g",),
    "blue": ("b",),
    "level1": ("group", "parent", "level i"),
}
_LAYERS = (".gpkg", ".shp", ".geojson")


def legend_rows(file: Layer, *, codes_needed: bool = True) -> list[Row]:
    """Read rows with a code, and any of name, class, colour, level1 and alias (a spelling)."""
    if not exists(file.path):
        raise LandweaveError(f"“{file.name}” was not found: check its path.")
    path = Path(file.path)
    suffix = path.suffix.lower()
    is_small = path.is_file() and path.stat().st_size <= MAX_BYTES
    style = None
    if suffix in (".txt", ".clr") and is_small:
        style = parse_colour_map(read_text(file))
    if not style and (is_table(file.path) or suffix in (".dbf", "")):
        return _table_rows(file, codes_needed=codes_needed)
    if suffix == ".qml":
        style = parse_style(path.read_bytes()) if is_small else None
    elif suffix in _LAYERS:
        style = _layer_classes(file)
    elif not style:
        style = _map_classes(file)
    if not (style and style.entries):
        raise LandweaveError(
            f"“{file.name}” lists no classes: give a table with the columns code and name, a style "
            "of categories or unique values, or a map whose classes have names."
        )
    return style_rows(style, file.name)


def style_rows(style: Style, name: str) -> list[Row]:
    """Make a row of each entry. Values that are text are numbered in the style's order."""
    entries = list({name_key(entry.value): entry for entry in style.entries}.values())
    are_codes = all(whole_number(entry.value) is not None for entry in entries)
    rows = []
    for number, (value, label, colour) in enumerate(entries, 1):
        code = whole_number(value) if are_codes else number
        cells = {
            "code": str(code),
            "name": class_name(code or 0, label) if are_codes else tidy(label) or value,
            "alias": "" if are_codes else value,
            "colour": colour or "",
        }
        rows.append(Row(name, number, cells))
    return rows


def _table_rows(file: Layer, *, codes_needed: bool) -> list[Row]:
    required = [[key] for key in ("code", "class value", "class id", "grid code")]
    required += [["id", "name"], ["id", "class"], ["class", "name"]]
    rows = read_table(file, _COLUMNS, *required, *([] if codes_needed else [["name"], ["class"]]))
    columns = rows[0].cells
    code = next((key for key in _CODES if key in columns), None)
    if (
        not code
        and "class" in columns
        and (codes_needed or whole_number(columns["class"]) is not None)
    ):
        code = "class"
    name = next((key for key in _NAMES if key in columns), "name")
    listed = []
    for number, row in enumerate(rows, 1):
        parts = ",".join(row[part] for part in ("red", "green", "blue"))
        other = row["hex"] or row["rgb"] or (parts if re.search(r"\d", parts) else "")
        cells = {
            "code": row[code] if code else str(number),
            "name": row[name] if name == "name" or not row["class"] else "",
            "class": "" if code == "class" else row["class"],
            "colour": row["colour"] or other,
        }
        listed.append(replace(row, cells=row.cells | cells))
    return listed


def _map_classes(file: Layer) -> Style | None:
    try:
        with rasterio.open(file.path) as dataset:
            stored = stored_legend(dataset, 1)
    except (RasterioError, IndexError):
        return None
    legend = stored.legend
    if not stored.is_ours:  # a colour table has an entry for every value
        legend = Legend(tuple(c for c in legend if c.is_named))
    legend = legend.in_style((style_of(file) or Style(())).legend())
    return Style(tuple(Entry(str(code), name, colour) for code, name, colour in legend))


def _layer_classes(file: Layer) -> Style | None:
    """Read the classes of one of our polygon maps, or else of a layer's style."""
    import pyogrio
    from pyogrio.errors import DataLayerError, DataSourceError

    wanted = ["class", "class_name", "colour"]
    try:
        layer = file.options.get("layername", 0)
        meta, _, _, columns = pyogrio.raw.read(
            file.path, layer, columns=wanted, read_geometry=False
        )
    except (DataSourceError, DataLayerError, ValueError):
        return _map_classes(file)
    if list(meta["fields"]) != wanted:
        return style_of(file)
    found = (
        Entry(str(code), name, colour) for code, name, colour in zip(*columns, strict=True) if name
    )
    return Style(tuple(dict.fromkeys(found)))
