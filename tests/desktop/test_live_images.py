"""The live dock's first step: where images come from, and what happens when they are of no use."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from driving import TRUTH, raster, wait_for
from labelling import User
from qgis.core import QgsProject, QgsRasterRange
from qgis.PyQt.QtTest import QTest

from landweave.ui.live.work import find

ROOT = Path(__file__).resolve().parents[2]
SERVE = """
import sys
from pathlib import Path
from stac_records import real_pixels, sentinel_2
from stac_services import Service
with Service(Path(sys.argv[1])) as service:
    sentinel_2(service, "2023-07-11", real_pixels())
    print(service.catalogue, flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def user():
    user = User()
    QgsProject.instance().setPresetHomePath(str(Path.cwd()))
    user.open_dock()
    yield user
    user.dock.close()


@pytest.fixture
def catalogue(data, tmp_path_factory):
    """The address of a mock on this computer."""
    command = [ROOT / ".env/bin/python", "-c", SERVE, tmp_path_factory.mktemp("served")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=ROOT / "tests", **pipes) as server:
        yield server.stdout.readline().strip()


def test_a_download_of_the_view_becomes_the_images(user, catalogue):
    base = raster("base map", TRUTH)
    QgsProject.instance().setCrs(base.crs())
    QTest.qWait(50)
    user.canvas.setExtent(base.extent().buffered(-100))
    user.press(user.dock.images.download_button)
    dialog = user.dock.images.dialog
    dialog.setParameters(
        {**dialog.createProcessingParameters(), "CATALOGUE": catalogue, "FROM": "2023"}
    )
    assert dialog.createProcessingParameters()["CATALOGUE"].startswith("http://127.0.0.1:")
    view = user.canvas.extent()
    dialog.runButton().click()
    wait_for(lambda: user.session.pixels, 60)
    (image,) = map(find, user.session.work.images)
    assert (
        Path(image.source()).name == "download.tif" and len(QgsProject.instance().mapLayers()) == 2
    )
    assert abs(image.extent().height() - view.height()) <= 20


def test_a_folder_of_scenes_becomes_a_composite(user):
    Path("scenes").mkdir()
    for day, value in (("01", 10), ("11", 20), ("21", 90)):
        QgsProject.instance().removeMapLayer(raster(f"scenes/2023-07-{day}", TRUTH * value))
    user.dock.images.add([str(Path("scenes").absolute())])
    user.wait(lambda: user.session.pixels)
    (image,) = map(find, user.session.work.images)
    assert image.dataProvider().sample(image.extent().center(), 1)[0] == 2 * 20


def test_the_engine_follows_a_layers_nodata_and_says_when_nothing_is_left(user):
    image = raster("image", np.full(TRUTH.shape, 7))
    QTest.qWait(50)
    user.tick(0)
    user.wait(lambda: user.session.pixels)
    image.dataProvider().setUserNoDataValue(1, [QgsRasterRange(7, 7)])
    image.triggerRepaint()
    wait_for(lambda: user.session.fault, 60)
    assert "no pixel with data" in user.status and not user.dock.images.next_button.isEnabled()
    image.dataProvider().setUserNoDataValue(1, [])
    user.press(user.dock.retry_button)
    user.wait(lambda: user.session.pixels)


def test_without_an_engine_the_dock_points_to_its_set_up(user, monkeypatch, iface):
    user.dock.close()
    monkeypatch.setenv("LANDWEAVE_ENGINE", str(Path("none").absolute()))
    user.open_dock()
    assert "Set up the engine" in user.status
    monkeypatch.undo()
    user.desktop.setup.close()
    user.desktop.setup.finished.emit()
    assert user.session.running and "Add your images" in user.status
    assert not QgsProject.instance().readEntry("landweave", "live")[1]
