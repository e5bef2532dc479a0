"""The engine reads the styles that QGIS itself saves, as the desktop shows them."""

import json
from pathlib import Path

import pytest
from driving import NORTH, TRUTH, WEST, job, raster, samples
from osgeo import gdal
from qgis import processing
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsPalettedRasterRenderer,
    QgsProject,
    QgsRendererCategory,
    QgsRuleBasedRenderer,
    QgsSymbol,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

CLASSES = [(1, "Gozd", "#006400"), (2, "Naselje", "#aa0000"), (3, "Voda", "#0000ff")]


def legend(path):
    with gdal.Open(path) as file:
        listed = json.loads(file.GetMetadataItem("LANDWEAVE_LEGEND"))
    return [(one["code"], one["name"], one["colour"]) for one in listed]


def categorised(layer):
    categories = []
    for code, name, colour in CLASSES:
        symbol = QgsSymbol.defaultSymbol(layer.geometryType())
        symbol.setColor(QColor(colour))
        categories.append(QgsRendererCategory(str(code), symbol, name))
    return QgsCategorizedSymbolRenderer("cover", categories)


@pytest.mark.parametrize("form", ["in the project", "as rules", "as a .qml", "in the GeoPackage"])
def test_a_training_layers_style_gives_the_maps_classes(form):
    project, path = QgsProject.instance(), str(Path("field.gpkg").absolute())
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.attributes = [1]
    QgsVectorFileWriter.writeAsVectorFormatV3(
        samples("123"), path, project.transformContext(), options
    )
    layer = QgsVectorLayer(path, "styled")
    layer.setRenderer(categorised(layer))
    if form == "as rules":
        layer.setRenderer(QgsRuleBasedRenderer.convertFromRenderer(layer.renderer(), layer))
    elif form == "as a .qml":
        layer.saveNamedStyle(path.replace(".gpkg", ".qml"))
    elif form == "in the GeoPackage":
        layer.saveStyleToDatabase("ours", "", True, "")
    given = project.addMapLayer(layer) if form in ("in the project", "as rules") else path
    made = processing.run("landweave:mapregion", job(SAMPLES=given, OUTPUT="TEMPORARY_OUTPUT"))
    assert legend(made["OUTPUT"]) == CLASSES


@pytest.mark.parametrize("ending", ["qml", "clr"])
def test_a_rasters_style_or_colour_map_serves_as_a_legend(ending):
    styled, path = raster("styled", TRUTH), Path(f"legend.{ending}").absolute()
    classes = [QgsPalettedRasterRenderer.Class(c, QColor(shade), n) for c, n, shade in CLASSES]
    styled.setRenderer(QgsPalettedRasterRenderer(styled.dataProvider(), 1, classes))
    if ending == "qml":
        styled.saveNamedStyle(str(path))
    else:
        path.write_text(QgsPalettedRasterRenderer.classDataToString(classes))
    inputs = {"MAP": raster("bare", TRUTH), "LEGEND": str(path), "OUTPUT": "TEMPORARY_OUTPUT"}
    assert legend(processing.run("landweave:harmonise", inputs)["OUTPUT"]) == CLASSES


@pytest.mark.parametrize("provider", ["ogr", "delimitedtext"])
def test_a_table_is_read_in_the_encoding_that_qgis_reads_it_in(provider):
    path = Path("field.csv").absolute()
    path.write_text(f"x;y;epsg;cover\n{WEST + 5};{NORTH - 5};32633;Forêt\n", "cp1252")
    if provider == "ogr":
        table = QgsVectorLayer(str(path), "field", provider)
        table.setProviderEncoding("windows-1252")
    else:
        query = "?delimiter=;&geomType=none&encoding=windows-1252"
        table = QgsVectorLayer(path.as_uri() + query, "field", provider)
    Path("legend.csv").write_text("code,name\n1,Forêt\n", "utf-8")
    inputs = {
        "MAP": raster("map", TRUTH * 0 + 1),
        "LEGEND": str(Path("legend.csv").absolute()),
        "SAMPLES": QgsProject.instance().addMapLayer(table),
        "CLASS_FIELD": "cover",
    }
    assert processing.run("landweave:assess", inputs)["OVERALL_ACCURACY"] == 1
