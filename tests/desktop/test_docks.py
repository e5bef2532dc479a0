import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from driving import NORTH, TRUTH, WEST, Task, job, raster, samples, wait_for
from qgis import processing, utils
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsPalettedRasterRenderer,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QFileDialog

STORED = Path(__file__).parents[1] / "stored"
Key, LEFT = Qt.Key, Qt.MouseButton.LeftButton


@pytest.fixture
def docks(plugin, iface):
    iface.mainWindow().resize(1300, 800)
    QgsProject.instance().setCrs(QgsCoordinateReferenceSystem("EPSG:32633"))
    docks = plugin.desktop.docks
    QApplication.processEvents()
    for dock in (docks.matrix, docks.accuracy, docks.review):
        dock.close()
    docks.accuracy.beside.setChecked(False)
    return docks


def land_cover(values=TRUTH, names=("Forest", "Town", "Water")):
    layer = raster("cover", values)
    classes = [
        QgsPalettedRasterRenderer.Class(n, QColor("green"), name) for n, name in enumerate(names, 1)
    ]
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
    return layer


def assessed(docks, names=("Forest", "Town", "Water"), **extra):
    """The map calls the top two rows of the town's samples forest."""
    values = TRUTH.copy()
    values[:20, 20:40] = 1
    layer = samples(names)
    Task(
        "assess",
        {"MAP": land_cover(values, names), "SAMPLES": layer, "CLASS_FIELD": "cover", **extra},
    ).results()
    wait_for(docks.accuracy.isVisible)
    docks.matrix.reveal()
    return layer


def cells(table):
    model = table.model()
    return [
        [model.index(r, c).data() for c in range(model.columnCount())]
        for r in range(model.rowCount())
    ]


def click(table, row, column):
    table.scrollTo(index := table.model().index(row, column))
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(index).center())


def on_disk(path="s.gpkg"):
    layer = QgsVectorLayer(str(Path(path).absolute()))
    return [feature["reference"] or None for feature in layer.getFeatures()]


def test_a_click_on_a_cell_selects_its_samples_and_zooms_to_them(docks, iface):
    layer = assessed(docks)
    assert cells(docks.matrix.table) == [["12", "4", ""], ["", "8", ""], ["", "", "12"]]
    click(docks.matrix.table, 0, 1)
    assert [feature["cover"] for feature in layer.selectedFeatures()] == ["Town"] * 4
    extent = iface.mapCanvas().extent()
    assert extent.contains(layer.boundingBoxOfSelected())
    assert min(extent.width(), extent.height()) < 200
    click(docks.matrix.table, 1, 0)
    assert layer.selectedFeatureCount() == 0
    QgsProject.instance().removeMapLayer(layer)
    click(docks.matrix.table, 2, 2)
    assert iface.mapCanvas().center().x() == pytest.approx(WEST + 495)


def test_the_matrix_shows_shares_and_is_copied_and_exported_as_text(docks, tmp_path):
    assessed(docks, ("<b>=1+1", "=Town", "Water"), DESIGN="Stratified")
    dock, firsts = docks.matrix, []
    for _ in range(3):
        QTest.keyClick(dock.mode, Key.Key_Down)
        firsts.append(cells(dock.table)[0][:2])
    assert firsts == [["75.0%", "25.0%"], ["100.0%", "33.3%"], ["33.3%", "11.1%"]]
    QTest.keyClick(dock.mode, Key.Key_Home)
    QTest.mouseClick(dock.copy_button, LEFT)
    assert QApplication.clipboard().text().splitlines()[:2] == [
        "Map (rows) \\ Reference (columns)\t<b>=1+1\t'=Town\tWater",
        "<b>=1+1\t12\t4\t0",
    ]
    assert "&lt;b&gt;" in dock.model.index(0, 0).data(Qt.ItemDataRole.ToolTipRole)
    for name in ("m.csv", "t.xlsx"):
        dock.export(str(tmp_path / name))
        wait_for(lambda name=name: name in dock.status.text())
    assert "<b>=1+1,12,4,0" in Path("m.csv").read_text()
    assert zipfile.is_zipfile("t.xlsx")


