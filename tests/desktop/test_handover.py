"""What the officer keeps and hands in: named layers, the project and the printed page."""

from pathlib import Path

import numpy as np
import pytest
from driving import NORTH, TRUTH, WEST, Task, job, raster, samples, wait_for
from qgis import processing, utils
from qgis.core import QgsCoordinateReferenceSystem, QgsLayoutExporter, QgsProject
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QInputDialog
from test_docks import assessed, cells, click, land_cover


@pytest.fixture
def docks(plugin, iface, monkeypatch):
    iface.mainWindow().resize(1366, 700)
    monkeypatch.setattr(QInputDialog, "getItem", None)
    QgsProject.instance().setCrs(QgsCoordinateReferenceSystem("EPSG:32633"))
    plugin.desktop.docks.accuracy.close()
    return plugin.desktop.docks


def here(name):
    return str(Path(name).absolute())


def names():
    return {layer.name() for layer in QgsProject.instance().mapLayers().values()}


def printed(docks, iface, path):
    """Click for the layout, and export it as the designer does."""
    docks.accuracy.layout_button.click()
    (designer,) = iface.openLayoutDesigners()
    layout = designer.layout()
    designer.close()
    exporter = QgsLayoutExporter(layout)
    assert exporter.exportToPdf(path, QgsLayoutExporter.PdfExportSettings()) == 0
    return layout


def table_of(layout):
    rows = layout.itemById("hectares").multiFrame().tableContents()
    return [[cell.content() for cell in row] for row in rows]


def test_temporary_outputs_are_named_after_their_input(docks):
    processing.runAndLoadResults("landweave:mapregion", job(OUTPUT="TEMPORARY_OUTPUT"))
    assert names() == {"image", "field", "image - Land-cover map"}
    assert docks.accuracy.chooser.currentText().startswith("image - Land-cover map")
    assert docks.accuracy.chooser.model().map_of(0).name() == "image - Land-cover map"
    inputs = {"MAP": raster("a", TRUTH), "SIZE": 9}
    inputs["MAP"].setName("../2020: a/b")
    processing.runAndLoadResults("landweave:sample", inputs | {"OUTPUT": "TEMPORARY_OUTPUT"})
    processing.runAndLoadResults("landweave:sample", inputs | {"OUTPUT": here("own.gpkg")})
    assert names() > {"../2020: a/b - Sample", "own"}


@pytest.mark.parametrize("name", ["p.qgz", "p.qgs"])
def test_assessments_are_saved_with_the_project_and_leave_with_their_map(docks, plugin, name):
    project, path = QgsProject.instance(), here(name)
    assessed(docks, ASSESSMENT=here("a.json"))
    Path("a.json").unlink()
    matrix = cells(docks.matrix.table)
    assert project.write(path)
    project.clear()
    assert (docks.accuracy.chooser.count(), cells(docks.matrix.table)) == (0, [])
    assert not project.isDirty()
    assert project.read(path)
    assert cells(docks.matrix.table) == matrix
    assert not project.isDirty()
    project.clear()
    utils.reloadPlugin("landweave")  # as after a restart, when no dock is built yet
    assert utils.iface.addProject(path)
    docks = vars(utils.plugins["landweave"].desktop)["docks"]
    assert cells(docks.matrix.table) == matrix
    project.removeMapLayer(project.mapLayersByName("cover")[0])
    assert docks.accuracy.chooser.count() == 0
    assert not [file for file in project.attachedFiles() if "assessment" in file]


def test_selected_samples_come_above_the_map(docks):
    layer = assessed(docks)
    root = QgsProject.instance().layerTreeRoot()
    assert root.layerOrder()[0] != layer
    root.findLayer(layer).setItemVisibilityChecked(False)
    click(docks.matrix.table, 0, 1)
    assert root.checkedLayers()[0] == layer
    assert (layer.selectedFeatureCount(), len(root.findLayers())) == (4, 2)


def test_the_dock_and_the_layout_give_hectares_and_names_stay_text(docks, iface):
    assessed(docks, DESIGN="Stratified")
    shown = cells(docks.accuracy.hectares.table)
    assert [row[:2] for row in shown] == [
        ["Forest", "12.00"],
        ["Town", "12.00"],
        ["Water", "12.00"],
    ]
    assert all(" to " in row[2] for row in shown)
    QgsProject.instance().mapLayersByName("cover")[0].setName("[% 1 + 1 %]")
    layout = printed(docks, iface, "page.pdf")
    assert [row[:3] for row in table_of(layout)[1:]] == shown
    assert "1 + 1" in layout.itemById("title").currentText()
    assert "88.9%" in layout.itemById("accuracy").text()
    assert layout.itemById("scale bar").linkedMap() == layout.itemById("map")
    assert Path("page.pdf").read_bytes().startswith(b"%PDF")


