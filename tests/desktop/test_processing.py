import json
import os
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from driving import TRUTH, Task, job, point, raster, read, wait_for
from osgeo import gdal
from qgis import processing, utils
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProject,
    QgsProperty,
    QgsRasterLayer,
    QgsRasterRange,
    QgsRectangle,
    QgsReferencedRectangle,
)
from qgis.PyQt.QtCore import QThread
from qgis.PyQt.QtWidgets import QDockWidget, QPushButton

from landweave.core.catalogue import CATALOGUE


def engines():
    """The ids of the engine processes that QGIS has running."""
    tasks = Path(f"/proc/{os.getpid()}/task").glob("*/children")
    children = [pid for task in tasks for pid in task.read_text().split()]
    return [int(pid) for pid in children if b"serve" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def long_job():
    raster("small", TRUTH)
    gdal.Translate("large.vrt", "small.tif", width=40_000, height=40_000)
    task = Task(
        "texture",
        {"INPUT": str(Path("large.vrt").absolute()), "OUTPUT": str(Path("o.tif").absolute())},
    )
    wait_for(lambda: task.feedback.progress() > 5)
    return task


@pytest.mark.parametrize("name", CATALOGUE)
def test_each_dialog_opens_with_help_and_an_icon(name):
    algorithm = QgsApplication.processingRegistry().algorithmById(f"landweave:{name}")
    assert algorithm.shortHelpString()
    assert not algorithm.icon().pixmap(16).isNull()
    assert all(parameter.help() for parameter in algorithm.parameterDefinitions())
    job()  # so that the layer and field choosers have something to offer
    dialog = processing.createAlgorithmDialog(algorithm)
    dialog.show()
    assert set(dialog.mainWidget().wrappers) == {p.name for p in CATALOGUE[name].parameters}
    dialog.close()


def test_the_dialog_maps_and_the_map_loads_with_names_and_colours():
    dialog = processing.createAlgorithmDialog(
        "landweave:mapregion", job(CONFIDENCE="TEMPORARY_OUTPUT")
    )
    dialog.show()
    dialog.runButton().click()
    wait_for(dialog.wasExecuted, 60)
    results = dialog.results()
    dialog.close()
    assert results["OVERALL_ACCURACY"] == 1
    assert "100.0%" in Path(results["REPORT"]).read_text()
    loaded = {layer.source(): layer for layer in QgsProject.instance().mapLayers().values()}
    classes = loaded[results["OUTPUT"]].renderer().classes()
    assert [(c.value, c.label) for c in classes] == [(1, "Forest"), (2, "Town"), (3, "Water")]
    assert classes[2].color.blue() > 150 > classes[2].color.red()
    assert np.array_equal(read(results["OUTPUT"]), TRUTH)


def test_confidence_applicability_and_polygons_load_styled():
    results = processing.runAndLoadResults(
        "landweave:mapregion",
        job(
            **dict.fromkeys(
                ("OUTPUT", "CONFIDENCE", "APPLICABILITY", "POLYGONS"), "TEMPORARY_OUTPUT"
            )
        ),
    )
    layers = QgsProject.instance().mapLayers().values()
    styles = {layer.source().split("|")[0]: layer.renderer() for layer in layers}
    assert [
        styles[results[name]].classificationMax() for name in ("CONFIDENCE", "APPLICABILITY")
    ] == [1, 2]
    assert [c.label() for c in styles[results["POLYGONS"]].categories()] == [
        "Forest",
        "Town",
        "Water",
    ]


def test_the_engine_sees_selections_filters_and_unsaved_edits():
    inputs = job(MODEL="TEMPORARY_OUTPUT", ASSESSMENT="TEMPORARY_OUTPUT")
    del inputs["FEATURES"]
    layer = inputs["SAMPLES"]

    def counts(source):
        results = Task("train", inputs | {"SAMPLES": source}).results()
        assessment = json.loads(Path(results["ASSESSMENT"]).read_text())
        assert set(assessment["samples"]["id"]) <= set(layer.allFeatureIds())
        names = (c["name"] for c in assessment["classes"])
        return dict(zip(names, np.sum(assessment["matrix"], axis=0), strict=True))

    layer.selectByExpression("cover != 'Town'")
    assert counts(QgsProcessingFeatureSourceDefinition(layer.id(), True)) == {
        "Forest": 12,
        "Water": 12,
    }
    layer.setSubsetString("cover != 'Water'")
    assert counts(layer.name()) == {"Forest": 12, "Town": 12}
    layer.setSubsetString("")
    layer.startEditing()
    layer.addFeature(point(layer, 0, 0, "x", "Forest"))
    assert counts(layer.id())["Forest"] == 13


def test_the_engine_sees_the_projects_crs_and_nodata_and_a_canvas_extent():
    dem = raster("dem", TRUTH, crs="")
    inputs = {"DEM": dem, "OUTPUT": "TEMPORARY_OUTPUT"}
    assert "“dem” has no coordinate system" in Task("terrain", inputs).error()
    dem.setCrs(QgsCoordinateReferenceSystem("EPSG:32633"))
    dem.dataProvider().setUserNoDataValue(1, [QgsRasterRange(2, 2)])
    extent = QgsReferencedRectangle(QgsRectangle(500_100, 4_999_900, 500_500, 5_000_000), dem.crs())
    heights = read(Task("terrain", inputs | {"EXTENT": extent}).results()["OUTPUT"])[0]
    assert np.array_equal(np.isnan(heights), TRUTH[:10, 10:50] == 2)


def test_project_layers_are_composited_with_their_nodata():
    scenes = [raster(name, TRUTH * factor) for name, factor in (("a", 1), ("b", 3))]
    scenes[1].dataProvider().setUserNoDataValue(1, [QgsRasterRange(9, 9)])
    results = Task("composite", {"SCENES": scenes, "OUTPUT": "TEMPORARY_OUTPUT"}).results()
    assert np.array_equal(read(results["OUTPUT"]), np.array([0, 2, 4, 3])[TRUTH])


def test_a_composite_loads_in_true_colour():
    scenes = [raster(role, TRUTH) for role in ("blue", "green", "red")]
    path = processing.runAndLoadResults(
        "landweave:composite", {"SCENES": scenes, "OUTPUT": "TEMPORARY_OUTPUT"}
    )["OUTPUT"]
    layer = next(one for one in QgsProject.instance().mapLayers().values() if one.source() == path)
    assert (layer.renderer().redBand(), layer.renderer().blueBand()) == (3, 1)


def test_a_web_map_is_refused_with_the_reason():
    tiles = QgsRasterLayer(
        f"type=xyz&url=file://{Path.cwd()}/{{z}}/{{x}}/{{y}}.png", "Streets", "wms"
    )
    assert (
        "“Streets” is a web map"
        in Task("texture", {"INPUT": tiles, "OUTPUT": "TEMPORARY_OUTPUT"}).error()
    )


def test_steps_chain_in_a_model():
    source = QgsProcessingModelChildParameterSource
    model = QgsProcessingModelAlgorithm()
    inputs = job()
    fixed = source.fromStaticValue
    image = inputs["IMAGES"][0].id()
    stack = [fixed(image), source.fromChildOutput("texture", "OUTPUT")]
    steps = {
        "texture": {"INPUT": [fixed(image)], "WINDOW": [source.fromExpression("1 + 2")]},
        "train": {
            "IMAGES": stack,
            "SAMPLES": [fixed(inputs["SAMPLES"].id())],
            "CLASS_FIELD": [fixed("cover")],
        },
        "classify": {"IMAGES": stack, "MODEL": [source.fromChildOutput("train", "MODEL")]},
    }
    for name, sources in steps.items():
        child = QgsProcessingModelChildAlgorithm(f"landweave:{name}")
        child.setChildId(name)
        for parameter, given in sources.items():
            child.addParameterSources(parameter, given)
        model.addChildAlgorithm(child)
    children = Task(model, {}).results()["CHILD_RESULTS"]
    assert (read(children["classify"]["OUTPUT"]) == TRUTH).mean() > 0.9


def test_an_expression_can_give_a_parameter():
    inputs = {
        "INPUT": raster("a", TRUTH),
        "WINDOW": QgsProperty.fromExpression("2 + 2"),
        "OUTPUT": "TEMPORARY_OUTPUT",
    }
    assert "WINDOW cannot be 4" in Task("texture", inputs).error()


def test_cancel_ends_the_engine_and_leaves_no_file(plugin):
    task = long_job()
    working = engines()
    task.task.cancel()
    task.error(seconds=2)
    assert not set(working) & set(engines())
    assert not [*Path().glob("o.tif*"), *Path().glob(".landweave*")]


def test_a_killed_engine_ends_only_its_job():
    task = long_job()
    for pid in engines():
        os.kill(pid, signal.SIGKILL)
    assert "stopped unexpectedly" in task.error()
    assert not [*Path().glob("o.tif*"), *Path().glob(".landweave*")]
    assert Task("terrain", {"DEM": "small", "OUTPUT": "TEMPORARY_OUTPUT"}).results()


def test_without_an_engine_the_main_thread_offers_a_button_that_runs_set_up(
    iface, monkeypatch, tmp_path
):
    bar, threads = iface.messageBar(), []
    bar.clearWidgets()
    bar.widgetAdded.connect(note := lambda _: threads.append(QThread.currentThread()))
    (tmp_path / "file").touch()
    monkeypatch.setenv("LANDWEAVE_ENGINE", str(tmp_path / "file" / "engine"))
    assert (
        "Set up the engine"
        in Task("terrain", {"DEM": raster("a", TRUTH), "OUTPUT": "TEMPORARY_OUTPUT"}).error()
    )
    wait_for(bar.currentItem)
    bar.widgetAdded.disconnect(note)
    assert threads == [QgsApplication.instance().thread()]
    bar.currentItem().findChild(QPushButton).click()
    wait_for(lambda: "cannot be written" in bar.currentItem().text())
    monkeypatch.undo()
    bar.currentItem().findChild(QPushButton).click()
    wait_for(lambda: "engine is ready" in bar.currentItem().text(), 900)  # it compiles


def test_the_plugin_unloads_without_a_trace_and_loads_again(iface, plugin):
    plugin.provider.warm_up()
    plugin.desktop.docks.matrix.reveal()
    assert len(engines()) == 1
    assert utils.unloadPlugin("landweave")
    assert not engines()
    assert not [name for name in sys.modules if name.startswith("landweave.core.")]
    assert QgsApplication.processingRegistry().providerById("landweave") is None
    assert not [
        d for d in iface.mainWindow().findChildren(QDockWidget) if "landweave" in d.objectName()
    ]
    assert not [action for action in iface.rasterMenu().actions() if "Landweave" in action.text()]
    assert utils.loadPlugin("landweave")
    assert utils.startPlugin("landweave")
    assert Task("terrain", {"DEM": raster("a", TRUTH), "OUTPUT": "TEMPORARY_OUTPUT"}).results()
