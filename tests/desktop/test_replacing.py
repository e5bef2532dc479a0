"""Work that goes round: a loaded map is made again, reviewed and measured."""

import csv
from pathlib import Path

import numpy as np
import pytest
from driving import NORTH, QUICK, TRUTH, WEST, Task, point, raster, read, samples, wait_for
from qgis import processing
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsCoordinateReferenceSystem,
    QgsMarkerSymbol,
    QgsProject,
    QgsRasterLayer,
    QgsRendererCategory,
    QgsVectorLayer,
)
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QInputDialog


def here(name):
    return str(Path(name).absolute())


def loaded(name):
    kind = QgsRasterLayer if name.endswith(".tif") else QgsVectorLayer
    return QgsProject.instance().addMapLayer(kind(here(name), Path(name).stem))


def shown(layer):
    return {int(c.value): c.label for c in layer.renderer().classes()}


def visible(layer):
    return QgsProject.instance().layerTreeRoot().findLayer(layer).isVisible()


def hectares(mapped):
    Task("areas", {"MAP": mapped, "OUTPUT": here("areas.csv")}).results()
    with Path("areas.csv").open(encoding="utf-8-sig") as file:
        return {row["class_name"]: float(row["area_ha"]) for row in csv.DictReader(file)}


@pytest.fixture
def dock(plugin):
    QgsProject.instance().setCrs(QgsCoordinateReferenceSystem("EPSG:32633"))
    plugin.desktop.docks.review.reveal()
    yield plugin.desktop.docks.review
    plugin.desktop.docks.review.close()


def keys(dock, *names):
    for name in names:
        QTest.keyClicks(dock.classes, str([c.name for c in dock.classes.choices].index(name) + 1))


def labels(layer):
    return [(f["reference"], f["ref_name"]) for f in layer.getFeatures() if f["reference"]]


