"""Take pictures of QGIS's window, of dialogs, of layers side by side and of a report's parts."""

import re
import subprocess
from pathlib import Path
from typing import Any

from qgis import processing, utils
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapRendererSequentialJob,
    QgsMapSettings,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
)
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtGui import QColor, QFont, QImage, QPainter
from qgis.PyQt.QtTest import QTest
from screenshots import save

_PANEL, _GAP, _LINE, _LEGEND = 300, 10, 18, 190


class Studio:
    def __init__(self, out: Path, work: Path) -> None:
        self.out, self.work = out, work

    def run(self, algorithm: str, inputs: dict[str, Any], **outputs: str) -> None:
        """Run it as the toolbox does, so that the outputs load with their styles."""
        given = {name: _plain(value) for name, value in inputs.items()}
        given |= {name: str(self.work / file) for name, file in outputs.items()}
        processing.runAndLoadResults(f"landweave:{algorithm}", given)

    def layer(self, name: str) -> Any:
        return QgsProject.instance().mapLayersByName(name)[0]

    def image(self, path: Path, name: str) -> Any:
        """Add a Landsat image, in colours in which plants are green."""
        image = QgsProject.instance().addMapLayer(QgsRasterLayer(str(path), name))
        for band, show in zip((5, 4, 3), ("setRedBand", "setGreenBand", "setBlueBand")):
            getattr(image.renderer(), show)(band)
        image.setDefaultContrastEnhancement()
        return image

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

    def dialog(self, algorithm: str, inputs: dict[str, Any], height: int) -> Any:
        dialog = processing.createAlgorithmDialog(f"landweave:{algorithm}", inputs)
        dialog.resize(860, height)
        dialog.show()
        return dialog

    def take(self, name: str, widget: Any) -> None:
        save(widget, self.out / f"{name}.png")
        widget.close()

    def strip(self, name: str, panels: dict[str, list[Any]], legend: Any = None) -> None:
        """Draw stacks of layers side by side under their titles, and then a raster's legend."""
        classes = legend.renderer().legendSymbologyItems() if legend else []
        width = len(panels) * (_PANEL + _GAP) + _GAP + (_LEGEND if legend else 0)
        height = max(_PANEL, _LINE * len(classes)) + 2 * _LINE + _GAP
        picture = QImage(width, height, QImage.Format.Format_RGB32)
        picture.fill(QColor("white"))
        painter, left, top = QPainter(picture), _GAP, 2 * _LINE - 6
        painter.setFont(QFont("Sans", 10))
        for title, layers in panels.items():
            painter.drawText(left, _LINE + 2, title)
            painter.drawImage(left, top, _drawn(layers))
            left += _PANEL + _GAP
        for row, (label, colour) in enumerate(classes):
            painter.fillRect(left, top + row * _LINE, 14, 14, colour)
            painter.drawText(left + 20, top + row * _LINE + 12, label)
        painter.end()
        picture.save(str(self.out / f"{name}.png"))

    def report(self, name: str, section: str) -> None:
        """Picture the section of report.html that has this id."""
        page = (self.work / "report.html").read_text(encoding="utf-8")
        (part,) = re.findall(rf'<h2 id="{section}">.*?(?=<h[12])', page, re.DOTALL)
        alone, path = self.work / "part.html", str(self.out / f"{name}.png")
        alone.write_text(f"{page.partition('<body>')[0]}<body>{part}", encoding="utf-8")
        options = ["--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=900,900"]
        subprocess.run(
            ["chromium", *options, f"--screenshot={path}", alone], check=True, capture_output=True
        )
        picture = QImage(path)
        middle, white = picture.width() // 2, picture.pixel(0, 0)
        inked = [y for y in range(picture.height()) if picture.pixel(middle, y) != white]
        picture.copy(0, 30, picture.width(), inked[-1] - 15).save(path)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_plain, value))
    return str(value) if isinstance(value, Path) else value


def _drawn(layers: list[Any]) -> QImage:
    settings = QgsMapSettings()
    settings.setLayers(layers)
    settings.setDestinationCrs(layers[-1].crs())
    settings.setExtent(layers[-1].extent())
    settings.setOutputSize(QSize(_PANEL, _PANEL))
    job = QgsMapRendererSequentialJob(settings)
    job.start()
    job.waitForFinished()
    return job.renderedImage()
