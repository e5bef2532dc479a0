"""The review as an interpreter uses it."""

import shutil
from pathlib import Path

import pytest
from driving import NORTH, TRUTH, WEST, raster, wait_for
from osgeo import gdal
from qgis import processing
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsPointXY,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QPoint, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QDockWidget
from test_docks import STORED, land_cover

Key = Qt.Key


@pytest.fixture
def dock(plugin, iface):
    iface.mainWindow().resize(1366, 700)
    QgsProject.instance().setCrs(QgsCoordinateReferenceSystem("EPSG:32633"))
    dock = plugin.desktop.docks.review
    dock.form.who.setText("First")
    dock.blind.setChecked(True)
    dock.reveal()
    yield dock
    dock.close()


def drawn(mapped, size=30, name="s.gpkg"):
    inputs = {"MAP": mapped, "SIZE": size, "OUTPUT": str(Path(name).absolute())}
    path = processing.run("landweave:sample", inputs)["OUTPUT"]
    return QgsProject.instance().addMapLayer(QgsVectorLayer(path, "sample"))


def saved(layer, *fields):
    features = QgsVectorLayer(layer.source()).getFeatures()
    return [tuple(feature[field] or None for field in fields) for feature in features]


def cell_of(feature):
    point = feature.geometry().asPoint()
    return int(NORTH - point.y()) // 10, int(point.x() - WEST) // 10


@pytest.mark.parametrize("name", ["s.gpkg", "s.shp"])
def test_doubts_notes_and_names_are_saved_and_undone(dock, name):
    layer = drawn(mapped := land_cover(), name=name)
    dock.check(layer, mapped)
    QTest.keyClicks(dock.classes, "1u2un")
    QTest.keyClicks(dock.note, "cloud 1 <b>")
    QTest.keyClicks(dock.classes, "3")  # without leaving the note by Enter
    fields = "reference", "unsure", "note", "labeller"
    assert saved(layer, *fields)[:5] == [
        (1, None, None, "First"),
        (2, 1, None, "First"),
        (None, 1, None, "First"),
        (3, None, "cloud 1 <b>", "First"),
        (None, None, None, None),
    ]
    for _ in range(3):
        QTest.keyClick(dock.classes, Key.Key_Backspace)
    assert saved(layer, *fields)[2:4] == [(None, None, None, None)] * 2
    QTest.keyClick(dock.classes, Key.Key_Left)
    assert dock.unsure.isChecked()
    QTest.keyClick(dock.classes, Key.Key_Left)
    QTest.keyClicks(dock.classes, "n")
    assert dock.status.text().startswith("3 of 30")
    labels = {category.value(): category.label() for category in layer.renderer().categories()}
    assert labels == {1: "Forest", 2: "Town", 3: "Water", "": "no label"}


def test_dates_stand_side_by_side_in_step_and_keys_work_after_a_pan(dock, iface):
    days = ["2021-09-01", "2020-03-01", "2020-06-01"]
    images = [raster(f"ndvi_{day}", TRUTH * 100 + n) for n, day in enumerate(days)]
    raster("dem", TRUTH)
    layer = drawn(mapped := land_cover())
    dock.check(layer, mapped)
    main, views, chart = iface.mapCanvas(), dock.views.views, dock.views.chart
    assert [view.canvas.layers() for view in views] == [[images[1]], [images[0]]]
    row, col = cell_of(layer.getFeature(1))
    wait_for(lambda: len(chart.values) == 3)
    assert chart.values == [TRUTH[row, col] * 100 + n for n in (1, 2, 0)]
    for outline in (dock.spotlight.outline, *(view.outline for view in views)):
        box = outline.band.asGeometry().boundingBox()
        assert (box.xMinimum(), box.yMaximum(), box.area()) == pytest.approx(
            (WEST + 10 * col, NORTH - 10 * row, 100), abs=1e-3
        )
    QTest.mouseClick(chart, Qt.MouseButton.LeftButton, pos=QPoint(int(chart._places()[1]), 20))
    assert views[1].canvas.layers() == [images[2]]

    for moved in (main, views[0].canvas):
        moved.zoomByFactor(0.5)
        moved.setCenter(centre := QgsPointXY(moved.center().x() + 70, moved.center().y()))
        for canvas in (main, *(view.canvas for view in views)):
            assert canvas.center().distance(centre) < 1e-3
            assert canvas.mapUnitsPerPixel() == pytest.approx(moved.mapUnitsPerPixel())
        QTest.keyClicks(moved, "2")
    QTest.keyClicks(iface.layerTreeView(), "3")
    assert saved(layer, "reference")[:4] == [(2,), (2,), (3,), (None,)]
    QgsProject.instance().removeMapLayer(images[1])
    QTest.keyClicks(main, "1")
    wait_for(lambda: len(chart.values) == len(chart.steps))
    assert mapped not in [view.layers.currentLayer() for view in views]
    dock.close()
    QTest.keyClicks(main, "1")
    assert saved(layer, "reference")[3:5] == [(1,), (None,)]
    assert not dock.views.isVisible()


