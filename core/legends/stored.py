"""Class names and colours in and beside a raster file."""

import json
from pathlib import Path
from xml.etree import ElementTree  # nosec B405

import rasterio.shutil
from rasterio.io import DatasetReader, DatasetWriter, MemoryFile

from .colours import rgb
from .legend import Legend

TAG = "LANDWEAVE_LEGEND"

# Name, type and usage of each column of GDAL's raster attribute table.
_COLUMNS = (("Value", 0, 5), ("Class", 2, 2), ("Red", 0, 6), ("Green", 0, 7), ("Blue", 0, 8))


def legend_tags(legend: Legend) -> dict[str, str]:
    return {TAG: json.dumps(legend.to_json())}


def tagged_legend(dataset: DatasetReader) -> Legend | None:
    """The legend that one of our own maps or probability rasters carries."""
    try:
        return Legend.from_json(json.loads(dataset.tags()[TAG]))
    except (KeyError, ValueError, TypeError):
        return None


def stored_legend(dataset: DatasetReader, band: int) -> Legend:
    """Our tag; else another program's attribute table or category names, and colour table."""
    if legend := tagged_legend(dataset):
        return legend
    # rasterio has no call for either, but GDAL copies both into a virtual raster's XML.
    with MemoryFile(ext=".vrt") as copy:
        rasterio.shutil.copy(dataset, copy.name, driver="VRT")
        root = ElementTree.fromstring(copy.read())  # noqa: S314  # nosec B314
    described = root.findall("VRTRasterBand")[band - 1]
    names = {code: name.text for code, name in enumerate(described.iter("Category")) if name.text}
    colours = {
        code: "#" + bytes(int(entry.get(f"c{part}", 0)) for part in (1, 2, 3)).hex()
        for code, entry in enumerate(described.iter("Entry"))
    }
    columns = [
        (column.findtext("Name", "").lower(), column.findtext("Type"), column.findtext("Usage"))
        for column in described.iter("FieldDefn")
    ]
    value = [i for i, (name, _, use) in enumerate(columns) if use == "5" or name == "value"]
    label = sorted((use != "2", i) for i, (_, kind, use) in enumerate(columns) if kind == "2")
    for index, row in enumerate(described.iter("Row") if label else []):
        if name := row[label[0][1]].text:
            names[int(float(row[value[0]].text or 0)) if value else index] = name
    return Legend.named({code: str(code) for code in colours} | names, colours)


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
