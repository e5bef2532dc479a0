"""Class names and colours in and beside a raster file."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree  # nosec B405

import rasterio.shutil
from rasterio.io import DatasetReader, DatasetWriter, MemoryFile

from .colours import parse_colour, rgb
from .legend import Legend, class_name, whole_number

TAG = "LANDWEAVE_LEGEND"

# Name, type and usage of each column of GDAL's raster attribute table.
_COLUMNS = (("Value", 0, 5), ("Class", 2, 2), ("Red", 0, 6), ("Green", 0, 7), ("Blue", 0, 8))
# The usage that declares a column's role, and the headings that other programs give it.
_ROLES = {
    "code": ("5", "^value$"),
    "name": ("2", "class|name|label|cover|categ|legend"),
    "red": ("6", "^r(ed)?$"),
    "green": ("7", "^g(reen)?$"),
    "blue": ("8", "^b(lue)?$"),
    "alpha": ("9", "^(alpha|opacity)$"),
}


@dataclass(frozen=True)
class Stored:
    """What a raster's own file says about its classes."""

    legend: Legend
    is_ours: bool = False
    hidden: frozenset[int] = frozenset()
    """The codes that its attribute table makes transparent."""
    is_garbled: bool = False
    """Whether some names are not UTF-8, and so were left out."""


def legend_tags(legend: Legend) -> dict[str, str]:
    return {TAG: json.dumps(legend.to_json())}


def tagged_legend(dataset: DatasetReader) -> Legend | None:
    """Read the legend that one of our own maps or probability rasters carries."""
    try:
        return Legend.from_json(json.loads(dataset.get_tag_item(TAG)))
    except (KeyError, ValueError, TypeError):
        return None


def stored_legend(dataset: DatasetReader, band: int) -> Stored:
    """Read our tag; else another program's attribute table or category names, and colours."""
    if legend := tagged_legend(dataset):
        return Stored(legend, is_ours=True)
    # rasterio has no call for either, but GDAL copies both into a virtual raster's XML.
    with MemoryFile(ext=".vrt") as copy:
        rasterio.shutil.copy(dataset, copy.name, driver="VRT")
        xml = copy.read().decode(errors="replace")
    described = ElementTree.fromstring(xml).findall("VRTRasterBand")[band - 1]  # noqa: S314  # nosec B314
    names = {code: name.text for code, name in enumerate(described.iter("Category")) if name.text}
    colours = {
        code: "#" + bytes(int(entry.get(f"c{part}", 0)) for part in (1, 2, 3)).hex()
        for code, entry in enumerate(described.iter("Entry"))
    }
    hidden = set()
    for code, row in _attribute_rows(described).items():
        if row.get("name"):
            names[code] = row["name"]
        if colour := parse_colour(",".join(row.get(part, "") for part in ("red", "green", "blue"))):
            colours[code] = colour
        if row.get("alpha") == "0":
            hidden.add(code)
    legible = {code: class_name(code, name) for code, name in names.items() if "\ufffd" not in name}
    legend = Legend.named({code: str(code) for code in [*colours, *names]} | legible, colours)
    return Stored(legend, hidden=frozenset(hidden), is_garbled=len(legible) < len(names))


def _attribute_rows(band: ElementTree.Element) -> dict[int, dict[str, str]]:
    """Read the name and the colour's parts that the attribute table gives each code."""
    columns = list(band.iter("FieldDefn"))
    rows = [[cell.text or "" for cell in row] for row in band.iter("Row")]
    column_of = {}
    for role, (usage, pattern) in _ROLES.items():
        usable = [
            at
            for at, column in enumerate(columns)
            if role != "name" or (column.findtext("Type") == "2" and _has_words(rows, at))
        ]
        declared = [at for at in usable if columns[at].findtext("Usage") == usage]
        called = [
            at for at in usable if re.search(pattern, columns[at].findtext("Name", "").lower())
        ]
        # GDAL declares the first text column of an ArcGIS table the name, whatever it holds.
        ranked = [*(at for at in declared if at in called), *called, *declared]
        if ranked := ranked + (usable if role == "name" else []):
            column_of[role] = ranked[0]
    table = band.find("GDALRasterAttributeTable")
    first = 0 if table is None else int(float(table.get("Row0Min", 0)))
    coded = {}
    for index, row in enumerate(rows, first):
        cells = {role: row[at] for role, at in column_of.items()}
        if (code := whole_number(cells.get("code", str(index)))) is not None:
            coded[code] = cells
    return coded


def _has_words(rows: list[list[str]], column: int) -> bool:
    return any(re.search(r"[^\d\s.]", row[column]) for row in rows)


def store_legend(dataset: DatasetWriter, legend: Legend) -> None:
    """Write a tag, a colour table, and the attribute table from which QGIS takes its labels."""
    dataset.update_tags(**legend_tags(legend))
    if legend.dtype != "int32":
        dataset.write_colormap(1, {c.code: (*rgb(c.colour), 255) for c in legend})
    root = ElementTree.Element("PAMDataset")
    band = ElementTree.SubElement(root, "PAMRasterBand", band="1")
    table = ElementTree.SubElement(band, "GDALRasterAttributeTable", tableType="thematic")
    for index, column in enumerate(_COLUMNS):
        definition = ElementTree.SubElement(table, "FieldDefn", index=str(index))
        for tag, value in zip(("Name", "Type", "Usage"), column, strict=True):
            ElementTree.SubElement(definition, tag).text = str(value)
    for index, (code, name, colour) in enumerate(legend):
        row = ElementTree.SubElement(table, "Row", index=str(index))
        for value in (code, name, *rgb(colour)):
            ElementTree.SubElement(row, "F").text = str(value)
    ElementTree.ElementTree(root).write(Path(f"{dataset.name}.aux.xml"), encoding="utf-8")
