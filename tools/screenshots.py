"""The pictures in the docs, taken in QGIS on the North Carolina scene: `make screenshots`."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from qgis import processing, utils
from qgis.core import QgsApplication, QgsLayoutExporter, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QDockWidget

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT / ".env" / "north-carolina"


def prepare_window() -> None:
    window = utils.iface.mainWindow()
    window.setStyleSheet("* { font-size: 9pt; }")
    window.resize(1280, 760)
    for dock in window.findChildren(QDockWidget):
        dock.setVisible(dock.objectName() == "Layers")


def save(widget: Any, path: Path) -> None:
    utils.iface.messageBar().clearWidgets()
    QTest.qWait(1500)
    widget.grab().save(str(path))


def map_and_matrix(out: Path, work: Path) -> None:
    iface, project = utils.iface, QgsProject.instance()
    window = iface.mainWindow()
    docks = utils.plugins["landweave"].desktop.docks
    prepare_window()
    image = project.addMapLayer(QgsRasterLayer(str(DATA / "landsat_multiband.tif"), "Landsat"))
    image.renderer().setRedBand(4)
    image.renderer().setBlueBand(2)
    image.renderer().setGreenBand(3)
    for name in ("polygons", "points"):
        layer = QgsVectorLayer(str(DATA / f"landsat96_{name}.shp"), f"Field {name}")
        project.addMapLayer(layer, addToLegend=False)
        inputs = {"IMAGES": [image], "SAMPLES": layer, "CLASS_FIELD": "id"}
        processing.run("landweave:mapregion", inputs | {"OUTPUT": str(work / f"{name}.tif")})
    mapped = project.addMapLayer(QgsRasterLayer(str(work / "points.tif"), "Land cover"))
    window.resizeDocks([docks.accuracy], [440], Qt.Orientation.Horizontal)
    QTest.qWait(300)
    iface.mapCanvas().setExtent(mapped.extent())
    save(window, out / "map.png")

    docks.matrix.reveal()
    window.resizeDocks([docks.matrix], [620], Qt.Orientation.Horizontal)
    project.layerTreeRoot().insertLayer(0, layer)
    QTest.qWait(300)
    table = docks.matrix.table
    cell = table.visualRect(table.model().index(4, 0)).center()
    QTest.mouseClick(table.viewport(), Qt.MouseButton.LeftButton, pos=cell)
    QTest.qWait(2500)
    save(window, out / "matrix.png")

    project.removeMapLayer(layer)


def review_and_layout(out: Path, work: Path) -> None:
    """Label a sample from the scene's reference map, which stands in for an interpreter."""
    iface, project = utils.iface, QgsProject.instance()
    docks = utils.plugins["landweave"].desktop.docks
    (mapped,) = project.mapLayersByName("Land cover")
    truth = QgsRasterLayer(str(DATA / "strata.tif"))
    project.addMapLayer(QgsRasterLayer(str(DATA / "landsat_multiband.tif"), "True colour"))
    (second,) = project.mapLayersByName("True colour")
    second.renderer().setRedBand(3)
    second.renderer().setBlueBand(1)
    second.setDefaultContrastEnhancement()
    inputs = {"MAP": mapped, "SIZE": 150, "OUTPUT": str(work / "sample.gpkg")}
    points = QgsVectorLayer(processing.run("landweave:sample", inputs)["OUTPUT"], "Sample")
    review = docks.review
    review.form.who.setText("")
    review.check(project.addMapLayer(points), mapped)
    iface.mainWindow().resizeDocks([review], [360], Qt.Orientation.Horizontal)
    for number, feature in enumerate(points.getFeatures()):
        if number == 110:
            save(iface.mainWindow(), out / "review.png")
        code, _ = truth.dataProvider().sample(feature.geometry().asPoint(), 1)
        codes = [choice.code for choice in review.classes.choices]
        QTest.keyClicks(review.classes, str(codes.index(code) + 1) if code in codes else "un")
    while review.review:
        QTest.qWait(100)
    save(docks.accuracy, out / "hectares.png")
    docks.accuracy.layout_button.click()
    exporter = QgsLayoutExporter(project.layoutManager().printLayouts()[0])
    exporter.renderPageToImage(0, QSize(), 80).save(str(out / "layout.png"))


def dialog_and_report(out: Path, work: Path) -> None:
    project = QgsProject.instance()
    (image,), (samples,) = map(project.mapLayersByName, ("Landsat", "Field polygons"))
    given = {"IMAGES": [image], "SAMPLES": samples, "CLASS_FIELD": "id"}
    dialog = processing.createAlgorithmDialog("landweave:mapregion", given)
    dialog.resize(900, 700)
    dialog.show()
    save(dialog, out / "dialog.png")
    dialog.close()
    inputs = {
        "MAP": str(work / "points.tif"),
        "SAMPLES": str(work / "sample.gpkg"),
        "TITLE": "Land cover of Raleigh",
        "REPORT": str(work / "signed.html"),
    }
    report = processing.run("landweave:assess", inputs)["REPORT"]
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--hide-scrollbars"]
    picture = ["--window-size=900,1000", f"--screenshot={out / 'report.png'}"]
    subprocess.run(["chromium", *flags, *picture, report], check=True, capture_output=True)


def two_assessments(out: Path) -> None:
    """Take it last, since QGIS does not come back whole from a dark theme."""
    dock = utils.plugins["landweave"].desktop.docks.accuracy
    dock.chooser.setCurrentIndex(1)
    dock.second.setCurrentIndex(2)
    dock.beside.setChecked(True)
    QgsApplication.setUITheme("Night Mapping")
    dock.reveal()
    save(dock, out / "accuracy.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=DATA.parent) as folder:
        for take in (map_and_matrix, review_and_layout, dialog_and_report):
            take(Path(sys.argv[1]).resolve(), Path(folder))
        two_assessments(Path(sys.argv[1]).resolve())