def test_no_layout_sets_old_figures_beside_a_new_map(docks):
    inputs = job(OUTPUT=here("map.tif"))
    processing.runAndLoadResults("landweave:mapregion", dict(inputs))
    Task("mapregion", inputs).results()
    wait_for(lambda: docks.accuracy.chooser.count() == 2)
    model = docks.accuracy.chooser.model()
    assert (model.map_of(0).name(), model.map_of(1)) == ("map", None)


def test_from_two_images_to_the_printed_report(docks, iface):
    """Four hectares of forest become town."""
    later = TRUTH.copy()
    later[:20, :20] = 2
    noise = np.random.default_rng(0).integers(30, size=(2, *TRUTH.shape))
    images = raster("2020", TRUTH * 100 + noise[0]), raster("2024", later * 100 + 15 + noise[1])
    inputs = {
        "BEFORE": [images[0]],
        "AFTER": [images[1]],
        "SAMPLES": samples(),
        "CLASS_FIELD": "cover",
    }
    project = QgsProject.instance()
    processing.runAndLoadResults("landweave:mapchange", inputs | {"OUTPUT": here("change.tif")})
    (mapped,) = project.mapLayersByName("change")
    processing.runAndLoadResults(
        "landweave:sample", {"MAP": mapped, "SIZE": 80, "OUTPUT": here("check.gpkg")}
    )
    (points,) = project.mapLayersByName("check")

    review = docks.review
    review.reveal()
    review.layers.setLayer(points)
    review.start_button.click()
    assert [view.canvas.layers() for view in review.views.views] == [[one] for one in images]
    for feature in points.getFeatures():
        place = feature.geometry().asPoint()
        cell = int(NORTH - place.y()) // 10, int(place.x() - WEST) // 10
        QTest.keyClicks(iface.mapCanvas(), f"{TRUTH[cell]}{later[cell]}")  # from, to
    review.progress.assess_button.click()
    wait_for(docks.accuracy.layout_button.isEnabled)
    wait_for(lambda: review.review is None)

    name, hectares, interval = cells(docks.accuracy.hectares.table)[0]
    low, high = map(float, interval.split(" to "))
    assert name == "All change"
    assert low < 4 < high
    assert float(hectares) == pytest.approx(4, abs=0.5)
    assert hectares in Path("check_report.html").read_text()
    layout = printed(docks, iface, "change.pdf")
    assert table_of(layout)[1][:3] == [name, hectares, interval]
    assert layout.itemById("map").layers() == [mapped]
    assert Path("change.pdf").stat().st_size > 10_000


def test_a_long_legend_and_table_stay_on_the_pages_and_zones_have_their_hectares(docks, iface):
    values = np.tile(np.arange(60) + 1, (60, 1))
    mapped = land_cover(values, [f"Class number {n}" for n in range(1, 61)])
    halves = {"TYPE": 2, "EXTENT": mapped, "HSPACING": 600, "VSPACING": 300, "CRS": mapped.crs()}
    zones = processing.run("native:creategrid", halves | {"OUTPUT": "memory:halves"})["OUTPUT"]
    QgsProject.instance().addMapLayer(zones)
    inputs = {"MAP": mapped, "SIZE": 240, "ZONES": zones, "ZONE_FIELD": "id"}
    processing.runAndLoadResults("landweave:sample", inputs | {"OUTPUT": here("s.gpkg")})
    (points,) = QgsProject.instance().mapLayersByName("s")
    field = points.fields().lookupField("reference")
    columns = {f.id(): int(f.geometry().asPoint().x() - WEST) // 10 for f in points.getFeatures()}
    points.dataProvider().changeAttributeValues({i: {field: c + 1} for i, c in columns.items()})
    docks.review.check(points, mapped)
    docks.review.progress.assess_button.click()
    wait_for(lambda: docks.review.review is None)

    view = docks.accuracy.hectares
    view.where.setCurrentText("Areas in 2")
    assert sum(float(row[1]) for row in cells(view.table)) == pytest.approx(18, abs=0.1)
    layout = printed(docks, iface, "long.pdf")
    pages = [page.mapRectToScene(page.rect()) for page in layout.pageCollection().pages()]
    table = layout.itemById("hectares").multiFrame()
    boxes = [item.sceneBoundingRect() for item in (layout.itemById("legend"), *table.frames())]
    assert all(any(page.contains(box) for page in pages) for box in boxes)
    assert not boxes[0].intersects(boxes[1])
    assert len(table_of(layout)) >= 3 * 61
    assert sum(frame.rect().height() for frame in table.frames()) >= table.totalSize().height()
