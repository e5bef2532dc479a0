"""The live dock, driven with mouse and keys."""

import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from driving import NORTH, TRUTH, WEST, raster, read, samples, wait_for
from labelling import RIGHT, User
from osgeo import ogr
from qgis import processing
from qgis.core import QgsCoordinateReferenceSystem, QgsProject, QgsRectangle, QgsVectorLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QComboBox, QFileDialog

from landweave.ui.live.overlay import unpacked
from landweave.ui.live.work import LABEL_PAGE, MAP_PAGE, find

NAMES = "Forest", "Town", "Water"
VALUES = TRUTH * 100 + np.random.default_rng(0).integers(30, size=TRUTH.shape)


def at(row, col):
    return WEST + 10 * col + 5, NORTH - 10 * row - 5


def truth_at(point):
    return TRUTH[int((NORTH - point.y()) / 10), int((point.x() - WEST) / 10)]


def codes(frame):
    positions = np.frombuffer(unpacked(frame, "labels"), np.uint8).reshape(frame["shape"])
    return np.array([one["code"] for one in frame["classes"]] + [0]).take(positions, mode="clip")


def saved(path):
    """Read the class and the pixels of each label, as another program would."""
    with ogr.Open(str(path)) as file:
        return [(one["class"], round(one.geometry().Area() / 100)) for one in file.GetLayer()]


def colour_on_screen(user, place):
    return user.canvas.viewport().grab().toImage().pixelColor(user.on_screen(place))


def start_from(user, text, *choices):
    """Pick an entry of the menu, and fill in its dialog if it has one."""
    next(a for a in user.dock.labelling.starts.actions() if a.text().startswith(text)).trigger()
    if choices:
        dialog = QApplication.activeModalWidget()
        for box, choice in zip(dialog.findChildren(QComboBox), choices, strict=True):
            box.setCurrentIndex(box.findText(choice, Qt.MatchFlag.MatchStartsWith))
        dialog.accept()


@pytest.fixture
def user():
    """One who has ticked an image of three stripes, and is about to label."""
    user = User()
    QgsProject.instance().setPresetHomePath(str(Path.cwd()))
    image = raster("image", VALUES)
    QgsProject.instance().setCrs(image.crs())
    user.open_dock()
    user.canvas.setExtent(image.extent().buffered(50))
    user.tick(0)
    user.press(user.dock.images.next_button)
    user.wait(lambda: user.session.pixels)
    yield user
    user.dock.close()


def label_all(user):
    user.add_classes(*NAMES)
    for key, col in zip("123", (10, 30, 50), strict=True):
        user.keys(f"{key}b")
        user.drag(at(10, col), at(50, col))
    return user.wait_for_preview()


