"""How soon the live dock redraws its map, in the real desktop: `python3 tools/desktop.py live`.

The image has 100 million pixels, tiled from the North Carolina scene with noise added. Each time
runs from the mouse's release, or the canvas's move, until the canvas has painted the new frame.
The CPU time is the engine's, but for QGIS's own part. It needs Linux, for /proc.
"""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal
from qgis import utils
from qgis.core import QgsGeometry, QgsPointXY, QgsProject, QgsRectangle
from qgis.PyQt.QtTest import QTest

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests/desktop"))
from labelling import User  # noqa: E402

DATA = ROOT / ".env/north-carolina"
SIDE, VIEW, METRES = 10_000, 1000, 10
STROKES, STROKE = 200, 5  # squares of 25 pixels
REPEATS = 7
CLASSES = ("Developed", "Farmland", "Grass", "Shrub", "Forest", "Water", "Sediment")
CROP = slice(20, 420), slice(40, 440)


def write_image(path: Path, overviews: bool) -> None:
    scene = gdal.Open(str(DATA / "landsat_multiband.tif")).ReadAsArray()[:, CROP[0], CROP[1]]
    row = np.tile(scene.clip(1) * 40, (1, 1, SIDE // 400)).astype(np.uint16)
    options = ["TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1"]
    random = np.random.default_rng(0)
    with gdal.GetDriverByName("GTiff").Create(
        str(path), SIDE, SIDE, len(row), gdal.GDT_UInt16, options
    ) as image:
        image.SetGeoTransform([0, METRES, 0, SIDE * METRES, 0, -METRES])
        image.SetProjection("EPSG:32617")
        for top in range(0, SIDE, 400):
            image.WriteArray(row + random.integers(8, size=row.shape, dtype=np.uint16), 0, top)
        if overviews:
            image.BuildOverviews("NEAREST", [4, 8, 16, 32])


def place(row: float, col: float) -> tuple[float, float]:
    return col * METRES, (SIDE - row) * METRES


def engine_use(pid: int) -> tuple[float, float]:
    """Give its CPU seconds, and the most megabytes that it has held."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(peak) / 1024


class Trial:
    def __init__(self, user: User) -> None:
        self.user, self.times = user, {}

    def look_at(self, row: int, col: int, pixels: int = VIEW**2) -> None:
        canvas = self.user.canvas
        ratio = canvas.width() / canvas.height()
        size = METRES * (pixels * ratio) ** 0.5, METRES * (pixels / ratio) ** 0.5
        canvas.setExtent(QgsRectangle.fromCenterAndSize(QgsPointXY(*place(row, col)), *size))
        canvas.refresh()

    def time(self, name: str, action: Callable[[], Any]) -> None:
        """Note the seconds until the first frame that shows an action, and until the last."""
        session, pid = self.user.session, self.user.session.engine.pid
        self.rest()
        before, start, cpu = session.overlay.frame, time.monotonic(), engine_use(pid)[0]
        own_cpu = time.thread_time()
        action()
        held = time.monotonic() - start, time.thread_time() - own_cpu
        if "stroke" in name:
            self.times.setdefault(f"{name}: QGIS's own part", []).append(held)
        for stage, done in (
            ("first frame", lambda: session.overlay.frame is not before),
            ("final frame", lambda: session.is_current),
        ):
            self.user.wait(done)
            self.user.canvas.viewport().repaint()
            spent = time.monotonic() - start, engine_use(pid)[0] - cpu
            self.times.setdefault(f"{name}: {stage}", []).append(spent)

    def rest(self) -> None:
        """Wait until the engine and the canvas have nothing left to do."""
        pid, before = self.user.session.engine.pid, -1.0
        while before != (before := engine_use(pid)[0]) or self.user.canvas.isDrawing():
            QTest.qWait(300)


def main(folder: Path, overviews: bool) -> None:
    write_image(folder / "image.tif", overviews)
    truth = gdal.Open(str(DATA / "strata.tif")).ReadAsArray()[CROP].clip(1, 7).astype(int)
    QgsProject.instance().setPresetHomePath(str(folder))
    user, random = User(), np.random.default_rng(0)
    user.open_dock()
    trial, session, start = Trial(user), user.session, time.monotonic()
    user.dock.images.add([str(folder / "image.tif")])
    session.use_images(session.work.images, "", "blue,green,red,nir,swir1")
    user.press(user.dock.images.next_button)
    user.add_classes(*CLASSES)
    print(f"Opened in {time.monotonic() - start:.1f} s. {session.summary}")

    def stroke(row: int, col: int, key: int = 0) -> None:
        user.keys(f"{key or truth[row % 400, col % 400]}b")
        user.drag(place(row, col), place(row + 3, col + 8))

    trial.look_at(5000, 5000)
    QTest.qWait(100)
    stroke(4950, 4950, 1)
    trial.time("The second class", lambda: stroke(5050, 5050, 5))
    labels = []
    for row, col in random.integers(SIDE - STROKE, size=(STROKES, 2)).tolist():
        square = QgsRectangle(*place(row + STROKE, col), *place(row, col + STROKE))
        given = session.samples.classes[truth[(row + 2) % 400, (col + 2) % 400] - 1]
        labels.append((QgsGeometry.fromRect(square), given))
    session.samples.add_many(labels, "polygon")
    user.wait_for_preview()
    for row, col in random.integers(4750, 5250, size=(REPEATS, 2)).tolist():
        trial.time("A stroke", lambda row=row, col=col: stroke(row, col))
    for step in range(1, REPEATS + 1):
        trial.time("A pan to new ground", lambda s=step: trial.look_at(1100 * s, 9000 - 1100 * s))
    trial.time("Zooming out to all", lambda: trial.look_at(5000, 5000, 2 * SIDE**2))
    print(f"The dock then says: {user.status}")
    print(f"{'':40}{'median s':>10}{'longest s':>11}{'CPU s':>14}")
    for name, times in trial.times.items():
        wall, cpu = zip(*times, strict=True)
        print(
            f"{name:40}{statistics.median(wall):10.2f}{max(wall):11.2f}{statistics.median(cpu):14.2f}"
        )
    print(f"The engine's peak memory: {engine_use(session.engine.pid)[1]:.0f} MB")
    print(f"Load on the machine: {os.getloadavg()[0]:.1f}")
    utils.iface.newProject(False)


if __name__ == "__main__":
    gdal.UseExceptions()
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), overviews="--no-overviews" not in sys.argv)
