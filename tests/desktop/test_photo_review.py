import json
import re
import shutil
from pathlib import Path

import pytest
from driving import Task, wait_for
from qgis import processing
from qgis.core import QgsExpression, QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtTest import QTest

ODD = '<b>sea & "sky" #1 100%.jpg'


@pytest.fixture
def inputs(data, monkeypatch, tmp_path):
    """Two photos on land, and one that the map's coarse cell calls water."""
    monkeypatch.setenv("LANDWEAVE_ENGINE", str(Path(__file__).resolve().parents[2] / ".env"))
    monkeypatch.setenv("LANDWEAVE_PHOTOS", str(tmp_path / "store"))
    (folder := tmp_path / "photos").mkdir()
    for name, copy in (
        ("lucas/photos/32362878N.jpg", ODD),
        ("geotags/wales_I6b.jpg", "forest.jpg"),
        ("geotags/wales_I3a.jpg", "moor.jpg"),
        ("geotags/IMG_5195.HEIC", "far.heic"),
    ):
        shutil.copyfile(data / name, folder / copy)
    mapped = QgsRasterLayer(str(data / "lucas/modis.tif"), "MODIS 2019")
    QgsProject.instance().addMapLayer(mapped)
    return {"MAP": mapped, "LEGEND": "MODIS IGBP", "PHOTOS": str(folder), "MIN_CONFIDENCE": 0.5}


def test_points_show_their_photo_and_a_correction_updates_the_matrix(plugin, inputs, tmp_path):
    docks = plugin.desktop.docks
    processing.runAndLoadResults(
        "landweave:verifymap", inputs | {"OUTPUT": str(tmp_path / "o.gpkg")}
    )
    wait_for(lambda: (docks.matrix.model.assessment or {}).get("title") == "MODIS 2019")
    (layer,) = (one for one in QgsProject.instance().mapLayers().values() if one != inputs["MAP"])
    assert [c.value() for c in layer.renderer().categories()] == ["disagrees", "agrees", ""]
    context = layer.createExpressionContext()
    context.setFeature(next(layer.getFeatures("agreement = 'disagrees'")))
    tip = QgsExpression.replaceExpressionText(layer.mapTipTemplate(), context)
    assert QUrl(re.search('src="(.*?)"', tip)[1]).toLocalFile() == f"{inputs['PHOTOS']}/{ODD}"
    assert ("<b>" in tip, "Map: Water" in tip) == (False, True)

    def shown():
        model = docks.matrix.model
        return [model.index(*cell).data() for cell in ((0, 0), (0, 2), (3, 0), (3, 3))]

    review = docks.review
    review.reveal()
    assert review.suspects_button.text() == "Check photos"
    review.suspects_button.click()
    assert review.photo.isVisible()
    assert review.photo.image.width() == 400
    assert "The model says Vegetated" in review.status.text()
    assert shown() == ["2", "", "1", ""]
    QTest.keyClicks(review.classes, "45")  # water after all; then no land cover
    assert shown() == ["1", "", "", "1"]
    assert "100.0%" in docks.accuracy.figures.toPlainText()
    assert not list(layer.getFeatures("agreement = 'disagrees'"))
    QTest.keyClick(review.classes, Qt.Key.Key_Backspace)
    QTest.keyClicks(review.classes, "3")
    assert shown() == ["1", "1", "", "1"]

    live = docks.matrix.model.assessment
    again = {
        "CHECKED": layer,
        "OUTPUT": str(tmp_path / "p.gpkg"),
        "ASSESSMENT": str(tmp_path / "a.json"),
    }
    Task("verifymap", inputs | again).results()
    engine = json.loads((tmp_path / "a.json").read_text())
    assert live["matrix"] == engine["matrix"]
    measures = [key for key in live if re.search("accuracy|kappa|disagreement", key)]
    assert len(measures) == 7
    assert all(live[key] == pytest.approx(engine[key]) for key in measures)

    heic = next(layer.getFeatures("file = 'far.heic'"))
    review.photo.load(heic["path"], heic["preview"])
    assert not review.photo.image.isNull()
    review.close()


@pytest.mark.parametrize("name", ["verifymap", "labelphotos", "trainphotos", "assess", "areas"])
def test_the_dialog_opens_over_a_raster_and_takes_a_legend_by_name(inputs, name):
    dialog = processing.createAlgorithmDialog(f"landweave:{name}")
    known = {key: v for key, v in inputs.items() if dialog.algorithm().parameterDefinition(key)}
    dialog.setParameters(known)
    assert dialog.createProcessingParameters().get("LEGEND") == known.get("LEGEND")
    dialog.close()