def test_two_assessments_stand_side_by_side(docks):
    inputs = {
        "MAPS": [land_cover(), raster("ones", np.ones_like(TRUTH))],
        "SAMPLES": samples(),
        "CLASS_FIELD": "cover",
    }
    Task("compare", inputs).results()
    wait_for(docks.accuracy.isVisible)
    dock = docks.accuracy
    assert dock.beside.isChecked()
    assert "100.0%" in dock.figures.toPlainText()
    assert "33.3%" in dock.figures.toPlainText()
    assert [bar[0] for bar in dock.model.index(1, 1).data(Qt.ItemDataRole.UserRole)] == [1, None]
    assert not dock.grab().isNull()
    QTest.keyClick(dock.beside, Key.Key_Space)
    assert len(dock.model.index(1, 1).data(Qt.ItemDataRole.UserRole)) == 1


def test_the_docks_open_from_a_model(docks):
    model = QgsProcessingModelAlgorithm()
    child = QgsProcessingModelChildAlgorithm("landweave:assess")
    child.setChildId("assess")
    for name, value in {
        "MAP": land_cover().id(),
        "SAMPLES": samples().id(),
        "CLASS_FIELD": "cover",
    }.items():
        child.addParameterSources(
            name, [QgsProcessingModelChildParameterSource.fromStaticValue(value)]
        )
    model.addChildAlgorithm(child)
    Task(model, {}).results()
    wait_for(docks.accuracy.isVisible)
    assert "100.0%" in docks.accuracy.figures.toPlainText()


def test_any_assessment_file_opens_and_another_file_gets_a_message(docks, iface):
    required = [
        "format",
        "classes",
        "matrix",
        "overall_accuracy",
        "kappa",
        "users_accuracy",
        "producers_accuracy",
        "dropped",
    ]
    for stored in STORED.glob("*.json"):
        whole = json.loads(stored.read_text())
        Path("least.json").write_text(json.dumps({key: whole[key] for key in required}))
        for path in (stored, "least.json"):
            docks.open(str(path))
            assert cells(docks.matrix.table)[0][0] == str(whole["matrix"][0][0])
            click(docks.matrix.table, 0, 0)
    Path("junk.json").write_text('{"format": 1}')
    docks.open("junk.json")
    assert "not an assessment" in iface.messageBar().currentItem().text()


def reviewing(docks, mapped, output):
    results = processing.run("landweave:sample", {"MAP": mapped, "SIZE": 60, "OUTPUT": output})
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(results["OUTPUT"], "sample"))
    docks.review.reveal()
    docks.review.layers.setLayer(layer)
    QTest.mouseClick(docks.review.start_button, LEFT)
    return layer


def test_a_sample_is_labelled_by_keyboard_and_saved_as_it_goes(docks, iface, tmp_path):
    layer, dock = reviewing(docks, land_cover(), str(tmp_path / "s.gpkg")), docks.review
    QTest.keyClicks(dock.classes, "3192")
    assert on_disk()[:4] == [3, 1, 2, None]
    assert iface.mapCanvas().center().distance(layer.getGeometry(4).asPoint()) < 0.01
    for key in (Key.Key_Left, Key.Key_Left, Key.Key_2):
        QTest.keyClick(dock.classes, key)
    assert on_disk()[:3] == [3, 2, 2]
    QTest.keyClick(dock.classes, Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClick(dock.classes, Key.Key_Backspace)
    assert on_disk()[:3] == [3, 1, None]
    QTest.keyClick(dock.classes, Key.Key_Up)
    QTest.keyClick(dock.classes, Key.Key_Delete)
    assert on_disk()[:2] == [3, None]

    QTest.mouseClick(dock.start_button, LEFT)
    assert dock.status.text().startswith("2 of 60")
    dock.classes.moved.emit(-1)
    for feature in layer.getFeatures():
        QTest.keyClicks(dock.classes, str(feature["stratum"]))
    assert Task("assess", {"MAP": "cover", "SAMPLES": layer}).results()["WEIGHTED_ACCURACY"] == 1
    QgsProject.instance().removeMapLayer(layer)
    QTest.keyClicks(dock.classes, "1")


def test_the_review_is_blind_until_asked_and_gives_the_map_back(docks, tmp_path):
    mapped = land_cover()
    reviewing(docks, mapped, str(tmp_path / "s.gpkg"))
    dock, node = docks.review, QgsProject.instance().layerTreeRoot().findLayer(mapped)
    assert not node.isVisible()
    assert "map says" not in dock.status.text()
    assert dock.classes.currentRow() == -1
    QTest.keyClick(dock.blind, Key.Key_Space)
    assert node.isVisible()
    assert "map says" in dock.status.text()
    QTest.keyClick(dock.blind, Key.Key_Space)
    dock.close()
    assert node.isVisible()


def test_no_field_is_overwritten_unless_it_was_chosen(docks):
    docks.review.layers.setLayer(samples())
    docks.review.start()
    assert docks.review.review is None
    assert "the field" in docks.review.status.text()


def test_a_temporary_sample_is_saved_before_it_takes_labels(docks, monkeypatch, tmp_path):
    answers = ["", str(tmp_path / "kept")]
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (answers.pop(0), ""))
    reviewing(docks, land_cover(), "TEMPORARY_OUTPUT")
    assert docks.review.review is None
    QTest.mouseClick(docks.review.start_button, LEFT)
    QTest.keyClicks(docks.review.classes, "2")
    assert on_disk("kept.gpkg")[0] == 2


