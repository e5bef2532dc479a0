"""The pictures of the how-to pages, from the shared data: `method_pictures FOLDER [NAME...]`."""

import shutil
import sys
import tempfile
from pathlib import Path

from qgis import utils
from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFillSymbol,
    QgsGeometry,
    QgsProject,
    QgsRasterLayer,
    QgsRendererCategory,
    QgsVectorLayer,
    QgsVectorLayerUtils,
)
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QDialog, QGroupBox, QScrollArea
from screenshots import DATA, prepare_window
from studio import Studio

SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
CHIAPAS = DATA.parent / "chiapas"
"""A copy, since QGIS writes statistics beside the images that it shows."""
LANDSAT = DATA / "landsat_multiband.tif"
POLYGONS = {"SAMPLES": CHIAPAS / "samples.gpkg", "CLASS_FIELD": "class"}


def fusion(studio: Studio) -> None:
    folder = SHARED / "bavaria"
    maps = [folder / f"{name}.tif" for name in ("corine", "cci", "glc2000", "forest")]
    inputs = {"MAPS": maps, "SAMPLES": folder / "lucas.gpkg", "CLASS_FIELD": "class"}
    studio.run("fusemaps", inputs, OUTPUT="Fused map.tif", REPORT="report.html")
    studio.window("fusion-map", "EPSG:25832", 655_000, 5_290_000, 705_000, 5_350_000)
    studio.report("fusion-report", "ladder")
    given = {"MAPS": list(map(str, maps)), "LEGENDS": "CORINE; Automatic; Automatic; -"}
    dialog = studio.dialog("fusemaps", given, 600)
    legends = dialog.mainWidget().wrappers["LEGENDS"].choices
    legends.showPopup()
    studio.take("fusion-legends", legends.findChild(QDialog))
    dialog.close()


def parcels(studio: Studio) -> None:
    folder = SHARED / "las-palmas"
    inputs = {
        "OSM": folder / "city.osm.pbf",
        "SAMPLES": folder / "train.gpkg",
        "CLASS_FIELD": "class",
    }
    studio.run("mapparcels", inputs, OUTPUT="Land use.gpkg", REPORT="report.html")
    studio.window("parcels-map", "EPSG:32628", 453_500, 3_105_000, 460_500, 3_116_000)
    studio.report("parcels-report", "ladder")


def thermal(studio: Studio) -> None:
    bounds = (462_405, 1_734_315, 469_905, 1_741_815)
    inputs = {"OPTICAL": CHIAPAS / "optical_1999.tif", "THERMAL": CHIAPAS / "thermal_1999.tif"}
    studio.run(
        "mapopticalthermal", inputs | POLYGONS, OUTPUT="Land cover.tif", REPORT="report.html"
    )
    studio.window("thermal-map", "EPSG:32615", *bounds)
    studio.report("thermal-report", "ladder")
    image = studio.image(inputs["OPTICAL"], "Landsat")
    corner = "466405,468805,1737815,1740215 [EPSG:32615]"
    panels = {}
    for scale in (10, 20, 40):
        given = {"INPUT": image, "SCALE": scale, "EXTENT": corner}
        studio.run("segment", given, OUTPUT=f"numbers {scale}.tif", POLYGONS=f"{scale}.gpkg")
        frame = studio.layer(f"numbers {scale}")
        panels[f"Scale {scale}"] = [studio.layer(str(scale)), image, frame]
    studio.strip("segments", panels)


def change(studio: Studio) -> None:
    before, after = (studio.image(CHIAPAS / f"optical_{y}.tif", str(y)) for y in (1999, 2002))
    studio.run("mapchange", {"BEFORE": [before], "AFTER": [after], **POLYGONS}, OUTPUT="change.tif")
    mapped = studio.layer("change")
    panels = {"November 1999": [before], "April 2002": [after], "Change (white: clouds)": [mapped]}
    studio.strip("change", panels, mapped)


def classes(studio: Studio) -> None:
    image = studio.image(CHIAPAS / "optical_1999.tif", "Landsat")
    samples = QgsVectorLayer(str(POLYGONS["SAMPLES"]), "Samples")
    colours = {
        "Bosque": "#14532d",
        "Agua": "#2563eb",
        "Pastizal": "#d9e76c",
        "Suelo desnudo": "#c08457",
        "Urbano": "#dc2626",
    }
    categories = [
        QgsRendererCategory(code, QgsFillSymbol.createSimple({"color": colour}), name)
        for code, (name, colour) in enumerate(colours.items(), 1)
    ]
    samples.setRenderer(QgsCategorizedSymbolRenderer("class", categories))
    QgsProject.instance().addMapLayer(samples)
    studio.run("mapregion", POLYGONS | {"IMAGES": [image], "SAMPLES": samples}, OUTPUT="map.tif")
    mapped = studio.layer("map")
    image.setOpacity(0.4)
    studio.strip("classes", {"Styled samples": [samples, image], "The map": [mapped]}, mapped)


