"""The pictures of docs/photos.md: `make screenshots`."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from qgis import utils
from qgis.core import QgsPalettedRasterRenderer, QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtTest import QTest
from screenshots import DATA, ROOT, prepare_window, save
from studio import Studio

CLASSES = {
    1: ("Developed", "#e9a8a2"),
    2: ("Agriculture", "#f6e7aa"),
    3: ("Herbaceous", "#d4e9b6"),
    4: ("Shrubland", "#d2cda4"),
    5: ("Forest", "#91b99d"),
    6: ("Water", "#9dbfe1"),
    7: ("Sediment", "#e4dbcf"),
}


def main(out: Path, work: Path) -> None:
    window = utils.iface.mainWindow()
    docks = utils.plugins["landweave"].desktop.docks
    prepare_window()
    os.environ |= {"LANDWEAVE_ENGINE": str(DATA.parent), "LANDWEAVE_PHOTOS": str(work / "store")}
    (photos := work / "photos").mkdir()
    draw = [DATA.parent / "bin/python", ROOT / "tools/drawn_photos.py", DATA / "strata.tif", photos]
    subprocess.run(draw, check=True)
    rows = (f"{code},{name}" for code, (name, _) in CLASSES.items())
    (work / "legend.csv").write_text("\n".join(["code,name", *rows]))
    mapped = QgsRasterLayer(str(DATA / "strata.tif"), "Land cover 1996")
    classes = [QgsPalettedRasterRenderer.Class(k, QColor(c), n) for k, (n, c) in CLASSES.items()]
    mapped.setRenderer(QgsPalettedRasterRenderer(mapped.dataProvider(), 1, classes))
    QgsProject.instance().addMapLayer(mapped)
    QTest.qWait(300)
    inputs = {"MAP": mapped, "LEGEND": str(work / "legend.csv"), "PHOTOS": str(photos)}
    inputs |= {"OUTPUT": str(work / "Photos.gpkg")}
    dialog = Studio(out, work).dialog("verifymap", inputs, 760)
    dialog.runButton().click()
    while not dialog.wasExecuted():
        QTest.qWait(300)
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--hide-scrollbars"]
    picture = ["--window-size=900,825", f"--screenshot={out / 'photos-report.png'}"]
    report = dialog.results()["REPORT"]
    subprocess.run(["chromium", *flags, *picture, report], check=True, capture_output=True)
    dialog.close()
    docks.matrix.reveal()
    window.resizeDocks([docks.matrix], [440], Qt.Orientation.Horizontal)
    QTest.qWait(300)
    utils.iface.mapCanvas().setExtent(mapped.extent())
    save(window, out / "photos-map.png")

    docks.review.reveal()
    docks.review.blind.setChecked(False)
    docks.review.suspects_button.click()
    utils.iface.mapCanvas().zoomScale(15_000)
    save(window, out / "photos-review.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=DATA.parent) as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder))