def test_many_classes_take_two_digits_and_the_users_own_edits_stay_uncommitted(docks, tmp_path):
    values = np.tile(np.arange(60) // 5 + 1, (60, 1))
    layer = reviewing(
        docks, land_cover(values, [f"c{n}" for n in range(12)]), str(tmp_path / "s.gpkg")
    )
    QTest.keyClicks(docks.review.classes, "1203")
    layer.startEditing()
    QTest.keyClicks(docks.review.classes, "07")
    assert on_disk()[:3] == [12, 3, None]
    assert layer.getFeature(3)["reference"] == 7


def test_suspect_training_samples_are_walked_and_corrected(docks, iface):
    inputs = job(OUTPUT="TEMPORARY_OUTPUT")
    layer = inputs["SAMPLES"]
    layer.dataProvider().changeAttributeValues({7: {1: "Water"}})
    Task("mapregion", inputs).results()
    wait_for(docks.accuracy.isVisible)
    docks.review.reveal()
    QTest.mouseClick(docks.review.suspects_button, LEFT)
    assert docks.review.status.text().startswith("1 of 1: Water\nThe model says Forest")
    assert iface.mapCanvas().center().y() == pytest.approx(NORTH - 135)
    QTest.keyClicks(docks.review.classes, "1")
    assert layer.getFeature(7)["cover"] == "Forest"


def test_the_docks_follow_a_dark_theme(docks):
    def lightness(widget):
        QApplication.processEvents()
        image = widget.grab().toImage()
        return image.pixelColor(image.width() // 2, image.height() - 20).lightness()

    assessed(docks)
    assert lightness(docks.matrix.table) > 200
    QgsApplication.setUITheme("Night Mapping")
    try:
        assert lightness(docks.matrix.table) < 100
    finally:
        QgsApplication.setUITheme("default")


def test_a_dock_remembers_its_place(docks, iface):
    bottom = Qt.DockWidgetArea.BottomDockWidgetArea
    iface.addDockWidget(bottom, docks.review)
    utils.reloadPlugin("landweave")
    review = utils.plugins["landweave"].desktop.docks.review
    assert iface.mainWindow().dockWidgetArea(review) == bottom
    iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, review)


def test_the_dock_calls_a_figure_accuracy_only_if_it_holds_for_the_map(docks):
    assessed(docks)
    text = docks.accuracy.figures.toPlainText()
    assert "Agreement with the samples" in text
    assert "Draw a sample" in text
    assert "Overall accuracy" not in text
    assessed(docks, DESIGN="Simple random")
    wait_for(lambda: "Overall accuracy" in docks.accuracy.figures.toPlainText())
    assert "Draw a sample" not in docks.accuracy.figures.toPlainText()
