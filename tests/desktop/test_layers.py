"""Layers in the forms in which QGIS holds them."""

import json
from pathlib import Path

import numpy as np
import pytest
from driving import NORTH, TRUTH, WEST, Task, raster, read, samples
from osgeo import gdal
from qgis import processing
from qgis.core import (
    NULL,
    QgsFeature,
    QgsField,
    QgsGeometry,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QMetaType, QTime


def test_one_layer_of_a_geopackage_serves_for_samples_and_one_for_the_map():
    project, path = QgsProject.instance(), str(Path("all of it.gpkg").absolute())
    for name, values in (("wrong", TRUTH * 0 + 1), ("right", TRUTH)):
        options = [f"RASTER_TABLE={name}", "APPEND_SUBDATASET=YES"]
        gdal.Translate(path, raster(name, values).source(), creationOptions=options).Close()
    for name, codes in (("others", "321"), ("ours", "123")):
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.layerName = name
        options.actionOnExistingFile = QgsVectorFileWriter.CreateOrOverwriteLayer
        options.attributes = [1]
        QgsVectorFileWriter.writeAsVectorFormatV3(
            samples(codes), path, project.transformContext(), options
        )
    inputs = {
        "MAP": project.addMapLayer(QgsRasterLayer(f"GPKG:{path}:right", "map")),
        "SAMPLES": project.addMapLayer(QgsVectorLayer(f"{path}|layername=ours", "ours")),
        "CLASS_FIELD": "cover",
    }
    assert Task("assess", inputs).results()["OVERALL_ACCURACY"] == 1


def test_a_netcdf_subdataset_is_read():
    path = str(Path("two.nc").absolute())
    sources = [raster(name, TRUTH * n).source() for n, name in enumerate("ab", 1)]
    gdal.Translate(path, gdal.BuildVRT("", sources, separate=True)).Close()
    layer = QgsProject.instance().addMapLayer(QgsRasterLayer(f'NETCDF:"{path}":Band2', "dem"))
    written = Task("terrain", {"DEM": layer, "OUTPUT": "TEMPORARY_OUTPUT"}).results()["OUTPUT"]
    assert np.array_equal(read(written)[0], TRUTH * 2)


def test_times_lists_and_maps_in_fields_are_kept_as_text():
    fields = "field=opens:time&field=uses:stringlist&field=tags:map"
    zones = QgsVectorLayer(f"Polygon?crs=EPSG:32633&{fields}", "zones", "memory")
    for values in ([QTime(8, 30), ["café", "flat"], {"floors": 2}], [None] * 3):
        feature = QgsFeature(zones.fields())
        feature.setGeometry(QgsGeometry.fromRect(QgsRectangle(WEST, NORTH - 50, WEST + 50, NORTH)))
        feature.setAttributes(values)
        assert zones.dataProvider().addFeature(feature)
    inputs = {"MAP": raster("map", TRUTH), "ZONES": QgsProject.instance().addMapLayer(zones)}
    Task("vote", inputs | {"OUTPUT": str(Path("o.gpkg").absolute())}).results()
    full, empty = QgsVectorLayer("o.gpkg").getFeatures()
    assert full["opens"] == "08:30:00"
    assert (json.loads(full["uses"]), json.loads(full["tags"])) == (["café", "flat"], {"floors": 2})
    assert [empty[name] for name in ("opens", "uses", "tags")] == [NULL] * 3


def test_a_geopackage_is_copied_only_if_the_project_shows_other_than_it_holds(monkeypatch):
    path, project, copies = str(Path("s.gpkg").absolute()), QgsProject.instance(), []
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.attributes = [1]
    QgsVectorFileWriter.writeAsVectorFormatV3(
        samples("123"), path, project.transformContext(), options
    )
    from landweave.algorithms.layers import Layers  # as it is now: another test reloads the plugin

    layer, copy = project.addMapLayer(QgsVectorLayer(path, "field")), Layers._copy
    monkeypatch.setattr(Layers, "_copy", lambda *given: copies.append(1) or copy(*given))
    inputs = {"MAP": raster("map", TRUTH), "SAMPLES": layer, "ASSESSMENT": "TEMPORARY_OUTPUT"}

    def accuracy(field, **more):
        return Task("assess", inputs | {"CLASS_FIELD": field} | more).results()["OVERALL_ACCURACY"]

    layer.startEditing()
    layer.changeAttributeValue(1, 1, "2")
    assert (accuracy("cover"), len(copies)) == (35 / 36, 1)
    layer.commitChanges()
    assert (accuracy("cover"), accuracy("fid"), len(copies)) == (35 / 36, 1 / 36, 1)
    first = QgsProcessingFeatureSourceDefinition(layer.id(), featureLimit=2)
    assert accuracy("cover", SAMPLES=first) == 1 / 2
    layer.addExpressionField("1", QgsField("virtual", QMetaType.Type.Int))
    assert accuracy("virtual") == 12 / 36


def test_terrain_loads_as_its_slope():
    inputs = {"DEM": raster("dem", TRUTH * 10), "OUTPUT": "TEMPORARY_OUTPUT"}
    processing.runAndLoadResults("landweave:terrain", inputs)
    (renderer,) = (
        layer.renderer() for layer in QgsProject.instance().mapLayersByName("dem - Terrain")
    )
    assert renderer.usesBands() == [2]
    assert renderer.contrastEnhancement().maximumValue() == pytest.approx(26.565, abs=0.01)
