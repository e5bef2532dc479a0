"""The pictures in the docs, taken in QGIS on the North Carolina scene: `make screenshots`."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from qgis import processing, utils
from qgis.core import QgsApplication, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import Qt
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


def main(out: Path, work: Path) -> None:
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
    docks.accuracy.beside.setChecked(True)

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
    processing.run("landweave:sample", {"MAP": mapped, "OUTPUT": str(work / "sample.gpkg")})
    docks.review.layers.setLayer(
        project.addMapLayer(QgsVectorLayer(str(work / "sample.gpkg"), "Sample"))
    )
    docks.review.reveal()
    window.resizeDocks([docks.review], [380], Qt.Orientation.Horizontal)
    docks.review.start()
    iface.mapCanvas().zoomScale(20_000)
    QTest.keyClicks(docks.review.classes, "551")
    save(window, out / "review.png")

    QgsApplication.setUITheme("Night Mapping")
    docks.accuracy.reveal()
    save(docks.accuracy, out / "accuracy.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=DATA.parent) as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder))