def test_map_add_a_class_map_again_review_and_measure(dock, monkeypatch):
    truth = TRUTH.copy()
    truth[40:, :20] = 4
    names = {1: "Forest", 2: "Town", 3: "Water", 4: "Bare"}
    training = samples()
    bare = [f.id() for f in training.getFeatures() if f.geometry().asPoint().y() < NORTH - 400]
    training.dataProvider().deleteFeatures(
        [i for i in bare if training.getFeature(i)["cover"] == "Forest"]
    )
    inputs = {"IMAGES": [raster("image", truth * 100)], "SAMPLES": training, "CLASS_FIELD": "cover"}
    inputs |= {**QUICK, "OUTPUT": here("map.tif"), "POLYGONS": here("patches.gpkg")}
    Task("mapregion", inputs).results()
    mapped, patches = loaded("map.tif"), loaded("patches.gpkg")
    mapped.setOpacity(0.7)
    mapped.saveNamedStyle(here("map.qml"))
    mapped.dataProvider().bandStatistics(1)  # QGIS now has a side file to write back
    assert shown(mapped) == {1: "Forest", 2: "Town", 3: "Water"}
    Task("sample", {"MAP": mapped, "SIZE": 30, "OUTPUT": here("check.gpkg")}).results()

    more = [point(training, row, col, "x", "Bare") for row in (42, 47, 52, 57) for col in (3, 15)]
    training.dataProvider().addFeatures(more)
    Task("mapregion", inputs).results()
    for layer in (mapped, QgsRasterLayer(here("map.tif"))):
        on_screen = shown(layer)
        at = layer.dataProvider().block(1, layer.extent(), 60, 60)
        assert [
            on_screen[int(at.value(*rc))] for rc in ((5, 5), (5, 30), (5, 50), (50, 5))
        ] == list(names.values())
    assert mapped.opacity() == pytest.approx(0.7)
    assert {c.label() for c in patches.renderer().categories()} == set(names.values())
    assert patches.featureCount() == 4
    right = {"Forest": 8, "Town": 12, "Water": 12, "Bare": 4}
    assert hectares(mapped) == pytest.approx(right, rel=0.002)

    check = loaded("check.gpkg")
    dock.layers.setLayer(check)
    dock.start()
    assert [visible(layer) for layer in (mapped, patches, inputs["IMAGES"][0])] == [
        False,
        False,
        True,
    ]
    monkeypatch.setattr(QInputDialog, "getText", lambda *_: ("Wetland", True))
    dock._add_class()
    places = [f.geometry().asPoint() for f in check.getFeatures()]
    seen = [names[truth[int(NORTH - p.y()) // 10, int(p.x() - WEST) // 10]] for p in places]
    keys(dock, "Wetland", *seen[1:])
    dock.close()
    assert visible(mapped)
    assert visible(patches)

    QgsProject.instance().removeMapLayer(check)  # as after a restart, without the project
    dock.layers.setLayer(check := loaded("check.gpkg"))
    dock.start()
    assert dock.status.text().startswith("1 of 30: Wetland")
    assert {c.name for c in dock.classes.choices} == {*names.values(), "Wetland"}
    assert [name for _, name in labels(check)] == ["Wetland", *seen[1:]]
    assert len(set(labels(check))) == len(dict(labels(check)))
    keys(dock, seen[0])
    assert Task("assess", {"MAP": mapped, "SAMPLES": check}).results()["OVERALL_ACCURACY"] == 1
    assert "labels" in Task("mapregion", inputs | {"POLYGONS": here("check.gpkg")}).error()


def test_a_replaced_layer_with_unsaved_edits_is_refused():
    inputs = {"MAP": raster("m", TRUTH), "SIZE": 9, "OUTPUT": here("s.shp")}
    Task("sample", inputs).results()
    layer = loaded("s.shp")
    layer.startEditing()
    layer.changeAttributeValue(1, 1, 2)
    assert "unsaved edits" in Task("sample", inputs).error()
    layer.rollBack()
    processing.run("landweave:sample", inputs | {"SIZE": 12})
    assert layer.featureCount() == 12


def test_a_sample_of_format_1_gets_names_and_undo_takes_both_back(dock):
    layer = QgsVectorLayer(
        "Point?crs=EPSG:32633&field=reference:int&field=stratum:int&field=strat_name:string",
        "s",
        "memory",
    )
    layer.dataProvider().addFeatures(
        [point(layer, n, n, None, n, name) for n, name in ((1, "Forest"), (2, "Town"))]
    )
    processing.run("native:savefeatures", {"INPUT": layer, "OUTPUT": here("s.shp")})
    dock.layers.setLayer(layer := loaded("s.shp"))
    dock.start()
    keys(dock, "Town", "Forest", "Town")
    assert labels(layer) == [(2, "Town"), (2, "Town")]
    dock.classes.undone.emit()
    assert labels(layer) == [(2, "Town"), (1, "Forest")]


@pytest.mark.parametrize("field", ["class", "class_name"])
def test_a_corrected_suspect_changes_code_and_name_and_no_map_shows(dock, field):
    names = {10: "Forest", 20: "Town", 30: "Water"}
    layer = QgsVectorLayer(
        "Point?crs=EPSG:32633&field=class:int&field=class_name:string", "t", "memory"
    )
    places = [(row, col) for row in range(3, 60, 10) for col in range(4, 60, 10)]
    codes = [30 if n == 6 else int(TRUTH[at]) * 10 for n, at in enumerate(places)]
    layer.dataProvider().addFeatures(
        [point(layer, *at, c, names[c]) for at, c in zip(places, codes, strict=True)]
    )
    QgsProject.instance().addMapLayer(layer)
    inputs = {"IMAGES": [raster("image", TRUTH * 100)], "SAMPLES": layer, "CLASS_FIELD": field}
    rows = dock.chooser.count()
    Task(
        "mapregion", inputs | QUICK | {"OUTPUT": here("map.tif"), "PROBABILITIES": here("p.tif")}
    ).results()
    wait_for(lambda: dock.chooser.count() > rows)
    maps = loaded("map.tif"), loaded("p.tif")
    dock.check_suspects()
    assert not any(map(visible, maps))
    keys(dock, "Forest")
    assert layer.getFeature(7).attributes() == [10, "Forest"]


def test_the_training_layers_style_gives_names_and_colours():
    layer = samples("123")
    styled = {1: ("Gozd", "#006400"), 2: ("Naselje", "#cc0000"), 3: ("Voda", "#0000cc")}
    categories = [
        QgsRendererCategory(str(code), QgsMarkerSymbol.createSimple({"color": colour}), name)
        for code, (name, colour) in styled.items()
    ]
    layer.setRenderer(QgsCategorizedSymbolRenderer("cover", categories))
    inputs = {"IMAGES": [raster("image", TRUTH * 100)], "SAMPLES": layer, "CLASS_FIELD": "cover"}
    Task("mapregion", inputs | QUICK | {"OUTPUT": here("map.tif")}).results()
    classes = loaded("map.tif").renderer().classes()
    assert {int(c.value): (c.label, c.color.name()) for c in classes} == styled


def test_a_memory_output_is_a_temporary_layer():
    inputs = {"MAP": raster("m", TRUTH), "SIZE": 9, "OUTPUT": "memory:"}
    assert processing.run("landweave:sample", inputs)["OUTPUT"].featureCount() == 9
    processing.runAndLoadResults("landweave:sample", dict(inputs))
    layers = QgsProject.instance().mapLayers().values()
    assert [one.featureCount() for one in layers if isinstance(one, QgsVectorLayer)] == [9]
    heights = processing.run("landweave:terrain", {"DEM": "m", "OUTPUT": "memory:"})["OUTPUT"]
    assert np.array_equal(read(heights)[0], TRUTH)
    assert not list(Path().glob("memory*"))


def test_a_raster_is_read_with_its_open_options():
    path = raster("dem", TRUTH).source()
    Path("dem.tfw").write_text(f"10\n0\n0\n-10\n{WEST + 70_005}\n{NORTH - 5}\n")
    layer = QgsRasterLayer(f"{path}|option:GEOREF_SOURCES=WORLDFILE,INTERNAL", "moved")
    QgsProject.instance().addMapLayer(layer)
    written = Task("terrain", {"DEM": layer, "OUTPUT": here("o.tif")}).results()["OUTPUT"]
    assert QgsRasterLayer(written).extent().xMinimum() == layer.extent().xMinimum() == WEST + 70_000


def test_a_table_is_read_in_the_encoding_that_qgis_was_given():
    rows = [
        f"{WEST + 105 + 200 * n},{NORTH - 55},32633,{name}"
        for n, name in enumerate(("Forêt", "Pré", "Île"))
    ]
    Path("t.csv").write_bytes("\n".join(["x,y,epsg,cover", *rows]).encode("cp1252"))
    Path("l.csv").write_bytes("code,name\n1,Forêt\n2,Pré\n3,Île\n".encode("cp1252"))
    address = f"{Path('t.csv').absolute().as_uri()}?type=csv&encoding=windows-1252"
    plain, legend = loaded("t.csv"), loaded("l.csv")
    for layer in (plain, legend):
        layer.setProviderEncoding("windows-1252")
    inputs = {"MAP": raster("m", TRUTH), "CLASS_FIELD": "cover", "LEGEND": here("l.csv")}
    for table in (
        plain,
        here("t.csv"),
        QgsVectorLayer(f"{address}&geomType=none", "t", "delimitedtext"),
        placed := QgsVectorLayer(
            f"{address}&xField=x&yField=y&crs=EPSG:32633", "t", "delimitedtext"
        ),
    ):
        assert Task("assess", inputs | {"SAMPLES": table}).results()["OVERALL_ACCURACY"] == 1
    clash = inputs | {"SAMPLES": placed, "MATRIX": here("t.csv")}
    assert "overwrite the input" in Task("assess", clash).error()