def test_the_outline_is_the_pixel_of_a_rotated_map(dock):
    with gdal.GetDriverByName("GTiff").Create("turned.tif", 60, 60, 1, gdal.GDT_Byte) as file:
        file.SetGeoTransform([WEST, 8, 6, NORTH, 6, -8])
        file.SetProjection("EPSG:32633")
        file.WriteArray(TRUTH)
    mapped = QgsProject.instance().addMapLayer(
        QgsRasterLayer(str(Path("turned.tif").absolute()), "t")
    )
    dock.check(layer := drawn(mapped), mapped)
    outline = dock.spotlight.outline.band.asGeometry()
    assert outline.centroid().distance(layer.getGeometry(1)) < 1e-3
    assert (outline.area(), outline.boundingBox().width()) == pytest.approx((100, 14))


def test_the_interval_narrows_to_the_engines_and_the_last_label_assesses(dock, plugin):
    values = TRUTH.copy()
    values[:, 20:34] = 1
    layer = drawn(mapped := land_cover(values), 90)
    dock.check(layer, mapped)
    dock.progress.target.setValue(16)
    outcomes, texts = [], []
    dock.assessed.connect(outcomes.append)
    for feature in layer.getFeatures():
        texts.append(dock.progress.text.text())
        QTest.keyClicks(dock.classes, str(TRUTH[cell_of(feature)]))
    live = dock.progress.precision.estimate(dock.classes.choices)
    assert "each stratum" in texts[0]
    assert "Label more" in texts[20]
    assert "target is met" in texts[-1]
    assert not any("%" in text for text in texts)
    wait_for(lambda: outcomes)
    assert outcomes == [""]
    engine = plugin.desktop.docks.matrix.model.assessment["weighted"]["overall_accuracy"]
    assert live == pytest.approx([engine[key] for key in ("value", "low", "high")], abs=0.002)
    assert dock.review is None
    assert QgsProject.instance().layerTreeRoot().findLayer(mapped).isVisible()
    assert "Overall accuracy" in Path("s_report.html").read_text()


def test_a_second_interpreter_labels_a_share_and_sees_no_first_label(dock):
    layer = drawn(mapped := land_cover())
    dock.check(layer, mapped)
    QTest.keyClicks(dock.classes, "u1" * 20)
    first = saved(layer, "reference", "unsure", "labeller")
    dock.form.second.setChecked(True)
    dock.form.share.setValue(25)
    dock.start()
    assert "own name" in dock.status.text()
    dock.form.who.setText("Second")
    dock.start()
    assert dock.status.text() == "1 of 5: no label\n0 labelled, 0 unsure"
    assert layer.renderer().classAttribute() == "reference2"
    QTest.keyClicks(dock.classes, "11")
    dock.start()
    QTest.keyClicks(dock.classes, "u222")
    second = saved(layer, "reference2", "ref_name2", "unsure2", "labeller2")
    assert [row for row in second[:20] if row[0]] == [
        *[(1, "Forest", None, "Second")] * 2,
        (2, "Town", 1, "Second"),
        *[(2, "Town", None, "Second")] * 2,
    ]
    assert saved(layer, "reference", "unsure", "labeller") == first
    dock.stop()
    assert layer.renderer().classAttribute() == "reference"


def test_a_stored_sample_of_format_1_is_reviewed_and_assessed(dock):
    for name in ("format1-sample.gpkg", "format1-map.tif", "format1-map.tif.aux.xml"):
        shutil.copyfile(STORED / name, name)
    project = QgsProject.instance()
    mapped = project.addMapLayer(QgsRasterLayer(str(Path("format1-map.tif").absolute()), "map"))
    layer = project.addMapLayer(QgsVectorLayer(str(Path("format1-sample.gpkg").absolute()), "s"))
    before = saved(layer, "reference")
    dock.layers.setLayer(layer)
    dock.map.setLayer(mapped)
    dock.start()
    QTest.keyClicks(dock.classes, "u")
    assert saved(layer, "reference") == before
    assert saved(layer, "unsure").count((1,)) == 1
    assert "±" in dock.progress.text.text()
    outcomes = []
    dock.assessed.connect(outcomes.append)
    dock.progress.assess_button.click()
    wait_for(lambda: outcomes)
    assert outcomes == [""]


def test_the_docks_have_the_full_height_beside_the_toolbox_on_a_laptop(dock, plugin, iface):
    window, docks = iface.mainWindow(), plugin.desktop.docks
    toolbox = window.findChild(QDockWidget, "ProcessingToolbox")
    toolbox.show()
    window.findChild(QDockWidget, "ResultsViewer").show()
    for day in ("2020", "2021"):
        raster(f"image_{day}", TRUTH)
    layer = drawn(mapped := land_cover())
    dock.check(layer, mapped)
    docks.open(str(STORED / "format1-assess.json"))
    for one in (docks.matrix, docks.accuracy, dock):
        one.reveal()
        QTest.qWait(50)
        scroll = one.widget()
        assert scroll.verticalScrollBar().maximum() == scroll.horizontalScrollBar().maximum() == 0
        assert one.height() > 400
    assert (window.width(), window.height()) == (1366, 700)
    toolbox.hide()