def test_from_an_empty_project_to_a_checked_map_and_back(user, iface):
    dock, folder = user.dock, Path("image map")
    user.add_classes(*NAMES)
    user.keys("1c")
    user.click(at(5, 5))
    user.keys("b")
    user.drag(at(10, 10), at(30, 10))
    assert not user.session.overlay.frame and "second class" in user.status
    user.keys("2g")
    user.click(at(30, 24))
    assert set(np.unique(codes(user.wait_for_preview()))) == {1, 2}
    user.keys("3p")
    for corner in ((10, 45), (10, 55), (20, 55), (20, 45)):
        user.click(at(*corner))
    user.click(at(20, 45), RIGHT)
    labels = saved(folder / "samples.gpkg")
    assert [code for code, _ in labels] == [1, 1, 2, 3]
    assert labels[0][1] == 1 and labels[2][1] > 100 and abs(labels[3][1] - 100) < 5
    grown = list(user.session.samples.layer.getFeatures())[2].geometry().boundingBox()
    assert grown.xMinimum() >= WEST + 200, "it stops at the edge of its stripe"
    assert [dock.classes.list.topLevelItem(n).text(1).strip() for n in range(3)] == ["2", "1", "1"]

    view = user.canvas.center()
    user.keys("n")
    for _ in range(6):
        user.keys(str(truth_at(user.wait_for_place())))
    user.wait_for_place()
    user.keys("n")
    QTest.keyClick(user.canvas, Qt.Key.Key_Escape)
    assert len(saved(folder / "samples.gpkg")) == 10
    assert user.canvas.center().distance(view) < 1
    user.canvas.zoomToFullExtent()
    preview = codes(user.wait_for_preview())
    assert (preview == TRUTH).mean() > 0.95

    user.press(dock.labelling.make_button)
    user.wait_for_job()
    assert (read(str(folder / "map.tif")) == preview).all()
    assert dock.steps.currentIndex() == MAP_PAGE and dock.map.check_button.isVisible()

    user.press(dock.map.check_button)
    user.wait_for_job()
    review, right = user.desktop.docks.review, 0
    for number in range(100):
        point = review.review.layer.getGeometry(review.review.current).asPoint()
        given = truth_at(point) if number >= 10 else truth_at(point) % 3 + 1
        right += given == preview[int((NORTH - point.y()) / 10), int((point.x() - WEST) / 10)]
        QTest.keyClicks(review.classes, str(given))
    user.wait(lambda: user.session.work.checked and not review.review)
    QTest.qWait(50)
    assert f"{right}.0%" in dock.map.result.text() and "Overall accuracy" in dock.map.result.text()
    assert dock.isUserVisible()

    project = QgsProject.instance()
    project.setPresetHomePath("")
    project.write(str(Path("work.qgz").absolute()))
    iface.newProject(False)
    assert not user.session.samples and not user.session.overlay.frame
    dock.close()
    moved = shutil.copytree(Path.cwd(), Path.cwd().with_name("moved"))
    shutil.rmtree(folder)
    iface.addProject(str(moved / "work.qgz"))
    assert dock.isVisible() and dock.steps.currentIndex() == MAP_PAGE
    assert f"{right}.0%" in dock.map.result.text()
    user.turn_to(LABEL_PAGE)
    user.canvas.zoomToFullExtent()
    assert (codes(user.wait_for_preview()) == preview).all()
    assert [one.name for one in dock.classes.classes] == list(NAMES)


def test_undo_erase_and_painting_over(user):
    user.add_classes(*NAMES)
    file = "image map/samples.gpkg"
    user.keys("1b")
    user.drag(at(10, 10), at(50, 10))
    before = saved(file)
    user.keys("2c")
    user.click(at(30, 10))
    assert sorted(saved(file)) == [(1, before[0][1] - 1), (2, 1)]
    user.undo()
    assert saved(file) == before
    user.click(at(30, 10), RIGHT)
    assert not saved(file)
    user.undo()
    assert saved(file) == before
    user.click(at(-3, 10))
    assert "not on the images" in user.status and saved(file) == before
    user.undo()
    assert not saved(file) and not user.dock.classes.undo_button.isEnabled()


def test_the_preview_follows_the_view_and_the_keys(user):
    label_all(user)
    water = at(30, 56)
    user.dock.labelling.opacity.setValue(100)
    assert colour_on_screen(user, water).name() == user.dock.classes.classes[2].colour
    QTest.keyPress(user.canvas, Qt.Key.Key_V)
    assert colour_on_screen(user, water).saturation() == 0, "the grey image shows"
    QTest.keyRelease(user.canvas, Qt.Key.Key_V)
    user.keys("u")
    assert colour_on_screen(user, water).lightness() < 60, "the model is sure"
    user.keys("u")
    user.canvas.setExtent(QgsRectangle(*at(32, 54), *at(28, 58)))
    assert (codes(user.wait_for_preview()) == 3).all()
    user.canvas.zoomToFullExtent()
    QgsProject.instance().setCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
    user.canvas.setRotation(30)
    user.wait_for_preview()
    image, settings = find(user.session.work.images[0]), user.canvas.mapSettings()
    for one, col in zip(user.dock.classes.classes, (4, 24, 44), strict=True):
        point = settings.layerToMapCoordinates(
            image, QgsRectangle(*at(30, col), *at(30, col)).center()
        )
        assert colour_on_screen(user, (point.x(), point.y())).name() == one.colour
    user.canvas.setRotation(0)


def test_a_crash_of_the_engine_loses_no_label(user):
    label_all(user)
    first = user.session.engine.pid
    os.kill(first, signal.SIGKILL)
    user.keys("1g")
    user.click(at(3, 3))
    user.keys("2c")
    user.click(at(3, 23))
    wait_for(lambda: user.session.is_current)
    assert user.session.engine.pid not in (0, first)
    assert sorted(saved("image map/samples.gpkg")[3:]) == [(1, 1), (2, 1)]
    for _ in range(2):
        os.kill(pid := user.session.engine.pid, signal.SIGKILL)
        wait_for(lambda pid=pid: user.session.engine.pid != pid)
    assert "Your labels are saved" in user.status
    user.click(at(4, 23))
    assert len(saved("image map/samples.gpkg")) == 6
    user.press(user.dock.retry_button)
    user.wait_for_preview()


