"""The preview, drawn over the canvas. It is no layer, so that QGIS need not render anything."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Mapping
from typing import Any

from qgis.core import QgsPointXY
from qgis.gui import QgsMapCanvasItem
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QTransform

MAP, UNSURE, OFF = range(3)
_WINDOW = 72  # the radius in which the image shows around a place to label
_SURE_FROM = 0.5  # the lead of the likeliest class over the next


def unpacked(frame: Mapping[str, Any], plane: str) -> bytes:
    return zlib.decompress(base64.b64decode(frame[plane]))


def _corners(frame: Mapping[str, Any]) -> list[QgsPointXY]:
    (a, b, c, d, e, f), (height, width) = frame["transform"], frame["shape"]
    return [
        QgsPointXY(c + a * col + b * row, f + d * col + e * row)
        for col, row in ((0, 0), (width, 0), (0, height))
    ]


def _doubt_colours() -> list[int]:
    """Sure ground is dimmed, and the rest glows the more the two likeliest classes tie."""
    colours = []
    for margin in range(255):
        doubt = max(1 - margin / 254 / _SURE_FROM, 0)
        colour = QColor(int(255 * min(1.6 * doubt, 1)), int(235 * doubt**2), int(40 + 50 * doubt))
        colours.append(colour.rgba())
    return [*colours, 0]


class Overlay(QgsMapCanvasItem):
    def __init__(self, canvas: Any) -> None:
        super().__init__(canvas)
        self._canvas = canvas
        self.frame: Mapping[str, Any] | None = None
        self._images: dict[int, QImage] = {}
        self._mode, self._opacity = MAP, 1.0
        self._place: Any = None
        self._labels: tuple[QImage, list[QgsPointXY]] | None = None
        self.setZValue(-1)  # above the layers, and under rubber bands

    def draw(self, frame: Mapping[str, Any] | None) -> None:
        self.frame, self._images = frame, {}
        self.update()

    def show_as(self, mode: int, opacity: float) -> None:
        self._mode, self._opacity = mode, opacity
        self.update()

    def lift(self, layer_id: str) -> None:
        """Draw a layer again on top of the preview, as the canvas has just rendered it."""
        cache, settings = self._canvas.cache(), self._canvas.mapSettings()
        self._labels = None
        if cache and layer_id in settings.layerIds() and cache.hasCacheImage(layer_id):
            size, to_map = settings.outputSize(), settings.mapToPixel().toMapCoordinates
            corners = [to_map(0, 0), to_map(size.width(), 0), to_map(0, size.height())]
            image = cache.cacheImage(layer_id)
            image.setDevicePixelRatio(1)
            self._labels = image, corners
        self.update()

    def mark(self, place: Any) -> None:
        """Ring a pixel's outline, given in the canvas's CRS, or nothing."""
        self._place = place
        self.update()

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, self._canvas.width(), self._canvas.height())

    def updatePosition(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: Any, *_: Any) -> None:
        centre = self._on_screen(self._place.centroid().asPoint()) if self._place else None
        if self.frame and self._mode != OFF:
            painter.save()
            if centre is not None:
                outside = QPainterPath()
                outside.addRect(self.boundingRect())
                outside.addEllipse(centre, _WINDOW, _WINDOW)
                painter.setClipPath(outside)
            painter.setOpacity(self._opacity)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
            self._paint_image(painter, self._image(self.frame), _corners(self.frame))
            if self._labels:
                painter.setOpacity(1)
                self._paint_image(painter, *self._labels)
            painter.restore()
        if centre is not None:
            self._paint_place(painter, centre)

    def _paint_place(self, painter: Any, centre: QPointF) -> None:
        corner = self._on_screen(QgsPointXY(self._place.vertexAt(0))) - centre
        half = max(abs(corner.x()), abs(corner.y()), 3) + 2
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for colour, width in (("black", 4), ("yellow", 2)):
            painter.setPen(QPen(QColor(colour), width))
            painter.drawEllipse(centre, _WINDOW, _WINDOW)
            painter.drawRect(QRectF(centre.x() - half, centre.y() - half, 2 * half, 2 * half))

    def _on_screen(self, point: QgsPointXY) -> QPointF:
        return self._canvas.getCoordinateTransform().transform(point).toQPointF()

    def _paint_image(self, painter: Any, image: QImage, corners: list[QgsPointXY]) -> None:
        """`corners` are its top left, top right and bottom left on the map."""
        origin, right, below = map(self._on_screen, corners)
        across, down = (right - origin) / image.width(), (below - origin) / image.height()
        painter.save()
        painter.setTransform(
            QTransform(across.x(), across.y(), down.x(), down.y(), origin.x(), origin.y()), True
        )
        painter.drawImage(0, 0, image)
        painter.restore()

    def _image(self, frame: Mapping[str, Any]) -> QImage:
        if self._mode not in self._images:
            height, width = frame["shape"]
            values = unpacked(frame, "labels" if self._mode == MAP else "margins")
            image = QImage(values, width, height, width, QImage.Format.Format_Indexed8)
            colours = [QColor(one["colour"]).rgba() for one in frame["classes"]]
            colours += [0] * (256 - len(colours))
            image.setColorTable(colours if self._mode == MAP else _doubt_colours())
            form = QImage.Format.Format_ARGB32_Premultiplied
            self._images[self._mode] = image.convertToFormat(form)
        return self._images[self._mode]
