"""The map tool that labels: by a click, a growing click, a brush or a polygon."""

from __future__ import annotations

from typing import Any

from qgis.core import Qgis, QgsGeometry, QgsPointXY
from qgis.gui import QgsMapTool, QgsRubberBand
from qgis.PyQt.QtCore import QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QCursor, QPainter, QPen, QPixmap

CLICK, GROW, BRUSH, POLYGON = "click", "grow", "brush", "polygon"
_DRAG = 5  # screen pixels, from which a click is a pan
_REACH = 6  # of a right click, in screen pixels


class LabelTool(QgsMapTool):
    """Its shapes are in the canvas's CRS. With all but the brush, dragging pans."""

    drawn = pyqtSignal(object, str)
    """With a point or a polygon, and the mode."""
    erased = pyqtSignal(object)

    def __init__(self, canvas: Any) -> None:
        super().__init__(canvas)
        self.mode, self._width, self._colour = CLICK, 12, QColor("white")
        self._points: list[QgsPointXY] = []
        self._pressed: Any = None
        self._panning = False
        self._band = QgsRubberBand(canvas)

    def set_up(self, mode: str, width: int, colour: str) -> None:
        """`width` is the brush's, in screen pixels."""
        if mode != self.mode:
            self.cancel()
        self.mode, self._width, self._colour = mode, width, QColor(colour)
        self.setCursor(_ring(width) if mode == BRUSH else QCursor(Qt.CursorShape.CrossCursor))

    def cancel(self) -> bool:
        """Drop an unfinished shape, and say whether there was one."""
        had, self._points = bool(self._points), []
        self._band.reset()
        return had

    def take_back_corner(self) -> bool:
        had = bool(self._points)
        self._points = self._points[:-1]
        self._sketch()
        return had

    def remove(self) -> None:
        self.canvas().unsetMapTool(self)
        self.canvas().scene().removeItem(self._band)

    def deactivate(self) -> None:
        self.cancel()
        super().deactivate()

    def canvasPressEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed = event.pos()
            if self.mode == BRUSH:
                self._points = [event.mapPoint()]
                self._sketch()

    def canvasMoveEvent(self, event: Any) -> None:
        if self._pressed is None:
            if self._points:
                self._sketch(event.mapPoint())
        elif self.mode == BRUSH:
            self._points.append(event.mapPoint())
            self._sketch()
        elif self._panning or (event.pos() - self._pressed).manhattanLength() > _DRAG:
            self._panning = True
            self.canvas().panAction(event)

    def canvasReleaseEvent(self, event: Any) -> None:
        pressed, self._pressed = self._pressed, None
        point = QgsGeometry.fromPointXY(event.mapPoint())
        if self._panning:
            self._panning = False
            self.canvas().panActionEnd(event.pos())
        elif event.button() == Qt.MouseButton.RightButton:
            if self._points:
                self.finish()
            else:
                self.erased.emit(point.buffer(_REACH * self.canvas().mapUnitsPerPixel(), 4))
        elif pressed is None:
            return
        elif self.mode in (CLICK, GROW):
            self.drawn.emit(point, self.mode)
        else:
            self._points.append(event.mapPoint())
            self._sketch()
            if self.mode == BRUSH:
                self.finish()

    def canvasDoubleClickEvent(self, event: Any) -> None:
        if self.mode == POLYGON:
            self.finish()
        elif self.mode == BRUSH:
            self.canvasPressEvent(event)

    def finish(self) -> None:
        shape = self._shape(self._points)
        self.cancel()
        if shape.area() > 0:
            self.drawn.emit(shape, self.mode)

    def _shape(self, points: list[QgsPointXY]) -> QgsGeometry:
        if not points:
            return QgsGeometry()
        if self.mode == POLYGON:
            shape = QgsGeometry.fromPolygonXY([[*points, points[0]]]).makeValid()
            shape.convertGeometryCollectionToSubclass(Qgis.GeometryType.Polygon)
            return shape
        pixel = self.canvas().mapUnitsPerPixel()
        path = QgsGeometry.fromPolylineXY([points[0], *points]).simplify(pixel)
        return path.buffer(self._width * pixel / 2, 4)

    def _sketch(self, *more: QgsPointXY) -> None:
        points, fill = [*self._points, *more], QColor(self._colour)
        is_line = self.mode == POLYGON and len(points) < 3
        fill.setAlpha(150)
        self._band.setToGeometry(
            QgsGeometry.fromPolylineXY(points) if is_line else self._shape(points), None
        )
        self._band.setFillColor(fill)
        self._band.setStrokeColor(QColor("white"))
        self._band.setWidth(1)


def _ring(width: int) -> QCursor:
    picture = QPixmap(width + 4, width + 4)
    picture.fill(Qt.GlobalColor.transparent)
    painter = QPainter(picture)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for colour, thickness in (("black", 3), ("white", 1)):
        painter.setPen(QPen(QColor(colour), thickness))
        painter.drawEllipse(QRectF(2, 2, width, width))
    painter.end()
    return QCursor(picture)