def starts(studio: Studio) -> None:
    image = studio.image(LANDSAT, "Landsat")
    inputs = {"IMAGES": [image], "BANDS": "blue,green,red,nir,swir1"}
    studio.run("suggest", inputs, OUTPUT="suggested.gpkg")
    studio.run("cluster", inputs, OUTPUT="clusters.tif")
    older = inputs | {"MAP": DATA / "strata.tif", "SIZE": 300}
    studio.run("samplesfrommap", older, OUTPUT="taken.gpkg")
    panels = {
        "Suggested places": [studio.layer("suggested"), image],
        "Clusters": [studio.layer("clusters")],
        "Samples from an older map": [studio.layer("taken"), image],
    }
    studio.strip("starts", panels)


def imagery(studio: Studio) -> None:
    inputs = {"SCENES": CHIAPAS / "optical_2002.tif", "SEASONS": "year"}
    studio.run("composite", inputs, OUTPUT="masked.tif")
    filled = inputs | {"FALLBACK": CHIAPAS / "optical_1999.tif"}
    studio.run("composite", filled, OUTPUT="filled.tif")
    files = {
        "A cloudy scene": CHIAPAS / "optical_2002.tif",
        "With its cloud mask": studio.work / "masked.tif",
        "Filled from a fallback scene": studio.work / "filled.tif",
    }
    panels = {title: [studio.image(path, title)] for title, path in files.items()}
    for (image,) in panels.values():
        image.setRenderer(studio.layer("Filled from a fallback scene").renderer().clone())
    studio.strip("composite", panels)
    QgsProject.instance().removeAllMapLayers()
    inputs = {"IMAGES": [CHIAPAS / f"optical_{year}.tif" for year in (1999, 2002)], **POLYGONS}
    studio.run("train", inputs, MODEL="m.lwmodel", REPORT="report.html")
    studio.report("images-read", "images")


def zones(studio: Studio) -> None:
    """Map the scene from its polygons, and assess that in two zones with its points."""
    scene = QgsRasterLayer(str(LANDSAT))
    halves = QgsVectorLayer("Polygon?field=name:string", "Districts", "memory")
    halves.setCrs(scene.crs())
    west, east, middle = scene.extent(), scene.extent(), scene.extent().center().x()
    west.setXMaximum(middle)
    east.setXMinimum(middle)
    for name, box in (("West", west), ("East", east)):
        zone = QgsVectorLayerUtils.createFeature(halves, QgsGeometry.fromRect(box), {0: name})
        halves.dataProvider().addFeature(zone)
    inputs = {"SAMPLES": DATA / "landsat96_polygons.shp", "CLASS_FIELD": "id"}
    studio.run("mapregion", inputs | {"IMAGES": [LANDSAT]}, OUTPUT="map.tif")
    inputs |= {"MAP": studio.layer("map"), "SAMPLES": DATA / "landsat96_points.shp"}
    inputs |= {"DESIGN": "Simple random", "ZONES": halves, "ZONE_FIELD": "name"}
    studio.run("assess", inputs, REPORT="report.html")
    studio.report("zones", "zones")


def dialogs(studio: Studio) -> None:
    inputs = {"PRODUCT": 0, "EXTENT": "12.30,12.45,51.28,51.38 [EPSG:4326]", "FROM": "2023"}
    studio.take("download", studio.dialog("download", inputs, 560))
    mapped = QgsProject.instance().addMapLayer(QgsRasterLayer(str(DATA / "strata.tif"), "Map"))
    studio.take("sample", studio.dialog("sample", {"MAP": mapped}, 660))
    dialog = studio.dialog("classify", {}, 520)
    dialog.findChild(QGroupBox).setProperty("collapsed", False)
    QTest.qWait(200)
    last = dialog.mainWidget().wrappers["SCHEDULER"].wrappedWidget()
    dialog.mainWidget().findChild(QScrollArea).ensureWidgetVisible(last, 0, 10)
    studio.take("large-jobs", dialog)


if __name__ == "__main__":
    prepare_window()
    shutil.copytree(SHARED / "chiapas", CHIAPAS, dirs_exist_ok=True)
    subjects = (fusion, parcels, thermal, change, classes, starts, imagery, zones, dialogs)
    by_name = {subject.__name__: subject for subject in subjects}
    for chosen in sys.argv[2:] or by_name:
        with tempfile.TemporaryDirectory(dir=DATA.parent) as scratch:
            by_name[chosen](Studio(Path(sys.argv[1]).resolve(), Path(scratch)))
            utils.iface.newProject(False)
