"""The pictures of the live dock: `python3 tools/desktop.py live_pictures FOLDER`.

It labels the North Carolina scene as the tutorial says. The reference map answers "Where next".
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

from qgis import utils
from qgis.core import QgsPointXY, QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import QPoint, QRect, Qt
from qgis.PyQt.QtGui import QColor, QPainter, QPolygon
from qgis.PyQt.QtTest import QTest

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests/desktop"))
from labelling import User  # noqa: E402

REFERENCE = ROOT / ".env/north-carolina/strata.tif"
CLASSES = "Town", "Forest", "Grass", "Water"
KEYS = {1: "1", 2: "3", 3: "3", 4: "2", 5: "2", 6: "4"}
"""For the reference map's codes."""
STROKES = (
    ("1", (100, 375), (108, 385)),
    ("2", (365, 75), (372, 85)),
    ("3", (314, 258), (318, 264)),
    ("4", (176, 172), (178, 180)),
    ("1", (235, 400), (240, 410)),
    ("2", (110, 170), (114, 180)),
)
"""A class's key, and the row and column of each end."""
_POINTER = QPolygon([0, 0, 0, 19, 5, 15, 8, 22, 11, 21, 8, 14, 14, 14])
_ANIMATE = """
import sys
from pathlib import Path
from PIL import Image
paths = sorted(Path(sys.argv[1]).glob("*.png"))
frames = [Image.open(path).convert("RGB").quantize(96, Image.Quantize.FASTOCTREE) for path in paths]
times = [int(path.stem.partition("-")[2]) for path in paths]
frames[0].save(sys.argv[2], save_all=True, append_images=frames[1:], duration=times, loop=0)
"""


class Film:
    """Frames of the canvas and the dock."""

    def __init__(self, user: User, folder: Path) -> None:
        self._user, self._folder, self._count = user, folder, 0

    def take(self, milliseconds: int, pointer: tuple[float, float] | None = None) -> Path:
        window, canvas = utils.iface.mainWindow(), self._user.canvas
        utils.iface.messageBar().clearWidgets()
        QTest.qWait(300)
        canvas.waitWhileRendering()
        area = QRect(canvas.mapTo(window, QPoint()), self._user.dock.geometry().bottomRight())
        picture = window.grab(area)
        if pointer:
            painter = QPainter(picture)
            painter.setBrush(QColor("white"))
            painter.drawPolygon(_POINTER.translated(self._user.on_screen(pointer)))
            painter.end()
        self._count += 1
        path = self._folder / f"{self._count:02}-{milliseconds}.png"
        picture.save(str(path))
        return path


def main(out: Path, work: Path) -> None:
    user, reference = User(), QgsRasterLayer(str(REFERENCE))
    utils.iface.mainWindow().statusBar().hide()  # a running task would widen it
    utils.iface.mainWindow().resize(1000, 590)
    user.desktop.sample.open()
    QgsProject.instance().setPresetHomePath(str(work))
    user.add_classes(*CLASSES)
    utils.iface.mainWindow().resizeDocks([user.dock], [340], Qt.Orientation.Horizontal)
    QTest.qWait(300)
    whole, pixel = reference.extent(), reference.rasterUnitsPerPixelX()
    user.canvas.setExtent(whole)
    user.canvas.refresh()
    film = Film(user, work)
    film.take(1000)
    for number, (key, *ends) in enumerate(STROKES):
        places = [(whole.xMinimum() + c * pixel, whole.yMaximum() - r * pixel) for r, c in ends]
        user.keys(f"{key}b")
        user.drag(*places)
        if number:
            user.wait_for_preview()
        film.take(1100, places[-1])
    user.keys("n")
    for number in range(60):
        code, _ = reference.dataProvider().sample(QgsPointXY(user.wait_for_place()), 1)
        user.wait_for_preview()
        if number < 3:
            film.take(900)
        user.keys(KEYS.get(code, "n"))
    QTest.keyClick(user.canvas, Qt.Key.Key_Escape)
    user.canvas.setExtent(whole)
    user.canvas.refresh()
    user.wait_for_preview()
    (out / "live.png").write_bytes(film.take(1500).read_bytes())
    user.press(user.dock.labelling.make_button)
    user.wait_for_job()
    film.take(2500)
    subprocess.run(
        [ROOT / ".env/bin/python", "-I", "-c", _ANIMATE, work, out / "live.gif"], check=True
    )
    utils.iface.newProject(False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]).resolve(), Path(folder))