def test_corrections_survive_the_next_map(user):
    label_all(user)
    user.press(user.dock.labelling.make_button)
    user.wait_for_job()
    user.press(user.dock.map.correct_button)
    user.keys("3c")
    user.click(at(5, 5))
    user.press(user.dock.map.apply_button)
    user.wait_for_job()
    assert read(find(user.session.work.map).source())[5, 4:7].tolist() == [1, 3, 1]
    user.turn_to(LABEL_PAGE)
    user.keys("1c")
    user.click(at(2, 2))
    user.turn_to(MAP_PAGE)
    assert "have changed" in user.status
    user.press(user.dock.map.again_button)
    user.wait_for_job()
    assert read(find(user.session.work.map).source())[5, 4:7].tolist() == [1, 3, 1]
    assert not (user.session.work.outdated or user.session.work.uncorrected)


def test_a_layer_of_named_points_is_continued(user):
    path = str(Path("field.shp").absolute())
    processing.run("native:savefeatures", {"INPUT": samples(), "OUTPUT": path})
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(path, "mine"))
    start_from(user, "My samples", "mine", "cover")
    assert (codes(user.wait_for_preview()) == TRUTH).mean() > 0.95
    user.add_classes("Wetland")
    user.keys("4c")
    user.click(at(0, 59))
    user.keys("2b")
    user.drag(at(10, 30), at(50, 30))
    assert [feature["cover"] for feature in layer.getFeatures()][36:38] == ["Wetland", "Town"]
    assert [one["name"] for one in user.wait_for_preview()["classes"]] == [*NAMES, "Wetland"]
    user.undo()
    assert layer.featureCount() == 37


def test_a_class_list_gives_codes_and_colours_and_a_class_is_renamed(user, monkeypatch):
    Path("classes.csv").write_text("code,name,colour\n10,Trees,#004400\n80,Sea,#000088\n")
    monkeypatch.setattr(
        QFileDialog, "getOpenFileName", lambda *_: (str(Path("classes.csv").absolute()), "")
    )
    start_from(user, "A class list")
    user.wait(lambda: user.dock.classes.classes)
    for key, col in (("1", 5), ("2", 55)):
        user.keys(f"{key}c")
        user.click(at(5, col))
    user.session.samples.replace_class(user.dock.classes.classes[1]._replace(name="Lake"))
    assert user.wait_for_preview()["classes"] == [
        {"code": 10, "name": "Trees", "colour": "#004400"},
        {"code": 80, "name": "Lake", "colour": "#000088"},
    ]
    elsewhere = QgsVectorLayer("image map/samples.gpkg")
    assert [one.label() for one in elsewhere.renderer().categories()] == ["Trees", "Lake"]


def test_named_clusters_become_labels(user):
    user.add_classes(*NAMES)
    start_from(user, "Clusters")
    user.wait(lambda: user.dock.labelling.guide)
    clusters = read("image map/clusters.tif")
    for code in np.unique(clusters):
        assert f"Cluster {code} of" in user.status
        own = np.unique(TRUTH[clusters == code])
        user.keys(str(own[0]) if len(own) == 1 else "n")
    assert not user.dock.labelling.guide
    assert (codes(user.wait_for_preview()) == TRUTH).mean() > 0.95


def test_an_existing_map_gives_labels_and_the_classes_are_compared(user):
    raster("old", TRUTH * 10)
    start_from(user, "An existing map", "old")
    assert (codes(user.wait_for_preview()) == TRUTH * 10).mean() > 0.95
    comparison = user.dock.labelling.comparison
    user.press(user.dock.labelling.spectra_button)
    user.wait(comparison.pairs.count)
    assert "No two classes" in comparison.pairs.item(0).text()
    user.press(user.dock.labelling.spectra_button)
    user.undo()
    assert not saved("image map/samples.gpkg")


def test_removing_the_layers_leaves_the_dock_at_its_start(user):
    label_all(user)
    QgsProject.instance().removeAllMapLayers()
    QTest.qWait(50)
    assert "Add your images" in user.status and not user.session.overlay.frame
    assert len(saved("image map/samples.gpkg")) == 3
