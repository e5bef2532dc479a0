"""The pictures of the how-to pages, from the shared data sets: `method_pictures FOLDER
[NAME...]`."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from qgis import processing, utils
from qgis.core import QgsCoordinateReferenceSystem, QgsProject, QgsRasterLayer, QgsRectangle
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from screenshots import DATA, prepare_window, save

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"


class Studio:
    def __init__(self, out: Path, work: Path) -> None:
        self.out, self.work = out, work

    def run(self, algorithm: str, inputs: dict[str, Any], **outputs: str) -> None:
        """As the toolbox does, so that the outputs load with their styles."""
        given = {k: list(map(str, v)) if isinstance(v, list) else str(v) for k, v in inputs.items()}
        given |= {name: str(self.work / file) for name, file in outputs.items()}
        processing.runAndLoadResults(f"landweave:{algorithm}", given)

    def window(self, name: str, crs: str, *bounds: float) -> None:
        window = utils.iface.mainWindow()
        canvas = utils.iface.mapCanvas()
        dock = utils.plugins["landweave"].desktop.docks.accuracy
        QTest.qWait(500)
        window.resizeDocks([dock], [400], Qt.Orientation.Horizontal)
        QgsProject.instance().setCrs(QgsCoordinateReferenceSystem(crs))
        QTest.qWait(500)
        canvas.setExtent(QgsRectangle(*bounds))
        canvas.refresh()
        save(window, self.out / f"{name}.png")
        QgsProject.instance().removeAllMapLayers()

    def report(self, name: str, height: int) -> None:
        options = ["--headless", "--no-sandbox", "--hide-scrollbars", f"--window-size=960,{height}"]
        picture = f"--screenshot={self.out / name}.png"
        subprocess.run(
            ["chromium", *options, picture, self.work / "report.html"],
            check=True,
            capture_output=True,
        )


def fusion(studio: Studio) -> None:
    folder = SHARED / "bavaria"
    inputs = {
        "MAPS": [folder / f"{name}.tif" for name in ("corine", "cci", "glc2000", "forest")],
        "SAMPLES": folder / "lucas.gpkg",
        "CLASS_FIELD": "class",
    }
    studio.run("fusemaps", inputs, OUTPUT="Fused map.tif", REPORT="report.html")
    studio.window("fusion-map", "EPSG:25832", 655_000, 5_290_000, 705_000, 5_350_000)
    studio.report("fusion-report", 1000)


def parcels(studio: Studio) -> None:
    folder = SHARED / "las-palmas"
    inputs = {
        "OSM": folder / "city.osm.pbf",
        "SAMPLES": folder / "train.gpkg",
        "CLASS_FIELD": "class",
    }
    studio.run("mapparcels", inputs, OUTPUT="Land use.gpkg", REPORT="report.html")
    studio.window("parcels-map", "EPSG:32628", 453_500, 3_105_000, 460_500, 3_116_000)
    studio.report("parcels-report", 700)


def thermal(studio: Studio) -> None:
    folder = SHARED / "chiapas"
    bounds = (462_405, 1_734_315, 469_905, 1_741_815)
    inputs = {"OPTICAL": folder / "optical_1999.tif", "THERMAL": folder / "thermal_1999.tif"}
    inputs |= {"SAMPLES": folder / "samples.gpkg", "CLASS_FIELD": "class"}
    studio.run("mapopticalthermal", inputs, OUTPUT="Land cover.tif", REPORT="report.html")
    studio.window("thermal-map", "EPSG:32615", *bounds)
    studio.report("thermal-report", 960)
    image = QgsProject.instance().addMapLayer(QgsRasterLayer(str(inputs["OPTICAL"]), "Landsat"))
    for band, show in zip((5, 4, 3), ("setRedBand", "setGreenBand", "setBlueBand")):
        getattr(image.renderer(), show)(band)
    image.setDefaultContrastEnhancement()
    studio.run(
        "segment",
        {"INPUT": inputs["OPTICAL"], "SCALE": 20},
        OUTPUT="o.tif",
        POLYGONS="Objects.gpkg",
    )
    QgsProject.instance().removeMapLayer(QgsProject.instance().mapLayersByName("o")[0])
    utils.plugins["landweave"].desktop.docks.accuracy.hide()
    utils.plugins["landweave"].desktop.docks.matrix.hide()
    studio.window("segments", "EPSG:32615", bounds[0], bounds[1] + 2500, bounds[2], bounds[3] - 500)


if __name__ == "__main__":
    prepare_window()
    methods = {method.__name__: method for method in (fusion, parcels, thermal)}
    for chosen in sys.argv[2:] or methods:
        with tempfile.TemporaryDirectory(dir=DATA.parent) as scratch:
            methods[chosen](Studio(Path(sys.argv[1]).resolve(), Path(scratch)))
